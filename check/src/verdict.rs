//! What a check concludes.

use crate::Fault;
use plumb_oracle::{Number, Site, Stop};
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};

/// The faults come first, from the gravest down: a silent one ranks above a crash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    WrongResult,
    NewUb,
    Leak,
    BackendMismatch,
    InvalidIr,
    CompilerCrash,
    CompilerHang,
    Error,
    Undefined,
    Unsupported,
    Declined,
    Agree,
}

#[derive(Clone, Debug)]
pub struct Outcome {
    /// That of the first fault, if there is one.
    pub verdict: Verdict,
    pub message: String,
    /// The op of the source that is undefined or unsupported.
    pub site: Option<Site>,
    /// What the source prints, if it is defined.
    pub expected: Option<Vec<Number>>,
    /// More than one only where the check stepped around a fault and went on.
    pub faults: Vec<Fault>,
    /// The ids of the faults that it stepped around.
    pub stepped_around: Vec<String>,
    /// Whether the program was lowered fully and ran natively.
    pub executed: bool,
}

impl Verdict {
    /// The verdict on a source whose run stopped early.
    pub fn of_source(stop: &Stop) -> Self {
        if stop.is_undefined() { Self::Undefined } else { Self::Unsupported }
    }

    pub fn exit_code(self) -> u8 {
        match self {
            Self::Agree => 0,
            Self::Error => 2,
            Self::Undefined => 3,
            Self::Unsupported | Self::Declined => 4,
            _ => 1,
        }
    }
}

impl Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

impl Outcome {
    pub(crate) fn new(verdict: Verdict, message: impl Into<String>) -> Self {
        let (faults, stepped_around) = (Vec::new(), Vec::new());
        Self { verdict, message: message.into(), site: None, expected: None, faults, stepped_around, executed: false }
    }
}
