//! Internal to innerloop: transcript readers, prices, attribution and the load ledger.
//!
//! ```text
//! Transcripts + Record + History → Spend;  Spend + Prices → Summary | Shape | InFlight
//! ```

pub mod attribution;
pub mod budget;
pub mod lacks;
mod money;
pub mod prices;
pub mod project;
pub mod record;
mod response;
pub mod rules;
pub mod self_test;
pub mod shape;
pub mod spend;
pub mod summary;
pub mod time;
pub mod transcript;

pub use money::Usd;
pub use response::{Agent, Origin};
pub use rules::RULES;

pub mod ledger;
