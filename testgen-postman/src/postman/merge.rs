//! Keeping what people typed into an environment when it is generated again.
//!
//! A merged environment lists a digest of each generated value under one further key, which
//! Postman and newman ignore. A value that no longer has its digest was typed by a person.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use xxhash_rust::xxh3::xxh3_64;

use super::pretty;

/// The two files keep their digests under different keys. Thus all the values of a secrets file
/// that somebody copied to `environment.json` count as theirs.
const DEFAULTS: &str = "_regkit_defaults";
const RECORDED: &str = "_regkit_recorded";

/// A file that should be merged is not a Postman environment.
#[derive(Debug, thiserror::Error)]
#[error("it is not a Postman environment ({0}); repair it, or move it away")]
pub struct MergeError(String);

/// Merges a newly generated `environment` into the `earlier` file, if there is one.
///
/// Values that a person typed are kept, and so are their own variables. The rest is replaced.
/// `secrets` is the same environment with the recorded values. Nothing is copied from it: it only
/// shows which values of a file from version 0.1.0 were recorded and not typed.
///
/// ```
/// let blank = r#"{"values": [{"key": "baseUrl", "value": ""}]}"#;
/// let typed = r#"{"values": [{"key": "baseUrl", "value": "http://localhost"}]}"#;
/// let merged = testgen_postman::merge_environment(blank, blank, Some(typed))?;
/// assert!(merged.contains("http://localhost"));
/// # Ok::<(), testgen_postman::MergeError>(())
/// ```
///
/// # Errors
///
/// If one of the texts is not a Postman environment.
pub fn merge_environment(
    environment: &str,
    secrets: &str,
    earlier: Option<&str>,
) -> Result<String, MergeError> {
    let mut earlier = earlier.map(Environment::parse).transpose()?.unwrap_or_default();
    if earlier.is_from_first_release() {
        // That release left credentials blank, and filled in all else as recorded.
        let secrets = Environment::parse(secrets)?;
        let recorded: BTreeSet<_> = secrets.values.iter().map(Variable::digest).collect();
        let generated =
            earlier.values.iter().filter(|it| !it.is_secret() && recorded.contains(&it.digest()));
        earlier.rest.insert(DEFAULTS.into(), digests(generated).into());
    }
    Ok(merge(Environment::parse(environment)?, earlier, DEFAULTS))
}

/// Like [`merge_environment`], for the environment with the recorded credentials.
///
/// # Errors
///
/// If one of the texts is not a Postman environment.
pub fn merge_secrets(secrets: &str, earlier: Option<&str>) -> Result<String, MergeError> {
    let earlier = earlier.map(Environment::parse).transpose()?.unwrap_or_default();
    Ok(merge(Environment::parse(secrets)?, earlier, RECORDED))
}

fn merge(fresh: Environment, mut earlier: Environment, digests_key: &str) -> String {
    let generated = earlier.rest.remove(digests_key).unwrap_or_default();
    let is_generated = |it: &Variable| generated[&it.key] == it.digest();
    let is_typed =
        |it: &Variable| !is_generated(it) && (it.value != "" || !generated[&it.key].is_null());
    let mut digests = digests(&fresh.values);
    let mut merged = Environment { rest: fresh.rest, values: Vec::new() };
    for new in fresh.values {
        let place = earlier.values.iter().position(|old| old.key == new.key);
        let Some(mut kept) = place.map(|place| earlier.values.remove(place)) else {
            merged.values.push(new);
            continue;
        };
        if is_typed(&kept) {
            // It stays the person's, even if a later recording happens to have the same value.
            digests[&kept.key] = generated[&kept.key].clone();
        } else {
            kept.value = new.value.clone();
        }
        if new.is_secret() {
            kept.rest.insert("type".into(), "secret".into());
        }
        merged.values.push(kept);
    }
    merged.values.extend(earlier.values.into_iter().filter(|old| !is_generated(old)));
    merged.rest.extend(earlier.rest);
    merged.rest.insert(digests_key.into(), digests.into());
    pretty(&merged)
}

fn digests<'a>(variables: impl IntoIterator<Item = &'a Variable>) -> Map<String, Value> {
    variables.into_iter().map(|it| (it.key.clone(), it.digest().into())).collect()
}

#[derive(Default, Serialize, Deserialize)]
struct Environment {
    #[serde(flatten)]
    rest: Map<String, Value>,
    values: Vec<Variable>,
}

impl Environment {
    fn parse(text: &str) -> Result<Self, MergeError> {
        // The parser's own message may quote a value, which may be a password.
        serde_json::from_str(text).map_err(|error| {
            MergeError(format!("line {}, column {}", error.line(), error.column()))
        })
    }

    /// An export from Postman has no digests either, but it has further keys.
    fn is_from_first_release(&self) -> bool {
        self.rest.len() == 2
            && ["_postman_variable_scope", "name"].iter().all(|key| self.rest.contains_key(*key))
    }
}

#[derive(Serialize, Deserialize)]
struct Variable {
    key: String,
    #[serde(default = "blank")]
    value: Value,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

fn blank() -> Value {
    "".into()
}

impl Variable {
    fn digest(&self) -> String {
        format!("{:016x}", xxh3_64(self.value.to_string().as_bytes()))
    }

    fn is_secret(&self) -> bool {
        self.rest.get("type").is_some_and(|kind| kind == "secret")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// As the emitter writes it. A key that starts with `pass` is a credential.
    fn generated(values: &[(&str, &str)]) -> String {
        let entry = |(key, value): &(&str, &str)| {
            let kind = if key.starts_with("pass") { "secret" } else { "default" };
            json!({"key": key, "value": value, "type": kind, "enabled": true})
        };
        let values: Vec<_> = values.iter().map(entry).collect();
        json!({"name": "Sessions", "values": values, "_postman_variable_scope": "environment"})
            .to_string()
    }

    fn typing(file: &str, values: &[(&str, &str)]) -> String {
        let mut file = Environment::parse(file).unwrap();
        for &(key, value) in values {
            match file.values.iter_mut().find(|it| it.key == key) {
                Some(variable) => variable.value = value.into(),
                None => file
                    .values
                    .extend(Environment::parse(&generated(&[(key, value)])).unwrap().values),
            }
        }
        pretty(&file)
    }

    fn values(file: &str) -> String {
        let show = |it: &Variable| format!("{}={}", it.key, it.value.as_str().unwrap());
        Environment::parse(file).unwrap().values.iter().map(show).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn typed_values_outlast_any_number_of_runs_and_generated_ones_follow_the_recording() {
        let first = generated(&[("url", ""), ("pass", "a"), ("pass2", "b"), ("x", "1"), ("y", "")]);
        let mut file = merge_secrets(&first, None).unwrap();
        file = typing(&file, &[("url", "mine"), ("pass", "c"), ("y", "2"), ("own", "")]);
        let later = |pass| generated(&[("url", ""), ("pass", pass), ("pass2", pass), ("new", "")]);
        for pass in ["c", "d", "d"] {
            file = merge_secrets(&later(pass), Some(&file)).unwrap();
            assert_eq!(values(&file), format!("url=mine pass=c pass2={pass} new= y=2 own="));
        }
        assert_eq!(merge_secrets(&later("d"), Some(&file)).unwrap(), file);
    }

    #[test]
    fn a_recorded_value_leaves_the_shared_file_unless_a_person_typed_it() {
        let old = generated(&[("pass", ""), ("token", "t"), ("id", "7"), ("gone", "t")]);
        let blank = generated(&[("pass", ""), ("token", ""), ("id", "")]);
        let secrets = generated(&[("pass", "p"), ("token", "t"), ("id", "7")]);
        for earlier in [merge_environment(&old, &old, None).unwrap(), old] {
            let merged = merge_environment(&blank, &secrets, Some(&earlier)).unwrap();
            assert_eq!(values(&merged), "pass= token= id=");
            let filled = typing(&earlier, &[("pass", "p"), ("id", "8")]);
            let merged = merge_environment(&blank, &secrets, Some(&filled)).unwrap();
            assert_eq!(values(&merged), "pass=p token= id=8");
        }
    }

    #[test]
    fn an_export_from_postman_keeps_all_that_it_has() {
        let blank = generated(&[("id", "")]);
        let export = json!({"id": "e1", "name": "Staging", "_postman_variable_scope": "environment",
            "values": [{"key": "id", "value": 7, "enabled": false}, {"key": "id", "value": "8"}]});
        let merged = merge_environment(&blank, &blank, Some(&export.to_string())).unwrap();
        let mut merged: Map<_, _> = serde_json::from_str(&merged).unwrap();
        merged.remove(DEFAULTS);
        assert_eq!(Value::from(merged), export);
    }

    #[test]
    fn a_damaged_file_is_an_error_that_quotes_nothing() {
        for earlier in [r#"{"values": "hunter2"}"#, r#"{"values": [{"key": "hunter2""#, "{}"] {
            let error = merge_secrets(&generated(&[]), Some(earlier)).unwrap_err().to_string();
            assert!(error.contains("line 1") && !error.contains("hunter2"), "{error}");
        }
    }
}
