//! Delimited text, and the numbers and times in its cells.
#![no_main]

use regkit_table::{DayOrder, DecimalMark, TimeReader, parse_number, parse_time};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for sheet in regkit_table::read(bytes).unwrap_or_default() {
        assert!(sheet.rows.is_sorted_by(|above, below| above.number < below.number));
        let cells = || sheet.rows.iter().flat_map(|row| &row.cells).map(String::as_str);
        let (mark, order) = (DecimalMark::infer(cells()), DayOrder::infer(cells()));
        let mut times = TimeReader::new(order);
        for cell in cells() {
            let _ = parse_number(cell, mark);
            assert_eq!(times.read(cell).ok(), parse_time(cell, order).ok(), "{cell:?}");
        }
    }
});
