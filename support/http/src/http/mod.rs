//! Recorded HTTP requests and responses.

mod exchange;
pub(crate) mod path;
pub(crate) mod syntax;

pub use exchange::{Body, Exchange, Message};
pub(crate) use syntax::{Url, after_scheme, basic_login, header_pairs};
pub use syntax::{set_cookies, without_json_guard};
