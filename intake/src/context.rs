//! What all the readers of one document share.

use crate::error::{Cause, Error, Problem, quoted};
use std::cell::Cell;

/// The most that one command may have, once its variables and substitutions are expanded.
pub(crate) const MAX_COMMAND_BYTES: usize = 32 << 10;
pub(crate) const TOO_LONG: Problem = Problem::TooLong(MAX_COMMAND_BYTES >> 10);

/// Substitutions, variables and sections all multiply commands. One budget for the copies keeps the work linear.
const BUDGET_BYTES: usize = 16 << 20;

/// What a piece of work costs beyond its bytes, so that many empty ones use up the budget too.
pub(crate) const OVERHEAD_BYTES: usize = 64;

pub(crate) struct Context<'a> {
    pub name: &'a str,
    /// The features of lit that hold here.
    pub features: &'a [&'a str],
    /// Decoding has put U+FFFD in the place of some bytes.
    pub is_lossy: bool,
    spent: Cell<usize>,
}

impl<'a> Context<'a> {
    pub fn new(name: &'a str, features: &'a [&'a str], is_lossy: bool) -> Self {
        Self { name, features, is_lossy, spent: Cell::new(0) }
    }

    pub fn error(&self, line: usize, cause: Cause) -> Error {
        Error { file: self.name.into(), line: Some(line), cause }
    }

    pub fn bad_command(&self, line: usize, text: &str, problem: Problem) -> Error {
        self.error(line, Cause::Command { quote: quoted(text), problem })
    }

    /// Counts one piece of work on so many bytes of commands. Its error ends the reading of the document.
    pub fn spend(&self, line: usize, bytes: usize) -> Result<(), Error> {
        self.spent.set(self.spent.get() + bytes + OVERHEAD_BYTES);
        if self.spent.get() > BUDGET_BYTES {
            return Err(
                self.error(line, Cause::TooMany { what: "MiB of expanded commands", limit: BUDGET_BYTES >> 20 })
            );
        }
        Ok(())
    }
}
