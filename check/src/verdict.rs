//! What a check concludes.

use crate::Fault;
use plumb_oracle::{Number, Run, Site};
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
    UninitRead,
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
    /// Whether the program was lowered fully, and ran natively or on a device.
    pub executed: bool,
    /// What it ran on besides the oracle, such as "the CPU".
    pub ran_on: Option<String>,
    /// Whether its kernels were compiled to PTX, AMDGCN or valid SPIR-V, from IR that the oracle finds right.
    pub compiled: bool,
    /// What a device has been given, or is to be.
    pub work: Option<plumb_device::Work>,
    /// Only for a generated case.
    pub effects: crate::Effects,
}

impl Verdict {
    /// Whether the compiler is at fault.
    pub fn is_fault(self) -> bool {
        self.exit_code() == 1
    }

    /// Whether the compiler finished without a complaint, and the program is wrong.
    pub fn is_silent(self) -> bool {
        self < Self::InvalidIr
    }

    pub fn is_death(self) -> bool {
        matches!(self, Self::CompilerCrash | Self::CompilerHang)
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
    /// The outcome for a source whose run stopped early, if it did.
    pub fn of_stopped(source: &Run) -> Option<Self> {
        let stop = source.end.as_ref().err()?;
        let outcome = match source.calls.first().filter(|_| stop.is_undefined()) {
            // Another callee might have made it defined.
            Some(call) => Self::new(
                Verdict::Unsupported,
                format!("with a stand-in for @{}, which has no body, {stop}", call.callee),
            ),
            None if stop.is_undefined() => Self::new(Verdict::Undefined, stop.to_string()),
            None => Self::new(Verdict::Unsupported, stop.to_string()),
        };
        Some(Self { site: stop.site.clone(), ..outcome })
    }

    pub fn new(verdict: Verdict, message: impl Into<String>) -> Self {
        let (site, expected, faults, stepped_around, executed, ran_on, compiled, work, effects) = Default::default();
        Self {
            verdict,
            message: message.into(),
            site,
            expected,
            faults,
            stepped_around,
            executed,
            ran_on,
            compiled,
            work,
            effects,
        }
    }
}
