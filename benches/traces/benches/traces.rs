//! Each stage of the main job, through the libraries.

use std::time::Duration;

use coverage::{Coverage, Report};
use criterion::{Criterion, Throughput};
use testgen_postman::{Planner, Postman};
use trace_core::cluster::Clusterer;
use trace_core::{Input, Log, Reader, VariantSet};

fn input(format: &str, events: usize, mean_steps: u32) -> Input {
    let mut bytes = Vec::new();
    traces_benches::write_log(format, events, mean_steps, &mut bytes).expect("a known format");
    Input::bytes(format, bytes)
}

fn read(input: Input) -> Log {
    Reader::default().read([input]).expect("a valid log")
}

fn reading(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("read");
    for (format, events) in
        [("jsonl", 500_000), ("access", 500_000), ("csv", 500_000), ("har", 100_000)]
    {
        let input = input(format, events, 9);
        group
            .throughput(Throughput::Elements(events as u64))
            .bench_function(format, |b| b.iter(|| read(input.clone())));
    }
}

fn analysis(criterion: &mut Criterion) {
    let log = read(input("csv", 1_200_000, 9));
    let first = |count: usize| {
        VariantSet::from_sequences(
            log.variants().variants()[..count].iter().map(|variant| log.variants().names(variant)),
        )
    };
    let (exact, usage, tests) = (first(20_000), first(50_000), first(20));
    let (save, sample) = (|| serde_json::to_vec(&usage).expect("plain data"), log.sample(500, 0));
    criterion.bench_function("detail of 500 sessions", |b| b.iter(|| log.recordings(&sample)));
    criterion.bench_function("save 50,000 variants", |b| b.iter(save));
    let saved = save();
    criterion.bench_function("load 50,000 variants", |b| {
        b.iter(|| serde_json::from_slice::<VariantSet>(&saved))
    });
    criterion.bench_function("cluster 20,000 variants", |b| {
        b.iter(|| Clusterer::default().cluster(&exact))
    });
    criterion.bench_function("cluster 50,000 variants", |b| {
        b.iter(|| Clusterer::default().cluster(&usage))
    });
    criterion.bench_function("measure 50,000 variants", |b| {
        b.iter(|| Coverage::new(&usage, &tests).levels())
    });
    let coverage = Coverage::new(&usage, &tests);
    criterion.bench_function("select from 50,000 variants", |b| b.iter(|| coverage.select()));
    let (selection, clustering) = (coverage.select(), Clusterer::default().cluster(&usage).ok());
    let mut report = Report::new(&coverage, &selection);
    report.clustering = clustering.as_ref();
    criterion.bench_function("report on 50,000 variants", |b| b.iter(|| report.html()));
}

fn planning(criterion: &mut Criterion) {
    for (name, events, mean_steps) in [
        ("10,000 sessions", 90_000, 9),
        ("a session of 2,000 steps", 2000, u32::MAX),
        ("a session of 20,000 steps", 20_000, u32::MAX),
    ] {
        let log = read(input("har", events, mean_steps));
        let sessions = log.recordings(&log.sample(10_000, 0)).expect("an unchanged log");
        criterion.bench_function(&format!("plan {name}"), |b| {
            b.iter(|| Planner::default().plan(&sessions))
        });
        let plan = Planner::default().plan(&sessions).expect("requests");
        criterion.bench_function(&format!("write {name}"), |b| {
            b.iter(|| Postman::default().collection(&plan))
        });
    }
}

fn main() {
    let quick = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1));
    let mut criterion = quick.configure_from_args();
    [reading, analysis, planning].iter().for_each(|stage| stage(&mut criterion));
    criterion.final_summary();
}
