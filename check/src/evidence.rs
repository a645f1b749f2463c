//! What a check has learnt: that refinement holds, that it is violated, or why that is not known.

use crate::difference::Difference;
use crate::observation::Place;
use plumb_ir::Name;
use plumb_oracle::{Cause, EntryError, Site, Stop};
use plumb_sandbox::{Death, MemoryError};
use std::fmt::{self, Display};

#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "a case has one for each input, and matching on a witness is common")]
pub enum Evidence {
    /// On this many definite values and events. It is 0 only if the source has nothing to observe.
    Holds {
        compared: usize,
    },
    Violated(Witness),
    Unknown(Reason),
}

#[derive(Clone, Debug)]
pub struct Witness {
    pub symptom: Symptom,
    /// How many definite values and events the two runs both have.
    pub compared: usize,
}

/// What shows a fault.
#[derive(Clone, Debug)]
pub enum Symptom {
    /// The compiled program is defined, and observes something else.
    Differs(Difference),
    /// It runs far longer than its source, and native code does not come to the right end either.
    Runaway {
        stop: Stop,
        source_steps: u64,
        natively: Difference,
    },
    Undefined(Stop),
    /// It is undefined for using uninitialized memory, and memcheck has seen that in its native code too.
    Uninitialized(Stop, MemoryError),
    /// So many buffers are left allocated after a pass that promises to free them.
    Leaks(usize),
    /// Native code or a device departs from lowered IR that the oracle finds right.
    BackendDiffers(Difference),
    /// memcheck has seen an error in the compiled program.
    ProgramMemoryError(MemoryError),
    /// The line in which initcheck reports a kernel's read of uninitialized memory.
    KernelMemoryError(String),
    /// The errors that memcheck has seen in one step of the compiler. There is at least one.
    CompilerMemoryError(Vec<MemoryError>),
    /// The first diagnostic of the verifier or the parser.
    InvalidIr(String),
    /// That of `spirv-val`.
    InvalidSpirv(String),
    CompilerDied(Box<Death>),
}

#[derive(Clone, Debug)]
pub enum Reason {
    /// The source is undefined or unsupported. `stand_in` names a function with no body that it has called by then.
    Source { stop: Box<Stop>, stand_in: Option<Name> },
    /// It was not checked at all, for this reason, which names nothing of the program.
    NotChecked(String),
    /// No input can be made for it.
    NoInput(String),
    /// All that the source observes is unspecified or poison.
    NothingDefinite,
    /// The compiled IR leaves open a number that the source does not.
    LessDefinite(Place),
    /// The oracle does not model something in the compiled IR, or has reached a limit there.
    Target(Box<Stop>),
    /// The oracle was not run on lowered IR that would take it too long.
    TooCostly,
    /// The source is too large for the oracle, and natively the floats differ by no more than rounding might make them.
    MayBeRounding,
    /// The reference passes have failed like this.
    NoMeaning(String),
    /// A pass has changed or removed this opaque op, whose meaning only it knows.
    Rewritten(Site),
    /// Our own reader does not take the compiled IR.
    Unreadable(String),
    /// The entry of the compiled IR is gone, or cannot be called as that of the source is.
    Entry(EntryError),
    /// A step that is under test has refused the program.
    Declined { step: String, diagnostic: String },
    /// A tool that had to have its say has crashed or run out of time.
    ToolFailed { tool: &'static str, how: String },
    /// Why there is no second witness.
    NotExecuted(String),
}

/// Who has given a piece of evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Observer {
    /// The compiler itself, or a tool that watches it or validates its output.
    Compiler,
    Oracle,
    Native,
    /// It is compared with the lowered IR, and so can show a fault, but not that the source's meaning is kept.
    Device,
    /// A user's own compiler and runtime, which have been given the source.
    External,
}

/// Evidence about all of the passes that are under test.
#[derive(Clone, Debug)]
pub struct Testimony {
    pub observer: Observer,
    /// The position of the input that it is about, unless it is about all.
    pub input: Option<usize>,
    pub evidence: Evidence,
}

/// What a search beyond a case's own inputs has added, where it has found nothing wrong.
#[derive(Clone, Copy, Debug, Default)]
pub struct Searched {
    /// The further inputs on which something was compared, and how many values and events that was.
    pub inputs: usize,
    pub compared: usize,
    pub proof: Option<Proof>,
}

/// How refinement is known to hold on all inputs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Proof {
    ByTheSolver,
    /// Every input has been run.
    ByExhaustion,
}

impl Testimony {
    pub fn unknown(observer: Observer, reason: Reason) -> Self {
        Self { observer, input: None, evidence: Evidence::Unknown(reason) }
    }
}

impl Evidence {
    pub fn reason(&self) -> Option<&Reason> {
        if let Self::Unknown(reason) = self { Some(reason) } else { None }
    }

    /// Why the oracle could not follow the compiled IR to its end, if it could not.
    pub fn why_unjudged(&self) -> Option<&Reason> {
        self.reason().filter(|reason| !matches!(reason, Reason::NothingDefinite | Reason::LessDefinite(_)))
    }

    /// The limit that the compiled IR has exceeded, though its source is far within it.
    pub fn runaway(&self) -> Option<&Stop> {
        match self {
            Self::Unknown(Reason::Target(stop)) if matches!(stop.cause, Cause::Limit(_)) => Some(stop),
            _ => None,
        }
    }
}

impl Symptom {
    /// Where the oracle has found the compiled program undefined.
    pub fn stop(&self) -> Option<&Stop> {
        if let Self::Undefined(stop) | Self::Uninitialized(stop, _) = self { Some(stop) } else { None }
    }
}

impl Reason {
    pub(crate) fn of_source(stop: &Stop, calls: &[plumb_oracle::Call]) -> Self {
        // Another callee might have made it defined.
        let stand_in = calls.first().filter(|_| stop.is_undefined()).map(|call| call.callee.clone());
        Self::Source { stop: Box::new(stop.clone()), stand_in }
    }

    /// Whether the source is beyond one of the oracle's limits.
    pub(crate) fn is_a_limit(&self) -> bool {
        matches!(self, Self::Source { stop, .. } if matches!(stop.cause, Cause::Limit(_)))
    }

    /// The same for all cases that have no verdict for one cause. It names no line and no value.
    pub fn summary(&self) -> String {
        let stopped = |stop: &Stop| {
            let op = stop.site.as_ref().map_or("the program".into(), |site| format!("`{}`", site.op));
            match stop.cause {
                Cause::Unsupported(_) => format!("the oracle cannot run {op}"),
                Cause::Limit(_) => "the oracle reaches a limit".into(),
                _ => format!("{op} is undefined"),
            }
        };
        match self {
            Self::Source { stop, .. } => format!("in the source, {}", stopped(stop)),
            Self::Target(stop) => format!("after the passes, {}", stopped(stop)),
            Self::NoInput(_) => "no input can be made for the function".into(),
            Self::LessDefinite(_) => "the compiled IR leaves a number open, and no native code settles it".into(),
            Self::Unreadable(_) => "the compiled IR cannot be read".into(),
            Self::Entry(_) => "the compiled function cannot be called as its source is".into(),
            Self::Declined { step, .. } => format!("`{step}` refused the program"),
            Self::ToolFailed { tool, .. } => format!("`{tool}` gave no answer"),
            Self::NotExecuted(_) => "the program could only be compiled, and not run".into(),
            Self::NoMeaning(_) => "the reference passes fail".into(),
            Self::Rewritten(site) => format!("a pass has rewritten the opaque `{}`", site.op),
            Self::NothingDefinite | Self::NotChecked(_) | Self::TooCostly | Self::MayBeRounding => self.to_string(),
        }
    }
}

impl Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Source { stop, stand_in: Some(callee) } => {
                write!(f, "with a stand-in for @{callee}, which has no body, {stop}")
            }
            Self::Source { stop, .. } | Self::Target(stop) => stop.fmt(f),
            Self::NothingDefinite => {
                f.write_str("nothing can be compared: all that the source observes is unspecified or poison")
            }
            Self::LessDefinite(place) => write!(f, "the IR leaves {place} open, which the source does not"),
            Self::TooCostly => f.write_str("the oracle would take too long"),
            Self::MayBeRounding => f.write_str(
                "natively the floats differ as rounding might, which only the oracle can bound; `--rtol` allows it",
            ),
            Self::NoMeaning(why) => write!(f, "the reference passes fail: {why}"),
            Self::Rewritten(site) => {
                write!(f, "a pass has rewritten {site}, whose meaning is not known; `--reference` can give it one")
            }
            Self::Unreadable(why) => write!(f, "cannot read the compiled IR: {why}"),
            Self::Entry(error) => write!(f, "in the compiled IR {error}"),
            Self::Declined { step, diagnostic } => write!(f, "`{step}` refused the program: {diagnostic}"),
            Self::ToolFailed { tool, how } => write!(f, "`{tool}` gave no answer: {how}"),
            Self::NotChecked(why) | Self::NoInput(why) | Self::NotExecuted(why) => f.write_str(why),
        }
    }
}

impl Display for Symptom {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Differs(difference) | Self::BackendDiffers(difference) => difference.fmt(f),
            Self::Runaway { stop, source_steps, natively } => {
                write!(f, "{stop}, where the source takes {source_steps} steps; natively, {natively}")
            }
            Self::Undefined(stop) => stop.fmt(f),
            Self::Uninitialized(stop, error) => write!(f, "{stop}. Natively, memcheck reports {error}"),
            Self::Leaks(count) => write!(f, "buffers still allocated at the end: {count}"),
            Self::ProgramMemoryError(error) => write!(f, "natively, memcheck reports {error}"),
            Self::KernelMemoryError(report) => write!(f, "initcheck reports \"{report}\""),
            Self::CompilerMemoryError(errors) => write!(f, "in the compiler, memcheck reports {}", errors[0]),
            Self::InvalidIr(diagnostic) => write!(f, "the IR no longer verifies: {diagnostic}"),
            Self::InvalidSpirv(diagnostic) => write!(f, "the SPIR-V is not valid: {diagnostic}"),
            Self::CompilerDied(death) => write!(f, "the compiler {death}"),
        }
    }
}
