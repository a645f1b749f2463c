//! The command that stands for a user's own compiler and its runtime.

use std::fmt::{self, Display};
use std::path::Path;
use std::time::Duration;

#[derive(Clone, Debug)]
pub struct Runner {
    /// The program and its first arguments. There is at least one.
    words: Vec<String>,
    /// The CPU time that it has for one program and all of its inputs.
    pub time: Duration,
}

#[derive(Debug, thiserror::Error)]
pub enum RunnerError {
    #[error("the command is empty")]
    Empty,
    #[error("a quote in the command is not closed")]
    OpenQuote,
}

impl Runner {
    /// Splits the command into words as a shell would, and expands nothing.
    pub fn new(command: &str, time: Duration) -> Result<Self, RunnerError> {
        let words = shlex::split(command).ok_or(RunnerError::OpenQuote)?;
        if words.is_empty() { Err(RunnerError::Empty) } else { Ok(Self { words, time }) }
    }

    pub fn words(&self) -> &[String] {
        &self.words
    }

    /// What messages and ids call it. It has no folders, and so is the same on another machine.
    pub fn name(&self) -> String {
        let last_part = |word: &String| match Path::new(word).file_name() {
            Some(name) if !word.starts_with('-') => name.to_string_lossy().into_owned(),
            _ => word.clone(),
        };
        self.words.iter().map(last_part).collect::<Vec<_>>().join(" ")
    }
}

/// As it is written in a shell.
impl Display for Runner {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let quoter = shlex::Quoter::new().allow_nul(true);
        f.write_str(&quoter.join(self.words.iter().map(String::as_str)).map_err(|_| fmt::Error)?)
    }
}
