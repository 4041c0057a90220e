//! A sheet with its merged cells filled in, which can be read either way round.

use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;
use regkit_table::Sheet;

use super::cell::Content;
use super::heading::Heading;
use crate::Position;

/// A header is looked for in this many filled rows.
const HEADER_ROWS: usize = 40;

#[derive(Debug, Clone)]
pub(super) struct Grid<'a> {
    input: &'a str,
    sheet: &'a Sheet,
    cells: Rc<[Vec<(&'a str, Content)>]>,
    /// Rows, then columns.
    size: [usize; 2],
    is_transposed: bool,
}

impl<'a> Grid<'a> {
    pub(super) fn new(input: &'a str, sheet: &'a Sheet) -> Self {
        // Most cells repeat an earlier one.
        let mut contents = HashMap::default();
        let mut classify = |text: &'a String| {
            (text.as_str(), *contents.entry(text).or_insert_with(|| Content::of(text)))
        };
        let mut cells: Vec<Vec<_>> =
            sheet.rows.iter().map(|row| row.cells.iter().map(&mut classify).collect()).collect();
        for (numbers, columns) in &sheet.merged {
            let [top, bottom] = [numbers.start, numbers.end]
                .map(|number| sheet.rows.partition_point(|row| row.number < number));
            let first_row = sheet.rows.get(top).filter(|row| row.number == numbers.start);
            let Some(text) = first_row.and_then(|row| row.cells.get(columns.start)) else {
                continue;
            };
            for row in cells.iter_mut().take(bottom).skip(top) {
                row.iter_mut()
                    .take(columns.end)
                    .skip(columns.start)
                    .for_each(|it| *it = classify(text));
            }
        }
        let size = [cells.len(), cells.iter().map(Vec::len).max().unwrap_or(0)];
        Self { input, sheet, cells: cells.into(), size, is_transposed: false }
    }

    pub(super) fn transposed(&self) -> Self {
        let [rows, columns] = self.size;
        Self { size: [columns, rows], is_transposed: !self.is_transposed, ..self.clone() }
    }

    pub(super) fn is_transposed(&self) -> bool {
        self.is_transposed
    }

    pub(super) fn name(&self) -> &'a str {
        &self.sheet.name
    }

    /// The rows that may be a header.
    pub(super) fn top_rows(&self) -> Range<usize> {
        0..self.size[0].min(HEADER_ROWS)
    }

    pub(super) fn rows_from(&self, first: usize) -> Range<usize> {
        first..self.size[0]
    }

    pub(super) fn columns(&self) -> Range<usize> {
        0..self.size[1]
    }

    pub(super) fn text(&self, row: usize, column: usize) -> &'a str {
        self.cell(row, column).0
    }

    pub(super) fn content(&self, row: usize, column: usize) -> Content {
        self.cell(row, column).1
    }

    /// The filled cells of a column below a row.
    pub(super) fn below(&self, row: usize, column: usize) -> impl Iterator<Item = Content> {
        let cells = self.rows_from(row + 1).map(move |row| self.content(row, column));
        cells.filter(|&content| content != Content::Empty)
    }

    pub(super) fn heading(&self, row: usize, column: usize) -> Option<Heading> {
        Heading::of(self.text(row, column))
    }

    /// The column of a row under the earliest of `headings` that it has.
    pub(super) fn find(&self, row: usize, headings: &[Heading]) -> Option<usize> {
        let is_headed = |column, heading| self.heading(row, column) == Some(heading);
        headings
            .iter()
            .find_map(|&heading| self.columns().find(|&column| is_headed(column, heading)))
    }

    pub(super) fn position(&self) -> Position {
        Position::new(self.input, self.name())
    }

    /// Names a cell as a spreadsheet does.
    pub(super) fn position_of(&self, row: usize, column: usize) -> Position {
        let (row, column) = self.on_sheet(row, column);
        let sheet =
            if self.name().is_empty() { String::new() } else { format!("{}, ", self.name()) };
        let number = self.sheet.rows[row].number;
        Position::new(self.input, format!("{sheet}row {number}, column {}", letters(column)))
    }

    fn cell(&self, row: usize, column: usize) -> (&'a str, Content) {
        let (row, column) = self.on_sheet(row, column);
        let cell = self.cells.get(row).and_then(|cells| cells.get(column));
        cell.copied().unwrap_or(("", Content::Empty))
    }

    fn on_sheet(&self, row: usize, column: usize) -> (usize, usize) {
        if self.is_transposed { (column, row) } else { (row, column) }
    }
}

/// `A` for column 0, and `AA` for column 26.
fn letters(column: usize) -> String {
    let leading = (column / 26).checked_sub(1).map(letters).unwrap_or_default();
    format!("{leading}{}", char::from(b'A' + (column % 26) as u8))
}
