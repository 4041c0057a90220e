//! Finds the call in an XML-RPC or SOAP request.

use quick_xml::Reader;
use quick_xml::events::Event;

/// XML-RPC's method, or the first element in a SOAP body.
pub(super) fn call(body: &str) -> Option<String> {
    let mut reader = Reader::from_str(body);
    let mut elements = std::iter::from_fn(|| {
        loop {
            if let Event::Start(tag) | Event::Empty(tag) =
                reader.read_event().ok().filter(|event| *event != Event::Eof)?
            {
                let after = body.get(reader.buffer_position() as usize..)?;
                let text = after.split('<').next()?.trim_ascii();
                return Some((tag.local_name().as_ref().to_owned(), text));
            }
        }
    });
    match elements.next()?.0.as_str() {
        "Envelope" => Some(elements.skip_while(|(name, _)| name != "Body").nth(1)?.0),
        "methodCall" => match elements.find(|(name, _)| name == "methodName")?.1 {
            "system.multicall" => {
                // Each call is a struct, in which the member's name comes just before its value.
                let texts: Vec<&str> =
                    elements.map(|(_, text)| text).filter(|text| !text.is_empty()).collect();
                let calls = texts.array_windows().filter(|[name, _]| *name == "methodName");
                super::batch(calls.map(|&[_, method]| Some(method.into())))
            }
            method => (!method.is_empty()).then(|| method.into()),
        },
        _ => None,
    }
}
