//! `--budget` and `--line`.

use super::{commit, cost, cost_json, planned, reply, session};

const BUDGET: &str =
    "[budget]\ntask_soft_usd = 1\ntask_hard_usd = 2.0\non_breach = \"Split\\nthe task\"\n";

#[test]
fn the_task_in_hand_warns_and_then_fails() {
    let repo = planned();
    repo.write("gates.toml", BUDGET);
    commit(&repo, "10:00", "WP-0001-T01: Done", &[]);
    commit(&repo, "11:30", "Names no task", &[]);
    repo.git(&["worktree", "add", "--quiet", "nested"]);
    let spend = |cents| {
        let lines = [
            (&repo.root, "09:00", 900),
            (&repo.path("nested"), "11:01", 900),
            (&repo.root, "11:00", cents),
        ];
        session(
            &repo,
            "a",
            &lines.map(|(folder, time, cents)| reply(folder, "a", time, cents)),
        );
    };

    spend(100);
    assert_eq!(
        cost(&repo, &["--budget", "--line"]).exits(0).stdout,
        "$1.00 of $1.00 soft / $2.00 hard\n"
    );
    cost(&repo, &["--budget", "--strict"])
        .exits(0)
        .prints("Read 1 response of this worktree since")
        .prints("WP-0001-T01");
    spend(200);
    assert_eq!(
        cost_json(&repo, &["--budget"]).exits(0).findings(),
        ["cost-over-soft-budget task_soft_usd"]
    );
    spend(201);
    let line = "$2.01 of $1.00 soft / $2.00 hard, over the hard budget: Split the task\n";
    assert_eq!(cost(&repo, &["--line"]).exits(1).stdout, line);
    assert_eq!(
        cost_json(&repo, &["--budget"]).exits(1).report()["budget"]["state"],
        "over-hard"
    );
}

#[test]
fn what_cannot_be_measured_does_not_pass() {
    let repo = planned();
    repo.write("gates.toml", BUDGET);
    cost(&repo, &["--budget"])
        .exits(2)
        .complains("no transcript");
    session(
        &repo,
        "a",
        &[reply(&repo.root, "a", "11:00", 1).replace("4-8", "4-99")],
    );
    assert_eq!(
        cost(&repo, &["--budget", "--line"])
            .exits(2)
            .complains("claude-opus-4-99")
            .stdout,
        ""
    );
    repo.write("gates.toml", "");
    cost(&repo, &["--budget"])
        .exits(2)
        .complains("task_soft_usd");
}

#[test]
fn a_budget_of_nothing_says_what_it_left_out() {
    let repo = planned();
    repo.write("gates.toml", BUDGET);
    session(
        &repo,
        "a",
        &[reply(&repo.home.join("other"), "a", "11:00", 900)],
    );
    cost(&repo, &["--budget"])
        .exits(0)
        .prints("Read 0 responses of this worktree in all: no recent commit")
        .prints("Excluded: 1 response of other projects");
}

#[test]
fn a_finished_task_is_not_in_hand_on_another_branch_or_in_a_removed_worktree() {
    let repo = planned();
    repo.write("gates.toml", BUDGET);
    commit(&repo, "08:00", "Set a budget", &[]);
    repo.git(&["switch", "--quiet", "--create", "first"]);
    commit(&repo, "10:00", "WP-0001-T01: Done", &[]);
    repo.git(&["switch", "--quiet", "main"]);
    repo.git(&["branch", "--quiet", "-D", "first"]);
    let lines = [
        reply(&repo.root, "a", "09:00", 600),
        reply(&repo.path(".claude/worktrees/gone"), "a", "10:30", 700),
        reply(&repo.root, "a", "11:00", 50),
    ];
    session(&repo, "a", &lines);
    cost(&repo, &["--line"]).exits(0).prints("$0.50 of");
}
