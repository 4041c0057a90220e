//! A method as a control-flow graph of statements.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Operand, Operation, Statement, Target};

/// The name of a field or method. It is written `owner.name`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Member {
    /// The class or module, such as `shop.Cart`.
    pub owner: Arc<str>,
    /// Unique within the owner, such as `total` or `add(shop.Item,int):boolean`.
    pub name: Arc<str>,
}

impl Member {
    /// A member of `owner`.
    pub fn new(owner: impl Into<Arc<str>>, name: impl Into<Arc<str>>) -> Self {
        Self { owner: owner.into(), name: name.into() }
    }

    /// Without package and signature, such as `Cart.add`.
    pub fn short(&self) -> String {
        let class = self.owner.rsplit_once('.').map_or(&*self.owner, |(_, class)| class);
        format!("{class}.{}", self.bare_name())
    }

    pub(super) fn bare_name(&self) -> &str {
        self.name.split_once('(').map_or(&self.name, |(name, _)| name)
    }
}

impl fmt::Display for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.owner, self.name)
    }
}

/// A store that a method uses.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Variable {
    /// A local variable or parameter. Two may have the same name.
    Local(String),
    /// A field or global, which other methods may share.
    Field(Member),
}

impl fmt::Display for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local(name) => f.write_str(name),
            Self::Field(field) => f.write_str(&field.short()),
        }
    }
}

/// A statement that refers to something that its method lacks.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{method}: statement {statement} refers to {kind} {number}, which does not exist")]
#[non_exhaustive]
pub struct InvalidMethod {
    /// The method.
    pub method: Member,
    /// Counted from 0.
    pub statement: usize,
    /// `"statement"` or `"variable"`.
    pub kind: &'static str,
    /// The number that is out of range.
    pub number: usize,
}

/// The body of a method or function, in any language. It starts at statement 0.
///
/// ```
/// use idau::code::{Member, Method, Operand, Operation, Statement, Target, Variable};
/// use idau::{Op, Rule};
///
/// let receive = Statement {
///     target: Some(Target::Variable(0, Op::Create)),
///     operation: Operation::Parameter,
///     next: vec![1].into(),
///     ..Statement::default()
/// };
/// let leave = Statement {
///     operation: Operation::Jump("return".into()),
///     operands: vec![Operand::Variable(0)],
///     ..Statement::default()
/// };
/// let variables = vec![Variable::Local("x".into())];
/// let method = Method::new(Member::new("util", "same"), variables, vec![receive, leave])?;
/// let cases = method.cases(Rule::PUBLISHED)?;
/// assert_eq!(method.describe(cases[0]), "x: statement 0 (C), then statement 1 (R)");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Method {
    name: Member,
    variables: Vec<Variable>,
    statements: Vec<Statement>,
    /// A digest of its modifiers and annotations.
    #[serde(skip)]
    pub(super) declaration: u64,
}

impl Method {
    /// Checks that every statement and variable that is referred to exists.
    pub fn new(
        name: Member,
        variables: Vec<Variable>,
        statements: Vec<Statement>,
    ) -> Result<Self, InvalidMethod> {
        for (at, statement) in statements.iter().enumerate() {
            let missing_statement = statement.successors().find(|&to| to >= statements.len());
            let missing_variable = (statement.reads().chain(statement.modifies))
                .chain(statement.write().map(|(variable, _)| variable))
                .find(|&variable| variable >= variables.len());
            let (kind, number) = match (missing_statement, missing_variable) {
                (Some(number), _) => ("statement", number),
                (_, Some(number)) => ("variable", number),
                (None, None) => continue,
            };
            return Err(InvalidMethod { method: name, statement: at, kind, number });
        }
        Ok(Self { name, variables, statements, declaration: 0 })
    }

    /// Its name.
    pub fn name(&self) -> &Member {
        &self.name
    }

    /// The locals and fields that it uses.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// The nodes of its control-flow graph.
    pub fn statements(&self) -> &[Statement] {
        &self.statements
    }

    /// The edges of that graph, those to exception handlers included.
    pub fn edges(&self) -> impl Iterator<Item = (usize, usize)> {
        let statements = self.statements.iter().enumerate();
        statements.flat_map(|(from, statement)| statement.successors().map(move |to| (from, to)))
    }

    /// One of its statements as text, such as `total = t4 + price`.
    pub fn text(&self, statement: &Statement) -> String {
        let operand = |operand: &Operand| match operand {
            Operand::Variable(variable) => self.variables[*variable].to_string(),
            Operand::Temporary(number) => format!("t{number}"),
            Operand::Constant(text) => text.to_string(),
        };
        let operands: Vec<_> = statement.operands.iter().map(operand).collect();
        let list = operands.join(", ");
        let value = match (&statement.operation, &operands[..]) {
            (Operation::Nop, _) => "nothing".into(),
            (Operation::Parameter, _) => "parameter".into(),
            (Operation::Get, [field, object]) => format!("{field} of {object}"),
            (Operation::Put, [value, object]) => format!("{value}, in {object}"),
            (Operation::Copy | Operation::Get | Operation::Put, _) => list,
            (Operation::Increment(step), _) => format!("itself {step:+}"),
            (Operation::Allocate(kind), _) => format!("new {kind} {list}"),
            (Operation::Compute(sign), [a, b]) if !sign.contains(char::is_alphabetic) => {
                format!("{a} {sign} {b}")
            }
            (Operation::If(relation), [a, b]) => format!("if {a} {relation} {b}"),
            (Operation::If(test), _) => format!("if {list} {test}"),
            (Operation::Compute(name) | Operation::Jump(name), _) => format!("{name} {list}"),
            (Operation::Call { callee, .. }, _) => format!("{}({list})", callee.short()),
            (Operation::Catch(kind), _) => format!("catch {kind}"),
        };
        let value = value.trim_end();
        match statement.target {
            Some(Target::Variable(number, _)) => format!("{} = {value}", self.variables[number]),
            Some(Target::Temporary(number)) => format!("t{number} = {value}"),
            None => value.into(),
        }
    }

    /// The source line of a statement or, without one, its number.
    pub(super) fn place(&self, statement: usize) -> String {
        match self.statements[statement].line {
            Some(line) => format!("line {line}"),
            None => format!("statement {statement}"),
        }
    }
}
