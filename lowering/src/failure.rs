//! Why a compiler gave no result.

use plumb_sandbox::{Death, Fate};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, thiserror::Error)]
pub enum Failure {
    /// An ordinary diagnostic: the pass does not exist, or it refuses the module.
    #[error("{0}")]
    Refused(String),
    /// The passes succeeded, and left IR that does not verify.
    #[error("{0}")]
    Invalid(String),
    /// The text of the IR that it was given does not parse or verify.
    #[error("{0}")]
    Unreadable(String),
    #[error("the compiler {death}")]
    Died {
        death: Box<Death>,
        /// The position of the pass that was running, among those that were being applied.
        pass: Option<usize>,
        /// The attempt that a traced pass was in.
        attempt: Option<Attempt>,
    },
    /// The compiler could not be started. This says nothing about the module.
    #[error("cannot start the compiler: {0}")]
    Unavailable(String),
    /// Our own code in its worker has failed, which says nothing about the compiler either.
    #[error("{0}")]
    Internal(String),
}

impl Failure {
    /// Whether the parser has met the custom form of an op that is not registered, or whose dialect is not.
    pub fn is_about_an_unknown_op(&self) -> bool {
        let message = self.to_string();
        message.contains("' is unknown") || message.contains("not found for custom op")
    }

    /// Whether a pass was given an op that it cannot run on, such as a module to a pass for any function.
    pub fn is_about_nesting(&self) -> bool {
        self.to_string().contains("unable to schedule pass")
    }

    /// For a death that cannot be placed in a pass.
    pub(crate) fn of_death(death: Death) -> Self {
        match death.fate {
            Fate::Cancelled => Self::Unavailable("it was interrupted".into()),
            Fate::Panicked => Self::Internal(format!("the compiler's worker {death}")),
            _ => Self::Died { death: Box::new(death), pass: None, attempt: None },
        }
    }
}

/// One try of a rewrite pattern on an op. It need not have matched.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attempt {
    /// The C++ class, without its namespaces.
    pub pattern: String,
    pub op: String,
    /// The op's line in the module that was loaded.
    pub line: u32,
    /// Whether the IR is whole before and after it. Within a conversion or another pattern it is not.
    pub self_contained: bool,
}

/// The first line of a message about a pipeline, without its place in a text that the user never wrote.
pub(crate) fn complaint(message: &str) -> String {
    let line = message.trim().lines().next().unwrap_or_default();
    ["error: ", "Parser>: "].iter().find_map(|prefix| line.split_once(prefix)).map_or(line, |parts| parts.1).into()
}

/// The op that a pass runs on, from the complaint about a pipeline that has it elsewhere.
pub(crate) fn required_anchor(complaint: &str) -> Option<&str> {
    Some(complaint.split_once("restricted to '")?.1.split_once('\'')?.0)
}
