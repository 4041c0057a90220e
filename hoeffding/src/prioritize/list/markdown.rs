//! Lists that were pasted from a page, a ticket or a chat.

/// Leaves only the list: the inside of code fences if there are any, and no headings or comments.
/// Other lines become empty, so that errors keep their line numbers.
pub(super) fn without_prose(text: &str) -> String {
    let is_fence = |line: &str| ["```", "~~~"].iter().any(|fence| line.trim().starts_with(fence));
    let lines = || text.lines().flat_map(|line| line.split('\r'));
    let mut is_list = !lines().any(is_fence);
    let mut list = String::with_capacity(text.len());
    for line in lines() {
        let is_heading = line.starts_with('#') && line.trim_start_matches('#').starts_with(' ');
        if is_fence(line) {
            is_list = !is_list;
        } else if is_list && !is_heading {
            list += line;
        }
        list.push('\n');
    }
    list
}

/// Whether the first line is a title: it ends in a colon, or is plain words above bullets or above
/// names from code. Above other plain words it may be a manual test.
pub(super) fn has_title<'a>(mut lines: impl Iterator<Item = &'a str> + Clone) -> bool {
    let is_code = |line: &str| {
        line.split(' ').next().is_some_and(|word| word.contains(['#', ':', '.', '/', '_']))
    };
    let Some(first) = lines.next().filter(|first| list_item(first).is_none()) else { return false };
    let is_prose = first.contains(' ') && !is_code(first);
    lines.clone().next().is_some()
        && (first.ends_with(':')
            || !is_code(first) && lines.clone().all(|line| list_item(line).is_some())
            || is_prose && lines.all(is_code))
}

/// The id in a line such as ``- [x] `Cart#adds` `` or `3. Cart#adds`, if the line has that form.
pub(super) fn list_item(line: &str) -> Option<&str> {
    let (marker, item) = line.split_once(' ')?;
    let is_number = marker.strip_suffix(['.', ')']).is_some_and(|n| n.parse::<u32>().is_ok());
    let item = ["[ ] ", "[x] "].iter().find_map(|tick| item.strip_prefix(tick)).unwrap_or(item);
    (is_number || ["-", "*", "+", "•"].contains(&marker)).then(|| item.trim().trim_matches('`'))
}
