//! Turns paths into routes.
//!
//! The first layer that knows a path decides: the user's templates, the route that the server
//! logged, the learned table, and last the shape of each segment. A segment that none of them shows
//! to be harmless is masked.

mod evidence;
mod learn;
mod names;
mod position;
mod table;

pub(crate) use evidence::Evidence;
use foldhash::HashSet;
pub(crate) use regkit_http::internal::path::*;
use table::{Part, Table};

use crate::mask;
use crate::values;
use crate::{ReadError, RouteSettings};

/// Whether two activities are the same operation, whatever their parameters' names and base paths.
/// A masked word is the same as the word that it hides, and an address without an operation's name
/// is the same as each of its operations.
///
/// ```
/// assert!(trace_core::same_operation("GET /api/v3/pets/{id}", "GET /pets/{petId}"));
/// assert!(!trace_core::same_operation("GET /owners/{id}/pets", "GET /pets"));
/// assert!(trace_core::same_operation("POST /rpc add", "POST /rpc"));
/// assert!(!trace_core::same_operation("POST /rpc add", "POST /rpc remove"));
/// ```
pub fn same_operation(one: &str, other: &str) -> bool {
    let (one, other) = (mask::reveal_by(one, other), mask::reveal_by(other, one));
    let (Some((method, path)), Some((other_method, other_path))) =
        (one.split_once(" /"), other.split_once(" /"))
    else {
        return one == other;
    };
    let [(path, called), (other_path, other_called)] =
        [path, other_path].map(|path| path.split_once(' ').unwrap_or((path, "")));
    let is_refused = [&one, &other].iter().any(|name| crate::split_refusal(name).is_some());
    if called != other_called && (is_refused || !called.is_empty() && !other_called.is_empty()) {
        return false;
    }
    let [mut long, mut short] =
        [path, other_path].map(|path| segments(path).map(Part::parse).collect::<Vec<_>>());
    if long.len() < short.len() {
        std::mem::swap(&mut long, &mut short);
    }
    let (base, rest) = long.split_at(long.len() - short.len());
    let is_base = |part: &Part| matches!(part, Part::Literal(text) if !short.is_empty() || is_api_prefix(text));
    method.eq_ignore_ascii_case(other_method)
        && base.iter().all(is_base)
        && rest.iter().zip(&short).all(|(a, b)| a.is_like(b))
}

pub(crate) fn is_api_prefix(segment: &str) -> bool {
    matches!(segment, "api" | "apis" | "rest") || values::is_version(segment)
}

/// Whether a word stands beside identifiers as a route of its own.
fn is_action(segment: &str) -> bool {
    let word = segment.split_once('.').map_or(segment, |_| split_format(segment).0);
    matches!(word, "me" | "self" | "current" | "new" | "edit" | "create" | "search" | "count")
        || matches!(word, "all" | "list" | "latest" | "batch" | "bulk" | "export" | "import")
        || matches!(
            word,
            "login" | "logout" | "register" | "signup" | "stats" | "index" | "featured"
        )
}

/// Whether the spelling shows that a segment is harmless where it stands.
fn is_harmless_after(parent: &str, segment: &str) -> bool {
    mask::is_plain(segment)
        && !(names::is_for_people(parent) && mask::is_persons_name(&segment.to_ascii_lowercase()))
}

/// The route settings, ready for use. The default knows no route, and masks nothing.
#[derive(Default)]
pub(crate) struct Routes {
    raw: bool,
    /// Longest first.
    base_paths: Vec<String>,
    given: Table,
    learned: Table,
    /// The fixed segments of both tables, which are harmless in any place.
    declared: HashSet<String>,
    masks: bool,
}

impl Routes {
    pub(crate) fn new(settings: &RouteSettings) -> Result<Self, ReadError> {
        let mut base_paths: Vec<String> =
            settings.base_paths.iter().map(|base| format!("/{}", base.trim_matches('/'))).collect();
        base_paths.sort_by_key(|base| std::cmp::Reverse(base.len()));
        let mut routes = Self { raw: settings.raw, base_paths, masks: true, ..Self::default() };
        for template in &settings.templates {
            // Users also paste an activity, with its method.
            let path = crate::http::split_request_line(template)
                .map_or(template.as_str(), |(_, path)| path);
            let path = routes.split_base(path).1;
            routes.given.add(path)?;
        }
        settings.learned.iter().flatten().try_for_each(|template| routes.learned.add(template))?;
        let templates = settings.templates.iter().chain(settings.learned.iter().flatten());
        let fixed =
            templates.flat_map(|template| segments(template)).filter(|part| !part.contains('{'));
        routes.declared = fixed.map(String::from).collect();
        Ok(routes)
    }

    pub(crate) fn is_raw(&self) -> bool {
        self.raw
    }

    /// Appends what stands for the path in an activity.
    pub(crate) fn append(&self, path: &str, logged: Option<&str>, out: &mut String) {
        if self.raw { out.push_str(path) } else { self.append_template(path, logged, out) }
    }

    pub(crate) fn append_template(&self, path: &str, logged: Option<&str>, out: &mut String) {
        let (start, path) = (out.len(), self.significant(path));
        let logged = logged.map(|route| self.split_base(route).1);
        if !self.given.append_whole(path, out)
            && !logged.is_some_and(|route| self.append_logged(route, path, out))
        {
            let (previous, unknown) = self.learned.append_start(path, out);
            append_by_shape(previous, unknown, out, |parent, segment, out| {
                self.append_literal(parent, segment, out)
            });
        }
        if out.len() == start {
            out.push('/');
        }
    }

    /// Some servers log the path itself where they know no route, so only a route with a parameter
    /// is taken for the server's own words.
    fn append_logged(&self, route: &str, path: &str, out: &mut String) -> bool {
        if table::has_parameter(route) {
            return table::append_if_fits(route, path, out);
        }
        let fits = segments(route).eq(segments(path));
        let mut previous = "";
        for segment in segments(path).filter(|_| fits) {
            out.push('/');
            self.append_literal(std::mem::replace(&mut previous, segment), segment, out);
        }
        fits
    }

    fn append_literal(&self, parent: &str, segment: &str, out: &mut String) {
        if !self.masks || self.declared.contains(segment) || is_harmless_after(parent, segment) {
            out.push_str(segment);
        } else {
            out.push_str(&mask::hidden_segment(segment));
        }
    }

    pub(crate) fn split_base<'a>(&self, path: &'a str) -> (&'a str, &'a str) {
        let fits = |base: &&String| {
            path.strip_prefix(*base).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        path.split_at(self.base_paths.iter().find(fits).map_or(0, String::len))
    }

    /// The path without its base and without `;jsessionid=…`.
    pub(crate) fn significant<'a>(&self, path: &'a str) -> &'a str {
        without_parameters(self.split_base(path).1)
    }

    pub(crate) fn is_given(&self, path: &str) -> bool {
        self.given.append_whole(path, &mut String::new())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn route(settings: &RouteSettings, path: &str, logged: Option<&str>) -> String {
        let mut route = String::new();
        Routes::new(settings).unwrap().append(path, logged, &mut route);
        route
    }

    #[test]
    fn each_layer_wins_over_the_next() {
        let settings = RouteSettings {
            base_paths: vec!["staging/".into()],
            templates: ["/a/{name}", "GET /a/new", "/files/{*path}", "/r/{n}.json"]
                .map(String::from)
                .into(),
            learned: Some(["/a/{id}/b/{id}", "/cart/{id:opaque}"].map(String::from).into()),
            ..RouteSettings::default()
        };
        for (path, logged, expected) in [
            ("/staging//a/x/", Some("/a/:other"), "/a/{name}"),
            ("/a/new", None, "/a/new"),
            ("/files/x/y", None, "/files/{*path}"),
            ("/r/x.json", None, "/r/{n}.json"),
            ("/a/x/b/y", Some("/a/:p/b/<int:q>"), "/a/{p}/b/{q}"),
            ("/a/x/b/y", Some("/:mounted"), "/a/{id}/b/{id}"),
            ("/a/x/c/7.json;jsessionid=1", None, "/a/{id}/c/{id}.json"),
            ("/cart/item7", None, "/cart/{id}"),
            ("/cart/empty", None, "/cart/empty"),
            ("/staging2/api/2/hello.world", None, "/staging2/api/2/hello.world"),
            ("//", None, "/"),
        ] {
            assert_eq!(route(&settings, path, logged), expected, "{path}");
        }
    }

    #[test]
    fn a_malformed_template_is_refused() {
        for template in ["users/{id}", "/users/{id", "/{*rest}/x"] {
            let settings =
                RouteSettings { templates: vec![template.into()], ..RouteSettings::default() };
            assert!(Routes::new(&settings).is_err(), "{template}");
        }
    }
}
