//! The values in an exchange, from regkit-http: where each stands, what it looks like, and which are
//! secret or personal.

pub(crate) use regkit_http::internal::{excerpt, is_version};
pub use regkit_http::values::*;

/// Compiles one of this crate's own patterns.
pub(crate) fn regex(pattern: &str) -> regex::Regex {
    regex::Regex::new(pattern).expect("a valid pattern")
}
