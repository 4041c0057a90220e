//! Finding what a CSV column holds.

use std::collections::HashSet;

use regkit_table::{DayOrder, DecimalMark, NumberError, parse_number, parse_time};

use super::build::Kind;
use super::labels::Labels;

/// More distinct numbers than this are measurements, and a word among them is a typing error.
const MAX_CODES: usize = 32;
/// So are this many, if most cells differ.
const FEW_CODES: usize = 5;
const CURRENCIES: [char; 5] = ['$', '€', '£', '¥', '₹'];

/// Splits `12 kg`, `5%` or `$3.50` into the number and its unit, which may be empty.
pub(super) fn split_unit(cell: &str) -> (&str, &str) {
    if let Some(amount) = cell.strip_prefix(CURRENCIES) {
        return (amount.trim_start(), &cell[..cell.len() - amount.len()]);
    }
    let is_unit = |c: char| {
        !c.is_ascii_digit() && (c.is_alphabetic() || CURRENCIES.contains(&c) || "%°/²³".contains(c))
    };
    match cell.trim_end_matches(is_unit) {
        "" => (cell, ""),
        amount => (amount.trim_end(), &cell[amount.len()..]),
    }
}

#[derive(Debug, Default)]
pub(super) struct Survey {
    /// With or without a unit.
    numbers: usize,
    times: usize,
    words: usize,
    day_order: Option<DayOrder>,
    /// Whether it has a date such as 03/04/2026.
    needs_day_order: bool,
    mark: Option<DecimalMark>,
    /// That of the first number that is not 0, which needs none.
    unit: Option<String>,
    has_other_units: bool,
    /// The first few distinct numbers.
    codes: HashSet<String>,
}

impl Survey {
    pub(super) fn add(&mut self, cell: &str) {
        let (amount, unit) = split_unit(cell);
        let is_word = amount.starts_with(char::is_alphabetic) && amount.parse::<f64>().is_err();
        if is_word || parse_number(amount, self.mark) == Err(NumberError::Unreadable) {
            let orders = [None, Some(DayOrder::DayFirst), Some(DayOrder::MonthFirst)];
            let is_time =
                self.words == 0 && orders.into_iter().any(|it| parse_time(cell, it).is_ok());
            if is_time {
                self.day_order = self.day_order.or_else(|| DayOrder::infer([cell]));
                self.needs_day_order |= parse_time(cell, None).is_err();
            }
            *if is_time { &mut self.times } else { &mut self.words } += 1;
            return;
        }
        self.numbers += 1;
        if self.mark.is_none() && amount.contains(['.', ',']) {
            self.mark = DecimalMark::infer([amount]);
        }
        if cell != "0" {
            self.has_other_units |= self.unit.get_or_insert_with(|| unit.into()) != unit;
        }
        if self.codes.len() <= MAX_CODES && !self.codes.contains(cell) {
            self.codes.insert(cell.into());
        }
    }

    pub(super) fn kind(self) -> Kind {
        let (others, codes) = (self.times + self.words, self.codes.len());
        let has_measurements = self.mark.is_some()
            || codes > MAX_CODES
            || (codes >= FEW_CODES && 2 * codes > self.numbers);
        if (others == 0 && !self.has_other_units) || (self.numbers > others && has_measurements) {
            Kind::Numbers { mark: self.mark, unit: self.unit.unwrap_or_default() }
        } else if self.words + self.numbers == 0
            && (self.day_order.is_some() || !self.needs_day_order)
        {
            Kind::Times(self.day_order)
        } else {
            Kind::Labels(Labels::default())
        }
    }
}
