//! Values that belong to nobody, and that validation takes for the recorded ones.
//!
//! A stand-in follows from its number and the recorded value's shape, never from the value itself.
//! Otherwise a reader could test guesses against it.

use regkit_table::{DayOrder, parse_time};
use trace_core::values::{self, Place, Sensitivity, Shape};

/// A value of the same kind, length and alphabet, with a valid checksum if the recorded one has.
/// `field` is the name of the field that held it.
pub(crate) fn stand_in(text: &str, field: &str, number: usize) -> String {
    let is_phone =
        text.starts_with('+') || ["phone", "mobile", "tel"].iter().any(|word| field.contains(word));
    let is_date = || {
        text.len() >= 8
            && [DayOrder::DayFirst, DayOrder::MonthFirst]
                .into_iter()
                .any(|order| parse_time(text, Some(order)).is_ok())
    };
    match values::sensitivity(&Place::Body, text) {
        Some(Sensitivity::Email) => format!("person{number}@example.com"),
        Some(Sensitivity::Card) => card(text),
        _ if values::iban_remainder(text) == Some(1) && text.len() >= 15 => iban(text, number),
        _ if text.parse::<std::net::Ipv4Addr>().is_ok() => format!("192.0.2.{}", 1 + number % 254),
        _ if text.contains(['-', '/', '.']) && is_date() || field.contains("birth") => {
            let starts_with_day = text.find(['-', '/', '.']).is_some_and(|at| at < 4);
            let date = if starts_with_day { "01011990" } else { "19900101" };
            let same = with_digits(text, date);
            if same.contains(|c: char| c.is_lowercase()) { scramble(text, number) } else { same }
        }
        _ if is_phone && !text.contains(char::is_alphabetic) => {
            // A country's or an area's code stays, since validation looks at it.
            let code = text.match_indices(|c: char| c.is_ascii_digit()).nth(3);
            let (code, rest) = text.split_at(code.map_or(0, |(at, _)| at));
            format!("{code}{}", with_digits(rest, &format!("555{:04}", 100 + number % 100)))
        }
        _ => match text.rsplit_once('.') {
            Some((stem, ending)) if is_file_ending(ending) => {
                format!("{}.{ending}", scramble(stem, number))
            }
            _ => scramble(text, number),
        },
    }
}

/// For a name that a run makes unique. Its common words stay, since a server may demand a prefix.
pub(crate) fn stand_in_name(name: &str, number: usize) -> String {
    let is_mark = |c: char| !c.is_alphanumeric();
    let parts = name.split_inclusive(is_mark);
    if name.contains(char::is_whitespace) || parts.clone().count() > 4 {
        return scramble(name, number);
    }
    let part = |(index, part): (usize, &str)| match part.trim_end_matches(is_mark) {
        word if index == 0 && values::is_common_word(word) => part.to_owned(),
        _ => scramble(part, number + index),
    };
    parts.enumerate().map(part).collect()
}

fn is_file_ending(ending: &str) -> bool {
    ending.len() <= 4 && values::is_common_word(ending)
}

/// The card networks' numbers for testing. Real traffic may hold them too, so each has a spare.
fn card(text: &str) -> String {
    let digits = text.replace([' ', '-'], "");
    let numbers = match (digits.as_bytes()[0], digits.len()) {
        (_, 14) => ["30569309025904", "38520000023237"],
        (_, 15) => ["378282246310005", "371449635398431"],
        (b'3', _) => ["3530111333300000", "3566002020360505"],
        (b'2' | b'5', _) => ["5555555555554444", "5105105105105100"],
        (b'6', _) => ["6011111111111117", "6011000990139424"],
        _ => ["4242424242424242", "4111111111111111"],
    };
    with_digits(text, numbers[usize::from(digits == numbers[0])])
}

fn iban(text: &str, number: usize) -> String {
    let (country, account) = (&text[..2], scramble(&text[4..], number));
    let remainder = values::iban_remainder(&format!("{country}00{account}")).unwrap_or(0);
    format!("{country}{:02}{account}", 98 - remainder)
}

/// The text's punctuation and letters, with other digits.
fn with_digits(text: &str, digits: &str) -> String {
    let mut digits = digits.chars().chain(std::iter::repeat('0'));
    text.chars().map(|c| if c.is_ascii_digit() { digits.next().unwrap_or(c) } else { c }).collect()
}

/// Other letters and digits in the same places. Words can be pronounced, and hexadecimal stays so.
fn scramble(text: &str, number: usize) -> String {
    let is_hex = values::shape(text) == Shape::Identifier
        && text.chars().all(|c| c.is_ascii_hexdigit() || !c.is_alphanumeric());
    let is_uuid = is_hex && text.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    let is_number = text.parse::<f64>().is_ok();
    let mut state = (number as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mut pick = |choices: &str| {
        // Knuth's linear congruential generator.
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        choices.chars().cycle().nth((state >> 33) as usize % choices.chars().count()).unwrap_or('x')
    };
    let mut starts_number = true;
    let other = |(place, c): (usize, char)| {
        let is_first_digit = std::mem::replace(&mut starts_number, !c.is_ascii_digit());
        let letter = match c {
            _ if is_uuid && place == 14 => '4',
            _ if is_uuid && place == 19 => '8',
            'e' | 'E' if is_number => c,
            '0'..='9' => pick(if is_first_digit { "123456789" } else { "0123456789" }),
            _ if c.is_ascii_alphabetic() && is_hex => pick("abcdef"),
            _ if c.is_ascii_alphabetic() && place % 2 == 0 => pick("bdfgklmnprstvz"),
            _ if c.is_ascii_alphabetic() => pick("aeiou"),
            _ if c.is_ascii() || c.is_whitespace() => c,
            _ if !c.is_alphanumeric() => '•',
            '\u{370}'..='\u{3ff}' => pick("αβγδε"),
            '\u{400}'..='\u{52f}' => pick("бдежи"),
            '\u{800}'.. => pick("山川日月木"),
            _ => pick("éüåñø"),
        };
        if c.is_uppercase() { letter.to_uppercase().next().unwrap_or(letter) } else { letter }
    };
    text.chars().enumerate().map(other).collect()
}
