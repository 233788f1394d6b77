//! The numbers in the names of ADRs.

use innerloop_core::paths;

/// The prefix and the digits of `ADR-0007-slug.md`, `CB-ADR-7.md` or `0007-slug.md`. A name that
/// starts with a date has none.
pub(crate) fn adr_number(path: &str) -> Option<(&str, &str)> {
    let stem = paths::file_stem(path);
    let (prefix, rest) = stem.split_at(stem.find(|c: char| c.is_ascii_digit())?);
    let (number, slug) = rest.split_at(
        rest.find(|c: char| !c.is_ascii_digit())
            .unwrap_or(rest.len()),
    );
    let is_date = number.len() > 4
        || slug
            .trim_start_matches('-')
            .starts_with(|c: char| c.is_ascii_digit());
    let is_named_adr = prefix
        .trim_end_matches(['-', '_', ' '])
        .to_ascii_lowercase()
        .ends_with("adr");
    (is_named_adr || (prefix.is_empty() && !is_date)).then_some((prefix, number))
}
