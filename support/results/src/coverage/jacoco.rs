//! JaCoCo's XML report.

use super::{Coverage, FileCoverage, Ratio};
use crate::ReadError;
use crate::xml::Document;

pub(super) fn read(mut document: Document<'_>) -> Result<Coverage, ReadError> {
    let (mut coverage, mut package, mut source) =
        (Coverage::default(), String::new(), String::new());
    while let Some(element) = document.next()? {
        match element.name() {
            "report" => coverage.name = element.get("name").into(),
            "package" => package = element.get("name").into(),
            "class" => source = element.get("sourcefilename").into(),
            "method" => {
                let (depth, mut ran) = (document.depth(), false);
                while let Some(counter) = document.next_within(depth)? {
                    ran |= counter.number::<u64>("covered") > Some(0);
                }
                if let Some(line) = element.number("line").filter(|_| !source.is_empty()) {
                    let file = coverage.file(format!("{package}/{source}").trim_start_matches('/'));
                    file.add_function(line, &element.get("name"), ran);
                }
            }
            "sourcefile" => {
                let path = format!("{package}/{}", element.get("name"));
                read_file(coverage.file(path.trim_start_matches('/')), &mut document)?;
            }
            _ => {}
        }
    }
    Ok(coverage)
}

fn read_file(file: &mut FileCoverage, document: &mut Document<'_>) -> Result<(), ReadError> {
    let depth = document.depth();
    while let Some(element) = document.next_within(depth)? {
        let count = |name| element.number::<u32>(name).unwrap_or(0);
        match element.name() {
            "line" => {
                let (covered, missed) = (u64::from(count("cb")), u64::from(count("mb")));
                file.add_line(
                    count("nr"),
                    count("ci") > 0,
                    Ratio { covered, total: covered + missed },
                );
            }
            "counter" if element.get("type") == "COMPLEXITY" => {
                file.add_complexity(Some(f64::from(count("covered")) + f64::from(count("missed"))));
            }
            _ => {}
        }
    }
    Ok(())
}
