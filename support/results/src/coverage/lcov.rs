//! LCOV's trace files.

use std::collections::BTreeMap;

use super::{Coverage, EXPECTED, Ratio};
use crate::ReadError;

/// The lines between `SF:` and `end_of_record`.
#[derive(Default)]
struct Record<'a> {
    path: &'a str,
    lines: Vec<(u32, bool)>,
    branches: BTreeMap<u32, Ratio>,
    /// By name: the first line, and whether it ran.
    functions: BTreeMap<&'a str, (u32, bool)>,
}

pub(super) fn read(text: &str) -> Result<Vec<Coverage>, ReadError> {
    let mut tests = BTreeMap::<&str, Coverage>::new();
    let (mut test, mut record, mut offset) = ("", None, 0);
    for line in text.split_inclusive('\n') {
        let (key, value) = line.trim().split_once(':').unwrap_or((line.trim(), ""));
        let broken = || ReadError::at(text, offset, format_args!("this {key} line is incomplete"));
        match (key, &mut record) {
            ("TN", _) => test = value,
            ("SF", None) => record = Some(Record { path: value, ..Record::default() }),
            ("SF", Some(_)) => {
                return Err(ReadError::at(text, offset, "the file before has no end_of_record"));
            }
            ("DA", Some(record)) => {
                let mut fields = value.split(',');
                record.lines.push(entry(fields.next(), fields.next()).ok_or_else(broken)?);
            }
            ("BRDA", Some(record)) => {
                let mut fields = value.split(',');
                let (number, taken) =
                    entry(fields.next(), fields.next_back()).ok_or_else(broken)?;
                let ratio = record.branches.entry(number).or_default();
                *ratio = [*ratio, taken.into()].into_iter().sum();
            }
            ("FN" | "FNDA", Some(record)) => {
                let Some((number, name)) = value.split_once(',') else { return Err(broken()) };
                // From LCOV 2 on, the last line may stand before the name.
                let name = name
                    .split_once(',')
                    .filter(|it| it.0.parse::<u32>().is_ok())
                    .map_or(name, |it| it.1);
                let (line, ran) = record.functions.entry(name).or_default();
                if key == "FN" {
                    *line = number.parse().unwrap_or(0)
                } else {
                    *ran |= number != "0"
                }
            }
            ("end_of_record", Some(Record { path, lines, branches, functions })) => {
                let file = tests.entry(test).or_default().file(path);
                for (name, &(line, ran)) in functions.iter().filter(|(_, (line, _))| *line > 0) {
                    file.add_function(line, name, ran);
                }
                for (number, ran) in lines.drain(..) {
                    file.add_line(number, ran, branches.get(&number).copied().unwrap_or_default());
                }
                record = None;
            }
            _ => {}
        }
        offset += line.len();
    }
    if record.is_some() {
        let problem = "the file ends before end_of_record; the report may be cut short";
        return Err(ReadError::at(text, offset, problem));
    }
    if tests.is_empty() {
        return Err(ReadError::format(EXPECTED, "text without an SF line"));
    }
    Ok(tests.into_iter().map(|(name, test)| Coverage { name: name.into(), ..test }).collect())
}

/// A line number, and whether its count is not zero. Counts overflow into negatives and exponents,
/// and `-` marks a branch whose line never ran.
fn entry(number: Option<&str>, count: Option<&str>) -> Option<(u32, bool)> {
    let count = count?;
    Some((number?.parse().ok()?, count != "-" && count.parse::<f64>().ok()? != 0.0))
}
