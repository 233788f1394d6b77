//! From a file's bytes to a syntax tree, and what it means when that fails.

use std::ops::Range;

use innerloop_core::{Error, Finding, Place, Result, Rule, Severity};
use rayon::prelude::*;

use super::{Flaw, Language, Lines, Parsed, Undecoded};

pub static SOURCE_UNPARSED: Rule = Rule {
    id: "source-unparsed",
    severity: Severity::Warning,
    summary: "Part of a source file does not parse. It is exit 2 unless the rest parses without that part, and the part names nothing that the gate looks for.",
    why: "A file that cannot be read must never count as a file with nothing in it.",
    fix: "correct the syntax, or list the file in `[lint] exclude`",
    dirty: concat!(
        "//- gates.toml\ncensus = [{ id = 'reads', files = ['*.py'], callees = ['f'], ledger = 'reads.md' }]\nseams.roots = ['.']\n",
        "//- a.py\nfrom b import f\nx = = 1\n"
    ),
    near_miss: concat!(
        "//- gates.toml\ncensus = [{ id = 'reads', files = ['*.py'], callees = ['f'], ledger = 'reads.md' }]\nseams.roots = ['.']\n",
        "//- a.py\nfrom b import f\ntype X[T = int] = T\n"
    ),
};

/// A source file that a gate needs.
pub struct SourceFile<'a> {
    pub parsed: Parsed<'a>,
    pub lines: Lines<'a>,
}

impl<'a> SourceFile<'a> {
    pub fn parse(language: &Language, path: &'a str, text: &'a str) -> Result<Self> {
        let lines = Lines::new(path, text);
        match language.parse(text) {
            Ok(parsed) => Ok(Self { parsed, lines }),
            Err(flaw) => Err(unparsed(place_of(&flaw, &lines), &flaw.cause)),
        }
    }

    /// A warning for each piece that did not parse, or an error if one of them `matters`.
    pub fn unread(&self, matters: impl Fn(Range<usize>) -> bool) -> Result<Vec<Finding>> {
        let judged = self.parsed.unread.iter().map(|piece| {
            let place = place_of(&piece.flaw, &self.lines);
            if matters(piece.tokens.clone()) {
                return Err(unparsed(place, &piece.flaw.cause));
            }
            let message = "this does not parse; it names nothing that the gate looks for, and the rest of the file was read";
            Ok(SOURCE_UNPARSED.at(place.clone(), place.path, message))
        });
        judged.collect()
    }
}

impl Undecoded {
    pub fn in_file(&self, path: &str) -> Error {
        unparsed(Place::line(path, self.line), &self.cause)
            .help("save the file as UTF-8, or list it in `[lint] exclude`")
    }
}

/// Every value, or one error that names every file that failed.
pub fn all_read<T>(results: Vec<Result<T>>) -> Result<Vec<T>> {
    let mut errors = results.iter().filter_map(|result| result.as_ref().err());
    match errors.next().cloned() {
        Some(first) => {
            let others: String = errors.map(|error| format!("; and {error}")).collect();
            Err(Error {
                message: first.message + &others,
                ..first
            })
        }
        None => results.into_iter().collect(),
    }
}

fn unparsed(place: Place, cause: &str) -> Error {
    Error::at(
        place,
        format!("cannot parse the file: {cause} ({})", SOURCE_UNPARSED.id),
    )
    .help(SOURCE_UNPARSED.fix)
}

fn place_of(flaw: &Flaw, lines: &Lines) -> Place {
    lines.place(flaw.offset..flaw.offset + 1)
}

/// Applies `read` to each path, on every core when there are enough of them to pay for the threads.
pub fn read_each<T: Send>(
    paths: &[String],
    read: impl Fn(&str) -> Result<T> + Sync,
) -> Vec<Result<T>> {
    const FEW: usize = 16;
    if paths.len() < FEW {
        return paths.iter().map(|path| read(path)).collect();
    }
    paths
        .par_iter()
        .with_max_len(1)
        .map(|path| read(path))
        .collect()
}
