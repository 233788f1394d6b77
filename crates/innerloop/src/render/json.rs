//! The JSON envelope, which is the same for every command and for exit 2.

use innerloop_core::self_test::{Passed, SelfTest};
use innerloop_core::{Error, Finding, Place, Report};
use serde_json::{Map, Value, json};

/// Raised only by a change that would break a reader. Fields may be added under the same number.
const SCHEMA: u32 = 1;

pub(super) fn envelope(
    command: &str,
    passed: Option<Passed>,
    report: &Report,
    error: Option<&Error>,
) -> String {
    let examined: Map<String, Value> = report
        .examined
        .iter()
        .map(|(things, count)| ((*things).to_owned(), json!(count)))
        .collect();
    let mut envelope = json!({
        "schema": SCHEMA,
        "command": command,
        "self_test": { "passed": passed.map_or(0, Passed::count) },
        "examined": examined,
        "findings": report.findings.iter().map(finding).collect::<Value>(),
        "not_checked": report.not_checked.iter().map(|skipped| skipped.check).collect::<Value>(),
        "report": if report.data.is_null() { json!({}) } else { report.data.clone() },
    });
    if let Some(error) = error {
        let (path, line, column) = parts(error.place.as_ref());
        envelope["error"] = json!({ "message": error.to_string(), "path": path, "line": line, "column": column, "help": error.help });
    }
    text(&envelope)
}

pub(super) fn self_test(command: &str, self_test: &SelfTest, failure: Option<&Error>) -> String {
    let assertions: Value = (self_test.results.iter())
        .map(|result| json!({ "name": result.name, "detects": result.detects, "passed": result.outcome.is_ok() }))
        .collect();
    let report = Report {
        data: json!({ "assertions": assertions }),
        ..Report::default()
    };
    envelope(command, self_test.passed().ok(), &report, failure)
}

/// JSON escapes only the ASCII controls, and a terminal obeys some of the others too.
pub(super) fn text(value: &Value) -> String {
    let mut text = String::new();
    for c in format!("{value:#}\n").chars() {
        match c {
            '\u{7F}'..='\u{9F}' => text += &format!("\\u{:04x}", u32::from(c)),
            _ => text.push(c),
        }
    }
    text
}

fn finding(finding: &Finding) -> Value {
    let (path, line, column) = parts(finding.place.as_ref());
    json!({
        "rule": finding.rule,
        "severity": finding.severity,
        "path": path,
        "line": line,
        "column": column,
        "subject": finding.subject,
        "message": finding.message,
        "help": finding.help,
    })
}

fn parts(place: Option<&Place>) -> (Option<&str>, Option<u32>, Option<u32>) {
    place.map_or((None, None, None), |place| {
        (Some(&place.path), place.line, place.column)
    })
}
