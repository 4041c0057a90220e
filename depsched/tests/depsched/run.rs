use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use depsched::run::{
    Event, Executor, Failure, Job, Notice, Observer, Run, RunConfig, RunError, RunFolder, Runner,
    State,
};
use depsched::task::Baseline;
use depsched::{Task, Tasks};
use proptest::prelude::*;
use tempfile::{TempDir, tempdir};

fn config(workers: usize) -> RunConfig {
    let mut config = RunConfig::default();
    config.workers = workers;
    config
}

/// Runs the tasks in `folder`, with the run in its `out`.
pub(crate) fn run_in(
    folder: &TempDir,
    runner: Runner<'_>,
    tasks: impl IntoIterator<Item = Task>,
) -> Run {
    let mut tasks: Tasks = tasks.into_iter().collect();
    tasks.tasks.iter_mut().for_each(|task| task.folder = Some(folder.path().into()));
    runner.run(&tasks, folder.path().join("out")).unwrap()
}

fn states(run: &Run) -> Vec<State> {
    run.tasks.iter().map(|task| task.state).collect()
}

/// Ends jobs in an order and with results that the test draws, and checks each start.
struct Scripted {
    workers: usize,
    draws: std::vec::IntoIter<(usize, bool)>,
    live: Vec<(String, Task)>,
    passed: BTreeSet<String>,
}

impl Executor for Scripted {
    fn name(&self) -> &str {
        "scripted"
    }

    fn start(&mut self, job: Job<'_>) -> io::Result<()> {
        assert!(job.task.needs.iter().all(|need| self.passed.contains(need)));
        assert!(!self.passed.contains(&job.task.id));
        self.live.push((job.name.into(), job.task.clone()));
        assert!(self.live.len() <= self.workers);
        assert!(self.live.iter().map(|(_, task)| task.uses["cores"]).sum::<u32>() <= 4);
        Ok(())
    }

    fn wait(&mut self, _: Duration) -> io::Result<Vec<Notice>> {
        let (which, fails) = self.draws.next().unwrap_or_default();
        let (job, task) = self.live.remove(which % self.live.len());
        self.passed.extend((!fails).then_some(task.id));
        Ok(vec![Notice::Ended { job, failure: fails.then_some(Failure::Exit(1)) }])
    }

    fn cancel(&mut self, _: &str) -> io::Result<()> {
        Ok(())
    }
}

proptest! {
    #![proptest_config(crate::seeded(150))]

    #[test]
    fn limits_and_order_hold_whatever_fails_and_a_second_run_does_the_rest(
        mut tasks in crate::plan::tasks(14),
        workers in 1..5usize,
        retries in 0..2u32,
        draws in prop::collection::vec((0..4usize, prop::bool::weighted(0.3)), 0..30),
    ) {
        let folder = tempdir()?;
        tasks.tasks.iter_mut().for_each(|task| (task.command, task.retries) = (Some(":".into()), Some(retries)));
        let run_with = |draws: Vec<_>, passed| {
            let executor = Scripted { workers, draws: draws.into_iter(), live: Vec::new(), passed };
            Runner::new(config(workers)).policy(depsched::plan::CriticalPath).executor(executor).run(&tasks, &folder)
        };
        let run = run_with(draws, BTreeSet::new())?;
        for task in &run.tasks {
            let is_blocked = task.heading.needs.iter().any(|need| !run.task(need).unwrap().state.has_passed());
            let failures = task.attempts.iter().filter(|it| it.failure.is_some()).count() as u32;
            let expected = match failures {
                _ if is_blocked => State::Skipped,
                0 => State::Passed,
                _ if failures <= retries => State::Flaky,
                _ => State::Failed,
            };
            prop_assert_eq!(task.state, expected);
            prop_assert_eq!(task.cause.as_ref().map(|it| run.task(it).unwrap().state), is_blocked.then_some(State::Failed));
        }
        prop_assert_eq!(&RunFolder::new(folder.path()).read()?, &run);

        let passed = run.tasks.iter().filter(|it| it.state.has_passed()).map(|it| it.heading.id.clone());
        prop_assert!(run_with(Vec::new(), passed.collect())?.has_passed());
    }
}

/// Starts processes that ignore SIGTERM, leave the group and drop their variables.
const STUBBORN: &str = "trap '' TERM
    sleep 60 & echo $! >>pids
    (setsid sleep 60 & echo $! >>pids)
    env -i setsid sleep 60 & echo $! >>pids
    touch ready; wait";

fn assert_all_ended(folder: &Path) {
    let is_alive = |id: &str| {
        fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|it| !it.contains(") Z"))
    };
    let ids = fs::read_to_string(folder.join("pids")).unwrap();
    let ended = (0..500).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        !ids.lines().any(is_alive)
    });
    assert!(ended && ids.lines().count() > 0);
}

#[test]
#[cfg(target_os = "linux")]
fn cancelling_ends_the_whole_process_tree() {
    struct StopWhenReady<'p>(&'p Path);
    impl Observer for StopWhenReady<'_> {
        fn event(&mut self, _: &Event, _: &Run) {}
        fn tick(&mut self, _: &Run) -> ControlFlow<()> {
            if self.0.join("ready").exists() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        }
    }
    let folder = tempdir().unwrap();
    let runner = Runner::default().observer(StopWhenReady(folder.path()));
    let run =
        run_in(&folder, runner, [Task::new("a").running(STUBBORN), Task::new("b").after(["a"])]);
    assert_eq!(states(&run), [State::Cancelled; 2]);
    assert_all_ended(folder.path());
}

#[test]
fn a_time_out_fails_even_a_command_that_then_exits_well() {
    let mut task = Task::new("slow").running("trap 'exit 0' TERM; sleep 60 & wait");
    task.timeout = Some(0.2);
    let run = run_in(&tempdir().unwrap(), Runner::default(), [task]);
    assert_eq!(
        (run.tasks[0].state, run.tasks[0].explanation()),
        (State::Failed, "timed out".into())
    );
}

#[test]
fn a_child_that_keeps_the_output_open_does_not_hold_the_run() {
    let folder = tempdir().unwrap();
    let run =
        run_in(&folder, Runner::default(), [Task::new("a").running("sleep 600 & echo $! >pids")]);
    assert!(run.has_passed());
    assert_all_ended(folder.path());
}

#[test]
fn fail_fast_cancels_the_rest() {
    let mut config = config(2);
    config.fail_fast = true;
    let tasks = [("bad", "exit 1", 9.0), ("slow", "sleep 60", 8.0), ("later", "true", 1.0)];
    let tasks =
        tasks.map(|(id, command, duration)| Task::new(id).running(command).lasting(duration));
    let run = run_in(
        &tempdir().unwrap(),
        Runner::new(config).policy(depsched::plan::CriticalPath),
        tasks,
    );
    assert_eq!(states(&run), [State::Failed, State::Cancelled, State::Cancelled]);
}

#[test]
fn a_changed_command_or_input_runs_again_with_its_dependants_despite_a_torn_journal() {
    let folder = tempdir().unwrap();
    let path = |name| folder.path().join(name);
    let ran = |comment: &str, input: &str| {
        fs::write(path("input"), input).unwrap();
        fs::write(path("ran"), "").unwrap();
        let task = |id: &str| Task::new(id).running(format!("printf {id} >>ran"));
        let mut a = task("a");
        a.inputs.push("input".into());
        let b = task("b").running(format!("printf b >>ran #{comment}")).after(["a"]);
        assert!(run_in(&folder, Runner::default(), [a, b, task("c").after(["b"])]).has_passed());
        let journal = fs::read_to_string(path("out/journal.jsonl")).unwrap();
        fs::write(path("out/journal.jsonl"), journal + r#"{"at":1,"eve"#).unwrap();
        fs::read_to_string(path("ran")).unwrap()
    };
    assert_eq!(
        [ran("", ""), ran("", ""), ran("new", ""), ran("new", "new")],
        ["abc", "", "bc", "abc"]
    );
}

#[test]
fn durations_are_learned_from_other_runs() {
    let folder = tempdir().unwrap();
    let tasks = Tasks::from_iter([
        Task::new("quick").running("true"),
        Task::new("slow").running("sleep 0.5"),
    ]);
    let first_started = |name: &str| {
        let mut config = config(1);
        config.history = Some(folder.path().into());
        let run = Runner::new(config).run(&tasks, folder.path().join(name)).unwrap();
        run.tasks.into_iter().find(|task| task.attempts[0].job.ends_with("-1")).unwrap().heading.id
    };
    assert_eq!([first_started("one"), first_started("two")], ["quick", "slow"]);
}

#[test]
fn a_folder_is_never_shared_and_cleaning_spares_what_is_not_the_runs() {
    let folder = tempdir().unwrap();
    let out = RunFolder::new(folder.path().join("out"));
    let tasks = Tasks::from_iter([Task::new("../../a").running("true")]);
    let intruder = |event: &Event, _: &Run| {
        if let Event::Closed = event {
            assert!(matches!(Runner::default().run(&tasks, out.path()), Err(RunError::Busy(_))));
            assert!(out.is_busy() && matches!(out.remove(), Err(RunError::Busy(_))));
        }
    };
    assert!(Runner::default().observer(intruder).run(&tasks, out.path()).unwrap().has_passed());
    assert_eq!(RunFolder::list(&folder).unwrap(), std::slice::from_ref(&out));

    fs::write(out.path().join("notes.txt"), "mine").unwrap();
    out.remove().unwrap();
    assert_eq!(fs::read_dir(out.path()).unwrap().count(), 1);
    fs::create_dir(out.path().join("work")).unwrap();
    assert!(matches!(Runner::default().run(&tasks, out.path()), Err(RunError::Occupied(_))));
}

#[test]
fn a_newer_journal_is_refused_and_left_alone() {
    let folder = tempdir().unwrap();
    let newer = "{\"format\":\"depsched-journal\",\"version\":2}\n{\"new\"";
    fs::write(folder.path().join("journal.jsonl"), newer).unwrap();
    let error = Runner::default().run(&Tasks::default(), &folder).unwrap_err();
    assert!(error.to_string().contains("format 2"), "{error}");
    assert_eq!(fs::read_to_string(folder.path().join("journal.jsonl")).unwrap(), newer);
}

#[test]
fn a_baseline_fails_a_task_until_it_is_accepted_and_an_old_output_never_passes() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("expected"), "1\n").unwrap();
    let run = |command: &str| {
        let mut task = Task::new("a").running(command);
        task.baselines.push(Baseline::new("output", "expected"));
        run_in(&folder, Runner::default(), [task])
    };
    assert!(!run("echo 2 >output").has_passed());
    run("echo 2 >output").tasks[0].evidence.baselines[0].files.accept().unwrap();
    assert!(run("echo 2 >output").has_passed());
    assert!(run("true").tasks[0].explanation().starts_with("cannot open the output"));
}

#[test]
fn a_run_resumes_from_a_journal_that_was_cut_anywhere() {
    let folder = tempdir().unwrap();
    let tasks = || [Task::new("a").running("printf a >>ran"), Task::new("b").after(["a"])];
    run_in(&folder, Runner::default(), tasks());
    let [journal, ran] = ["out/journal.jsonl", "ran"].map(|name| folder.path().join(name));
    let whole = fs::read_to_string(&journal).unwrap();
    let ended = whole.find("ended").map(|at| at + whole[at..].find('\n').unwrap()).unwrap();
    for cut in (0..whole.len()).step_by(13).chain([ended, ended + 1]) {
        fs::write(&journal, &whole[..cut]).unwrap();
        fs::write(&ran, "").unwrap();
        assert!(run_in(&folder, Runner::default(), tasks()).has_passed());
        assert_eq!(fs::read_to_string(&ran).unwrap(), if cut > ended { "" } else { "a" });
    }
}

#[test]
fn a_foreign_journal_is_left_alone_with_or_without_a_line_end() {
    let folder = tempdir().unwrap();
    for text in ["{\"note\":1}", "{\"note\":1}\n"] {
        fs::write(folder.path().join("journal.jsonl"), text).unwrap();
        assert!(Runner::default().run(&Tasks::default(), &folder).is_err());
        assert_eq!(fs::read_to_string(folder.path().join("journal.jsonl")).unwrap(), text);
    }
}

#[test]
fn only_the_reports_that_an_attempt_wrote_count_however_soon_it_follows() {
    let report = |file: &str, body: &str| {
        format!(r#"echo '<testsuite><testcase name="t">{body}</testcase></testsuite>' >{file}"#)
    };
    let folder = tempdir().unwrap();
    for (command, state) in [
        (report("a.xml", "<failure/>"), State::Failed),
        (report("b.xml", ""), State::Passed),
        (report("b.xml", " "), State::Passed),
        ("true".into(), State::Failed),
    ] {
        let mut task = Task::new("a").running(command);
        task.reports.tests.push("*.xml".into());
        assert_eq!(states(&run_in(&folder, Runner::default(), [task])), [state]);
    }
}

#[test]
fn a_missing_input_fails_its_task_and_a_baseline_is_never_moved_aside() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("expected"), "1").unwrap();
    let [mut a, mut b] = ["a", "b"].map(|id| Task::new(id).running("true"));
    a.inputs.push("scr".into());
    b.baselines.push(Baseline::new("out/../expected", "expected"));
    let run = run_in(&folder, Runner::default(), [a, b]);
    assert!(run.tasks[0].explanation().ends_with("scr does not exist"));
    assert!(run.tasks[1].explanation().ends_with("is its own baseline"));
}
