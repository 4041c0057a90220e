//! Streaming rows of delimited text.

use std::collections::BTreeMap;
use std::io::{Chain, Cursor, Read, Take};

use crate::{Row, TableError};

/// In rising order of preference: a comma may be a decimal mark, but a tab is rarely data.
const SEPARATORS: [u8; 4] = *b"|,;\t";
const HEAD_BYTES: u64 = 64 << 10;
const MAX_ROW_BYTES: u64 = 64 << 20;
/// Appended to the input. It is a row of its own unless a quote is still open.
const LAST_LINE: &[u8] = b"\r\n\0";

/// The separator that splits most of the first rows into the same number of cells, if any does.
pub fn separator(head: &[u8]) -> Option<u8> {
    let evenness = |separator: u8| {
        let mut rows_by_width = BTreeMap::<usize, usize>::new();
        for row in dialect(separator).from_reader(head).byte_records().flatten().take(200) {
            *rows_by_width.entry(row.len()).or_default() += 1;
        }
        let split = rows_by_width.into_iter().filter(|&(width, _)| width > 1);
        split.map(|(width, rows)| (rows, width)).max()
    };
    let scored = SEPARATORS.into_iter().filter_map(|byte| Some((evenness(byte)?, byte)));
    scored.max_by_key(|&(score, _)| score).map(|(_, byte)| byte)
}

fn dialect(separator: u8) -> csv::ReaderBuilder {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).buffer_capacity(64 << 10);
    builder
}

type Input<R> = Take<Chain<Chain<Cursor<Vec<u8>>, R>, &'static [u8]>>;

/// The filled rows of UTF-8 text that is separated by commas, semicolons, tabs or bars.
///
/// A row may take 64 MiB.
#[derive(Debug)]
pub struct Rows<R> {
    reader: csv::Reader<Input<R>>,
    record: csv::ByteRecord,
    ends_lines_with_cr: bool,
    line: u64,
}

impl<R: Read> Rows<R> {
    /// Finds the separator, from the first rows or from Excel's `sep=;` line.
    pub fn new(mut text: R) -> Result<Self, TableError> {
        let mut head = Vec::new();
        text.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        let separator = match head[..] {
            [b's', b'e', b'p', b'=', declared, b'\r' | b'\n', ..] => {
                head.drain(..5);
                declared
            }
            _ => separator(&head).unwrap_or(b','),
        };
        let ends_lines_with_cr = head.iter().find(|byte| b"\r\n".contains(byte)) == Some(&b'\r');
        let last_line = &LAST_LINE[usize::from(!ends_lines_with_cr)..];
        let input = Cursor::new(head).chain(text).chain(last_line).take(0);
        let reader = dialect(separator).from_reader(input);
        Ok(Self { reader, record: csv::ByteRecord::new(), ends_lines_with_cr, line: 0 })
    }

    /// Reads the next row into `row`, reusing its memory. Returns `false` at the end.
    pub fn read(&mut self, row: &mut Row) -> Result<bool, TableError> {
        loop {
            self.reader.get_mut().set_limit(MAX_ROW_BYTES);
            if !self.reader.read_byte_record(&mut self.record).map_err(std::io::Error::from)? {
                return Ok(false);
            }
            let bytes = self.record.as_slice();
            if bytes == b"\0" {
                return Ok(false);
            }
            let open = bytes.ends_with(b"\n\0") || self.reader.get_ref().limit() == 0;
            // The parser stands on the row's last line, or just past it once it has taken an LF.
            let breaks = bytes.iter().filter(|&&byte| byte == b'\n').count() as u64;
            let past = u64::from(!open && !self.ends_lines_with_cr);
            self.line =
                self.reader.position().line().saturating_sub(breaks + past).max(self.line + 1);
            row.number = self.line;
            if self.reader.get_ref().limit() == 0 {
                return Err(TableError::RowTooLong { row: row.number });
            } else if open {
                return Err(TableError::OpenQuote { row: row.number });
            }
            row.cells.resize_with(self.record.len(), String::new);
            for (cell, bytes) in row.cells.iter_mut().zip(&self.record) {
                cell.clear();
                match str::from_utf8(bytes) {
                    Ok(text) => cell.push_str(text.trim()),
                    Err(_) => cell.push_str(String::from_utf8_lossy(bytes).trim()),
                }
            }
            if row.cells.iter().any(|cell| !cell.is_empty()) {
                return Ok(true);
            }
        }
    }
}

impl<R: Read> Iterator for Rows<R> {
    type Item = Result<Row, TableError>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut row = Row::default();
        self.read(&mut row).map(|found| found.then_some(row)).transpose()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn rows(text: &str) -> Result<Vec<Row>, TableError> {
        Rows::new(text.as_bytes())?.collect()
    }

    #[test]
    fn rows_carry_the_line_that_an_editor_shows() {
        for end in ["\n", "\r\n"] {
            let text = "Title\n\na,b\n,\n\"x\ny\",1\nlast,2".replace('\n', end);
            let numbers: Vec<u64> = rows(&text).unwrap().iter().map(|row| row.number).collect();
            assert_eq!(numbers, [1, 3, 5, 7]);
        }
    }

    #[test]
    fn an_open_quote_is_an_error_rather_than_one_long_cell() {
        let error = rows("a,b\n1,\"2\n3,4\n").unwrap_err();
        assert!(error.to_string().starts_with("row 2: a quote is never closed"), "{error}");
    }

    #[test]
    fn an_endless_row_is_refused_at_the_limit() {
        let error = Rows::new(b"a,b\n1,".chain(std::io::repeat(b'x')))
            .unwrap()
            .nth(1)
            .unwrap()
            .unwrap_err();
        assert!(error.to_string().starts_with("row 2 has more than 64 MiB"), "{error}");
    }

    #[test]
    fn decimal_commas_and_declared_separators_are_not_split_wrongly() {
        assert_eq!(rows("a;b\n1,5;2,5\n3,5;4\n").unwrap()[1].cells, ["1,5", "2,5"]);
        assert_eq!(rows("sep=|\na,b|c\n").unwrap()[0].cells, ["a,b", "c"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn what_a_csv_writer_saves_is_read_back(
            mut cells in prop::collection::vec(prop::collection::vec("[a-z][a-z \"\n]{0,5}[a-z]", 3), 0..6),
            separator in prop::sample::select(SEPARATORS.to_vec()),
        ) {
            cells.insert(0, vec!["a".into(), "b".into(), "c".into()]);
            let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(vec![]);
            cells.iter().try_for_each(|row| writer.write_record(row))?;
            let read = rows(&String::from_utf8(writer.into_inner()?)?)?;
            prop_assert_eq!(read.into_iter().map(|row| row.cells).collect::<Vec<_>>(), cells);
        }
    }
}
