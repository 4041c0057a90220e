//! The components that a run should test and cannot.

use foldhash::HashSet;

use super::layout::{Layout, Role};
use crate::resolve::Stack;
use crate::task::{Label, Task};

/// Those of one environment, whose tasks are `stages`.
pub(super) fn of(
    stack: &Stack,
    layout: &Layout<'_>,
    stages: &[Task],
    environment: &str,
) -> Vec<Label> {
    let is_test = |label: &&Label| label.stage.split('/').next() == Some("test");
    let labels = stages.iter().map(|task| &task.label);
    let tested: HashSet<_> = labels.filter(is_test).map(|label| &label.group).collect();
    let names = layout.entries.values().filter(|it| it.role == Role::Tested);
    let without_tests = names.map(|it| &it.component.name).filter(|name| !tested.contains(name));

    let incompatible = stack.incompatible.iter().map(|it| (&it.name, "test".to_owned()));
    // The older version that stands in has results under the plain name.
    let held_back = stack.held_back.iter().map(|it| (&it.name, format!("test of {}", it.usual)));
    let unfit = incompatible.chain(held_back).zip(stack.notes());
    let all =
        unfit.chain(without_tests.map(|it| ((it, "test".into()), format!("{it} has no tests."))));
    let label = |((name, stage), reason): ((&String, String), String)| Label {
        group: name.clone(),
        environment: environment.into(),
        stage,
        reason,
        ..Label::default()
    };
    all.map(label).collect()
}
