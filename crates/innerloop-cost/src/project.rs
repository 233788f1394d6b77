//! Tells this project's responses from those of the user's other projects.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use innerloop_core::{Git, Result};
use sha2::{Digest, Sha256};

use crate::response::{Agent, Origin};

/// Where Claude Code makes worktrees. They are mostly gone by the time a transcript is read.
pub(crate) const AGENT_WORKTREES: &str = ".claude/worktrees";

/// The project's root in each worktree.
pub struct Project {
    here: PathBuf,
    elsewhere: Vec<PathBuf>,
    /// Follows the links in a path; the identity where there is no disk to ask.
    resolve: fn(&Path) -> Option<PathBuf>,
    known: HashMap<String, Option<Worktree>>,
}

/// Which of a project's worktrees a folder is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Worktree {
    /// The one in which the command runs.
    This,
    /// Any other.
    Other,
}

impl Project {
    /// The project at `root`, in every worktree of its repository.
    pub fn find(root: &Path, git: Option<&Git>) -> Result<Self> {
        let mut elsewhere = Vec::new();
        if let Some(git) = git {
            let within = root.strip_prefix(git.top_level()).unwrap_or(Path::new(""));
            elsewhere.extend(git.worktrees()?.into_iter().map(|top| top.join(within)));
        }
        Ok(Project::new(root.to_owned(), elsewhere, |path| {
            path.canonicalize().ok()
        }))
    }

    /// The project whose root is `here`, and `elsewhere` in its other worktrees.
    pub fn new(
        here: PathBuf,
        elsewhere: Vec<PathBuf>,
        resolve: fn(&Path) -> Option<PathBuf>,
    ) -> Self {
        let real = |path: PathBuf| resolve(&path).unwrap_or(path);
        let (here, elsewhere) = (real(here), elsewhere.into_iter().map(real).collect());
        Project {
            here,
            elsewhere,
            resolve,
            known: HashMap::new(),
        }
    }

    /// The worktree in which `origin` worked, if it is one of this project's.
    pub fn worktree_of(&mut self, origin: &Origin) -> Option<Worktree> {
        if let Some(known) = self.known.get(&origin.folder) {
            return *known;
        }
        let folder = Path::new(&origin.folder);
        let found = match origin.agent {
            Agent::Gemini => self.innermost(|root| sha256(root) == origin.folder),
            _ if !folder.is_absolute() => None,
            _ => {
                let real = (self.resolve)(folder);
                let folder = real.as_deref().unwrap_or(folder);
                let is_agents = folder.starts_with(self.here.join(AGENT_WORKTREES));
                let found = self.innermost(|root| folder.starts_with(root));
                found.map(|found| if is_agents { Worktree::Other } else { found })
            }
        };
        self.known.insert(origin.folder.clone(), found);
        found
    }

    /// Agents keep worktrees inside the main one, so the deepest root decides.
    fn innermost(&self, holds: impl Fn(&Path) -> bool) -> Option<Worktree> {
        let others = self.elsewhere.iter().map(|root| (root, Worktree::Other));
        let roots = others
            .chain([(&self.here, Worktree::This)])
            .filter(|(root, _)| holds(root));
        roots
            .max_by_key(|(root, _)| root.as_os_str().len())
            .map(|(_, worktree)| worktree)
    }
}

fn sha256(path: &Path) -> String {
    Sha256::digest(path.as_os_str().as_encoded_bytes())
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}
