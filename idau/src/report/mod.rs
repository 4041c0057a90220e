//! What testers work from: JSON, CSV, a workbook and a page.
//!
//! ```
//! use idau::report::{Report, ReportConfig, Sheet, Wording};
//! use idau::{Change, Matrix, Rule};
//!
//! let matrix = Matrix::from_rows([("注文登録", "注文", "C"), ("注文照会", "注文", "R")])?;
//! let impact = matrix.impact(&Change::everything(), Rule::PUBLISHED)?;
//! let mut config = ReportConfig::default();
//! config.wording = Wording::japanese();
//!
//! let mut csv = Vec::new();
//! Report::new(&impact, None, config).write_csv(Sheet::Cases, &mut csv)?;
//! assert!(String::from_utf8(csv)?.contains("注文登録,登録,注文,注文照会,参照"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod json;
mod page;
mod sheets;
mod wording;
#[cfg(feature = "workbook")]
mod workbook;

use std::io::{self, Write};

pub use sheets::Sheet;
pub use wording::Wording;

use crate::{Case, Exercised, Impact, Sequence};

/// How a report is made.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ReportConfig {
    /// Its headings and sentences.
    pub wording: Wording,
    /// A sequence takes no further case once it has this many steps. Lower gives more sequences,
    /// in which a failure blocks fewer cases.
    pub sequence_length: usize,
}

impl Default for ReportConfig {
    fn default() -> Self {
        Self { wording: Wording::default(), sequence_length: 50 }
    }
}

/// A change's cases, with the matrix behind them and sequences that cover them.
///
/// It serialises as one object, whose cases are streamed.
#[derive(Debug, Clone)]
pub struct Report<'a> {
    impact: &'a Impact<'a>,
    tested: Option<&'a Exercised<'a>>,
    wording: Wording,
    sequences: Vec<Sequence<'a>>,
}

impl<'a> Report<'a> {
    /// Cases that are already `tested` are marked, and need no sequence.
    pub fn new(
        impact: &'a Impact<'a>,
        tested: Option<&'a Exercised<'a>>,
        config: ReportConfig,
    ) -> Self {
        let cases = impact.cases().chain(impact.incoming());
        let untested = cases.filter(|case| !tested.is_some_and(|tested| tested.contains(case)));
        let sequences = impact.matrix().sequences(untested, config.sequence_length);
        Self { impact, tested, wording: config.wording, sequences }
    }

    /// The sequences that cover the untested cases.
    pub fn sequences(&self) -> &[Sequence<'a>] {
        &self.sequences
    }

    /// Writes one sheet in UTF-8, with the byte-order mark that Excel needs to see that.
    pub fn write_csv(&self, sheet: Sheet, mut out: impl Write) -> io::Result<()> {
        out.write_all("\u{feff}".as_bytes())?;
        let mut writer = csv::Writer::from_writer(out);
        for row in self.rows(sheet) {
            writer.write_record(row.iter().map(|cell| regkit_table::as_text(cell).into_owned()))?;
        }
        writer.flush()
    }

    /// `None` if no tests were given.
    fn is_tested(&self, case: &Case<'_>) -> Option<bool> {
        self.tested.map(|tested| tested.contains(case))
    }
}
