//! What a page or a download must hold.

use trace_core::http::Body;

use crate::plan::{Check, Text};
use crate::trace::Call;

const TEXTS_PER_PAGE: usize = 2;
const DOWNLOADS: [&str; 7] = ["octet-stream", "image/", "audio/", "video/", "pdf", "zip", "csv"];

/// `written` has the texts that the test has stored, as recorded and as they are sent now, the latest
/// last. `is_scoped` says that the request is about one of the test's own things.
pub(super) fn checks(call: &Call<'_>, written: &[(&str, Text)], is_scoped: bool) -> Vec<Check> {
    let response = &call.exchange.response;
    let (body, kind) = (response.body.text(), response.media_type().unwrap_or_default());
    if call.exchange.method != "GET" || call.exchange.status != Some(200) {
        return Vec::new();
    }
    if kind.ends_with("html") {
        // A page may escape marks in any of several ways.
        let is_shown = |text: &str| {
            is_scoped
                && text.len() >= 6
                && text.chars().all(|c| c.is_ascii_alphanumeric() || " .,-".contains(c))
                && text.contains(' ')
                && body.contains(text)
        };
        let shown = written
            .iter()
            .rev()
            .filter(|(text, now)| is_shown(text) && now.as_literal() != Some(text));
        return shown.take(TEXTS_PER_PAGE).map(|(_, now)| Check::Contains(now.clone())).collect();
    }
    let is_download =
        response.header("content-disposition").is_some_and(|it| it.starts_with("attachment"))
            || DOWNLOADS.iter().any(|download| kind.contains(download));
    match written.iter().rfind(|(text, _)| *text == body) {
        Some((_, now)) if matches!(response.body, Body::Text(_)) => {
            vec![Check::Contains(now.clone())]
        }
        Some(_) => vec![Check::MinSize(body.chars().count())],
        None => Vec::from_iter((is_download && is_scoped).then_some(Check::MinSize(1))),
    }
}
