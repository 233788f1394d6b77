//! The key of each step's last green run, one small file for each step.
//!
//! An entry that is missing or damaged only makes its step run, so no error here stops a run.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use blake3::Hash;

use crate::digest::file_name;

const HEADER: &str = "innerloop run cache 1\n";

pub(crate) struct Entry(PathBuf);

impl Entry {
    pub(crate) fn new(state: &Path, id: &str) -> Self {
        Self(state.join("cache").join(file_name(id, id.as_bytes())))
    }

    /// An entry that we could not drop is not believed: it may have outlived a red run.
    pub(crate) fn recall(&self) -> Option<Hash> {
        let text = fs::read_to_string(&self.0).ok()?;
        rustix::fs::access(self.0.parent()?, rustix::fs::Access::WRITE_OK).ok()?;
        Hash::from_hex(text.strip_prefix(HEADER)?.trim_end()).ok()
    }

    pub(crate) fn remember(&self, key: Option<Hash>) {
        let _ = match key {
            Some(key) => replace(&self.0, format!("{HEADER}{key}\n").as_bytes()),
            None => fs::remove_file(&self.0),
        };
    }
}

/// Replaces a file of local state whole or not at all. It is not synced: it is safe to lose.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
