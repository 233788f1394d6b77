//! What `init` adds where git and its host look, which may be outside the root: hooks and a workflow.

use std::fs;

use innerloop_core::words::printable;
use innerloop_core::{Error, Result, WriteLock};
use innerloop_process::authoring::setup::Invocation;
use innerloop_process::code::WORKFLOW;

use super::Done;
use crate::commands::authoring::DryRunFlag;
use crate::session::Session;

pub(super) fn add_workflow(
    session: &Session,
    invocation: &Invocation,
    writing: &DryRunFlag,
    done: &mut Done,
) -> Result<()> {
    let top_level = session
        .git
        .as_ref()
        .map_or(session.root.as_path(), |git| git.top_level());
    let lock = WriteLock::acquire(top_level)?;
    if top_level.join(WORKFLOW).symlink_metadata().is_err() {
        if !writing.dry_run {
            lock.create(WORKFLOW, invocation.workflow().as_bytes())?;
        }
        done.add(writing, true, WORKFLOW);
        if invocation.program == "innerloop" {
            done.text +=
                "Change its `cargo install` line to the source that you install innerloop from\n";
        }
    }
    Ok(())
}

pub(super) fn add_hooks(
    session: &Session,
    invocation: &Invocation,
    writing: &DryRunFlag,
    done: &mut Done,
) -> Result<()> {
    let git = session.required_git("--hooks")?;
    let folder = git.own_path("hooks")?;
    let in_worktree = folder.strip_prefix(git.top_level()).ok();
    // A hooks folder that is committed must not learn one person's path.
    let is_shared = in_worktree.is_some_and(|path| !path.starts_with(".git"));
    let this_program = std::env::current_exe().ok().filter(|_| !is_shared);
    for hook in invocation.hooks() {
        let file = folder.join(hook.name);
        let shown = in_worktree
            .unwrap_or(&folder)
            .join(hook.name)
            .to_string_lossy()
            .into_owned();
        if file.symlink_metadata().is_ok() {
            let own = fs::read_to_string(&file).unwrap_or_default();
            let lacking = hook
                .lines
                .lines()
                .filter(|line| !own.contains(line.trim_end_matches(" --quiet || exit")));
            let lacking: String = lacking.map(|line| format!("    {line}\n")).collect();
            if !lacking.is_empty() {
                done.text += &format!(
                    "{} exists, and is left as it is. Add to it:\n{lacking}",
                    printable(&shown)
                );
            }
            continue;
        }
        if !writing.dry_run {
            let real = fs::create_dir_all(&folder).and_then(|()| folder.canonicalize());
            let real = real.map_err(|error| {
                Error::new(format!("cannot create {}: {error}", folder.display()))
            })?;
            let script = invocation.script(
                &hook,
                this_program.as_deref().and_then(|path| path.to_str()),
            );
            WriteLock::acquire(&real)?.create_executable(hook.name, script.as_bytes())?;
        }
        done.add(writing, true, &shown);
    }
    Ok(())
}
