//! HTTP tests that people can read, edit and keep, and the one definition of what they mean.
//!
//! ```
//! use regkit_suite::{Runner, Suite, http};
//!
//! let suite = Suite::from_files([("order.toml", r#"
//! version = 1
//!
//! [[step]]
//! request = "POST /orders"
//! status = 201
//! capture.order_id = "json:/id"
//!
//! [[step]]
//! request = "GET /orders/{{order_id}}"
//! expect."/id" = "{{order_id}}"
//! "#)])?;
//!
//! // A transport is anything that answers a request. This one needs no network.
//! let mut shop = |request: http::Request<Vec<u8>>| {
//!     let status = if request.method() == "POST" { 201 } else { 200 };
//!     Ok(http::Response::builder().status(status).body(br#"{"id": 7}"#.to_vec())?)
//! };
//! let outcome = Runner::new(&suite, "http://shop.test")?.run(&suite.tests[0], &mut shop);
//! assert!(outcome.passed());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Suite`] is plain data, stored as a folder with one TOML file for each test. The
//! [`Evaluator`] turns a step into a request and judges the response, without I/O. The [`Runner`]
//! is that evaluator and a [`Transport`].
//!
//! | Feature | Adds |
//! |---|---|
//! | `client` | `Client`, a transport for HTTP/1.1 with TLS |
//! | `harness` | `harness`, which makes each test a case of `cargo test` and nextest |

mod evaluate;
mod query;
mod run;
mod store;
mod template;
mod test;
mod variable;

pub use evaluate::{Evaluator, Mismatch, Response, Subject, Unsendable};
/// The request and response types of a [`Transport`].
pub use http;
pub use query::{Extract, Landmark, Lookup, Query};
#[cfg(feature = "client")]
pub use run::Client;
#[cfg(feature = "harness")]
pub use run::harness;
pub use run::{BadAddress, Cause, Failure, Outcome, Runner, Sent, Transport, TransportError};
pub use store::{Changes, Folder, Mistake, StoreError, Update};
pub use template::{Encoding, Part, Text};
pub use test::{BodyKind, Capture, Check, Order, Request, Role, Shape, Step, Suite, Test};
pub use variable::{Definition, Need, TimeFormat, Values, Variable};
