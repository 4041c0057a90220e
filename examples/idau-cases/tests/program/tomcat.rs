//! The published study: IDAU's pairs for Tomcat's manager, run against Debian's Tomcat.

use std::fs;
use std::path::Path;
use std::process::Command;

use idau::{Change, Matrix, Rule};
use testbed::{Server, agent};

const HOME: &str = "/usr/share/tomcat10";
/// `idau:idau-test`, an account of the test's own server.
const CREDENTIALS: &str = "Basic aWRhdTppZGF1LXRlc3Q=";
/// The manager's commands, by the label that the study gives them.
const LABELS: [(&str, &str); 4] = [
    ("C", "deploy serverinfo threaddump"),
    ("R", "list resources sessions findleaks vminfo"),
    ("U", "reload start stop"),
    ("D", "expire undeploy"),
];

fn study() -> Matrix {
    let rows = LABELS
        .iter()
        .flat_map(|&(op, commands)| commands.split(' ').map(move |it| (it, "war", op)));
    Matrix::from_rows(rows).unwrap()
}

fn start() -> Server {
    let server = Server::start(|base, port| {
        for folder in ["conf/Catalina/localhost", "temp", "webapps"] {
            fs::create_dir_all(base.join(folder))?;
        }
        for file in ["catalina.properties", "web.xml"] {
            fs::copy(Path::new(HOME).join("etc").join(file), base.join("conf").join(file))?;
        }
        for (file, text) in [
            (
                "server.xml",
                include_str!("server.xml").replace("{port}", &port.to_string()).as_str(),
            ),
            ("context.xml", r#"<Context><JarScanner scanClassPath="false"/></Context>"#),
            (
                "tomcat-users.xml",
                r#"<tomcat-users><user username="idau" password="idau-test" roles="manager-script"/></tomcat-users>"#,
            ),
            (
                "Catalina/localhost/manager.xml",
                r#"<Context docBase="/usr/share/tomcat10-admin/manager" privileged="true"/>"#,
            ),
        ] {
            fs::write(base.join("conf").join(file), text)?;
        }
        let mut command = Command::new(format!("{HOME}/bin/catalina.sh"));
        command.arg("run").env("CATALINA_HOME", HOME).env("CATALINA_BASE", base);
        command.env("CATALINA_OPTS", "-XX:TieredStopAtLevel=1");
        Ok(command)
    });
    server.expect("Tomcat is installed, as .ci/install/idau.sh does")
}

#[test]
fn the_published_table_gives_66_cases() {
    let matrix = study();
    let count = |rule| matrix.impact(&Change::everything(), rule).unwrap().cases().count();
    assert_eq!((count(Rule::PUBLISHED), count(Rule::PUBLISHED.without_self_pairs())), (66, 63));
}

#[test]
#[ignore = "needs Tomcat"]
fn two_of_the_66_pairs_fail() {
    let (server, client, application) = (start(), agent(), tempfile::tempdir().unwrap());
    fs::write(application.path().join("index.html"), "hello").unwrap();
    // The manager answers a failure with status 200 too, so the first line decides.
    let succeeds = |command: &str| {
        let request = client
            .get(format!("{}/manager/text/{command}", server.url))
            .header("Authorization", CREDENTIALS)
            .query_pairs([("path", "/a"), ("statusLine", "true"), ("idle", "0")])
            .query("war", format!("file:{}", application.path().display()));
        request.call().unwrap().body_mut().read_to_string().unwrap().starts_with("OK - ")
    };

    let matrix = study();
    let impact = matrix.impact(&Change::everything(), Rule::PUBLISHED).unwrap();
    let mut failed = Vec::new();
    for case in impact.cases() {
        let mut set_up = impact.explain(&case).unwrap().set_up;
        // The study labels two commands C that deploy nothing.
        if set_up.is_empty() && case.first != "deploy" {
            set_up.push("deploy");
        }
        assert!(set_up.into_iter().chain([case.first]).all(succeeds), "before {case}");
        if !succeeds(case.second) {
            failed.push((case.first, case.second));
        }
        succeeds("undeploy");
    }
    assert_eq!(failed, [("stop", "reload"), ("expire", "deploy")]);
}
