//! What reading chose, and what it left out.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use crate::source::Position;
use crate::{Key, LeftOut, Lookup};

/// What was read and how. `Display` words it in a few lines.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Each log, in the order of reading.
    pub logs: Vec<LogSummary>,
    /// How many records are in no session, and why.
    pub left_out: BTreeMap<LeftOut, u64>,
    /// The first few records that could not be read.
    pub bad_lines: Vec<BadLine>,
    /// Why the export may lack records.
    pub incomplete: Vec<String>,
}

/// The choices for one log.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LogSummary {
    /// The log's name.
    pub name: String,
    /// Its format, in words.
    pub format: String,
    /// How many records it has, good and bad.
    pub records: u64,
    /// The field that orders events. Without one they keep the log's order.
    pub time: Option<String>,
    /// What names an activity.
    pub activity: Vec<Lookup>,
    /// The session keys.
    pub keys: Vec<Key>,
    /// The key for events that have no other.
    pub fallback: Option<Key>,
}

/// A record that could not be read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct BadLine {
    /// The log's name.
    pub log: String,
    /// Where it is.
    pub position: Position,
    /// What is wrong with it.
    pub reason: String,
    /// Its start, reduced to its shape: `x` and `X` for letters, and `0` for digits.
    pub excerpt: String,
}

impl LogSummary {
    fn choices(&self) -> String {
        let keys: Vec<String> = self.keys.iter().map(Key::to_string).collect();
        let mut text = match keys.join(", ").as_str() {
            "@file" => format!("{}; each file is one session", self.format),
            "" => format!("{}; sessions by the caller's key", self.format),
            keys => format!("{}; sessions by {keys}", self.format),
        };
        text.extend(self.fallback.iter().map(|fallback| format!(", else by {fallback}")));
        if !self.activity.is_empty() {
            let parts: Vec<String> = self.activity.iter().map(Lookup::to_string).collect();
            text += &format!("; activity from {}", parts.join(" and "));
        }
        text + &self
            .time
            .as_ref()
            .map_or("; in logged order".into(), |time| format!("; time from {time}"))
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = Vec::new();
        for alike in self.logs.chunk_by(|a, b| a.choices() == b.choices()) {
            let more = if alike.len() > 1 {
                format!(" and {} more", alike.len() - 1)
            } else {
                String::new()
            };
            lines.push(format!("{}{more}: {}", alike[0].name, alike[0].choices()));
        }
        if !self.left_out.is_empty() {
            let counts: Vec<String> =
                self.left_out.iter().map(|(why, count)| format!("{count} {why}")).collect();
            lines.push(format!("Left out: {}", counts.join(", ")));
        }
        lines.extend(
            self.bad_lines.iter().map(|bad| {
                format!("{}, {}: {}: {}", bad.log, bad.position, bad.reason, bad.excerpt)
            }),
        );
        lines.extend(self.incomplete.iter().map(|why| format!("Incomplete: {why}")));
        let lines: Vec<_> = lines.iter().map(|line| regkit_page::one_line(line)).collect();
        f.write_str(&lines.join("\n"))
    }
}
