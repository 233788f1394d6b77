//! The start and the end of an output of any size, in bounded memory.

use std::collections::VecDeque;

/// Keeps the first and the last bytes pushed. A compiler's first error is at the start of its
/// output and a test runner's summary at the end, so the middle is what goes.
#[derive(Debug)]
pub(crate) struct Excerpt {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    each_end: usize,
    left_out: u64,
}

impl Excerpt {
    pub(crate) fn new(each_end: usize) -> Self {
        Self {
            head: Vec::new(),
            tail: VecDeque::new(),
            each_end,
            left_out: 0,
        }
    }

    pub(crate) fn push(&mut self, bytes: &[u8]) {
        let (first, rest) = bytes.split_at(bytes.len().min(self.each_end - self.head.len()));
        self.head.extend_from_slice(first);
        self.tail.extend(rest);
        let excess = self.tail.len().saturating_sub(self.each_end);
        self.tail.drain(..excess);
        self.left_out += excess as u64;
    }

    /// What was kept, with a line that says how much was not.
    pub(crate) fn into_bytes(self) -> Vec<u8> {
        let mut bytes = self.head;
        if self.left_out > 0 {
            bytes.extend(format!("\n[{} bytes left out]\n", self.left_out).bytes());
        }
        bytes.extend(self.tail);
        bytes
    }
}
