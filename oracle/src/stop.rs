//! The ways in which a run can stop early.

use crate::{Flag, PoisonReason, Undefined};
use plumb_ir::{Loc, Name, Op};
use std::fmt::{self, Display};

pub(crate) type Result<T> = std::result::Result<T, Box<Stop>>;

#[derive(Clone, Debug)]
pub struct Stop {
    pub cause: Cause,
    /// The innermost op that was running.
    pub site: Option<Site>,
}

#[derive(Clone, Debug)]
pub enum Cause {
    /// The program has no meaning.
    Undefined(Undefined),
    /// Undefined too: poison reached a use that needs a value, such as "the condition".
    Poisoned {
        role: &'static str,
        poison: Poison,
    },
    /// The oracle does not model this, so it knows nothing about the program.
    Unsupported(String),
    Limit(Limit),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Steps(u64),
    CallDepth(usize),
    Memory(u64),
    Elements(u64),
    /// The bytes of one load or store.
    Access(u64),
    /// The places in memory whose accesses are kept, in order to find races.
    Watched(usize),
    /// The different results of ops that fast-math allows to be rewritten.
    Rewritable(usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub op: Name,
    pub loc: Loc,
}

/// Where some poison came from.
#[derive(Clone, Debug)]
pub struct Poison {
    pub site: Site,
    /// The flag whose promise was broken, if that is what made it.
    pub flag: Option<Flag>,
    pub reason: PoisonReason,
}

/// A point on which MLIR's documentation can be read in two ways. The run took the reading that is defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dispute {
    RemainderOverflow,
    SelfAliasingRead,
    ReinterpretedOffset,
    SelectedShapes,
    OversizedView,
    NarrowIndex,
    RawBufferOffset,
    PackedElements,
    ReversedVector,
    FalseInBounds,
    NextRow,
    IdleLayout,
    OuterBound,
    AlignedElement,
    UnspecifiedFloatFits,
}

pub(crate) fn undefined<T>(reason: Undefined) -> Result<T> {
    stop(Cause::Undefined(reason))
}

pub(crate) fn unsupported<T>(what: impl Into<String>) -> Result<T> {
    stop(Cause::Unsupported(what.into()))
}

#[cold]
pub(crate) fn stop<T>(cause: Cause) -> Result<T> {
    Err(Box::new(Stop { cause, site: None }))
}

impl Poison {
    pub fn is_uninitialized(&self) -> bool {
        self.reason == PoisonReason::UninitializedMemory
    }
}

impl Stop {
    /// Whether an op of a whole subgroup has been reached by only a part of one.
    pub fn lacks_lanes(&self) -> bool {
        matches!(self.cause, Cause::Undefined(Undefined::PartialWarp { .. }))
    }

    /// Whether two iterations of an `scf.forall` write to one place.
    pub fn has_unordered_writes(&self) -> bool {
        matches!(self.cause, Cause::Undefined(Undefined::WritesRaceInForall))
    }

    /// Whether two threads of a workgroup race.
    pub fn lacks_a_barrier(&self) -> bool {
        matches!(self.cause, Cause::Undefined(Undefined::RaceWithinWorkgroup))
    }

    /// The frozen text that stands for its kind in the id of a finding, if it is undefined.
    pub fn signature(&self) -> Option<String> {
        match &self.cause {
            Cause::Undefined(reason) => Some(reason.signature()),
            Cause::Poisoned { poison, .. } => Some(poison.reason.signature()),
            Cause::Unsupported(_) | Cause::Limit(_) => None,
        }
    }

    pub fn is_undefined(&self) -> bool {
        matches!(self.cause, Cause::Undefined(_) | Cause::Poisoned { .. })
    }

    pub fn poison(&self) -> Option<&Poison> {
        if let Cause::Poisoned { poison, .. } = &self.cause { Some(poison) } else { None }
    }
}

impl From<&Op> for Site {
    fn from(op: &Op) -> Self {
        Self { op: op.name.clone(), loc: op.loc.clone() }
    }
}

impl Site {
    fn place(&self) -> String {
        if self.loc.line == 0 { String::new() } else { format!(" on line {}", self.loc.line) }
    }
}

impl Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "`{}`{}", self.op, self.place())
    }
}

impl Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let site = self.site.as_ref().map_or_else(|| "the program".to_owned(), Site::to_string);
        match &self.cause {
            Cause::Undefined(reason) => write!(f, "{site} {reason}"),
            Cause::Poisoned { role, poison: Poison { site: origin, flag, reason } } => {
                let flag = flag.map(|flag| format!(" {flag}")).unwrap_or_default();
                write!(f, "`{}{flag}`{} {reason}; the poison reaches {role} of {site}", origin.op, origin.place())
            }
            Cause::Unsupported(what) => write!(f, "cannot run {site}: the oracle does not model {what}"),
            Cause::Limit(limit) => write!(f, "{site} exceeds the oracle's limit of {limit}"),
        }
    }
}

impl Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Steps(steps) => write!(f, "{steps} steps"),
            Self::CallDepth(depth) => write!(f, "{depth} nested calls"),
            Self::Memory(bytes) => write!(f, "{} MiB of live memory", bytes >> 20),
            Self::Elements(count) => write!(f, "{count} elements in one value"),
            Self::Access(bytes) => write!(f, "{} MiB in one access", bytes >> 20),
            Self::Watched(count) => write!(f, "{count} words of memory in one parallel loop or kernel"),
            Self::Rewritable(count) => write!(f, "{count} different results under fast-math"),
        }
    }
}

impl Display for Dispute {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::RemainderOverflow => "the signed remainder of the minimum by -1 is 0",
            Self::SelfAliasingRead => "a layout that maps two indices to one element may be read",
            Self::SelectedShapes => "`arith.select` may choose between tensors of different shapes",
            Self::OversizedView => "a view may reach outside its allocation, as long as no access does",
            Self::RawBufferOffset => "a raw buffer's bounds count from its memref's first element",
            Self::PackedElements => "a vector is loaded and stored element by element, whatever their width",
            Self::ReversedVector => "a vector may be loaded and stored through a negative stride",
            Self::FalseInBounds => "`in_bounds` promises nothing for a lane that another dimension leaves out",
            Self::NextRow => "a lane of a vector that is beyond its row runs on into the next",
            Self::IdleLayout => "`memref.cast` may claim any stride or offset that reaches no element",
            Self::OuterBound => "without `disjoint`, the first index of `affine.linearize_index` may exceed its bound",
            Self::AlignedElement => "`memref.assume_alignment` speaks of the first element, and not of the buffer",
            Self::UnspecifiedFloatFits => {
                "a float that the source leaves open fits the integer that it is converted to"
            }
            Self::NarrowIndex => "`index` has the target's 32 bits before it is lowered",
            Self::ReinterpretedOffset => "`memref.reinterpret_cast` ignores the offset of its source",
        })
    }
}
