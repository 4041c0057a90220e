//! What the experiments share: writing a table and a plot.

use std::fmt::Display;
use std::path::Path;

use anyhow::Result;
use common::{Files, Outcome};
use regkit_page::LineChart;

/// Rows under a header.
#[derive(Debug)]
pub struct Table(Vec<Vec<String>>);

impl Table {
    /// Starts with the header.
    pub fn new(header: impl IntoIterator<Item = impl Display>) -> Self {
        let mut table = Self(Vec::new());
        table.row(header);
        table
    }

    /// Adds a row.
    pub fn row(&mut self, cells: impl IntoIterator<Item = impl Display>) {
        self.0.push(cells.into_iter().map(|cell| cell.to_string()).collect());
    }

    /// The table as CSV.
    pub fn csv(&self) -> Result<Vec<u8>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        self.0.iter().try_for_each(|row| writer.write_record(row))?;
        Ok(writer.into_inner()?)
    }

    /// Writes `NAME.csv` and `NAME.svg` to `out` along with `files`, and prints the table.
    pub fn publish(
        &self,
        plot: &LineChart<'_>,
        out: &Path,
        name: &str,
        mut files: Files,
    ) -> Result<Outcome> {
        files.add(out.join(format!("{name}.csv")), self.csv()?)?;
        files.add(out.join(format!("{name}.svg")), plot.svg().to_string())?;
        files.commit()?;
        let width =
            |column: usize| self.0.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths: Vec<usize> = (0..self.0[0].len()).map(width).collect();
        let line = |row: &Vec<String>| {
            row.iter()
                .zip(&widths)
                .map(|(cell, width)| format!("{cell:>width$}  "))
                .collect::<String>()
        };
        common::print(self.0.iter().map(line).collect::<Vec<_>>().join("\n"))?;
        Ok(Outcome::Done)
    }
}

/// Runs the code of the page on embedding.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/embedding.md")]
struct Embedding;
