//! The saved form of a model: its kind, a version, a checksum and its packed state.
//!
//! Packing keeps every bit of every number in any serde format. JSON, for one, has no infinity,
//! and its usual parser may round the last digit.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::de::{DeserializeOwned, Error as _};
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

const VERSION: u32 = 1;

/// The private state of a model that can be saved.
pub(crate) trait State: Serialize + DeserializeOwned {
    const KIND: &str;

    /// Rebuilds what is not saved. Returns false if using the state could panic or loop.
    fn restore(&mut self) -> bool;
}

/// Gives a state its saved form.
#[derive(Debug, Clone)]
pub(crate) struct Saved<S>(pub(crate) S);

#[derive(Serialize, Deserialize)]
struct Envelope {
    kind: String,
    version: u32,
    crc32: u32,
    state: String,
}

impl<S: State> Serialize for Saved<S> {
    fn serialize<To: Serializer>(&self, serializer: To) -> Result<To::Ok, To::Error> {
        let packed = postcard::to_allocvec(&self.0).map_err(To::Error::custom)?;
        let (crc32, state) = (crc32fast::hash(&packed), BASE64_STANDARD.encode(&packed));
        Envelope { kind: S::KIND.into(), version: VERSION, crc32, state }.serialize(serializer)
    }
}

impl<'de, S: State> Deserialize<'de> for Saved<S> {
    fn deserialize<From: Deserializer<'de>>(deserializer: From) -> Result<Self, From::Error> {
        Envelope::deserialize(deserializer)?.open().map(Self).map_err(From::Error::custom)
    }
}

impl Envelope {
    fn open<S: State>(&self) -> Result<S, String> {
        if self.kind != S::KIND {
            return Err(format!("the saved model is of kind {:?}, not {:?}", self.kind, S::KIND));
        }
        if self.version != VERSION {
            return Err(format!(
                "the saved model has format {}, and this release reads {VERSION}; use a newer one",
                self.version
            ));
        }
        let packed = BASE64_STANDARD.decode(&self.state).ok();
        packed
            .filter(|packed| crc32fast::hash(packed) == self.crc32)
            .and_then(|packed| postcard::from_bytes::<S>(&packed).ok())
            .and_then(|mut state| state.restore().then_some(state))
            .ok_or_else(|| "the saved model is damaged; use another copy, or train again".into())
    }
}

/// Whether a loaded number can be a weight, or a sum of them.
pub(crate) fn is_weight(value: f64) -> bool {
    (0.0..1e100).contains(&value)
}
