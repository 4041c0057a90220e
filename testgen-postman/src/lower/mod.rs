//! Turns a draft into a test of the suite. It chooses nothing: the same draft gives the same test.

mod names;
mod request;
mod values;
mod variables;

use trace_core::values::redact;
use values::Definer;
pub(crate) use variables::Variables;
use xxhash_rust::xxh3::xxh3_64;

use crate::Learned;
use crate::assert::Asserter;
use crate::decision::Ruling;
use crate::parameterise::{Draft, Piece};
use crate::plan::{BodyKind, Role, Step, Test, Text};
use crate::privacy::Privacy;
use crate::trace::{Standing, Trace};

/// Holds back a request to `/` until its variable is set. The server need not know it.
const TARGET_HEADER: &str = "X-Regkit-Target";

pub(crate) struct Lowered {
    pub(crate) test: Test,
    /// The recorded text of each private value, by its key.
    pub(crate) private: Vec<(String, String)>,
    /// Those about its assertions.
    pub(crate) rulings: Vec<Ruling>,
}

/// What the test does in a few words, and then `tag`, which tells it from others that do the same.
pub(crate) fn test_id(trace: &Trace<'_>, tag: &str) -> String {
    match names::joined(&names::title(&trace.calls), usize::MAX, "-") {
        words if words.is_empty() => format!("test-{tag}"),
        words => format!("{words}-{tag}"),
    }
}

pub(crate) fn lower(
    id: String,
    draft: &Draft<'_>,
    variables: &Variables,
    privacy: &Privacy,
    learned: &Learned,
    mut asserter: Asserter<'_>,
) -> Lowered {
    let mut definer =
        Definer::new(draft, variables, privacy, learned, (xxh3_64(id.as_bytes()) % 9000) as usize);
    let mut test = Test::default();
    for (number, (call, planned)) in draft.trace.calls.iter().zip(&draft.calls).enumerate() {
        let texts =
            planned.values.iter().map(|pieces| (!pieces.is_empty()).then(|| definer.text(pieces)));
        let (sent, mut step): (Vec<Option<Text>>, _) = (texts.collect(), Step::default());
        step.request = request::write(call, &sent, &mut definer);
        if let Some(piece) = &planned.missing_body {
            step.request.body = Some((BodyKind::Text, definer.text(std::slice::from_ref(piece))));
        }
        if let Some(symbol) = &planned.root_target {
            step.request.headers.push((TARGET_HEADER.into(), definer.symbol(symbol)));
        }
        step.name = redact(call.activity).into();
        step.role = match call.standing {
            Standing::SetUp => Role::SetUp,
            Standing::ReadBack { .. } => Role::ReadBack,
            Standing::Teardown => Role::Teardown,
            _ => Role::Main,
        };
        step.poll_seconds = asserter.poll_seconds(number);
        step.checks = asserter
            .checks(number, &sent, |value| planned.values[value].iter().all(Piece::is_fixed));
        test.steps.push(step);
    }
    test.steps
        .iter_mut()
        .zip(definer.captures)
        .for_each(|(step, captures)| step.captures = captures);
    (test.id, test.name) = (id, names::title(&draft.trace.calls));
    (test.keeps_cookies, test.definitions) = (draft.trace.keeps_cookies, definer.definitions);
    let private = definer.private.into_iter().map(|(name, text)| (test.private_key(&name), text));
    Lowered { private: private.collect(), test, rulings: asserter.rulings }
}
