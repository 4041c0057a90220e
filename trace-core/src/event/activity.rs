//! Names what happened in an event.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::operation::Operation;
use super::{Event, Lookup, Parts, Role, Schema};
use crate::SourceSettings;
use crate::http::Url;
use crate::route::Routes;

/// Names activities in your own way. See [`Reader::activity_namer`](crate::Reader::activity_namer).
pub trait ActivityNamer: Send + Sync {
    /// Changes `name`, which starts as the settings would have it. An empty name drops the event.
    fn name(&self, event: &Event<'_>, name: &mut String);

    /// The fields that it reads through [`Event::field`].
    fn fields(&self) -> Vec<String> {
        Vec::new()
    }
}

/// The settings' way to name activities, and then the caller's.
pub(crate) struct Naming<'a> {
    parts: &'a [Lookup],
    routes: &'a Routes,
    /// Where to look for operations, unless requests are named otherwise or taken as logged.
    operations: Option<Parts>,
    custom: Option<&'a dyn ActivityNamer>,
}

impl<'a> Naming<'a> {
    pub(crate) fn new(
        source: &'a SourceSettings,
        routes: &'a Routes,
        logged: Parts,
        custom: Option<&'a dyn ActivityNamer>,
        schema: &mut Schema,
    ) -> Self {
        let parts =
            if source.activity.is_empty() { &[Lookup::Route] } else { &source.activity[..] };
        parts.iter().for_each(|part| part.ask(schema, source));
        schema.ask_roles(source, &[Role::Method, Role::Url, Role::Request, Role::Route]);
        let operations = (parts.contains(&Lookup::Route) && !routes.is_raw()).then_some(logged);
        operations.iter().for_each(|operations| operations.ask(schema, source));
        if let Some(namer) = custom {
            schema.ask_everything(source);
            namer.fields().iter().for_each(|field| schema.ask(field));
        }
        Self { parts, routes, operations, custom }
    }

    #[inline]
    pub(crate) fn is_by_request(&self) -> bool {
        matches!((self.parts, self.custom), ([Lookup::Route], None))
    }

    #[inline(always)]
    pub(crate) fn operation(
        &self,
        event: &Event<'_>,
        url: Option<&Url<'_>>,
    ) -> Option<Box<Operation>> {
        self.operations?.operation(event, url?)
    }

    /// Where method and path alone decide the name, a hash of all that the name depends on.
    #[inline(always)]
    pub(crate) fn fingerprint(&self, event: &Event<'_>, path: Option<&str>) -> Option<u64> {
        let path = path.filter(|_| self.is_by_request())?;
        let hash = |seed, text: &str| xxh3_64_with_seed(text.as_bytes(), seed);
        let request = hash(hash(0, event.method().unwrap_or("")), path);
        Some(event.role(Role::Route).map_or(request, |route| hash(request, route)))
    }

    /// Replaces `name`. It ends up empty if the record is no event.
    pub(crate) fn write(
        &self,
        event: &Event<'_>,
        path: Option<&str>,
        operation: Option<&Operation>,
        name: &mut String,
    ) {
        let (method, called) = operation.map_or((None, None), |operation| {
            (operation.method.as_deref(), operation.name.as_deref())
        });
        name.clear();
        for part in self.parts {
            let before = name.len();
            if before > 0 {
                name.push(' ');
            }
            let start = name.len();
            let found = match (part, path) {
                (Lookup::Route, Some(path)) => {
                    self.append_route(event, method.or(event.method()), path, name);
                    name.extend(called.into_iter().flat_map(|called| [" ", called]));
                    true
                }
                // The settings may name the parameter that holds the operation.
                _ => part.append_first(event, name) && called != Some(&name[start..]),
            };
            if !found {
                name.truncate(before);
            }
        }
        if let Some(custom) = self.custom {
            custom.name(event, name);
        }
    }

    fn append_route(&self, event: &Event<'_>, method: Option<&str>, path: &str, name: &mut String) {
        if let Some(method) = method.filter(|method| !method.is_empty()) {
            let start = name.len();
            name.push_str(method);
            if !self.routes.is_raw() {
                name[start..].make_ascii_uppercase();
            }
            name.push(' ');
        }
        match path {
            "" => name.push_str("(no request)"),
            _ => self.routes.append(path, event.role(Role::Route), name),
        }
    }
}
