//! A plan as CSV.

use std::collections::BTreeSet;

use regkit_table::as_text;

use super::ExportError;
use crate::prioritize::{Plan, Ranked};

const HEADINGS: [&str; 9] = [
    "order",
    "test",
    "selected",
    "probability",
    "reason",
    "seconds",
    "created",
    "risk",
    "selector",
];

impl Plan {
    /// Every test with its probability, its reason and all that was known about it.
    ///
    /// [`read_tests`](crate::prioritize::read_tests) reads this back, so that a run can be
    /// [described](crate::prioritize::Run::describe) by what was known before it.
    pub fn to_csv(&self) -> Result<Vec<u8>, ExportError> {
        let failure = |error: &dyn ToString| ExportError::Writer { reason: error.to_string() };
        let columns: BTreeSet<&str> =
            self.tests().flat_map(|(r, _)| r.test.columns.keys()).map(String::as_str).collect();
        let mut writer = csv::Writer::from_writer(Vec::new());
        let headings = HEADINGS.iter().chain(&columns).map(|heading| as_text(heading).into_owned());
        writer.write_record(headings).map_err(|error| failure(&error))?;
        for (place, (ranked, is_selected)) in self.tests().enumerate() {
            let Ranked { test, probability, reason, .. } = ranked;
            let number =
                |value: Option<f64>| value.map(|value| value.to_string()).unwrap_or_default();
            let cells = [
                (place + 1).to_string(),
                as_text(&test.id).into(),
                String::from(if is_selected { "yes" } else { "no" }),
                format!("{probability:.6}"),
                as_text(reason).into(),
                number(test.estimate),
                test.created
                    .and_then(|s| regkit_table::format_time(s.checked_mul(1_000_000)?))
                    .unwrap_or_default(),
                test.risk.to_string(),
                as_text(test.selector.as_deref().unwrap_or_default()).into(),
            ];
            let measurements = columns.iter().map(|&name| number(test.columns.get(name).copied()));
            writer
                .write_record(cells.into_iter().chain(measurements))
                .map_err(|error| failure(&error))?;
        }
        writer.into_inner().map_err(|error| failure(&error))
    }
}
