//! Every spelling of a path folds to one key or is refused. None counts as another file in silence.

use std::borrow::Cow;

use caseless::Caseless;
use innerloop_core::paths;
use unicode_normalization::UnicodeNormalization;

use super::quote::{is_invisible, quoted, quoted_in_ascii};

const ADVICE: &str = "log repo-relative paths so one body has one key";

/// Refuses a path that [`key`] could not join with the other spellings of its file.
pub(super) fn check(path: &str) -> Result<(), String> {
    if path.is_empty() {
        Err("empty path".to_owned())
    } else if let Some(invisible) = path.chars().find(|c| is_invisible(*c)) {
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
    } else if path.contains("..") && paths::leaves_root(&path.replace('\\', "/")) {
        Err(format!(
            "path {} escapes the repo root; {ADVICE}",
            quoted(path)
        ))
    } else {
        Ok(())
    }
}

/// The same for all spellings that differ in separators, dots, letter case or Unicode form.
pub(super) fn key(path: &str) -> Cow<'_, str> {
    let is_name = |part: &[u8]| !matches!(part, b"" | b"." | b"..") && !part.contains(&b'\\');
    if path.as_bytes().split(|byte| *byte == b'/').all(is_name) {
        caseless(path)
    } else {
        caseless(&paths::normalized(&path.replace('\\', "/")))
            .into_owned()
            .into()
    }
}

/// Unicode's canonical caseless form. It decomposes first, since folding turns one combining mark
/// (U+0345) into a letter, and the order of marks must be settled before that.
pub(super) fn caseless(text: &str) -> Cow<'_, str> {
    if !text.is_ascii() {
        text.nfd().default_case_fold().nfc().collect()
    } else if text.bytes().any(|byte| byte.is_ascii_uppercase()) {
        text.to_ascii_lowercase().into()
    } else {
        text.into()
    }
}

/// Whether two texts look alike and differ at most in their Unicode form.
pub(super) fn is_equivalent(one: &str, other: &str) -> bool {
    one.nfc().eq(other.nfc())
}
