//! Tests of the public API.

mod cases;
#[cfg(feature = "code")]
mod code;
