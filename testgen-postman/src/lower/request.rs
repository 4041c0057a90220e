//! Splices values into a recorded request.

use trace_core::http::Body;
use trace_core::values::{Carrier, Place, Syntax};

use super::values::Definer;
use crate::WordList;
use crate::parameterise::Symbol;
use crate::plan::{BodyKind, Encoding, Part, Request, Text};
use crate::privacy::products;
use crate::trace::{Call, Origin, Source, is_transport};

/// `sent` has the text of each value that is not sent as recorded.
pub(super) fn write(call: &Call<'_>, sent: &[Option<Text>], definer: &mut Definer<'_>) -> Request {
    let (exchange, message) = (&call.exchange, &call.exchange.request);
    let mut splicer = Splicer { call, sent, definer };
    let mut request = Request::default();
    let mut cookies = Text::default();
    for (index, (name, recorded)) in message.headers.iter().enumerate() {
        let text = match &*name.to_ascii_lowercase() {
            name if is_transport(name) => continue,
            // HTTP/2 sends each cookie in a header of its own.
            "cookie" => {
                splicer.add_cookies(Carrier::Header(index), &mut cookies);
                continue;
            }
            "user-agent" => products(recorded).as_str().into(),
            _ => splicer.carrier(Carrier::Header(index), recorded),
        };
        request.headers.push((name.clone(), text));
    }
    request.headers.extend((!cookies.parts().is_empty()).then(|| ("Cookie".into(), cookies)));
    let kind = match (&message.body, call.sent.iter().find(|value| value.carrier == Carrier::Body))
    {
        (Body::Binary(_), _) => BodyKind::Binary,
        (_, Some(value)) if value.syntax == Syntax::Percent => BodyKind::Form,
        (_, Some(value))
            if matches!(value.place, Place::Json(_)) || value.syntax == Syntax::JsonString =>
        {
            BodyKind::Json
        }
        (body, None) if body.text().starts_with(['{', '[']) => BodyKind::Json,
        _ => BodyKind::Text,
    };
    let body = Some(message.body.text()).filter(|text| !text.is_empty());
    request.body = body.map(|text| (kind, splicer.carrier(Carrier::Body, text)));
    if !exchange.has_headers && message.header("content-type").is_none() {
        let implied = match request.body {
            Some((BodyKind::Form, _)) => Some("application/x-www-form-urlencoded"),
            Some((BodyKind::Json, _)) => Some("application/json"),
            _ => (message.body == Body::Unrecorded && exchange.method.starts_with('P'))
                .then_some("application/json"),
        };
        request.headers.extend(implied.map(|kind| ("Content-Type".into(), kind.into())));
    }
    request.method.clone_from(&exchange.method);
    request.path = splicer.carrier(Carrier::Path, &exchange.path);
    request.query = exchange.query.as_ref().map(|query| splicer.carrier(Carrier::Query, query));
    request
}

struct Splicer<'a, 'd> {
    call: &'a Call<'a>,
    sent: &'a [Option<Text>],
    definer: &'a mut Definer<'d>,
}

impl Splicer<'_, '_> {
    fn text(&self, value: usize) -> Text {
        self.sent[value].clone().unwrap_or_else(|| self.call.sent[value].text.as_str().into())
    }

    /// The recorded text, with each changed value in its place.
    fn carrier(&mut self, carrier: Carrier, recorded: &str) -> Text {
        let (call, mut text, mut at) = (self.call, Text::default(), 0);
        for (index, value) in
            call.sent.iter().enumerate().filter(|(_, value)| value.carrier == carrier)
        {
            let last = call.links_of(index).first().map_or(index, |link| link.slot.values.end - 1);
            let replacement = match (value.syntax, self.sent[index].clone()) {
                _ if value.span.start < at => continue,
                (Syntax::Basic, _) => self.definer.basic(self.text(index), self.text(index + 1)),
                (_, None) => continue,
                (Syntax::Plain, Some(own)) => own,
                (Syntax::Percent, Some(own)) => {
                    let encoding = if last > index { Encoding::Path } else { Encoding::Url };
                    with_marks_of(&own.encoded(encoding), &recorded[value.span.clone()])
                }
                (Syntax::JsonString, Some(own)) => own.encoded(Encoding::JsonString),
                (Syntax::JsonLiteral, Some(own)) if own.parts().len() > 1 => own,
                (Syntax::JsonLiteral, Some(own)) => own.encoded(Encoding::JsonLiteral),
                (Syntax::Xml, Some(own)) => own.encoded(Encoding::Xml),
            };
            text.push_str(&recorded[at..value.span.start]);
            text.append(replacement);
            at = call.sent[last].span.end;
        }
        text.push_str(&recorded[at..]);
        text
    }

    fn add_cookies(&mut self, carrier: Carrier, cookies: &mut Text) {
        let call = self.call;
        for (index, value) in
            call.sent.iter().enumerate().filter(|(_, value)| value.carrier == carrier)
        {
            let (name, origin) =
                (value.place.name(), call.links_of(index).first().map(|link| link.origin));
            if origin.is_none() && call.words.has_start_of(WordList::TrackingCookie, name) {
                continue;
            }
            cookies.push_str(if cookies.parts().is_empty() { "" } else { "; " });
            let calls = self.definer.calls;
            let is_set = |origin: &Origin| matches!(origin.source, Source::Issued(offer) if calls[origin.call].offers[offer].place == value.place);
            // Some servers put their port or a hash of their address in a cookie's name.
            match origin
                .filter(|origin| name.contains(|c: char| c.is_ascii_digit()) && is_set(origin))
            {
                Some(origin) => cookies.append(self.definer.symbol(&Symbol::CookieName(origin))),
                None => cookies.push_str(name),
            }
            cookies.push_str("=");
            cookies.append(self.text(index));
        }
    }
}

/// Leaves those marks unescaped that a recorded part of a URL has so, since a server may tell
/// `12:cancel` from `12%3Acancel`.
fn with_marks_of(text: &Text, recorded: &str) -> Text {
    let marks = [";", "=", ":", ",", "@", "!", "(", ")", "'"]
        .into_iter()
        .filter(|mark| recorded.contains(mark));
    let unescaped = |part: &Part| match part {
        Part::Literal(literal) => {
            Part::Literal(marks.clone().fold(literal.clone(), |text, mark| {
                text.replace(&*Encoding::Url.apply(mark), mark)
            }))
        }
        value => value.clone(),
    };
    let mut kept = Text::default();
    kept.extend(text.parts().iter().map(unescaped));
    kept
}
