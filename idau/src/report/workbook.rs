//! A report as an Excel workbook.

use std::io;

use rust_xlsxwriter::{Format, FormatAlign, Workbook, Worksheet, XlsxError};

use super::{Report, Sheet};

const WIDEST_COLUMN_PIXELS: u32 = 420;

impl Report<'_> {
    /// An `.xlsx` file of every sheet. Each cell is text, and never a formula.
    ///
    /// It fails if a sheet is beyond Excel's 1,048,576 rows or 16,384 columns.
    pub fn workbook(&self) -> io::Result<Vec<u8>> {
        let mut book = Workbook::new();
        for sheet in Sheet::ALL {
            self.write_sheet(sheet, book.add_worksheet()).map_err(|error| {
                io::Error::other(format!("the sheet {:?}: {error}", sheet.title(&self.wording)))
            })?;
        }
        book.save_to_buffer().map_err(io::Error::other)
    }

    fn write_sheet(&self, sheet: Sheet, out: &mut Worksheet) -> Result<(), XlsxError> {
        let body = Format::new().set_num_format("@").set_text_wrap().set_align(FormatAlign::Top);
        let heading = body.clone().set_bold().set_background_color("#E8E6F0");
        out.set_name(sheet.title(&self.wording))?.set_freeze_panes(1, 1)?;
        let mut last = (0, 0);
        for (row, cells) in (0..).zip(self.rows(sheet)) {
            for (column, text) in (0..=u16::MAX).zip(cells).filter(|(_, text)| !text.is_empty()) {
                out.write_string_with_format(
                    row,
                    column,
                    text,
                    if row == 0 { &heading } else { &body },
                )?;
                last = (row, column.max(last.1));
            }
        }
        out.autofilter(0, 0, last.0, last.1)?.set_autofit_max_width(WIDEST_COLUMN_PIXELS).autofit();
        if let Some(why) = self.impact.why_empty().filter(|_| sheet == Sheet::Cases) {
            out.write_string(1, 0, self.wording.no_cases(why))?;
        }
        Ok(())
    }
}
