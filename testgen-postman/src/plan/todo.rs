//! What is left for a person to do, and what the planner decided.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use regkit_page::{code_span, counted};
use serde::Serialize;

use super::{Choice, Definition, Need, Plan, Test, Variable};

/// For each need, the heading of its list and the advice below it.
const SECTIONS: [(Need, &str, &str); 5] = [
    (Need::Credential, "Fill in these credentials", ""),
    (
        Need::Target,
        "Name what these requests may change or delete",
        "The tests did not create it, so each request waits for its variable. Where the place is a fixed \
         word of the route, set the variable to that word. If the server may be damaged, generate again \
         with `--disposable`. Where the client makes the values up, list the place under `unique` in the settings.",
    ),
    (
        Need::ExistingData,
        "Point these at data that the server has",
        "Harmless ones start as recorded, and the secrets file has the others. Where the client makes the \
         values up, list the place under `unique` in the settings instead.",
    ),
    (Need::Body, "Write these bodies, which the log lacks or has cut short", ""),
    (
        Need::Private,
        "Fill in these keys and documents, which may be private",
        "The secrets file has them as recorded. List a harmless one under `public` in the settings.",
    ),
];

/// A plan in figures. `Display` words them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// How many tests there are.
    pub tests: usize,
    /// How many requests they send.
    pub requests: usize,
    /// Values that are captured or generated, counted once in each test.
    pub automatic_values: usize,
    /// Values that come from a variable, counted once in each test.
    pub manual_values: usize,
    /// How many distinct variables those are.
    pub variables: usize,
    /// How many tests cannot run until a person names what they may change.
    pub awaiting_targets: usize,
    /// How many requests went to other hosts, and were left out.
    pub left_out: usize,
}

impl Summary {
    /// The share of the values that need nobody, from 0 to 1.
    pub fn automatic_share(&self) -> f64 {
        match self.automatic_values + self.manual_values {
            0 => 1.0,
            all => self.automatic_values as f64 / all as f64,
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent = (100.0 * self.automatic_share()).floor();
        let (tests, requests) = (counted(self.tests, "test"), counted(self.requests, "request"));
        let variables = counted(self.variables, "variable");
        write!(
            f,
            "{tests} with {requests}; {percent}% of the changing values are automatic, leaving {variables} for a person"
        )?;
        if self.awaiting_targets > 0 {
            let tests = counted(self.awaiting_targets, "test");
            write!(f, "; {tests} would change existing data, and cannot run until you name it")?;
        }
        if self.left_out > 0 {
            write!(f, "; left out {} to other hosts", counted(self.left_out, "request"))?;
        }
        Ok(())
    }
}

impl Plan {
    /// The plan in figures.
    pub fn summary(&self) -> Summary {
        let steps = self.tests.iter().flat_map(|test| &test.steps);
        let definitions = self.tests.iter().flat_map(|test| test.definitions.values());
        let generated =
            definitions.filter(|it| !matches!(it, Definition::Variable | Definition::Basic(..)));
        let targets =
            self.variables.iter().filter(|it| it.need == Need::Target && it.default.is_empty());
        let targets: foldhash::HashSet<&str> = targets.map(|variable| &*variable.name).collect();
        let awaits_target = |test: &&Test| test.variables().any(|name| targets.contains(name));
        Summary {
            tests: self.tests.len(),
            requests: steps.clone().count(),
            automatic_values: generated.count()
                + steps.map(|step| step.captures.len()).sum::<usize>(),
            manual_values: self.tests.iter().flat_map(Test::variables).count(),
            variables: self.variables.len(),
            awaiting_targets: self.tests.iter().filter(awaits_target).count(),
            left_out: self.other_hosts.values().sum(),
        }
    }

    /// Every value that needs a person, and whatever else to look at, as Markdown.
    pub fn todo(&self) -> String {
        let mut text = format!(
            "# To do\n\n{}.\n\n- [ ] Set `baseUrl` to a server for testing, with its base path if it has one.\n",
            self.summary()
        );
        let mut users = foldhash::HashMap::<&str, usize>::default();
        self.tests
            .iter()
            .flat_map(Test::variables)
            .for_each(|name| *users.entry(name).or_default() += 1);
        for (need, heading, advice) in SECTIONS {
            let mut by_place = BTreeMap::<&str, Vec<&Variable>>::new();
            for variable in self.variables.iter().filter(|variable| variable.need == need) {
                let place = Some(&*variable.first_use).filter(|place| !place.is_empty());
                by_place.entry(place.unwrap_or("your own tests")).or_default().push(variable);
            }
            let item = |(place, variables): (&&str, &Vec<&Variable>)| {
                let named = variables.iter().map(|variable| {
                    let tests = counted(users.get(&*variable.name).copied().unwrap_or(0), "test");
                    format!("{} ({tests})", code_span(&variable.name))
                });
                format!("{}: {}", code_span(place), named.collect::<Vec<_>>().join(", "))
            };
            list(&mut text, heading, by_place.iter().map(item));
            if !by_place.is_empty() && !advice.is_empty() {
                let _ = writeln!(text, "\n{advice}");
            }
        }
        let times = |(what, times): (&String, &usize)| format!("{} ({times}×)", code_span(what));
        list(&mut text, "Look at these", self.notes.iter().map(times));
        list(&mut text, "Requests to these hosts are left out", self.other_hosts.iter().map(times));
        text
    }

    /// The decisions about requests as Markdown, by activity.
    pub fn explanation(&self) -> String {
        let of_requests = self.decisions.iter().filter(|it| {
            !matches!(it.choice, Choice::Assert | Choice::ReadBack) && !it.uses.is_empty()
        });
        let mut decisions = Vec::from_iter(of_requests);
        decisions.sort_by_cached_key(|decision| decision.id());
        let mut text = String::from(
            "# Decisions\n\nEach line has a place, what became of its value, the rule that chose, and what lost. \
             To choose otherwise, name the place in the settings.\n",
        );
        for group in decisions.chunk_by(|a, b| a.subject.activity == b.subject.activity) {
            let _ = writeln!(text, "\n## {}\n", code_span(&group[0].subject.activity));
            for decision in group {
                let (place, choice) = (
                    code_span(&decision.subject.place.to_string()),
                    code_span(&decision.choice.to_string()),
                );
                let _ = write!(text, "- {place} is {choice} ({})", decision.rule);
                let lost = decision.alternatives.iter().filter(|it| **it != Choice::Recorded);
                text.extend(lost.map(|other| format!("; not {}", code_span(&other.to_string()))));
                text.push('\n');
            }
        }
        text
    }
}

fn list(text: &mut String, heading: &str, items: impl Iterator<Item = String>) {
    for (index, item) in items.enumerate() {
        if index == 0 {
            let _ = write!(text, "\n## {heading}\n\n");
        }
        let _ = writeln!(text, "- [ ] {item}");
    }
}
