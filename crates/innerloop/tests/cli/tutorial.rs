//! The tutorial's commands, run in order: what they print is what the page shows.

use regex::Regex;

use crate::support::{Repo, TODAY, assert_generated, project_path};

const PAGE: &str = "docs/tutorial.md";

#[test]
fn the_tutorial_shows_what_its_commands_print() {
    let repo = Repo::without_git("");
    let page = std::fs::read_to_string(project_path(PAGE)).unwrap();
    let seconds = Regex::new(r"\d+\.\d\ds\b").unwrap();
    let (mut shown, mut commands, mut in_console) = (String::new(), 0, false);
    let mut lines = page.split_inclusive('\n');
    while let Some(line) = lines.next() {
        if line.starts_with("```") {
            in_console = line == "```console\n";
        }
        match line.strip_prefix("$ ") {
            Some(first) if in_console => {
                let mut command = first.to_owned();
                while first.contains("<<'END'") && !command.ends_with("\nEND\n") {
                    command += lines.next().unwrap();
                }
                let run = repo.shell(&format!("exec 2>&1\ninnerloop() {{ command innerloop --now {TODAY} \"$@\"; }}\n{command}"));
                let ending = if run.code == 0 {
                    String::new()
                } else {
                    format!("[exit {}]\n", run.code)
                };
                shown += &format!(
                    "$ {command}{}{ending}",
                    seconds.replace_all(&run.stdout, "0.01s")
                );
                commands += 1;
            }
            _ if in_console && !line.starts_with("```") => {}
            _ => shown += line,
        }
    }
    assert!(commands > 20, "{commands}");
    assert_generated(PAGE, &shown);
    assert_eq!(
        repo.json(&["status"]).exits(0).report()["workplans"][1]["status"],
        "done"
    );
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
    repo.run(&["loop-lint", "--strict"]).exits(0);
}
