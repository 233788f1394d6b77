//! Every spelling of a path folds to one key or is refused. None counts as another file in silence.

use std::collections::HashMap;

use caseless::Caseless;
use innerloop_core::paths;
use unicode_normalization::UnicodeNormalization;

use super::quote::{is_invisible, quoted, quoted_in_ascii};

const ADVICE: &str = "log repo-relative paths so one body has one key";

/// Refuses a path that [`key`] could not join with the other spellings of its file.
pub(super) fn check(path: &str) -> Result<(), String> {
    if path.is_empty() {
        Err("empty path".to_owned())
    } else if let Some(invisible) = first_invisible(path) {
        Err(format!(
            "path {} carries the invisible character U+{:04X}; it cannot be told apart on the page \
             from the same body typed without it, so it is refused rather than keyed apart",
            quoted_in_ascii(path),
            u32::from(invisible)
        ))
    } else if matches!(
        path.as_bytes(),
        [b'/' | b'\\' | b'~', ..] | [b'a'..=b'z' | b'A'..=b'Z', b':', ..]
    ) {
        Err(format!("non-relative path {}; {ADVICE}", quoted(path)))
    } else if path.as_bytes().windows(2).any(|pair| pair == b"..")
        && paths::leaves_root(&path.replace('\\', "/"))
    {
        Err(format!(
            "path {} escapes the repo root; {ADVICE}",
            quoted(path)
        ))
    } else {
        Ok(())
    }
}

/// The same for all spellings that differ in separators, dots, letter case or Unicode form.
pub(super) fn key(path: &str) -> String {
    Folder::default().key(path).to_owned()
}

/// Unicode's canonical caseless form. It decomposes first, since folding turns one combining mark
/// (U+0345) into a letter, and the order of marks must be settled before that.
pub(super) fn caseless(text: &str) -> String {
    if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        text.nfd().default_case_fold().nfc().collect()
    }
}

/// Makes the keys of many paths. It folds each name beyond ASCII once, because that is slow.
#[derive(Default)]
pub(super) struct Folder<'a> {
    key: String,
    names: HashMap<&'a str, String>,
}

impl<'a> Folder<'a> {
    /// The [`key`] of a path that has passed [`check`].
    pub fn key(&mut self, path: &'a str) -> &str {
        self.key.clear();
        for name in split_at_ascii(path, |byte| byte == b'/' || byte == b'\\') {
            match name {
                "" | "." => {}
                ".." => self.key.truncate(self.key.rfind('/').unwrap_or(0)),
                _ => {
                    if !self.key.is_empty() {
                        self.key.push('/');
                    }
                    self.key += if name.is_ascii() {
                        name
                    } else {
                        self.names.entry(name).or_insert_with(|| caseless(name))
                    };
                }
            }
        }
        self.key.make_ascii_lowercase();
        &self.key
    }
}

/// On fields as short as a ledger's, looking at each byte is several times faster than `str::split`.
pub(super) fn split_at_ascii(
    text: &str,
    is_separator: impl Fn(u8) -> bool,
) -> impl Iterator<Item = &str> {
    let mut start = 0;
    text.as_bytes()
        .split(move |byte| is_separator(*byte))
        .map(move |part| {
            let span = start..start + part.len();
            start = span.end + 1;
            text.get(span).unwrap_or_default()
        })
}

/// Whether two texts look alike and differ at most in their Unicode form.
pub(super) fn is_equivalent(one: &str, other: &str) -> bool {
    one.nfc().eq(other.nfc())
}

fn first_invisible(path: &str) -> Option<char> {
    let suspect = path.bytes().position(|byte| !matches!(byte, b' '..=b'~'))?;
    path.get(suspect..)?.chars().find(|c| is_invisible(*c))
}
