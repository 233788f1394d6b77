//! `run --list` and `run --dry-run`, which start nothing.

use innerloop_core::toml::Located;
use innerloop_core::words::printable;
use innerloop_core::{Config, Error, Report, Result};
use innerloop_run::{Plan, command_of};
use serde::Serialize;
use serde_json::json;

use crate::commands::Outcome;
use crate::render::style::{BOLD, DIM, paint};
use crate::render::table::table;

#[derive(Serialize)]
struct Listed<'a> {
    id: &'a str,
    kind: &'a str,
    needs: Vec<&'a str>,
    command: Option<String>,
    checks: Option<&'a str>,
}

pub(super) fn list(config: &Config) -> Result<Outcome> {
    fn names(needs: &[Located<String>]) -> Vec<&str> {
        needs.iter().map(|need| need.as_str()).collect()
    }
    let gates = config.live_gates().map(|gate| Listed {
        id: &gate.id,
        kind: "gate",
        needs: names(&gate.needs),
        command: command_of(gate.run.as_ref(), gate.target.as_ref()),
        checks: gate.checks.as_deref(),
    });
    let jobs = config.jobs.iter().map(|job| Listed {
        id: &job.id,
        kind: "job",
        needs: names(&job.needs),
        command: command_of(job.run.as_ref(), job.target.as_ref()),
        checks: None,
    });
    let steps: Vec<_> = gates.chain(jobs).collect();
    if steps.is_empty() {
        return Err(
            Error::new("there is no gate or job to list").help("declare a [[gate]] in gates.toml")
        );
    }
    let row = |step: &Listed<'_>| {
        let does = step.checks.or(step.command.as_deref()).unwrap_or_default();
        let does: Vec<_> = does.split_whitespace().collect();
        vec![
            step.id.to_owned(),
            step.kind.to_owned(),
            step.needs.join(", "),
            does.join(" "),
        ]
    };
    let report = Report {
        examined: vec![
            ("gates", config.live_gates().count()),
            ("jobs", config.jobs.len()),
        ],
        ..Report::default()
    };
    Ok(Outcome {
        text: table(
            &["Id", "Kind", "Needs", "Checks, or runs"],
            steps.iter().map(row),
        ),
        is_bare: true,
        ..report.with_data(json!({ "steps": steps }))?.into()
    })
}

/// `cached` says which steps are, as far as that is known.
pub(super) fn dry_run(plan: &Plan, cached: &[bool]) -> Result<Outcome> {
    let (mut text, mut steps) = (String::new(), Vec::new());
    for (index, planned) in plan.steps.iter().enumerate() {
        let (id, command) = (&planned.step.id, planned.command());
        let is_cached = cached.get(index) == Some(&true);
        text += &paint(BOLD, printable(id));
        if is_cached {
            text += &paint(DIM, " (cached)");
        }
        text.extend(
            command
                .lines()
                .map(|line| format!("\n  {}", printable(line))),
        );
        text.push('\n');
        steps.push(json!({ "id": id, "command": command, "cached": is_cached }));
    }
    Ok(Outcome {
        text,
        is_bare: true,
        ..super::report(plan, steps.into())?.into()
    })
}
