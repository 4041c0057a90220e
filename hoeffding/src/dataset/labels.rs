//! Numbering the names of classes and categories, however they are spelt.

use std::collections::HashMap;

/// Names, numbered as they first appear.
#[derive(Debug, Default)]
pub(super) struct Labels {
    pub(super) names: Vec<String>,
    by_spelling: HashMap<String, usize>,
    by_plain_form: HashMap<String, usize>,
}

impl Labels {
    /// Declared names stay apart, even if they differ only in spelling.
    pub(super) fn of<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        let mut labels = Self::default();
        for name in names {
            if !labels.by_spelling.contains_key(name) {
                labels.by_plain_form.entry(plain_form(name)).or_insert(labels.names.len());
                labels.by_spelling.insert(name.into(), labels.names.len());
                labels.names.push(name.into());
            }
        }
        labels
    }

    /// A new spelling of a name is that name.
    pub(super) fn number(&mut self, name: &str) -> usize {
        self.by_spelling.get(name).copied().unwrap_or_else(|| {
            let number = *self.by_plain_form.entry(plain_form(name)).or_insert_with(|| {
                self.names.push(name.into());
                self.names.len() - 1
            });
            self.by_spelling.insert(name.into(), number);
            number
        })
    }
}

fn plain_form(name: &str) -> String {
    let name = regkit_table::tidy(name).into_owned();
    match name.strip_suffix(".0") {
        // A column of codes becomes `1.0` when it passes through a data frame.
        Some(code) if code.parse::<i64>().is_ok() => code.into(),
        // The case of a short code such as `Aa` may be its meaning.
        _ if name.chars().count() <= 2 => name,
        _ => name.trim_end_matches('.').to_lowercase(),
    }
}
