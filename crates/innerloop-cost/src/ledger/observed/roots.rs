//! Turns a transcript's absolute paths into paths from the project's root.

use std::path::{Path, PathBuf};

use innerloop_core::{Git, Result};

use crate::project::AGENT_WORKTREES;

/// The repository's worktrees.
#[derive(Debug)]
pub struct Roots {
    pub(super) worktrees: Vec<PathBuf>,
    /// The project's root within a worktree.
    pub(super) subfolder: PathBuf,
    /// Follows the links in a path, if it exists.
    pub(super) resolve: fn(&Path) -> Option<PathBuf>,
}

impl Roots {
    /// Those of the project at `root`.
    pub fn find(root: &Path, git: Option<&Git>) -> Result<Self> {
        let top = git.map_or(root, Git::top_level);
        let mut worktrees = git.map(Git::worktrees).transpose()?.unwrap_or_default();
        worktrees.push(top.to_owned());
        let subfolder = root.strip_prefix(top).unwrap_or(Path::new("")).to_owned();
        Ok(Self {
            worktrees,
            subfolder,
            resolve: |path| path.canonicalize().ok(),
        })
    }

    /// Takes the folder of a session that made one of the project's commits for a removed worktree.
    /// One that still exists is something else, such as the user's home.
    pub(super) fn adopt(&mut self, folder: &Path) {
        if folder.is_absolute()
            && self.in_worktree(folder).is_none()
            && (self.resolve)(folder).is_none()
        {
            self.worktrees.push(folder.to_owned());
        }
    }

    /// The path from the root, if it is under the root in some worktree.
    pub(super) fn relative(&self, path: &str) -> Option<String> {
        let path = Path::new(path);
        let within = self
            .in_worktree(path)
            .or_else(|| self.in_worktree(&self.without_links(path)?))?;
        Some(
            within
                .strip_prefix(&self.subfolder)
                .ok()?
                .to_str()?
                .to_owned(),
        )
    }

    /// Worktrees may lie inside the main one, so the deepest decides.
    fn in_worktree(&self, path: &Path) -> Option<PathBuf> {
        let candidates = self
            .worktrees
            .iter()
            .filter_map(|top| path.strip_prefix(top).ok());
        let within = candidates.min_by_key(|within| within.as_os_str().len())?;
        Some(
            within
                .strip_prefix(AGENT_WORKTREES)
                .map_or_else(|_| within.to_owned(), |it| it.iter().skip(1).collect()),
        )
    }

    /// The file may be gone, so its nearest folder that exists is resolved.
    fn without_links(&self, path: &Path) -> Option<PathBuf> {
        let mut folders = path.ancestors().filter(|folder| folder.is_absolute());
        folders
            .find_map(|folder| Some((self.resolve)(folder)?.join(path.strip_prefix(folder).ok()?)))
    }
}
