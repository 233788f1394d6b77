//! `[[fact]]`.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::Config;
use crate::Result;
use crate::toml::{Duration, Located, Pattern};

/// A value, and the instrument that measures it.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Fact {
    /// The name that a tag quotes.
    pub key: Located<String>,
    /// The instrument: a shell command.
    pub run: Located<String>,
    /// A command that must pass first.
    pub self_test: Option<String>,
    /// A JSON pointer to the value in the output.
    pub json: Option<Located<String>>,
    /// A regular expression whose first group is the value.
    pub regex: Option<Located<Pattern>>,
    /// Text around `{}`, `{:,}`, `{:.2}` or `{:,.2}`.
    pub format: Option<Located<String>>,
    /// How far a live value may differ, such as "5%".
    pub tolerance: Option<Located<String>>,
    /// How long the instrument may take.
    pub timeout: Option<Duration>,
}

pub(super) fn validate(config: &Config) -> Result<()> {
    config.require_unique("fact key", config.facts.iter().map(|fact| &fact.key))?;
    let mut lowered = BTreeSet::new();
    for fact in &config.facts {
        let key = &fact.key;
        let refuse = |at, cause: &str| Err(config.error(at, format!("fact `{key}` {cause}")));
        if !key
            .chars()
            .all(|c| c.is_alphanumeric() || "-_./".contains(c))
        {
            return refuse(key, "needs a key of letters, digits, `-`, `_`, `.` and `/`");
        }
        if !lowered.insert(key.to_ascii_lowercase()) {
            return refuse(key, "differs from an earlier one only in letter case");
        }
        if fact.run.trim().is_empty() {
            return refuse(&fact.run, "has an empty `run`");
        }
        if fact.json.is_some() && fact.regex.is_some() {
            return refuse(key, "has both `json` and `regex`");
        }
        if let Some(pointer) = &fact.json
            && !(pointer.is_empty() || pointer.starts_with('/'))
        {
            return refuse(pointer, "needs a JSON pointer, such as \"/total/lines\"");
        }
    }
    Ok(())
}
