//! Cobertura XML, which coverage.py, gcovr, Coverlet and others also write.

use super::{Coverage, EXPECTED, Ratio};
use crate::ReadError;
use crate::xml::{Document, Element};

pub(super) fn read(mut document: Document<'_>) -> Result<Coverage, ReadError> {
    let mut coverage = Coverage::default();
    while let Some(element) = document.next()? {
        match element.name() {
            // Clover's root element has the same name.
            "project" => return Err(ReadError::format(EXPECTED, "a Clover report")),
            "class" => {}
            _ => continue,
        }
        let file = coverage.file(&element.get("filename"));
        file.add_complexity(element.number("complexity"));
        let depth = document.depth();
        while let Some(line) = document.next_within(depth)? {
            if line.name() == "method" {
                // Its lines repeat those of the class. Istanbul adds one that it does not count.
                let (depth, mut first, mut ran) = (document.depth(), None, false);
                while let Some(own) = document.next_within(depth)? {
                    first = first.or(own.number("number"));
                    ran |= has_hits(&own);
                }
                first.inspect(|&first| file.add_function(first, &line.get("name"), ran));
            } else if let ("line", Some(number)) = (line.name(), line.number("number")) {
                let branches = conditions(&line.get("condition-coverage"));
                file.add_line(number, has_hits(&line), branches.unwrap_or_default());
            }
        }
    }
    Ok(coverage)
}

fn has_hits(line: &Element<'_>) -> bool {
    line.number::<f64>("hits").is_some_and(|hits| hits != 0.0)
}

/// Reads `50% (1/2)`.
fn conditions(text: &str) -> Option<Ratio> {
    let (covered, total) = text.split_once('(')?.1.strip_suffix(')')?.split_once('/')?;
    Some(Ratio { covered: covered.parse().ok()?, total: total.parse().ok()? })
}
