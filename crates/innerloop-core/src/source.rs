//! A text file as people save it: decoded, with byte offsets turned into places and edits.

use std::ops::Range;
use std::sync::OnceLock;

use crate::{Error, Place, Result};

/// The largest document that is read, in bytes.
pub const DOCUMENT_LIMIT: u64 = 16 << 20;

pub(crate) const CONFLICT: &str = "an unresolved merge conflict marker";

const BOM: &[u8] = b"\xEF\xBB\xBF";

/// UTF-8 text with its path. The BOM is set aside, and line ends are as they were saved.
#[derive(Clone, Debug, Default)]
pub struct Source {
    /// Relative to the root.
    pub path: String,
    /// The text that every span indexes.
    pub text: String,
    has_bom: bool,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    /// Text that is already decoded.
    pub fn new(path: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            text: text.into(),
            ..Self::default()
        }
    }

    /// Decodes a file, or names its encoding and the first line that shows it.
    pub fn decode(path: &str, mut bytes: Vec<u8>) -> Result<Self> {
        let refuse = |line, cause: &str| {
            Error::at(Place::line(path, line), cause)
                .help("save the file as UTF-8, with LF or CRLF line ends")
        };
        if matches!(
            bytes[..],
            [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [0, _, 0, _, ..] | [_, 0, _, 0, ..]
        ) {
            return Err(refuse(1, "the file is UTF-16, not UTF-8"));
        }
        let has_bom = bytes.starts_with(BOM);
        if has_bom {
            bytes.drain(..BOM.len());
        }
        let text = String::from_utf8(bytes).map_err(|error| {
            let (valid, rest) = error.as_bytes().split_at(error.utf8_error().valid_up_to());
            let line = 1 + valid.iter().filter(|&&byte| byte == b'\n').count();
            let byte = rest.first().copied().unwrap_or_default();
            refuse(
                line,
                &format!("byte 0x{byte:02X} is not UTF-8; the file may be Latin-1 or Windows-1252"),
            )
        })?;
        if !text.trim_end().contains('\n') && text.trim_end().contains('\r') {
            return Err(refuse(1, "the lines end in a bare carriage return (CR)"));
        }
        Ok(Self {
            has_bom,
            ..Self::new(path, text)
        })
    }

    /// The place of a byte range. One that runs past its first line is cut there.
    pub fn place(&self, span: Range<usize>) -> Place {
        let start = self.text.floor_char_boundary(span.start);
        let end = self.text.floor_char_boundary(span.end).max(start);
        let line = self.line_of(start);
        let column = 1 + self.text[self.line_starts()[line - 1]..start]
            .chars()
            .count();
        let width = self.text[start..end]
            .lines()
            .next()
            .map_or(0, |first| first.chars().count());
        Place::span(&self.path, line, column, width)
    }

    /// The byte range of a place that [`place`](Self::place) made.
    pub fn span_of(&self, place: &Place) -> Option<Range<usize>> {
        let line = *self
            .line_starts()
            .get((place.line? as usize).checked_sub(1)?)?;
        let mut offsets = self.text[line..]
            .char_indices()
            .map(|(at, _)| line + at)
            .chain([self.text.len()]);
        let start = offsets.nth((place.column? as usize).checked_sub(1)?)?;
        Some(start..offsets.take(place.width as usize).last().unwrap_or(start))
    }

    /// An error at a byte range.
    pub fn error(&self, span: Range<usize>, message: impl Into<String>) -> Error {
        Error::at(self.place(span), message)
    }

    /// The line, from 1, that holds a byte offset.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= offset)
    }

    /// A line's text without its end.
    pub fn line(&self, number: usize) -> Option<&str> {
        let start = *self.line_starts().get(number.checked_sub(1)?)?;
        self.text[start..].lines().next()
    }

    /// Each line of a byte range without its end, and the offset where it starts.
    pub fn lines_in(&self, span: Range<usize>) -> impl Iterator<Item = (usize, &str)> {
        let mut next = span.start;
        self.slice(span).split_inclusive('\n').map(move |line| {
            let start = next;
            next += line.len();
            (start, line.trim_end_matches(['\n', '\r']))
        })
    }

    /// Each line without its end, and the offset where it starts.
    pub fn lines(&self) -> impl Iterator<Item = (usize, &str)> {
        self.lines_in(0..self.text.len())
    }

    /// The text of a byte range, or nothing if it is not one.
    pub fn slice(&self, span: Range<usize>) -> &str {
        self.text.get(span).unwrap_or_default()
    }

    /// The line end that the file uses.
    pub fn newline(&self) -> &'static str {
        match self.text.split_once('\n') {
            Some((first, _)) if first.ends_with('\r') => "\r\n",
            _ => "\n",
        }
    }

    /// The file's bytes with disjoint ranges replaced and every other byte kept, the BOM too.
    /// A line feed in new text becomes the file's own line end.
    pub fn spliced(&self, mut edits: Vec<(Range<usize>, String)>) -> Vec<u8> {
        edits.sort_by_key(|(span, _)| (span.start, span.end));
        let mut bytes = if self.has_bom {
            BOM.to_vec()
        } else {
            Vec::new()
        };
        let mut kept_from = 0;
        for (span, text) in edits {
            bytes.extend(self.slice(kept_from..span.start).bytes());
            bytes.extend(
                text.replace("\r\n", "\n")
                    .replace('\n', self.newline())
                    .bytes(),
            );
            kept_from = span.end;
        }
        bytes.extend(self.slice(kept_from..self.text.len()).bytes());
        bytes
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            std::iter::once(0)
                .chain(self.text.match_indices('\n').map(|(at, _)| at + 1))
                .collect()
        })
    }
}

/// Whether a line is the start or the end of a merge conflict.
pub(crate) fn is_conflict_marker(line: &str) -> bool {
    line.starts_with("<<<<<<< ") || line.starts_with(">>>>>>> ")
}
