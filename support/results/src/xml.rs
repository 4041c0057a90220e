//! Walking an XML report, with positions in its errors.

use std::borrow::Cow;

use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::ReadError;

pub(crate) fn is_xml(text: &str) -> bool {
    text.trim_start().starts_with('<')
}

/// A start tag.
pub(crate) struct Element<'a>(BytesStart<'a>);

impl Element<'_> {
    /// The name without a namespace.
    pub(crate) fn name(&self) -> &str {
        self.0.local_name().into_inner()
    }

    /// An attribute's value, or empty. One with an entity that XML forbids is taken as written.
    pub(crate) fn get(&self, name: &str) -> Cow<'_, str> {
        self.0.try_get_attribute(name).ok().flatten().map_or(Cow::Borrowed(""), |attribute| {
            attribute.normalized_value(XmlVersion::Implicit1_0).unwrap_or(attribute.value)
        })
    }

    pub(crate) fn number<T: std::str::FromStr>(&self, name: &str) -> Option<T> {
        self.get(name).trim().parse().ok()
    }
}

/// A cursor that reads elements in document order. It never recurses, however deep they nest.
pub(crate) struct Document<'a> {
    text: &'a str,
    reader: Reader<&'a [u8]>,
    depth: usize,
}

impl<'a> Document<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let mut reader = Reader::from_str(text);
        reader.config_mut().expand_empty_elements = true;
        reader.config_mut().allow_dangling_amp = true;
        Self { text, reader, depth: 0 }
    }

    /// The name of the first element.
    pub(crate) fn root(text: &'a str) -> Result<String, ReadError> {
        let root = Self::new(text).next()?.map(|element| element.name().to_owned());
        root.ok_or_else(|| {
            ReadError::at(text, text.len(), "the file ends before its first element")
        })
    }

    /// How many elements are open, counting the one just read.
    pub(crate) fn depth(&self) -> usize {
        self.depth
    }

    /// The next element, at any depth.
    pub(crate) fn next(&mut self) -> Result<Option<Element<'a>>, ReadError> {
        self.next_within(0)
    }

    /// The next element inside the open one at `depth`, or `None` once that has ended.
    pub(crate) fn next_within(&mut self, depth: usize) -> Result<Option<Element<'a>>, ReadError> {
        while self.depth >= depth {
            match self.event()? {
                Event::Start(start) => return Ok(Some(Element(start))),
                Event::Eof => break,
                _ => {}
            }
        }
        Ok(None)
    }

    /// Reads to the end of the element just opened, and returns the text directly inside it.
    pub(crate) fn text(&mut self) -> Result<String, ReadError> {
        let (depth, mut text) = (self.depth, String::new());
        while self.depth >= depth.max(1) {
            match self.event()? {
                _ if self.depth > depth => {}
                Event::Text(part) => text += &part.xml10_content(),
                Event::CData(part) => text += &part.xml10_content(),
                Event::GeneralRef(entity) => match entity.resolve_char_ref() {
                    Ok(Some(character)) => text.push(character),
                    _ => text += resolve_xml_entity(&entity).unwrap_or("\u{fffd}"),
                },
                _ => {}
            }
        }
        Ok(text.trim().into())
    }

    /// An error at the place that has been read up to.
    pub(crate) fn error(&self, problem: impl ToString) -> ReadError {
        ReadError::at(self.text, self.reader.buffer_position() as usize, problem)
    }

    fn event(&mut self) -> Result<Event<'a>, ReadError> {
        const ADVICE: &str = "the report may be cut short; let the tool finish, or run it again";
        let event = self.reader.read_event().map_err(|error| {
            let offset = self.reader.error_position() as usize;
            ReadError::at(self.text, offset, format_args!("{error}; {ADVICE}"))
        })?;
        match &event {
            Event::Start(start) => {
                if let Some(error) = start.attributes().with_checks(false).find_map(Result::err) {
                    return Err(
                        self.error(format_args!("this tag has a broken attribute ({error})"))
                    );
                }
                self.depth += 1;
            }
            Event::End(_) => self.depth = self.depth.saturating_sub(1),
            Event::Eof if self.depth > 0 => {
                return Err(self.error(format_args!("the file ends inside an element; {ADVICE}")));
            }
            _ => {}
        }
        Ok(event)
    }
}
