//! The parts of a request that could have come from elsewhere.

use std::ops::Range;

use trace_core::values::{self, Carrier, Place, Value};

use super::{Call, Slot};

/// One value may span this many segments of a path.
const MAX_RUN: usize = 8;

pub(crate) struct Wanted<'a> {
    pub(crate) slot: Slot,
    pub(crate) text: &'a str,
    /// For a segment, the one before it. For a parameter of a URL inside a value, its name.
    pub(crate) context: Context<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum Context<'a> {
    /// A whole value, a long token inside one, or one of several ids.
    Value,
    /// A parameter of the request's own path.
    Path,
    /// A part of a segment, or a segment of a path inside a value, with the segment before it.
    After(&'a str),
    /// A parameter of a URL or a query inside a value.
    Parameter(&'a str),
}

/// Offers each part that has no link yet, larger parts first. `take` says whether it took one, and
/// the parts of a part that was taken are not offered.
pub(crate) fn visit(call: &Call<'_>, take: &mut dyn FnMut(Wanted<'_>) -> bool) {
    let segments: Vec<&str> =
        call.sent[..call.segments()].iter().map(|value| value.text.as_str()).collect();
    let is_parameter: Vec<bool> =
        call.exchange.segments().map(|(_, is_parameter)| is_parameter).collect();
    runs(&segments, &mut |run, text| {
        let is_free = run.clone().all(|value| call.links_of(value).is_empty());
        let is_value = is_parameter[run.clone()].iter().all(|&is| is)
            || run.len() == 1
                && values::is_distinctive(text)
                && values::shape(text) != values::Shape::Word;
        let mut take_part = |inside, text: &str, context: Context<'_>| {
            take(Wanted { slot: Slot { values: run.clone(), inside }, text, context })
        };
        if !is_free || !is_value {
            return false;
        } else if take_part(None, text, Context::Path) {
            return true;
        } else if run.len() == 1 {
            let stem = call.stem(run.start);
            if stem.len() == text.len() || !take_part(Some(0..stem.len()), stem, Context::Path) {
                let before = run.start.checked_sub(1).map_or("", |before| segments[before]);
                inner_tokens(stem, |range, token, context| {
                    take_part(Some(range), token, context.unwrap_or(Context::After(before)))
                });
            }
        }
        false
    });
    for (index, value) in call
        .sent
        .iter()
        .enumerate()
        .skip(segments.len())
        .filter(|&(index, _)| call.links_of(index).is_empty())
    {
        let text = value.text.as_str();
        if matches!(text, "" | "null" | "true" | "false")
            || take(Wanted { slot: Slot::whole(index), text, context: Context::Value })
        {
            continue;
        }
        let mut take_inside = |inside, text: &str, context: Context<'_>| {
            take(Wanted {
                slot: Slot { values: index..index + 1, inside: Some(inside) },
                text,
                context,
            })
        };
        let is_path =
            text.contains('/') && text.len() < 2000 && !text.contains(['\n', '{', '<', '"']);
        match value.place {
            Place::Cookie(_) => {}
            _ if is_path => inside_path(text, &mut take_inside),
            // PostgREST's filters, such as `id=eq.12`.
            Place::Query(_) if text.starts_with("eq.") => {
                take_inside(3..text.len(), &text[3..], Context::Value);
            }
            _ if is_list_of_ids(value) => {
                inner_tokens(text, |range, id, _| take_inside(range, id, Context::Value))
            }
            _ => telling_tokens(text, &mut take_inside),
        }
    }
}

/// Such as `tag_ids=1,2`, `ids=[1,2]`, Rison's `q=!(1,2)` and PostgREST's `id=in.(1,2)`.
fn is_list_of_ids(value: &Value) -> bool {
    let text = value.text.strip_prefix("in.").unwrap_or(&value.text);
    text.ends_with([')', ']'])
        && text.bytes().all(|byte| byte.is_ascii_digit() || b"![](), ".contains(&byte))
        || text.contains(',') && values::is_identifier_name(value.place.name())
}

/// Takes a range of a value, with its text.
type TakeInside<'t> = dyn FnMut(Range<usize>, &str, Context<'_>) -> bool + 't;

/// Offers each token that is less than the whole, and failing that, a file's name without its ending.
/// A token has a context where the text names it: `Orders(12)`, `post(id: 12)`, `order_id eq 12`.
fn inner_tokens(text: &str, mut take: impl FnMut(Range<usize>, &str, Option<Context<'_>>) -> bool) {
    let (mut previous, mut called) = (0..0, None);
    for range in tokens(text).filter(|range| &text[range.clone()] != "eq") {
        let (token, name) = (&text[range.clone()], &text[previous.clone()]);
        let context = match text[previous.end..range.start].trim_matches([' ', '"', '\'']) {
            "(" => {
                called = Some(name);
                Some(Context::After(name))
            }
            ":" | "=" | "==" | "eq" if name.eq_ignore_ascii_case("id") && called.is_some() => {
                called.map(Context::After)
            }
            ":" | "=" | "==" | "eq" => (name == "name" || values::is_identifier_name(name))
                .then_some(Context::Parameter(name)),
            _ => None,
        };
        // An argument's name is no value.
        let context = context.filter(|_| !text[range.end..].starts_with([':', '=']));
        if (token.len() == text.len() || !take(range.clone(), token, context))
            && let Some((stem, ending)) = token.rsplit_once('.')
            && ending.len() <= 4
            && ending.starts_with(char::is_alphabetic)
            && values::is_distinctive(stem)
        {
            take(range.start..range.start + stem.len(), stem, None);
        }
        previous = range;
    }
}

/// Offers the tokens that are long, or have a name.
fn telling_tokens(text: &str, take: &mut TakeInside<'_>) {
    inner_tokens(text, |range, token, context| {
        let context = context.or_else(|| values::is_distinctive(token).then_some(Context::Value));
        context.is_some_and(|context| take(range, token, context))
    });
}

fn inside_path(path: &str, take: &mut TakeInside<'_>) {
    let parts = values::of_url(path);
    // In `s3://ID/file` or `runs:/ID/model`, an id stands where a host would.
    if !path.starts_with("http") {
        telling_tokens(&path[..parts.first().map_or(path.len(), |first| first.span.start)], take);
    }
    let segments: Vec<&str> = parts
        .iter()
        .filter(|part| part.carrier == Carrier::Path)
        .map(|part| part.text.as_str())
        .collect();
    runs(&segments, &mut |run, text| {
        let before = run.start.checked_sub(1).map_or("", |before| segments[before]);
        let is_value = run.len() > 1
            || values::shape(text) != values::Shape::Word
            || values::singular(before) != before;
        is_value
            && take(
                parts[run.start].span.start..parts[run.end - 1].span.end,
                text,
                Context::After(before),
            )
    });
    for part in &parts[segments.len()..] {
        take(part.span.clone(), &part.text, Context::Parameter(part.place.name()));
    }
}

/// From left to right, offers the longest run of segments first.
fn runs(segments: &[&str], take: &mut dyn FnMut(Range<usize>, &str) -> bool) {
    let mut start = 0;
    while start < segments.len() {
        let mut ends = (start + 1..=segments.len().min(start + MAX_RUN)).rev();
        start = ends
            .find(|&end| take(start..end, &segments[start..end].join("/")))
            .unwrap_or(start + 1);
    }
}

/// The runs of characters that identifiers are made of.
pub(crate) fn tokens(text: &str) -> impl Iterator<Item = Range<usize>> + '_ {
    let words = text
        .split(|c: char| !c.is_alphanumeric() && !"-_.@+~".contains(c))
        .map(|word| word.trim_end_matches('.'));
    words.filter(|word| !word.is_empty()).map(|word| {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        start..start + word.len()
    })
}
