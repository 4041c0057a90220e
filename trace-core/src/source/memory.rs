//! Records that are already in memory.

use std::borrow::Cow;
use std::fmt;
use std::ops::{ControlFlow, Range};

use super::{Batch, Ending, EventSource, Position, Record, Sink};
use crate::ReadError;

/// A [`Batch`] that owns its values.
#[derive(Default)]
pub struct Records {
    text: String,
    values: Vec<Option<Range<usize>>>,
    /// Each record's place, and where its values end.
    records: Vec<(Position, usize)>,
}

impl Records {
    /// Adds a record, with one value for each field that the scan asked for.
    pub fn push<'a>(
        &mut self,
        position: Position,
        values: impl IntoIterator<Item = Option<&'a str>>,
    ) {
        for value in values {
            let start = self.text.len();
            self.text.push_str(value.unwrap_or(""));
            self.values.push(value.map(|_| start..self.text.len()));
        }
        self.records.push((position, self.values.len()));
    }

    /// Hands the records to `sink` once there are enough, and starts afresh.
    pub fn send_if_full(&mut self, sink: &mut Sink<'_, '_>) -> ControlFlow<()> {
        // By count, since the size depends on the fields, and every scan must cut alike.
        if self.records.len() < 2048 { ControlFlow::Continue(()) } else { self.send(sink) }
    }

    /// Hands the records to `sink`, and starts afresh.
    pub fn send(&mut self, sink: &mut Sink<'_, '_>) -> ControlFlow<()> {
        sink(Box::new(std::mem::take(self)))
    }
}

impl Batch for Records {
    fn read(&self, visit: &mut dyn FnMut(Position, Record<'_>)) {
        let borrow =
            |span: &Option<Range<usize>>| span.clone().map(|span| Cow::from(&self.text[span]));
        let (mut values, mut start) = (Vec::new(), 0);
        for &(position, end) in &self.records {
            values.clear();
            values.extend(self.values[start..end].iter().map(borrow));
            start = end;
            visit(position, Ok(&values));
        }
    }
}

impl fmt::Debug for Records {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} records", self.records.len())
    }
}

/// A log that your code pushes events into.
///
/// ```
/// use trace_core::{Input, Reader, source::MemoryLog};
///
/// let mut events = MemoryLog::new("events");
/// events.push([("session", "a"), ("activity", "search")]);
/// events.push([("session", "a"), ("activity", "pay")]);
/// let log = Reader::default().read([Input::source(events)])?;
/// assert_eq!(log.variants().edges().len(), 1);
/// # Ok::<(), trace_core::ReadError>(())
/// ```
pub struct MemoryLog {
    name: String,
    fields: Vec<String>,
    rows: Vec<Vec<Option<String>>>,
}

impl MemoryLog {
    /// An empty log with a name for messages.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), fields: Vec::new(), rows: Vec::new() }
    }

    /// Adds an event as pairs of field and value.
    pub fn push<'a>(&mut self, event: impl IntoIterator<Item = (&'a str, impl Into<String>)>) {
        let mut row = Vec::new();
        for (field, value) in event {
            let column = self.column(field).unwrap_or_else(|| {
                self.fields.push(field.to_owned());
                self.fields.len() - 1
            });
            row.resize(self.fields.len(), None);
            row[column] = Some(value.into());
        }
        self.rows.push(row);
    }

    fn column(&self, field: &str) -> Option<usize> {
        self.fields.iter().position(|known| known == field)
    }
}

impl EventSource for MemoryLog {
    fn name(&self) -> &str {
        &self.name
    }

    fn fields(&self) -> Result<Vec<String>, ReadError> {
        Ok(self.fields.clone())
    }

    fn scan<'a>(&'a self, fields: &[String], sink: &mut Sink<'_, 'a>) -> Result<Ending, ReadError> {
        let columns: Vec<_> = fields.iter().map(|field| self.column(field)).collect();
        let mut records = Records::default();
        let flow = (1..).zip(&self.rows).try_for_each(|(number, row)| {
            let values = columns.iter().map(|&column| row.get(column?)?.as_deref());
            records.push(Position::Record(number), values);
            records.send_if_full(sink)
        });
        let _ = flow.map_continue(|()| records.send(sink));
        Ok(Ending::default())
    }
}

impl fmt::Debug for MemoryLog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({} events)", self.name, self.rows.len())
    }
}
