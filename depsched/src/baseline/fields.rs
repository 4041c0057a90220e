//! The fields of a line, and the numbers in them.

/// Splits at spaces, commas, semicolons, brackets and `=`. Where a line has semicolons, or tabs
/// between numbers such as `1,5`, its commas are decimal marks.
pub(super) fn fields(line: &str) -> Vec<&str> {
    let is_decimal =
        |word: &str| !word.contains(',') || (!word.ends_with(',') && number(word).is_some());
    let has_decimal_commas = line.contains(';')
        || (line.trim().contains('\t') && line.split_whitespace().all(is_decimal));
    split(line, if has_decimal_commas { ';' } else { ',' })
}

/// The fields if no comma separates any.
pub(super) fn fields_with_commas(line: &str) -> Vec<&str> {
    split(line, ';').into_iter().map(|field| field.trim_end_matches(',')).collect()
}

/// A number such as `12,345.6` without its commas, or else a number that has none.
pub(super) fn ungrouped(field: &str) -> Option<String> {
    let whole = field.trim_start_matches(['+', '-']).split('.').next()?;
    let mut groups = whole.split(',');
    let first = groups.next()?;
    let is_grouped = (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && groups.all(|group| group.len() == 3 && group.bytes().all(|it| it.is_ascii_digit()));
    let plain = field.replace(',', "");
    ((is_grouped || plain == field) && number(&plain).is_some()).then_some(plain)
}

/// Whether its comma can only be a decimal mark, as in `0,125` and `1,5`.
pub(super) fn has_decimal_comma(field: &str) -> bool {
    field.contains(',') && number(field).is_some() && ungrouped(field).is_none()
}

/// Each bracket, and how many fields lead up to it. They carry meaning: `(5)` may be minus five.
pub(super) fn brackets(line: &str) -> impl Iterator<Item = (u8, usize)> {
    let mut start = 0;
    let brackets =
        line.bytes().enumerate().filter(|(_, it)| matches!(it, b'(' | b')' | b'[' | b']'));
    brackets.map(move |(at, bracket)| {
        let before = fields(&line[std::mem::replace(&mut start, at)..at]);
        (bracket, before.iter().filter(|field| !field.is_empty()).count())
    })
}

fn split(line: &str, separator: char) -> Vec<&str> {
    let is_gap = |letter: char| {
        matches!(letter, '=' | '(' | ')' | '[' | ']' | '"') || letter.is_whitespace()
    };
    let mut fields = Vec::with_capacity(16);
    for cell in line.split(separator) {
        let before = fields.len();
        for mut field in cell.split(is_gap).filter(|field| !field.is_empty()) {
            while let Some((first, rest)) = split_touching(field) {
                fields.push(first);
                field = rest;
            }
            fields.push(field);
        }
        // An empty cell keeps its place, or a value could move to another column unnoticed.
        if fields.len() == before {
            fields.push("");
        }
    }
    fields
}

/// Fixed-width output lets a minus sign touch the number before it: `1.5D+00-2.5D+00`.
fn split_touching(field: &str) -> Option<(&str, &str)> {
    let starts_decimal =
        |text: &str| text.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with('.');
    let signs = field.bytes().enumerate().filter(|&(_, byte)| byte == b'-');
    signs.map(|(at, _)| field.split_at(at)).take(3).find(|(first, rest)| {
        starts_decimal(&rest[1..]) && first.contains('.') && number(first).is_some()
    })
}

/// Reads C's and Fortran's notations. A number too large for `f64` stays a word.
pub(super) fn number(field: &str) -> Option<f64> {
    let value: f64 = field.parse().ok().or_else(|| in_rust_notation(field)?.parse().ok())?;
    (value.is_finite() || !field.ends_with(|c: char| c.is_ascii_digit())).then_some(value)
}

pub(super) fn in_rust_notation(field: &str) -> Option<String> {
    let digits = field.trim_start_matches(['+', '-']);
    if !digits.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
        return None;
    }
    let mut text = field.replace(['D', 'd', 'Q', 'q'], "e").replace(',', ".");
    // Fortran drops the letter before an exponent of three digits: `1.0-100`.
    let sign =
        text.rfind(['+', '-']).filter(|&at| text.len() - at == 4 && text[..at].contains('.'));
    if let Some(at) = sign.filter(|_| !text.contains(['e', 'E'])) {
        text.insert(at, 'e');
    }
    Some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_in_every_notation() {
        let line = "1.0D-3 -.5q+1 1.5-100 2.5E+00-1.0E-01-3.0 x=(7,-Infinity)";
        let read: Vec<_> = fields(line).into_iter().filter_map(number).collect();
        assert_eq!(read, [1e-3, -5.0, 1.5e-100, 2.5, -0.1, -3.0, 7.0, f64::NEG_INFINITY]);
        for line in ["1,05;2", "x\t1,05\t2", "1.05,\t2", "\t1.05,2"] {
            assert_eq!(
                fields(line).into_iter().filter_map(number).collect::<Vec<_>>(),
                [1.05, 2.0]
            );
        }
        for word in ["*****", "2024-01-05", "1e999", "d3", "1.2.3", "-"] {
            assert_eq!(number(word), None, "{word}");
        }
    }
}
