//! Internal to innerloop: child processes, the scheduler, the run cache and proofs.

mod excerpt;
mod process;

pub use process::{Captured, Ending, capture};
