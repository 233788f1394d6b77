//! Internal to innerloop: child processes, the scheduler, the run cache and proofs.

mod cache;
mod defect;
mod digest;
mod excerpt;
mod files;
mod floor;
mod host;
mod outcome;
mod perform;
mod plan;
mod process;
mod prove;
mod runner;
mod schedule;
mod scratch;
mod script;
pub mod self_test;
mod site;
mod tree_hash;
mod watch;

use innerloop_core::Rule;

pub use floor::Event;
pub use outcome::{Outcome, StepReport, Verdict};
pub use plan::{Plan, Request, command_of};
pub use process::{Captured, Ending, before_dying, capture};
pub use prove::{ProofEvent, ProofOutcome, ProofReport, Proofs};
pub use runner::{Options, cached_steps, run};
pub use scratch::{Origin, Scratch};
pub use site::Site;

/// The rules that this crate reports.
pub static RULES: &[&Rule] = &[&prove::PROOF_OUTSIDE_INPUTS];
