//! Writing JUnit XML.

use std::io::{self, Write};

use crate::{TestCase, Verdict};

/// Writes cases as JUnit XML, in the dialect of Surefire that CI servers read.
///
/// Neighbouring cases with the same `suite` form one suite. A character that XML forbids, such as
/// a terminal's escape, becomes U+FFFD.
pub fn write_junit(output: impl Write, name: &str, cases: &[TestCase]) -> io::Result<()> {
    let mut output = io::BufWriter::new(output);
    writeln!(output, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(output, "<testsuites {}>", heading(name, cases))?;
    for suite in cases.chunk_by(|a, b| a.suite == b.suite) {
        writeln!(output, "  <testsuite {}>", heading(&suite[0].suite, suite))?;
        suite.iter().try_for_each(|case| write_case(&mut output, case))?;
        writeln!(output, "  </testsuite>")?;
    }
    writeln!(output, "</testsuites>")?;
    output.flush()
}

fn heading(name: &str, cases: &[TestCase]) -> String {
    let count = |verdict| cases.iter().filter(|case| case.verdict == verdict).count();
    format!(
        r#"name="{}" tests="{}" failures="{}" errors="0" skipped="{}" time="{:.3}""#,
        attribute(name),
        cases.len(),
        count(Verdict::Failed),
        count(Verdict::Skipped),
        cases.iter().filter_map(|case| case.seconds).fold(0.0, |sum, seconds| sum + seconds),
    )
}

fn write_case(output: &mut impl Write, case: &TestCase) -> io::Result<()> {
    let (class, name) = (attribute(&case.class), attribute(&case.name));
    write!(output, r#"    <testcase classname="{class}" name="{name}""#)?;
    if let Some(seconds) = case.seconds {
        write!(output, r#" time="{seconds:.3}""#)?;
    }
    let tag = match case.verdict {
        Verdict::Passed => return writeln!(output, "/>"),
        Verdict::Skipped => "skipped",
        Verdict::Flaky => "flakyFailure",
        Verdict::Failed => "failure",
    };
    let (message, detail) = (attribute(&case.message), text(&case.detail));
    writeln!(output, r#"><{tag} message="{message}">{detail}</{tag}></testcase>"#)
}

fn text(raw: &str) -> String {
    let is_forbidden =
        |c| matches!(c, '\0'..'\t' | '\x0b' | '\x0c' | '\x0e'..' ' | '\u{fffe}' | '\u{ffff}');
    quick_xml::escape::escape(raw.replace(is_forbidden, "\u{fffd}")).replace('\r', "&#13;")
}

/// Parsers turn a line break or a tab in an attribute into a space, unless it is a reference.
fn attribute(raw: &str) -> String {
    text(raw).replace('\n', "&#10;").replace('\t', "&#9;")
}
