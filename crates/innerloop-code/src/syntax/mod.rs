//! What the languages have in common: tokens, a parse that knows where it is blind, and uses of names.

pub mod file;
pub mod tokens;

use std::collections::BTreeSet;
use std::ops::Range;

use innerloop_core::{Place, Tree};
use tree_sitter::{Node, Parser};

use tokens::Tokens;

/// All that the census asks of a language. Another language is one more module that fills this in.
pub struct Language {
    pub extensions: &'static [&'static str],
    /// What stands between the parts of a name.
    pub separator: &'static str,
    /// The file's text, with `\n` for every line end.
    pub decode: fn(&[u8]) -> Result<String, Undecoded>,
    pub lex: for<'a> fn(&'a str) -> Result<Tokens<'a>, Flaw>,
    pub grammar: fn() -> tree_sitter::Language,
    /// The text to parse: the source, byte for byte in place, with what the grammar misreads
    /// spelt in a way that it knows.
    pub respell: fn(&Tokens) -> Result<Vec<u8>, Flaw>,
    /// Ranges of tokens that parse alone, and whose removal leaves the rest whole.
    pub pieces: fn(&Tokens) -> Vec<Range<usize>>,
    /// The uses of names that could end in one of the given words.
    pub uses: fn(&Parsed, &Surroundings, &BTreeSet<&str>) -> Uses,
}

/// Why a text cannot be read, and at which byte.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Flaw {
    pub offset: usize,
    pub cause: String,
}

/// Why bytes are not text.
#[derive(Debug, PartialEq, Eq)]
pub struct Undecoded {
    pub line: usize,
    pub cause: String,
    /// Whether a name could be in the file without its ASCII bytes being there.
    pub hides_names: bool,
}

/// A file's place among the others, from which its module's name follows.
pub struct Surroundings<'a> {
    pub path: &'a str,
    pub tree: &'a dyn Tree,
}

/// A syntax tree without errors, of everything but the `unread` pieces.
pub struct Parsed<'a> {
    pub tokens: Tokens<'a>,
    pub tree: tree_sitter::Tree,
    pub unread: Vec<Unread>,
}

/// A piece that the grammar rejects.
pub struct Unread {
    pub tokens: Range<usize>,
    pub flaw: Flaw,
}

#[derive(Default)]
pub struct Uses {
    pub list: Vec<Use>,
    /// Each name that the file gives to something, with a part of that thing's own name.
    pub aliases: Vec<(String, String)>,
}

pub struct Use {
    pub role: Role,
    pub tokens: Range<usize>,
    pub qualname: String,
    /// Everything that it may mean.
    pub names: Vec<Name>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Role {
    /// With the tokens of its first argument.
    Call(Range<usize>),
    Reference,
    /// An import or a definition, which shows that the name exists.
    Declaration,
}

/// A resolved name. A part that is an expression, such as the receiver of a method, is [`UNKNOWN`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Name {
    pub parts: Vec<String>,
    /// It may have come through a glob import, so more parts may stand before these.
    pub open: bool,
}

pub const UNKNOWN: &str = "?";
pub const MODULE_LEVEL: &str = "<module>";

impl Flaw {
    pub fn new(offset: usize, cause: impl Into<String>) -> Self {
        Self {
            offset,
            cause: cause.into(),
        }
    }
}

impl Name {
    pub fn join(first: &[impl AsRef<str>], rest: &[impl AsRef<str>]) -> Self {
        let parts = first
            .iter()
            .map(AsRef::as_ref)
            .chain(rest.iter().map(AsRef::as_ref));
        Self {
            parts: parts.map(str::to_owned).collect(),
            open: false,
        }
    }

    pub fn of(parts: &[impl AsRef<str>]) -> Self {
        Self::join(parts, &[""; 0])
    }

    pub fn last(&self) -> &str {
        self.parts.last().map_or("", String::as_str)
    }
}

impl Language {
    pub fn of(path: &str) -> Option<&'static Self> {
        let (_, extension) = path.rsplit_once('.')?;
        [&crate::python::PYTHON, &crate::rust::RUST]
            .into_iter()
            .find(|language| {
                language
                    .extensions
                    .iter()
                    .any(|known| known.eq_ignore_ascii_case(extension))
            })
    }

    /// Parses a text. The grammar's own recovery from an error can drop or invent nodes anywhere,
    /// so it is never trusted: the pieces that fail are taken out, and the rest must parse cleanly.
    pub fn parse<'a>(&self, source: &'a str) -> Result<Parsed<'a>, Flaw> {
        let tokens = (self.lex)(source)?;
        let mut text = (self.respell)(&tokens)?;
        let mut parser = Parser::new();
        parser
            .set_language(&(self.grammar)())
            .map_err(|error| Flaw::new(0, error.to_string()))?;
        let mut parse = |text: &[u8]| {
            parser
                .parse(text, None)
                .ok_or_else(|| Flaw::new(0, "the parser gave up"))
        };
        let mut tree = parse(&text)?;
        let mut unread = Vec::new();
        if tree.root_node().has_error() {
            for piece in (self.pieces)(&tokens) {
                let bytes = tokens.bytes(piece.clone());
                if let Some(offset) = first_error(parse(&text[bytes.clone()])?.root_node()) {
                    unread.push(Unread {
                        tokens: piece,
                        flaw: invalid_syntax(bytes.start + offset),
                    });
                    text[bytes].fill(b' ');
                }
            }
            tree = parse(&text)?;
        }
        match first_error(tree.root_node()) {
            Some(offset) => Err(unread
                .into_iter()
                .next()
                .map_or(invalid_syntax(offset), |piece| piece.flaw)),
            None => Ok(Parsed {
                tokens,
                tree,
                unread,
            }),
        }
    }
}

impl<'a> Parsed<'a> {
    /// A node's text in the source, not in what was parsed.
    pub fn text(&self, node: Node) -> &'a str {
        self.tokens
            .source
            .get(node.byte_range())
            .unwrap_or_default()
    }

    pub fn tokens_of(&self, node: Node) -> Range<usize> {
        self.tokens.within(node.byte_range())
    }

    /// The tokens of the first argument in a bracketed list.
    pub fn first_argument(&self, arguments: Node) -> Range<usize> {
        let start = self.tokens_of(arguments).start + 1;
        start
            ..children(arguments)
                .first()
                .map_or(start, |first| self.tokens_of(*first).end)
    }
}

/// The named children, without comments.
pub fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk())
        .filter(|child| !child.is_extra())
        .collect()
}

/// The named children, without comments, each with the name of its field or "".
pub fn fields(node: Node<'_>) -> Vec<(&str, Node<'_>)> {
    let mut found = Vec::new();
    let mut cursor = node.walk();
    let mut more = cursor.goto_first_child();
    while more {
        let child = cursor.node();
        if child.is_named() && !child.is_extra() {
            found.push((cursor.field_name().unwrap_or_default(), child));
        }
        more = cursor.goto_next_sibling();
    }
    found
}

/// UTF-8 without its BOM, and with `\n` for CRLF.
pub fn decode_utf8(bytes: &[u8]) -> Result<String, Undecoded> {
    let bytes = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes);
    let line_at = |offset: usize| memchr::memchr_iter(b'\n', &bytes[..offset]).count() + 1;
    if let Some(offset) = memchr::memchr(0, bytes) {
        let cause = "it has NUL bytes, as UTF-16 text does; save it as UTF-8".to_owned();
        return Err(Undecoded {
            line: line_at(offset),
            cause,
            hides_names: true,
        });
    }
    match std::str::from_utf8(bytes) {
        Ok(text) if memchr::memchr(b'\r', bytes).is_some() => Ok(text.replace("\r\n", "\n")),
        Ok(text) => Ok(text.to_owned()),
        Err(error) => Err(Undecoded {
            line: line_at(error.valid_up_to()),
            cause: "it is not UTF-8 (Latin-1, perhaps); save it as UTF-8".to_owned(),
            hides_names: false,
        }),
    }
}

/// Turns bytes into places.
pub struct Lines<'a> {
    path: &'a str,
    text: &'a str,
    ends: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(path: &'a str, text: &'a str) -> Self {
        Self {
            path,
            text,
            ends: memchr::memchr_iter(b'\n', text.as_bytes()).collect(),
        }
    }

    pub fn place(&self, bytes: Range<usize>) -> Place {
        let above = self.ends.partition_point(|&end| end < bytes.start);
        let start = above.checked_sub(1).map_or(0, |line| self.ends[line] + 1);
        let width = |bytes| {
            self.text
                .get(bytes)
                .and_then(|text: &str| text.lines().next())
                .map_or(0, |line| line.chars().count())
        };
        Place::span(
            self.path,
            above + 1,
            width(start..bytes.start) + 1,
            width(bytes),
        )
    }
}

fn invalid_syntax(offset: usize) -> Flaw {
    Flaw::new(offset, "invalid syntax")
}

fn first_error(root: Node) -> Option<usize> {
    let inner = |node: &Node<'_>| {
        node.children(&mut node.walk())
            .position(|child| child.has_error())
    };
    let mut node = root.has_error().then_some(root)?;
    while let Some(child) = inner(&node).and_then(|index| node.child(u32::try_from(index).ok()?)) {
        node = child;
    }
    Some(node.start_byte())
}
