//! Lists of files: in the working tree, the index and a commit.

use std::collections::{BTreeMap, BTreeSet};

use super::Git;
use crate::{Error, Place, Result};

/// The ids of the empty blob and the empty tree, under SHA-1 and SHA-256.
const EMPTY_OBJECTS: [(&str, &str); 2] = [
    (
        "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391",
        "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    ),
    (
        "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813",
        "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
    ),
];

/// One path in the index or a commit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// What kind of thing it is.
    pub mode: Mode,
    /// The id of its content.
    pub blob: String,
}

/// The kinds of entry that git has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// A plain file.
    File,
    /// A file that may be executed.
    Executable,
    /// A symbolic link, whose content is its target.
    Link,
    /// Another repository.
    Submodule,
}

impl Git {
    /// Tracked files, and untracked ones that are not ignored, sorted. Some may have been deleted.
    /// With `starts`, only those at or under one of these paths.
    pub(crate) fn unignored_files(&self, starts: &[String]) -> Result<Vec<String>> {
        let options = [
            "ls-files",
            "-z",
            "--cached",
            "--others",
            "--exclude-standard",
            "--",
        ];
        let pathspecs = starts.iter().map(|start| format!(":(literal){start}"));
        let args = Vec::from_iter(options.map(str::to_owned).into_iter().chain(pathspecs));
        let listing = self.text(&args)?;
        let files: BTreeSet<&str> = listing.split_terminator('\0').collect();
        Ok(files.into_iter().map(str::to_owned).collect())
    }

    pub(crate) fn index_entries(&self) -> Result<BTreeMap<String, Entry>> {
        let mut entries = BTreeMap::new();
        for ([mode, blob, stage], path) in records(&self.text(&["ls-files", "-z", "--stage"])?) {
            if stage != "0" {
                return Err(Error::at(
                    Place::file(path),
                    "the index holds an unresolved merge conflict",
                )
                .help("resolve it, and `git add` the file"));
            }
            entries.insert(path.to_owned(), Entry::new(mode, blob));
        }
        self.drop_intents_to_add(&mut entries)?;
        Ok(entries)
    }

    pub(crate) fn commit_entries(&self, revision: &str) -> Result<BTreeMap<String, Entry>> {
        let listing = self.text(&["ls-tree", "-r", "-z", "--end-of-options", revision])?;
        Ok(records(&listing)
            .map(|([mode, _, blob], path)| (path.to_owned(), Entry::new(mode, blob)))
            .collect())
    }

    /// `git add -N` leaves what looks like an empty file, which the next commit would not hold.
    fn drop_intents_to_add(&self, entries: &mut BTreeMap<String, Entry>) -> Result<()> {
        let has = |blob| entries.values().any(|entry| entry.blob == blob);
        if let Some((_, empty_tree)) = EMPTY_OBJECTS
            .into_iter()
            .find(|(empty_blob, _)| has(*empty_blob))
        {
            let options = [
                "--cached",
                "--ita-invisible-in-index",
                "--name-only",
                "-z",
                "--relative",
            ];
            let listing = self.text(&[&["diff-index"], &options[..], &[empty_tree]].concat())?;
            let staged: BTreeSet<&str> = listing.split_terminator('\0').collect();
            entries.retain(|path, entry| {
                entry.mode == Mode::Submodule || staged.contains(path.as_str())
            });
        }
        Ok(())
    }
}

impl Entry {
    fn new(mode: &str, blob: &str) -> Self {
        let mode = match mode {
            "100755" => Mode::Executable,
            "120000" => Mode::Link,
            "160000" => Mode::Submodule,
            _ => Mode::File,
        };
        Self {
            mode,
            blob: blob.to_owned(),
        }
    }
}

/// Records of three fields, a tab and a path.
fn records(listing: &str) -> impl Iterator<Item = ([&str; 3], &str)> {
    listing.split_terminator('\0').filter_map(|record| {
        let (fields, path) = record.split_once('\t')?;
        let mut fields = fields.split(' ');
        Some(([fields.next()?, fields.next()?, fields.next()?], path))
    })
}
