//! The user's table of defect labels.

use std::collections::BTreeMap;

use regkit_table::fold;

use super::DefectError;

const NAME: &[&str] = &["name", "method", "class", "class name"];
const VERDICT: &[&str] = &["defective", "defect", "defects", "bug", "bugs", "buggy", "label"];

/// Whether each named method or class is defective.
pub type Labels = BTreeMap<String, bool>;

/// Reads a table with the columns `name` and `defective`. A label is `yes` or `no`, `true` or
/// `false`, or a number of defects. An empty one is no label, and a name that is listed twice is
/// defective if either row says so.
pub fn read_labels(table: &[u8]) -> Result<Labels, DefectError> {
    let sheets =
        regkit_table::read(table).map_err(|error| DefectError::Table(error.to_string()))?;
    let (name, verdict, rows) = (sheets.iter())
        .find_map(|sheet| {
            let (header, rows) = sheet.header(&[NAME, VERDICT])?;
            Some((header.find(NAME)?, header.find(VERDICT)?, rows))
        })
        .ok_or_else(|| DefectError::Table("no row has the headings name and defective".into()))?;
    let mut labels = Labels::new();
    for row in rows.iter().filter(|row| !row.cell(verdict).is_empty()) {
        let label = row.cell(verdict);
        let defective = is_defective(label).ok_or_else(|| {
            let row = row.number;
            DefectError::Table(format!(
                "row {row}: {label:?} is not a label; use yes, no or a number of defects"
            ))
        })?;
        *labels.entry(row.cell(name).into()).or_default() |= defective;
    }
    Ok(labels)
}

fn is_defective(label: &str) -> Option<bool> {
    match fold(label).as_str() {
        "yes" | "y" | "true" | "defective" | "buggy" => Some(true),
        "no" | "n" | "false" | "clean" => Some(false),
        _ => {
            let count: f64 = label.replace(',', ".").parse().ok()?;
            (count >= 0.0).then_some(count > 0.0)
        }
    }
}
