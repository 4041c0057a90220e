use std::collections::BTreeSet;
use std::fs;

use depsched::run::{Run, Runner};
use depsched::template::{Project, Selection};
use tempfile::TempDir;

/// app links to lib and zlib, and lib runs app in its tests.
fn project(manifest: &str, app: &str) -> (TempDir, Project) {
    let folder = tempfile::tempdir().unwrap();
    let app = format!("dependencies = {{ lib = '<2', zlib = '*' }}\n{app}");
    for (file, name, version, rest) in [
        ("app/component.toml", "app", "1", &*app),
        ("lib/component.toml", "lib", "1", "test_dependencies.app = '*'"),
        ("lib/2.component.toml", "lib", "2", ""),
        ("zlib/component.toml", "zlib", "1", ""),
    ] {
        fs::create_dir_all(folder.path().join(name)).unwrap();
        fs::write(
            folder.path().join(file),
            format!("name = '{name}'\nversion = '{version}'\n{rest}"),
        )
        .unwrap();
    }
    fs::write(folder.path().join("project.toml"), manifest).unwrap();
    let project = Project::open(&folder).unwrap();
    (folder, project)
}

fn run(folder: &TempDir, project: &Project, selection: &Selection) -> Run {
    let run = project.run(selection, Runner::default(), folder.path().join("out")).unwrap();
    assert!(run.has_passed(), "{run:#?}");
    run
}

fn with_stage(run: &Run, stage: &str) -> String {
    let labels =
        run.tasks.iter().map(|task| &task.heading.label).filter(|label| label.stage == stage);
    Vec::from_iter(labels.map(|label| label.group.as_str()).collect::<BTreeSet<_>>()).join(" ")
}

const INSTALLING: &str = r#"
    installed = "opt/{{name}}-{{version}}"
    stages.build.command = "for p in {{prefixes}}; do test -d \"$p\"; done; mkdir {{prefix}}"
    stages.test.command = "test -d {{prefix}}""#;

#[test]
fn unaffected_needs_are_built_untested_or_taken_as_installed() {
    let (folder, project) = project(INSTALLING, "");
    let stages = |selection: &Selection| {
        let run = run(&folder, &project, selection);
        [with_stage(&run, "build"), with_stage(&run, "test")]
    };
    let mut selection = Selection::changed(["lib"]);
    assert_eq!(stages(&selection), ["app lib zlib", "app lib"]);
    ["opt/zlib-1", "opt/lib-1"]
        .iter()
        .for_each(|it| fs::create_dir_all(folder.path().join(it)).unwrap());
    assert_eq!(stages(&selection), ["app lib", "app lib"]);
    selection.narrowing.skip.push("lib".into());
    assert_eq!(stages(&selection), ["app lib", "app"]);
}

#[test]
fn a_dependant_that_excludes_the_version_is_named_and_an_unknown_version_refused() {
    let (folder, project) = project(INSTALLING, "");
    let run = run(&folder, &project, &Selection::changed(["lib@2"]));
    assert_eq!(with_stage(&run, "test"), "lib");
    assert!(run.about["versions in default"].contains("app 1 needs lib <2 (app/component.toml)"));
    let error = project.tasks(&Selection::changed(["lib@3"]), "out").unwrap_err();
    assert_eq!(error.to_string(), "lib@3 has no descriptor, so it cannot be built; there is 1, 2");
}

#[test]
fn values_reach_the_shell_as_data() {
    let hostile = "a  b; $(touch x) `touch x` \"' * {{name}}\n\\";
    let manifest = r#"
        parameters = { text = "", list = [] }
        stages.test.command = '''
            # it's a comment
            printf '[%s]' {{text}} "<{{text}}>" {{list}} >seen
            cat >>seen <<END
{{text}}
END'''"#;
    let (folder, project) =
        project(manifest, &format!("parameters = {{ text = {hostile:?}, list = ['', 'p q', 3] }}"));
    run(&folder, &project, &Selection::changed(["app"]));
    let seen = fs::read_to_string(folder.path().join("out/work/default/app/seen")).unwrap();
    assert_eq!(seen, format!("[{hostile}][<{hostile}>][][p q][3]{hostile}\n"));
}

#[test]
fn every_problem_is_reported_before_anything_starts() {
    let manifest = r#"
        parameters.repository = "x"
        stages.checkout.command = "git clone {{repositry}}; echo '{{name}}'"
        stages.test = { command = "true", for_each = "cases" }
        stages.static = { command = "true", timeuot = 3 }
        stages.tset.command = "true""#;
    let (folder, project) = project(manifest, "");
    let out = folder.path().join("out");
    let error =
        project.run(&Selection::changed(["app"]), Runner::default(), &out).unwrap_err().to_string();
    for words in [
        r#"app/component.toml, stage checkout in default: there is no parameter "repositry"; did you mean "repository"?"#,
        "inside single quotes",
        r#"no parameter "cases""#,
        "unknown field `timeuot`",
        "stage tset",
    ] {
        assert!(error.contains(words), "{error}");
    }
    assert!(!out.exists());
}

#[test]
fn environments_templates_and_descriptors_layer_in_that_order() {
    let manifest = r#"
        environments = { gnu = { cc = "gcc", ranks = 2 }, intel = { cc = "icx", ranks = 4 } }
        stages.test = { command = "true", timeout = 1, retries = 1, env.CC = "{{cc}}" }
        templates.mpi.test = { timeout = 2, retries = 2, slurm.ranks = "{{ranks}}" }"#;
    let (_folder, project) = project(manifest, "template = 'mpi'\nstages.test.retries = 3");
    let tasks = project.tasks(&Selection::default(), "out").unwrap().tasks;
    let test = |id: &str| {
        let task = tasks.iter().find(|task| task.id == id).unwrap();
        (task.env["CC"].as_str(), task.timeout, task.retries, task.slurm.ranks)
    };
    assert_eq!(test("gnu/lib/test"), ("gcc", Some(1.0), Some(1), None));
    assert_eq!(test("intel/app/test"), ("icx", Some(2.0), Some(3), Some(4)));
}
