//! Commands within running text, where nothing marks their end.

use crate::text::as_typed;
use crate::tools;

const OPENERS: [char; 7] = ['`', '(', '[', '"', '\'', '*', '_'];
const CLOSERS: [char; 13] = ['`', '.', ',', ';', ':', '!', '?', ')', ']', '"', '\'', '*', '_'];
const OPERATORS: [&str; 4] = ["|", ">", "<", "&&"];

/// Words that may stand within a command: "run mlir-opt with --cse on a.mlir".
const FILLERS: [&str; 5] = ["with", "on", "using", "the", "2>&1"];

pub(crate) struct Found {
    /// How many lines of the text come before it.
    pub lines_before: usize,
    pub text: String,
}

#[derive(Default)]
pub(crate) struct Findings {
    pub commands: Vec<Found>,
    /// Flags outside any command that may be passes.
    pub flags: Vec<Found>,
}

pub(crate) fn read(text: &str) -> Findings {
    let text = as_typed(text);
    let mut findings = Findings::default();
    let mut lines_before = 0;
    let mut rest = &*text;
    loop {
        let start = rest.trim_start();
        lines_before += rest[..rest.len() - start.len()].matches('\n').count();
        let Some(word) = start.split_whitespace().next() else { return findings };
        rest = &start[word.len()..];
        let word = word.trim_start_matches(OPENERS).trim_end_matches('`');
        if tools::named_by(word).is_some() {
            let (arguments, tail) = arguments(rest);
            if arguments.iter().any(|word| word.starts_with(['-', '$', '<', '>', '"', '\''])) {
                findings.commands.push(Found { lines_before, text: format!("{word} {}", arguments.join(" ")) });
            }
            lines_before += rest[..rest.len() - tail.len()].matches('\n').count();
            rest = tail;
        } else if looks_like_passes(word.trim_end_matches(CLOSERS)) {
            let flag = if word.contains("module(") { word } else { word.trim_end_matches(CLOSERS) };
            findings.flags.push(Found { lines_before, text: flag.into() });
        }
    }
}

fn looks_like_passes(word: &str) -> bool {
    let is_pass_name = |name: &str| {
        let is_lowercase = name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-');
        is_lowercase && name.len() > 2 && tools::is_pass(name) && !matches!(name, "inf" | "nan" | "infinity")
    };
    let is_no_pass = tools::awaits_value(word) || word.contains("-entry-point-result") || word.contains("-shared-libs");
    if is_no_pass {
        return false;
    }
    word.contains("builtin.module(") || tools::split_flag(word).is_some_and(|(name, _)| is_pass_name(name))
}

/// The words after a tool's name that belong to its command, and the text after them.
fn arguments(mut rest: &str) -> (Vec<&str>, &str) {
    let mut words: Vec<&str> = Vec::new();
    while let Some(Token { word, ends_sentence, tail }) = token(rest.trim_start().trim_start_matches('`')) {
        let is_awaited = words.last().is_some_and(|last| OPERATORS.contains(last) || tools::awaits_value(last));
        if (is_awaited && !word.is_empty()) || is_argument(word) {
            words.push(word);
        } else if !word.is_empty() && !FILLERS.contains(&word) {
            break;
        }
        rest = tail;
        if ends_sentence {
            break;
        }
    }
    if words.last().is_some_and(|last| OPERATORS.contains(last)) {
        words.pop();
    }
    (words, rest)
}

fn is_argument(word: &str) -> bool {
    let bare = word.trim_matches(['"', '\'']);
    let is_variable = bare.trim_start_matches('-').starts_with('$') && bare.len() > 1;
    let is_placeholder = word.starts_with('<') && word.ends_with('>') && !word.starts_with("</") && word != "<br>";
    tools::split_flag(bare).is_some()
        || tools::is_mlir_file(bare)
        || OPERATORS.contains(&word)
        || is_placeholder
        || word.contains("module(")
        || matches!(bare, "%s" | "..." | "…")
        || (is_variable && tools::named_by(bare).is_none())
}

struct Token<'t> {
    word: &'t str,
    /// Punctuation follows it.
    ends_sentence: bool,
    tail: &'t str,
}

/// The first word of a text. A quote counts only where a command would have one, since the others are apostrophes.
fn token(text: &str) -> Option<Token<'_>> {
    let plain = text.split_whitespace().next()?;
    if plain == "..." {
        return Some(Token { word: plain, ends_sentence: false, tail: &text[plain.len()..] });
    }
    let value_start = if plain.starts_with('-') { plain.find('=').map_or(0, |at| at + 1) } else { 0 };
    // Up to this offset the word is in quotes or in a pipeline's parentheses, so blanks and punctuation do not end it.
    let protected = match text[value_start..].chars().next() {
        Some(quote @ ('"' | '\'')) => {
            let inside = value_start + 1;
            text[inside..].find(quote).map_or(plain.len(), |length| inside + length + 1)
        }
        _ if plain[value_start..].contains("module(") => balanced_length(text),
        _ => 0,
    };
    let after = text[protected..].split(char::is_whitespace).next().unwrap_or_default();
    let kept = after.trim_end_matches(CLOSERS).trim_end_matches('\\');
    Some(Token {
        word: &text[..protected + kept.len()],
        ends_sentence: after.ends_with(CLOSERS),
        tail: &text[protected + after.len()..],
    })
}

/// The length up to the parenthesis that closes the first one, or else of the whole text.
fn balanced_length(text: &str) -> usize {
    let mut depth = 0;
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'(' => depth += 1,
            b')' if depth <= 1 => return at + 1,
            b')' => depth -= 1,
            _ => {}
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(found: &[Found]) -> Vec<&str> {
        found.iter().map(|found| &*found.text).collect()
    }

    #[test]
    fn a_command_ends_where_the_sentence_goes_on() {
        for (sentence, command) in [
            ("It's wrong with mlir-opt --cse a.mlir, isn't it?", "mlir-opt --cse a.mlir"),
            ("I ran 'mlir-opt a.mlir -cse' and it's bad.", "mlir-opt a.mlir -cse"),
            ("(Try mlir-opt --inline=\"a=1 b=2\".)", "mlir-opt --inline=\"a=1 b=2\""),
            (
                "Run mlir-opt with --cse on a.mlir | mlir-runner -e f and look",
                "mlir-opt --cse a.mlir | mlir-runner -e f",
            ),
            ("So mlir-opt -p builtin.module(cse,\nsccp) fails", "mlir-opt -p builtin.module(cse,\nsccp)"),
        ] {
            assert_eq!(texts(&read(sentence).commands), [command]);
        }
    }

    #[test]
    fn flags_outside_a_command_are_noticed() {
        let findings = read("mlir-opt crashes - at -O3, on -inf -- under\n--cse, but not --mlir-timing.");
        assert!(findings.commands.is_empty());
        assert_eq!(texts(&findings.flags), ["--cse"]);
        assert_eq!(findings.flags[0].lines_before, 1);
    }
}
