//! Finds what `git commit` prints, `[branch sha] subject`, in a tool's result.

use std::sync::{Arc, LazyLock};

use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

use super::json;
use crate::response::Origin;
use crate::time::Millis;

/// A commit that a session was seen to make.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Sighting {
    /// When the result was logged.
    pub time: Millis,
    /// Who ran the command.
    pub origin: Arc<Origin>,
    /// The abbreviated hash.
    pub sha: String,
    /// The subject, which outlives a rebase.
    pub subject: String,
}

/// A hash and a subject.
pub(crate) type Made = (String, String);

pub(crate) fn any_in(line: &[u8]) -> bool {
    hashes(line).next().is_some()
}

/// The commits in the source of a record. `wrapped` output is JSON inside a JSON string.
pub(crate) fn made_in(record: &str, wrapped: bool) -> Vec<Made> {
    // Decoding reads to the end of the output, and no real command makes more commits than this.
    const MOST: usize = 256;
    let commit = |hash: std::ops::Range<usize>| {
        let mut rest = json::unescape(&record[hash.end + 2..])?;
        if wrapped {
            rest = json::unescape(&rest).unwrap_or(rest);
        }
        Some((
            record[hash].to_owned(),
            rest.lines().next().unwrap_or("").trim().to_owned(),
        ))
    };
    let mut made: Vec<Made> = hashes(record.as_bytes())
        .take(MOST)
        .filter_map(commit)
        .collect();
    made.sort();
    made.dedup();
    made
}

fn hashes(line: &[u8]) -> impl Iterator<Item = std::ops::Range<usize>> {
    static CLOSING: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("] "));
    const LONGEST_BRANCH: usize = 300;

    CLOSING.find_iter(line).filter_map(|end| {
        let is_hex = |byte: &&u8| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
        let digits = line[..end].iter().rev().take(64).take_while(is_hex).count();
        if digits < 7 {
            return None;
        }
        let before = line[..end - digits].strip_suffix(b" ")?;
        let near = &before[before.len().saturating_sub(LONGEST_BRANCH)..];
        let lead = &near[..memchr::memrchr(b'[', near)?];
        (lead.ends_with(b"\"") || lead.ends_with(b"\\n")).then_some(end - digits..end)
    })
}
