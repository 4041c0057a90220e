//! A report as one HTML file.

use askama::Template;
use regkit_page::{Html, Page, Table};

use super::{Report, Sheet};
use crate::Basis;

/// A browser slows down on more cells than this in one table.
const MAX_CELLS: usize = 30_000;
const STYLE: &str = "td { white-space: pre-line; } summary { margin-top: 1.5rem; font-size: 1.2rem; font-weight: 600; }";

#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<div lang="{{ language }}">
{%- for note in notes %}<p>{{ note }}</p>{% endfor %}
{%- for section in sections %}
<details{% if section.is_open %} open{% endif %}><summary>{{ section.title }} ({{ section.rows }})</summary>
{{ section.body }}</details>
{%- endfor %}</div>"#
)]
struct Body<'a> {
    language: &'a str,
    notes: Vec<&'a str>,
    sections: Vec<Section<'a>>,
}

struct Section<'a> {
    title: &'a str,
    rows: String,
    is_open: bool,
    body: Html,
}

impl Report<'_> {
    /// A page that works offline, with every sheet that has a row. Very long ones are cut short.
    pub fn html(&self) -> String {
        let words = &self.wording;
        let has_guess = self.impact.matrix().cells().any(|cell| cell.basis == Basis::Suggested);
        let why_empty = self.impact.why_empty().map(|why| words.no_cases(why));
        let mut sheets = Sheet::ALL;
        sheets.sort_by_key(|&sheet| sheet != Sheet::Matrix);
        let body = Body {
            language: &words.language,
            notes: why_empty
                .into_iter()
                .chain(has_guess.then_some(&*words.suggestion_note))
                .collect(),
            sections: sheets.into_iter().filter_map(|sheet| self.section(sheet)).collect(),
        };
        Page { title: &words.title, body: Html::of(&body), style: STYLE, ..Page::default() }
            .to_string()
    }

    fn section(&self, sheet: Sheet) -> Option<Section<'_>> {
        let words = &self.wording;
        let mut rows = self.rows(sheet);
        let mut header = rows.next()?;
        // Nobody can write a result on a page.
        if matches!(sheet, Sheet::Cases | Sheet::Incoming | Sheet::Sequences) {
            header.pop();
        }
        let (mut table, mut shown) = (Table::new(&header), 0);
        for row in rows.by_ref().take(MAX_CELLS.div_ceil(header.len())) {
            table.row(row.iter().take(header.len()).map(Html::text));
            shown += 1;
        }
        let note = rows.next().map(|_| Html::paragraph(&words.shortened));
        (shown > 0).then(|| Section {
            title: sheet.title(words),
            rows: format!("{shown}{}", if note.is_some() { "+" } else { "" }),
            is_open: !matches!(sheet, Sheet::Sequences | Sheet::Evidence | Sheet::Diagram),
            body: note.into_iter().chain([table.html()]).collect(),
        })
    }
}
