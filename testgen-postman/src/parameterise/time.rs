//! Keeps recorded times relative to now.

use regkit_table::parse_time;

use super::{Piece, Symbol};
use crate::plan::TimeFormat;

const DAY: i64 = 86_400_000;
/// A date further than this from the recording, such as a birthday, is meant as it stands.
const NEAR: i64 = 400 * DAY;

/// If the text is a time near `start`, in milliseconds, the same time relative to the test's start.
pub(super) fn relative(text: &str, start: i64) -> Option<Vec<Piece>> {
    let millis = |text: &str| {
        parse_time(text, None)
            .ok()
            .map(|micros| micros / 1000)
            .filter(|millis| (millis - start).abs() < NEAR)
    };
    let time = |offset, format| Piece::Symbol(Symbol::Time(offset, format), None);
    let all_digits = text.bytes().all(|byte| byte.is_ascii_digit());
    let format = match text.as_bytes() {
        [_, _, _, _, b'-', _, _, b'-', _, _, ..] if text.is_ascii() => TimeFormat::Date,
        _ if all_digits && text.len() == 10 => TimeFormat::Seconds,
        _ if all_digits && text.len() == 13 => TimeFormat::Milliseconds,
        _ if text.len() == 29 && text.ends_with(" GMT") => TimeFormat::Http,
        _ => return None,
    };
    let moment = millis(text)?;
    if format != TimeFormat::Date {
        return Some(vec![time(moment - start, format)]);
    }
    let (date, rest) = text.split_at(10);
    let clock = rest
        .get(1..)
        .unwrap_or("")
        .split(|c: char| !c.is_ascii_digit() && !":.".contains(c))
        .next()?;
    // A round time, such as a booking's, keeps its time of day.
    if clock.is_empty() || moment % 300_000 == 0 && moment - start > DAY {
        return Some(vec![
            time(millis(date)? - start.div_euclid(DAY) * DAY, TimeFormat::Date),
            Piece::Literal(rest.into()),
        ]);
    }
    let (wall_clock, zone) = text.split_at(11 + clock.len());
    let offset = millis(wall_clock)? - start;
    Some(vec![
        time(offset, TimeFormat::Date),
        Piece::Literal(rest[..1].into()),
        time(offset, TimeFormat::Clock(clock.len())),
        Piece::Literal(zone.into()),
    ])
}
