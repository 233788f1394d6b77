//! Internal to innerloop: trees, config, findings, self-tests, Markdown, git and safe writes.

pub mod baseline;
pub mod config;
pub mod dates;
mod error;
mod finding;
mod fixture;
pub mod git;
mod globs;
pub mod graph;
pub mod ids;
pub mod markdown;
pub mod paths;
pub mod policy;
mod report;
pub mod run_log;
pub mod self_test;
mod source;
pub mod state;
pub mod toml;
pub mod tree;
pub mod words;
mod write;
pub mod yaml;

pub use config::Config;
pub use error::{Error, Result};
pub use finding::{Finding, Place, Rule, Severity};
pub use fixture::Fixture;
pub use git::Git;
pub use globs::Globs;
pub use report::{NotChecked, Report};
pub use source::{DOCUMENT_LIMIT, Source};
pub use tree::Tree;
pub use write::WriteLock;
