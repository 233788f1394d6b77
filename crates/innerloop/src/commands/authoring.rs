//! What `init`, `new` and `mark` share: edits that are written, or only shown.

use clap::Args;
use innerloop_core::git::Change;
use innerloop_core::words::printable;
use innerloop_core::{Error, Place, Result, Tree, WriteLock};
use innerloop_process::authoring::Edit;
use innerloop_process::plans::Word;

use crate::session::Session;

#[derive(Debug, Args)]
pub(super) struct DryRunFlag {
    /// Say what would be written, and write nothing
    #[arg(long, global = true)]
    pub(super) dry_run: bool,
}

impl DryRunFlag {
    /// Checks every new file first, so that a refusal leaves nothing half made.
    pub(super) fn write(&self, edits: &[Edit], tree: &dyn Tree, lock: &WriteLock) -> Result<()> {
        if let Some(taken) = edits
            .iter()
            .find(|edit| edit.is_new && tree.exists(&edit.path))
        {
            return Err(Error::at(
                Place::file(&taken.path),
                "the file exists, and is left as it is",
            )
            .help("edit it, or choose another title"));
        }
        let mut edits = edits.iter().filter(|_| !self.dry_run);
        edits.try_for_each(|edit| {
            if edit.is_new {
                lock.create(&edit.path, &edit.bytes)
            } else {
                lock.replace(&edit.path, &edit.bytes)
            }
        })
    }

    /// One line that says what happened to a file, or would.
    pub(super) fn line(&self, is_new: bool, path: &str) -> String {
        let verb = match (self.dry_run, is_new) {
            (false, true) => "Created",
            (false, false) => "Updated",
            (true, true) => "Would create",
            (true, false) => "Would update",
        };
        format!("{verb} {}\n", printable(path))
    }
}

/// Every version of a file, or of a folder's files, on any branch.
pub(super) fn on_all_branches(session: &Session, path: &str) -> Result<Vec<Change>> {
    session
        .git
        .as_ref()
        .map_or(Ok(Vec::new()), |git| git.changes_on_all_branches(path))
}

/// The paths that a folder has ever held, on any branch.
pub(super) fn paths_on_all_branches(session: &Session, folder: &str) -> Result<Vec<String>> {
    Ok(on_all_branches(session, folder)?
        .into_iter()
        .map(|change| change.path)
        .collect())
}

/// Reads an argument that is one of a fixed set of words.
pub(super) fn word<T: Word>(text: &str) -> Result<T, String> {
    T::read(text).ok_or_else(|| format!("use {}", T::WORDS.join(", ")))
}
