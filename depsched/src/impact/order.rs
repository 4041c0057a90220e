//! The order in which affected components are tested.

use super::{Affected, Impact};
use crate::digraph::{Digraph, sorted};
use crate::graph::Component;
use crate::task::{Task, Tasks};
use crate::wording::abridged;

/// Components that are tested together: usually one, or else the members of a cycle.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Group<'i> {
    /// Never empty.
    pub members: Vec<Affected<'i>>,
    /// From 1; one more than the highest among the groups that it needs.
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
        let edges = self.edges_among_affected();
        let mut order: Vec<Group<'_>> = Vec::new();
        let mut group_of = vec![usize::MAX; edges.len()];
        // What to wait for in place of each group: itself if it is kept, or else what it waits for.
        let mut stand_ins: Vec<Vec<usize>> = Vec::new();
        let is_narrowed = self.left_out.contains(&true);
        let mut implied_at = vec![usize::MAX; edges.len()];
        for places in edges.groups() {
            let needed = places.iter().flat_map(|&place| edges.needs(place));
            let needs = needed.filter_map(|(needed, ())| stand_ins.get(group_of[needed]));
            let mut needs = sorted(needs.flatten().copied());
            if is_narrowed {
                drop_implied(&mut needs, &order, &mut implied_at, stand_ins.len());
            }
            places.iter().for_each(|&place| group_of[place] = stand_ins.len());

            let members = places.iter().filter_map(|&place| self.at(place));
            let members: Vec<_> = members.filter(|member| member.is_kept()).collect();
            if members.is_empty() {
                stand_ins.push(needs);
                continue;
            }
            stand_ins.push(vec![order.len()]);
            let level = 1 + needs.iter().map(|&need| order[need].level).max().unwrap_or(0);
            let cycle = (places.len() > 1).then(|| edges.cycle(&places)).flatten();
            let named =
                |chain: Vec<_>| chain.iter().map(|&n| &self.graph.components()[n]).collect();
            order.push(Group { members, level, needs, cycle: cycle.map(named) });
        }
        by_level(order)
    }

    /// One task for each group of the [`order`](Self::order), ready to plan. Its id is its
    /// members' ids, joined by ` + `, and its label has their names. Its duration is their sum, where all are known.
    pub fn tasks(&self, duration: impl Fn(&Component) -> Option<f64>) -> Tasks {
        let mut tasks: Vec<Task> = Vec::new();
        for group in self.order() {
            let members = || group.members.iter().map(|member| member.component());
            let ids: Vec<_> = members().map(|member| member.id.as_str()).collect();
            let mut task = Task::new(abridged(&ids, " + "));
            task.label.group = abridged(&group.members, " + ");
            task.needs = group.needs.iter().map(|&need| tasks[need].id.clone()).collect();
            task.duration = members().map(&duration).sum();
            tasks.push(task);
        }
        tasks.into_iter().collect()
    }

    fn edges_among_affected(&self) -> Digraph {
        let is_affected = |&place: &usize| self.last_steps[place].is_some();
        let mut edges = Vec::new();
        for user in (0..self.last_steps.len()).filter(is_affected) {
            let needs = self.graph.edges.needs(user).map(|(needed, _)| needed).filter(is_affected);
            edges.extend(needs.map(|needed| (user as u32, needed as u32, ())));
        }
        Digraph::new(self.last_steps.len(), &edges)
    }
}

/// Needs that pass through what was left out would pile up, so those that another of them needs
/// in turn are dropped. `implied_at` holds the last `round` in which a group was seen to be one.
fn drop_implied(
    needs: &mut Vec<usize>,
    order: &[Group<'_>],
    implied_at: &mut [usize],
    round: usize,
) {
    let implied = needs.iter().flat_map(|&need| &order[need].needs);
    implied.for_each(|&group| implied_at[group] = round);
    needs.retain(|&need| implied_at[need] != round);
}

fn by_level(order: Vec<Group<'_>>) -> Vec<Group<'_>> {
    let mut numbered: Vec<_> = order.into_iter().enumerate().collect();
    numbered.sort_by_key(|(_, group)| (group.level, group.members[0].place()));
    let mut moved_to = vec![0; numbered.len()];
    numbered.iter().enumerate().for_each(|(new, &(old, _))| moved_to[old] = new);
    let renumbered = numbered.into_iter().map(|(_, group)| Group {
        needs: sorted(group.needs.iter().map(|&need| moved_to[need])),
        ..group
    });
    renumbered.collect()
}
