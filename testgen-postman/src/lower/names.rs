//! Names for tests and their values.

use foldhash::{HashMap, HashSet};
use trace_core::values;

use crate::trace::{Call, Standing};

const ACTIONS_NAMED: usize = 3;
const LONGEST_NAME: usize = 40;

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
        let mut stem = joined(wish, 4, "_");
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

/// The first words of a text that fit, in lower case and without anything but letters.
pub(super) fn joined(text: &str, most: usize, separator: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty());
    let mut length = 0;
    let fitting = words.take(most).take_while(|word| {
        length += word.len() + 1;
        length <= LONGEST_NAME
    });
    fitting.collect::<Vec<_>>().join(separator).to_ascii_lowercase()
}

/// The last few things that the calls do, such as `update order, delete order`. Writes say more
/// than reads, so they come first.
pub(super) fn title(calls: &[Call<'_>]) -> String {
    let recorded = || {
        calls
            .iter()
            .rev()
            .filter(|call| matches!(call.standing, Standing::Recorded | Standing::Assembled(_)))
    };
    let has_writes = recorded().any(|call| call.exchange.method != "GET");
    let mut actions: Vec<String> = Vec::new();
    for action in recorded().filter(|call| !has_writes || call.exchange.method != "GET").map(action)
    {
        if !actions.contains(&action) && actions.len() < ACTIONS_NAMED {
            actions.insert(0, action);
        }
    }
    actions.join(", ")
}

/// From the activity alone, since that is already safe to show.
fn action(call: &Call<'_>) -> String {
    let activity = values::redact(call.activity);
    let mut parts = activity.splitn(3, ' ');
    let (method, route) = (parts.next().unwrap_or(""), parts.next().unwrap_or(""));
    let plain = |text: &str| {
        let words =
            values::words(text).into_iter().filter(|word| word.chars().all(char::is_alphabetic));
        words.collect::<Vec<_>>().join(" ")
    };
    if let Some(operation) = parts.next() {
        return plain(operation);
    }
    let word =
        plain(route.rsplit('/').find(|part| !part.is_empty() && !part.contains('{')).unwrap_or(""));
    let (is_one, singular) = (route.ends_with('}'), values::singular(&word));
    let action = match method {
        "GET" if singular != word && !is_one => format!("list {word}"),
        "POST" if singular != word && !is_one => format!("create {singular}"),
        "PATCH" => format!("update {singular}"),
        _ => format!("{} {}", method.to_lowercase(), if is_one { singular } else { word }),
    };
    action.trim_end().into()
}
