//! Internal to innerloop: workplans, the meta budget, specs, evidence, facts and gate review.

pub mod acceptance;
pub mod facts;
pub mod gate_review;
