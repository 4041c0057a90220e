use std::collections::BTreeSet;

use serde_json::Value;

use crate::{Place, ids_where};

fn components(run: &Value, test: impl Fn(&Value) -> bool) -> String {
    let names: BTreeSet<_> =
        ids_where(run, test).iter().filter_map(|id| id.split('/').nth(1)).collect();
    Vec::from_iter(names).join(" ")
}

fn is_test(task: &Value) -> bool {
    task["id"].as_str().unwrap().contains("/test/")
}

#[test]
#[ignore = "needs gcc, g++ and gfortran"]
fn a_drift_reruns_exactly_the_dependants_and_fails_the_solver() {
    let place = Place::with_stack();
    let all = place.json("run stack --out out", 0);
    assert_eq!(components(&all, is_test), "heat materials mesh quadrature solver table");
    assert!(place.read("out/report.html").contains("lines covered: 100%"));

    place.write(
        "stack/mesh/mesh.c",
        place.read("stack/mesh/mesh.c").replace("typedef double", "typedef float"),
    );
    let again = place.json("run stack --out out --env release", 1);
    assert_eq!(components(&again, |task| task["kept"] != true), "heat mesh quadrature solver");

    let run = place.json("run stack --out new --env debug --changed-file mesh/mesh.c", 1);
    assert_eq!(components(&run, is_test), "heat mesh quadrature solver");
    assert_eq!(components(&run, |task| task["state"] == "failed"), "solver");
    assert!(place.read("new/report.html").contains("column temperature"));

    assert_eq!(place.json("accept new", 0)["updated"].as_array().unwrap().len(), 2);
    place.text("run stack --out new --env debug --changed mesh@1.1-rc1", 0);
}
