//! As much of MLIR's syntax as can be told from one line.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Token {
    Code,
    Literal,
    Comment,
}

/// Cuts a line into code, string literals and a comment. Neither of those can go on to the next line.
pub(crate) fn tokens(mut rest: &str) -> impl Iterator<Item = (Token, &str)> {
    std::iter::from_fn(move || {
        let bytes = rest.as_bytes();
        let (token, length) = match bytes {
            [] => return None,
            [b'/', b'/', ..] => (Token::Comment, bytes.len()),
            [b'"', ..] => (Token::Literal, literal_length(bytes)),
            _ => {
                let ends_code = |&at: &usize| matches!(bytes[at..], [b'"', ..] | [b'/', b'/', ..]);
                (Token::Code, (1..bytes.len()).find(ends_code).unwrap_or(bytes.len()))
            }
        };
        let (text, tail) = rest.split_at(length);
        rest = tail;
        Some((token, text))
    })
}

fn literal_length(bytes: &[u8]) -> usize {
    let mut at = 1;
    while let Some(byte) = bytes.get(at) {
        match byte {
            b'"' => return at + 1,
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
    bytes.len()
}

/// The text after the slashes of a line's comment.
pub(crate) fn comment(line: &str) -> Option<&str> {
    if !line.contains("//") {
        return None;
    }
    let (_, text) = tokens(line).find(|(token, _)| *token == Token::Comment)?;
    Some(text.trim_start_matches('/').trim())
}

/// Whether a line is more than blanks and a comment.
pub(crate) fn has_code(line: &str) -> bool {
    let line = line.trim_start();
    !line.is_empty() && !line.starts_with("//")
}

/// How deep the brackets of a text nest, line by line.
#[derive(Default)]
pub(crate) struct Nesting {
    pub depth: usize,
    pub deepest: usize,
}

impl Nesting {
    pub fn read(&mut self, line: &str) {
        let code = tokens(line).filter(|(token, _)| *token == Token::Code);
        for byte in code.flat_map(|(_, text)| text.bytes()) {
            match byte {
                b'{' | b'[' | b'(' => self.depth += 1,
                b'}' | b']' | b')' => self.depth = self.depth.saturating_sub(1),
                _ => continue,
            }
            self.deepest = self.deepest.max(self.depth);
        }
    }
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.' | '$')
}

/// Splits an identifier from the start of a text.
fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.find(|character| !is_name_character(character)).unwrap_or(text.len()))
}

/// Whether a word has the form `dialect.op`.
fn is_op_name(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_lowercase())
        && word.contains('.')
        && !word.ends_with('.')
        && !word.ends_with(".mlir")
}

/// Whether a line begins a module, or an op that has a symbol, such as a function or a global.
pub(crate) fn begins_definition(line: &str) -> bool {
    let line = line.trim_start();
    if let Some(generic) = line.strip_prefix('"') {
        let (name, rest) = split_name(generic);
        return rest.starts_with("\"(") && (name.ends_with(".module") || name.ends_with(".func"));
    }
    let (name, rest) = split_name(line);
    let mut words = rest.split_whitespace();
    if name == "module" || name.ends_with(".module") {
        return words.next().is_none_or(|word| word.starts_with(['{', '@']) || word == "attributes");
    }
    // Up to MLIR 14, a function was a plain `func`. Before the symbol come words such as `private` and `constant`.
    let may_define = name == "func" || (is_op_name(name) && !name.ends_with("call"));
    let is_apart = rest.starts_with([' ', '\t']) || name.ends_with(".func");
    may_define && is_apart && words.take(4).any(|word| word.starts_with('@'))
}

/// The symbol that a line defines, in custom or generic form.
pub(crate) fn defined_symbol(line: &str) -> Option<&str> {
    if !begins_definition(line) {
        return None;
    }
    let (_, rest) = line.split_once("sym_name = \"").or_else(|| line.split_once('@'))?;
    Some(split_name(rest.trim_start_matches('"')).0)
}

/// Whether a line begins something in MLIR that no sentence begins with.
pub(crate) fn begins_ir(line: &str) -> bool {
    let line = line.trim_start();
    let (name, rest) = split_name(line.get(1..).unwrap_or_default());
    match line.as_bytes().first() {
        Some(b'#' | b'!') => !name.is_empty() && rest.trim_start().starts_with('='),
        Some(b'%') => !name.is_empty() && rest.contains(" = "),
        Some(b'"') => is_op_name(name) && rest.starts_with("\"("),
        _ => line.starts_with("{-#") || begins_definition(line),
    }
}

/// Whether a line begins with the name of an op. A sentence may do that too.
pub(crate) fn begins_with_op(line: &str) -> bool {
    let (name, rest) = split_name(line.trim_start());
    (is_op_name(name) || name == "return") && (rest.is_empty() || rest.starts_with([' ', '(']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_literal_hides_slashes_brackets_and_escaped_quotes() {
        let line = r#"f("a\"//{") { // ) "x"#;
        let texts: Vec<&str> = tokens(line).map(|(_, text)| text).collect();
        assert_eq!(texts, ["f(", r#""a\"//{""#, ") { ", r#"// ) "x"#]);
        let mut nesting = Nesting::default();
        nesting.read(line);
        assert_eq!((nesting.depth, nesting.deepest), (1, 1));
    }

    #[test]
    fn tells_ir_from_sentences() {
        for line in
            ["module {", "func.func private @f()", "#map = affine_map<() -> ()>", "\"func.func\"() ({", "func @f"]
        {
            assert!(begins_ir(line), "{line}");
        }
        for line in ["module passes fail", "func.func is wrong", "# A title", "#0 0x5f in main", "a.mlir has @f"] {
            assert!(!begins_ir(line), "{line}");
        }
    }
}
