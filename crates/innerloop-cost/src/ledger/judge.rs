//! Applies the four rules to each task's rows.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use innerloop_core::{Finding, Rule};

use super::fold;
use super::links::Links;
use super::quote::{quoted, quoted_in_ascii};
use super::row::{Kind, Row};
use super::rules::{IMPL_FIRST, OVER_BUDGET, RE_READ, UNJUSTIFIED};
use super::share::Share;
use super::verdict::{Repair, Task, Verdict};

/// The findings come by task in first-seen order, then in row order, with the budget last.
pub fn judge<'a>(rows: &[Row<'a>], ceiling: Share, links: &Links) -> Verdict<'a> {
    let mut verdict = Verdict {
        findings: Vec::new(),
        tasks: Vec::new(),
        repairs: Vec::new(),
        ceiling,
    };
    for rows in by_task(rows) {
        judge_task(&rows, links, &mut verdict);
    }
    verdict
}

fn by_task<'r, 'a>(rows: &'r [Row<'a>]) -> Vec<Vec<&'r Row<'a>>> {
    let mut positions = HashMap::new();
    let mut tasks: Vec<Vec<&Row>> = Vec::new();
    for run in rows.chunk_by(|one, next| one.task == next.task) {
        let position = *positions
            .entry(fold::caseless(run[0].task))
            .or_insert(tasks.len());
        match tasks.get_mut(position) {
            Some(task) => task.extend(run),
            None => tasks.push(run.iter().collect()),
        }
    }
    tasks
}

fn judge_task<'a>(rows: &[&Row<'a>], links: &Links, verdict: &mut Verdict<'a>) {
    let (Some(first), Some(last)) = (rows.first(), rows.last()) else {
        return;
    };
    let task = first.task;
    let (mut tokens, mut impl_tokens, mut has_read_cheaper) = (0, 0, false);
    let mut highest: HashMap<_, &Row> = HashMap::with_capacity(rows.len());
    for &row in rows {
        let mut violates =
            |rule, cause: &str| verdict.findings.push(violation(rule, task, row, cause));
        tokens += u64::from(row.tokens);
        if row.kind == Kind::Impl {
            impl_tokens += u64::from(row.tokens);
            if !has_read_cheaper {
                violates(&IMPL_FIRST, "loaded before any interface or test");
            }
            match row.justification() {
                Some(reason) => verdict.repairs.extend(Repair::of(task, row, reason)),
                None => {
                    let reason = quoted(&row.reason.to_lowercase());
                    violates(
                        &UNJUSTIFIED,
                        &format!("reason {reason} not in the vocabulary"),
                    );
                }
            }
        } else {
            has_read_cheaper = true;
        }
        match highest.entry(links.body_of(fold::key(row.path))) {
            Entry::Occupied(earlier) if row.kind <= earlier.get().kind => {
                violates(&RE_READ, &repeats(row, earlier.get()));
            }
            first_or_climb => drop(first_or_climb.insert_entry(row)),
        }
    }
    let (impl_share, ceiling) = (Share::of(impl_tokens, tokens), verdict.ceiling);
    if impl_share > ceiling {
        let message = format!(
            "task {task}: impl {impl_tokens}/{tokens} tokens = {impl_share} over ceiling {ceiling}"
        );
        let place = last.document.path.is_some().then(|| last.place());
        verdict.findings.push(Finding {
            place,
            ..OVER_BUDGET.found(task, message)
        });
    }
    verdict.tasks.push(Task {
        task,
        loads: rows.len(),
        tokens,
        impl_tokens,
        impl_share,
    });
}

fn violation(rule: &Rule, task: &str, row: &Row, cause: &str) -> Finding {
    let message = format!("task {task}: {} {} {cause}", row.citation(), row.path);
    rule.at(row.place(), row.path, message)
}

fn repeats(row: &Row, earlier: &Row) -> String {
    let spelling = if earlier.path == row.path {
        String::new()
    } else if fold::is_equivalent(earlier.path, row.path) {
        format!(
            " (spelt {}, same body in a different Unicode form)",
            quoted_in_ascii(earlier.path)
        )
    } else {
        format!(" (spelt {})", earlier.path)
    };
    let (kind, earlier_kind) = (row.kind.name(), earlier.kind.name());
    format!(
        "{kind} already loaded as {earlier_kind} at {}{spelling}",
        earlier.citation()
    )
}
