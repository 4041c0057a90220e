//! Names for tests and their values.

use foldhash::{HashMap, HashSet};

use crate::trace::{Call, Standing};

const ACTIONS_NAMED: usize = 3;

/// Hands out names that are safe in any script or template, each only once.
#[derive(Default)]
pub(super) struct Names {
    taken: HashSet<String>,
    /// The last number that each wish was given.
    counts: HashMap<String, usize>,
}

impl Names {
    pub(super) fn reserve(&mut self, name: &str) {
        self.taken.insert(name.into());
    }

    pub(super) fn fresh(&mut self, wish: &str) -> String {
        let words = wish.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty());
        let mut stem = words.take(4).collect::<Vec<_>>().join("_").to_ascii_lowercase();
        stem.truncate(40);
        if matches!(stem.as_str(), "" | "kit" | "constructor") {
            stem = "value".into();
        }
        let count = self.counts.entry(stem.clone()).or_default();
        loop {
            *count += 1;
            let name = if *count == 1 { stem.clone() } else { format!("{stem}_{count}") };
            if self.taken.insert(name.clone()) {
                return name;
            }
        }
    }
}

/// The last few things that the calls do, such as `update order, delete order`.
pub(crate) fn title(calls: &[Call<'_>]) -> String {
    let mut actions: Vec<String> = Vec::new();
    for action in calls.iter().rev().filter(|call| call.standing != Standing::SetUp).map(action) {
        if !actions.contains(&action) {
            actions.push(action);
        }
        if actions.len() == ACTIONS_NAMED {
            break;
        }
    }
    actions.reverse();
    actions.join(", ")
}

fn action(call: &Call<'_>) -> String {
    let (last, is_one) = call.route().last().unwrap_or(("", false));
    let word: String = trace_core::values::redact(last)
        .chars()
        .filter(|c| c.is_alphanumeric() || "-_.".contains(*c))
        .collect();
    let is_collection = trace_core::values::singular(&word) != word;
    let verb = match &*call.exchange.method {
        "GET" if is_collection && !is_one => "list",
        "POST" if is_collection && !is_one => {
            return format!("create {}", call.resource(usize::MAX));
        }
        "PATCH" => "update",
        method => &method.to_lowercase(),
    };
    format!("{verb} {}", if is_one { call.resource(usize::MAX) } else { word }).trim_end().into()
}
