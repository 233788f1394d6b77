//! Finds transcript files, and opens them.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use innerloop_core::{Error, Result};

use super::cache::Stamp;
use super::lines::{self, Line, Window};
use super::sniff::{self, Format};

/// A transcript file, as it was when it was found.
#[derive(Clone, Debug)]
pub struct Source {
    /// Its absolute path.
    pub path: PathBuf,
    pub(crate) stamp: Stamp,
}

/// Where to look for transcripts.
#[derive(Clone, Debug)]
pub struct Places {
    /// Files and folders.
    pub paths: Vec<PathBuf>,
    /// Whether the user named them, so that one which is missing is an error.
    named: bool,
}

impl Places {
    /// The `named` files and folders, or without any, the agents' own folders.
    pub fn new(named: Vec<PathBuf>, variable: impl Fn(&str) -> Option<OsString>) -> Self {
        if !named.is_empty() {
            return Places {
                paths: named,
                named: true,
            };
        }
        let set = |name| variable(name).filter(|value| !value.is_empty());
        let home = set("HOME")
            .or_else(|| set("USERPROFILE"))
            .map(PathBuf::from);
        let folders = |variable: Option<OsString>, defaults: &[&str]| match variable {
            Some(folder) => vec![PathBuf::from(folder)],
            None => home
                .iter()
                .flat_map(|home| defaults.iter().map(|it| home.join(it)))
                .collect(),
        };
        let agents = [
            (
                folders(set("CLAUDE_CONFIG_DIR"), &[".claude", ".config/claude"]),
                &["projects"][..],
            ),
            (
                folders(set("CODEX_HOME"), &[".codex"]),
                &["sessions", "archived_sessions"],
            ),
            (folders(None, &[".gemini"]), &["tmp"]),
        ];
        let mut paths = Vec::new();
        for (homes, subfolders) in agents {
            paths.extend(
                homes
                    .iter()
                    .flat_map(|home| subfolders.iter().map(|it| home.join(it))),
            );
        }
        Places {
            paths,
            named: false,
        }
    }

    /// Every transcript file in these places, each once, in order of path.
    pub fn sources(&self) -> Result<Vec<Source>> {
        let mut walk = Walk::default();
        for path in &self.paths {
            match fs::canonicalize(path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound && !self.named => {}
                Err(error) => return Err(unreadable(path, &error)),
                Ok(real) if real.is_dir() => walk.folder(real)?,
                Ok(real) if real.is_file() => walk.file(real)?,
                Ok(_) => {
                    return Err(unreadable(
                        path,
                        &io::Error::other("not a file or a folder"),
                    ));
                }
            }
        }
        walk.found
            .sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        walk.found
            .dedup_by(|a, b| a.path.as_os_str() == b.path.as_os_str());
        Ok(walk.found)
    }

    /// The places as a list for a message.
    pub fn describe(&self) -> String {
        match self
            .paths
            .iter()
            .map(|path| path.display().to_string())
            .collect::<Vec<_>>()
        {
            paths if paths.is_empty() => "no folder, because HOME is not set".to_owned(),
            paths => paths.join(", "),
        }
    }
}

impl Source {
    /// Its size on disk.
    pub fn bytes(&self) -> u64 {
        self.stamp.size
    }

    /// Its format, unless no agent's record is near its start.
    pub fn format(&self) -> Result<Option<Format>> {
        self.sniff().map_err(|error| unreadable(&self.path, &error))
    }

    /// Streams its lines, decompressed.
    pub fn each_line(&self, mut visit: impl FnMut(Line<'_>)) -> Result<()> {
        let read = self
            .open()
            .and_then(|mut it| lines::split(&mut it, Window::WHOLE, &mut visit));
        read.map(drop)
            .map_err(|error| unreadable(&self.path, &error))
    }

    /// The name that stands in for a session or subagent which its records do not name.
    pub fn name(&self) -> Cow<'_, str> {
        name_of(&self.path)
    }

    pub(crate) fn is_compressed(&self) -> bool {
        self.path
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("zst"))
    }

    pub(crate) fn open(&self) -> io::Result<Box<dyn Read>> {
        let file = File::open(&self.path)?;
        Ok(if self.is_compressed() {
            Box::new(zstd::Decoder::new(file)?)
        } else {
            Box::new(file)
        })
    }

    pub(crate) fn sniff(&self) -> io::Result<Option<Format>> {
        let (mut stream, mut head) = (self.open()?, Vec::with_capacity(4 << 10));
        for more in [4 << 10, 2 << 20] {
            stream.by_ref().take(more).read_to_end(&mut head)?;
            if let Some(format) = sniff::format(&head) {
                return Ok(Some(format));
            }
        }
        Ok(None)
    }
}

/// Whether a file that was found in a folder is read.
pub(crate) fn is_transcript(path: &Path) -> bool {
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_ascii_lowercase();
    let name = name.strip_suffix(".zst").unwrap_or(&name);
    name.ends_with(".jsonl") || (name.starts_with("session-") && name.ends_with(".json"))
}

pub(crate) fn name_of(path: &Path) -> Cow<'_, str> {
    path.file_prefix().unwrap_or_default().to_string_lossy()
}

pub(crate) fn unreadable(path: &Path, error: &io::Error) -> Error {
    Error::new(format!(
        "cannot read transcripts from {}: {error}",
        path.display()
    ))
}

#[derive(Default)]
struct Walk {
    found: Vec<Source>,
    /// Links may lead to a folder twice, or in a circle.
    seen: BTreeSet<OsString>,
}

impl Walk {
    fn folder(&mut self, folder: PathBuf) -> Result<()> {
        if !self.seen.insert(folder.clone().into()) {
            return Ok(());
        }
        let entries = match fs::read_dir(&folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            entries => entries.map_err(|error| unreadable(&folder, &error))?,
        };
        for entry in entries {
            let entry = entry.map_err(|error| unreadable(&folder, &error))?;
            let mut path = entry.path();
            let wanted = is_transcript(&path);
            let mut kind = entry
                .file_type()
                .map_err(|error| unreadable(&path, &error))?;
            if kind.is_symlink() {
                // A dangling link is what a deleted transcript leaves behind.
                let Ok(target) = fs::canonicalize(&path) else {
                    continue;
                };
                kind = fs::metadata(&target)
                    .map_err(|error| unreadable(&path, &error))?
                    .file_type();
                path = target;
            }
            if kind.is_dir() {
                self.folder(path)?;
            } else if kind.is_file() && wanted {
                self.file(path)?;
            }
        }
        Ok(())
    }

    fn file(&mut self, path: PathBuf) -> Result<()> {
        match fs::metadata(&path) {
            Ok(metadata) => self.found.push(Source {
                path,
                stamp: Stamp::of(&metadata),
            }),
            // The agent deleted or compressed it just now.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => return Err(unreadable(&path, &error)),
        }
        Ok(())
    }
}
