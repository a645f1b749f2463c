//! Why there is no verdict on the compiler.

use plumb_lowering::Failure;
use plumb_oracle::EntryError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The source does not parse or verify.
    #[error("{0}")]
    Source(String),
    #[error("{0}")]
    Entry(#[from] EntryError),
    #[error("cannot run the pass `{pass}`: {cause}")]
    Pass { pass: String, cause: String },
    #[error("cannot start the compiler: {0}")]
    Unavailable(String),
    /// The process has been told to end, or its time is up.
    #[error("it was interrupted")]
    Interrupted,
    /// Our own code has failed.
    #[error("mlir-plumb itself has failed: {0}")]
    Internal(String),
}

impl Error {
    /// For a failure to read the source that is called `name`.
    pub fn of_source(name: &str, failure: Failure) -> Self {
        match Self::unless_about_the_ir(failure) {
            Err(error) => error,
            Ok(Failure::Unreadable(diagnostic)) if diagnostic.starts_with(name) => Self::Source(diagnostic),
            Ok(other) => Self::Source(format!("{name}: {other}")),
        }
    }

    /// Gives a failure back if it says something about the IR or the compiler.
    pub(crate) fn unless_about_the_ir(failure: Failure) -> Result<Failure, Self> {
        match failure {
            _ if plumb_sandbox::is_cancelled() => Err(Self::Interrupted),
            Failure::Unavailable(cause) => Err(Self::Unavailable(cause)),
            Failure::Internal(cause) => Err(Self::Internal(cause)),
            other => Ok(other),
        }
    }
}
