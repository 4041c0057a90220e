use depsched::plan::{
    CriticalPath, EarlyFeedback, Levels, Plan, Policy, Problem, Schedule, Search, plan,
};
use depsched::{Task, Tasks};
use proptest::prelude::*;

const CORES: u32 = 4;

/// Needs always point to a lower number, so no cycle can arise.
pub(crate) fn tasks(most: usize) -> impl Strategy<Value = Tasks> {
    let one = (0..5u8, 0..=CORES, any::<u32>(), any::<u32>());
    prop::collection::vec(one, 0..=most).prop_map(|drawn| {
        let tasks = drawn.into_iter().enumerate().map(|(n, (duration, cores, a, b))| {
            let needs =
                (0..n).filter(|need| (a & b) >> (need % 32) & 1 == 1).map(|need| need.to_string());
            let mut task = Task::new(n.to_string()).lasting(duration.into()).after(needs);
            task.uses.insert("cores".into(), cores);
            task
        });
        let mut tasks: Tasks = tasks.collect();
        tasks.capacity.insert("cores".into(), CORES);
        tasks
    })
}

fn assert_valid(tasks: &Tasks, workers: usize, plan: &Plan) {
    assert_eq!(plan.schedule.len(), tasks.tasks.len());
    let slot = |id: &str| plan.schedule.iter().find(|slot| slot.id == id).unwrap();
    for task in &tasks.tasks {
        let own = slot(&task.id);
        assert!(own.end - own.start >= task.duration.unwrap() && own.worker < workers);
        assert!(task.needs.iter().all(|need| slot(need).end <= own.start));
        let at_start = |it: &&Task| (slot(&it.id).start..slot(&it.id).end).contains(&own.start);
        let running: Vec<_> = tasks.tasks.iter().filter(at_start).collect();
        assert!(running.iter().map(|it| it.uses["cores"]).sum::<u32>() <= CORES);
        assert!(running.iter().filter(|it| slot(&it.id).worker == own.worker).count() <= 1);
    }
}

/// Tries every whole start time of every task.
fn can_end_by(tasks: &[Task], ends: &mut Vec<usize>, free: &[(usize, u32)]) -> bool {
    let Some(task) = tasks.get(ends.len()) else { return true };
    let (duration, cores) = (task.duration.unwrap() as usize, task.uses["cores"]);
    let ready =
        task.needs.iter().map(|need| ends[need.parse::<usize>().unwrap()]).max().unwrap_or(0);
    (ready..(free.len() + 1).saturating_sub(duration)).any(|start| {
        let mut free = free.to_vec();
        let held = &mut free[start..start + duration];
        if held.iter().any(|&(workers, left)| workers == 0 || left < cores) {
            return false;
        }
        held.iter_mut().for_each(|it| *it = (it.0 - 1, it.1 - cores));
        ends.push(start + duration);
        let fits = can_end_by(tasks, ends, &free);
        ends.pop();
        fits
    })
}

/// Asks for the tasks in an order that ignores their needs.
struct Backwards;

impl Policy for Backwards {
    fn schedule(&self, problem: &Problem<'_>) -> Schedule {
        problem.place(|task| -(task as f64))
    }
}

proptest! {
    #![proptest_config(crate::seeded(150))]

    #[test]
    fn the_search_finds_what_brute_force_finds(tasks in tasks(6), workers in 1..4usize) {
        let optimum = |workers| {
            (0..).find(|&end| can_end_by(&tasks.tasks, &mut Vec::new(), &vec![(workers, CORES); end])).unwrap() as f64
        };
        let plan = plan(&tasks, workers, &Search::default())?;
        prop_assert_eq!(plan.makespan, optimum(workers));
        prop_assert_eq!(plan.one_more_worker_saves, plan.makespan - optimum(workers + 1));
    }

    #[test]
    fn dispatch_never_passes_over_a_task_that_could_start(mut tasks in tasks(25), workers in 1..6usize) {
        tasks.tasks.iter_mut().for_each(|task| task.duration = task.duration.map(|it| it + 1.0));
        let schedule = Problem::new(&tasks, workers)?.dispatch(|task| -(task as f64));
        let all = || tasks.tasks.iter().enumerate().map(|(n, task)| (n, task, schedule.span(n)));
        for (n, task, (start, _)) in all() {
            let ready = task.needs.iter().map(|need| schedule.span(need.parse().unwrap()).1).fold(0.0, f64::max);
            for now in (ready as u32..start as u32).map(f64::from) {
                let ahead: Vec<_> = all().filter(|&(m, _, (from, to))| now < to && (from < now || from == now && m > n)).collect();
                let cores: u32 = ahead.iter().map(|(_, it, _)| it.uses["cores"]).sum();
                prop_assert!(ahead.len() == workers || cores + task.uses["cores"] > CORES);
            }
        }
    }

    #[test]
    fn every_policy_is_valid_and_repeatable(mut tasks in tasks(25), workers in 1..6usize, unit in 0.01..3.0) {
        tasks.tasks.iter_mut().for_each(|task| task.duration = task.duration.map(|it| it * unit));
        let mut search = Search::default();
        search.effort = 0.001;
        let bound = Problem::new(&tasks, workers)?.lower_bound();
        let policies: [&dyn Policy; 6] =
            [&search, &CriticalPath, &Levels::Waiting, &Levels::Overlapping, &EarlyFeedback, &Backwards];
        for policy in policies {
            let made = plan(&tasks, workers, policy)?;
            assert_valid(&tasks, workers, &made);
            prop_assert!(bound <= made.makespan + 1e-9);
            prop_assert_eq!(made, plan(&tasks, workers, policy)?);
        }
    }
}

fn uneven() -> Tasks {
    Tasks::from_iter([
        Task::new("long").lasting(5.0),
        Task::new("short").lasting(1.0),
        Task::new("next").lasting(3.0).after(["short"]),
    ])
}

#[test]
fn the_level_method_waits_for_each_level() {
    let waiting = plan(&uneven(), 2, &Levels::Waiting).unwrap();
    assert_eq!((waiting.makespan, waiting.lower_bound), (8.0, 5.0));
    assert_eq!(waiting.critical_path, ["long"]);
    assert_eq!(plan(&uneven(), 2, &Levels::Overlapping).unwrap().makespan, 5.0);
}

#[test]
fn early_feedback_starts_with_what_a_likely_failure_needs() {
    let mut tasks = uneven();
    tasks.tasks[2].failure_chance = 0.4;
    let order = plan(&tasks, 1, &EarlyFeedback).unwrap().schedule.into_iter().map(|slot| slot.id);
    assert!(order.eq(["short", "next", "long"]));
}

#[test]
fn bad_tasks_are_refused_in_words_that_help() {
    for (tasks, words) in [
        (
            r#"{"id":"z"},{"id":"a","needs":["b","z"]},{"id":"b","needs":["c"]},{"id":"c","needs":["a"]}"#,
            "a -> b -> c -> a",
        ),
        (r#"{"id":"a","needs":["a"]}"#, "a -> a"),
        (r#"{"id":"mesh"},{"id":"b","needs":["mseh"]}"#, r#"did you mean "mesh"?"#),
        (r#"{"id":"a"},{"id":"a"}"#, "two tasks"),
        (r#"{"id":"a","uses":{"cores":3}}"#, "can never start"),
        (r#"{"id":"a","uses":{"core":1}}"#, r#"did you mean "cores"?"#),
        (r#"{"id":"a","duration":-1}"#, "duration must be"),
    ] {
        let tasks =
            serde_json::from_str(&format!(r#"{{"capacity":{{"cores":2}},"tasks":[{tasks}]}}"#));
        let error = plan(&tasks.unwrap(), 2, &Search::default()).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}
