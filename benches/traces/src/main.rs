//! `write-log FORMAT EVENTS` writes a seeded log to standard output.

use std::io::{self, BufWriter, Write};

fn main() -> io::Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [format, events] = &arguments[..] else {
        return Err(io::Error::other("usage: write-log FORMAT EVENTS"));
    };
    let mut out = BufWriter::new(io::stdout().lock());
    traces_benches::write_log(format, events.parse().map_err(io::Error::other)?, 9, &mut out)?;
    out.flush()
}
