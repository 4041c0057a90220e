//! Walking two files side by side.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::{self, Read};

use super::fields::{
    brackets, fields, fields_with_commas, has_decimal_comma, in_rust_notation, number, ungrouped,
};
use super::{BaselineError, Comparison, Difference, distance};
use crate::lines::Lines;
use crate::task::{Tolerance, Tolerances};
use crate::wording::UnknownName;

const END: &str = "(the end of the file)";
const QUOTED_CHARACTERS: usize = 120;

pub(super) struct Comparer<'t> {
    tolerances: Option<&'t Tolerances>,
    /// The fields of the latest line without numbers.
    headings: Vec<String>,
    /// What a comma has been shown to be since those headings.
    comma: Option<Comma>,
    /// The tolerance for each column of the latest line.
    by_column: Vec<Tolerance>,
    /// The columns with a tolerance of their own that have been met.
    met: BTreeSet<&'t str>,
    result: Comparison,
    worst: Severity,
}

#[derive(Clone, Copy, PartialEq)]
enum Comma {
    Separator,
    DecimalMark,
}

/// Whether it fails, and then its size in tolerances. No tolerance counts as one rounding error.
type Severity = (bool, f64);

const UNLIKE: Severity = (true, f64::INFINITY);

impl<'t> Comparer<'t> {
    pub(super) fn new(tolerances: Option<&'t Tolerances>) -> Result<Self, BaselineError> {
        let all =
            tolerances.iter().flat_map(|it| it.columns.values().copied().chain([general(it)]));
        if !all.flat_map(|it| [it.absolute, it.relative]).all(|limit| limit >= 0.0) {
            return Err(BaselineError::BadTolerance);
        }
        Ok(Self {
            tolerances,
            headings: Vec::new(),
            comma: None,
            by_column: Vec::new(),
            met: BTreeSet::new(),
            result: Comparison::default(),
            worst: (false, 0.0),
        })
    }

    pub(super) fn compare(
        mut self,
        mut found: Lines<impl Read>,
        mut expected: Lines<impl Read>,
    ) -> Result<Comparison, BaselineError> {
        loop {
            let has = (self.advance(&mut found)?, self.advance(&mut expected)?);
            let [found_text, expected_text] = [found.line(), expected.line()].map(text);
            let line = found.number;
            let before = self.result.differences;
            match has {
                (false, false) => return self.finish(),
                (true, false) => self.note(UNLIKE, line, None, END, &found_text),
                (false, true) => self.note(UNLIKE, line, None, &expected_text, END),
                (true, true) => self.compare_line(line, &expected_text, &found_text),
            }
            let must_be_same = self.tolerances.is_none() || expected_text.contains('\u{fffd}');
            if must_be_same && found.line() != expected.line() && self.result.differences == before
            {
                self.note((true, 0.0), line, None, &expected_text, &found_text);
            }
        }
    }

    fn advance(&self, lines: &mut Lines<impl Read>) -> io::Result<bool> {
        while lines.advance()? {
            if self.tolerances.is_none() || !lines.line().trim_ascii().is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn compare_line(&mut self, line: u64, expected_text: &str, found_text: &str) {
        let expected = fields(expected_text);
        if expected.iter().any(|field| number(field).is_some()) {
            self.choose_tolerances(expected.len());
        } else if expected.iter().any(|field| field.contains(char::is_alphabetic)) {
            let headings = expected.iter().map(|field| field.trim_start_matches(['#', '!', '%']));
            self.headings = headings.filter(|it| !it.is_empty()).map(Into::into).collect();
            self.by_column.clear();
            let has_separators =
                expected_text.contains(',') && !expected_text.contains([';', '\t']);
            self.comma = has_separators.then_some(Comma::Separator);
        }
        if self.comma.is_none() && expected.iter().any(|field| has_decimal_comma(field)) {
            self.comma = Some(Comma::DecimalMark);
        }
        if expected_text == found_text {
            return;
        }
        let found = fields(found_text);
        if expected.len() != found.len() || !brackets(expected_text).eq(brackets(found_text)) {
            return self.note(UNLIKE, line, None, expected_text, found_text);
        }
        let before = self.result.differences;
        for column in (0..expected.len()).filter(|&column| expected[column] != found[column]) {
            let tolerance = self.by_column.get(column).copied().unwrap_or_default();
            let severity = severity(expected[column], found[column], tolerance).unwrap_or(UNLIKE);
            self.note(
                severity,
                line,
                Some((column, expected.len())),
                expected[column],
                found[column],
            );
        }
        let is_settled = match self.comma {
            Some(Comma::Separator) => self.headings.len() == expected.len(),
            Some(Comma::DecimalMark) => true,
            None => false,
        };
        if self.result.differences == before && !is_settled {
            self.compare_other_readings(line, expected_text, found_text);
        }
    }

    /// `1,400` may be two numbers, 1.4 or 1400. A line matches only if it does in every reading.
    fn compare_other_readings(&mut self, line: u64, expected_text: &str, found_text: &str) {
        let has_commas = expected_text.contains(',') || found_text.contains(',');
        let Some(tolerances) = self.tolerances.filter(|_| has_commas) else { return };
        let [expected, found] = [expected_text, found_text].map(fields_with_commas);
        let width = expected.len();
        for (column, (a, b)) in expected.into_iter().zip(found).enumerate() {
            if a == b || !a.contains(',') && !b.contains(',') {
                continue;
            }
            let own = self.by_column.get(column).filter(|_| self.by_column.len() == width);
            let tolerance = own.copied().unwrap_or(general(tolerances));
            let grouped = ungrouped(a).zip(ungrouped(b));
            let readings = [(a.into(), b.into())].into_iter().chain(grouped);
            let failing = readings.into_iter().find_map(|(a, b): (String, String)| {
                Some((severity(&a, &b, tolerance).filter(|it| it.0)?, a, b))
            });
            if let Some((severity, a, b)) = failing {
                self.note(severity, line, Some((column, width)), &a, &b);
            }
        }
    }

    fn choose_tolerances(&mut self, width: usize) {
        if self.by_column.len() == width {
            return;
        }
        let Some(tolerances) = self.tolerances else {
            return self.by_column.resize(width, Tolerance::default());
        };
        self.by_column.clear();
        for column in 0..width {
            let names = [self.column_name(column, width), (column + 1).to_string()];
            let is_meant = |key: &str| names.iter().any(|name| name.eq_ignore_ascii_case(key));
            let own = tolerances.columns.iter().find(|(key, _)| is_meant(key));
            self.met.extend(own.map(|(key, _)| key.as_str()));
            self.by_column.push(own.map_or(general(tolerances), |(_, &tolerance)| tolerance));
        }
    }

    fn column_name(&self, column: usize, width: usize) -> String {
        let heading = self.headings.get(column).filter(|_| self.headings.len() == width);
        heading.cloned().unwrap_or_else(|| (column + 1).to_string())
    }

    /// `field` is a column and the width of its line, unless the whole line is meant.
    fn note(
        &mut self,
        severity: Severity,
        line: u64,
        field: Option<(usize, usize)>,
        expected: &str,
        found: &str,
    ) {
        self.result.differences += u64::from(severity.0);
        if severity <= self.worst {
            return;
        }
        let pair = number(expected).zip(number(found));
        let absolute = pair.map(|(a, b)| exact_distance(expected, found).unwrap_or((a - b).abs()));
        let relative = absolute.zip(pair).map(|(by, (expected, _))| by / expected.abs());
        let quoted = |text: &str| text.chars().take(QUOTED_CHARACTERS).collect();
        self.worst = severity;
        self.result.worst = Some(Difference {
            line,
            column: field
                .map(|(column, width)| self.column_name(column, width))
                .unwrap_or_default(),
            expected: quoted(expected),
            found: quoted(found),
            absolute: absolute.filter(|it| it.is_finite()),
            relative: relative.filter(|it| it.is_finite()),
        });
    }

    fn finish(self) -> Result<Comparison, BaselineError> {
        let mut named = self.tolerances.iter().flat_map(|tolerances| tolerances.columns.keys());
        // An output that ends early leaves columns unmet, and its end is the news.
        match named.find(|name| !self.met.contains(name.as_str()) && self.worst != UNLIKE) {
            Some(name) => {
                Err(BaselineError::UnknownColumn(UnknownName::among(name, &self.headings)))
            }
            None => Ok(self.result),
        }
    }
}

/// The check for valid text is much quicker than the conversion that mends it.
fn text(line: &[u8]) -> Cow<'_, str> {
    str::from_utf8(line).map_or_else(|_| String::from_utf8_lossy(line), Cow::Borrowed)
}

fn general(tolerances: &Tolerances) -> Tolerance {
    Tolerance { absolute: tolerances.absolute, relative: tolerances.relative }
}

/// `None` unless both fields are numbers.
fn severity(expected_text: &str, found_text: &str, tolerance: Tolerance) -> Option<Severity> {
    let (expected, found) = number(expected_text).zip(number(found_text))?;
    if !expected.is_finite() || !found.is_finite() {
        let is_alike = expected == found || (expected.is_nan() && found.is_nan());
        return Some(if is_alike { (false, 0.0) } else { UNLIKE });
    }
    // `max` drops the NaN that an infinite share of 0 gives.
    let allowed = tolerance.absolute + (tolerance.relative * expected.abs()).max(0.0);
    let mut distance = (found - expected).abs();
    let rounding = 2.0 * f64::EPSILON * expected.abs().max(found.abs()) + f64::MIN_POSITIVE;
    if (distance - allowed).abs() <= rounding {
        distance = exact_distance(expected_text, found_text).unwrap_or(distance + rounding);
    }
    if distance == 0.0 {
        return Some((false, 0.0));
    }
    let scale = if allowed > 0.0 { allowed } else { expected.abs() * f64::EPSILON };
    Some((distance > allowed, (distance / scale).min(f64::MAX)))
}

fn exact_distance(a: &str, b: &str) -> Option<f64> {
    distance::exact(&in_rust_notation(a)?, &in_rust_notation(b)?)
}
