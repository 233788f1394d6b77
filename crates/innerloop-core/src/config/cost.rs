//! `[cost]` and `[budget]`.

use serde::Deserialize;

use crate::toml::Duration;

/// How cost is attributed.
#[derive(Debug, Default, Deserialize, PartialEq)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Cost {
    /// How far ahead a response looks for its commit. Default: "12h".
    pub max_gap: Option<Duration>,
}

/// What one task may cost.
#[derive(Debug, Default, Deserialize, PartialEq)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    /// US dollars above which `cost --budget` warns.
    pub task_soft_usd: Option<f64>,
    /// US dollars above which `cost --budget` fails.
    pub task_hard_usd: Option<f64>,
    /// What to do on a breach.
    pub on_breach: Option<String>,
}
