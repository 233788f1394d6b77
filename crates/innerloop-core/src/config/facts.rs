//! `[[fact]]`.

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
    match config
        .facts
        .iter()
        .find(|fact| fact.json.is_some() && fact.regex.is_some())
    {
        Some(fact) => Err(config.error(
            &fact.key,
            format!("fact `{}` has both `json` and `regex`", fact.key),
        )),
        None => Ok(()),
    }
}
