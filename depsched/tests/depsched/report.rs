use std::fs;
use std::thread::sleep;
use std::time::Duration;

use depsched::run::{Event, Run, Runner, State, Verdict};
use depsched::{Follow, Graph, Task, Tasks, report};

const MARKUP: &str = "<img src=x>";

#[test]
fn reports_hold_the_evidence_and_the_failing_log_as_text() {
    let folder = tempfile::tempdir().unwrap();
    let mut task = Task::new(MARKUP).running(format!(
        r#"echo '<testsuite><testcase name="sums"><failure message="off by one"/></testcase></testsuite>' >t.xml
        printf 'SF:mesh.c\nDA:1,1\nDA:2,0\nend_of_record\n' >c.info
        echo '{{"runs":[{{"results":[{{"ruleId":"R7","message":{{"text":"a leak"}}}}]}}]}}' >f.sarif
        yes filler | head -c 100000; printf '\033[31mlast words{MARKUP}'"#
    ));
    task.folder = Some(folder.path().join("[work]"));
    (task.reports.tests, task.reports.coverage) = (vec!["*.xml".into()], vec!["c.info".into()]);
    task.reports.findings.push("f.sarif".into());
    let tasks = Tasks::from_iter([task, Task::new("after").after([MARKUP])]);

    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    let watcher = |event: &Event, _: &Run| {
        if let Event::Closed = event {
            let exists = || folder.path().join("report.html").exists();
            (0..1000).take_while(|_| !exists()).for_each(|_| sleep(Duration::from_millis(10)));
            assert!(read("report.html").contains(r#"http-equiv="refresh""#));
        }
    };
    let run = Runner::default().observer(watcher).run_and_report(&tasks, &folder).unwrap();
    assert_eq!(
        (run.tasks[0].state, run.tasks[0].explanation()),
        (State::Failed, "the test sums failed".into())
    );

    let page = read("report.html");
    for words in ["Run failed", "off by one", "a leak", "R7", "50% of 2", "last words"] {
        assert!(page.contains(words), "{words}");
    }
    assert!(
        !page.contains(MARKUP)
            && !page.contains("refresh")
            && !page.contains('\x1b')
            && page.len() < 50_000
    );
    assert_eq!(serde_json::from_str::<Run>(&read("report.json")).unwrap().tasks, run.tasks);
    let junit =
        regkit_results::read_report(read("junit.xml").as_bytes(), &Default::default()).unwrap();
    assert_eq!((junit.count(Verdict::Failed), junit.count(Verdict::Skipped)), (2, 1));
}

#[test]
fn a_report_that_was_promised_and_not_written_fails_its_task() {
    let mut task = Task::new("a").running("true");
    task.reports.tests.push("*.xml".into());
    let run = crate::run::run_in(&tempfile::tempdir().unwrap(), Runner::default(), [task]);
    assert_eq!(run.tasks[0].explanation(), "the command wrote no report that matches *.xml");
}

#[test]
fn a_large_impact_is_drawn_in_part_and_listed_whole() {
    let graph = Graph::from_needs((0..300).map(|n| (format!("user{n}"), MARKUP.to_owned())));
    let page = report::impact_page(&graph.impact([MARKUP], Follow::All).unwrap(), &[]);
    assert_eq!(page.matches("data-node").count(), 80);
    assert!(page.contains("user299") && !page.contains(MARKUP));
}
