//! The ids that a scenario claims with `covers:`, as YAML or in a comment.

use std::ops::Range;

use innerloop_core::{Result, Source};

use super::Ids;
use super::comments::{comments, is_program};

const KEY: &str = "covers";

/// What may lead a line of a comment.
const LEADERS: [char; 8] = [' ', '\t', '/', '*', '#', '!', ';', '%'];

/// Where each claimed id stands. In a list every item is a claim, whatever it looks like.
pub(super) fn claims(source: &Source, ids: &Ids) -> Result<Vec<Range<usize>>> {
    let text = &source.text;
    let lowered = text.to_ascii_lowercase();
    if !lowered.contains(KEY) {
        return Ok(Vec::new());
    }
    let comments = is_program(&source.path).then(|| comments(&source.path, text));
    let may_claim = |at: usize| {
        (comments.as_ref())
            .is_none_or(|comments| comments.iter().any(|comment| comment.contains(&at)))
    };
    let mut claims = Vec::new();
    for (at, _) in lowered.match_indices(KEY) {
        let after_key = text[at + KEY.len()..].trim_start_matches(['"', '\'', ' ']);
        let starts_word = !text[..at].ends_with(|c: char| c.is_alphanumeric() || "_-".contains(c));
        let Some(value) = after_key
            .strip_prefix([':', '='])
            .filter(|_| starts_word && may_claim(at))
        else {
            continue;
        };
        let start = text.len() - value.len();
        let first_line = value.lines().next().unwrap_or_default();
        if let Some(list) = value.trim_start().strip_prefix('[') {
            let unclosed = || {
                (source.error(at..start, "this `covers` list is unclosed")).help("end it with `]`")
            };
            let items = list
                .split_once(']')
                .map(|(items, _)| items)
                .filter(|items| !items.contains('['));
            let from = text.len() - list.len();
            claims.extend(flow_items(
                source,
                from..from + items.ok_or_else(unclosed)?.len(),
                ids,
            ));
        } else if uncommented(first_line).trim().is_empty() {
            claims.extend(block_items(source, start, ids));
        } else {
            claims.extend(bare_ids(source, start..start + first_line.len(), ids));
        }
    }
    Ok(claims)
}

/// The items of `[A, B]`, which may run over several lines of a comment.
fn flow_items(source: &Source, span: Range<usize>, ids: &Ids) -> Vec<Range<usize>> {
    let on_line = |(start, line): (usize, &str)| {
        let content = line.trim_start_matches(LEADERS).trim_start_matches("-- ");
        words(
            uncommented(content),
            start + line.len() - content.len(),
            ids,
        )
    };
    let opening = source.line(source.line_of(span.start)).unwrap_or_default();
    let is_commented = opening.trim_start().starts_with('#');
    (source.lines_in(span))
        .filter(|(_, line)| is_commented || !line.trim_start().starts_with('#'))
        .flat_map(on_line)
        .collect()
}

/// The `- A` lines below the line that holds `offset`.
fn block_items(source: &Source, offset: usize, ids: &Ids) -> Vec<Range<usize>> {
    let key_line = source.line(source.line_of(offset)).unwrap_or_default();
    let is_commented = key_line.trim_start().starts_with(LEADERS);
    let mut items = Vec::new();
    for (start, line) in source.lines_in(offset..source.text.len()).skip(1) {
        if !is_commented && uncommented(&format!(" {line}")).trim().is_empty() {
            continue;
        }
        let content = line
            .trim_start_matches(LEADERS)
            .trim_start_matches("-- ")
            .trim_start();
        // An item with a key starts the next scenario.
        let Some(item) = content
            .strip_prefix("- ")
            .map(uncommented)
            .filter(|item| !item.contains(':'))
        else {
            break;
        };
        items.extend(
            words(item, start + line.len() - content.len() + "- ".len(), ids)
                .into_iter()
                .take(1),
        );
    }
    items
}

/// `covers: A, B` claims the ids that lead it, so a sentence that has "covers:" claims nothing.
fn bare_ids(source: &Source, span: Range<usize>, ids: &Ids) -> Vec<Range<usize>> {
    let is_id = |word: &Range<usize>| {
        let word = source.slice(word.clone());
        ids.leading(word) == Some(word)
    };
    (words(source.slice(span.clone()), span.start, ids)
        .into_iter()
        .take_while(is_id))
    .collect()
}

fn uncommented(line: &str) -> &str {
    line.split(" #").next().unwrap_or(line)
}

/// The words of a text that starts at `start`, parted by commas, spaces and quotes. An id such as
/// `Rule 4` is one word.
fn words(text: &str, start: usize, ids: &Ids) -> Vec<Range<usize>> {
    const PARTING: [char; 6] = [',', ' ', '\t', '"', '\'', '`'];
    let mut words = Vec::new();
    let mut rest = text.trim_start_matches(PARTING);
    while !rest.is_empty() {
        let id = ids.leading(rest).map_or(0, str::len);
        let after = rest[id..].trim_start_matches(|c| !PARTING.contains(&c));
        words.push(start + text.len() - rest.len()..start + text.len() - after.len());
        rest = after.trim_start_matches(PARTING);
    }
    words
}
