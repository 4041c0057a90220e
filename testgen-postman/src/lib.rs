//! How do recorded sessions become tests that pass on a fresh server?
//!
//! ```
//! use testgen_postman::trace_core::{Input, Reader};
//! use testgen_postman::{Planner, Postman};
//!
//! let lines = r#"{"session": "a", "method": "POST", "url": "/orders", "body": {"item": "tea"}, "status": 201, "response": {"id": 7}}
//! {"session": "a", "method": "DELETE", "url": "/orders/7", "status": 204}"#;
//! let log = Reader::default().read([Input::bytes("shop.log", lines)])?;
//! let sessions = log.recordings(&log.sample(100, 0))?;
//!
//! let plan = Planner::default().plan(&sessions)?;
//! assert!(Postman::default().collection(&plan).contains("{{baseUrl}}/orders/{{order_id}}"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Method
//!
//! The [`Planner`] links each value that the server issued to its later uses, makes the names that
//! the client chose unique for each run, keeps times relative to now, and turns credentials and
//! whatever else may be private into variables. A test changes only what it created. The [`Plan`](plan::Plan) knows nothing of Postman; an
//! [`Emitter`] writes it out. Plug in your own [`LinkRule`] or emitter.
//!
//! # Limits
//!
//! A value that the client computes, such as a signature or a hash of a nonce, cannot be linked. It
//! becomes a variable.

mod check;
mod config;
mod draft;
mod link;
pub mod plan;
mod planner;
mod postman;
mod privacy;
mod target;
mod trace;

pub use config::{Config, End, LinkSpec};
pub use link::{LinkRule, Proposal};
pub use planner::{Case, Column, Example, PlanError, Planner};
pub use postman::Postman;
pub use postman::merge::{MergeError, merge_environment, merge_secrets};
pub use trace_core;

/// Writes a plan for a test runner.
pub trait Emitter {
    /// The files, as names and contents. None holds a credential.
    fn emit(&self, plan: &plan::Plan) -> Vec<(String, String)>;
}
