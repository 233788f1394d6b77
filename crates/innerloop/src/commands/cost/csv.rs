//! Rows as CSV, with exact dollars and no total, so that a spreadsheet can add them up.

use innerloop_core::self_test::{Assertion, same};
use innerloop_core::words::printable;
use innerloop_cost::shape::{Segment, Shape};
use innerloop_cost::summary::{Row, Summary, Totals};

pub(super) const ASSERTIONS: &[Assertion] = &[Assertion {
    name: "a-csv-key-stays-text",
    detects: "a name from a transcript becoming a formula, or another column or row",
    check: || {
        same(
            ["WP-1", "=1+1", " @a", "a,\"b\"", "a\nb"].map(cell),
            ["WP-1", "'=1+1", "' @a", "\"a,\"\"b\"\"\"", "a\\nb"],
        )
    },
}];

pub(super) fn rows(summary: &Summary) -> String {
    let mut text = "key,usd,responses,input,output,cache_read,cache_write,complete\n".to_owned();
    for Row {
        key,
        totals,
        complete,
    } in &summary.rows
    {
        let Totals {
            usd,
            responses,
            input,
            output,
            cache_read,
            cache_write,
        } = totals;
        let (key, usd) = (cell(key), usd.exact());
        text += &format!(
            "{key},{usd},{responses},{input},{output},{cache_read},{cache_write},{complete}\n"
        );
    }
    text
}

pub(super) fn segments(shape: &Shape) -> String {
    let mut text = "key,usd,turns,mean_context,usd_per_turn,complete\n".to_owned();
    for Segment {
        key,
        turns,
        mean_context,
        usd,
        usd_per_turn,
        complete,
    } in &shape.segments
    {
        let (key, usd, each) = (cell(key), usd.exact(), usd_per_turn.exact());
        text += &format!("{key},{usd},{turns},{mean_context},{each},{complete}\n");
    }
    text
}

fn cell(text: &str) -> String {
    let mut text = printable(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) {
        text.insert(0, '\'');
    }
    if text.contains([',', ';', '"']) {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text
    }
}
