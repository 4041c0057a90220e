//! Groups the values of each parameter into equivalence classes.

mod numbers;
mod people;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use trace_core::values::{self, Place, Sensitivity, Shape, Syntax};
use trace_core::{Recording, Step};

use self::numbers::{Range, quantity};
use self::people::People;

/// A parameter with more distinct values than this is free text or a quantity, not a choice.
const MAX_CHOICES: usize = 12;
/// What this many users send points to none of them.
const SEVERAL: usize = 3;
const LONG_TEXT: usize = 100;

/// Values of one parameter that a server probably treats alike.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ValueClass {
    /// The activity that has the parameter.
    pub activity: String,
    /// Such as `query:page`, `json:/items/*/count`, or a field's name.
    pub parameter: String,
    /// The class in words, such as `zero`, `2 to 9` or `text beyond ASCII`.
    pub class: String,
    /// A value of the class that is safe to store. Identifiers have none, nor have numbers that
    /// only one or two users send, unless they are small.
    pub representative: Option<String>,
    /// How many of the given sessions send such a value.
    pub sessions: usize,
    /// Whether the server accepted one in at least one of them.
    pub accepted: bool,
    /// Whether a test sends one.
    pub tested: bool,
}

/// The classes of values that users send, by activity and parameter. Credentials and personal
/// values are left out.
///
/// A class names a text only if three sessions send it and it is no login or password. Unless it
/// is a common word, they must be three users', and it must not look random. The ends of a range
/// are rounded outwards, unless they are small numbers.
pub fn value_classes(usage: &[Recording], tests: &[Recording]) -> Vec<ValueClass> {
    let people = People::of(usage, tests);
    let (used, tested) = (gather(usage, &people), gather(tests, &people));
    let mut found = Vec::new();
    for (key @ (activity, parameter), uses) in &used {
        let classifier = Classifier::fit(parameter, uses, &people);
        let tested: BTreeSet<String> = tested
            .get(key)
            .into_iter()
            .flatten()
            .map(|sent| classifier.classify(&sent.text).0)
            .collect();
        let mut classes = BTreeMap::<_, Vec<&Sent>>::new();
        uses.iter().for_each(|sent| {
            classes.entry(classifier.classify(&sent.text)).or_default().push(sent)
        });
        found.extend(classes.into_iter().map(|((class, representative), uses)| ValueClass {
            activity: (*activity).into(),
            parameter: parameter.clone(),
            tested: tested.contains(&class),
            class,
            representative,
            sessions: sessions(uses.iter().copied()),
            accepted: uses.iter().any(|sent| sent.accepted),
        }));
    }
    found
}

struct Sent {
    text: String,
    session: usize,
    accepted: bool,
}

fn sessions<'a>(uses: impl Iterator<Item = &'a Sent>) -> usize {
    uses.map(|sent| sent.session).collect::<BTreeSet<_>>().len()
}

fn gather<'a>(
    recordings: &'a [Recording],
    people: &People,
) -> BTreeMap<(&'a str, String), Vec<Sent>> {
    let mut parameters = BTreeMap::<_, Vec<Sent>>::new();
    for (session, recording) in recordings.iter().enumerate() {
        for step in &recording.steps {
            let accepted = step
                .exchange
                .as_ref()
                .and_then(|exchange| exchange.status)
                .is_none_or(|status| status < 400);
            for (parameter, text) in parameters_of(step) {
                parameters
                    .entry((step.activity.as_str(), people.shown_name(&parameter)))
                    .or_default()
                    .push(Sent { text, session, accepted });
            }
        }
    }
    parameters
}

fn parameters_of(step: &Step) -> impl Iterator<Item = (String, String)> {
    // Who a user is says nothing about how the server behaves, and must not be shown.
    let is_plain = |place: &Place, text: &str| {
        let is_identity = values::words(place.name())
            .last()
            .is_some_and(|word| matches!(&**word, "user" | "username" | "login" | "email"));
        !is_identity
            && values::sensitivity(place, text).is_none_or(|kind| kind == Sensitivity::Email)
    };
    let sent = step.exchange.iter().flat_map(values::of_request).filter(move |value| {
        let is_data = matches!(value.place, Place::Query(_) | Place::Form(_) | Place::Element(_))
            || value.syntax != Syntax::Plain && matches!(value.place, Place::Json(_));
        is_data && is_plain(&value.place, &value.text)
    });
    let fields =
        step.fields.iter().filter(move |(name, text)| is_plain(&Place::Form(name.clone()), text));
    sent.map(|value| (value.place.pattern().to_string(), value.text)).chain(fields.cloned())
}

/// Sorts the values of one parameter.
struct Classifier {
    is_identifier: bool,
    choices: BTreeSet<String>,
    /// Clusters of positive numbers, each above the one before.
    ranges: Vec<Range>,
}

impl Classifier {
    fn fit(parameter: &str, uses: &[Sent], people: &People) -> Self {
        let mut by_text = BTreeMap::<&str, Vec<&Sent>>::new();
        uses.iter().for_each(|sent| by_text.entry(&sent.text).or_default().push(sent));
        let is_shared = |text: &str, uses: &[&Sent]| {
            !values::looks_random(text)
                && !text.contains('@')
                && people.count(uses.iter().map(|sent| sent.session)) >= SEVERAL
        };
        let is_choice = |text: &str, uses: &[&Sent]| {
            text.len() <= 30
                && !text.contains(' ')
                && !people.is_credential(text)
                && sessions(uses.iter().copied()) >= SEVERAL
                && (values::is_harmless(text) || is_shared(text, uses))
        };
        let choices = by_text
            .iter()
            .filter(|(text, uses)| by_text.len() <= MAX_CHOICES && is_choice(text, uses));
        let mut numbers: Vec<(f64, usize)> = uses
            .iter()
            .filter_map(|sent| Some((quantity(&sent.text)?, sent.session)))
            .filter(|&(number, _)| number > 0.0)
            .collect();
        numbers.sort_by(|a, b| a.0.total_cmp(&b.0));
        // A number that is never sent twice counts things off.
        let is_counter = numbers.len() >= 20
            && by_text.len() == uses.len()
            && numbers.iter().all(|(number, _)| number.fract() == 0.0);
        let is_identifier = values::is_identifier_name(parameter) || is_counter;
        Self {
            choices: choices.map(|(text, _)| (*text).into()).collect(),
            ranges: if is_identifier { Vec::new() } else { Range::all(&numbers, people) },
            is_identifier,
        }
    }

    /// The class of a value, and its representative.
    fn classify(&self, text: &str) -> (String, Option<String>) {
        let (class, representative) = match quantity(text) {
            _ if text.is_empty() => ("empty", ""),
            _ if matches!(text, "null" | "true" | "false") => (text, text),
            Some(0.0) => ("zero", "0"),
            Some(..0.0) => ("negative", "-1"),
            _ if self.is_identifier => return ("an identifier".into(), None),
            Some(number) => return Range::class_of(&self.ranges, number),
            None if self.choices.contains(text) => {
                return (format!("\"{text}\""), Some(text.into()));
            }
            None if text.chars().count() > LONG_TEXT => {
                return ("long text".into(), Some("long text ".repeat(LONG_TEXT / 5)));
            }
            None if text.starts_with('/') => return ("a path".into(), None),
            None if !text.contains(' ') && values::shape(text) == Shape::Identifier => {
                return ("an identifier".into(), None);
            }
            None if !text.is_ascii() => ("text beyond ASCII", "Größe ✓ 日本"),
            None if text.contains('\n') => ("text of several lines", "first line\nsecond line"),
            None if text.contains(['<', '>', '&', '"', '\'', '\\', '%', '{', '}']) => {
                ("text with special characters", "<a> & \"b\" \\ 100% {c}")
            }
            None if !self.choices.is_empty() => return ("other text".into(), None),
            None => ("plain text", "plain text"),
        };
        (class.into(), Some(representative.into()))
    }
}
