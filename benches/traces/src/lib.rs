//! Seeded logs of a project tracker's API, in several formats.

use std::io::{self, Write};

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde_json::json;

const AGENT: &str = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0";
const CONCURRENT: usize = 500;
/// Each operation's method and route, and the operations that may follow it.
const OPERATIONS: [(&str, &str, &[usize]); 12] = [
    ("POST", "/api/v1/projects", &[1, 2, 3, 3]),
    ("GET", "/api/v1/projects/{p}", &[2, 3, 9, 11]),
    ("GET", "/api/v1/projects/{p}/issues", &[2, 3, 4, 4]),
    ("POST", "/api/v1/projects/{p}/issues", &[3, 4, 5, 6, 2]),
    ("GET", "/api/v1/projects/{p}/issues/{i}", &[5, 6, 7, 8, 2]),
    ("PATCH", "/api/v1/projects/{p}/issues/{i}", &[4, 2, 6]),
    ("POST", "/api/v1/projects/{p}/issues/{i}/comments", &[7, 4, 6]),
    ("GET", "/api/v1/projects/{p}/issues/{i}/comments", &[6, 4, 2]),
    ("DELETE", "/api/v1/projects/{p}/issues/{i}", &[2, 1]),
    ("GET", "/api/v1/projects/{p}/members", &[10, 1]),
    ("POST", "/api/v1/projects/{p}/members", &[9, 1, 10]),
    ("GET", "/api/v1/search", &[1, 11, 4]),
];

struct Visitor {
    session: u128,
    operation: usize,
    project: u32,
    issue: u32,
}

/// Writes this many events as `jsonl`, `access`, `csv` or `har`. Sessions have `mean_steps` steps.
pub fn write_log(
    format: &str,
    events: usize,
    mean_steps: u32,
    out: &mut impl Write,
) -> io::Result<()> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let arrive = |random: &mut Xoshiro256PlusPlus| Visitor {
        session: random.random(),
        operation: 0,
        project: random.random_range(1..90_000),
        issue: 1,
    };
    let mut visitors: Vec<Visitor> = (0..CONCURRENT.min(1 + events / mean_steps as usize / 4))
        .map(|_| arrive(&mut random))
        .collect();
    match format {
        "csv" => writeln!(out, "time,session,method,path,status")?,
        "har" => write!(out, r#"{{"log": {{"version": "1.2", "entries": ["#)?,
        _ => {}
    }
    for event in 0..events {
        let turn = random.random_range(0..visitors.len());
        let visitor = &mut visitors[turn];
        let (method, route, next) = OPERATIONS[visitor.operation];
        visitor.issue += u32::from(visitor.operation == 3);
        let path = route
            .replace("{p}", &visitor.project.to_string())
            .replace("{i}", &visitor.issue.to_string());
        let (session, status) =
            (format!("{:032x}", visitor.session), if method == "POST" { 201 } else { 200 });
        let second = event / 100;
        let (day, clock) = (
            1 + second / 86_400,
            format!("{:02}:{:02}:{:02}", second / 3600 % 24, second / 60 % 60, second % 60),
        );
        let (time, client) = (
            format!("2026-01-{day:02}T{clock}.{:02}0Z", event % 100),
            format!("10.1.{}.{}", visitor.session as u8, turn % 256),
        );
        match format {
            "jsonl" => writeln!(
                out,
                r#"{{"ts":"{time}","session":"{session}","method":"{method}","path":"{path}","status":{status},"ip":"{client}","ua":"{AGENT}"}}"#
            ),
            "access" => writeln!(
                out,
                r#"{client} - {session} [{day:02}/Jan/2026:{clock} +0000] "{method} {path} HTTP/1.1" {status} 512 "-" "{AGENT}""#
            ),
            "csv" => writeln!(out, "{time},{session},{method},{path},{status}"),
            "har" => {
                let id = if visitor.operation < 2 { visitor.project } else { visitor.issue };
                let title = format!("note {}", event % 97);
                let body = if method.starts_with('P') {
                    json!({"title": title, "priority": event % 5}).to_string()
                } else {
                    String::new()
                };
                let answer = json!({"id": id, "title": title, "priority": event % 5, "state": "open", "labels": [], "owner": {"id": 7, "kind": "team"}, "updated_at": time});
                let pairs = |pairs: &[(&str, &str)]| {
                    pairs
                        .iter()
                        .map(|(name, value)| json!({"name": name, "value": value}))
                        .collect::<Vec<_>>()
                };
                let request = pairs(&[
                    ("User-Agent", AGENT),
                    ("Content-Type", "application/json"),
                    ("X-Session-Id", &session),
                    ("Authorization", &format!("Bearer key-{:012x}", turn * 7919)),
                ]);
                let entry = json!({
                    "startedDateTime": time,
                    "request": {"method": method, "url": format!("https://tracker.example{path}"), "headers": request, "postData": {"text": body}},
                    "response": {"status": status, "headers": pairs(&[("Content-Type", "application/json")]), "content": {"text": answer.to_string()}},
                });
                writeln!(out, "{}{entry}", if event > 0 { "," } else { "" })
            }
            _ => Err(io::Error::other("the formats are jsonl, access, csv and har")),
        }?;
        visitor.operation = next[random.random_range(0..next.len())];
        if random.random_ratio(1, mean_steps) {
            *visitor = arrive(&mut random);
        }
    }
    if format == "har" { write!(out, "]}}}}") } else { Ok(()) }
}
