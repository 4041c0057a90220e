//! Tests as plain values, for any runner.
//!
//! A plan holds no private value, except what [`Variable::recorded`] gives on request.

mod text;
mod todo;
mod value;

use std::collections::BTreeMap;

use serde::Serialize;
pub use text::{Encoding, Part, Text};
pub use todo::Summary;
pub use value::{
    Capture, Definition, Evidence, Extract, Landmark, Link, Lookup, Need, TimeFormat, Variable,
};

/// Tests that run alone, in any order, and again on the same server.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Plan {
    /// The tests, in the order in which they were asked for.
    pub tests: Vec<Test>,
    /// The values that a person gives.
    pub variables: Vec<Variable>,
    /// Rows of values for the test that has [`Definition::Column`]s, if one has.
    pub table: Vec<BTreeMap<String, String>>,
    /// How many requests were left out for each other host.
    pub other_hosts: BTreeMap<String, usize>,
    /// Whatever else a person should look at, each with how often it occurs.
    pub notes: BTreeMap<String, usize>,
}

/// One sequence of requests.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Test {
    /// Its variant's id, with `-2` and so on where several tests have that variant.
    pub id: String,
    /// The id and a few words. It depends on nothing but the steps.
    pub name: String,
    /// The cluster that it belongs to.
    pub group: Option<String>,
    /// Whether each request also sends the cookies that earlier responses set, as a browser does.
    /// Then a cookie is captured from those. Otherwise cookies are headers like any other.
    pub keeps_cookies: bool,
    /// Its values that are not captured, by name.
    pub definitions: BTreeMap<String, Definition>,
    /// The steps in order.
    pub steps: Vec<Step>,
}

/// A request, and what to do with its response.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// The activity.
    pub name: String,
    /// Whether it was added to create what later steps need.
    pub is_set_up: bool,
    /// What to send.
    pub request: Request,
    /// Where its captured values come from, and why.
    pub links: Vec<Link>,
    /// What the response must be.
    pub checks: Vec<Check>,
    /// What to keep of the response.
    pub captures: Vec<Capture>,
}

/// A request. Its texts are already encoded as they go on the wire.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Request {
    /// In upper case.
    pub method: String,
    /// What follows the server's address.
    pub path: Text,
    /// Without the `?`.
    pub query: Option<Text>,
    /// Those that an HTTP client does not set by itself.
    pub headers: Vec<(String, Text)>,
    /// The body, if it has one.
    pub body: Option<(BodyKind, Text)>,
}

/// What a body is made of.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum BodyKind {
    /// Valid JSON.
    Json,
    /// A URL-encoded form.
    Form,
    /// Other text.
    Text,
    /// Bytes, each as the character of that number.
    Binary,
}

/// An expectation of a response.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Check {
    /// The status is one of these. An empty list allows any below 400.
    Status(Vec<u16>),
    /// The content type, without parameters.
    ContentType(String),
    /// The JSON body has at least this structure.
    Shape(Shape),
    /// A JSON field has this text. At `*` in the pointer, some element of the list does.
    Field(String, Text),
    /// A JSON field has the words of this text in any order, since a server may write a set so.
    Words(String, String),
}

/// The structure of JSON.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    /// Anything, as long as it is there.
    Any,
    /// A string.
    String,
    /// A number.
    Number,
    /// `true` or `false`.
    Boolean,
    /// A list of such items, of a length that is known if the test itself filled it.
    List(Box<Shape>, Option<usize>),
    /// An object with these keys, and perhaps more.
    Object(BTreeMap<String, Shape>),
}
