//! Single rows through a tree, and a large suite through a history file.

use std::hint::black_box;

use criterion::{Criterion, Throughput};
use hoeffding::prioritize::{
    HistoryStore, Limits, Objective, Ranker, Run, SqliteStore, Test, TestResult, Verdict,
};
use hoeffding::{Example, HoeffdingTree, OnlineClassifier, Schema, TreeConfig};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const TESTS: usize = 100_000;
const RUNS: usize = 1000;

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    tree(&mut criterion);
    ranking(&mut criterion);
    criterion.final_summary();
}

fn tree(criterion: &mut Criterion) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let rows: Vec<[f64; 10]> = (0..100_000).map(|_| random.random()).collect();
    let learn = || {
        let mut tree = HoeffdingTree::new(Schema::numeric(10), TreeConfig::default()).unwrap();
        for row in &rows {
            tree.learn(Example::new(row, usize::from(row[0] + row[1] > row[2] + 0.5))).unwrap();
        }
        tree
    };
    let (tree, mut probabilities) = (learn(), Vec::new());
    let saved = serde_json::to_vec(&tree).unwrap();
    criterion.bench_function("tree/save", |b| b.iter(|| serde_json::to_vec(&tree)));
    criterion.bench_function("tree/load", |b| {
        b.iter(|| serde_json::from_slice::<HoeffdingTree>(&saved))
    });
    let mut group = criterion.benchmark_group("tree");
    group.throughput(Throughput::Elements(rows.len() as u64));
    group.bench_function("learn", |b| b.iter(learn));
    group.bench_function("predict", |b| {
        b.iter(|| rows.iter().try_for_each(|row| tree.predict(row, black_box(&mut probabilities))));
    });
}

/// Every run holds every test, so the history takes 1.6 GB and some minutes to build.
fn ranking(criterion: &mut Criterion) {
    let id =
        |test| format!("com.shop.module{}.Feature{}Test#checksCase{test}", test / 2000, test / 20);
    let tests: Vec<Test> = (0..TESTS).map(|test| Test::new(id(test))).collect();
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut run = |number: usize| {
        let results = tests.iter().enumerate().map(|(index, test)| {
            let fails = random.random_bool(if index % 500 == 0 { 0.1 } else { 0.0002 });
            let verdict = if fails { Verdict::Failed } else { Verdict::Passed };
            TestResult::new(&test.id, verdict, Some(0.01 * (1 + index % 97) as f64))
        });
        Run::new(number.to_string(), results)
    };
    let folder = tempfile::tempdir().unwrap();
    let open = || SqliteStore::open(folder.path().join("history.db")).unwrap();
    let mut is_built = false;
    criterion.bench_function("rank 100,000 tests after 1,000 runs", |b| {
        if !std::mem::replace(&mut is_built, true) {
            let mut history = open();
            (0..RUNS).for_each(|number| assert!(history.record(&run(number)).unwrap()));
            Ranker::open(&mut history).unwrap();
        }
        b.iter(|| {
            let order = Ranker::open(&mut open()).unwrap().rank(&tests, Objective::Time).unwrap();
            Limits::default().select(order)
        });
    });
}
