//! The statements of MyBatis mappers, with every branch and every included fragment.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use roxmltree::{Document, Node, ParsingOptions};

use super::Script;
use super::tokens::HOLE;
use crate::definition::digest;
use crate::{Position, SourceError};

const STATEMENTS: [&str; 4] = ["select", "insert", "update", "delete"];
const ROOTS: [&str; 2] = ["mapper", "sqlMap"];
const MAX_DEPTH: usize = 64;
/// What one statement may expand to.
const MAX_BYTES: usize = 4 << 20;

#[derive(Debug, Clone)]
enum Part {
    Text(String),
    /// A fragment's id, and the properties given to it.
    Include(String, Vec<(String, String)>),
}

#[derive(Debug, Clone)]
struct Fragment {
    namespace: String,
    parts: Vec<Part>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Mappers {
    /// Each without its text, which needs the fragments of all mappers.
    statements: Vec<(Script, Fragment, Vec<String>)>,
    /// By namespace and id.
    fragments: BTreeMap<String, Fragment>,
    /// The result maps and the further selects that each statement or result map uses.
    loads: BTreeMap<String, Vec<String>>,
    /// The [`hint`] of each result map.
    result_maps: BTreeMap<String, String>,
}

/// Whether an XML file's first element is a mapper. MyBatis's configuration has `<mapper>` too.
#[cfg(feature = "files")]
pub(in crate::source) fn is_mapper(xml: &str) -> bool {
    let uncommented = xml.split("<!--").map(|part| part.split_once("-->").map_or(part, |it| it.1));
    let mut tags = uncommented.flat_map(|part| part.split('<').skip(1));
    let root = tags.find(|tag| tag.starts_with(char::is_alphabetic)).unwrap_or("");
    ROOTS.contains(&root.split(|c: char| !c.is_alphanumeric()).next().unwrap_or(""))
}

/// Selects, result maps and fragments may share an id, so a key also has the kind.
fn key(kind: &str, namespace: &str, id: &str) -> String {
    if id.contains('.') { format!("{kind} {id}") } else { format!("{kind} {namespace}.{id}") }
}

fn loads(element: Node<'_, '_>, namespace: &str) -> Vec<String> {
    let attributes = element.descendants().flat_map(|node| node.attributes());
    let named = attributes.filter_map(|attribute| match attribute.name() {
        "resultMap" | "extends" => Some(key("resultMap", namespace, attribute.value())),
        "select" => Some(key("select", namespace, attribute.value())),
        _ => None,
    });
    named.collect()
}

/// Markup, such as the condition of an `<if>`, as a comment that counts when versions are compared.
fn hint(element: Node<'_, '_>) -> String {
    let markup = element.descendants().filter(Node::is_element).map(|node| {
        let attributes = node.attributes().map(|it| (it.name(), it.value()));
        // How much text it holds shows what moves into it or out of it.
        let texts = node.children().filter(|it| it.is_text() && node != element);
        let letters =
            texts.filter_map(|it| it.text()).flat_map(str::split_whitespace).map(str::len);
        (node.tag_name().name(), BTreeMap::from_iter(attributes), letters.sum::<usize>())
    });
    format!("/*+{}*/", digest(Vec::from_iter(markup)))
}

impl Mappers {
    pub(super) fn add(&mut self, input: &str, xml: &str) -> Result<(), SourceError> {
        let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
        let document = Document::parse_with_options(xml, options)
            .map_err(|error| SourceError::in_input(input, format!("not valid XML: {error}")))?;
        let mapper = document.root_element();
        if !ROOTS.contains(&mapper.tag_name().name()) {
            return Err(SourceError::in_input(
                input,
                "not a MyBatis mapper; its root must be <mapper>",
            ));
        }
        let namespace = mapper.attribute("namespace").unwrap_or("");
        let (mut line, mut counted) = (1, 0);
        for element in mapper.children() {
            let Some(id) = element.attribute("id") else { continue };
            let start = element.range().start.max(counted);
            line += xml[std::mem::replace(&mut counted, start)..start].matches('\n').count() as u64;
            let mut fragment =
                Fragment { namespace: namespace.into(), parts: vec![Part::Text(hint(element))] };
            flatten(element, MAX_DEPTH, &mut fragment.parts).ok_or_else(|| {
                SourceError::new(
                    Position::new(input, format!("line {line}")),
                    "elements nest too deeply",
                )
            })?;
            let (kind, loads) = (element.tag_name().name(), loads(element, namespace));
            self.loads.insert(key(kind, namespace, id), loads.clone());
            if kind == "resultMap" {
                self.result_maps.insert(key(kind, namespace, id), hint(element));
            }
            if kind == "select" {
                self.fragments.insert(key(kind, namespace, id), fragment.clone());
            }
            if kind == "sql" {
                self.fragments.insert(format!("{namespace}.{id}"), fragment);
            } else if STATEMENTS.contains(&kind) {
                let class = namespace.rsplit('.').next().unwrap_or(namespace);
                let task = format!("{class}.{id}").trim_start_matches('.').into();
                self.statements.push((
                    Script { task, input: input.into(), line, text: String::new() },
                    fragment,
                    loads,
                ));
            }
        }
        Ok(())
    }

    pub(super) fn scripts(&self) -> Result<Vec<Script>, SourceError> {
        let expand = |(script, fragment, loads): &(Script, Fragment, Vec<String>)| {
            let mut fragment = fragment.clone();
            let reached = self.reached(loads);
            let maps = reached.iter().filter_map(|&key| self.result_maps.get(key));
            fragment.parts.extend(maps.cloned().map(Part::Text));
            for select in reached.into_iter().filter(|key| key.starts_with("select ")) {
                fragment
                    .parts
                    .extend([Part::Text(";".into()), Part::Include(select.clone(), Vec::new())]);
            }
            let text = self.expand(&fragment, MAX_DEPTH, &mut { MAX_BYTES }).ok_or_else(|| {
                SourceError::new(script.position(1), "its includes loop, or expand without bound")
            })?;
            Ok(Script { text, ..script.clone() })
        };
        self.statements.iter().map(expand).collect()
    }

    /// A statement's result maps, and the selects that they run. A tree's map leads back to itself.
    fn reached<'a>(&'a self, loads: &'a [String]) -> IndexSet<&'a String> {
        let (mut reached, mut next) = (IndexSet::<_>::from_iter(loads), 0);
        while let Some(&key) = reached.get_index(next) {
            reached.extend(self.loads.get(key).into_iter().flatten());
            next += 1;
        }
        reached
    }

    fn expand(&self, fragment: &Fragment, depth: usize, bytes_left: &mut usize) -> Option<String> {
        let mut sql = String::new();
        for part in &fragment.parts {
            let text = match part {
                Part::Text(text) => text.clone(),
                Part::Include(id, properties) => {
                    let local = self.fragments.get(&format!("{}.{id}", fragment.namespace));
                    let mut text = match local.or(self.fragments.get(id)) {
                        Some(included) => {
                            self.expand(included, depth.checked_sub(1)?, bytes_left)?
                        }
                        None => format!("(select from {HOLE})"),
                    };
                    for (name, value) in properties {
                        text = text.replace(&format!("${{{name}}}"), value);
                        bytes_left.checked_sub(text.len())?;
                    }
                    // On one line, so that what follows keeps its own.
                    text.lines()
                        .map(|line| line.split("--").next().unwrap_or(line))
                        .collect::<Vec<_>>()
                        .join(" ")
                }
            };
            *bytes_left = bytes_left.checked_sub(text.len() + 1)?;
            sql.extend([" ", &text]);
        }
        Some(sql)
    }
}

/// Writes out the SQL that an element stands for, taking every branch.
fn flatten(element: Node<'_, '_>, depth: usize, parts: &mut Vec<Part>) -> Option<()> {
    for node in element.children() {
        let attribute = |name| node.attribute(name).unwrap_or("");
        let (before, after) = match node.tag_name().name() {
            _ if node.is_text() => (node.text().unwrap_or(""), ""),
            "include" => {
                let property = |it: Node<'_, '_>| {
                    Some((it.attribute("name")?.into(), it.attribute("value")?.into()))
                };
                parts.push(Part::Include(
                    attribute("refid").into(),
                    node.children().filter_map(property).collect(),
                ));
                continue;
            }
            "selectKey" => ("(", ")"),
            // Alternatives become a list, so that each of several tables is seen.
            "when" => ("", ","),
            "trim" => (attribute("prefix"), attribute("suffix")),
            "foreach" => (attribute("open"), attribute("close")),
            keyword @ ("where" | "set") => (keyword, ""),
            _ => ("", ""),
        };
        parts.push(Part::Text(before.into()));
        flatten(node, depth.checked_sub(1)?, parts)?;
        parts.push(Part::Text(after.into()));
    }
    Some(())
}
