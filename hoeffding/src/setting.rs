//! Checking settings before an algorithm sees them.

use std::fmt::Display;

/// A setting outside its range.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{setting}` is {value}, but must be {allowed}")]
#[non_exhaustive]
pub struct ConfigError {
    /// The name of the field.
    pub setting: &'static str,
    /// What it was set to.
    pub value: String,
    /// Its range, in words.
    pub allowed: &'static str,
}

pub(crate) type Checked = Result<(), ConfigError>;

pub(crate) fn require(
    holds: bool,
    setting: &'static str,
    value: impl Display,
    allowed: &'static str,
) -> Checked {
    if holds { Ok(()) } else { Err(ConfigError { setting, value: value.to_string(), allowed }) }
}

pub(crate) fn chance(setting: &'static str, value: f64) -> Checked {
    require(value > 0.0 && value < 1.0, setting, value, "above 0 and below 1")
}

pub(crate) fn share(setting: &'static str, value: f64) -> Checked {
    require((0.0..=1.0).contains(&value), setting, value, "from 0 to 1")
}

pub(crate) fn count(setting: &'static str, value: usize) -> Checked {
    require(value > 0, setting, value, "at least 1")
}

pub(crate) fn rate(setting: &'static str, value: f64) -> Checked {
    require(value > 0.0 && value <= 100.0, setting, value, "above 0 and at most 100")
}
