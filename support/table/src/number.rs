//! Numbers in local spellings.

/// What separates whole from fractional digits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DecimalMark {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

impl DecimalMark {
    /// The mark shown by the first value of a column that can be read in only one way.
    pub fn infer<'a>(values: impl IntoIterator<Item = &'a str>) -> Option<Self> {
        values.into_iter().find_map(|text| match (Self::Point.read(text), Self::Comma.read(text)) {
            (Some(_), None) => Some(Self::Point),
            (None, Some(_)) => Some(Self::Comma),
            _ => None,
        })
    }

    fn read(self, text: &str) -> Option<f64> {
        let (mark, group) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let text = text.trim().replace('\u{2212}', "-");
        let (whole, fraction) = text.split_once(mark).unwrap_or((&text, ""));
        let groups: Vec<&str> = whole.split([group, ' ', '\'', '\u{a0}', '\u{202f}']).collect();
        let lead = groups[0].trim_start_matches(['-', '+']);
        let grouped = (1..=3).contains(&lead.len())
            && !lead.starts_with('0')
            && groups[1..].iter().all(|digits| digits.len() == 3);
        let point = if fraction.is_empty() { "" } else { "." };
        let plain = format!("{}{point}{fraction}", groups.concat());
        (groups.len() == 1 || grouped).then(|| plain.parse().ok()).flatten()
    }
}

/// Why a cell is not a number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum NumberError {
    /// It is something else.
    #[error("is not a number")]
    Unreadable,
    /// Such as `1,234`, in a column that does not show its decimal mark.
    #[error("may have a decimal comma or a thousands separator; write it with a decimal point")]
    Ambiguous,
}

/// Reads a number, with or without thousands separators.
///
/// Without a known `mark`, `1.234` has a decimal point, and `1,234` is refused.
pub fn parse_number(text: &str, mark: Option<DecimalMark>) -> Result<f64, NumberError> {
    if mark != Some(DecimalMark::Comma)
        && let Ok(plain) = text.parse()
    {
        return Ok(plain);
    }
    match mark.or_else(|| DecimalMark::infer([text])) {
        Some(mark) => mark.read(text).ok_or(NumberError::Unreadable),
        None => match DecimalMark::Point.read(text) {
            Some(_) if text.contains(',') => Err(NumberError::Ambiguous),
            number => number.ok_or(NumberError::Unreadable),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn local_spellings_give_one_value() {
        for text in ["1234.5", "1,234.5", "1.234,5", "1 234,5", "1'234.5", "1234,5", "1,2345e3"] {
            assert_eq!(parse_number(text, None), Ok(1234.5), "{text}");
        }
        assert_eq!(parse_number("\u{2212}0,125", None), Ok(-0.125));
        assert_eq!(parse_number("1,2,3", None), Err(NumberError::Unreadable));
    }

    #[test]
    fn a_column_settles_what_one_value_cannot() {
        assert_eq!(parse_number("1,234", None), Err(NumberError::Ambiguous));
        assert_eq!(parse_number("1,234", DecimalMark::infer(["7", "1,234", "2,5"])), Ok(1.234));
        assert_eq!(parse_number("1,234", DecimalMark::infer(["1,234", "2.5"])), Ok(1234.0));
    }
}
