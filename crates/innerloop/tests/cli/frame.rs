//! What every command shares: usage errors, the envelope, and reports that cannot be delivered.

use crate::support::{Repo, Run};

#[test]
fn a_usage_error_is_exit_2_in_the_format_asked_for() {
    let run = Repo::without_git("")
        .json(&["completions", "--bogus"])
        .exits(2)
        .complains("--bogus");
    assert_eq!(run.value()["command"], "completions");
    assert_eq!(
        run.value()["error"]["message"],
        "unexpected argument '--bogus' found"
    );
}

#[test]
fn a_lost_report_is_exit_2() {
    let repo = Repo::without_git("");
    for command in ["--help", "completions bash"] {
        repo.shell(&format!("innerloop {command} >/dev/null"))
            .exits(0);
        repo.shell(&format!("innerloop {command} >&-"))
            .exits(2)
            .complains("standard output is closed");
        repo.shell(&format!("innerloop {command} 1</dev/null"))
            .exits(2)
            .complains("cannot write the report");
        if cfg!(target_os = "linux") {
            repo.shell(&format!("innerloop {command} >/dev/full"))
                .exits(2)
                .complains("No space left");
        }
    }
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    Run::of(repo.command(&["completions", "bash"]).stdout(writer))
        .exits(2)
        .complains("Broken pipe");
}
