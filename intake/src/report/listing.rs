//! The pieces of IR in a report: where each ends, and whether it is an input.

use super::markdown::Line;
use crate::syntax::{self, Nesting};
use crate::tools;
use std::collections::HashSet;

/// Words that introduce what a compiler made, or should have made.
const OUTPUT_WORDS: [&str; 36] = [
    "actual",
    "after",
    "became",
    "become",
    "becomes",
    "converted",
    "dump",
    "emits",
    "expect",
    "expected",
    "folded",
    "folds",
    "gave",
    "generated",
    "generates",
    "get",
    "gets",
    "gives",
    "got",
    "instead",
    "into",
    "lowered",
    "lowers",
    "obtain",
    "optimized",
    "output",
    "outputs",
    "prints",
    "produced",
    "produces",
    "result",
    "resulting",
    "results",
    "should",
    "transformed",
    "yields",
];

/// Words that introduce a further input, even in a sentence that speaks of its output.
const INPUT_WORDS: [&str; 16] = [
    "also",
    "another",
    "case",
    "example",
    "input",
    "minimal",
    "original",
    "reduced",
    "reproducer",
    "second",
    "similar",
    "simpler",
    "smaller",
    "third",
    "too",
    "variant",
];

/// What comes right before a listing.
#[derive(Clone, Default)]
pub(super) enum Lead {
    #[default]
    Nothing,
    Sentence(String),
    /// A command that shows a file, or holds the listing itself.
    File(String),
    /// A call of a compiler with no prompt. Either its input or its output may follow.
    Command,
    /// A call of a compiler at a prompt, or a diagnostic.
    Printed,
}

/// The best role comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Input,
    /// The IR before some pass. It is the program if there is no input.
    Dump,
    /// It defines nothing, or has parts left out. It is the program if there is nothing better.
    Fragment,
    Output,
}

pub(super) struct Listing {
    pub line: usize,
    pub text: String,
    /// What commands call it.
    pub name: Option<String>,
    pub role: Role,
}

impl Listing {
    /// `symbols` are those of the listings before it, and `is_written` tells the files that a compiler has written.
    pub fn new(
        line: usize,
        text: String,
        lead: &Lead,
        symbols: &mut HashSet<String>,
        is_written: impl Fn(&str) -> bool,
    ) -> Self {
        let header = text.lines().next().and_then(syntax::comment).unwrap_or_default();
        let name = match lead {
            Lead::File(name) => Some(name.as_str()),
            Lead::Sentence(sentence) => file_named_in(header).or_else(|| file_named_in(sentence)),
            _ => file_named_in(header),
        };
        let own_symbols: Vec<&str> = text.lines().filter_map(syntax::defined_symbol).collect();
        // A compiler keeps the names of functions, so a listing with only new names is no output of an earlier one.
        let may_be_output = own_symbols.iter().any(|symbol| symbols.contains(*symbol));
        let is_output = match lead {
            Lead::Printed => true,
            Lead::Command => may_be_output,
            Lead::Sentence(sentence) => introduces_output(sentence, may_be_output),
            Lead::Nothing | Lead::File(_) => false,
        };
        let is_called_output = may_be_output && introduces_output(header, false);
        let role = if header.contains("IR Dump Before") {
            Role::Dump
        } else if is_output || is_called_output || header.contains("IR Dump") || name.is_some_and(is_written) {
            Role::Output
        } else if is_whole(&text) {
            Role::Input
        } else {
            Role::Fragment
        };
        if role != Role::Output {
            symbols.extend(own_symbols.into_iter().map(String::from));
        }
        Self { line, name: name.map(Into::into), text, role }
    }
}

/// The last file that a text names, unless it does so in a command.
fn file_named_in(text: &str) -> Option<&str> {
    let words = || {
        text.split(|character: char| {
            character.is_whitespace() || character.is_control() || "`*()[]<>:,\"'".contains(character)
        })
    };
    if words().any(|word| tools::named_by(word).is_some()) {
        return None;
    }
    words().map(|word| word.trim_end_matches('.')).rfind(|word| tools::is_mlir_file(word))
}

/// A label such as "Actual output:" says so by itself. A sentence may as well tell what is wrong with an input.
fn introduces_output(sentence: &str, may_be_output: bool) -> bool {
    let sentence = sentence.to_lowercase();
    let words: Vec<&str> =
        sentence.split(|character: char| !character.is_alphabetic()).filter(|word| !word.is_empty()).collect();
    if words.iter().any(|word| INPUT_WORDS.contains(word)) {
        return false;
    }
    // "The following program gives 0" speaks of an input, and "it gives the following program" of an output.
    let subject = &words[..words.iter().position(|word| OUTPUT_WORDS.contains(word)).unwrap_or(words.len())];
    let is_input = |pair: &[&str]| {
        matches!(
            pair,
            ["following", "program" | "code" | "function" | "mlir" | "ir"] | ["this", "one"] | ["with" | "for", "this"]
        )
    };
    if subject.windows(2).any(is_input) || sentence.contains("as well") {
        return false;
    }
    let is_label =
        matches!(words[..], ["output" | "after"] | ["actual" | "expected" | "output", "output" | "result" | "ir"]);
    let speaks_of_output = words.iter().any(|word| OUTPUT_WORDS.contains(word)) || sentence.contains("before the pass");
    is_label || (may_be_output && speaks_of_output)
}

fn is_whole(text: &str) -> bool {
    let mut nesting = Nesting::default();
    for line in text.lines() {
        nesting.read(line);
    }
    let is_elided = |line: &str| matches!(line.trim(), "..." | "…" | "[...]");
    nesting.depth == 0 && text.lines().any(syntax::begins_definition) && !text.lines().any(is_elided)
}

pub(super) fn begins(line: &Line) -> bool {
    let is_comment = line.text.trim_start().starts_with("//");
    is_comment || syntax::begins_ir(line.text)
}

/// How many of these lines are one listing. In a block that is marked as MLIR, a line that does not look like it
/// stays in, for the parser to complain of.
pub(super) fn length(lines: &[Line], is_marked: bool, is_command: impl Fn(&Line) -> bool) -> usize {
    let mut nesting = Nesting::default();
    let mut is_open = false;
    let mut length = 1;
    for (index, line) in lines.iter().enumerate() {
        let text = line.text.trim();
        if text.is_empty() {
            continue;
        }
        let belongs = is_open || (!is_command(line) && (is_marked || begins(line) || continues(line)));
        if index > 0 && (!belongs || ends_any_listing(text)) {
            break;
        }
        nesting.read(text);
        if syntax::has_code(text) {
            let is_unfinished = text.ends_with(['=', ',', '<', ':']) || text.ends_with("->");
            is_open = nesting.depth > 0 || (is_unfinished && syntax::comment(text).is_none());
        }
        length = index + 1;
    }
    length
}

/// Whether a line outside all brackets looks like more of the IR before it.
fn continues(line: &Line) -> bool {
    let text = line.text.trim();
    let is_like_code = || syntax::begins_with_op(text) || text.starts_with(['>', '^']) || text == "...";
    ["{", "}", ":", "->", "attributes "].iter().any(|start| text.starts_with(start))
        || (line.prose.is_none() && is_like_code())
}

/// These end even a listing whose brackets are not closed.
fn ends_any_listing(text: &str) -> bool {
    let is_dump_header = text.starts_with("//") && text.contains("IR Dump");
    is_dump_header || text.starts_with("```") || text.starts_with("$ ") || text == "EOF"
}
