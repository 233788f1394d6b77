//! Make's variables, expanded as far as they are plain text.

use std::collections::HashMap;

/// Stands in an expansion for what only make could know.
pub(crate) const UNKNOWN: &str = "\u{1}";

/// Bounds on one expansion, since a few lines can ask for an endless or an enormous one.
const MOST_DEPTH: usize = 24;
const MOST_WORK: usize = 1 << 16;

pub(super) struct Variables {
    values: HashMap<String, String>,
}

impl Variables {
    pub(super) fn new() -> Self {
        let given = [
            ("MAKE", "make"),
            ("INNERLOOP", "innerloop"),
            ("CURDIR", "."),
        ];
        Self {
            values: given
                .map(|(name, value)| (name.to_owned(), value.to_owned()))
                .into(),
        }
    }

    /// Under a condition, either value may hold, so the variable gets both and is marked unknown.
    pub(super) fn assign(&mut self, name: &str, operator: &str, text: &str, is_conditional: bool) {
        let old = self.values.get(name);
        let mut value = match operator {
            "?=" if old.is_some() => return,
            "!=" => UNKNOWN.to_owned(),
            ":=" | "::=" | ":::=" => self.expand(text).replace('$', "$$"),
            _ => text.to_owned(),
        };
        if let Some(old) = old.filter(|_| operator == "+=" || is_conditional) {
            value = format!("{old} {value}");
        }
        if is_conditional {
            value = format!("{value} {UNKNOWN}");
        }
        self.values.insert(
            name.to_owned(),
            if value.len() > MOST_WORK {
                UNKNOWN.to_owned()
            } else {
                value
            },
        );
    }

    pub(super) fn expand(&self, text: &str) -> String {
        self.expand_within(text, MOST_DEPTH, &mut MOST_WORK.clone())
    }

    fn expand_within(&self, text: &str, depth: usize, work_left: &mut usize) -> String {
        let Some((depth, left)) = depth.checked_sub(1).zip(work_left.checked_sub(text.len()))
        else {
            return UNKNOWN.to_owned();
        };
        *work_left = left;
        let mut expanded = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once('$') {
            let reference;
            (reference, rest) = split_reference(after);
            expanded.push_str(before);
            let value = if reference == "$" {
                Some("$".to_owned())
            } else {
                self.resolve(reference, depth, work_left)
            };
            expanded.push_str(value.as_deref().unwrap_or(UNKNOWN));
        }
        expanded + rest
    }

    /// The value of `NAME` or `NAME:from=to`. A function call is no variable's name.
    fn resolve(&self, reference: &str, depth: usize, work_left: &mut usize) -> Option<String> {
        let reference = self.expand_within(reference, depth, work_left);
        let (name, substitution) = reference.split_once(':').unwrap_or((&reference, ""));
        let value = self.expand_within(self.values.get(name)?, depth, work_left);
        let Some((from, to)) = substitution.split_once('=') else {
            return Some(value);
        };
        let (from, to) = if from.contains('%') {
            (from.to_owned(), to.to_owned())
        } else {
            (format!("%{from}"), format!("%{to}"))
        };
        *work_left = work_left.checked_sub(value.split_whitespace().count() * to.len())?;
        let words = value.split_whitespace().map(|word| {
            stem(&from, word).map_or(word.to_owned(), |stem| to.replacen('%', stem, 1))
        });
        Some(words.collect::<Vec<_>>().join(" "))
    }
}

/// What the `%` of a pattern matches in a word.
pub(super) fn stem<'a>(pattern: &str, word: &'a str) -> Option<&'a str> {
    let (prefix, suffix) = pattern.split_once('%')?;
    word.strip_prefix(prefix)?.strip_suffix(suffix)
}

/// Cuts the text after a `$` into the reference, without its brackets, and what follows.
fn split_reference(text: &str) -> (&str, &str) {
    let (opening, closing) = match text.chars().next() {
        Some('(') => ('(', ')'),
        Some('{') => ('{', '}'),
        single => return text.split_at(single.map_or(0, char::len_utf8)),
    };
    let mut depth = 0;
    for (at, c) in text.char_indices() {
        depth += i32::from(c == opening) - i32::from(c == closing);
        if depth == 0 {
            return (&text[1..at], &text[at + 1..]);
        }
    }
    ("", "")
}
