//! A shell script as words and operators.

use std::ops::Range;

/// The longer first, where one starts with another.
const OPERATORS: [&str; 9] = ["&&", "||", ";;", "&", "|", ";", "(", ")", "\n"];
const MAX_DEPTH: usize = 64;

/// Where the tokens of a script, or of one `$(...)` in it, stand in its text.
pub(super) type Tokens = Vec<Range<usize>>;

/// What is still open at the end of a script.
#[derive(Debug, PartialEq)]
pub(super) enum Unclosed {
    /// Single quotes, or a here-document with a quoted delimiter.
    Literal,
    Other,
}

/// The tokens of each command substitution, and last the script's own. Comments and the bodies of
/// here-documents are left out, and a redirection is part of a word.
pub(super) fn read(script: &str) -> Result<Vec<Tokens>, Unclosed> {
    let mut reader = Reader { script, at: 0, depth: 0, delimiters: Vec::new(), lists: Vec::new() };
    reader.list(false).map(|()| reader.lists)
}

pub(super) fn is_operator(token: &str) -> bool {
    OPERATORS.contains(&token)
}

/// Whether a script stops where the shell expands no variable.
pub(crate) fn ends_unexpanded(script: &str) -> bool {
    read(script) == Err(Unclosed::Literal)
}

struct Reader<'s> {
    script: &'s str,
    at: usize,
    depth: usize,
    /// Those of the here-documents that begin after this line, as they were written.
    delimiters: Vec<&'s str>,
    lists: Vec<Tokens>,
}

impl<'s> Reader<'s> {
    fn list(&mut self, is_nested: bool) -> Result<(), Unclosed> {
        let (mut tokens, mut open) = (Tokens::new(), 0);
        loop {
            while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
            if self.eat("#") {
                self.at += self.rest().find('\n').unwrap_or(self.rest().len());
            }
            let start = self.at;
            let operator = OPERATORS.into_iter().find(|operator| self.eat(operator));
            match operator {
                Some(")") if is_nested && open == 0 => break,
                Some(")") => open -= 1,
                Some("(") => open += 1,
                Some(_) => {}
                None if !self.rest().is_empty() => self.word()?,
                None if is_nested => return Err(Unclosed::Other),
                None => break,
            }
            tokens.push(start..self.at);
            if operator == Some("\n") {
                self.skip_documents()?;
            }
        }
        self.lists.push(tokens);
        Ok(())
    }

    fn word(&mut self) -> Result<(), Unclosed> {
        while self.rest().starts_with(|letter| !" \t\n;&|()".contains(letter)) {
            if ["<<<", ">&", "<&", ">|"].iter().any(|redirection| self.eat(redirection)) {
            } else if self.eat("<<") {
                while self.eat("-") || self.eat(" ") {}
                let word = self.rest().split(|it| " \t\n<>;&|()".contains(it)).next();
                self.at += word.map_or(0, str::len);
                self.delimiters.extend(word);
            } else if self.eat("'") {
                self.at += self.rest().find('\'').ok_or(Unclosed::Literal)? + 1;
            } else {
                self.part()?;
            }
        }
        Ok(())
    }

    /// Passes one letter, or all of a quotation or an expansion.
    fn part(&mut self) -> Result<(), Unclosed> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(Unclosed::Other);
        } else if self.eat("$((") {
            self.arithmetic()?;
        } else if self.eat("$(") {
            self.list(true)?;
        } else if let Some((_, closer)) =
            [("\"", "\""), ("`", "`"), ("${", "}")].into_iter().find(|(opener, _)| self.eat(opener))
        {
            while !self.eat(closer) {
                self.part()?;
            }
        } else {
            self.eat("\\");
            self.letter()?;
        }
        self.depth -= 1;
        Ok(())
    }

    fn arithmetic(&mut self) -> Result<(), Unclosed> {
        let mut open = 2;
        while open > 0 {
            let letter = self.letter()?;
            open += i32::from(letter == '(') - i32::from(letter == ')');
        }
        Ok(())
    }

    fn skip_documents(&mut self) -> Result<(), Unclosed> {
        for written in std::mem::take(&mut self.delimiters) {
            let plain = written.replace(['\'', '"', '\\'], "");
            let has_ended = self.rest().split_inclusive('\n').any(|line| {
                self.at += line.len();
                line.trim_start_matches('\t').trim_end_matches('\n') == plain
            });
            if !has_ended {
                return Err(if plain == written { Unclosed::Other } else { Unclosed::Literal });
            }
        }
        Ok(())
    }

    fn letter(&mut self) -> Result<char, Unclosed> {
        let letter = self.rest().chars().next().ok_or(Unclosed::Other)?;
        self.at += letter.len_utf8();
        Ok(letter)
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_next = self.rest().starts_with(text);
        self.at += if is_next { text.len() } else { 0 };
        is_next
    }

    fn rest(&self) -> &'s str {
        &self.script[self.at..]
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
