//! A plan as a workbook for manual testers.

use rust_xlsxwriter::{DataValidation, Format, Workbook, Worksheet, XlsxError};

use super::ExportError;
use crate::prioritize::{Plan, Ranked};

/// Headings and widths. The first four are those that a report of manual results has.
const COLUMNS: [(&str, u16); 7] = [
    ("Test", 50),
    ("Result", 12),
    ("Minutes taken", 15),
    ("Notes", 35),
    ("Expected minutes", 18),
    ("Chance of failing", 18),
    ("Why it is here", 60),
];
const HEADER_ROW: u32 = 2;

impl Plan {
    /// An Excel workbook to fill in: the selected tests in order, and the remainder on a second
    /// sheet. [`read_report`](regkit_results::read_report) reads it back.
    ///
    /// The `title` should name the run, as it tells two checklists with equal results apart.
    pub fn to_checklist(&self, title: &str) -> Result<Vec<u8>, ExportError> {
        let build = || {
            let mut workbook = Workbook::new();
            fill(workbook.add_worksheet().set_name("To run")?, title, &self.selected)?;
            if !self.remainder.is_empty() {
                fill(
                    workbook.add_worksheet().set_name("If time remains")?,
                    title,
                    &self.remainder,
                )?;
            }
            workbook.save_to_buffer()
        };
        build().map_err(|error| ExportError::Writer { reason: error.to_string() })
    }
}

fn fill(sheet: &mut Worksheet, title: &str, tests: &[Ranked]) -> Result<(), XlsxError> {
    let bold = Format::new().set_bold();
    let [minutes, percent] = ["0.0", "0.0%"].map(|format| Format::new().set_num_format(format));
    sheet.write_string_with_format(0, 0, title, &bold)?;
    for (column, (heading, width)) in (0..).zip(COLUMNS) {
        sheet
            .write_string_with_format(HEADER_ROW, column, heading, &bold)?
            .set_column_width(column, width)?;
    }
    let first = HEADER_ROW + 1;
    for (row, ranked) in (first..).zip(tests) {
        sheet.write_string(row, 0, &ranked.test.id)?;
        sheet.write_with_format(row, 4, ranked.seconds.map(|seconds| seconds / 60.0), &minutes)?;
        sheet.write_number_with_format(row, 5, ranked.probability, &percent)?;
        sheet.write_string(row, 6, &ranked.reason)?;
    }
    // The list only suggests, since a team may have words of its own.
    let verdicts = DataValidation::new().allow_list_strings(&["passed", "failed", "blocked"])?;
    let last = first + (tests.len() as u32).saturating_sub(1);
    sheet.add_data_validation(first, 1, last, 1, &verdicts.show_error_message(false))?;
    sheet.set_freeze_panes(first, 1)?.set_repeat_rows(HEADER_ROW, HEADER_ROW)?;
    sheet.set_landscape().set_print_fit_to_pages(1, 0);
    Ok(())
}
