use std::fs;

use super::*;

fn write(mut files: Files, kind: &str, path: &Path, contents: &str) -> Result<()> {
    files.add_as(kind, path, contents)?;
    files.commit()
}

fn plan(path: &Path, contents: &str) -> Result<()> {
    write(Files::without_inputs(), "plan", path, contents)
}

fn text(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

#[track_caller]
fn assert_refused(result: Result<()>, cause: &str) {
    let message = format!("{:#}", result.unwrap_err());
    assert!(message.contains(cause), "{message}");
}

#[test]
fn an_untouched_output_is_replaced_after_a_move_and_a_change_of_line_ends() {
    let folder = tempfile::tempdir().unwrap();
    let [here, there] = ["here", "there"].map(|name| folder.path().join(name));
    plan(&here.join("plan.csv"), "one\ntwo\n").unwrap();
    fs::rename(&here, &there).unwrap();
    fs::write(there.join("plan.csv"), "one\r\ntwo\r\n").unwrap();

    plan(&there.join("plan.csv"), "three").unwrap();
    assert_eq!(text(there.join("plan.csv")), "three");
    assert_eq!(fs::read_dir(there).unwrap().count(), 2, "the file and the ledger");
}

#[test]
fn a_refusal_leaves_every_earlier_file_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let [untouched, edited, foreign, model, new] =
        ["a", "b", "c", "d", "e"].map(|name| folder.path().join(name));
    plan(&untouched, "test,result\nlogin,\n").unwrap();
    plan(&edited, "test,result\nlogin,\n").unwrap();
    fs::write(&edited, "test,result\nlogin,failed\n").unwrap();
    fs::write(&foreign, "test,result,owner\n").unwrap();
    write(Files::without_inputs(), "model", &model, "test,result\n").unwrap();

    for (path, cause) in [
        (&edited, "was edited"),
        (&foreign, "did not write it"),
        (&model, "another output (model)"),
        (&untouched, "two outputs"),
        (&untouched.join("below-a-file"), "cannot write"),
        (&folder.path().join("new/../c"), "did not write it"),
    ] {
        let before = fs::read(path).ok();
        let mut files = Files::without_inputs();
        files.add_as("plan", &untouched, "new").unwrap();
        files.add_as("plan", &new, "new").unwrap();
        assert_refused(files.add_as("plan", path, "test,chance\n"), cause);
        drop(files);
        assert_eq!(fs::read(path).ok(), before);
        assert!(text(&untouched).starts_with("test") && !new.exists());
    }
}

#[cfg(unix)]
#[test]
fn an_input_is_refused_under_every_spelling() {
    use std::os::unix::fs::symlink;
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    plan(&at("in/list"), "input").unwrap();
    symlink("in/list", at("link")).unwrap();
    symlink("in", at("door")).unwrap();
    symlink("in/later", at("dangling")).unwrap();
    fs::hard_link(at("in/list"), at("hard")).unwrap();

    let spellings = ["in/list", "in/./list", "none/../in/list", "link", "door/list", "hard"];
    for (input, output) in spellings.into_iter().flat_map(|a| spellings.map(|b| (a, b))) {
        let files = Files::reading([at(input)]);
        assert_refused(write(files, "plan", &at(output), "new"), "also an input");
    }
    let files = Files::reading([at("in/later")]);
    assert_refused(write(files, "plan", &at("dangling"), "new"), "also an input");
    assert_eq!(text(at("in/list")), "input");
}

#[test]
fn in_a_folder_of_inputs_only_an_earlier_output_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let [log, out] = ["log.csv", "out.csv"].map(|name| folder.path().join(name));
    let files = || Files::reading([folder.path()]);
    fs::write(&log, "a,b\n1,2\n").unwrap();
    assert_refused(write(files(), "plan", &log, "a,b\n"), "folder of inputs");
    write(files(), "plan", &out, "first").unwrap();
    write(files(), "plan", &out, "second").unwrap();
}

#[test]
fn an_update_keeps_a_copy_only_of_what_a_person_wrote() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    let update = |kind, contents| {
        write(Files::without_inputs().updating("settings", [at("s")]), kind, &at("s"), contents)
    };
    fs::write(at("s"), "# why").unwrap();
    assert_refused(update("plan", "x"), "also an input");
    update("settings", "first").unwrap();
    update("settings", "second").unwrap();
    fs::write(at("s"), "# again").unwrap();
    update("settings", "third").unwrap();
    assert_eq!(["s", "s.bak", "s.2.bak"].map(|it| text(at(it))), ["third", "# why", "# again"]);
}

#[test]
fn an_unlisted_file_of_the_same_format_is_kept_beside_the_new_one() {
    let shell = format!("<!doctype html><html>{}", "<meta name>".repeat(20));
    for (old, new, resembles) in [
        ("test,chance\na,1\n", "test,chance\nb,2\n", true),
        ("test,chance\na,1\n", "test,chance,why\nb,2,new\n", false),
        (r#"{"version":1,"levels":1}"#, "{\n\"version\": 2, \"levels\": [\"a\"]}", true),
        (r#"{"info":{"name":"Mine"}}"#, r#"{"info":{"description":"Generated"}}"#, false),
        (&(shell.clone() + "old"), &(shell.clone() + "new"), true),
        ("<!doctype html><html><p>Mine", &shell, false),
        ("1,2\n", "3,4\n", false),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let [path, backup] = ["f", "f.bak"].map(|name| folder.path().join(name));
        fs::write(&path, old).unwrap();
        assert_eq!(plan(&path, new).is_ok(), resembles, "{old}");
        assert_eq!(text(if resembles { backup } else { path }), old);
    }
}

#[test]
fn an_unlisted_file_that_is_empty_or_the_same_needs_no_copy() {
    for old in ["", "1,2\n"] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("f");
        fs::write(&path, old).unwrap();
        plan(&path, "1,2\n").unwrap();
        assert!(text(&path) == "1,2\n" && !path.with_extension("bak").exists());
    }
}

#[test]
fn programs_that_share_a_folder_lose_none_of_its_entries() {
    let folder = tempfile::tempdir().unwrap();
    let paths: Vec<_> = (0..16).map(|part| folder.path().join(part.to_string())).collect();
    std::thread::scope(|scope| {
        paths.iter().for_each(|path| _ = scope.spawn(|| plan(path, "old").unwrap()));
    });
    paths.iter().for_each(|path| plan(path, "new").unwrap());
}

#[test]
fn a_library_may_replace_its_files_until_a_person_edits_one() {
    let folder = tempfile::tempdir().unwrap();
    let report = [folder.path().join("report.html")];
    let run = |contents: &str, is_killed: bool| {
        Files::without_inputs().delegate(&report, || {
            fs::write(&report[0], contents)?;
            ensure!(!is_killed, "killed");
            Ok(())
        })
    };
    run("first", false).unwrap();
    assert_refused(run("half", true), "killed");
    run("second", false).unwrap();
    fs::write(&report[0], "annotated").unwrap();
    assert_refused(run("third", false), "was edited");
    assert_eq!(text(&report[0]), "annotated");
}

#[cfg(unix)]
#[test]
fn a_link_is_written_through_and_a_special_file_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let [file, link, socket] = ["file", "link", "socket"].map(|name| folder.path().join(name));
    plan(&file, "old").unwrap();
    std::os::unix::fs::symlink(&file, &link).unwrap();
    std::os::unix::net::UnixListener::bind(&socket).unwrap();

    plan(&link, "new").unwrap();
    assert!(link.is_symlink() && text(&file) == "new");
    assert!(plan(&socket, "new").is_err() && !socket.is_file());
}

#[cfg(unix)]
#[test]
fn a_merged_file_keeps_its_edits_and_a_private_one_narrows_its_permissions() {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("secrets.json");
    let merge = |kind| {
        let mut files = Files::without_inputs();
        let append = |old: Option<&str>| Ok(format!("{}+", old.unwrap_or_default()));
        files.add_merged(kind, &path, Readers::Owner, append)?;
        files.commit()
    };
    merge("secrets").unwrap();
    fs::write(&path, "typed").unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o644)).unwrap();
    merge("secrets").unwrap();

    assert_eq!(text(&path), "typed+");
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    assert_refused(merge("environment"), "another output");
}
