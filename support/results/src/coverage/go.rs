//! The profiles of `go test -coverprofile`.

use super::{Coverage, Ratio};
use crate::ReadError;

/// No block of real code is longer.
const MAX_BLOCK_LINES: u32 = 100_000;

pub(super) fn read(text: &str) -> Result<Coverage, ReadError> {
    let (mut coverage, mut offset) = (Coverage::default(), 0);
    for line in text.split_inclusive('\n') {
        if !(line.starts_with("mode: ") || line.trim().is_empty()) {
            let problem = "this is not a block such as cart.go:3.14,5.2 1 0";
            let (path, first, last, ran) =
                block(line.trim()).ok_or_else(|| ReadError::at(text, offset, problem))?;
            let file = coverage.file(path);
            (first..=last).for_each(|number| file.add_line(number, ran, Ratio::default()));
        }
        offset += line.len();
    }
    Ok(coverage)
}

/// The path, the first and the last line, and whether it ran.
fn block(line: &str) -> Option<(&str, u32, u32, bool)> {
    let (path, rest) = line.rsplit_once(':')?;
    let numbers = rest.split(['.', ',', ' ']).map(|number| number.parse::<u32>().ok());
    let [first, _, last, _, _, count] = numbers.collect::<Option<Vec<_>>>()?[..] else {
        return None;
    };
    (last.checked_sub(first)? <= MAX_BLOCK_LINES).then_some((path, first, last, count > 0))
}
