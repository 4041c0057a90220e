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

/// The id in a line such as ``- [x] `Cart#adds` `` or `3. Cart#adds`, if the line has that form.
pub(super) fn list_item(line: &str) -> Option<&str> {
    let (marker, item) = line.split_once(' ')?;
    let is_number = marker.strip_suffix(['.', ')']).is_some_and(|n| n.parse::<u32>().is_ok());
    let item = ["[ ] ", "[x] "].iter().find_map(|tick| item.strip_prefix(tick)).unwrap_or(item);
    (is_number || ["-", "*", "+", "•"].contains(&marker)).then(|| item.trim().trim_matches('`'))
}
