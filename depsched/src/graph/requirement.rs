//! Which versions a dependant accepts.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use regex_lite::Regex;
use serde::{Deserialize, Serialize};

use super::version::{Part, Version, runs};

/// A range of versions, or a regular expression over them.
///
/// | Written | Admits |
/// |---|---|
/// | `*` | every version |
/// | `1.2`, `=1.2` | 1.2 and 1.2.0 |
/// | `1.2.*` | 1.2 and all that begin with it |
/// | `>=1.2, <2, !=1.5` | those that meet every bound; `<2` also shuts out `2.0-rc1` |
/// | `^1.2`, `~1.2` | from 1.2, below 2; from 1.2, below 1.3 |
/// | `1.2 \|\| >=3` | those that meet either side |
/// | `/1\.[23](\..*)?/` | those whose whole text matches |
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Requirement {
    /// Shared, since a graph may hold one requirement on many edges.
    written: Arc<(String, Rule)>,
}

#[derive(Debug, Clone)]
enum Rule {
    Pattern(Regex),
    AnyOf(Vec<Vec<Bound>>),
}

#[derive(Debug, Clone)]
enum Bound {
    Compare(Operator, Version),
    /// The version begins with these runs of digits or letters.
    Begins(Vec<String>),
}

#[derive(Debug, Clone, Copy)]
enum Operator {
    Below,
    AtMost,
    Equal,
    Unequal,
    AtLeast,
    Above,
}

/// Text that is neither a range nor a regular expression.
#[derive(Debug, Clone, thiserror::Error)]
#[error(
    "{text:?} is not a requirement: {problem}; write a range such as \">=1.2, <2\", \
     or a regular expression between slashes"
)]
#[non_exhaustive]
pub struct RequirementError {
    /// What was written.
    pub text: String,
    /// What is wrong with it.
    pub problem: String,
}

impl Requirement {
    /// Admits every version.
    pub fn any() -> Self {
        Self { written: Arc::new(("*".into(), Rule::AnyOf(vec![Vec::new()]))) }
    }

    /// Admits one version, whatever characters it has.
    pub fn exactly(version: &Version) -> Self {
        let bound = Bound::Compare(Operator::Equal, version.clone());
        Self { written: Arc::new((format!("={version}"), Rule::AnyOf(vec![vec![bound]]))) }
    }

    /// Whether the version meets the requirement.
    pub fn admits(&self, version: &Version) -> bool {
        match &self.written.1 {
            Rule::Pattern(pattern) => pattern.is_match(version.as_str()),
            Rule::AnyOf(ranges) => {
                ranges.iter().any(|range| range.iter().all(|bound| bound.admits(version)))
            }
        }
    }
}

impl Bound {
    fn admits(&self, version: &Version) -> bool {
        let (operator, bound) = match self {
            Self::Compare(operator, bound) => (operator, bound.parts()),
            Self::Begins(prefix) => {
                let padded =
                    runs(version.as_str()).into_iter().chain(std::iter::repeat("0".into()));
                let same =
                    |a: &str, b: &str| a.trim_start_matches('0') == b.trim_start_matches('0');
                return prefix.iter().zip(padded).all(|(wanted, run)| same(wanted, &run));
            }
        };
        let parts = version.parts();
        match operator {
            Operator::Below => {
                let rest = bound.strip_suffix(&[Part::End]).and_then(|b| parts.strip_prefix(b));
                parts < bound && !matches!(rest, Some([Part::Preview(_), ..]))
            }
            Operator::AtMost => parts <= bound,
            Operator::Equal => parts == bound,
            Operator::Unequal => parts != bound,
            Operator::AtLeast => parts >= bound,
            Operator::Above => parts > bound,
        }
    }
}

fn parse_rule(text: &str) -> Result<Rule, String> {
    if let Some(pattern) = text.strip_prefix('/') {
        let pattern = pattern.strip_suffix('/').ok_or("its closing slash is missing")?;
        let whole = Regex::new(pattern).and_then(|_| Regex::new(&format!("^(?:{pattern})$")));
        return whole.map(Rule::Pattern).map_err(|error| error.to_string());
    }
    text.split("||").map(parse_range).collect::<Result<_, _>>().map(Rule::AnyOf)
}

fn parse_range(text: &str) -> Result<Vec<Bound>, String> {
    let is_gap = |letter: char| letter == ',' || letter.is_whitespace();
    let mut rest = text.trim_matches(is_gap);
    let mut bounds = Vec::new();
    loop {
        let operand = rest.trim_start_matches(['<', '>', '=', '!', '^', '~']);
        let operator = &rest[..rest.len() - operand.len()];
        let operand = operand.trim_start();
        let (version, after) = operand.split_once(is_gap).unwrap_or((operand, ""));
        bounds.extend(parse_bound(operator, version)?);
        rest = after.trim_start_matches(is_gap);
        if rest.is_empty() {
            return Ok(bounds);
        }
    }
}

fn parse_bound<'t>(operator: &str, text: &'t str) -> Result<Vec<Bound>, String> {
    let shorter = |it: &&'t str| ["*", ".x", ".X"].iter().find_map(|end| it.strip_suffix(end));
    let stripped = |it: &&'t str| shorter(it).map(|rest| rest.trim_end_matches('.'));
    let wildcard = std::iter::successors(stripped(&text), stripped).last();
    let plain = wildcard.unwrap_or(text);
    if let Some(odd) = plain.chars().find(|&c| !c.is_alphanumeric() && !"._-+@/".contains(c)) {
        return Err(format!("{odd:?} cannot be part of a version"));
    }
    let mut runs = runs(plain);
    let compare = |operator| Bound::Compare(operator, plain.into());
    let operator = match operator {
        "" | "=" | "==" if wildcard.is_some() => return Ok(vec![Bound::Begins(runs)]),
        _ if wildcard.is_some() => return Err(format!("a wildcard cannot follow {operator}")),
        _ if runs.is_empty() => return Err("a version is missing".into()),
        "^" | "~" => {
            let first_not_zero = runs.iter().position(|run| run != "0").unwrap_or(runs.len());
            runs.truncate(if operator == "^" { first_not_zero + 1 } else { 2 });
            return Ok(vec![compare(Operator::AtLeast), Bound::Begins(runs)]);
        }
        "<" => Operator::Below,
        "<=" => Operator::AtMost,
        "" | "=" | "==" => Operator::Equal,
        "!=" => Operator::Unequal,
        ">=" => Operator::AtLeast,
        ">" => Operator::Above,
        _ => return Err(format!("{operator} is not an operator")),
    };
    Ok(vec![compare(operator)])
}

impl FromStr for Requirement {
    type Err = RequirementError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.to_owned().try_into()
    }
}

impl TryFrom<String> for Requirement {
    type Error = RequirementError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match parse_rule(text.trim()) {
            Ok(rule) => Ok(Self { written: Arc::new((text, rule)) }),
            Err(problem) => Err(RequirementError { text, problem }),
        }
    }
}

impl From<Requirement> for String {
    fn from(requirement: Requirement) -> Self {
        requirement.to_string()
    }
}

impl PartialEq for Requirement {
    fn eq(&self, other: &Self) -> bool {
        self.written.0 == other.written.0
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.written.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_admits_what_its_documentation_says() {
        for (text, admitted, refused) in [
            ("1.2", "1.2 1.2.0 v1.2", "1.2.1 1.20"),
            ("1.2.*", "1.2 1.2.9 1.2p1", "1.20 1.3"),
            ("1.X.x", "1 1.9.3", "2"),
            ("1.0.x", "1 1.0.3", "1.1"),
            (">= 1.2 <2, !=1.5", "1.2 1.10", "1.1 1.5.0 2 2.0-rc1 develop"),
            ("<2.0-rc2", "2.0-rc1", "2.0-rc2 2"),
            ("^1.2", "1.2 1.9", "1.1 2.0"),
            ("^0.2.3", "0.2.3 0.2.9", "0.3"),
            ("~1.2.3", "1.2.4", "1.3 1.2.2"),
            ("1.2 || >3", "1.2 3.1 develop", "2 3"),
            (r"/1\.[23]|main/", "1.2 main", "11.2 1.2.1 domain"),
        ] {
            let requirement: Requirement = text.parse().unwrap();
            let admits = |version: &str| requirement.admits(&version.into());
            assert!(admitted.split(' ').all(admits), "{text}");
            assert!(!refused.split(' ').any(admits), "{text}");
        }
    }

    #[test]
    fn a_mistake_is_refused_rather_than_taken_for_a_version() {
        for text in ["", ">=", "=>1", r"1\.[23]", "/(/", "/1", "1.2:1.4", "1 - 2", ">1.*", "1 ||"] {
            assert!(text.parse::<Requirement>().is_err(), "{text}");
        }
    }
}
