//! Quotes text as Python's `repr` and `ascii` do, which the report's format requires, and tells
//! which characters cannot be seen.

use std::sync::LazyLock;

use regex_syntax::hir::{Class, ClassUnicodeRange, HirKind};

/// In quotes, with what cannot be printed escaped.
pub(super) fn quoted(text: &str) -> String {
    static UNPRINTABLE: LazyLock<Characters> = LazyLock::new(|| Characters::of(r"[\p{C}\p{Z}]"));
    quoted_with(text, |c| UNPRINTABLE.contains(c))
}

/// In quotes, with everything beyond ASCII escaped, so that lookalikes can be told apart.
pub(super) fn quoted_in_ascii(text: &str) -> String {
    quoted_with(text, |_| true)
}

/// Whether it is a control or format character, or ends a line.
pub(super) fn is_invisible(c: char) -> bool {
    static INVISIBLE: LazyLock<Characters> =
        LazyLock::new(|| Characters::of(r"[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]"));
    c.is_ascii_control() || (!c.is_ascii() && INVISIBLE.contains(c))
}

fn quoted_with(text: &str, escapes_beyond_ascii: impl Fn(char) -> bool) -> String {
    let quote = if text.contains('\'') && !text.contains('"') {
        '"'
    } else {
        '\''
    };
    let mut shown = String::from(quote);
    for c in text.chars() {
        let escapes = if c.is_ascii() {
            c.is_control()
        } else {
            escapes_beyond_ascii(c)
        };
        match u32::from(c) {
            _ if c == quote || c == '\\' => shown.extend(['\\', c]),
            _ if !escapes => shown.push(c),
            code @ ..=0xFF => shown += &format!("\\x{code:02x}"),
            code @ ..=0xFFFF => shown += &format!("\\u{code:04x}"),
            code => shown += &format!("\\U{code:08x}"),
        }
    }
    shown.push(quote);
    shown
}

/// Unicode general categories. Taking the ranges alone spares compiling a regex at every start.
struct Characters(Vec<ClassUnicodeRange>);

impl Characters {
    fn of(class: &str) -> Self {
        // A class that does not parse is empty, which the self-test would catch.
        match regex_syntax::parse(class).map(|parsed| parsed.into_kind()) {
            Ok(HirKind::Class(Class::Unicode(class))) => Self(class.ranges().to_vec()),
            _ => Self(Vec::new()),
        }
    }

    fn contains(&self, c: char) -> bool {
        let candidate = self.0.partition_point(|range| range.end() < c);
        self.0
            .get(candidate)
            .is_some_and(|range| range.start() <= c)
    }
}
