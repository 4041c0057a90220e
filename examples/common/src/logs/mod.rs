//! What the programs that read logs share.

mod cluster;
mod flags;
mod setup;

pub use cluster::{ClusterFlags, ClusterSettings};
pub use flags::LogFlags;
use serde::de::DeserializeOwned;
pub use setup::{Setup, explain, inputs};

/// Parses a flag's value as the settings file would spell it.
pub fn choice<T: DeserializeOwned>(text: &str) -> Result<T, serde::de::value::Error> {
    T::deserialize(serde::de::value::StrDeserializer::new(text))
}
