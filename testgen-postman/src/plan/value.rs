//! Where a test's values come from.

use std::fmt;

use serde::Serialize;
use trace_core::values::Place;

use super::Text;
use crate::End;

/// A value that is not captured. It is worked out once in each run of its test.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Definition {
    /// The [`Variable`] of the same name.
    Variable,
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
    /// So many milliseconds after the test started.
    Time(i64, TimeFormat),
    /// The table's column of the same name, or this text in a run without the table.
    Column(Text),
}

/// How a time is written. It is in UTC.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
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

/// A value to keep from a response.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Capture {
    /// What the test calls it.
    pub name: String,
    /// Where it is. Digits and hashes in a cookie's name may differ, since some servers put their
    /// port or address there.
    pub place: Place,
    /// How many values of the same name come before it in the page or the XML.
    pub occurrence: usize,
    /// Which part of it.
    pub extract: Extract,
    /// Whether the value is empty where it is missing. That is so for a cookie that is only handed
    /// back and is no login, since the recording may have passed a load balancer that a run does not.
    pub is_optional: bool,
    /// How to find it in a list. Then a JSON place has `*` for each index, and `occurrence` is 0.
    pub lookup: Option<Lookup>,
}

/// Picks the one item of a list that shows a text which the test wrote.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Lookup {
    /// The text.
    pub text: Text,
    /// Where the item has it.
    pub landmark: Landmark,
}

/// Where an item of a list shows the text by which it is found.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Landmark {
    /// At this JSON pointer, counted from the item.
    Field(String),
    /// In a page, this many tags before the link, or after it if the number is negative.
    Tags(isize),
}

/// A part of a response's value.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Extract {
    /// All of it.
    Whole,
    /// Without its quotes, or the `W/` of a weak ETag.
    Unquoted,
    /// With its percent signs decoded.
    Decoded,
    /// Of a cookie, its name.
    Name,
    /// Of a URL, the segment that this many follow.
    Segment(usize),
    /// Of a URL, a query parameter. Of a `Link` header, that of the link with the given relation.
    Parameter(String, Option<String>),
}

/// A use of a captured value.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Link {
    /// The step that captures it, counted from 0.
    pub step: usize,
    /// The place in that step's response.
    pub from: End,
    /// The place in this request.
    pub to: Place,
    /// Why the two are taken for one value.
    pub evidence: Evidence,
}

/// Why two places hold one value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Evidence {
    /// The configuration or a [`LinkRule`](crate::LinkRule) says so.
    Rule,
    /// HTTP says so: a cookie that was set, or a validator of the same resource.
    Protocol,
    /// The value is too long to be equal by chance.
    Distinctive,
    /// The names of fields and resources agree.
    Names,
    /// The two were equal in so many of so many requests, over all sessions.
    Vote(u32, u32),
    /// Another recording of the same route has this link.
    Borrowed,
    /// Another session created what this one uses.
    SetUp,
    /// The session changed something that existed before, so set-up creates one like it.
    Fixture,
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Rule => "a rule says so",
            Self::Protocol => "HTTP hands it back",
            Self::Distinctive => "the same long value",
            Self::Names => "the same value, under names that agree",
            Self::Vote(equal, all) => return write!(f, "equal in {equal} of {all} requests"),
            Self::Borrowed => "as in another recording of this route",
            Self::SetUp => "another session created it",
            Self::Fixture => "made in set-up, in place of data that existed",
        })
    }
}

/// A value that a person gives. `Debug` and `Serialize` leave out what was recorded.
#[derive(Clone, PartialEq, Eq, Serialize)]
pub struct Variable {
    /// Its name.
    pub name: String,
    /// Why it is needed.
    pub need: Need,
    /// Its first use.
    pub first_use: String,
    /// How many tests use it.
    pub tests: usize,
    /// What a shared file may hold: the recorded value if it is harmless, a stand-in, or nothing.
    pub default: String,
    #[serde(skip)]
    pub(crate) recorded: String,
}

/// Why a person must give a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Need {
    /// It is a credential, or names a person's account.
    Credential,
    /// It names data that existed before the recording.
    ExistingData,
    /// The log lacks the request's body.
    Body,
    /// A request changes or deletes it, and the test did not create it.
    Target,
    /// Nothing shows that the recorded value is harmless.
    Private,
}

impl Variable {
    /// The recorded value, which may be a secret. A [`Need::Target`] has none.
    pub fn recorded(&self) -> &str {
        &self.recorded
    }

    pub(super) fn has_stand_in(&self) -> bool {
        self.need == Need::Private && !self.default.is_empty()
    }
}

impl fmt::Debug for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Variable")
            .field("name", &self.name)
            .field("need", &self.need)
            .finish_non_exhaustive()
    }
}
