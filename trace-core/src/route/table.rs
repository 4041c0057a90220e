//! A tree of templates that paths are matched against.

use super::{is_action, next_segment, segments};
use crate::ReadError;
use crate::mask::{has_hidden, hidden_segment, is_plain};
use crate::short::TextMap;
use crate::values::{Shape, shape};

pub(super) const MAX_SEGMENTS: usize = 64;

/// One segment of a template.
#[derive(Clone, PartialEq)]
pub(super) enum Part {
    Literal(String),
    Parameter(Parameter),
}

#[derive(Clone, PartialEq)]
pub(super) struct Parameter {
    /// As it stands in a route.
    shown: String,
    prefix: String,
    suffix: String,
    reach: Reach,
}

/// In the order in which they are tried.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Opaque,
    Uncommon,
    Segment,
    Rest,
}

impl Part {
    /// Understands `{id}`, `{id:constraint}`, `{*rest}`, `{rest+}`, `:id`, `<type:id>` and `*`.
    pub(super) fn parse(text: &str) -> Self {
        let enclosed = |open, close| {
            let (prefix, rest) = text.split_once(open)?;
            rest.rsplit_once(close).map(|(inside, suffix)| (prefix, inside, suffix))
        };
        let (prefix, name, constraint, suffix) =
            if let Some((prefix, inside, suffix)) = enclosed('{', '}') {
                let (name, constraint) = inside.split_once(':').unwrap_or((inside, ""));
                (prefix, name, constraint, suffix)
            } else if let Some((prefix, inside, suffix)) = enclosed('<', '>') {
                let (constraint, name) = inside.split_once(':').unwrap_or(("", inside));
                (prefix, name, constraint, suffix)
            } else if let Some(name) = text.strip_prefix(':') {
                ("", name.trim_end_matches("(.:format)"), "", "")
            } else if text.starts_with('*') {
                ("", "*rest", "", "")
            } else {
                return Self::Literal(text.into());
            };
        let reach = match constraint {
            _ if name.starts_with('*') || name.ends_with('+') => Reach::Rest,
            "path" => Reach::Rest,
            "opaque" => Reach::Opaque,
            "uncommon" => Reach::Uncommon,
            _ => Reach::Segment,
        };
        let (star, name) =
            (if reach == Reach::Rest { "*" } else { "" }, name.trim_matches(['*', '+', '?']));
        let shown = format!("{prefix}{{{star}{name}}}{suffix}");
        Self::Parameter(Parameter { shown, prefix: prefix.into(), suffix: suffix.into(), reach })
    }

    /// Equal but for a parameter's name.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Parameter(a), Self::Parameter(b)) => {
                (&a.prefix, &a.suffix) == (&b.prefix, &b.suffix)
            }
            _ => self == other,
        }
    }

    fn is_rest(&self) -> bool {
        matches!(self, Self::Parameter(Parameter { reach: Reach::Rest, .. }))
    }

    fn shown(&self) -> &str {
        match self {
            Self::Literal(shown) | Self::Parameter(Parameter { shown, .. }) => shown,
        }
    }
}

impl Parameter {
    fn accepts(&self, segment: &str) -> bool {
        let inside = match self.prefix.len() + self.suffix.len() {
            0 => Some(segment),
            _ => {
                segment.strip_prefix(&self.prefix).and_then(|rest| rest.strip_suffix(&self.suffix))
            }
        };
        inside.filter(|inside| !inside.is_empty()).is_some_and(|inside| match self.reach {
            Reach::Opaque => shape(inside) != Shape::Word,
            Reach::Uncommon => shape(inside) != Shape::Word || !is_plain(inside),
            Reach::Segment | Reach::Rest => true,
        })
    }
}

#[derive(Default)]
pub(super) struct Table {
    literals: TextMap<Table>,
    /// Whether some of them are masks, which match what they hide.
    has_masks: bool,
    parameters: Vec<(Parameter, Table)>,
    /// The route that ends here.
    route: Option<String>,
}

impl Table {
    pub(super) fn add(&mut self, template: &str) -> Result<(), ReadError> {
        let parts: Vec<Part> = segments(template).map(Part::parse).collect();
        let unclosed = parts
            .iter()
            .any(|part| matches!(part, Part::Literal(text) if text.contains(['{', '}'])));
        let rest_inside = parts.iter().rev().skip(1).any(Part::is_rest);
        if !template.starts_with('/') && !template.is_empty()
            || unclosed
            || rest_inside
            || parts.len() > MAX_SEGMENTS
        {
            let reason = format!(
                "{template:?} is not a route; write it as /orders/{{id}} or /files/{{*path}}"
            );
            return Err(ReadError::setting(reason));
        }
        let route = parts.iter().flat_map(|part| ["/", part.shown()]).collect();
        parts.into_iter().fold(self, Self::child_mut).route.get_or_insert(route);
        Ok(())
    }

    fn child_mut(&mut self, part: Part) -> &mut Self {
        let parameter = match part {
            Part::Literal(text) => {
                self.has_masks |= has_hidden(&text);
                return self.literals.get_or_insert_with(&text, Self::default);
            }
            Part::Parameter(parameter) => parameter,
        };
        // The most particular parameter is tried first.
        let order = |p: &Parameter| {
            (
                std::cmp::Reverse(p.prefix.len() + p.suffix.len()),
                p.reach,
                p.prefix.clone(),
                p.suffix.clone(),
            )
        };
        let at =
            self.parameters.binary_search_by_key(&order(&parameter), |(known, _)| order(known));
        let at = at.unwrap_or_else(|at| {
            self.parameters.insert(at, (parameter, Self::default()));
            at
        });
        &mut self.parameters[at].1
    }

    /// Appends the template that fits the whole path, if there is one.
    pub(super) fn append_whole(&self, path: &str, out: &mut String) -> bool {
        let is_empty =
            self.literals.len() == 0 && self.parameters.is_empty() && self.route.is_none();
        !is_empty && self.find(segments(path)).map(|route| out.push_str(route)).is_some()
    }

    fn find<'a>(&self, mut rest: impl Iterator<Item = &'a str> + Clone) -> Option<&str> {
        let Some(segment) = rest.next() else { return self.route.as_deref() };
        let literal = self.literals.get(segment).and_then(|below| below.find(rest.clone()));
        let mut fitting =
            self.parameters.iter().filter(|(parameter, _)| parameter.accepts(segment));
        literal.or_else(|| {
            fitting.find_map(|(parameter, below)| match parameter.reach {
                Reach::Rest => below.route.as_deref(),
                _ => below.find(rest.clone()),
            })
        })
    }

    /// Appends as much of the path as the table knows. Returns the last known segment and the rest.
    pub(super) fn append_start<'a>(&self, path: &'a str, out: &mut String) -> (&'a str, &'a str) {
        // Runs of literals are copied at once: `known` has been matched, and not yet appended.
        let (mut table, mut previous, mut known) = (self, "", 0..0);
        while let Some(span) = next_segment(path, known.end) {
            let segment = &path[span.clone()];
            if let Some(below) = table.literals.get(segment) {
                if span.start != known.end + 1 {
                    out.extend([&path[known], "/"]);
                    known = span.clone();
                }
                (table, known.end) = (below, span.end);
            } else if let Some(mask) = table.has_masks.then(|| hidden_segment(segment))
                && let Some(below) = table.literals.get(&mask)
            {
                out.extend([&path[known], "/", &mask]);
                (table, known) = (below, span.end..span.end);
            } else if let Some((parameter, below)) =
                table.parameters.iter().find(|(parameter, _)| parameter.accepts(segment))
                && !(parameter.reach == Reach::Segment && is_action(segment))
            {
                out.push_str(&path[known]);
                out.push('/');
                out.push_str(&parameter.shown);
                let end = if parameter.reach == Reach::Rest { path.len() } else { span.end };
                (table, known) = (below, end..end);
            } else {
                break;
            }
            previous = segment;
        }
        out.push_str(&path[known.clone()]);
        (previous, &path[known.end..])
    }
}

pub(super) fn has_parameter(route: &str) -> bool {
    route.contains(['{', '<']) || route.contains("/:") || route.contains("/*")
}

/// Appends a logged route, unless it describes only a part of the path, as a mounted router's does.
pub(super) fn append_if_fits(route: &str, path: &str, out: &mut String) -> bool {
    let (start, mut rest) = (out.len(), segments(path));
    let fits = segments(route).map(Part::parse).all(|part| {
        out.extend(["/", part.shown()]);
        match (&part, rest.next()) {
            (Part::Literal(text), Some(segment)) => text == segment,
            // A route such as `/*` catches what the server did not know.
            (_, Some(_)) if part.is_rest() => {
                rest.by_ref().count() < MAX_SEGMENTS && out.len() > start + 1 + part.shown().len()
            }
            (Part::Parameter(parameter), Some(segment)) => parameter.accepts(segment),
            (_, None) => false,
        }
    }) && rest.next().is_none();
    if !fits {
        out.truncate(start);
    }
    fits
}
