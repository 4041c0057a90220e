//! Suggesting labels from the verbs in names and descriptions.

use foldhash::HashMap;

use super::grid::Grid;
use super::heading::Heading;
use super::writer::Writer;
use crate::Evidence;
use crate::source::words::{self, Phrase};

/// Returns whether the sheet is a table of names and descriptions.
pub(super) fn read(grid: &Grid<'_>, default_store: Option<&str>, writer: &mut Writer<'_>) -> bool {
    let header = grid.top_rows().find_map(|row| {
        let name = grid.find(row, &[Heading::Task, Heading::Operation, Heading::Name])?;
        Some((row, name, grid.find(row, &[Heading::Description])?))
    });
    let Some((header, name_column, description_column)) = header else { return false };
    let store_column = grid.find(header, &[Heading::Store]);
    let mut nouns = HashMap::default();
    for row in grid.rows_from(header + 1).filter(|&row| !grid.text(row, name_column).is_empty()) {
        let (task, position) = (grid.text(row, name_column), grid.position_of(row, name_column));
        let description = grid.text(row, description_column);
        let readings = [
            Phrase::sentence(description),
            Phrase::japanese(description),
            Phrase::identifier(task),
            Phrase::japanese(task),
        ];
        let phrases = || readings.iter().flatten();
        // The last word of `web application` is the thing itself.
        let noun =
            phrases().find_map(|it| it.object.rsplit('_').next().filter(|noun| !noun.is_empty()));
        let noun =
            noun.map(|noun| nouns.entry(words::stem(noun)).or_insert(noun.to_owned()).as_str());
        let stated = store_column.map(|column| grid.text(row, column)).filter(|it| !it.is_empty());
        writer.describe_task(task, description);
        match (phrases().next(), stated.or(default_store).or(noun)) {
            (Some(Phrase { verb, op, .. }), Some(store)) => {
                writer.add(
                    task,
                    store,
                    Evidence::suggested(*op, format!("the verb {verb:?}"), position),
                );
            }
            (Some(_), None) => writer.add_unclassified(task, "its verb has no object", position),
            (None, _) => writer.add_unclassified(task, "it has no known verb", position),
        }
    }
    true
}
