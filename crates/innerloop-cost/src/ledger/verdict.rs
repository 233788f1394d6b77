//! What the judge concluded, as the report's lines and as JSON.

use std::fmt::{self, Write};

use innerloop_core::Finding;
use serde::Serialize;
use serde_json::{Value, json};

use super::row::{Reason, Row};
use super::share::Share;

/// The result of judging some rows.
#[derive(Debug)]
pub struct Verdict<'a> {
    /// The violations. The text and the JSON count those that are here when they are made.
    pub findings: Vec<Finding>,
    pub(super) tasks: Vec<Task<'a>>,
    pub(super) repairs: Vec<Repair<'a>>,
    pub(super) ceiling: Share,
}

/// Who says that the rows are what was read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provenance {
    /// Whoever wrote the ledger.
    SelfReported,
    /// The agent's log of its tool calls.
    TranscriptGenerated,
}

#[derive(Debug, Serialize)]
pub(super) struct Task<'a> {
    /// As it was first spelt.
    pub task: &'a str,
    pub loads: usize,
    pub tokens: u64,
    pub impl_tokens: u64,
    pub impl_share: Share,
}

/// A load whose reason reports a defect in the module.
#[derive(Debug, Serialize)]
pub(super) struct Repair<'a> {
    task: &'a str,
    path: &'a str,
    reason: &'static str,
    at: String,
    help: &'static str,
}

impl Verdict<'_> {
    /// The counts for the envelope.
    pub fn examined(&self) -> Vec<(&'static str, usize)> {
        vec![("loads", self.loads()), ("tasks", self.tasks.len())]
    }

    /// One line for each task.
    pub fn task_lines(&self) -> String {
        let mut text = String::new();
        for Task {
            task,
            loads,
            tokens,
            impl_share,
            ..
        } in &self.tasks
        {
            let _ = writeln!(
                text,
                "task {task}: {loads} loads, {tokens} tokens, impl share {impl_share}"
            );
        }
        text
    }

    /// The tasks, the violations and the summary. Other programs parse this, so it never changes.
    pub fn text(&self) -> String {
        let mut text = self.task_lines();
        for Finding { rule, message, .. } in &self.findings {
            text.extend([
                "VIOLATION [",
                &rule.to_ascii_uppercase(),
                "] ",
                message,
                "\n",
            ]);
        }
        let (loads, violations, ceiling) = (self.loads(), self.findings.len(), self.ceiling);
        let _ = writeln!(
            text,
            "{loads} loads, {violations} violations, ceiling {ceiling} impl share"
        );
        text
    }

    /// One line for each repair.
    pub fn repair_lines(&self) -> String {
        let mut text = String::new();
        for Repair {
            task,
            path,
            reason,
            at,
            help,
        } in &self.repairs
        {
            let _ = writeln!(text, "repair [{reason}] task {task}: {at} {path}: {help}");
        }
        text
    }

    /// The envelope's `report`.
    pub fn data(&self, provenance: Provenance) -> Value {
        json!({
            "provenance": provenance.to_string(),
            "impl_share_max": self.ceiling,
            "loads": self.loads(),
            "violations": self.findings.len(),
            "tasks": self.tasks,
            "repairs": self.repairs,
        })
    }

    fn loads(&self) -> usize {
        self.tasks.iter().map(|task| task.loads).sum()
    }
}

impl<'a> Repair<'a> {
    pub fn of(task: &'a str, row: &Row<'a>, reason: &Reason) -> Option<Self> {
        let help = reason.repair?;
        Some(Self {
            task,
            path: row.path,
            reason: reason.name,
            at: row.citation().to_string(),
            help,
        })
    }
}

impl fmt::Display for Provenance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::SelfReported => "self-reported",
            Self::TranscriptGenerated => "transcript-generated",
        })
    }
}
