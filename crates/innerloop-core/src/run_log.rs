//! The local record of gate runs: one JSON line each, in two files of bounded size.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::state::LOCAL_FOLDER;
use crate::{Error, Place, Result};

/// One run of one gate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LoggedRun {
    /// [`VERSION`].
    pub version: u32,
    /// When the run started.
    pub at: DateTime<Utc>,
    /// The gate's id.
    pub gate: String,
    /// How it ended.
    pub outcome: LoggedOutcome,
    /// How long it took.
    pub seconds: f64,
    /// A hash of what it judged. There is none if that changed while it ran, or if arguments or
    /// `--no-deps` made the run unlike others.
    pub content: Option<String>,
    /// Whether it judged the index and not the working tree.
    pub staged: bool,
}

/// How a gate ended that did run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LoggedOutcome {
    /// Green.
    Passed,
    /// Red.
    Failed,
    /// Red, by its timeout.
    Timeout,
    /// Neither green nor red.
    Void,
}

/// What the log holds, oldest first.
#[derive(Debug, Default)]
pub struct RunLog {
    /// The runs that could be read.
    pub runs: Vec<LoggedRun>,
    /// How many lines were cut short, or come from a newer version.
    pub unreadable_lines: usize,
}

/// The version of the format, which each line carries.
pub const VERSION: u32 = 1;
const NEWER: &str = "runs.jsonl";
const OLDER: &str = "runs.old.jsonl";
const FILE_LIMIT: u64 = 1 << 20;

impl RunLog {
    /// Reads the log under `root`. A log that does not exist is empty.
    pub fn read(root: &Path) -> Result<Self> {
        let mut log = Self::default();
        for name in [OLDER, NEWER] {
            let path = format!("{LOCAL_FOLDER}/{name}");
            // A stranger's checkout may hold a link to a device there.
            if root.join(&path).is_file() {
                let bytes = fs::read(root.join(&path)).map_err(|cause| {
                    Error::at(
                        Place::file(path),
                        format!("cannot read the run log: {cause}"),
                    )
                })?;
                log.parse(&bytes);
            }
        }
        Ok(log)
    }

    /// Adds the runs in these lines.
    pub fn parse(&mut self, bytes: &[u8]) {
        let lines = bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
        for line in lines.filter(|line| !line.is_empty()) {
            match serde_json::from_slice::<LoggedRun>(line) {
                Ok(run) if run.version == VERSION && run.seconds >= 0.0 => self.runs.push(run),
                _ => self.unreadable_lines += 1,
            }
        }
    }
}

/// Adds a run to the log in the local state folder `state`.
///
/// It is one write to a file opened for appending, so runs at the same time do not mix their lines.
pub fn append(state: &Path, run: &LoggedRun) -> io::Result<()> {
    let path = state.join(NEWER);
    let mut file = File::options()
        .read(true)
        .append(true)
        .create(true)
        .open(&path)?;
    let length = file.metadata()?.len();
    let mut last = [b'\n'];
    if length > 0 {
        file.read_exact_at(&mut last, length - 1)?;
    }
    // A line that was cut short must not take this one with it.
    let mut line = if last == [b'\n'] { vec![] } else { vec![b'\n'] };
    serde_json::to_writer(&mut line, run)?;
    line.push(b'\n');
    file.write_all(&line)?;
    if length > FILE_LIMIT {
        file.lock()?;
        // Another run may have rotated it while we waited.
        if fs::metadata(&path)?.len() > FILE_LIMIT {
            fs::rename(&path, state.join(OLDER))?;
        }
    }
    Ok(())
}
