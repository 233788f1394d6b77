//! Evidence: a spec's acceptance table, run against its instruments.

pub mod block;
mod destination;
mod self_test;
mod snapshot;
mod verdict;

pub use destination::{Destination, workplans_of};
pub use self_test::self_test;
pub use snapshot::Circumstances;
pub use verdict::{Evaluation, Metric, Plan, RULES, Standing, Verdict};
