//! `load-ledger --from-transcript` on made-up transcripts, with real commits and worktrees.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Repo, Run};

const FORMAT_1: &str = include_str!("../fixtures/v1/loads.tsv");

const PLAN: &str = "//- workplans/WP-0001-pool.md\n---\nid: WP-0001\ntitle: Pool\nkind: product\nstatus: active\n---\n\n\
    ## Task: Grow the pool\n\n```task\nid: WP-0001-T01\nstatus: todo\n```\n";

/// A Claude Code session's calls, each with its output, one a minute from `hour`.
fn claude(session: &str, folder: &Path, hour: u32, calls: &[(&str, Value, String)]) -> String {
    let mut text = String::new();
    for (minute, (name, input, output)) in calls.iter().enumerate() {
        let id = format!("{session}-{minute}");
        let call = json!({ "type": "tool_use", "id": id, "name": name, "input": input });
        let result = json!({ "type": "tool_result", "tool_use_id": id, "content": output });
        for (kind, block) in [("assistant", call), ("user", result)] {
            let time = format!("2026-05-30T{hour:02}:{minute:02}:00Z");
            let record = json!({
                "type": kind, "sessionId": session, "cwd": folder, "timestamp": time,
                "message": { "content": [block] },
            });
            text += &format!("{record}\n");
        }
    }
    text
}

fn read(file: &Path, characters: usize) -> (&'static str, Value, String) {
    ("Read", json!({ "file_path": file }), "x".repeat(characters))
}

fn commit_at_noon(repo: &Repo) -> String {
    repo.git(&["add", "--all"]);
    repo.git(&[
        "commit",
        "--quiet",
        "--date=2026-05-30T12:00:00Z",
        "--message",
        "WP-0001-T01: Grow the pool",
    ]);
    repo.git(&["rev-parse", "--short", "HEAD"])
}

fn save(repo: &Repo, under_home: &str, transcript: &str) {
    repo.write(repo.home.join(under_home).to_str().unwrap(), transcript);
}

/// A morning that led to a commit, and an evening that led to none.
fn two_sessions() -> Repo {
    let repo = Repo::new(PLAN);
    commit_at_noon(&repo);
    let morning = [
        read(&repo.path("README.md"), 999),
        read(&repo.path("src/pool.pyi"), 1200),
        (
            "Bash",
            json!({ "command": "cd src && sed -n 1,40p pool.py" }),
            "x".repeat(300),
        ),
        (
            "Edit",
            json!({ "file_path": repo.path("src/pool.py") }),
            String::new(),
        ),
        read(&repo.path("src/pool.py"), 100),
        (
            "Bash",
            json!({ "command": "grep -r pool ." }),
            String::new(),
        ),
    ];
    let evening = [
        read(&repo.path("src/queue.py"), 200),
        read(&repo.outside("else.py"), 9),
    ];
    save(
        &repo,
        ".claude/projects/p/morning.jsonl",
        &claude("morning", &repo.root, 9, &morning),
    );
    save(
        &repo,
        ".claude/projects/p/evening.jsonl",
        &claude("evening", &repo.root, 19, &evening),
    );
    repo
}

fn emitted_rows(run: Run) -> Vec<String> {
    let ledger = run.exits(0).stdout;
    ledger
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(|row| row.replace('\t', " "))
        .collect()
}

#[test]
fn the_emitted_ledger_is_format_1_and_gets_the_same_verdict_as_input() {
    let repo = two_sessions();
    let emitted = repo
        .run(&["load-ledger", "--from-transcript", "--emit"])
        .exits(0);
    assert_eq!(emitted.stdout, FORMAT_1);
    emitted.complains("1 shell call unseen, 1 read of files that are not source, 1 read outside");

    let direct = repo.json(&["load-ledger", "--from-transcript"]).exits(0);
    let again = repo
        .run_with_stdin(&["load-ledger", "--format=json"], FORMAT_1.as_bytes())
        .exits(1);
    assert_eq!(again.report()["tasks"], direct.report()["tasks"]);
    assert_eq!(again.report()["violations"], 3);
    assert_eq!(again.report()["provenance"], "self-reported");
    assert_eq!(direct.report()["provenance"], "transcript-generated");
    assert_eq!(direct.report()["left_out"]["unseen_shell_calls"], 1);
}

#[test]
fn violations_are_warnings_that_cite_the_call() {
    let repo = two_sessions();
    repo.run(&["load-ledger", "--from-transcript"])
        .exits(0)
        .prints("evening.jsonl:1 src/queue.py reason '-' not in the vocabulary\n")
        .complains("provenance: transcript-generated");
    let strict = repo
        .json(&["load-ledger", "--from-transcript", "--strict"])
        .exits(1);
    assert_eq!(
        strict.findings(),
        [
            "over-budget evening",
            "impl-first src/queue.py",
            "unjustified src/queue.py"
        ]
    );
    assert_eq!(strict.value()["findings"][1]["severity"], "warning");
    repo.write("gates.toml", "rules.impl-first = 'error'\n");
    repo.run(&["load-ledger", "--from-transcript"]).exits(1);
}

#[test]
fn reasons_and_kinds_can_be_declared() {
    let repo = two_sessions();
    repo.write(
        "why.tsv",
        "EVENING\t./src/queue.py\timpl\t0\tcomment-missing\n",
    );
    repo.write("gates.toml", "[loads]\ninterface = ['*.md']\n");
    let arguments = ["load-ledger", "--reasons", "why.tsv", "--from-transcript"];
    repo.run(&arguments)
        .exits(0)
        .complains("repair [comment-missing] task evening");
    assert_eq!(
        emitted_rows(repo.run(&[&arguments[..], &["--emit"]].concat())),
        [
            "WP-0001-T01 README.md interface 250 -",
            "WP-0001-T01 src/pool.pyi impl 300 -",
            "WP-0001-T01 src/pool.py impl 100 editing",
            "evening src/queue.py impl 50 comment-missing",
        ]
    );
    repo.write("why.tsv", "evening,src/queue.py\n");
    repo.run(&arguments).exits(2).complains("why.tsv:1");
}

#[test]
fn reads_in_worktrees_and_through_a_linked_folder_are_the_projects() {
    let repo = Repo::new(PLAN);
    let printed = format!(
        "[main {}] WP-0001-T01: Grow the pool",
        commit_at_noon(&repo)
    );
    let [live, link, gone] = ["live", "link", "gone"].map(|name| repo.outside(name));
    repo.git(&["worktree", "add", "--quiet", live.to_str().unwrap()]);
    std::os::unix::fs::symlink(&repo.root, &link).unwrap();
    let others = [
        read(&live.join("a.c"), 4),
        read(&link.join("b.c"), 4),
        read(&repo.path(".claude/worktrees/w/c.c"), 4),
    ];
    let maker = [
        read(&gone.join("d.c"), 4),
        ("Bash", json!({ "command": "git commit" }), printed),
    ];
    repo.write("../logs/other.jsonl", claude("other", &live, 9, &others));
    repo.write("../logs/maker.jsonl", claude("maker", &gone, 11, &maker));
    assert_eq!(
        emitted_rows(repo.run(&[
            "load-ledger",
            "--emit",
            "--from-transcript",
            "../logs/other.jsonl",
            "../logs"
        ])),
        [
            "other a.c impl 1 -",
            "other b.c impl 1 -",
            "other c.c impl 1 -",
            "WP-0001-T01 d.c impl 1 -"
        ]
    );
}

#[test]
fn a_compressed_codex_rollout_and_its_twin_count_once() {
    let repo = Repo::without_git("");
    let arguments =
        json!({ "cmd": "sed -n '1,80p' src/pool.py", "workdir": repo.root }).to_string();
    let output = format!(
        "Wall time: 0.1 seconds\nProcess exited with code 0\nOutput:\n{}",
        "x".repeat(80)
    );
    let patch = "*** Begin Patch\n*** Update File: src/pool.py\n@@\n-a\n+b\n*** End Patch\n";
    let payloads = [
        json!({ "id": "thread-1", "cwd": repo.root }),
        json!({ "type": "function_call", "name": "exec_command", "call_id": "a", "arguments": arguments }),
        json!({ "type": "function_call_output", "call_id": "a", "output": output }),
        json!({ "type": "custom_tool_call", "name": "apply_patch", "call_id": "b", "input": patch }),
        json!({ "type": "custom_tool_call_output", "call_id": "b", "output": "Success. Updated" }),
    ];
    let line = |payload: Value| {
        let kind = if payload["type"].is_null() {
            "session_meta"
        } else {
            "response_item"
        };
        format!(
            "{}\n",
            json!({ "timestamp": "2026-05-30T09:00:00Z", "type": kind, "payload": payload })
        )
    };
    let rollout = payloads.map(line).concat();
    repo.write(
        "../home/.codex/sessions/rollout-1.jsonl.zst",
        zstd::encode_all(rollout.as_bytes(), 0).unwrap(),
    );
    let rows = || emitted_rows(repo.run(&["load-ledger", "--from-transcript", "--emit"]));
    assert_eq!(rows(), ["thread-1 src/pool.py impl 20 editing"]);
    save(&repo, ".codex/sessions/rollout-1.jsonl", &rollout);
    assert_eq!(rows(), ["thread-1 src/pool.py impl 20 editing"]);
}

#[test]
fn transcripts_that_show_no_read_are_no_verdict() {
    let repo = Repo::new("");
    repo.run(&["load-ledger", "--from-transcript"])
        .exits(2)
        .complains(".claude/projects");
    repo.run(&["load-ledger", "--from-transcript", "absent"])
        .exits(2)
        .complains("absent");
    let torn = claude("s", &repo.root, 9, &[read(&repo.path("a.py"), 40)]);
    repo.write("t.jsonl", &torn[..torn.len() - 20]);
    let run = repo
        .run(&["load-ledger", "--emit", "--from-transcript", "t.jsonl"])
        .exits(2);
    assert_eq!(
        run.complains("empty ledger")
            .complains("1 line that could not be parsed")
            .stdout,
        ""
    );
    repo.run(&["load-ledger", "--emit", "l.tsv"])
        .exits(2)
        .complains("--emit");
    repo.run(&["load-ledger", "l.tsv", "--from-transcript"])
        .exits(2)
        .complains("cannot be used with");
}

#[test]
fn a_reason_given_in_flight_outlives_the_commit_and_a_lost_line_is_no_pass() {
    let repo = Repo::new(PLAN);
    let calls = [
        read(&repo.path("pool.pyi"), 4000),
        read(&repo.path("pool.py"), 40),
    ];
    let transcript = claude("s1", &repo.root, 9, &calls);
    save(&repo, ".claude/projects/p/s1.jsonl", &transcript);
    repo.write("why.tsv", "s1\tpool.py\timpl\t10\tcontract-doubt\n");
    commit_at_noon(&repo);
    let judge = || {
        repo.json(&[
            "load-ledger",
            "--strict",
            "--reasons",
            "why.tsv",
            "--from-transcript",
        ])
    };
    judge().exits(0).prints("WP-0001-T01");
    save(
        &repo,
        ".claude/projects/p/s1.jsonl",
        &(transcript + "{\"type\":\"tool_use\",\n"),
    );
    assert_eq!(
        judge().exits(1).findings(),
        ["cost-unparseable transcripts"]
    );
}

#[test]
fn a_read_follows_its_session_to_a_new_branch() {
    let repo = Repo::new(PLAN);
    repo.commit("Plan");
    repo.git(&["switch", "--quiet", "--create", "topic"]);
    repo.write("pool.py", "");
    commit_at_noon(&repo);
    let on = |branch: &str, hour, file| {
        let usage = format!(
            r#""gitBranch":"{branch}","message":{{"id":"{branch}","model":"m","usage":{{"input_tokens":1}},"#
        );
        claude("s1", &repo.root, hour, &[read(&repo.path(file), 40)])
            .replacen(r#""message":{"#, &usage, 1)
            .replace("s1-0", branch)
    };
    save(
        &repo,
        ".claude/projects/p/s1.jsonl",
        &(on("main", 9, "a.pyi") + &on("topic", 10, "b.pyi")),
    );
    assert_eq!(
        emitted_rows(repo.run(&["load-ledger", "--from-transcript", "--emit"])),
        [
            "WP-0001-T01 a.pyi interface 10 -",
            "WP-0001-T01 b.pyi interface 10 -"
        ]
    );
}

#[test]
fn quiet_keeps_an_emitted_ledger() {
    let emit = ["load-ledger", "--quiet", "--from-transcript", "--emit"];
    two_sessions().run(&emit).exits(0).prints("src/pool.pyi");
}
