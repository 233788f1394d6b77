//! Every test of the real binary, in one test program so that it is linked once.
#![allow(clippy::unwrap_used, reason = "a panic is how a test's helper fails")]

#[cfg(feature = "code")]
mod census;
mod cost;
mod frame;
mod gate_review;
mod load_ledger;
mod prove;
mod run;
#[cfg(feature = "code")]
mod seams;
mod support;
