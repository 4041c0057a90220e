use std::cell::Cell;
use std::ops::ControlFlow;

use hoeffding::prioritize::{HistoryError, HistoryStore, MemoryStore, Objective, Ranker, metric};

use super::{ranker, run, suite};

fn keeps_the_contract(history: &mut dyn HistoryStore) {
    let mut tests = suite(3);
    (tests[0].created, tests[0].estimate) = (Some(-5), Some(0.1));
    tests[1].columns.extend([("wmc".into(), 3.0), ("unknown".into(), f64::NAN)]);
    let mut first = run(0, 3, |test| test == 1);
    first.describe(&tests);
    first.started = Some(7);
    assert!(history.record(&first).unwrap());
    assert!(!history.record(&run(0, 3, |test| test == 1)).unwrap());
    assert!(matches!(history.record(&run(0, 9, |_| true)), Err(HistoryError::Conflict { .. })));
    assert_eq!((history.run(0).unwrap(), history.run(1).unwrap()), (Some(first), None));
    assert_eq!(history.columns().unwrap(), ["wmc".into()].into());

    // A ranker that goes from checkpoint to checkpoint ends as one that reads every run.
    let learned = |mut ranker: Ranker, history: &mut dyn HistoryStore| {
        let runs = Cell::new(0);
        let count = |_, _| {
            runs.set(runs.get() + 1);
            ControlFlow::Continue(())
        };
        ranker.sync(history, count).unwrap();
        (runs.get(), ranker.rank(&suite(9), Objective::Time).unwrap())
    };
    learned(ranker(), history);
    for id in 1..6 {
        history.record(&run(id, 3 + id, |test| test == id)).unwrap();
        assert_eq!(learned(ranker(), history).0, 1);
    }
    let (read, order) = learned(ranker(), history);
    assert_eq!(read, 0);
    let mut checkpoint = history.checkpoint().unwrap().unwrap();
    checkpoint[40] ^= 1;
    history.save_checkpoint(&checkpoint).unwrap();
    assert_eq!(learned(ranker(), history), (6, order));
    assert_eq!(learned(Ranker::new(metric::standard(["wmc"])).unwrap(), history).0, 6);
}

#[test]
fn memory_keeps_the_contract() {
    keeps_the_contract(&mut MemoryStore::default());
}

#[cfg(feature = "sqlite")]
mod sqlite {
    use std::fs;

    use hoeffding::prioritize::{SqliteStore, Verdict};

    use super::*;

    #[test]
    fn a_file_keeps_the_contract() {
        let folder = tempfile::tempdir().unwrap();
        keeps_the_contract(&mut SqliteStore::open(folder.path().join("h.db")).unwrap());
    }

    #[test]
    fn a_newer_damaged_or_foreign_file_is_refused_and_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("h.db");
        SqliteStore::open(&path).unwrap().record(&run(0, 500, |test| test == 1)).unwrap();
        let whole = fs::read(&path).unwrap();
        let patched =
            |place: usize| [&whole[..place], &[whole[place] ^ 2], &whole[place + 1..]].concat();
        let find =
            |bytes: &[u8]| whole.windows(bytes.len()).position(|window| window == bytes).unwrap();
        for (bytes, message) in [
            (patched(63), "has format 3"),
            (patched(71), "not a history"),
            (b"test,result\n".repeat(20), "not a history"),
            (whole[..whole.len() / 2].into(), "damaged"),
            (patched(find(b"t499")), "damaged"),
            (patched(find(&1.0_f64.to_le_bytes())), "damaged"),
        ] {
            fs::write(&path, &bytes).unwrap();
            let error = SqliteStore::open(&path).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
            assert!(fs::read(&path).unwrap() == bytes);
        }
    }

    /// This dump stands for what users have stored. Every later release must open it.
    #[test]
    fn format_1_still_opens() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("h.db");
        rusqlite::Connection::open(&path)
            .unwrap()
            .execute_batch(include_str!("../stored/history-1.sql"))
            .unwrap();
        let mut history = SqliteStore::open(&path).unwrap();
        let run = history.run(0).unwrap().unwrap();
        let verdicts: Vec<_> = run.results().iter().map(|result| result.verdict).collect();
        assert_eq!(verdicts, [Verdict::Skipped, Verdict::Passed, Verdict::Flaky, Verdict::Failed]);
        assert_eq!(
            (run.results()[3].seconds, run.results()[3].test.columns["wmc"]),
            (Some(2.5), 7.0)
        );

        let table = "test,result,seconds\na,blocked,\nb,passed,1\nc,flaky,1\nd,failed,2.5\n";
        let report =
            hoeffding::prioritize::results::read_report(table.as_bytes(), &Default::default());
        assert!(
            !history.record(&hoeffding::prioritize::Run::from_reports(&[report.unwrap()])).unwrap()
        );
    }
}
