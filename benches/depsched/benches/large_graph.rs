//! Impact, levels and a plan on 100,000 nodes and 1,000,000 edges. `peers/rustworkx_graph.py`
//! times rustworkx on a graph drawn in the same way.
#![allow(missing_docs, reason = "criterion's macros define public functions")]

use std::collections::BTreeSet;
use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use depsched::plan::{Search, plan};
use depsched::{Follow, Graph, Task, Tasks};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const NODES: usize = 100_000;
const EDGES: usize = 1_000_000;

fn large_graph(criterion: &mut Criterion) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut edges = BTreeSet::new();
    while edges.len() < EDGES {
        let user = random.random_range(1..NODES);
        edges.insert((user, random.random_range(0..user)));
    }
    let names: Vec<String> = (0..NODES).map(|node| node.to_string()).collect();
    let build = || Graph::from_needs(edges.iter().map(|&(a, b)| (&names[a], &names[b])));
    let graph = build();
    let task = |name| Task::new(name).lasting(random.random_range(1..=100).into());
    let mut tasks: Tasks = names.iter().map(task).collect();
    edges.iter().for_each(|&(user, needed)| tasks.tasks[user].needs.push(names[needed].clone()));

    let mut group = criterion.benchmark_group("large graph");
    group.sample_size(10).warm_up_time(Duration::from_millis(500));
    group.measurement_time(Duration::from_secs(2));
    group.bench_function("build", |bencher| bencher.iter(build));
    group.bench_function("impact", |bencher| {
        bencher.iter(|| graph.impact(["0"], Follow::All).map(|impact| impact.affected().count()));
    });
    group.bench_function("levels", |bencher| bencher.iter(|| graph.levels()));
    for workers in [16, 1000] {
        group.bench_function(format!("plan for {workers} workers"), |bencher| {
            bencher.iter(|| plan(&tasks, workers, &Search::default()));
        });
    }
}

criterion_group!(benches, large_graph);
criterion_main!(benches);
