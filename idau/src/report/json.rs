//! A report as one object.

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::Report;
use crate::{Case, Explanation};

#[derive(serde::Serialize)]
struct Entry<'a> {
    #[serde(flatten)]
    case: Case<'a>,
    #[serde(flatten)]
    explanation: Option<Explanation<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tested: Option<bool>,
}

/// Serialises what a function yields, without holding it.
struct Streamed<F>(F);

impl<F: Fn() -> I, I: Iterator<Item: Serialize>> Serialize for Streamed<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

impl Serialize for Report<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (impact, matrix) = (self.impact, self.impact.matrix());
        let entry = |case| Entry {
            case,
            explanation: impact.explain(&case),
            tested: self.is_tested(&case),
        };
        let mut object = serializer.serialize_map(None)?;
        object.serialize_entry("matrix", matrix)?;
        object.serialize_entry("cases", &Streamed(|| impact.cases().map(entry)))?;
        object.serialize_entry("incoming", &Streamed(|| impact.incoming().map(entry)))?;
        object.serialize_entry("why_empty", &impact.why_empty())?;
        object.serialize_entry("sequences", &self.sequences)?;
        object.serialize_entry("gaps", &matrix.gaps())?;
        object.serialize_entry("unclassified", matrix.unclassified())?;
        if let Some(tested) = self.tested {
            object.serialize_entry("unknown_steps", &Streamed(|| tested.unknown()))?;
        }
        object.end()
    }
}
