//! `load-ledger` on ledgers, which are written here with ` | ` for a tab.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::support::{Repo, Run};

const CLEAN: &str =
    "Q-1 | queue.pyi | interface | 800 | -\nQ-1 | queue.py | impl | 200 | editing\n";
const CLEAN_REPORT: &str = "task Q-1: 2 loads, 1000 tokens, impl share 20.00%\n\
                            2 loads, 0 violations, ceiling 35.00% impl share\n";

fn tabbed(ledger: &str) -> String {
    ledger.replace(" | ", "\t")
}

fn holding(ledger: &str) -> Repo {
    let repo = Repo::without_git("");
    repo.write("l.tsv", tabbed(ledger));
    repo
}

fn gate(ledger: &str) -> Run {
    Repo::without_git("").run_with_stdin(&["load-ledger"], tabbed(ledger).as_bytes())
}

#[track_caller]
fn violates_only(ledger: &str, violation: &str) {
    let run = gate(ledger).exits(1);
    let lines: Vec<&str> = run
        .stdout
        .lines()
        .filter(|it| !it.starts_with("task "))
        .collect();
    let summary = format!(
        "{} loads, 1 violations, ceiling 35.00% impl share",
        ledger.lines().count()
    );
    assert_eq!(lines, [format!("VIOLATION {violation}"), summary]);
}

#[track_caller]
fn is_refused(run: Run, place: &str, cause: &str) {
    assert_eq!(run.exits(2).complains(place).complains(cause).stdout, "");
}

#[test]
fn each_rule_fires_alone() {
    violates_only(
        "Q-1 | queue.py | impl | 200 | editing\nQ-1 | queue.pyi | interface | 800 | -\n",
        "[IMPL-FIRST] task Q-1: stdin:1 queue.py loaded before any interface or test",
    );
    for (reason, shown) in [("Browsing", "'browsing'"), ("-", "'-'"), ("", "''")] {
        violates_only(
            &CLEAN.replace("editing", reason),
            &format!(
                "[UNJUSTIFIED] task Q-1: stdin:2 queue.py reason {shown} not in the vocabulary"
            ),
        );
    }
    violates_only(
        &format!("{CLEAN}Q-1 | queue.py | impl | 200 | editing\n"),
        "[RE-READ] task Q-1: stdin:3 queue.py impl already loaded as impl at stdin:2",
    );
    violates_only(
        &CLEAN.replace("800", "646").replace("200", "354"),
        "[OVER-BUDGET] task Q-1: impl 354/1000 tokens = 35.40% over ceiling 35.00%",
    );
}

#[test]
fn no_spelling_hides_a_second_read() {
    let form = r"'lib/cr\xe8me.py', same body in a different Unicode form";
    for (first, second, spelt) in [
        ("lib/pool.py", "./lib/pool.py", None),
        ("lib/pool.py", "lib//pool.py", None),
        ("lib/pool.py", "lib/old/../pool.py", None),
        ("lib/pool.py", r"lib\pool.py", None),
        ("lib/pool.py", "Lib/POOL.py", None),
        ("lib/straße.py", "LIB/STRASSE.PY", None),
        ("lib/crème.py", "lib/cre\u{300}me.py", Some(form)),
    ] {
        violates_only(
            &format!(
                "{CLEAN}Q-1 | {first} | impl | 9 | editing\nQ-1 | {second} | impl | 9 | editing\n"
            ),
            &format!(
                "[RE-READ] task Q-1: stdin:4 {second} impl already loaded as impl at stdin:3 (spelt {})",
                spelt.unwrap_or(first)
            ),
        );
    }
    violates_only(
        &format!(
            "{CLEAN}q-1 | cover.pyi | interface | 800 | -\nq-1 | queue.py | impl | 200 | editing\n"
        ),
        "[RE-READ] task Q-1: stdin:4 queue.py impl already loaded as impl at stdin:2",
    );
}

#[test]
fn a_row_that_cannot_be_read_is_never_a_verdict() {
    for (path, cause) in [
        (
            "/srv/queue.py",
            "non-relative path '/srv/queue.py'; log repo-relative paths so one body has one key",
        ),
        ("D:/queue.py", "non-relative path 'D:/queue.py'"),
        ("D:queue.py", "non-relative path 'D:queue.py'"),
        ("~/app/queue.py", "non-relative path '~/app/queue.py'"),
        (
            "../app/queue.py",
            "path '../app/queue.py' escapes the repo root",
        ),
        (
            "\u{feff}queue.py",
            r"path '\ufeffqueue.py' carries the invisible character U+FEFF",
        ),
        ("que\u{200b}ue.py", "U+200B"),
        ("👩\u{200d}🚀.py", "U+200D"),
        ("que\u{7}ue.py", "U+0007"),
    ] {
        is_refused(
            gate(&format!("{CLEAN}Q-1 | {path} | impl | 999 | -\n")),
            "stdin:3",
            cause,
        );
    }
    for (row, cause) in [
        ("  # a note", "expected 5 tab-separated fields, got 1"),
        ("Q-1 | a.md | docs | 5 | -", "unknown kind 'docs'"),
        ("Q-1 | a.py | test | 5.5 | -", "tokens '5.5'"),
        ("Q-1 | a.py | test | -5 | -", "tokens '-5'"),
        ("Q#1 | a.py | test | 5 | -", "bad task_id 'Q#1'"),
        ("Q-1,a.py,test,5,-", "commas where tabs belong"),
        ("Q-1;a.py;test;5;-", "semicolons where tabs belong"),
    ] {
        is_refused(gate(&format!("{CLEAN}{row}\n")), "stdin:3", cause);
    }
}

#[test]
fn input_that_cannot_be_read_is_exit_2() {
    let repo = holding("# nothing yet\n");
    repo.write(
        "latin1.tsv",
        [tabbed(CLEAN).as_bytes(), b"# cr\xe8me\n"].concat(),
    );
    repo.write("wide.tsv", b"\xff\xfeQ\0-\0");
    let run = |path| repo.run(&["load-ledger", path]);
    is_refused(run("latin1.tsv"), "latin1.tsv:3", "0xE8 is not UTF-8");
    is_refused(run("wide.tsv"), "wide.tsv:1", "UTF-16");
    is_refused(run("l.tsv"), "l.tsv", "empty ledger");
    is_refused(run("-"), "stdin", "empty ledger");
    is_refused(run("absent.tsv"), "cannot read absent.tsv", "No such file");
    is_refused(run("."), "cannot read .", "directory");
    is_refused(
        repo.shell("innerloop load-ledger - <&-"),
        "cannot read stdin",
        "no stdin is attached",
    );
    is_refused(
        repo.shell("innerloop load-ledger 0>/dev/null"),
        "cannot read stdin",
        "Bad file",
    );

    let failure = repo.json(&["load-ledger", "latin1.tsv"]).exits(2).value();
    assert_eq!(
        (&failure["error"]["line"], &failure["report"]),
        (&json!(3), &json!({}))
    );
}

#[test]
fn a_lost_report_is_exit_2_and_a_lost_notice_is_not() {
    let repo = holding(CLEAN);
    let dead_pipe = || std::io::pipe().unwrap().1;
    repo.shell("innerloop load-ledger l.tsv >&-")
        .exits(2)
        .complains("closed");
    for argument in ["l.tsv", "--help"] {
        Run::of(repo.command(&["load-ledger", argument]).stdout(dead_pipe())).exits(2);
    }
    Run::of(
        repo.command(&["load-ledger", "--bogus"])
            .stderr(dead_pipe()),
    )
    .exits(2);
    assert_eq!(
        repo.shell("innerloop load-ledger l.tsv 2>&- <&-")
            .exits(0)
            .stdout,
        CLEAN_REPORT
    );
}

#[test]
fn a_ledger_as_people_save_it_gives_the_same_report() {
    for saved in [
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "  \n\n"),
        CLEAN.trim_end().to_owned(),
        CLEAN.to_uppercase(),
        format!("# a note\ntask_id | path | kind | tokens | reason\n{CLEAN}"),
    ] {
        assert_eq!(gate(&saved).exits(0).stdout, CLEAN_REPORT, "{saved:?}");
    }
}

#[test]
fn exactly_at_the_ceiling_passes() {
    let repo = holding(&CLEAN.replace("800", "650").replace("200", "350"));
    repo.run(&["load-ledger", "l.tsv"])
        .exits(0)
        .prints("impl share 35.00%\n2 loads, 0 violations");
    let with = |ceiling| repo.run(&["load-ledger", "--impl-share-max", ceiling, "l.tsv"]);
    with("0.3499")
        .exits(1)
        .prints("= 35.00% over ceiling 34.99%");
    for ceiling in ["35", "-0.1", "nan", "35%", "0,35"] {
        is_refused(with(ceiling), ceiling, "from 0 to 1");
    }
    gate("Z | a | test | 0 | -\nZ | b | impl | 0 | editing")
        .exits(0)
        .prints("0 tokens, impl share 0.00%");
}

#[test]
fn the_climb_from_interface_to_impl_is_legal_and_the_way_down_is_not() {
    let climb =
        "Q-1 | pool.go | interface | 900 | -\nQ-1 | pool.go | impl | 300 | interface-silent\n";
    assert_eq!(
        gate(climb).exits(0).stderr,
        "repair [interface-silent] task Q-1: stdin:2 pool.go: make its interface answer the question\n\
         provenance: self-reported\n"
    );
    violates_only(
        &format!("{climb}Q-1 | pool.go | interface | 900 | -\n"),
        "[RE-READ] task Q-1: stdin:3 pool.go interface already loaded as impl at stdin:2",
    );
}

#[test]
fn tasks_merge_across_ledgers_and_json_has_the_same_findings() {
    let repo = Repo::new("");
    repo.write(
        "logs/mon/l.tsv",
        tabbed(&format!("Z-9 | z.py | impl | 2 | tests-absent\n{CLEAN}")),
    );
    repo.write(
        "logs/tue/l.tsv",
        tabbed("q-1 | queue.py | impl | 300 | peek\n"),
    );
    repo.write("logs/none.tsv", "");
    let arguments = [
        "-C",
        "logs",
        "load-ledger",
        "mon/l.tsv",
        "none.tsv",
        "./tue/l.tsv",
        "-",
    ];
    let stdin = tabbed("Z-9 | z.pyi | interface | 9 | -\n");
    let text = repo
        .run_with_stdin(&arguments, stdin.as_bytes())
        .exits(1)
        .stdout;
    assert_eq!(
        text,
        "task Z-9: 2 loads, 11 tokens, impl share 18.19%\n\
         task Q-1: 3 loads, 1300 tokens, impl share 38.47%\n\
         VIOLATION [IMPL-FIRST] task Z-9: mon/l.tsv:1 z.py loaded before any interface or test\n\
         VIOLATION [UNJUSTIFIED] task Q-1: ./tue/l.tsv:1 queue.py reason 'peek' not in the vocabulary\n\
         VIOLATION [RE-READ] task Q-1: ./tue/l.tsv:1 queue.py impl already loaded as impl at mon/l.tsv:3\n\
         VIOLATION [OVER-BUDGET] task Q-1: impl 500/1300 tokens = 38.47% over ceiling 35.00%\n\
         5 loads, 4 violations, ceiling 35.00% impl share\n"
    );

    let run = repo
        .run_with_stdin(
            &[&arguments[..], &["--format=json"]].concat(),
            stdin.as_bytes(),
        )
        .exits(1);
    assert_eq!(
        run.findings(),
        [
            "impl-first z.py",
            "over-budget Q-1",
            "re-read queue.py",
            "unjustified queue.py"
        ]
    );
    for finding in run.value()["findings"].as_array().unwrap() {
        assert!(text.contains(&format!("] {}\n", finding["message"].as_str().unwrap())));
    }
    assert_eq!(run.value()["findings"][2]["path"], "logs/tue/l.tsv");
    let report = run.report();
    assert_eq!(report["provenance"], "self-reported");
    assert_eq!(report["violations"], 4);
    assert_eq!(report["tasks"][1]["impl_share"], 0.3847);
    assert_eq!(report["repairs"][0]["reason"], "tests-absent");
}

#[test]
fn links_are_one_file_only_under_resolve() {
    let repo = Repo::new("//- src/Pool.py\nx\n//- src/twin.py\nx\n");
    symlink("Pool.py", repo.path("src/soft.py")).unwrap();
    symlink("src", repo.path("lib")).unwrap();
    symlink("loop.py", repo.path("loop.py")).unwrap();
    std::fs::hard_link(repo.path("src/Pool.py"), repo.path("hard.py")).unwrap();
    let paths = [
        "src/Pool.py",
        "src/twin.py",
        r"SRC\Soft.py",
        "lib/Pool.py",
        "hard.py",
        "loop.py",
        "gone.py",
    ];
    repo.write(
        "l.tsv",
        paths
            .map(|path| format!("Q\t{path}\ttest\t5\t-\n"))
            .concat(),
    );

    repo.run(&["load-ledger", "l.tsv"]).exits(0);
    let run = repo
        .json(&["-C", "src", "load-ledger", "--resolve", "../l.tsv"])
        .exits(1);
    assert_eq!(
        run.findings(),
        [
            r"re-read SRC\Soft.py",
            "re-read lib/Pool.py",
            "re-read hard.py"
        ]
    );
    assert_eq!(run.report()["unresolved"], json!(["loop.py", "gone.py"]));
    run.complains("2 paths not in the working tree");
}

#[test]
fn text_from_a_ledger_reaches_the_terminal_escaped() {
    let repo = holding(&CLEAN.replace("queue.py", "\u{1b}[2Jqueue.py"));
    repo.write(
        "\u{1b}[2J.tsv",
        tabbed(&CLEAN.replace("editing", "\u{1b}[2J\u{9b}\u{202e}")),
    );
    let judged = repo
        .run(&["load-ledger", "--color=always", "\u{1b}[2J.tsv"])
        .exits(1);
    let refused = repo
        .run(&["load-ledger", "--color=always", "l.tsv"])
        .exits(2);
    for run in [
        judged.prints(r"reason '\x1b[2j\x9b\u202e' not"),
        refused.complains(r"'\x1b[2Jqueue.pyi'"),
    ] {
        assert!(!(run.stdout + &run.stderr).contains("\u{1b}[2J"));
    }
}

#[test]
fn the_text_and_the_exit_code_agree_under_levels_and_waivers() {
    let repo = holding(&CLEAN.replace("editing", "-"));
    repo.write(
        "gates.toml",
        "[[waiver]]\nrule = 'unjustified'\nsubject = 'queue.py'\nreason = 'An example'\n",
    );
    let run = repo
        .run(&["load-ledger", "l.tsv"])
        .exits(0)
        .complains("gates.toml: 1 violation");
    assert_eq!(run.stdout, CLEAN_REPORT);
    repo.write("gates.toml", "rules.unjustified = 'warning'\n");
    repo.run(&["load-ledger", "l.tsv"])
        .exits(0)
        .prints("1 violations");
    repo.run(&["load-ledger", "--strict", "l.tsv"]).exits(1);
}
