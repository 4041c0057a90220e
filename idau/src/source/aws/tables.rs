//! The DynamoDB tables of a template, and recognising them in names and ARNs.

use super::stack::{Stack, references};

const KINDS: [&str; 3] =
    ["AWS::DynamoDB::Table", "AWS::DynamoDB::GlobalTable", "AWS::Serverless::SimpleTable"];

/// Each table's logical id, and the name that the template gives it, if any.
#[derive(Debug, Clone)]
pub(super) struct Tables(Vec<(String, String)>);

impl Tables {
    pub(super) fn new(stack: &Stack) -> Self {
        let tables =
            stack.of_kind(&KINDS).map(|it| (it.id.into(), stack.text(&it.properties["TableName"])));
        Self(tables.collect())
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(id, _)| id.as_str())
    }

    /// The tables that text refers to, or has the name of as a whole value or in an ARN.
    pub(super) fn mentioned_in(&self, text: &str) -> Vec<String> {
        let values = text.split(|c: char| c.is_whitespace() || "\"'\\".contains(c));
        let names: Vec<_> = values.map(|value| name_in_arn(value).unwrap_or(value)).collect();
        let is_mentioned = |(id, name): &&(String, String)| {
            references(text).any(|referent| referent == id)
                || !name.is_empty() && names.contains(&name.as_str())
        };
        self.0.iter().filter(is_mentioned).map(|(id, _)| id.clone()).collect()
    }

    /// The tables that text which must be a table's name or ARN stands for. One that is defined
    /// elsewhere goes by that name. `None` is for a wildcard.
    pub(super) fn named_by(&self, text: &str) -> Option<Vec<String>> {
        let own = self.mentioned_in(text);
        let name = name_in_arn(text).unwrap_or(text);
        if !own.is_empty() {
            Some(own)
        } else if name.contains('*') {
            None
        } else {
            let name = name.split('/').next().unwrap_or(name).replace("${", "").replace('}', "");
            let is_table = !name.is_empty() && !name.contains([':', '.']);
            Some(is_table.then_some(name).into_iter().collect())
        }
    }
}

fn name_in_arn(arn: &str) -> Option<&str> {
    arn.split_once(":table/")?.1.split('/').next()
}
