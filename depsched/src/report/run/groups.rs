//! The middle level of a report: the tasks of one component in one environment.

use foldhash::HashMap;
use regkit_page::{Graph, Node};

use super::tone;
use crate::report::parts::{MOST_NODES, arrows};
use crate::run::{Coverage, Run, State, TaskRun};
use crate::task::Label;

/// Never empty. A task that is no stage is a group of its own.
pub(super) struct Group<'r> {
    pub(super) tasks: Vec<&'r TaskRun>,
}

/// The task's name within its group, if it is labelled as part of one.
pub(super) fn stage(task: &TaskRun) -> Option<&str> {
    let Label { group, stage, .. } = &task.heading.label;
    (!group.is_empty() && !stage.is_empty()).then_some(stage)
}

/// The gravest state first, and otherwise in the tasks' order.
pub(super) fn groups(run: &Run) -> Vec<Group<'_>> {
    let mut groups: Vec<Group<'_>> = Vec::new();
    let mut places = HashMap::default();
    for task in &run.tasks {
        let Label { group, environment, .. } = &task.heading.label;
        let key = (group, if stage(task).is_some() { environment } else { &task.heading.id });
        let place = *places.entry(key).or_insert(groups.len());
        if place == groups.len() {
            groups.push(Group { tasks: Vec::new() });
        }
        groups[place].tasks.push(task);
    }
    groups.sort_by_cached_key(Group::state);
    groups
}

impl Group<'_> {
    pub(super) fn label(&self) -> &Label {
        &self.tasks[0].heading.label
    }

    /// The component and its version, or a lone task's id.
    pub(super) fn name(&self) -> String {
        match self.label() {
            Label { group, .. } if group.is_empty() => self.tasks[0].heading.id.clone(),
            Label { group, version, .. } => format!("{group} {version}").trim_end().into(),
        }
    }

    pub(super) fn state(&self) -> State {
        self.tasks.iter().map(|task| task.state).min().unwrap_or_default()
    }

    pub(super) fn coverage(&self) -> Option<Coverage> {
        let mut parts = self.tasks.iter().filter_map(|task| task.evidence.coverage.as_ref());
        let mut all = parts.next()?.clone();
        parts.for_each(|part| all.merge(part));
        Some(all)
    }
}

/// Draws the first groups, which are those that matter most.
pub(super) fn picture(groups: &[Group<'_>]) -> Graph {
    // A fixed order keeps the nodes from moving about as their states change.
    let mut shown: Vec<_> = groups.iter().take(MOST_NODES).collect();
    shown.sort_by_key(|group| &group.tasks[0].heading.id);
    let tasks = || {
        shown
            .iter()
            .zip(0..)
            .flat_map(|(group, n)| group.tasks.iter().map(move |it| (&it.heading, n)))
    };
    let places: HashMap<_, usize> = tasks().map(|(task, place)| (&task.id, place)).collect();
    let pairs = tasks().flat_map(|(task, to)| {
        task.needs.iter().filter_map(|need| places.get(need)).map(move |&from| (from, to))
    });
    let node = |group: &&Group<'_>| Node {
        detail: format!("{} {}", group.label().environment, group.state()).trim_start().into(),
        tone: tone(group.state()),
        dashed: matches!(group.state(), State::Waiting | State::Skipped | State::Cancelled),
        ..Node::new(group.name())
    };
    Graph {
        nodes: shown.iter().map(node).collect(),
        edges: arrows(shown.len(), pairs),
        sideways: true,
    }
}
