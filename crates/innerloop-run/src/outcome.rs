//! How a step ended, and what a set of such endings amounts to.

use std::path::PathBuf;
use std::time::Duration;

use innerloop_core::run_log::LoggedOutcome;

use crate::process::Ending;

/// How a step ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It ran, and was green.
    Passed,
    /// Nothing that it depends on has changed since it was green.
    Cached,
    /// It ran, and was red.
    Failed,
    /// It outlived its timeout.
    Timeout,
    /// Something that it needs did not pass, or the run was stopped.
    Skipped,
    /// It cannot show that it did its work, so it is neither green nor red.
    Void,
}

/// What a whole run or a set of proofs amounts to. The worst part decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// Exit 0.
    Green,
    /// Exit 1.
    Red,
    /// Exit 2.
    Undecided,
}

/// What became of one step.
#[derive(Clone, Debug)]
pub struct StepReport {
    /// The step's id.
    pub id: String,
    /// How it ended.
    pub outcome: Outcome,
    /// How long it took.
    pub duration: Duration,
    /// Why it is not green, as a phrase that follows its id. Empty if it is.
    pub reason: String,
    /// The start and the end of what a step that is not green printed.
    pub output: String,
    /// Where more of that output is kept.
    pub log: Option<PathBuf>,
    /// Stands for its definition, its inputs and its needs, if it can be cached at all.
    pub(crate) judged: Option<blake3::Hash>,
}

impl Outcome {
    /// Every outcome, in the order in which a summary counts them.
    pub const ALL: [Self; 6] = [
        Self::Passed,
        Self::Cached,
        Self::Failed,
        Self::Timeout,
        Self::Void,
        Self::Skipped,
    ];

    /// The word for it in every format.
    pub fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Cached => "cached",
            Self::Failed => "failed",
            Self::Timeout => "timeout",
            Self::Skipped => "skipped",
            Self::Void => "void",
        }
    }

    /// What it means for the run. A skipped step is work not done, so it is never green.
    pub fn verdict(self) -> Verdict {
        match self {
            Self::Passed | Self::Cached => Verdict::Green,
            Self::Failed | Self::Timeout | Self::Skipped => Verdict::Red,
            Self::Void => Verdict::Undecided,
        }
    }

    /// Whether steps that need this one may start.
    pub fn is_green(self) -> bool {
        self.verdict() == Verdict::Green
    }

    /// How the run log records it, if the step ran.
    pub(crate) fn logged(self) -> Option<LoggedOutcome> {
        match self {
            Self::Passed => Some(LoggedOutcome::Passed),
            Self::Failed => Some(LoggedOutcome::Failed),
            Self::Timeout => Some(LoggedOutcome::Timeout),
            Self::Void => Some(LoggedOutcome::Void),
            Self::Cached | Self::Skipped => None,
        }
    }

    /// What a command's ending says, before its output is looked at.
    pub(crate) fn of(ending: Ending) -> Self {
        match ending {
            Ending::Exited(0) => Self::Passed,
            Ending::Exited(126 | 127) => Self::Void,
            Ending::TimedOut(_) => Self::Timeout,
            Ending::Exited(_) | Ending::Signalled(_) | Ending::WantedTerminal => Self::Failed,
        }
    }
}

impl Verdict {
    /// The worst of `parts`. No parts is no verdict.
    pub fn of(parts: impl IntoIterator<Item = Self>) -> Self {
        parts.into_iter().max().unwrap_or(Self::Undecided)
    }
}

impl StepReport {
    /// Its duration in seconds, to the microsecond.
    pub fn seconds(&self) -> f64 {
        self.duration.as_micros() as f64 / 1e6
    }

    pub(crate) fn new(id: &str, outcome: Outcome, reason: String) -> Self {
        Self {
            id: id.to_owned(),
            outcome,
            duration: Duration::ZERO,
            reason,
            output: String::new(),
            log: None,
            judged: None,
        }
    }
}
