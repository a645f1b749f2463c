//! A program, and the ways to compile it.

use crate::error::Error;
use plumb_lowering::{Pass, Pipeline};

/// About how many bytes a copy of an error takes.
const ERROR_BYTES: usize = 512;

/// One module's worth of MLIR: a file, a section of one, or a block of a report.
#[derive(Clone, Debug)]
pub struct Program {
    /// The line of the file at which it begins.
    pub line: usize,
    /// It has an `expected-error`, and so need not verify.
    pub expects_errors: bool,
    /// Each distinct way to compile it that the file names. It is empty if the file names none.
    pub commands: Vec<Result<Command, Error>>,
    pub(crate) bytes: Vec<u8>,
    /// Other programs hold the same lines, since a lit test's commands do not all split it alike.
    pub(crate) is_repeat: bool,
}

/// One way to compile a program. Calls that hand on their output, by a pipe or a file, are one command.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Command {
    /// It is 0 for the passes of [`Document::override_passes`](crate::Document::override_passes).
    pub line: usize,
    pub passes: Pipeline,
    /// The function that it hands to MLIR's runner.
    pub entry: Option<String>,
    /// It has `--verify-diagnostics`, so a pass may refuse a program that expects errors.
    pub verifies_diagnostics: bool,
    pub exit: Exit,
}

/// How the file expects the compiler to end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Exit {
    #[default]
    Success,
    /// It is called through `not`.
    Failure,
    /// It is called through `not --crash`.
    Crash,
}

impl Program {
    /// Bytecode, or UTF-8 after so many blank lines that MLIR's line numbers are those of the file.
    pub fn source(&self) -> Vec<u8> {
        let mut source = vec![b'\n'; self.line.saturating_sub(1)];
        source.extend(&self.bytes);
        source
    }

    /// The first function that one of its commands hands to MLIR's runner.
    pub fn entry(&self) -> Option<&str> {
        self.commands.iter().flatten().find_map(|command| command.entry.as_deref())
    }
}

/// Whether a command has passes, or may have some that could not be read.
pub(crate) fn names_passes(command: &Result<Command, Error>) -> bool {
    !command.as_ref().is_ok_and(|command| command.passes.0.is_empty())
}

/// About how many bytes a copy of a command takes.
pub(crate) fn weight(command: &Result<Command, Error>) -> usize {
    let of_text = |text: &String| size_of::<String>() + text.len();
    let of_pass =
        |pass: &Pass| [&pass.name, &pass.options].into_iter().chain(&pass.anchors).map(of_text).sum::<usize>();
    match command {
        Ok(command) => command.passes.0.iter().map(of_pass).chain(command.entry.iter().map(of_text)).sum(),
        Err(_) => ERROR_BYTES,
    }
}
