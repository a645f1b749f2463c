//! Why there is neither a proof nor a counterexample.

use plumb_ir::{Name, Op};
use std::fmt::{self, Display};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Why {
    /// One side has no function of that name with a body.
    NoEntry,
    /// The two sides take or give values of different types.
    SignaturesDiffer,
    UnsupportedOp(Name),
    UnsupportedAttribute {
        op: Name,
        attribute: Name,
    },
    /// With the type as MLIR spells it.
    UnsupportedType(String),
    /// A known op is used in a way that is not encoded.
    UnsupportedUse(&'static str),
    /// A loop's count is not a small constant.
    UnboundedLoop,
    /// Each path through some region ends in an unreachable op, so the region has no results to go on with.
    NeverLeaves,
    TooLarge,
    /// It holds for arguments that are apart, but memrefs of different element types could overlap.
    MayAlias,
    /// The sides may differ, but only on an input that the oracle cannot judge: one on which the IR leaves a value
    /// open, or whose memrefs overlap in part.
    NotReplayable,
    /// On every input, the source is undefined or all that it shows is poison.
    NothingDefined,
    OutOfTime,
    /// Z3 gave up, or its answer rests on the value of a `remf`, which it is not told.
    Undecided,
    /// Z3 could not be run, died, or gave a reply that cannot be read.
    Failed(String),
}

pub(crate) type Result<T> = std::result::Result<T, Why>;

impl Why {
    pub(crate) fn attribute(op: &Op, attribute: &str) -> Self {
        Self::UnsupportedAttribute { op: op.name.clone(), attribute: attribute.into() }
    }
}

impl Display for Why {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NoEntry => f.write_str("the entry is no function with a body"),
            Self::SignaturesDiffer => f.write_str("the passes have changed the function's signature"),
            Self::UnsupportedOp(op) => write!(f, "the solver does not model `{op}`"),
            Self::UnsupportedAttribute { op, attribute } => {
                write!(f, "the solver does not model this `{attribute}` on `{op}`")
            }
            Self::UnsupportedType(ty) => write!(f, "the solver does not model the type {ty}"),
            Self::UnsupportedUse(what) => write!(f, "the solver does not model {what}"),
            Self::UnboundedLoop => f.write_str("the count of a loop is not a small constant"),
            Self::NeverLeaves => f.write_str("the solver does not model a region that no path leaves"),
            Self::TooLarge => f.write_str("the function is too large for the solver"),
            Self::MayAlias => f.write_str("memref arguments of different element types could overlap"),
            Self::NotReplayable => {
                f.write_str("the sides may differ where a value is unspecified, or where memrefs overlap in part")
            }
            Self::NothingDefined => f.write_str("the source is undefined or gives only poison, on every input"),
            Self::OutOfTime => f.write_str("z3 ran out of time"),
            Self::Undecided => f.write_str("z3 could not decide"),
            Self::Failed(message) => write!(f, "z3 failed: {message}"),
        }
    }
}

impl std::error::Error for Why {}
