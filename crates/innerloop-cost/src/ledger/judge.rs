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
    let (tasks, bodies) = (task_numbers(rows), body_numbers(rows, links));
    let (mut tallies, mut repairs) = (Vec::<Tally>::new(), Vec::new());
    let mut highest: FastMap<_, &Row> = FastMap::default();
    highest.reserve(rows.len());
    for ((row, task), body) in rows.iter().zip(tasks).zip(bodies) {
        if task == tallies.len() {
            tallies.push(Tally::starting_at(row));
        }
        let tally = &mut tallies[task];
        repairs.extend(tally.add(row));
        match highest.entry((task, body)) {
            Entry::Occupied(earlier) if row.kind <= earlier.get().kind => {
                tally.violates(&RE_READ, &repeats(row, earlier.get()));
            }
            first_or_climb => drop(first_or_climb.insert_entry(row)),
        }
    }
    let mut findings = Vec::new();
    let tasks = tallies
        .into_iter()
        .map(|tally| tally.close(ceiling, &mut findings))
        .collect();
    Verdict {
        findings,
        tasks,
        repairs,
        ceiling,
    }
}

/// Hashing is much of the work on a long ledger.
type FastMap<K, V> = HashMap<K, V, foldhash::fast::RandomState>;

/// One task's rows so far.
struct Tally<'r, 'a> {
    task: &'a str,
    last: &'r Row<'a>,
    loads: usize,
    tokens: u64,
    impl_tokens: u64,
    has_read_cheaper: bool,
    findings: Vec<Finding>,
}

impl<'r, 'a> Tally<'r, 'a> {
    fn starting_at(row: &'r Row<'a>) -> Self {
        Self {
            task: row.task,
            last: row,
            loads: 0,
            tokens: 0,
            impl_tokens: 0,
            has_read_cheaper: false,
            findings: Vec::new(),
        }
    }

    fn add(&mut self, row: &'r Row<'a>) -> Option<Repair<'a>> {
        self.last = row;
        self.loads += 1;
        self.tokens += u64::from(row.tokens);
        if row.kind != Kind::Impl {
            self.has_read_cheaper = true;
            return None;
        }
        self.impl_tokens += u64::from(row.tokens);
        if !self.has_read_cheaper {
            self.violates(&IMPL_FIRST, "loaded before any interface or test");
        }
        let justification = row.justification();
        if justification.is_none() {
            let reason = quoted(&row.reason.to_lowercase());
            self.violates(
                &UNJUSTIFIED,
                &format!("reason {reason} not in the vocabulary"),
            );
        }
        Repair::of(self.task, row, justification?)
    }

    /// Charges the row that was added last.
    fn violates(&mut self, rule: &Rule, cause: &str) {
        let Self {
            task, last: row, ..
        } = self;
        let message = format!("task {task}: {} {} {cause}", row.citation(), row.path);
        self.findings.push(rule.at(row.place(), row.path, message));
    }

    fn close(self, ceiling: Share, findings: &mut Vec<Finding>) -> Task<'a> {
        let Self {
            task,
            last,
            loads,
            tokens,
            impl_tokens,
            ..
        } = self;
        findings.extend(self.findings);
        let impl_share = Share::of(impl_tokens, tokens);
        if impl_share > ceiling {
            let message = format!(
                "task {task}: impl {impl_tokens}/{tokens} tokens = {impl_share} over ceiling {ceiling}"
            );
            let place = last.document.path.is_some().then(|| last.place());
            findings.push(Finding {
                place,
                ..OVER_BUDGET.found(task, message)
            });
        }
        Task {
            task,
            loads,
            tokens,
            impl_tokens,
            impl_share,
        }
    }
}

/// Numbers keys from 0, in the order first seen.
#[derive(Default)]
struct Numbering(FastMap<Box<str>, usize>);

impl Numbering {
    fn of(&mut self, key: &str) -> usize {
        let next = self.0.len();
        self.0
            .get(key)
            .copied()
            .unwrap_or_else(|| *self.0.entry(key.into()).or_insert(next))
    }
}

fn task_numbers(rows: &[Row]) -> Vec<usize> {
    let mut tasks = Numbering::default();
    rows.iter()
        .map(|row| tasks.of(&fold::caseless(row.task)))
        .collect()
}

fn body_numbers(rows: &[Row], links: &Links) -> Vec<usize> {
    let (mut bodies, mut folder) = (Numbering::default(), fold::Folder::default());
    rows.iter()
        .map(|row| bodies.of(links.body_of(folder.key(row.path))))
        .collect()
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
