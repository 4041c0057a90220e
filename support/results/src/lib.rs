//! Reads test and coverage reports as real tools write them, and writes JUnit XML.
//!
//! ```
//! use regkit_results::{Verdict, VerdictWords, read_report};
//!
//! let xml = r#"<testsuite name="cart">
//!   <testcase classname="CartTest" name="adds" time="0,25"/>
//!   <testcase classname="CartTest" name="pays"><failure message="declined"/></testcase>
//! </testsuite>"#;
//! let report = read_report(xml.as_bytes(), &VerdictWords::default())?;
//! assert_eq!(report.cases[0].seconds, Some(0.25));
//! assert_eq!(report.cases[1].id(), "CartTest#pays");
//! assert_eq!(report.count(Verdict::Failed), 1);
//! # Ok::<(), regkit_results::ReadError>(())
//! ```

mod case;
mod coverage;
mod error;
mod report;
mod table;
mod write;
mod xml;

pub use case::{TestCase, TestReport, Verdict, join_id, split_id, typed_id};
pub use coverage::{Coverage, FileCoverage, Function, Ratio, read_coverage};
pub use error::ReadError;
pub use report::{VerdictWords, read_report, read_runs};
pub use table::TestTable;
pub use write::write_junit;
