//! Recorded HTTP requests and responses, from regkit-http.

pub use regkit_http::http::*;
pub(crate) use regkit_http::internal::{
    Url, after_scheme, basic_login, form_pair, header_pairs, is_method, query_pairs,
    split_request_line,
};
