//! Tests of the public API.

mod cases;
