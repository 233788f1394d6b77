//! `[rules]` and `[[waiver]]`.

use serde::{Deserialize, Deserializer};

use super::Config;
use crate::toml::{self, Located};
use crate::{Globs, Result, Severity};

/// A rule's severity, or `off`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename_all = "lowercase"))]
pub enum Level {
    /// It fails.
    Error,
    /// It fails under `--strict`.
    Warning,
    /// It never fails.
    Note,
    /// It is not reported.
    Off,
}

/// Findings that are accepted.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Waiver {
    /// The rule's id.
    pub rule: Located<String>,
    /// A glob of the files that it covers. Default: all.
    #[serde(default, deserialize_with = "one_glob")]
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub path: Option<Globs>,
    /// The one subject that it covers. Default: all.
    pub subject: Option<String>,
    /// Why they are accepted.
    pub reason: Located<String>,
}

impl Level {
    /// The severity, unless the rule is off.
    pub fn severity(self) -> Option<Severity> {
        match self {
            Self::Error => Some(Severity::Error),
            Self::Warning => Some(Severity::Warning),
            Self::Note => Some(Severity::Note),
            Self::Off => None,
        }
    }
}

pub(super) fn validate(config: &Config) -> Result<()> {
    match config
        .waivers
        .iter()
        .find(|waiver| waiver.reason.trim().is_empty())
    {
        Some(waiver) => Err(config.error(&waiver.reason, "a waiver needs a reason")),
        None => Ok(()),
    }
}

impl<'de> Deserialize<'de> for Level {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let levels = [
            ("error", Self::Error),
            ("warning", Self::Warning),
            ("note", Self::Note),
            ("off", Self::Off),
        ];
        toml::one_of(deserializer, &levels)
    }
}

fn one_glob<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Globs>, D::Error> {
    Globs::new([String::deserialize(deserializer)?])
        .map(Some)
        .map_err(serde::de::Error::custom)
}
