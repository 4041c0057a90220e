//! Where a test's values come from, unless they are captured.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Text;

/// A value that is not captured. It is worked out once in each run of its test.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Definition {
    /// The [`Variable`] of the same name.
    Variable,
    /// What [`Values`] has under the test's [private key](crate::Test::private_key), or else this stand-in.
    Private(String),
    /// Scheme, host and port of the server under test.
    Origin,
    /// This many random hexadecimal digits.
    RandomHex(usize),
    /// A random number of this many digits.
    RandomNumber(usize),
    /// A random UUID.
    RandomUuid,
    /// A user's name and password, in Base64.
    Basic(Text, Text),
    /// This number plus one.
    Next(Text),
    /// So many milliseconds after the test started.
    Time(i64, TimeFormat),
    /// The table's column of this name, or the text in a run without the table.
    Column(String, Text),
}

impl Definition {
    pub(crate) fn texts_mut(&mut self) -> Vec<&mut Text> {
        match self {
            Self::Basic(user, password) => vec![user, password],
            Self::Column(_, text) | Self::Next(text) => vec![text],
            _ => Vec::new(),
        }
    }
}

/// How a time is written. It is in UTC.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TimeFormat {
    /// Seconds since 1970.
    Seconds,
    /// Milliseconds since 1970.
    Milliseconds,
    /// As in an HTTP header.
    Http,
    /// `2026-01-31`.
    Date,
    /// The first so many characters of `14:05:00.000000000`.
    Clock(usize),
}

/// A value that a person gives.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Variable {
    /// Its name.
    pub name: String,
    /// Why it is needed.
    pub need: Need,
    /// Where it is first sent, such as `POST /login form:password`.
    pub first_use: String,
    /// Its value unless another is given. It is harmless, or empty.
    pub default: String,
}

impl Variable {
    /// A variable without a default.
    pub fn new(name: impl Into<String>, need: Need) -> Self {
        Self { name: name.into(), need, first_use: String::new(), default: String::new() }
    }
}

/// Why a person must give a value.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Need {
    /// It is a credential, or names a person's account.
    #[default]
    Credential,
    /// It names data that existed before the recording.
    ExistingData,
    /// The log lacks the request's body.
    Body,
    /// A request changes or deletes it, and the test did not create it.
    Target,
    /// It is a key or a document, and nothing shows that it is harmless.
    Private,
}

/// The values of variables, by name. `Debug` shows only the names.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Values(BTreeMap<String, String>);

impl Values {
    /// Reads a Postman environment, such as a secrets file. Blank and disabled entries are left out.
    ///
    /// # Errors
    ///
    /// If the text is not one. The message has a position, and quotes nothing.
    pub fn from_environment(json: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Environment {
            values: Vec<Entry>,
        }
        #[derive(Deserialize)]
        struct Entry {
            key: String,
            #[serde(default)]
            value: serde_json::Value,
            enabled: Option<bool>,
        }
        let environment: Environment = serde_json::from_str(json).map_err(|error| {
            let (line, column) = (error.line(), error.column());
            format!("it is not a Postman environment (line {line}, column {column})")
        })?;
        let enabled = environment.values.into_iter().filter(|entry| entry.enabled != Some(false));
        Ok(Self::from_iter(enabled.map(|Entry { key, value, .. }| match value {
            serde_json::Value::String(text) => (key, text),
            serde_json::Value::Null => (key, String::new()),
            other => (key, other.to_string()),
        })))
    }

    /// The value, unless it is missing.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// The names and values, by name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }
}

/// A later value replaces an earlier one, unless it is blank.
impl<K: Into<String>, V: Into<String>> Extend<(K, V)> for Values {
    fn extend<I: IntoIterator<Item = (K, V)>>(&mut self, values: I) {
        let values = values.into_iter().map(|(name, value)| (name.into(), value.into()));
        self.0.extend(values.filter(|(_, value): &(String, String)| !value.is_empty()));
    }
}

impl<K: Into<String>, V: Into<String>> FromIterator<(K, V)> for Values {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(values: I) -> Self {
        let mut all = Self::default();
        all.extend(values);
        all
    }
}

impl fmt::Debug for Values {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}
