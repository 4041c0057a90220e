use std::net::TcpListener;
use std::process::{Child, Command};
use std::{fs, thread};

use serde_json::{Value, json};

use crate::{Place, ids_where, succeed, wait_until};

const RUN: &str = "run tasks.json --slurm --workers 8 --out out%j";
const UNTIL_GO: &str = "echo $SLURM_JOB_ID >>jobs; until test -e go; do sleep 0.1; done";

struct Cluster(Place);

impl Cluster {
    fn start() -> Self {
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let ports = listeners.map(|listener| listener.local_addr().unwrap().port().to_string());
        let cluster = Self(Place::new());
        succeed(cluster.script("start").args(ports));
        cluster
    }

    fn script(&self, action: &str) -> Command {
        let mut command =
            Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/program/cluster.sh"));
        command.arg(action).arg(self.0.folder.path());
        command
    }

    fn client(&self, line: &str) -> String {
        succeed(Command::new("sh").args(["-c", line]).env("SLURM_CONF", self.0.path("slurm.conf")))
    }

    fn place(&self, tasks: Value) -> Place {
        let mut place = Place::new();
        place.variables.push(("SLURM_CONF", self.0.path("slurm.conf")));
        place.write("tasks.json", json!({"tasks": tasks}));
        place
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        _ = self.script("stop").output();
    }
}

/// Starts a run, and returns once its first job runs.
fn under_way(place: &Place) -> (Child, String) {
    let child = place.spawn(RUN);
    wait_until(|| place.read("jobs").ends_with('\n'));
    (child, place.read("jobs").trim().into())
}

fn kill(mut child: Child) {
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
#[ignore = "needs Slurm and Environment Modules"]
fn runs_on_a_real_cluster() {
    let cluster = Cluster::start();
    options_modules_and_values_reach_the_job(&cluster);
    thread::scope(|scope| {
        scope.spawn(|| each_kind_of_failure_is_named(&cluster));
        scope.spawn(|| a_live_job_is_not_submitted_twice_unless_it_has_changed(&cluster));
        scope.spawn(|| a_job_that_is_held_or_cancelled_from_outside_fails(&cluster));
    });
    a_forgotten_job_keeps_its_result(&cluster);
}

fn options_modules_and_values_reach_the_job(cluster: &Cluster) {
    let odd = "it's $(touch x)\n#SBATCH -n 64";
    let place = cluster.place(json!([{
        "id": "wide", "folder": "a folder", "env": {"ODD": odd, "MODULEPATH": cluster.0.path("modules")},
        "command": r#"srun printenv SLURMD_NODENAME >nodes; printf %s "$ODD$LOADED" >values
                      squeue -h -j $SLURM_JOB_ID -o '%P %a %l %k' >asked; echo to the log"#,
        "slurm": {"partition": "other", "account": "physics", "nodes": 2, "ranks": 4, "time": "7",
                  "options": ["--comment=hello"], "modules": ["mpi/4"]},
    }]));
    fs::create_dir_all(cluster.0.path("modules/mpi")).unwrap();
    cluster.0.write("modules/mpi/4", "#%Module\nsetenv LOADED !");
    place.text(RUN, 0);
    assert_eq!(["n1", "n2"].map(|node| place.read("a folder/nodes").matches(node).count()), [2, 2]);
    assert_eq!(place.read("a folder/values"), format!("{odd}!"));
    assert_eq!(place.read("a folder/asked"), "other physics 7:00 hello\n");
    assert!(place.read("out%j/logs/1-wide.log").contains("to the log"));
}

fn each_kind_of_failure_is_named(cluster: &Cluster) {
    let place = cluster.place(json!([
        {"id": "bad", "command": "exit 3"},
        {"id": "after", "needs": ["bad"], "command": "touch ran"},
        {"id": "huge", "command": "true", "slurm": {"ranks": 64}},
        {"id": "nowhere", "command": "true", "slurm": {"partition": "none"}},
        {"id": "unloaded", "command": "true", "slurm": {"modules": ["none"]}},
        {"id": "slow", "command": "sleep 40", "timeout": 1},
    ]));
    let text = place.text(RUN, 1);
    for words in [
        "bad: exit status 3",
        "(PartitionConfig), and would never start",
        "invalid partition",
        "slow: timed out",
        "5 failed, 1 skipped",
    ] {
        assert!(text.contains(words), "{text}");
    }
    assert!(
        !place.path("ran").exists()
            && !cluster.client("squeue -h -o %r").contains("PartitionConfig")
    );
}

fn a_live_job_is_not_submitted_twice_unless_it_has_changed(cluster: &Cluster) {
    let place = cluster.place(json!([{"id": "a", "command": UNTIL_GO}]));
    let (child, first) = under_way(&place);
    kill(child);
    assert!(place.text("run tasks.json --out out%j", 2).contains("\"slurm\" executor"));

    place.write("jobs", "");
    place.write(
        "tasks.json",
        json!({"tasks": [{"id": "a", "command": format!("{UNTIL_GO} # changed")}]}),
    );
    let (child, second) = under_way(&place);
    assert_eq!(cluster.client(&format!("squeue -h -t all -j {first} -o %T")), "CANCELLED\n");
    kill(child);

    let mut resumed = place.spawn(RUN);
    wait_until(|| place.read("out%j/journal.jsonl").contains(r#""kept":true"#));
    place.write("go", "");
    assert!(resumed.wait().unwrap().success());
    assert_eq!(place.read("jobs").trim(), second);
}

fn a_job_that_is_held_or_cancelled_from_outside_fails(cluster: &Cluster) {
    for (action, words) in [("scontrol requeuehold", "would never start"), ("scancel", "CANCELLED")]
    {
        let place = cluster
            .place(json!([{"id": "a", "command": UNTIL_GO, "slurm": {"options": ["--requeue"]}}]));
        let (mut child, job) = under_way(&place);
        cluster.client(&format!("{action} {job}"));
        assert_eq!(child.wait().unwrap().code(), Some(1));
        assert!(place.read("out%j/junit.xml").contains(words), "{}", place.read("out%j/junit.xml"));
    }
}

fn a_forgotten_job_keeps_its_result(cluster: &Cluster) {
    let place = cluster.place(json!([
        {"id": "bad", "command": format!("{UNTIL_GO}; exit 3")},
        {"id": "good", "command": UNTIL_GO},
        {"id": "after", "needs": ["bad"], "command": "touch ran"},
    ]));
    let (child, _) = under_way(&place);
    wait_until(|| place.read("jobs").lines().count() == 2);
    kill(child);
    place.write("go", "");
    wait_until(|| cluster.client("squeue -h").is_empty());
    succeed(&mut cluster.script("forget"));
    assert_eq!(cluster.client("squeue -h -t all"), "");

    let run = place.json(RUN, 1);
    assert_eq!(ids_where(&run, |task| task["state"] == "passed"), ["good"]);
    assert_eq!((place.read("jobs").lines().count(), place.path("ran").exists()), (2, false));
}
