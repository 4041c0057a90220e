//! Choices about planning.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use trace_core::same_operation;
use trace_core::values::Place;

use crate::WordList;

/// Choices about planning.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Config {
    /// Where another recorded session created what a session uses, start with those steps.
    pub set_up: bool,
    /// The server under test may be damaged, so tests may change and delete things by their
    /// recorded ids. Otherwise a test changes only what it created.
    pub disposable: bool,
    /// Check only each status, and nothing in the responses.
    pub status_only: bool,
    /// The recorded origins that `baseUrl` stands for. By default the one with most requests.
    pub origins: Vec<String>,
    /// Links to make, whether or not the recorded values are equal.
    pub add: Vec<LinkSpec>,
    /// Links never to make.
    pub forbid: Vec<LinkSpec>,
    /// Places in requests at which the client makes a name up. Each run makes its own.
    pub unique: Vec<End>,
    /// Places in requests whose names are never made unique.
    pub keep: Vec<End>,
    /// Values that may stand in shared files as they were recorded, such as the choices that the
    /// API's description lists. A known credential stays secret all the same.
    pub public: Vec<String>,
    /// Words to add to those that the rules know, such as `removing = ["nuke"]`.
    pub words: BTreeMap<WordList, Vec<String>>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            set_up: true,
            disposable: false,
            status_only: false,
            origins: Vec::new(),
            add: Vec::new(),
            forbid: Vec::new(),
            unique: Vec::new(),
            keep: Vec::new(),
            public: Vec::new(),
            words: BTreeMap::new(),
        }
    }
}

impl Config {
    /// Every place in requests that is named here.
    pub(crate) fn places(&self) -> impl Iterator<Item = &End> {
        let links = self.add.iter().chain(&self.forbid).map(|link| &link.to);
        links.chain(&self.unique).chain(&self.keep)
    }
}

/// A link from a place in responses to a place in later requests.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LinkSpec {
    /// The place in a response.
    pub from: End,
    /// The place in a request.
    pub to: End,
}

/// A place in an activity's requests or responses, written as `POST /orders json:/id`.
///
/// The activity may be `*`, and so may an index into a JSON list.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct End {
    /// The activity.
    pub activity: String,
    /// The place.
    pub place: Place,
}

impl End {
    pub(crate) fn is_in(&self, activity: &str) -> bool {
        self.activity == "*" || same_operation(&self.activity, activity)
    }

    pub(crate) fn is(&self, activity: &str, place: &Place) -> bool {
        (self.place == *place || self.place == place.pattern()) && self.is_in(activity)
    }
}

impl TryFrom<String> for End {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let end = text.rsplit_once(' ').and_then(|(activity, place)| {
            Some(Self { activity: activity.into(), place: Place::parse(place)? })
        });
        end.ok_or_else(|| format!("{text:?} is not an activity and a place; write it as \"POST /orders json:/id\" or \"* path:2\""))
    }
}

impl From<End> for String {
    fn from(end: End) -> Self {
        end.to_string()
    }
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.activity, self.place)
    }
}

/// Values to try for one parameter, such as one from each equivalence class.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Column {
    /// The activity that has the parameter.
    pub activity: String,
    /// Such as `query:page` or `json:/items/*/count`.
    pub parameter: String,
    /// The values.
    pub values: Vec<String>,
}

impl Column {
    pub(crate) fn name(&self) -> String {
        format!("{} {}", self.activity, self.parameter)
    }
}
