//! The tables of a Markdown page.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regkit_table::{Row, Sheet};

/// One sheet for each table, with rows numbered by their lines.
pub(super) fn tables(text: &str) -> Vec<Sheet> {
    let mut sheets = Vec::new();
    let (mut rows, mut cells, mut cell) = (Vec::new(), Vec::new(), String::new());
    let (mut line, mut counted) = (1, 0);
    for (event, range) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
        match event {
            Event::Start(Tag::TableCell) => cell.clear(),
            Event::Text(part) | Event::Code(part) => cell.push_str(&part),
            Event::InlineHtml(tag) if tag.starts_with("<br") => cell.push(' '),
            Event::InlineHtml(tag) => cell.push_str(&tag),
            Event::End(TagEnd::TableCell) => cells.push(cell.trim().to_owned()),
            Event::End(TagEnd::TableHead | TagEnd::TableRow) => {
                line += text[counted..range.start].matches('\n').count() as u64;
                counted = range.start;
                rows.push(Row { number: line, cells: std::mem::take(&mut cells) });
            }
            Event::End(TagEnd::Table) => {
                let name = format!("table {}", sheets.len() + 1);
                sheets.push(Sheet { name, rows: std::mem::take(&mut rows), merged: Vec::new() });
            }
            _ => {}
        }
    }
    sheets
}
