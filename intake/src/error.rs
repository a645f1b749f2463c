//! Why a file or one of its commands cannot be read.

use std::fmt::{self, Display};

/// A message quotes at most so many characters of a file.
const MAX_QUOTED: usize = 300;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub file: String,
    /// There is none if the cause is the file as a whole.
    pub line: Option<usize>,
    pub cause: Cause,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    #[error("{0}\n  help: give the path of an MLIR file, or `-` for standard input")]
    Unreadable(String),
    #[error("the file is larger than the limit of {0} MiB")]
    TooLarge(usize),
    #[error("brackets nest deeper than the limit of {0}")]
    TooDeep(usize),
    #[error("the file has more than the limit of {limit} {what}")]
    TooMany { what: &'static str, limit: usize },
    #[error(
        "this is not text, since it has a zero byte\n  help: save it as UTF-8, or as UTF-16 with a byte order mark"
    )]
    NotText,
    #[error("a string has bytes that are not valid text\n  help: save the file as UTF-8, or escape them, as in `\\E9`")]
    InvalidString,
    #[error("no program was found\n  help: a report must hold the input IR, best in a block that is marked `mlir`")]
    NoProgram,
    #[error("cannot understand `{quote}`: {problem}\n  help: correct it, or give the passes with `--passes`")]
    Command { quote: String, problem: Problem },
}

/// What is wrong with a command or a lit directive.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error("a quote is not closed")]
    UnclosedQuote,
    #[error("it goes on to a line that is not there")]
    Unfinished,
    #[error("it is longer than the limit of {0} KiB")]
    TooLong(usize),
    #[error("`{0}` has no value")]
    MissingValue(String),
    #[error("`{0}` is neither a flag nor the input file")]
    StrayWord(String),
    #[error("the value of `{0}` is not known")]
    UnknownVariable(String),
    #[error("the substitution `{0}` is not known")]
    UnknownSubstitution(String),
    #[error("its substitutions refer to themselves, or nest too deep")]
    EndlessSubstitution,
    #[error("it is not of the form `{0}`")]
    Malformed(&'static str),
    #[error("`{0}` is not a boolean expression of features")]
    Condition(String),
    #[error("{0}")]
    Passes(String),
    #[error("its input comes from `{0}`, and is not the program in this file")]
    ForeignInput(String),
    #[error("it is no plain call of an `*-opt` tool")]
    UnknownTool,
    #[error("it looks like a pass, but no `*-opt` command has it")]
    FlagWithoutCommand,
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { file, line, cause } = self;
        match (line, cause) {
            (_, Cause::Unreadable(_)) => write!(f, "cannot read {file}: {cause}"),
            (Some(line), _) => write!(f, "{file}:{line}: {cause}"),
            (None, _) => write!(f, "{file}: {cause}"),
        }
    }
}

impl std::error::Error for Error {}

/// Text from a file, made fit for a message: on one line, short, and with no escape codes for the terminal.
pub(crate) fn quoted(text: &str) -> String {
    let end = text.char_indices().nth(MAX_QUOTED).map_or(text.len(), |(end, _)| end);
    let words: Vec<&str> = text[..end].split_whitespace().collect();
    let shown = words.join(" ").replace(char::is_control, "\u{fffd}");
    if end < text.len() { shown + "…" } else { shown }
}
