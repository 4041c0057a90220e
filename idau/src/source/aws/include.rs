//! Putting the files that a template includes in their place.

use serde_json::{Value, json};

use super::Resolver;
use crate::{Position, SourceError};

const MAX_DEPTH: usize = 8;
const MAX_FILES: usize = 500;

/// Returns the place and name of each file that could not be read.
pub(super) fn expand(
    name: &str,
    template: &mut Value,
    resolver: Resolver<'_>,
) -> Result<Vec<(String, String)>, SourceError> {
    let mut includes = Includes { name, resolver, opened: 0, missing: Vec::new() };
    includes.visit(template, "", 0)?;
    Ok(includes.missing)
}

/// Whether a reference is a path, and no URL.
pub(super) fn is_local(location: &str) -> bool {
    !location.contains("://")
}

struct Includes<'a> {
    name: &'a str,
    resolver: Resolver<'a>,
    opened: usize,
    missing: Vec<(String, String)>,
}

impl Includes<'_> {
    fn visit(&mut self, value: &mut Value, place: &str, depth: usize) -> Result<(), SourceError> {
        let members = match value {
            Value::Array(items) => {
                return items.iter_mut().try_for_each(|it| self.visit(it, place, depth));
            }
            Value::Object(members) => members,
            _ => return Ok(()),
        };
        // An API's definition in a file of its own is an include by another name.
        let is_api = |kind: &str| kind.starts_with("AWS::") && kind.ends_with("Api");
        if members.get("Type").and_then(Value::as_str).is_some_and(is_api)
            && let Some(Value::Object(properties)) = members.get_mut("Properties")
            && let Some(location) =
                properties.remove("DefinitionUri").or(properties.remove("BodyS3Location"))
        {
            let include = json!({"Name": "AWS::Include", "Parameters": {"Location": location}});
            properties.insert("DefinitionBody".into(), json!({"Fn::Transform": include}));
        }
        for (key, member) in members.iter_mut() {
            self.visit(member, format!("{place}.{key}").trim_start_matches('.'), depth)?;
        }
        let is_include =
            |key: &&str| members.get(*key).is_some_and(|it| it["Name"] == "AWS::Include");
        let key = ["Fn::Transform", "!Transform"].into_iter().find(is_include);
        let Some(include) = key.and_then(|key| members.remove(key)) else { return Ok(()) };
        match self.open(&include["Parameters"]["Location"], place, depth)? {
            Some(Value::Object(included)) => members.extend(included),
            Some(included) => *value = included,
            None => {}
        }
        Ok(())
    }

    fn open(
        &mut self,
        location: &Value,
        place: &str,
        depth: usize,
    ) -> Result<Option<Value>, SourceError> {
        self.opened += 1;
        if depth == MAX_DEPTH || self.opened > MAX_FILES {
            let problem =
                format!("includes loop, nest over {MAX_DEPTH} deep or number over {MAX_FILES}");
            return Err(SourceError::new(Position::new(self.name, place), problem));
        }
        let path = location.as_str().filter(|path| is_local(path));
        let Some((path, bytes)) = path.and_then(|path| Some((path, (self.resolver)(path).ok()?)))
        else {
            self.missing
                .push((place.into(), location.as_str().map_or(location.to_string(), String::from)));
            return Ok(None);
        };
        let mut tree = regkit_openapi::parse_tree(&bytes)
            .map_err(|error| SourceError::in_input(path, error))?;
        self.visit(&mut tree, place, depth + 1)?;
        Ok(Some(tree))
    }
}
