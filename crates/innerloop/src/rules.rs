//! The one rule table, joined from each crate's own.

use innerloop_core::{Rule, policy};

/// The rules under the command that reports them, in the order of the rule reference.
pub(crate) fn by_command() -> Vec<(&'static str, Vec<&'static Rule>)> {
    vec![
        ("loop-lint", crate::commands::loop_lint::rules()),
        (
            "loop-lint --commit-msg",
            innerloop_process::commit_message::RULES.to_vec(),
        ),
        ("status", innerloop_process::status::RULES.to_vec()),
        ("facts-check", innerloop_process::facts::RULES.to_vec()),
        ("coverage", innerloop_process::coverage::RULES.to_vec()),
        ("evidence", innerloop_process::evidence::RULES.to_vec()),
        (
            "gate-review",
            innerloop_process::gate_review::RULES.to_vec(),
        ),
        ("prove", innerloop_run::RULES.to_vec()),
        #[cfg(feature = "code")]
        ("census", innerloop_code::census::RULES.to_vec()),
        #[cfg(feature = "code")]
        ("seams", innerloop_code::seams::RULES.to_vec()),
        #[cfg(feature = "code")]
        ("census and seams", innerloop_code::RULES.to_vec()),
        ("load-ledger", innerloop_cost::ledger::RULES.to_vec()),
        ("cost", innerloop_cost::RULES.to_vec()),
        ("any command", policy::RULES.to_vec()),
    ]
}

/// Every rule, once.
pub(crate) fn all() -> Vec<&'static Rule> {
    let mut rules: Vec<&Rule> = by_command()
        .into_iter()
        .flat_map(|(_, rules)| rules)
        .collect();
    rules.sort_by_key(|rule| rule.id);
    rules.dedup_by_key(|rule| rule.id);
    rules
}
