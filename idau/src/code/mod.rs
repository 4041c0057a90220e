//! Which writes and reads in compiled code should be tested together?
//!
//! [`jvm`] turns class files and jars into a [`Program`]. Within a [`Method`], a case is a [`Pair`]
//! of accesses to one local or field. Across methods, [`Program::fields`] is a
//! [`CrudSource`](crate::CrudSource) whose tasks are methods and whose stores are fields.
//!
//! ```no_run
//! use idau::code::{CALL_DEPTH, jvm::Loader};
//! use idau::{CrudSource, Rule};
//!
//! let old = Loader::default().open("shop-1.0.jar")?.program;
//! let new = Loader::default().open("shop-1.1.jar")?.program;
//! let matrix = new.fields(CALL_DEPTH).matrix()?;
//! for case in matrix.impact(&new.changed_since(&old), Rule::PUBLISHED)?.cases() {
//!     println!("{case}");
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Only [`jvm`] knows the JVM. For another language, build each method with [`Method::new`].
//!
//! # Limits
//!
//! A field is one store, whichever object holds it. Conditions are not evaluated, so a path of the
//! control-flow graph may be one that no input takes. Reflection is not followed.

mod change;
#[cfg(feature = "code-defects")]
pub mod defects;
#[cfg(feature = "code-metrics")]
pub mod features;
mod fields;
#[cfg(feature = "code-metrics")]
pub mod graph;
mod hierarchy;
pub mod jvm;
mod method;
#[cfg(feature = "code-page")]
mod page;
mod pairs;
mod program;
#[cfg(feature = "code-metrics")]
mod rank;
mod statement;

pub use fields::{CALL_DEPTH, Fields};
pub use method::{InvalidMethod, Member, Method, Variable};
pub use pairs::{Access, Pair, TooComplex};
pub use program::{Class, Counts, Program};
#[cfg(feature = "code-metrics")]
pub use rank::{Ranked, Ranking};
pub use statement::{Edges, Operand, Operation, Statement, Target, Text};

/// A list that lasts while one method is worked on. Most methods are tiny, and allocating their
/// lists would take longer than using them.
type Few<T> = smallvec::SmallVec<[T; 16]>;
