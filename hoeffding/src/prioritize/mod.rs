//! Which tests should run first, and which can wait?
//!
//! ```
//! use hoeffding::prioritize::{Limits, MemoryStore, HistoryStore, Objective, Ranker, Run, Test};
//! use hoeffding::prioritize::results::{VerdictWords, read_report};
//!
//! let junit = r#"<testsuite>
//!   <testcase name="login" time="2"/> <testcase name="pay" time="9"><failure/></testcase>
//! </testsuite>"#;
//! let mut history = MemoryStore::default();
//! history.record(&Run::from_reports(&[read_report(junit.as_bytes(), &VerdictWords::default())?]))?;
//!
//! let today = ["login", "pay", "refund"].map(Test::new);
//! let order = Ranker::open(&mut history)?.rank(&today, Objective::Position)?;
//! let mut limits = Limits::default();
//! limits.count = Some(2);
//! assert_eq!(limits.select(order)?.remainder[0].test.id, "login");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`HistoryStore`] keeps each [`Run`] as it was. A [`Ranker`] folds them through its
//! [`metric`]s and trains a model, always on what was known before the run. It orders today's
//! [`Test`]s, [`Limits`] cut the order into a [`Plan`], and the plan is written for a [`Runner`].
//! [`replay`] measures all this on a past history.
//!
//! # Limits
//!
//! Tests are ordered as if each stood alone, and a budget adds their durations as if each machine
//! ran one after another. A renamed test is a new test, unless it has a [`former_id`](Test::former_id).

mod code;
mod export;
mod history;
mod list;
pub mod metric;
mod rank;
mod replay;
mod run;
mod select;
mod shard;

pub use code::{Change, CodeFacts, GitError, Sources};
pub use export::{ExportError, Runner};
pub use history::{HistoryError, HistoryStore, MemoryStore};
#[cfg(feature = "sqlite")]
pub use history::{ReportFile, SqliteStore};
pub use list::{ListError, read_tests};
pub use rank::{Features, Objective, RankError, Ranked, Ranker};
/// The readers of test and coverage reports.
pub use regkit_results as results;
pub use regkit_results::Verdict;
pub use replay::{
    OutsideOrder, Quality, Replay, RunQuality, Scorer, Strategy, replay, replay_beside,
};
pub use run::{Run, Test, TestResult};
pub use select::{Limits, Plan, SelectError, weigh};
pub use shard::Shard;
