//! Turning cells into numbers, whichever format they come from.

use std::collections::HashMap;

use regkit_table::{DayOrder, DecimalMark, fold, parse_number, parse_time};

use super::labels::Labels;
use super::survey::split_unit;
use super::{ColumnChoice, Dataset, DatasetError};
use crate::schema::{MAX_LABELS, MAX_VALUE};
use crate::{Feature, Schema};

/// Up to this many classes are believable, however few the rows.
const FEW_CLASSES: usize = 50;

/// What a column's cells are.
#[derive(Debug)]
pub(super) enum Kind {
    /// Each has the unit, which may be empty, unless it is 0.
    Numbers {
        mark: Option<DecimalMark>,
        unit: String,
    },
    /// They become seconds since 1970.
    Times(Option<DayOrder>),
    Labels(Labels),
}

impl Kind {
    pub(super) const fn plain_numbers(mark: Option<DecimalMark>) -> Self {
        Self::Numbers { mark, unit: String::new() }
    }

    fn read(&mut self, cell: &str) -> Result<f64, String> {
        match self {
            Self::Numbers { mark, unit } => {
                let advice = "correct it, or make the column categorical";
                let (amount, own_unit) = split_unit(cell);
                match parse_number(amount, *mark) {
                    Err(error) => Err(format!("{error}; {advice}")),
                    Ok(_) if own_unit != unit && cell != "0" => Err(match unit.as_str() {
                        "" => format!("is not a number like those above; {advice}"),
                        _ => format!("is not in {unit}, as those above are; {advice}"),
                    }),
                    Ok(number) if number.abs() > MAX_VALUE => {
                        Err(format!("is beyond ±{MAX_VALUE:e}"))
                    }
                    Ok(number) => Ok(number),
                }
            }
            Self::Times(order) => {
                Ok(parse_time(cell, *order).map_err(|e| e.to_string())? as f64 / 1e6)
            }
            Self::Labels(labels) => match labels.number(cell) {
                MAX_LABELS.. => Err(format!("is past {MAX_LABELS} labels; ignore the column")),
                number => Ok(number as f64),
            },
        }
    }

    /// Makes it categorical, with `known` numbered first.
    fn make_labels(&mut self, known: &[String]) {
        let own = if let Self::Labels(labels) = self { &labels.names[..] } else { &[] };
        *self = Self::Labels(Labels::of(known.iter().chain(own).map(String::as_str)));
    }
}

#[derive(Debug)]
pub(super) struct Builder {
    columns: Vec<(String, Kind)>,
    class: usize,
    features: Vec<usize>,
    dataset: Dataset,
}

impl Builder {
    pub(super) fn new(
        mut columns: Vec<(String, Kind)>,
        choice: &ColumnChoice,
        like: &Schema,
    ) -> Result<Self, DatasetError> {
        let names: Vec<String> = columns.iter().map(|(name, _)| name.clone()).collect();
        let places: HashMap<&str, usize> = names.iter().map(|name| &**name).zip(0..).collect();
        if let Some((_, name)) = (0..).zip(&names).find(|&(at, name)| places[&**name] != at) {
            return Err(DatasetError::RepeatedColumn { column: name.clone() });
        }
        let find = |name: &str| {
            let exact = places.get(name).copied();
            let found = exact.or_else(|| names.iter().position(|known| fold(known) == fold(name)));
            found.ok_or_else(|| DatasetError::UnknownColumn {
                name: name.into(),
                known: names.clone(),
            })
        };
        let last = names.len().checked_sub(1).ok_or(DatasetError::Empty)?;
        let class = choice.class.as_deref().map_or(Ok(last), find)?;
        columns[class].1.make_labels(like.class_names());
        for name in &choice.categorical {
            columns[find(name)?].1.make_labels(&[]);
        }
        let ignored =
            choice.ignored.iter().map(|name| find(name)).collect::<Result<Vec<_>, _>>()?;
        let mut features = Vec::new();
        for feature in like.features() {
            let column = find(feature.name())?;
            if column == class {
                return Err(DatasetError::ClassIsFeature { column: names[class].clone() });
            }
            match (feature.categories(), &mut columns[column].1) {
                (Some(known), kind) => kind.make_labels(known),
                (None, kind @ Kind::Labels(_)) => *kind = Kind::plain_numbers(None),
                (None, _) => {}
            }
            features.push(column);
        }
        if features.is_empty() {
            features
                .extend((0..=last).filter(|column| *column != class && !ignored.contains(column)));
        }
        let dataset = Dataset {
            schema: like.clone(),
            class_column: names[class].clone(),
            values: vec![],
            labels: vec![],
            unlabelled: 0,
        };
        Ok(Self { columns, class, features, dataset })
    }

    /// Adds a row. `cell` gives a column's text, or `None` if the value is missing.
    pub(super) fn push<'a>(
        &mut self,
        line: u64,
        weight: f64,
        cell: impl Fn(usize) -> Option<&'a str>,
    ) -> Result<(), DatasetError> {
        let mut read = |column: usize| {
            let ((name, kind), Some(text)) = (&mut self.columns[column], cell(column)) else {
                return Ok(f64::NAN);
            };
            kind.read(text).map_err(|problem| DatasetError::Cell {
                line,
                column: name.clone(),
                found: text.into(),
                problem,
            })
        };
        let class = read(self.class)?;
        if class.is_nan() {
            self.dataset.unlabelled += 1;
            return Ok(());
        }
        for &column in &self.features {
            self.dataset.values.push(read(column)?);
        }
        self.dataset.labels.push((class as usize, weight));
        Ok(())
    }

    pub(super) fn finish(self) -> Result<Dataset, DatasetError> {
        if self.dataset.labels.is_empty() || self.features.is_empty() {
            return Err(DatasetError::Empty);
        }
        let (rows, (column, _)) = (self.dataset.labels.len(), &self.columns[self.class]);
        let mut classes: Vec<usize> = self.dataset.labels.iter().map(|&(class, _)| class).collect();
        classes.sort_unstable();
        classes.dedup();
        if classes.len() > FEW_CLASSES.max(rows / 2) {
            return Err(DatasetError::NoClass { column: column.clone() });
        }
        let feature = |column: usize| match &self.columns[column] {
            (name, Kind::Labels(labels)) => Feature::categorical(name, &labels.names),
            (name, _) => Feature::numeric(name),
        };
        let schema = Schema::new(self.features.iter().copied().map(feature))
            .with_classes(feature(self.class).categories().unwrap_or_default());
        Ok(Dataset { schema, ..self.dataset })
    }
}
