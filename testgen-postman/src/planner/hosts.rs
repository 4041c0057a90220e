//! Tells the server under test from other hosts.

use std::borrow::Cow;
use std::collections::BTreeMap;

use trace_core::http::Exchange;
use trace_core::{Recording, Step};

use crate::Config;
use crate::trace::{Call, Trace};

const SWITCHES_PROTOCOL: u16 = 101;

pub(super) fn exchanges<'r>(recordings: &[&'r Recording]) -> impl Iterator<Item = &'r Exchange> {
    recordings
        .iter()
        .flat_map(|recording| &recording.steps)
        .filter_map(|step| step.exchange.as_ref())
}

/// The origin of a request that is left out.
pub(super) fn other_host(exchange: &Exchange) -> String {
    let origin = exchange.origin.clone().unwrap_or_else(|| "http://".into());
    if exchange.status == Some(SWITCHES_PROTOCOL) {
        origin.replacen("http", "ws", 1)
    } else {
        origin
    }
}

/// The recorded origins that the server under test stands for.
pub(super) struct Hosts(Vec<String>);

impl Hosts {
    pub(super) fn new(config: &Config, recordings: &[&Recording]) -> Self {
        if !config.origins.is_empty() {
            return Self(
                config.origins.iter().map(|origin| origin.trim_end_matches('/').into()).collect(),
            );
        }
        let busiest = |recordings: &[&'_ Recording]| -> Option<String> {
            let mut requests = BTreeMap::<&String, usize>::new();
            exchanges(recordings)
                .filter_map(|exchange| exchange.origin.as_ref())
                .for_each(|origin| *requests.entry(origin).or_default() += 1);
            requests.into_iter().max_by_key(|&(_, count)| count).map(|(origin, _)| origin.clone())
        };
        let mut origins: Vec<String> = busiest(recordings).into_iter().collect();
        // Another recording of the same server may have found it on another port.
        let host = |origin: &str| origin.split(['/', ':']).nth(3).map(String::from);
        for own in recordings.iter().filter_map(|recording| busiest(&[recording])) {
            let apart = || {
                !recordings.iter().any(|recording| {
                    [&own, &origins[0]].iter().all(|origin| {
                        exchanges(&[recording])
                            .any(|exchange| exchange.origin.as_ref() == Some(origin))
                    })
                })
            };
            if !origins.contains(&own) && host(&own) == host(&origins[0]) && apart() {
                origins.push(own);
            }
        }
        Self(origins)
    }

    /// A request that opens a WebSocket cannot be replayed, whatever its host.
    pub(super) fn serves(&self, exchange: &Exchange) -> bool {
        exchange.status != Some(SWITCHES_PROTOCOL)
            && exchange.origin.as_ref().is_none_or(|origin| self.0.contains(origin))
    }

    pub(super) fn trace<'r>(&self, recording: &'r Recording) -> Trace<'r> {
        let call = |step: &'r Step| {
            Some(Call::new(
                &step.activity,
                step.time,
                Cow::Borrowed(step.exchange.as_ref().filter(|exchange| self.serves(exchange))?),
            ))
        };
        let calls = recording.steps.iter().filter_map(call).collect();
        let mut trace = Trace { calls, marker: recording.marker.as_ref(), ..Trace::default() };
        super::browser::restore(&mut trace);
        trace
    }
}
