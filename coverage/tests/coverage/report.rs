//! The page, as text and in a browser.

use std::process::Command;

use coverage::trace_core::cluster::{Clusterer, Cut};
use coverage::{Coverage, Report};

use crate::set;

const MARKUP: &str = "</script><img src=x onerror=\"document.title='hit'\">";

fn page() -> String {
    let usage = set([
        format!("open,{MARKUP},pay"),
        "open,pay".into(),
        "help,mail one@mail.example".into(),
        "help,GET /reset?token=hush".into(),
    ]);
    let tests = set(["open,pay"]);
    let coverage = Coverage::new(&usage, &tests);
    let (selection, clustering) =
        (coverage.select(), Clusterer::default().cut(Cut::Count(2)).cluster(&usage).unwrap());
    let mut report = Report::new(&coverage, &selection);
    report.clustering = Some(&clustering);
    report.html()
}

#[test]
fn the_page_draws_gaps_pink_and_dashed_and_holds_no_secret() {
    let page = page();
    assert!(page.contains("edge violet\"") && page.contains("edge pink dashed\""));
    assert!(["<img", "mail.example", "hush"].iter().all(|text| !page.contains(text)));
}

#[test]
#[ignore = "needs Chromium"]
fn in_a_browser_markup_stays_text_and_the_controls_work() {
    let drive = r##"<script type="module">
        const one = (selector) => document.querySelector(selector);
        const rows = () => [...document.querySelectorAll("#gaps tbody tr:not([hidden])")];
        const seen = [rows().length];
        one("[name=text]").value = "ONERROR pay";
        one("[name=text]").dispatchEvent(new Event("input", { bubbles: true }));
        seen.push(rows().length, rows()[0].textContent.includes("<img src=x"));
        one("[name=variant]").click();
        rows().forEach((row) => row.querySelector("input").click());
        document.querySelectorAll(".scenarios button")[2].click();
        const shown = [...document.querySelectorAll("figure")].map((figure) => Number(!figure.hidden)).join("");
        seen.push(rows().length, one("#picked input").value, shown, document.images.length, document.title);
        document.body.textContent = `RESULT ${seen.join("|")} END`;
    </script></body>"##;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("report.html");
    std::fs::write(&path, page().replace("</body>", drive)).unwrap();

    let mut chromium = Command::new("chromium");
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--dump-dom",
    ]);
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&path.metadata().unwrap()) == 0 {
        chromium.arg("--no-sandbox");
    }
    let output = chromium
        .arg(format!("--user-data-dir={}", folder.path().display()))
        .arg(&path)
        .output()
        .expect("chromium is installed");
    let dom = String::from_utf8_lossy(&output.stdout);
    let result = dom
        .rsplit_once("RESULT ")
        .and_then(|(_, rest)| rest.split_once(" END"))
        .map(|(result, _)| result);
    let id = coverage::trace_core::VariantId::of(["open", MARKUP, "pay"]);
    assert_eq!(result, Some(format!("8|1|true|2|--pick {id}|001|0|Usage coverage").as_str()));
}
