//! ARFF, the format of WEKA and MOA.

use std::borrow::Cow;

use regkit_table::DecimalMark;

use super::build::{Builder, Kind};
use super::labels::Labels;
use super::{ColumnChoice, Dataset, DatasetError};
use crate::Schema;
use crate::schema::MAX_WEIGHT;

/// The lines that are neither blank nor comments, with their numbers.
fn lines(text: &str) -> impl Iterator<Item = (u64, &str)> {
    (1..)
        .zip(text.lines().map(str::trim))
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('%'))
}

pub(super) fn is_arff(text: &str) -> bool {
    let keyword = lines(text).next().and_then(|(_, line)| line.split_whitespace().next());
    keyword.is_some_and(|word| ["@relation", "@attribute"].contains(&&*word.to_lowercase()))
}

pub(super) fn read(
    text: &str,
    choice: &ColumnChoice,
    like: &Schema,
) -> Result<Dataset, DatasetError> {
    let at = |line| move |problem: &str| DatasetError::Line { line, problem: problem.into() };
    let (mut lines, mut columns) = (lines(text), Vec::new());
    for (line, text) in lines.by_ref() {
        match &tokens(text).map_err(at(line))?[..] {
            [keyword, ..] if keyword.is("@relation") => {}
            [keyword] if keyword.is("@data") => break,
            [keyword, name, kind @ ..] if keyword.is("@attribute") => {
                columns.push((name.text.to_string(), read_kind(kind).map_err(at(line))?));
            }
            _ => return Err(at(line)("expected @attribute with a name and a type, or @data")),
        }
    }
    // A sparse row leaves out zeros, and first categories.
    let zero = |kind: &Kind| match kind {
        Kind::Labels(labels) => labels.names.first().cloned().map(Token::quoted),
        Kind::Numbers { .. } | Kind::Times(_) => Some(Token::quoted("0")),
    };
    let zeros: Vec<_> =
        columns.iter().map(|(_, kind)| zero(kind).unwrap_or(Token::bare("?"))).collect();

    let mut builder = Builder::new(columns, choice, like)?;
    for (line, text) in lines {
        let tokens = tokens(text).map_err(at(line))?;
        let (cells, weight) = read_row(&tokens, &zeros).map_err(at(line))?;
        builder.push(line, weight, |column| {
            Some(cells[column]).filter(|c| !c.is("?")).map(|c| &*c.text)
        })?;
    }
    builder.finish()
}

fn read_kind(tokens: &[Token<'_>]) -> Result<Kind, &'static str> {
    match tokens {
        [open, names @ .., close] if open.is("{") && close.is("}") => {
            Ok(Kind::Labels(Labels::of(names.iter().map(|name| &*name.text))))
        }
        [kind, ..] if kind.is("numeric") || kind.is("real") || kind.is("integer") => {
            Ok(Kind::plain_numbers(Some(DecimalMark::Point)))
        }
        [kind] if kind.is("string") => Ok(Kind::Labels(Labels::default())),
        [kind, ..] if kind.is("date") => Ok(Kind::Times(None)),
        _ => Err("the type must be numeric, string, date, or a list of categories in braces"),
    }
}

/// A cell for each attribute, and the row's weight.
fn read_row<'a>(
    tokens: &'a [Token<'a>],
    zeros: &'a [Token<'a>],
) -> Result<(Vec<&'a Token<'a>>, f64), &'static str> {
    let (tokens, weight) = match tokens {
        [cells @ .., open, weight, close] if open.is("{") && close.is("}") => {
            let weight = weight.text.parse().ok().filter(|it| (0.0..=MAX_WEIGHT).contains(it));
            (cells, weight.ok_or("the weight in braces is not a number from 0 to 1e15")?)
        }
        _ => (tokens, 1.0),
    };
    match tokens {
        [open, pairs @ .., close] if open.is("{") && close.is("}") => {
            let mut cells: Vec<_> = zeros.iter().collect();
            for pair in pairs.chunks(2) {
                let cell = pair[0].text.parse().ok().and_then(|index: usize| cells.get_mut(index));
                let (cell, value) =
                    cell.zip(pair.get(1)).ok_or("expected an attribute's index and a value")?;
                *cell = value;
            }
            Ok((cells, weight))
        }
        _ if tokens.len() == zeros.len() => Ok((tokens.iter().collect(), weight)),
        _ => Err("the row does not have one value for each attribute; write ? for a missing one"),
    }
}

#[derive(Debug)]
struct Token<'a> {
    text: Cow<'a, str>,
    is_quoted: bool,
}

impl<'a> Token<'a> {
    fn bare(text: &'a str) -> Self {
        Self { text: text.into(), is_quoted: false }
    }

    fn quoted(text: impl Into<Cow<'a, str>>) -> Self {
        Self { text: text.into(), is_quoted: true }
    }

    fn is(&self, syntax: &str) -> bool {
        !self.is_quoted && self.text.eq_ignore_ascii_case(syntax)
    }
}

/// Splits a line as WEKA does: at commas and white space, around braces, and up to a comment.
fn tokens(line: &str) -> Result<Vec<Token<'_>>, &'static str> {
    let is_gap = |c: char| c == ',' || c.is_whitespace();
    let (mut tokens, mut rest) = (Vec::new(), line.trim_start_matches(is_gap));
    while let Some(first) = rest.chars().next().filter(|&first| first != '%') {
        let mut characters = rest[first.len_utf8()..].chars();
        if let '\'' | '"' = first {
            let mut text = String::new();
            loop {
                match characters.next().ok_or("a quote is never closed")? {
                    '\\' => text.extend(characters.next()),
                    quote if quote == first => break,
                    other => text.push(other),
                }
            }
            tokens.push(Token::quoted(text));
            rest = characters.as_str();
        } else {
            let end =
                rest.find(|c| is_gap(c) || "{}%".contains(c)).map_or(rest.len(), |end| end.max(1));
            tokens.push(Token::bare(&rest[..end]));
            rest = &rest[end..];
        }
        rest = rest.trim_start_matches(is_gap);
    }
    Ok(tokens)
}
