//! Finding, reading and caching transcripts.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use super::{cost, cost_json, put, reply, rows, session};
use crate::support::{Repo, Run};

const CODEX: &str = r#"{"timestamp":"2026-08-01T10:00:00Z","type":"session_meta","payload":{"id":"t1","cwd":"/w"}}
{"timestamp":"2026-08-01T10:00:00Z","type":"turn_context","payload":{"model":"gpt-5.4"}}
{"timestamp":"2026-08-01T10:00:01Z","type":"event_msg","payload":{"type":"token_count","info":{"total_token_usage":{"input_tokens":100000},"last_token_usage":{"input_tokens":100000}}}}
"#;

const GEMINI: &str = r#"{
  "sessionId": "g1",
  "projectHash": "00",
  "messages": [
    { "id": "a", "timestamp": "2026-08-01T10:00:00Z", "type": "gemini", "model": "gemini-2.5-pro", "tokens": { "output": 1000 } }
  ]
}"#;

fn compressed(text: &str) -> Vec<u8> {
    zstd::encode_all(text.as_bytes(), 1).unwrap()
}

#[test]
fn each_agents_own_folders_are_searched() {
    let repo = Repo::without_git("");
    session(&repo, "a", &[reply(&repo.root, "a", "10:00", 1)]);
    put(
        &repo,
        ".config/claude/projects/x/a/subagents/deep/agent-1.jsonl",
        reply(&repo.root, "a", "10:01", 2),
    );
    put(&repo, ".codex/sessions/2026/rollout-1.jsonl", CODEX);
    put(
        &repo,
        ".codex/sessions/2026/rollout-1.jsonl.zst",
        compressed(CODEX),
    );
    put(
        &repo,
        ".codex/archived_sessions/rollout-2.jsonl.zst",
        compressed(&CODEX.replace("t1", "t2")),
    );
    put(&repo, ".gemini/tmp/00/chats/session-1.json", GEMINI);
    for _cold_then_warm in 0..2 {
        assert_eq!(
            rows(&repo, &["--all", "--by", "agent"]),
            "claude=0.03 codex=0.5 gemini=0.01"
        );
    }

    put(
        &repo,
        "other/projects/b.jsonl",
        reply(&repo.root, "b", "10:00", 40),
    );
    let mut moved = repo.command(&["cost", "--all", "--format", "json"]);
    moved
        .env("CLAUDE_CONFIG_DIR", repo.home.join("other"))
        .env("CODEX_HOME", repo.home.join("none"));
    assert_eq!(Run::of(&mut moved).exits(0).report()["total"]["usd"], 0.41);
}

#[test]
fn named_paths_replace_the_defaults_and_are_told_by_content() {
    let repo = Repo::without_git("");
    session(&repo, "a", &[reply(&repo.root, "a", "10:00", 1)]);
    repo.write("logs/.hidden/é b.JSONL", CODEX);
    repo.write("export.txt", GEMINI);
    symlink(repo.path("logs"), repo.path("logs/circle")).unwrap();
    let named = [
        "--all",
        "--by",
        "agent",
        "--transcripts",
        "logs",
        "--transcripts",
        "export.txt",
        "--transcripts",
        ".",
    ];
    assert_eq!(rows(&repo, &named), "codex=0.25 gemini=0.01");
}

#[test]
fn no_input_gives_no_figure() {
    let repo = Repo::new("");
    let run = cost(&repo, &[])
        .exits(2)
        .complains(".claude/projects")
        .complains(".codex/sessions");
    assert_eq!(run.complains("no record in evidence/cost/").stdout, "");
    cost(&repo, &["--all", "--transcripts", "typo"])
        .exits(2)
        .complains("typo");

    let utf16: Vec<u8> = CODEX.encode_utf16().flat_map(u16::to_le_bytes).collect();
    repo.write("wide.jsonl", utf16);
    cost(&repo, &["--all", "--transcripts", "wide.jsonl"])
        .exits(2)
        .complains("not UTF-8");
    repo.write("cut.jsonl.zst", &compressed(CODEX)[..60]);
    cost(&repo, &["--all", "--transcripts", "cut.jsonl.zst"])
        .exits(2)
        .complains("cut.jsonl.zst");
}

#[test]
fn a_bad_line_is_reported_with_its_place() {
    let repo = Repo::without_git("");
    let [first, last] = ["10:00", "10:01"].map(|time| reply(&repo.root, "a", time, 25));
    let mut bytes = format!("{first}{}\n{last}{}", &first[..100], &first[..50]).into_bytes();
    bytes.splice(0..0, *b"{\"type\":\"user\",\"text\":\"caf\xe9\"}\n");
    put(&repo, ".claude/projects/x/a.jsonl", bytes);
    let report = cost_json(&repo, &["--all"]).exits(0).report();
    assert_eq!(
        (
            &report["total"]["usd"],
            &report["lacks"]["unparseable_lines"]
        ),
        (&json!(0.5), &json!(2))
    );
    cost(&repo, &["--all", "--strict"])
        .exits(1)
        .prints("a.jsonl:3: it is torn")
        .prints("2 lines that could not be parsed");
}

#[test]
fn the_cache_follows_every_change_to_a_file() {
    let repo = Repo::without_git("");
    let [first, second, third] = [("10:00", 10), ("10:01", 20), ("10:02", 40)]
        .map(|(time, cents)| reply(&repo.root, "a", time, cents));
    let path = session(&repo, "a", &[first.clone(), second[..70].to_owned()]);
    let agrees = |usd: f64| {
        let cached = cost_json(&repo, &["--all"]).exits(0);
        assert_eq!(cached.report()["total"]["usd"], usd);
        assert_eq!(
            cached.stdout,
            cost_json(&repo, &["--all", "--no-cache"]).stdout
        );
    };
    agrees(0.1);
    agrees(0.1);
    fs::File::options()
        .append(true)
        .open(&path)
        .unwrap()
        .write_all(&second.as_bytes()[70..])
        .unwrap();
    agrees(0.3);
    fs::write(&path, format!("{third}{second}")).unwrap();
    agrees(0.6);
    fs::write(&path, format!("{first}{second}{third}")).unwrap();
    agrees(0.7);
    fs::write(&path, &first).unwrap();
    agrees(0.1);

    let folder = repo.home.join(".cache/innerloop/transcripts");
    assert_eq!(
        folder.metadata().unwrap().permissions().mode() & 0o777,
        0o700
    );
    let entry = fs::read_dir(&folder)
        .unwrap()
        .map(|it| it.unwrap().path())
        .find(|it| !it.ends_with("pruned"))
        .unwrap();
    let whole = fs::read(&entry).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() - 27] ^= 1;
    for damaged in [&flipped[..], &whole[..whole.len() - 72], b""] {
        fs::write(&entry, damaged).unwrap();
        agrees(0.1);
        assert_eq!(fs::read(&entry).unwrap(), whole, "the entry is rebuilt");
    }
}

#[test]
fn a_cache_that_cannot_be_written_is_done_without() {
    let repo = Repo::without_git("");
    session(&repo, "a", &[reply(&repo.root, "a", "10:00", 10)]);
    assert_eq!(rows(&repo, &["--all", "--no-cache"]), "2026-08-01=0.1");
    assert!(!repo.home.join(".cache").exists());
    put(&repo, ".cache", "a file in the way");
    assert_eq!(rows(&repo, &["--all"]), "2026-08-01=0.1");
}
