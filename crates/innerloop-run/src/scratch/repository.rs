//! The git repository of a scratch tree.
//!
//! It borrows the user's objects, read-only, and has copies of the refs, so a gate that reads
//! history finds it and one that changes anything changes only the copy. A clean `.git` is kept
//! beside the tree, since a gate may do anything to the one inside.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use innerloop_core::{Git, Result};

use super::cannot;
use super::mirror::{files_in, remove_all};

pub(super) struct Repository {
    clean: PathBuf,
}

impl Repository {
    /// Starts `clean` afresh, with the history of `user` and an empty index.
    pub(super) fn create(clean: PathBuf, user: Option<&Git>, links: &[PathBuf]) -> Result<Self> {
        let repository = Self { clean };
        let mut config = String::from(CONFIG);
        let mut head = String::from("ref: refs/heads/main");
        let mut excludes = Vec::new();
        remove_all(&repository.clean).map_err(cannot("clear", &repository.clean))?;
        if let Some(user) = user {
            let format = user.text(&["rev-parse", "--show-object-format"])?;
            config += &format!("[extensions]\nobjectformat = {format}\n");
            let branch = user.text(&["symbolic-ref", "--quiet", "HEAD"]).ok();
            head = branch
                .map(|branch| format!("ref: {branch}"))
                .or_else(|| user.resolve("HEAD"))
                .unwrap_or(head);
            let list = [
                "for-each-ref",
                "--format=%(objectname) %(refname)",
                "refs/heads",
                "refs/remotes",
                "refs/tags",
            ];
            repository.write("packed-refs", user.output(&list)?)?;
            let objects = user.own_path("objects")?;
            repository.write(
                "objects/info/alternates",
                objects.as_os_str().as_encoded_bytes(),
            )?;
            if let Ok(boundary) = fs::read(user.own_path("shallow")?) {
                repository.write("shallow", boundary)?;
            }
            excludes = fs::read(user.own_path("info/exclude")?).unwrap_or_default();
        }
        // `node_modules/` in a .gitignore does not match a link of that name.
        for link in links {
            let literal = link.to_string_lossy().replace('[', "\\[");
            excludes.extend(format!("\n/{literal}\n").bytes());
        }
        repository.write("info/exclude", excludes)?;
        repository.write("config", config)?;
        repository.write("HEAD", head + "\n")?;
        Ok(repository)
    }

    /// Stages what `user` has staged, so that `git diff --cached` says the same in both.
    pub(super) fn copy_index(&self, user: &Git) -> Result<()> {
        let index = user.own_path("index")?;
        let siblings = fs::read_dir(index.parent().unwrap_or(&index))
            .into_iter()
            .flatten()
            .flatten();
        for shared in siblings.filter(|file| {
            file.file_name()
                .to_string_lossy()
                .starts_with("sharedindex.")
        }) {
            let copy = self.clean.join(shared.file_name());
            fs::copy(shared.path(), copy).map_err(cannot("copy", &shared.path()))?;
        }
        match fs::copy(&index, self.clean.join("index")) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                Err(cannot("copy", &index)(error))
            }
            _ => Ok(()),
        }
    }

    /// Commits the files in `folder`, so that `git diff` shows a defect and nothing else.
    pub(super) fn commit_all(&self, folder: &Path) -> Result<()> {
        self.git(folder, &["add", "--all", "--force"])?;
        let tree = self.git(folder, &["write-tree"])?;
        let head_tree = self
            .git(folder, &["rev-parse", "--verify", "--quiet", "HEAD^{tree}"])
            .ok();
        if head_tree.as_ref() == Some(&tree) {
            return Ok(());
        }
        let mut commit = vec![
            "-c",
            "user.name=innerloop",
            "-c",
            "user.email=innerloop@localhost",
        ];
        commit.extend([
            "commit-tree",
            "--no-gpg-sign",
            "-m",
            "Uncommitted changes",
            &tree,
        ]);
        commit.extend(head_tree.iter().flat_map(|_| ["-p", "HEAD"]));
        self.git(folder, &["update-ref", "HEAD", &self.git(folder, &commit)?])
            .map(drop)
    }

    /// Removes from `tree` what is neither tracked nor ignored, and gives it the clean `.git`.
    pub(super) fn install(&self, tree: &Path) -> Result<()> {
        let inner = tree.join(".git");
        remove_all(&inner).map_err(cannot("clear", &inner))?;
        self.git(tree, &["clean", "-ffdq"])?;
        // Or `git reset --hard` would rewrite every file, and a build would redo them all.
        self.git(tree, &["update-index", "-q", "--refresh"])?;
        let copy = || {
            for file in files_in(&self.clean)? {
                let target = inner.join(&file);
                fs::create_dir_all(target.parent().unwrap_or(&inner))?;
                fs::copy(self.clean.join(file), target)?;
            }
            Self::make_folders(&inner)
        };
        copy().map_err(cannot("write", &inner))
    }

    /// Both places are always given, so git cannot find its way to any other repository.
    pub(super) fn git(&self, work_tree: &Path, args: &[&str]) -> Result<String> {
        let mut all: Vec<OsString> = vec!["--git-dir".into(), self.clean.clone().into()];
        all.extend(
            ["--work-tree=.", "-c", "core.hooksPath=/dev/null"]
                .iter()
                .chain(args)
                .map(OsString::from),
        );
        Git::at(work_tree).text(&all)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<()> {
        let path = self.clean.join(name);
        let written = Self::make_folders(&self.clean).and_then(|()| fs::write(&path, content));
        written.map_err(cannot("write", &path))
    }

    fn make_folders(git_dir: &Path) -> io::Result<()> {
        let folders = ["info", "objects/info", "refs/heads"];
        folders
            .iter()
            .try_for_each(|folder| fs::create_dir_all(git_dir.join(folder)))
    }
}

/// Written by hand because `git init` takes its templates and ref format from the user's config.
const CONFIG: &str = "\
[core]
repositoryformatversion = 1
bare = false
fsmonitor = false
safecrlf = false
[gc]
auto = 0
[maintenance]
auto = false
";
