//! Digests of a handler's code, and of the files that it imports.

use std::collections::{BTreeMap, BTreeSet};

use super::Resolver;
use super::functions::EXTENSIONS;
use crate::definition::digest;

/// How many files beside a handler are looked for, among those that it imports.
const MOST_IMPORTS: usize = 5_000;

pub(super) fn digest_code(code: &str) -> u64 {
    digest(Vec::from_iter(code.lines().map(str::trim_end).filter(|line| !line.is_empty())))
}

/// The digest of each local file that the code at `path` imports, directly or not.
pub(super) fn imports(code: &str, path: &str, resolver: Resolver<'_>) -> BTreeMap<String, u64> {
    let (mut found, mut tried) = (BTreeMap::new(), BTreeSet::new());
    let Some((_, extension)) = path.rsplit_once('.').filter(|it| EXTENSIONS.contains(&it.1)) else {
        return found;
    };
    let folder = |path: &str| path.rsplit_once('/').map_or(".", |it| it.0).to_owned();
    let mut pending = vec![(code.to_owned(), folder(path))];
    while let Some((code, beside)) = pending.pop() {
        let lines = code
            .lines()
            .filter(|it| ["import", "from", "require"].iter().any(|word| it.contains(word)));
        let words = lines
            .flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"_-./".contains(c)));
        for word in words.filter(|word| word.contains(char::is_alphabetic)) {
            let module = word.strip_suffix(".js").unwrap_or(word);
            let module = if extension == "py" { module.replace('.', "/") } else { module.into() };
            for base in [beside.clone(), folder(path)] {
                let file = format!(
                    "{base}/{}.{extension}",
                    module.trim_start_matches("./").trim_start_matches('/')
                );
                if tried.len() < MOST_IMPORTS
                    && tried.insert(file.clone())
                    && let Ok(bytes) = resolver(&file)
                {
                    let code = String::from_utf8_lossy(&bytes).into_owned();
                    found.insert(file.clone(), digest_code(&code));
                    pending.push((code, folder(&file)));
                }
            }
        }
    }
    found
}
