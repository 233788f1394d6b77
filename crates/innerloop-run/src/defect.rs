//! The edit that a proof declares.

use innerloop_core::config::gates::Proof;

/// Paths are from the root.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Defect<'a> {
    Replace {
        file: &'a str,
        find: &'a str,
        replace: &'a str,
    },
    Write {
        file: &'a str,
        text: &'a str,
    },
    Delete {
        file: &'a str,
    },
    Patch {
        file: &'a str,
    },
}

impl<'a> Defect<'a> {
    /// The one defect that `proof` declares, or what is wrong with it.
    pub(crate) fn of(proof: &'a Proof) -> Result<Self, &'static str> {
        let [file, find, replace, write, patch] = [
            &proof.file,
            &proof.find,
            &proof.replace,
            &proof.write,
            &proof.patch,
        ]
        .map(Option::as_deref);
        match (file, find, replace, write, proof.delete, patch) {
            (_, Some(""), ..) => Err("has an empty `find`"),
            (Some(file), Some(find), Some(replace), None, false, None) => Ok(Self::Replace {
                file,
                find,
                replace,
            }),
            (Some(file), None, None, Some(text), false, None) => Ok(Self::Write { file, text }),
            (Some(file), None, None, None, true, None) => Ok(Self::Delete { file }),
            (_, None, None, None, false, Some(file)) => Ok(Self::Patch { file }),
            _ => Err(
                "needs one defect: `file` with `find` and `replace`, with `write` or with `delete`; or `patch`",
            ),
        }
    }
}

/// `text` with its one occurrence of `find` replaced, or why that cannot be done.
///
/// In a file with CRLF line ends, a line break in `find` or `replace` stands for one of those.
pub(crate) fn replace_once(text: &[u8], find: &str, replace: &str) -> Result<Vec<u8>, String> {
    let is_crlf = text.windows(2).any(|pair| pair == b"\r\n");
    let as_in_file = |part: &str| match is_crlf && occurrences(text, find).is_empty() {
        true => part.replace("\r\n", "\n").replace('\n', "\r\n"),
        false => part.to_owned(),
    };
    let (find, replace) = (as_in_file(find), as_in_file(replace));
    match occurrences(text, &find)[..] {
        [] => Err("the text to replace is gone".into()),
        [at] => Ok([&text[..at], replace.as_bytes(), &text[at + find.len()..]].concat()),
        ref all => Err(format!("the text to replace occurs {} times", all.len())),
    }
}

/// Overlapping ones too: `aa` in `aaa` is as ambiguous as in `aa aa`.
fn occurrences(text: &[u8], find: &str) -> Vec<usize> {
    (0..text.len())
        .filter(|&at| text[at..].starts_with(find.as_bytes()))
        .collect()
}
