//! Versions, which need not be semver.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Any text as a version, ordered as packagers expect.
///
/// ```
/// # use depsched::Version;
/// let rising = ["1.9", "1.10-rc.2", "1.10", "1.10a", "1.10p1", "1.10.1", "99", "develop"];
/// assert!(rising.map(Version::from).is_sorted());
/// ```
///
/// A requirement takes `1.0`, `1.0.0` and `v1` for the same version. As values they differ, and
/// are ordered by their text.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Version {
    parts: Vec<Part>,
    text: String,
}

/// The order of the variants is the order of versions.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Part {
    /// `alpha`, `rc` and the like, by how near they are to the release.
    Preview(u8),
    End,
    Word(String),
    Number(u128),
    /// A moving branch, which is newer than any release.
    Branch(usize),
}

const BRANCHES: [&str; 6] = ["stable", "trunk", "head", "master", "main", "develop"];

impl Version {
    /// The version as it was written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// False for a preview such as `2.0-rc1`, and for a branch such as `develop`.
    pub fn is_release(&self) -> bool {
        !self.parts.iter().any(|part| matches!(part, Part::Preview(_) | Part::Branch(_)))
    }

    pub(super) fn parts(&self) -> &[Part] {
        &self.parts
    }
}

/// Runs of digits and runs of letters, in lower case and without a leading `v`.
pub(super) fn runs(text: &str) -> Vec<String> {
    let letters: Vec<char> = text.to_lowercase().chars().collect();
    let class = |letter: &char| (letter.is_ascii_digit(), letter.is_alphabetic());
    let runs = letters.chunk_by(|a, b| class(a) == class(b));
    let mut runs: Vec<String> =
        runs.filter(|run| class(&run[0]) != (false, false)).map(String::from_iter).collect();
    if runs.len() > 1 && runs[0] == "v" {
        runs.remove(0);
    }
    runs
}

fn parts(text: &str) -> Vec<Part> {
    let runs = runs(text);
    let known = runs.iter().enumerate().map(|(place, run)| {
        // `3.3a` follows 3.3, while `3.3a1` is its first alpha.
        let numbered = runs.get(place + 1).is_some_and(|next| next.parse::<u128>().is_ok());
        match (run.as_str(), BRANCHES.iter().position(|branch| branch == run)) {
            (_, Some(rank)) if place == 0 => Part::Branch(rank),
            ("dev" | "develop" | "snapshot" | "nightly", _) => Part::Preview(0),
            ("alpha", _) => Part::Preview(1),
            ("a", _) if numbered => Part::Preview(1),
            ("beta", _) => Part::Preview(2),
            ("b", _) if numbered => Part::Preview(2),
            ("pre" | "preview", _) => Part::Preview(3),
            ("rc", _) => Part::Preview(4),
            _ => run.parse().map_or_else(|_| Part::Word(run.clone()), Part::Number),
        }
    });
    let mut parts = Vec::new();
    for part in known.chain([Part::End]) {
        let ends_numbers = !matches!(part, Part::Number(_));
        while ends_numbers && parts.len() > 1 && parts.last() == Some(&Part::Number(0)) {
            parts.pop();
        }
        parts.push(part);
    }
    parts
}

impl From<String> for Version {
    fn from(text: String) -> Self {
        Self { parts: parts(&text), text }
    }
}

impl From<&str> for Version {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<Version> for String {
    fn from(version: Version) -> Self {
        version.text
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_rise_as_packagers_expect() {
        for rising in [
            "1.1.1 1.1.1g 1.1.1w 1.1.2",
            "3.3a1 3.3b2 3.3rc1 3.3 3.3a 3.3.1",
            "9.5 9.5p1 9.5p2 9.5p10 9.6",
            "4.0.1.dev3 4.0.1 4.0.1.post1 4.0.2",
            "2022-rc.2 2022-rc.10 2022 2022.1",
            "0.0.0-alpha 0 0.0.1 0.1 v0.2 1.0-SNAPSHOT 1.0.0-RC1 1",
            "99.0 20240101 master main develop",
        ] {
            let versions: Vec<Version> = rising.split(' ').map(Version::from).collect();
            assert!(versions.is_sorted_by(|a, b| a.parts < b.parts), "{rising}");
        }
    }
}
