//! Example bodies of operations.

use serde_json::{Map, Value};

use crate::{Document, Operation};

/// Schemas may refer to themselves, so one example visits only this many, and only this deep.
const MAX_SCHEMAS: u32 = 500;
const MAX_DEPTH: u32 = 12;

impl Document {
    /// A JSON request body: the document's example, or one put together from its schema's.
    pub fn request_example(&self, operation: &Operation<'_>) -> Option<Value> {
        let parameters = operation.spec["parameters"].as_array().into_iter().flatten();
        let in_body = parameters
            .filter_map(|parameter| self.resolve(parameter).ok())
            .find(|parameter| parameter["in"] == "body");
        self.example_in(in_body.or(operation.spec.get("requestBody"))?, false)
    }

    /// The status of the first successful response, and an example of its JSON body.
    pub fn response_example(&self, operation: &Operation<'_>) -> Option<(u16, Option<Value>)> {
        let mut responses = operation.spec["responses"].as_object()?.iter();
        responses.find_map(|(status, response)| {
            Some((
                status.parse().ok().filter(|status| (200..300).contains(status))?,
                self.example_in(response, true),
            ))
        })
    }

    /// Every text and number that the document lists as a choice or a default, and the name of
    /// every property.
    pub fn listed_values(&self) -> Vec<String> {
        let (mut listed, mut waiting) = (Vec::new(), vec![self.root()]);
        let text = |value: &Value| match value {
            Value::Number(number) => Some(number.to_string()),
            value => value.as_str().map(Into::into),
        };
        while let Some(node) = waiting.pop() {
            let choices = node["enum"].as_array().into_iter().flatten();
            listed.extend(choices.chain([&node["const"], &node["default"]]).filter_map(text));
            listed.extend(node["properties"].as_object().into_iter().flat_map(Map::keys).cloned());
            waiting.extend(node.as_array().into_iter().flatten());
            waiting.extend(node.as_object().into_iter().flat_map(Map::values));
        }
        listed
    }

    fn example_in(&self, holder: &Value, is_response: bool) -> Option<Value> {
        let holder = self.resolve(holder).ok()?;
        let media = match holder["content"].as_object() {
            Some(content) => content.iter().find(|(kind, _)| kind.contains("json"))?.1,
            None => holder,
        };
        let named = media["examples"]
            .as_object()
            .and_then(|examples| self.resolve(examples.values().next()?).ok());
        let given =
            media.get("example").or(named.map(|example| example.get("value").unwrap_or(example)));
        given.cloned().or_else(|| {
            Builder { document: self, is_response, schemas_left: MAX_SCHEMAS }.build(
                media.get("schema")?,
                true,
                0,
            )
        })
    }
}

struct Builder<'a> {
    document: &'a Document,
    is_response: bool,
    schemas_left: u32,
}

impl Builder<'_> {
    /// A value that is not `required` is left out of a request unless the schema shows one.
    fn build(&mut self, schema: &Value, required: bool, depth: u32) -> Option<Value> {
        self.schemas_left = self.schemas_left.checked_sub(1).filter(|_| depth < MAX_DEPTH)?;
        let schema = self
            .document
            .resolve(schema)
            .ok()
            .filter(|schema| self.is_response || schema["readOnly"] != true)?;
        let shown = [
            &schema["example"],
            &schema["examples"][0],
            &schema["const"],
            &schema["default"],
            &schema["enum"][0],
        ];
        if let Some(shown) = shown.into_iter().find(|value| !value.is_null()) {
            return Some(shown.clone());
        }
        if let Some(first) = schema["oneOf"].get(0).or(schema["anyOf"].get(0)) {
            return self.build(first, required, depth + 1);
        }
        let required = required || self.is_response;
        let kind = schema["type"].as_str().or(schema["type"][0].as_str());
        match (kind, schema["format"].as_str()) {
            (Some("array"), _) => {
                self.build(&schema["items"], required, depth + 1).map(|item| vec![item].into())
            }
            (Some("object") | None, _) => self.object(schema, required, depth),
            _ if !required => None,
            (Some("integer" | "number"), _) => {
                Some(schema.get("minimum").cloned().unwrap_or(1.into()))
            }
            (Some("boolean"), _) => Some(false.into()),
            (_, Some("date")) => Some("2026-01-31".into()),
            (_, Some("date-time")) => Some("2026-01-31T12:00:00Z".into()),
            (_, Some("email")) => Some("someone@example.com".into()),
            _ => Some("example".into()),
        }
    }

    fn object(&mut self, schema: &Value, required: bool, depth: u32) -> Option<Value> {
        let mut object = Map::new();
        for part in schema["allOf"].as_array().into_iter().flatten() {
            match self.build(part, required, depth + 1) {
                Some(Value::Object(members)) => object.extend(members),
                Some(other) => return Some(other),
                None => {}
            }
        }
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            let needed = schema["required"]
                .as_array()
                .is_some_and(|names| names.iter().any(|needed| needed == name));
            object.extend(
                self.build(property, needed && required, depth + 1)
                    .map(|value| (name.clone(), value)),
            );
        }
        (required || !object.is_empty()).then(|| object.into())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_request_has_what_is_required_or_shown_and_a_response_has_all() {
        let body = json!({"content": {"application/json": {"schema": {"$ref": "#/Pet"}}}});
        let document = Document::from_tree(json!({
            "openapi": "3.0.0",
            "paths": {"/pets": {"post": {"requestBody": body, "responses": {"201": body}}}},
            "Pet": {"required": ["id", "name"], "properties": {
                "id": {"type": "integer", "readOnly": true},
                "name": {"type": "string"},
                "note": {"type": "string"},
                "legs": {"type": "integer", "example": 4},
                "owner": {"$ref": "#/Loop"},
            }},
            "Loop": {"properties": {"a": {"$ref": "#/Loop"}, "b": {"$ref": "#/Loop"}}},
        }))
        .unwrap();
        let operation = document.operations().unwrap()[0];
        assert_eq!(
            document.request_example(&operation),
            Some(json!({"name": "example", "legs": 4}))
        );
        let (status, response) = document.response_example(&operation).unwrap();
        assert_eq!((status, &response.unwrap()["id"]), (201, &json!(1)));
    }
}
