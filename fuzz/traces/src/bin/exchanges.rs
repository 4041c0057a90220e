//! URLs, headers and bodies, from their values to a collection.
//!
//! The input is requests and responses in turn, with `~~` between them. Each has a first line,
//! headers, an empty line and a body.
#![no_main]

use testgen_postman::{Emitter, Planner, Postman};
use trace_core::http::{Body, Exchange, Message};
use trace_core::{Recording, Step, values};

fn message(text: &str) -> (&str, Message) {
    let (head, body) = text.split_once("\n\n").unwrap_or((text, ""));
    let (first, headers) = head.split_once('\n').unwrap_or((head, ""));
    let headers = headers.lines().filter_map(|line| line.split_once(": "));
    let headers = headers.map(|(name, value)| (name.into(), value.into())).collect();
    (first, Message { headers, body: Body::Text(body.into()) })
}

fn step(request: &str, response: &str) -> Option<Step> {
    let ((line, request), (status, response)) = (message(request), message(response));
    let (method, url) = line.split_once(' ')?;
    let mut exchange = Exchange::new(method, url);
    exchange.has_headers = !request.headers.is_empty();
    (exchange.request, exchange.response) = (request, response);
    exchange.status = status.parse().ok();
    if !exchange.has_headers {
        exchange.request.body = Body::Unrecorded;
    }
    let mut step = Step::from(exchange);
    step.time = Some(1_767_225_600_000_000);
    Some(step)
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = values::redact(text);
    let messages: Vec<&str> = text.split("~~").collect();
    let steps: Vec<Step> =
        messages.chunks_exact(2).filter_map(|pair| step(pair[0], pair[1])).collect();
    let sessions: Vec<Recording> = steps.chunks(3).map(Vec::from).map(Recording::new).collect();
    if let Ok(plan) = Planner::default().plan(&sessions) {
        Postman::default().emit(&plan);
    }
});
