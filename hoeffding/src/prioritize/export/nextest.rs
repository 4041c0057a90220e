//! A plan as nextest's tool configuration.

use std::collections::BTreeMap;

use regkit_results::split_id;
use toml::Value;

use crate::prioritize::{Plan, Ranked};

/// nextest's priorities run from 100 down to −100. The highest is kept for unknown tests, and the
/// lowest for the remainder.
const LEVELS: usize = 199;
/// The remainder's group. A `default-filter` would need no flag, but it would replace the
/// project's own, and so run tests that the project keeps out.
const LATER: &str = "@tool:order:later";

pub(super) fn config(plan: &Plan) -> String {
    let mut config = format!("[test-groups]\n'{LATER}' = {{ max-threads = 'num-cpus' }}\n");
    let mut add = |filter: &str, priority: i32, more: &str| {
        config += "\n[[profile.default.overrides]]\n";
        config += &format!("filter = '{filter}'\npriority = {priority}\n{more}");
    };
    // The first places matter most, so groups start at one test and grow evenly from there.
    let spare = plan.selected.len().saturating_sub(LEVELS);
    let start =
        |level: usize| (level + spare * level * level / (LEVELS * LEVELS)).min(plan.selected.len());
    let groups = (0..LEVELS).map(|level| &plan.selected[start(level)..start(level + 1)]);
    for (group, priority) in groups.take_while(|group| !group.is_empty()).zip((-99..100).rev()) {
        add(&filter(group), priority, "");
    }
    add(&filter(&plan.remainder), -100, &format!("test-group = '{LATER}'\n"));
    // The first override that matches wins.
    add("all()", 100, "");
    config
}

/// Overrides that take the remainder out of each profile's default filter, if the project has groups.
pub(super) fn default_filters(plan: &Plan, own: &toml::Table) -> String {
    let profiles = || own.get("profile").and_then(Value::as_table).into_iter().flatten();
    let overrides = profiles().filter_map(|(_, profile)| profile.get("overrides")?.as_array());
    if plan.remainder.is_empty() || !overrides.flatten().any(|it| it.get("test-group").is_some()) {
        return String::new();
    }
    let own_filters =
        profiles().filter_map(|(name, it)| Some((&**name, it.get("default-filter")?.as_str()?)));
    let filters = BTreeMap::from_iter([("default", "all()")].into_iter().chain(own_filters));
    let remainder = filter(&plan.remainder);
    let narrowed = |(profile, own): (&str, &str)| {
        let [profile, narrowed] = [profile, &format!("({own}) & !({remainder})")].map(Value::from);
        format!(
            "\n[[profile.{profile}.overrides]]\nplatform = 'cfg(all())'\ndefault-filter = {narrowed}\n"
        )
    };
    filters.into_iter().map(narrowed).collect()
}

fn filter(tests: &[Ranked]) -> String {
    let mut by_binary = BTreeMap::<_, Vec<_>>::new();
    for (binary, name) in tests.iter().map(|ranked| split_id(&ranked.test.id)) {
        // An id without a binary is a test that has its binary's name.
        by_binary
            .entry(binary.unwrap_or(name))
            .or_default()
            .push(format!("test(={})", escape(name)));
    }
    let terms = by_binary
        .iter()
        .map(|(binary, tests)| format!("(binary_id(={}) & {})", escape(binary), any(tests)));
    any(&terms.collect::<Vec<_>>())
}

/// A balanced union, since nextest recurses once for each level.
fn any(terms: &[String]) -> String {
    match terms {
        [] => "none()".into(),
        [term] => term.clone(),
        _ => {
            let (first, second) = terms.split_at(terms.len() / 2);
            format!("({} | {})", any(first), any(second))
        }
    }
}

/// Leaves nothing that the filter language or a TOML literal would read as syntax.
fn escape(name: &str) -> String {
    let escape = |c: char| match c {
        '_' | ':' | '-' | '/' | '.' => c.to_string(),
        _ if c.is_alphanumeric() => c.to_string(),
        _ => c.escape_unicode().to_string(),
    };
    name.chars().map(escape).collect()
}
