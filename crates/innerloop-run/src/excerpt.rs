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

/// As much of an output as is worth showing unasked: its first and its last lines.
pub(crate) fn for_display(output: &[u8]) -> String {
    const FIRST_LINES: usize = 60;
    const LAST_LINES: usize = 140;
    let mut bounded = Excerpt::new(32 << 10);
    let lines = || output.split_inclusive(|&byte| byte == b'\n');
    let left_out = lines().count().saturating_sub(FIRST_LINES + LAST_LINES);
    lines()
        .take(FIRST_LINES)
        .for_each(|line| bounded.push(line));
    if left_out > 0 {
        bounded.push(b"[lines left out: see the log]\n");
    }
    lines()
        .skip(FIRST_LINES + left_out)
        .for_each(|line| bounded.push(line));
    String::from_utf8_lossy(&bounded.into_bytes()).into_owned()
}
