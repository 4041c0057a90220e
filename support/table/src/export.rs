//! Cells for a CSV file that a spreadsheet may open.

use std::borrow::Cow;

/// A leading tab keeps a spreadsheet from running a cell as a formula, and is trimmed on reading.
///
/// ```
/// assert_eq!(["=1+1", "a=b"].map(regkit_table::as_text), ["\t=1+1", "a=b"]);
/// ```
pub fn as_text(cell: &str) -> Cow<'_, str> {
    if cell.starts_with(['=', '+', '-', '@']) { format!("\t{cell}").into() } else { cell.into() }
}
