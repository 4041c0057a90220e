//! coverage.py's own data file, which alone has its contexts.

use std::collections::{BTreeMap, HashMap, HashSet};

use rusqlite::{Connection, MAIN_DB};

use super::{Coverage, Ratio};

/// One value for each context. What ran outside all tests, as imports do, has the empty name.
pub(super) fn read(bytes: &[u8]) -> rusqlite::Result<Vec<Coverage>> {
    let mut data = Connection::open_in_memory()?;
    data.deserialize_read_exact(MAIN_DB, bytes, bytes.len(), true)?;
    let paths = names(&data, "SELECT id, path FROM file")?;
    let contexts = names(&data, "SELECT id, context FROM context")?;
    // pytest-cov has a context for each phase of a test.
    let test_of = |context: &i64| {
        let name = contexts.get(context).map_or("", String::as_str);
        ["|setup", "|run", "|teardown"].iter().find_map(|it| name.strip_suffix(it)).unwrap_or(name)
    };
    // For each test and file: the lines that ran, each with the line that followed it, or 0.
    let mut steps = BTreeMap::<(&str, i64), Vec<(u32, i64)>>::new();

    let mut select = data.prepare("SELECT context_id, file_id, numbits FROM line_bits")?;
    for row in select.query_map([], |row| <(i64, i64, Vec<u8>)>::try_from(row))? {
        let (context, file, bits) = row?;
        let lines = (0..8 * bits.len()).filter(|line| bits[line / 8] >> (line % 8) & 1 == 1);
        steps.entry((test_of(&context), file)).or_default().extend(lines.map(|it| (it as u32, 0)));
    }
    // With branch coverage there are only arcs. A negative end enters or leaves a function.
    let mut exits = HashMap::<(i64, u32), HashSet<i64>>::new();
    let mut select = data.prepare("SELECT context_id, file_id, fromno, tono FROM arc")?;
    for row in select.query_map([], |row| <(i64, i64, i64, i64)>::try_from(row))? {
        let (context, file, from, to) = row?;
        let steps = steps.entry((test_of(&context), file)).or_default();
        steps.extend(u32::try_from(to).map(|to| (to, 0)));
        if let Ok(from) = u32::try_from(from) {
            steps.push((from, to));
            exits.entry((file, from)).or_default().insert(to);
        }
    }

    let mut tests = BTreeMap::<&str, Coverage>::new();
    for ((test, file), mut steps) in steps {
        let Some(path) = paths.get(&file) else { continue };
        let covered = tests.entry(test).or_default().file(path);
        steps.sort_unstable();
        steps.dedup();
        for from_line in steps.chunk_by(|a, b| a.0 == b.0).filter(|it| it[0].0 > 0) {
            let line = from_line[0].0;
            let taken = from_line.iter().filter(|(_, to)| *to != 0).count() as u64;
            let total = exits.get(&(file, line)).map_or(0, HashSet::len) as u64;
            let branches =
                if total > 1 { Ratio { covered: taken, total } } else { Ratio::default() };
            covered.add_line(line, true, branches);
        }
    }
    Ok(tests.into_iter().map(|(name, test)| Coverage { name: name.into(), ..test }).collect())
}

fn names(data: &Connection, select: &str) -> rusqlite::Result<HashMap<i64, String>> {
    data.prepare(select)?.query_map([], |row| row.try_into())?.collect()
}
