//! Recorded HTTP requests and responses.

mod exchange;
mod syntax;

pub use exchange::{Body, Exchange, Message};
pub(crate) use syntax::{
    Url, after_scheme, basic_login, form_pair, header_pairs, is_method, query_pairs,
    split_request_line,
};
pub use syntax::{set_cookies, without_json_guard};
