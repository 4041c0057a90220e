//! The functions of a source file, found by indentation, so that any language will do.
//!
//! Code in a function that is not recognised counts as top-level code, which concerns more tests.

use std::ops::Range;

/// Words that stand before a function's name.
const DEFINERS: [&str; 7] = ["def", "fn", "func", "function", "fun", "sub", "proc"];
/// Words that start a line which looks like `int name(` and is none.
const STATEMENTS: [&str; 19] = [
    "if", "else", "elif", "for", "foreach", "while", "switch", "match", "catch", "with", "return",
    "new", "class", "record", "import", "from", "assert", "raise", "except",
];
const COMMENTS: [&str; 5] = ["# ", "#:", "//", "/*", "* "];

#[derive(Debug)]
pub(super) struct Function<'a> {
    pub(super) name: &'a str,
    /// The names that the lines around it define, such as its class, and then its own.
    pub(super) scope: Vec<&'a str>,
    pub(super) lines: Range<usize>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Line<'a> {
    pub(super) text: &'a str,
    /// False for a blank line, a comment or a docstring.
    pub(super) is_code: bool,
    /// The innermost function that holds it.
    pub(super) function: Option<usize>,
    /// The name that its statement assigns or defines, such as a constant's.
    pub(super) subject: Option<&'a str>,
}

#[derive(Debug, Default)]
pub(super) struct Outline<'a> {
    pub(super) lines: Vec<Line<'a>>,
    pub(super) functions: Vec<Function<'a>>,
}

/// A line that those after it are nested in.
#[derive(Clone, Copy)]
struct Block<'a> {
    indent: usize,
    function: Option<usize>,
    subject: Option<&'a str>,
}

impl<'a> Outline<'a> {
    pub(super) fn of(source: &'a str) -> Self {
        let (mut outline, mut open) = (Self::default(), Vec::<Block<'a>>::new());
        // Inside triple quotes: whether they hold a docstring.
        let mut in_quotes = None;
        for (place, whole) in source.lines().enumerate() {
            let text = whole.trim();
            let is_docstring = text.trim_start_matches('r').starts_with("\"\"\"");
            let is_comment =
                ["#", "*", "*/"].contains(&text) || COMMENTS.iter().any(|it| text.starts_with(it));
            let is_code = !in_quotes.unwrap_or(is_docstring || is_comment) && !text.is_empty();
            // A bracket at the start continues the block of the same depth.
            if is_code
                && in_quotes.is_none()
                && !text.starts_with([')', ']', '{', '}'])
                && text != "where"
            {
                let indent = whole.len() - whole.trim_start().len();
                while open.pop_if(|block| block.indent >= indent).is_some() {}
                let block = outline.open_block(&open, text, indent, place);
                open.push(block);
            }
            if text.matches("\"\"\"").count() % 2 == 1 {
                in_quotes = in_quotes.xor(Some(is_docstring));
            }
            let innermost = open.last();
            let (function, subject) =
                (innermost.and_then(|it| it.function), innermost.and_then(|it| it.subject));
            for function in open.iter().filter_map(|block| block.function).filter(|_| is_code) {
                outline.functions[function].lines.end = place + 1;
            }
            outline.lines.push(Line { text, is_code, function, subject });
        }
        outline
    }

    fn open_block(
        &mut self,
        around: &[Block<'a>],
        text: &'a str,
        indent: usize,
        place: usize,
    ) -> Block<'a> {
        let outer =
            around.last().copied().unwrap_or(Block { indent, function: None, subject: None });
        let Some(name) = defined_function(text, outer.function.is_some()) else {
            return Block {
                indent,
                function: outer.function,
                subject: assigned_name(text).or(outer.subject),
            };
        };
        let mut scope: Vec<_> = around.iter().filter_map(|it| it.subject).chain([name]).collect();
        scope.dedup();
        self.functions.push(Function { name, scope, lines: place..place + 1 });
        Block { indent, function: Some(self.functions.len() - 1), subject: Some(name) }
    }

    /// The lines that run when a function is called. Its first line may run when it is defined.
    pub(super) fn body(&self, function: usize) -> impl Iterator<Item = usize> {
        let lines = self.functions[function].lines.clone();
        // The header ends where its parentheses close.
        let mut open = 0;
        let header = self.lines[lines.clone()].iter().position(|line| {
            open += line.text.matches('(').count();
            open = open.saturating_sub(line.text.matches(')').count());
            open == 0
        });
        let skipped = header.map_or(0, |last| last + 1).min(lines.len() - 1);
        lines.skip(skipped).filter(move |&line| self.lines[line].function == Some(function))
    }
}

/// The words of a text that could name something.
pub(super) fn identifiers(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    let words = text.split(|c: char| !(c.is_alphanumeric() || c == '_'));
    words.filter(|word| word.starts_with(|c: char| !c.is_numeric()))
}

fn defined_function(text: &str, is_nested: bool) -> Option<&str> {
    // Go's receiver stands before the name.
    let receiver = text.strip_prefix("func (").and_then(|rest| rest.split_once(')'));
    if let Some((_, rest)) = receiver {
        return identifiers(rest).next();
    }
    let plain =
        text.strip_prefix("pub(").map_or(text, |rest| rest.split_once(')').map_or(rest, |it| it.1));
    let head = plain.split(['(', '=', '"', '\'']).next().unwrap_or_default();
    let mut words = identifiers(head);
    if words.by_ref().any(|word| DEFINERS.contains(&word)) {
        return words.find(|&word| word != "self");
    }
    if is_nested
        || text.starts_with(['@', '#', '['])
        || STATEMENTS.contains(&identifiers(head).next()?)
    {
        return None;
    }
    let rest = &plain[head.len()..];
    let is_arrow = rest.starts_with('=') && (rest.ends_with("=> {") || rest.contains("= function"));
    // `int total(Cart cart)`, or a method without a type: `total(cart) {`.
    let is_typed =
        identifiers(head).count() > 1 && head.contains(' ') && !text.ends_with([';', ':']);
    let is_method = rest.ends_with('{') && !rest.contains("=>") && !rest.contains("function");
    if is_arrow {
        assigned_name(text)
    } else {
        identifiers(head).next_back().filter(|_| rest.starts_with('(') && (is_typed || is_method))
    }
}

/// `LIMIT` in `static int LIMIT = 3` or `LIMIT: int = 3`, and `Cart` in `class Cart(Base):`.
fn assigned_name(text: &str) -> Option<&str> {
    let mut words = identifiers(text).take(5);
    if words.by_ref().any(|word| ["class", "struct", "impl", "enum"].contains(&word)) {
        return words.next();
    }
    let target = text.split_once(" = ")?.0.split(':').next()?;
    identifiers(target).next_back()
}
