//! What IAM lets a function or a role do to tables.

use serde_json::{Value, json};

use super::actions::Effect;
use super::stack::{Resource, Stack, items, members};
use super::tables::Tables;
use crate::{Op, Ops, Position};

const READS: Effect = Effect::exactly(Ops::of(&[Op::Read]));
/// SAM's policy templates, and AWS's managed policies.
const NAMED_POLICIES: [(&str, Effect); 8] = [
    ("DynamoDBCrudPolicy", Effect::ANY),
    ("DynamoDBReadPolicy", READS),
    ("DynamoDBStreamReadPolicy", READS),
    ("DynamoDBWritePolicy", Effect::exactly(Ops::of(&[Op::Create, Op::Update]))),
    ("AmazonDynamoDBFullAccess", Effect::ANY),
    ("AmazonDynamoDBReadOnlyAccess", READS),
    ("AdministratorAccess", Effect::ANY),
    ("PowerUserAccess", Effect::ANY),
];
const ATTACHED_POLICIES: [&str; 3] =
    ["AWS::IAM::Policy", "AWS::IAM::ManagedPolicy", "AWS::IAM::RolePolicy"];

/// One sign that something may be done to a table.
#[derive(Debug, Clone)]
pub(super) struct Grant {
    /// `None` is any table.
    pub(super) table: Option<String>,
    pub(super) effect: Effect,
    pub(super) reason: String,
    pub(super) position: Position,
}

/// Collects grants, and takes away what is denied.
#[derive(Debug)]
pub(super) struct Grants<'a> {
    stack: &'a Stack,
    tables: &'a Tables,
    allowed: Vec<Grant>,
    denied: Vec<Grant>,
}

impl<'a> Grants<'a> {
    pub(super) fn new(stack: &'a Stack, tables: &'a Tables) -> Self {
        Self { stack, tables, allowed: Vec::new(), denied: Vec::new() }
    }

    pub(super) fn finish(mut self) -> Vec<Grant> {
        for grant in &mut self.allowed {
            let denials =
                self.denied.iter().filter(|it| it.table.is_none() || it.table == grant.table);
            let denied: Ops = denials.map(|denial| denial.effect.usual).collect();
            grant.effect = grant.effect.limited_to(Ops::ALL - denied);
        }
        self.allowed
    }

    /// Adds the policies of the roles that a value refers to, and those attached to them.
    pub(super) fn add_roles(&mut self, reference: &Value) {
        for role in self.stack.referents(reference) {
            self.add_policies(role.id, &role.properties["Policies"]);
            self.add_policies(role.id, &role.properties["ManagedPolicyArns"]);
            self.add_attached(role.id);
        }
    }

    pub(super) fn add_attached(&mut self, role: &str) {
        let stack = self.stack;
        for policy in stack.of_kind(&ATTACHED_POLICIES) {
            if ["Roles", "RoleName"]
                .iter()
                .any(|key| stack.refers_to(&policy.properties[key], role))
            {
                self.add_document(policy.id, policy.properties);
            }
        }
    }

    /// Adds a list of policy documents, policy templates, and names of managed policies.
    pub(super) fn add_policies(&mut self, owner: &str, policies: &Value) {
        for policy in items(policies) {
            self.add_document(owner, policy);
            for managed in self.stack.referents(policy) {
                self.add_document(managed.id, &managed.properties["PolicyDocument"]);
            }
            let text = self.stack.text(policy);
            for (name, effect) in NAMED_POLICIES {
                if let Some(arguments) = policy.get(name) {
                    let grants = self.grants(owner, &arguments["TableName"], effect, name);
                    self.allowed.extend(grants);
                } else if text.rsplit('/').next().is_some_and(|last| last.starts_with(name)) {
                    let grants = self.grants(owner, &"*".into(), effect, name);
                    self.allowed.extend(grants);
                }
            }
        }
    }

    /// Adds the SAM connectors that lead from a function to tables.
    pub(super) fn add_connectors(&mut self, function: Resource<'_>) {
        let embedded =
            members(&function.entry["Connectors"]).map(|(_, it)| (function.id, &it["Properties"]));
        let separate =
            self.stack.of_kind(&["AWS::Serverless::Connector"]).map(|it| (it.id, it.properties));
        let separate = separate.filter(|(_, connector)| {
            let source = &connector["Source"];
            source["Id"] == function.id || self.stack.refers_to(&source["Arn"], function.id)
        });
        for (owner, connector) in embedded.chain(separate) {
            let permits =
                |word: &str| items(&connector["Permissions"]).iter().any(|it| *it == word);
            let ops: Ops = Op::ALL
                .into_iter()
                .filter(|&op| permits(if op == Op::Read { "Read" } else { "Write" }))
                .collect();
            for destination in items(&connector["Destination"]) {
                let table = match destination["Id"].as_str() {
                    Some(id) => &json!({"Ref": id}),
                    None if destination["Type"] == "AWS::DynamoDB::Table" => &destination["Arn"],
                    None => continue,
                };
                self.allowed.extend(self.grants(owner, table, Effect::exactly(ops), "a connector"));
            }
        }
    }

    fn add_document(&mut self, owner: &str, policy: &Value) {
        let document = policy.get("PolicyDocument").unwrap_or(policy);
        for statement in items(&document["Statement"]) {
            let actions = items(&statement["Action"]).into_iter().filter_map(Value::as_str);
            let actions: Vec<_> = actions
                .filter(|it| *it == "*" || it.to_lowercase().starts_with("dynamodb:"))
                .collect();
            let effect: Effect = actions
                .iter()
                .filter_map(|it| it.rsplit(':').next())
                .map(Effect::of_action)
                .collect();
            let grants = self.grants(owner, &statement["Resource"], effect, &actions.join(", "));
            if statement["Effect"] != "Deny" {
                self.allowed.extend(grants);
            } else if statement["Condition"].is_null() {
                self.denied.extend(grants);
            }
        }
    }

    fn grants(&self, owner: &str, resources: &Value, effect: Effect, reason: &str) -> Vec<Grant> {
        let tables = items(resources).into_iter().flat_map(|resource| {
            let named = self.tables.named_by(&self.stack.text(resource));
            named.map_or(vec![None], |tables| tables.into_iter().map(Some).collect())
        });
        let grant = |table| Grant {
            table,
            effect,
            reason: reason.into(),
            position: self.stack.position(owner),
        };
        tables.filter(|_| !effect.possible.is_empty()).map(grant).collect()
    }
}
