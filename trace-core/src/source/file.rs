//! A file of a known format, as an event source.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::input::Bytes;
use super::line::Syntax;
use super::{Ending, EventSource, Export, Sink, line, newman, table, xes};
use crate::ReadError;

/// How a file is laid out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Format {
    /// One JSON object a line.
    JsonLines,
    /// Records inside JSON documents: HAR, OTLP, an array, or a vendor's export.
    Json(Box<Export>),
    /// CSV with any common separator, or a workbook.
    Table,
    /// An access log, with its nginx `log_format` or Apache `LogFormat`.
    AccessLog(String),
    /// Text with one record a line. The regular expression's named groups are the fields, and a
    /// group named `json` is opened as JSON.
    Pattern(String),
    /// The process-mining format of IEEE 1849.
    Xes,
    /// The report of `newman run -r json`.
    Newman,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::JsonLines => "JSON lines",
            Self::Json(export) if export.name.is_empty() => "JSON",
            Self::Json(export) => &export.name,
            Self::Table => "table",
            Self::AccessLog(_) => "access log",
            Self::Pattern(_) => "text by pattern",
            Self::Xes => "XES",
            Self::Newman => "newman report",
        })
    }
}

pub(super) struct LogFile {
    bytes: Arc<Bytes>,
    layout: Layout,
}

enum Layout {
    Lines(Syntax),
    Json(Box<Export>),
    Table(table::Header),
    Xes,
    Newman,
}

impl LogFile {
    /// `expected` names fields that the settings mention, which helps to find a table's header.
    pub(super) fn new(
        bytes: Arc<Bytes>,
        format: Format,
        expected: Vec<&str>,
    ) -> Result<Self, ReadError> {
        let layout = match format {
            Format::Json(export) => Layout::Json(export),
            Format::Table => Layout::Table(table::Header::find(&bytes, &expected)?),
            Format::Xes => Layout::Xes,
            Format::Newman => Layout::Newman,
            lines => Layout::Lines(Syntax::new(&lines)?),
        };
        Ok(Self { bytes, layout })
    }
}

impl EventSource for LogFile {
    fn name(&self) -> &str {
        &self.bytes.name
    }

    fn fields(&self) -> Result<Vec<String>, ReadError> {
        match &self.layout {
            Layout::Lines(syntax) => line::fields(&self.bytes, syntax),
            Layout::Json(export) => export.field_names(&self.bytes),
            Layout::Table(header) => Ok(header.names.clone()),
            Layout::Xes => xes::fields(&self.bytes),
            Layout::Newman => Ok(newman::FIELDS.map(String::from).into()),
        }
    }

    fn scan<'a>(&'a self, fields: &[String], sink: &mut Sink<'_, 'a>) -> Result<Ending, ReadError> {
        match &self.layout {
            Layout::Json(export) => return export.scan(&self.bytes, fields, sink),
            Layout::Newman => return newman::scan(&self.bytes, fields, sink),
            Layout::Lines(syntax) => line::scan(&self.bytes, syntax, fields, sink),
            Layout::Table(header) => header.scan(&self.bytes, fields, sink),
            Layout::Xes => xes::scan(&self.bytes, fields, sink),
        }?;
        Ok(Ending::default())
    }

    fn progress(&self) -> f64 {
        self.bytes.progress()
    }
}
