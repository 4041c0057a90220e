//! A run's results as one value, with names replaced by their numbers.
//!
//! This layout is part of the stored format: a change to it needs a migration.

use serde::{Deserialize, Serialize};

use crate::prioritize::{Run, Test, TestResult, Verdict};

/// Names, numbered from 0.
pub(super) type Names = indexmap::IndexSet<String, foldhash::fast::RandomState>;

#[derive(Serialize, Deserialize)]
struct Packed {
    test: usize,
    verdict: Verdict,
    seconds: Option<f64>,
    created: Option<i64>,
    estimate: Option<f64>,
    columns: Vec<(usize, f64)>,
}

/// Adds the run's new names to `tests` and `columns`.
pub(super) fn pack(run: &Run, tests: &mut Names, columns: &mut Names) -> postcard::Result<Vec<u8>> {
    let number = |names: &mut Names, name: &String| {
        names.get_index_of(name).unwrap_or_else(|| names.insert_full(name.clone()).0)
    };
    let packed = run.results().iter().map(|TestResult { test, verdict, seconds }| Packed {
        test: number(tests, &test.id),
        verdict: *verdict,
        seconds: *seconds,
        created: test.created,
        estimate: test.estimate,
        columns: test.columns.iter().map(|(name, &value)| (number(columns, name), value)).collect(),
    });
    postcard::to_allocvec(&packed.collect::<Vec<_>>())
}

pub(super) fn unpack(bytes: &[u8], tests: &Names, columns: &Names) -> Option<Vec<TestResult>> {
    let named = |(number, value)| Some((columns.get_index(number)?.clone(), value));
    let results = postcard::from_bytes::<Vec<Packed>>(bytes).ok()?.into_iter().map(|packed| {
        let Packed { test, verdict, seconds, created, estimate, columns } = packed;
        let columns = columns.into_iter().map(named).collect::<Option<_>>()?;
        let test = Test { created, estimate, columns, ..Test::new(tests.get_index(test)?) };
        Some(TestResult { test, verdict, seconds })
    });
    results.collect()
}
