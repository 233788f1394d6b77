//! `loop-lint`: one file for each family of rules, and one list of the families.

mod artifacts;
#[cfg(test)]
mod damage_tests;
mod decisions;
mod documents;
mod evidence;
mod history;
mod identity;
mod lifecycle;
mod meta;
mod provisional;
mod registry;
mod specs;
mod targets;
mod tiers;

use chrono::NaiveDate;
use innerloop_core::self_test::{Assertion, SelfTest};
use innerloop_core::{Config, Finding, Fixture, Report, Result, Rule, Tree};

pub use artifacts::{REVIEW_TRAIL, review_trail};
pub use history::History;

use crate::budget::Costs;
use crate::project::Project;

/// In the order of the rule reference.
static FAMILIES: &[&Family] = &[
    &documents::FAMILY,
    &identity::FAMILY,
    &lifecycle::FAMILY,
    &meta::FAMILY,
    &artifacts::FAMILY,
    &specs::FAMILY,
    &evidence::FAMILY,
    &provisional::FAMILY,
    &tiers::FAMILY,
    &decisions::FAMILY,
    &targets::FAMILY,
    &registry::FAMILY,
];

/// Everything that the rules look at.
pub struct Input<'a> {
    /// The files.
    pub tree: &'a dyn Tree,
    /// Its `gates.toml`.
    pub config: &'a Config,
    /// Its documents.
    pub project: &'a Project,
    /// The date to judge by.
    pub today: NaiveDate,
    /// Recorded cost, which weighs the meta budget.
    pub costs: &'a Costs,
    /// What happened since the base.
    pub history: History<'a>,
}

/// Rules that share a check.
struct Family {
    rules: &'static [&'static Rule],
    check: fn(&Input, &mut Vec<Finding>) -> Result<()>,
    /// Beyond each rule's dirty input and near miss.
    assertions: &'static [Assertion],
}

/// The rules that [`judge`] reports.
pub fn rules() -> Vec<&'static Rule> {
    FAMILIES
        .iter()
        .flat_map(|family| family.rules)
        .copied()
        .collect()
}

/// The ids of the rules that read commits, and so judge only what happened since the base.
pub fn rules_of_history() -> Vec<&'static str> {
    let families = [&tiers::FAMILY, &decisions::FAMILY, &targets::FAMILY];
    families
        .iter()
        .flat_map(|family| family.rules)
        .chain([&&lifecycle::STATUS_READY_BUT_STARTED])
        .map(|rule| rule.id)
        .collect()
}

/// Runs every rule.
pub fn judge(input: &Input) -> Result<Report> {
    let mut report = Report {
        examined: input.project.plans.examined(),
        ..Report::default()
    };
    report.examined.extend([
        ("gates", input.config.gates.len()),
        ("files", input.project.files),
        ("tools", documents::tools(input)?.len()),
        ("commits", input.history.commits.len()),
    ]);
    for family in FAMILIES {
        (family.check)(input, &mut report.findings)?;
    }
    report.sort();
    Ok(report)
}

/// Runs each rule's dirty input and near miss, and each family's assertions.
pub fn self_test() -> SelfTest {
    FAMILIES.iter().fold(SelfTest::default(), |so_far, family| {
        so_far
            .rules(family.rules, judge_fixture)
            .assertions(family.assertions)
    })
}

fn judge_fixture(fixture: &Fixture) -> Result<Vec<Finding>> {
    judge_since(fixture, 0, false)
}

/// Judges the commits from `first_commit` on. If there is a base, it holds the fixture's files.
fn judge_since(fixture: &Fixture, first_commit: usize, has_base: bool) -> Result<Vec<Finding>> {
    let config = fixture.config()?;
    let project = Project::load(&fixture.tree, &config)?;
    let history = History {
        commits: &fixture.commits[first_commit..],
        blobs: Some(fixture),
        base: has_base.then_some(&fixture.tree),
    };
    let input = Input {
        tree: &fixture.tree,
        config: &config,
        project: &project,
        today: fixture.today(),
        costs: &Costs::new(),
        history,
    };
    Ok(judge(&input)?.findings)
}

/// For assertions: `rule subject` of each finding in a fixture whose rule starts with `prefix`.
fn found(prefix: &str, fixture: &str) -> Result<Vec<String>> {
    let findings = judge_fixture(&Fixture::parse(fixture))?
        .into_iter()
        .filter(|finding| finding.rule.starts_with(prefix));
    Ok(findings
        .map(|finding| format!("{} {}", finding.rule, finding.subject))
        .collect())
}

#[test]
fn self_tests_pass() {
    self_test().passed().unwrap();
}
