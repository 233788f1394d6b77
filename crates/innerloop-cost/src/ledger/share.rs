//! Shares in whole basis points, so that no verdict rests on comparing floats.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

/// A part of a whole, from 0.00% to 100.00%.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Share(u16);

const WHOLE: u16 = 10_000;

impl Share {
    /// Rounded up, so it exceeds a ceiling exactly when the true share does.
    pub(super) fn of(part: u64, whole: u64) -> Self {
        let points = (u128::from(part) * u128::from(WHOLE)).div_ceil(whole.max(1).into());
        Self(points.try_into().unwrap_or(WHOLE))
    }
}

/// A fraction from 0 to 1, rounded half-even.
impl FromStr for Share {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim().parse::<f64>() {
            Ok(fraction) if (0.0..=1.0).contains(&fraction) => {
                Ok(Self((fraction * f64::from(WHOLE)).round_ties_even() as u16))
            }
            _ => Err("expected a fraction from 0 to 1, such as 0.35 for 35%"),
        }
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:02}%", self.0 / 100, self.0 % 100)
    }
}

/// As a fraction, like the flag.
impl Serialize for Share {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(f64::from(self.0) / f64::from(WHOLE))
    }
}
