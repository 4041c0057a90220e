//! Tells a file's format from its start.

use std::io::Read;

use super::access::{KNOWN_LAYOUTS, LogFormat};
use super::chunk::lossy;
use super::input::Bytes;
use super::{Export, Format, Position, json, line};
use crate::{Problem, ReadError};

const HEAD_BYTES: u64 = 256 << 10;
/// What may stand before the records, such as the pages of a long HAR.
const ENVELOPE_BYTES: u64 = 16 << 20;
const LINES: usize = 50;

pub(super) fn format(bytes: &Bytes) -> Result<Format, ReadError> {
    let head = |reader: &mut dyn Read, limit| {
        let mut head = Vec::new();
        reader.take(limit).read_to_end(&mut head).map(|_| head).map_err(|error| bytes.error(error))
    };
    if regkit_table::is_workbook(&head(&mut bytes.decompressed()?, 8)?) {
        return Ok(Format::Table);
    }
    let start = head(&mut bytes.text()?, HEAD_BYTES)?;
    let text = lossy(&start);
    let text = text.trim_ascii_start();
    if text.is_empty() {
        return Err(bytes.error(Problem::Empty));
    }
    if is_from_postman_app(text) {
        return Err(bytes.error(Problem::NotARun));
    }
    let lines: Vec<&str> = line::lines(text).map(|(_, line)| line).take(LINES).collect();
    let format = if text.starts_with('<') {
        text.contains("<log").then_some(Format::Xes)
    } else {
        document(text, &lines).or_else(|| of_lines(&lines)).or_else(|| table(text))
    };
    let is_open =
        start.len() as u64 == HEAD_BYTES && text.starts_with('{') && !json::is_valid(lines[0]);
    let has_records = matches!(&format, Some(Format::Json(export)) if !export.records.is_empty())
        || format == Some(Format::Newman);
    if is_open
        && !has_records
        && let Some(export) = Export::recognise(&lossy(&head(&mut bytes.text()?, ENVELOPE_BYTES)?))
    {
        return Ok(Format::Json(Box::new(export.clone())));
    }
    format.ok_or_else(|| bytes.error(Problem::Unrecognised).at(Position::Line(1)))
}

fn is_from_postman_app(text: &str) -> bool {
    json::members(text)
        .take(12)
        .any(|(key, value)| key == "totalPass" || key == "info" && value.contains("postman.com/"))
}

/// The format that most of these lines have.
pub(super) fn of_lines(lines: &[&str]) -> Option<Format> {
    let mostly = |fits: &dyn Fn(&str) -> bool| {
        !lines.is_empty() && 2 * lines.iter().filter(|line| fits(line)).count() >= lines.len()
    };
    if mostly(&|line| line.starts_with('{') && line.len() > 1) {
        return Some(Format::JsonLines);
    }
    KNOWN_LAYOUTS.into_iter().find_map(|layout| {
        let format = LogFormat::new(layout).ok()?.asking_for(&["time".into(), "user".into()]);
        let fits = |line: &str| {
            let mut values = [None, None];
            format.read(line, &mut values).is_ok()
                && values[0].as_ref().is_some_and(|time| regkit_table::parse_time(time, None).is_ok())
                // Else the layout without a host would take lines that have one.
                && !values[1].as_ref().is_some_and(|user| user.starts_with("- "))
        };
        mostly(&fits).then(|| Format::AccessLog(layout.into()))
    })
}

fn document(text: &str, lines: &[&str]) -> Option<Format> {
    let json = |export| Some(Format::Json(Box::new(export)));
    let (opening, rest) = text.split_at_checked(1)?;
    let rest = rest.trim_ascii_start();
    if !matches!(opening, "{" | "[") {
        return None;
    }
    if opening == "{" && rest.starts_with("\"collection\"") && rest.contains("\"item\"") {
        return Some(Format::Newman);
    }
    if let Some(export) = Export::recognise(text) {
        return json(export.clone());
    }
    if opening == "[" {
        return rest.starts_with(['{', ']']).then(Export::default).and_then(json);
    }
    let spans_lines =
        !json::is_valid(lines[0]) && lines.get(1).is_some_and(|next| !next.starts_with('{'));
    match (lines.len() == 1 || spans_lines).then(|| only_list(text)).flatten() {
        Some(key) => json(Export::at(key)),
        None => spans_lines.then(Export::default).and_then(json),
    }
}

/// The key of a list of objects that takes up most of the text, as in `{"events": [...]}`.
fn only_list(text: &str) -> Option<String> {
    let is_list = |json: &str| {
        json.strip_prefix('[').is_some_and(|rest| rest.trim_ascii_start().starts_with('{'))
    };
    let mut read = 1;
    for (key, value) in json::members(text) {
        if is_list(value) && 2 * value.len() > text.len() {
            return Some(key.into());
        }
        read = value.as_ptr().addr() - text.as_ptr().addr() + value.len();
    }
    // The member that the head ends in.
    let (key, value) =
        text[read..].trim_start_matches([',', ' ', '\t', '\r', '\n']).split_once(':')?;
    is_list(value.trim_ascii_start()).then(|| json::text(key.trim_ascii_end()).map(Into::into))?
}

fn table(text: &str) -> Option<Format> {
    let binary = text.contains('\0');
    (!binary && regkit_table::separator(text.as_bytes()).is_some()).then_some(Format::Table)
}
