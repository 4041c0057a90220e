//! What is left for a person to do.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};

use regkit_page::{code_span, counted};
use serde::Serialize;

use super::{Definition, Need, Plan, Test, Variable};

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
    (Need::Body, "Write these bodies, which the log lacks", ""),
    (
        Need::Private,
        "Check these values, which may be private",
        "The secrets file has them as recorded. Without it, short ones start as stand-ins of the same shape, \
         and keys and documents are blank. List a harmless one under `public` in the settings.",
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
        let Self { tests, requests, variables, left_out, .. } = self;
        let percent = (100.0 * self.automatic_share()).floor();
        let (tests, requests) = (counted(tests, "test"), counted(requests, "request"));
        write!(
            f,
            "{tests} with {requests}; {percent}% of the changing values are automatic, leaving {} for a person",
            counted(variables, "variable")
        )?;
        if self.awaiting_targets > 0 {
            let tests = counted(self.awaiting_targets, "test");
            write!(f, "; {tests} would change existing data, and cannot run until you name it")?;
        }
        if *left_out > 0 {
            write!(f, "; left out {} to other hosts", counted(left_out, "request"))?;
        }
        Ok(())
    }
}

impl Plan {
    /// The plan in figures.
    pub fn summary(&self) -> Summary {
        let steps = self.tests.iter().flat_map(|test| &test.steps);
        let definitions = self.tests.iter().flat_map(|test| test.definitions.values());
        let generated = definitions
            .filter(|definition| {
                !matches!(definition, Definition::Variable | Definition::Basic(..))
            })
            .count();
        let needed = || self.variables.iter().filter(|variable| !variable.has_stand_in());
        let targets: BTreeSet<&String> = needed()
            .filter(|variable| variable.need == Need::Target)
            .map(|one| &one.name)
            .collect();
        let awaits_target =
            |test: &&Test| test.definitions.keys().any(|name| targets.contains(name));
        Summary {
            tests: self.tests.len(),
            requests: steps.clone().count(),
            automatic_values: generated + steps.map(|step| step.captures.len()).sum::<usize>(),
            manual_values: needed().map(|variable| variable.tests).sum(),
            variables: needed().count(),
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
        for (need, heading, advice) in SECTIONS {
            let mut by_place = BTreeMap::<&str, Vec<&Variable>>::new();
            for variable in self.variables.iter().filter(|variable| variable.need == need) {
                by_place.entry(&variable.first_use).or_default().push(variable);
            }
            let item = |(place, variables): (&str, Vec<&Variable>)| {
                let named = variables.iter().map(|variable| {
                    format!("{} ({})", code_span(&variable.name), counted(variable.tests, "test"))
                });
                format!("{}: {}", code_span(place), named.collect::<Vec<_>>().join(", "))
            };
            let has_advice = !by_place.is_empty() && !advice.is_empty();
            list(&mut text, heading, by_place.into_iter().map(item));
            if has_advice {
                let _ = writeln!(text, "\n{advice}");
            }
        }
        list(
            &mut text,
            "Look at these",
            self.notes.iter().map(|(note, times)| format!("{} ({times}×)", code_span(note))),
        );
        list(
            &mut text,
            "Requests to these hosts are left out",
            self.other_hosts.iter().map(|(host, times)| format!("{} ({times}×)", code_span(host))),
        );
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
