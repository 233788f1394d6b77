//! `[loads]`.

use serde::Deserialize;

use crate::Globs;

/// Which files are interfaces and tests, for `load-ledger --from-transcript`.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Loads {
    /// Interface files. Default: the usual names in common languages.
    pub interface: Option<Globs>,
    /// Test files. Default: the usual names in common languages.
    pub test: Option<Globs>,
}
