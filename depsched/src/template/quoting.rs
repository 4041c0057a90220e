//! Just enough of the shell's syntax to tell where it expands no variable.

/// Whether a script stops inside single quotes, or inside a here-document with a quoted delimiter.
pub(super) fn ends_unexpanded(mut script: &str) -> bool {
    // The character that will end the quotation or comment that is open.
    let mut closer = None;
    let mut previous = '\n';
    // The delimiters of the here-documents that begin after this line, as they were written.
    let mut delimiters = Vec::new();
    while let Some(letter) = take_letter(&mut script) {
        match (closer, letter) {
            (Some(end), _) if end == letter => closer = None,
            (None | Some('"'), '\\') => _ = take_letter(&mut script),
            (None, '\'' | '"') => closer = Some(letter),
            (None, '#') if previous.is_whitespace() => closer = Some('\n'),
            (None, '<') if previous == '<' => delimiters.extend(delimiter(script)),
            _ => {}
        }
        if (closer, letter) == (None, '\n') {
            for written in delimiters.drain(..) {
                let plain = written.replace(['\'', '"', '\\'], "");
                let Some(rest) = after_line(script, &plain) else { return plain != written };
                script = rest;
            }
        }
        previous = letter;
    }
    closer == Some('\'')
}

fn take_letter(text: &mut &str) -> Option<char> {
    let letter = text.chars().next()?;
    *text = &text[letter.len_utf8()..];
    Some(letter)
}

/// The word after `<<`, unless that is a shift by a number or a variable.
fn delimiter(text: &str) -> Option<&str> {
    let mut words = text
        .trim_start_matches(['-', ' '])
        .split(|c: char| c.is_whitespace() || "<>|;&)".contains(c));
    words
        .next()
        .filter(|word| word.starts_with(|c: char| !c.is_ascii_digit() && c != '$' && c != '{'))
}

fn after_line<'t>(mut text: &'t str, wanted: &str) -> Option<&'t str> {
    loop {
        let (line, rest) = text.split_once('\n')?;
        if line.trim_start_matches('\t') == wanted {
            return Some(rest);
        }
        text = rest;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_count_only_where_the_shell_reads_them() {
        for script in [
            "a '",
            "\"'\" '",
            "cat <<'END' >x\n",
            "cat <<A <<-\\B\nA\n",
            "cat <<E\nE\n'",
            "$((1<<2))\n'",
        ] {
            assert!(ends_unexpanded(script), "{script}");
        }
        for script in [
            "'a' ",
            "\\' ",
            "# it's\n",
            "cat <<END\nit's ",
            "cat <<'E' >",
            "cat <<-\"E\"\n'\n\tE\n",
        ] {
            assert!(!ends_unexpanded(script), "{script}");
        }
    }
}
