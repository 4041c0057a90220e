//! Samples the requests that routes are learned from.

use std::ops::ControlFlow::{Break, Continue};

use super::Part;
use crate::event::{Schema, Sieve};
use crate::http::{Exchange, basic_login};
use crate::route::{Evidence, Routes};
use crate::source::{Batch, parallel};
use crate::{ReadError, Role};

/// Routes are learned from this many records of each log, or from this many bytes of responses.
const PATHS: usize = 30_000;
const RESPONSE_BYTES: usize = 16 << 20;
/// More logs than this share what so many would give.
const WHOLE_SHARES: usize = 5;
/// Of more logs than this, some are passed over at even distances.
const LOGS: usize = 100;

/// What the requests at the start of the logs show.
#[derive(Default)]
pub(super) struct Findings {
    pub(super) evidence: Evidence,
}

impl Findings {
    pub(super) fn gather(&mut self, parts: &[Part], routes: &Routes) -> Result<(), ReadError> {
        let mut chosen = parts.iter().step_by(parts.len().div_ceil(LOGS).max(1));
        let divisor = chosen.len().div_ceil(WHOLE_SHARES);
        chosen.try_for_each(|part| self.sample(part, routes, divisor))
    }

    fn sample(&mut self, part: &Part, routes: &Routes, divisor: usize) -> Result<(), ReadError> {
        let mut schema = Schema::new();
        let source = &part.settings.source;
        if source.field(Role::Url).or(source.field(Role::Request)).is_none() {
            return Ok(());
        }
        schema.ask_roles(
            source,
            &[
                Role::Status,
                Role::User,
                Role::RequestBody,
                Role::ResponseHeaders,
                Role::ResponseBody,
                Role::ResponseEncoding,
            ],
        );
        schema.ask_header(source, "authorization");
        let sieve = Sieve::new(&part.settings.filter, source, false, &mut schema)?;
        let (mut records, mut bytes) = (0, 0);
        let map = |_, batch: &dyn Batch| {
            let (mut found, mut sieve, mut size) = (Self::default(), sieve.clone(), (0, 0));
            batch.read(&mut |_, record| {
                size.0 += 1;
                let Ok(event) = record.map(|values| schema.event(values)) else { return };
                let Some(url) =
                    event.url().filter(|url| sieve.rejects(&event, Some(url)).is_none())
                else {
                    return;
                };
                let path = routes.significant(url.path);
                // What scanners ask for says nothing about the routes.
                if !routes.is_given(path) && event.status() != Some(404) {
                    found.evidence.add_path(path);
                    let login = event.header("authorization").and_then(|text| basic_login(&text));
                    let users = [event.role(Role::User), login.as_ref().map(|(user, _)| &**user)];
                    users
                        .into_iter()
                        .flatten()
                        .for_each(|user| found.evidence.add_user(user, path));
                }
                if let Some(body) =
                    event.role(Role::ResponseBody).or(event.role(Role::ResponseHeaders))
                {
                    size.1 += body.len();
                    Exchange::of(&event, routes)
                        .iter()
                        .for_each(|exchange| found.evidence.add_exchange(exchange));
                }
            });
            (found, size)
        };
        parallel::scan(part.source.as_ref(), &schema.fields, &map, &mut |(found, size)| {
            self.evidence.merge(found.evidence);
            (records, bytes) = (records + size.0, bytes + size.1);
            if records < PATHS / divisor && bytes < RESPONSE_BYTES / divisor {
                Continue(())
            } else {
                Break(())
            }
        })
        .map(drop)
    }
}
