//! What a list must show beside its items: its page size, its filter and its order.

use std::collections::BTreeMap;

use trace_core::values::{self, Carrier, Place};

use super::Responses;
use crate::WordList;
use crate::plan::{Check, Order, Text};
use crate::trace::{Call, Offer};

/// The values of each field that the items of a list have, by its pointer with one `*`.
pub(super) fn columns<'a>(call: &'a Call<'_>) -> BTreeMap<String, Vec<&'a Offer>> {
    let mut columns = BTreeMap::<_, Vec<_>>::new();
    for offer in call.offers.iter().filter(|offer| offer.pointer().is_some() && offer.is_listed()) {
        if let Place::Json(pattern) = offer.place.pattern()
            && pattern.matches("/*").count() == 1
        {
            columns.entry(pattern).or_default().push(offer);
        }
    }
    columns
}

/// The order of a column of numbers or times, if no two are equal.
pub(super) fn order(column: &[&Offer]) -> Option<Order> {
    let key = |offer: &&Offer| match offer.is_string {
        true => regkit_table::parse_time(&offer.text, None)
            .ok()
            .filter(|_| offer.text.contains('T'))
            .map(|time| time as f64),
        false => offer.text.parse().ok(),
    };
    let keys: Vec<f64> = column.iter().map(key).collect::<Option<_>>()?;
    let ascending = keys.is_sorted_by(|a, b| a < b).then_some(Order::Ascending);
    ascending.or(keys.is_sorted_by(|a, b| a > b).then_some(Order::Descending))
}

/// `now` has the text of each value that is not sent as recorded.
pub(super) fn checks(
    call: &Call<'_>,
    now: &[Option<Text>],
    responses: &Responses,
    is_verified: bool,
) -> Vec<Check> {
    let (columns, mut checks) = (columns(call), Vec::new());
    let list = |pattern: &str| pattern[..pattern.find("/*").unwrap_or(0)].to_owned();
    let outer = || columns.iter().filter(|(pattern, _)| list(pattern).matches('/').count() <= 1);
    for (index, value) in call
        .sent
        .iter()
        .enumerate()
        .filter(|(_, it)| it.carrier == Carrier::Query && !it.text.is_empty())
    {
        let name = values::words(value.place.name()).concat();
        if call.words.has(WordList::PageSize, &name) {
            let full = outer()
                .max_by_key(|(_, column)| column.len())
                .filter(|(_, it)| value.text.parse() == Ok(it.len()));
            checks.extend(full.map(|(pattern, column)| Check::AtMost(list(pattern), column.len())));
            continue;
        }
        let is_filtered = |(_, column): &(&String, &Vec<&Offer>)| {
            let field = column[0].place.name();
            let is_search = is_verified
                && name == "prefix"
                && (call.words.identifies(field)
                    || matches!(&*field.to_lowercase(), "name" | "path"));
            (is_search || values::words(field).concat() == name)
                && column.iter().all(|it| it.text.starts_with(&value.text))
        };
        let text = || now[index].clone().unwrap_or_else(|| value.text.as_str().into());
        checks.extend(
            outer().find(is_filtered).map(|(pattern, _)| Check::Every(pattern.clone(), text())),
        );
    }
    // A counter or a time of creation shows the order best, and one field is enough.
    let is_telling = |field: &str| {
        call.words.is_id(field)
            || values::words(field)
                .iter()
                .any(|it| matches!(&**it, "version" | "revision" | "created" | "date"))
    };
    let sorted = outer().filter(|(_, column)| {
        is_verified && column.len() > 1 && is_telling(column[0].place.name())
    });
    let mut sorted = sorted.filter_map(|(pattern, _)| {
        Some(Check::Sorted(pattern.clone(), responses.order(call, pattern)?))
    });
    checks.extend(sorted.next());
    checks
}
