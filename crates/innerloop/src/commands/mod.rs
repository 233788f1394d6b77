//! One module for each command, and what they have in common.

mod authoring;
#[cfg(feature = "code")]
mod census;
mod completions;
mod cost;
mod coverage;
mod evidence;
mod explain;
mod facts_check;
mod gate_review;
mod init;
mod instruments;
mod load_ledger;
pub(crate) mod loop_lint;
mod mark;
mod new;
mod prove;
mod run;
#[cfg(feature = "code")]
mod seams;
mod status;

use clap::{Args, Subcommand};
use innerloop_core::git::Base;
use innerloop_core::self_test::SelfTest;
use innerloop_core::{Error, Report, Result, Rule};

use crate::cli::Format;
use crate::session::Session;

/// A command's help is the doc comment of its own type.
#[derive(Debug, Subcommand)]
pub(crate) enum Commands {
    #[cfg(feature = "code")]
    Census(census::Census),
    #[cfg(feature = "code")]
    Seams(seams::Seams),
    Completions(completions::Completions),
    Explain(explain::Explain),
    Init(init::Init),
    Mark(mark::Mark),
    New(new::New),
    FactsCheck(facts_check::FactsCheck),
    Coverage(coverage::CoverageCommand),
    Evidence(evidence::Evidence),
    GateReview(gate_review::GateReview),
    LoopLint(loop_lint::LoopLint),
    Prove(prove::Prove),
    Run(run::Run),
    LoadLedger(load_ledger::LoadLedger),
    Status(status::Status),
    Cost(cost::Cost),
}

impl Commands {
    pub(crate) fn get(&self) -> &dyn Command {
        match self {
            #[cfg(feature = "code")]
            Self::Census(command) => command,
            #[cfg(feature = "code")]
            Self::Seams(command) => command,
            Self::Completions(command) => command,
            Self::Explain(command) => command,
            Self::Init(command) => command,
            Self::Mark(command) => command,
            Self::New(command) => command,
            Self::FactsCheck(command) => command,
            Self::Coverage(command) => command,
            Self::Evidence(command) => command,
            Self::GateReview(command) => command,
            Self::LoopLint(command) => command,
            Self::Prove(command) => command,
            Self::Run(command) => command,
            Self::LoadLedger(command) => command,
            Self::Status(command) => command,
            Self::Cost(command) => command,
        }
    }
}

/// What the pipeline needs of a command.
pub(crate) trait Command: Sync {
    /// The pure assertions, which run before every real run.
    fn self_test(&self) -> SelfTest;

    /// Reads and judges. The pipeline then applies levels, waivers and the baseline, and renders.
    fn run(&self, session: &Session) -> Result<Outcome>;

    /// Assertions that need real processes or git, which run only under `--self-test`.
    fn explicit_self_test(&self, _session: &Session) -> Result<SelfTest> {
        Ok(SelfTest::default())
    }

    /// The rules that this run judges in full, and whose waivers it therefore reports as unused.
    fn rules(&self) -> Vec<&'static Rule> {
        Vec::new()
    }

    /// Whether `run` neither prints, writes nor executes, so that it may work beside the self-test.
    fn only_reads(&self) -> bool {
        false
    }

    /// Whether its text is a document that was asked for, which `--quiet` must not swallow.
    fn prints_what_was_asked(&self) -> bool {
        false
    }

    /// Whether `--staged` was given.
    fn is_staged(&self) -> bool {
        false
    }

    /// Its baseline flags, if it has a section in `gates.baseline`.
    fn baseline(&self) -> Option<&BaselineFlags> {
        None
    }

    /// The format, beyond those of every command, in which it writes [`Outcome::text`] when asked.
    fn own_format(&self) -> Option<Format> {
        None
    }
}

/// What a command hands back.
#[derive(Debug, Default)]
pub(crate) struct Outcome {
    pub(crate) report: Report,
    /// The report for people, above the findings. Text from outside goes through `printable` first.
    pub(crate) text: String,
    /// Whether `text` is all that people get, with no findings and no closing line.
    pub(crate) is_bare: bool,
    /// Lines for standard error, in every format.
    pub(crate) notice: String,
    /// A failing verdict that no finding states.
    pub(crate) failed: bool,
    /// Why there is no verdict, where a part of the report is still worth showing.
    pub(crate) void: Option<Error>,
    /// How many findings waivers covered. The pipeline sets it.
    pub(crate) waived: usize,
    /// How many findings the baseline covered. The pipeline sets it.
    pub(crate) baselined: usize,
}

impl From<Report> for Outcome {
    fn from(report: Report) -> Self {
        Self {
            report,
            ..Self::default()
        }
    }
}

#[derive(Debug, Default, Args)]
pub(crate) struct StagedFlag {
    /// Judge what git's index holds, config included
    #[arg(long)]
    pub(crate) staged: bool,
}

#[derive(Debug, Default, Args)]
pub(crate) struct BaseFlags {
    /// Look back to REV [default: the merge base with the default branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Exit 2 if history is missing, instead of warning
    #[arg(long)]
    pub(crate) require_history: bool,
}

impl BaseFlags {
    /// Pass the result to `policy::note_history`.
    pub(crate) fn find(&self, session: &Session) -> Result<Base> {
        Base::find(session.git.as_ref(), self.base.as_deref())
    }
}

#[derive(Debug, Default, Args)]
pub(crate) struct BaselineFlags {
    /// Write today's findings to gates.baseline; once it has them, only remove fixed ones
    #[arg(long, conflicts_with = "staged")]
    pub(crate) update_baseline: bool,
    /// Let --update-baseline add new findings too
    #[arg(long, requires = "update_baseline")]
    pub(crate) grow: bool,
}
