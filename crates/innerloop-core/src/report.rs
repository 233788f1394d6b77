//! What a command found, before it is rendered.

use serde::Serialize;
use serde_json::Value;

use crate::{Error, Finding, Result, Severity};

/// One result, for every rendering.
#[derive(Debug, Default)]
pub struct Report {
    /// How many of each thing were examined, under the plural names that JSON uses.
    pub examined: Vec<(&'static str, usize)>,
    /// Everything found.
    pub findings: Vec<Finding>,
    /// The checks that were skipped for want of config or history.
    pub not_checked: Vec<NotChecked>,
    /// Ids of rules that saw only part of their input, such as the commits since the base. Their
    /// waivers are not called unused, nor their baseline entries stale.
    pub partly_checked: Vec<&'static str>,
    /// The `report` object of the JSON.
    pub data: Value,
}

/// A check that did not run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NotChecked {
    /// A rule id, or the name of a check that is not one rule.
    pub check: &'static str,
    /// What was missing.
    pub reason: String,
}

impl Report {
    /// Sets the `report` object of the JSON.
    pub fn with_data(mut self, data: impl Serialize) -> Result<Self> {
        self.data = serde_json::to_value(data)
            .map_err(|error| Error::new(format!("cannot make JSON: {error}")))?;
        Ok(self)
    }

    /// Records that `check` did not run.
    pub fn skip(&mut self, check: &'static str, reason: impl Into<String>) {
        self.not_checked.push(NotChecked {
            check,
            reason: reason.into(),
        });
    }

    /// Whether a rule saw all of its input.
    pub fn ran_in_full(&self, rule: &str) -> bool {
        !self.partly_checked.contains(&rule)
            && self.not_checked.iter().all(|skipped| skipped.check != rule)
    }

    /// How many findings have this severity.
    pub fn count(&self, severity: Severity) -> usize {
        self.findings
            .iter()
            .filter(|finding| finding.severity == severity)
            .count()
    }

    /// Whether the findings are a failing verdict.
    pub fn fails(&self, strict: bool) -> bool {
        self.count(Severity::Error) > 0 || (strict && self.count(Severity::Warning) > 0)
    }

    /// Puts the findings in their stable order: by place and rule, and otherwise as they were found.
    pub fn sort(&mut self) {
        self.findings
            .sort_by(|a, b| (&a.place, a.rule).cmp(&(&b.place, b.rule)));
    }
}
