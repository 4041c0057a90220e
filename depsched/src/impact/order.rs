//! The order in which affected components are tested.

use super::{Affected, Impact};
use crate::digraph::{Digraph, sorted};
use crate::graph::Component;
use crate::task::{Task, Tasks};
use crate::wording::abridged;

/// So many needs are handed on through a component that was left out. Handing on more would make
/// an order grow with the square of the graph.
const MOST_HANDED_ON: usize = 32;

/// Components that are tested together: usually one, or else the members of a cycle.
///
/// A group without members is a *junction*: a component that a narrowing has left out, and that
/// stays in the order because later groups wait through it for more than 32 others.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Group<'i> {
    /// The id of its first member, or of the component that a junction stands for.
    pub id: &'i str,
    /// Empty only for a junction.
    pub members: Vec<Affected<'i>>,
    /// From 1; one more than the highest among the groups that it needs. A junction adds none.
    pub level: usize,
    /// The places in the order of the groups that it needs, directly or through components that
    /// were left out.
    pub needs: Vec<usize>,
    /// A cycle among the members, in which each needs the next and the last is the first again.
    pub cycle: Option<Vec<&'i Component>>,
}

impl Impact<'_> {
    /// The affected components by level, each after all that it needs.
    pub fn order(&self) -> Vec<Group<'_>> {
        let edges = self.edges_behind_kept();
        let components = self.graph.components();
        let mut order: Vec<Group<'_>> = Vec::new();
        let mut group_of = vec![usize::MAX; edges.len()];
        // What to wait for in place of each group: itself, or else what it waits for.
        let mut stand_ins: Vec<Vec<usize>> = Vec::new();
        for places in edges.groups() {
            let needed = places.iter().flat_map(|&place| edges.needs(place));
            let needs = needed.filter_map(|(needed, ())| stand_ins.get(group_of[needed]));
            let needs = sorted(needs.flatten().copied());
            places.iter().for_each(|&place| group_of[place] = stand_ins.len());

            let members = places.iter().filter_map(|&place| self.at(place));
            let members: Vec<_> = members.filter(|member| member.is_kept()).collect();
            let is_tested = !members.is_empty();
            if !is_tested && needs.len() <= MOST_HANDED_ON {
                stand_ins.push(needs);
                continue;
            }
            stand_ins.push(vec![order.len()]);
            let id = &members.first().map_or(&components[places[0]], |it| it.component()).id;
            let below = needs.iter().map(|&need| order[need].level).max().unwrap_or(0);
            let cycle = (is_tested && places.len() > 1).then(|| edges.cycle(&places)).flatten();
            let cycle = cycle.map(|chain| chain.iter().map(|&place| &components[place]).collect());
            order.push(Group { id, members, level: below + usize::from(is_tested), needs, cycle });
        }
        by_level(order)
    }

    /// One task for each group of the [`order`](Self::order), ready to plan. Its id is its
    /// members' ids, joined by ` + `, and its label has their names. Its duration is their sum,
    /// where all are known, and so 0 for a junction.
    pub fn tasks(&self, duration: impl Fn(&Component) -> Option<f64>) -> Tasks {
        let mut tasks: Vec<Task> = Vec::new();
        for group in self.order() {
            let members = || group.members.iter().map(|member| member.component());
            let ids: Vec<_> = members().map(|member| member.id.as_str()).collect();
            let mut task = Task::new(abridged(&ids, " + "));
            task.label.group = abridged(&group.members, " + ");
            if ids.is_empty() {
                task.id = format!("{} (left out)", group.id);
            }
            task.needs = group.needs.iter().map(|&need| tasks[need].id.clone()).collect();
            task.duration = members().try_fold(0.0, |sum, it| Some(sum + duration(it)?));
            tasks.push(task);
        }
        tasks.into_iter().collect()
    }

    /// The edges among the kept components and the affected ones that they need.
    fn edges_behind_kept(&self) -> Digraph {
        let mut open: Vec<_> = self.affected().map(Affected::place).collect();
        let mut is_seen = vec![false; self.last_steps.len()];
        open.iter().for_each(|&place| is_seen[place] = true);
        let mut edges = Vec::new();
        while let Some(user) = open.pop() {
            let needs = self.graph.edges.needs(user).map(|(needed, _)| needed);
            for needed in needs.filter(|&needed| self.last_steps[needed].is_some()) {
                edges.push((user as u32, needed as u32, ()));
                open.extend((!std::mem::replace(&mut is_seen[needed], true)).then_some(needed));
            }
        }
        edges.reverse();
        Digraph::new(self.last_steps.len(), &edges)
    }
}

fn by_level(order: Vec<Group<'_>>) -> Vec<Group<'_>> {
    let mut numbered: Vec<_> = order.into_iter().enumerate().collect();
    // Junctions end their level, and keep their order since they may need each other.
    numbered.sort_by_cached_key(|(_, group)| {
        (group.level, group.members.first().map_or(usize::MAX, |first| first.place()))
    });
    let mut moved_to = vec![0; numbered.len()];
    numbered.iter().enumerate().for_each(|(new, &(old, _))| moved_to[old] = new);
    let renumbered = numbered.into_iter().map(|(_, group)| Group {
        needs: sorted(group.needs.iter().map(|&need| moved_to[need])),
        ..group
    });
    renumbered.collect()
}
