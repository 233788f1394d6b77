//! `[[census]]` and `[seams]`.

use serde::Deserialize;

use crate::Globs;
use crate::toml::{Located, Pattern};

/// Functions whose every call is classified in a ledger.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Census {
    /// Its name.
    pub id: Located<String>,
    /// The source files to examine.
    pub files: Located<Globs>,
    /// The policed functions.
    pub callees: Vec<Located<String>>,
    /// The Markdown ledger.
    pub ledger: Located<String>,
}

/// The Python packages whose classes need interfaces.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Seams {
    /// The packages' folders.
    pub roots: Vec<Located<String>>,
    /// What counts as a stated reason for a module-level function.
    pub reason: Option<Pattern>,
}
