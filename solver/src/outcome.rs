//! What a call shows on every input, and where one such outcome fails to refine another.

use crate::arguments::Arguments;
use crate::choices::Chooser;
use crate::dialects::attributes::ensure_understood;
use crate::encoder::{Encoder, Print};
use crate::float::Float;
use crate::term::{self, Format, Rounding, Term};
use crate::value::{Scalar, float_kind, lane_types};
use crate::why::{Result, Why};
use plumb_ir::{FloatKind, Module, Op, Signedness, Type};
use plumb_oracle::signature;

const COUNT_WIDTH: u32 = 16;

/// A scalar in a result, or in the buffer of an argument after the call.
pub(crate) struct Observed {
    pub scalar: Scalar,
    /// `None` for an integer.
    pub kind: Option<FloatKind>,
}

pub(crate) struct Outcome {
    pub is_undefined: Term,
    /// Whether an op that runs has a result that the IR leaves open.
    pub is_open: Term,
    /// The results, and then the buffers.
    pub observed: Vec<Observed>,
    pub prints: Vec<Print>,
    pub writes_arguments: bool,
}

impl Outcome {
    pub fn of_call(module: &Module, function: &Op, arguments: &Arguments, chooser: &mut Chooser) -> Result<Self> {
        ensure_plain(module)?;
        let mut encoder = Encoder::new(module, arguments.memory.clone(), chooser);
        let results = encoder.call(function, arguments.values.clone())?;
        let mut observed = Vec::new();
        for (value, ty) in results.iter().zip(&signature(module, function).results) {
            for (&scalar, ty) in value.lanes()?.iter().zip(lane_types(ty)?) {
                observed.push(Observed { scalar, kind: float_kind(ty) });
            }
        }
        for (_, ty, buffer) in arguments.memrefs() {
            let elements = &encoder.memory.buffers[buffer].elements;
            observed.extend(elements.iter().map(|&scalar| Observed { scalar, kind: float_kind(ty) }));
        }
        let Encoder { is_undefined, is_open, prints, memory, .. } = encoder;
        Ok(Self { is_undefined, is_open, observed, prints, writes_arguments: memory.writes_arguments })
    }

    /// Whether it is defined and shows more than poison. One that has nothing to show need only be defined.
    pub fn is_meaningful(&self) -> Term {
        let shows_a_value = Term::any(self.observed.iter().map(|observed| !observed.scalar.is_poison));
        let prints = Term::any(self.prints.iter().map(|print| print.path));
        !self.is_undefined & (shows_a_value | prints | Term::truth(self.observed.is_empty()))
    }

    /// Whether this source is defined, and the target is undefined or shows something else.
    pub fn is_violated_by(&self, target: &Self) -> Result<Term> {
        let mut differs = prints_differ(&self.prints, &target.prints)?;
        for (expected, actual) in self.observed.iter().zip(&target.observed) {
            let is_alike = are_alike(expected.scalar.bits, actual.scalar.bits, expected.kind);
            differs |= !expected.scalar.is_poison & (actual.scalar.is_poison | !is_alike);
        }
        let is_newly_undefined = !self.is_undefined & target.is_undefined;
        Ok(is_newly_undefined | (!self.is_undefined & differs))
    }
}

/// Refuses a module with a data layout or another attribute of its own, or with code that runs before the entry.
fn ensure_plain(module: &Module) -> Result<()> {
    ensure_understood(module.root(), &["sym_name", "sym_visibility"])?;
    match module.body().iter().find(|op| op.name.starts_with("llvm.mlir.global_")) {
        Some(constructors) => Err(Why::UnsupportedOp(constructors.name.clone())),
        None => Ok(()),
    }
}

fn are_alike(expected: Term, actual: Term, kind: Option<FloatKind>) -> Term {
    match kind {
        Some(kind) => Float::read(expected, kind).is_alike(Float::read(actual, kind)),
        None => expected.equals(actual),
    }
}

/// How many numbers have been printed before each print, and then in all.
fn print_counts(prints: &[Print]) -> Vec<Term> {
    let mut counts = vec![Term::constant(0, COUNT_WIDTH)];
    for (position, print) in prints.iter().enumerate() {
        counts.push(counts[position] + print.path.resize(COUNT_WIDTH, false));
    }
    counts
}

fn prints_differ(source: &[Print], target: &[Print]) -> Result<Term> {
    let source_counts = print_counts(source);
    let target_counts = print_counts(target);
    let mut differs = !source_counts[source.len()].equals(target_counts[target.len()]);
    for (expected, &position) in source.iter().zip(&source_counts) {
        for (actual, &other_position) in target.iter().zip(&target_counts) {
            let are_paired = position.equals(other_position) & expected.path & actual.path;
            if !are_paired.is_never() {
                differs |= are_paired & !print_alike(expected, actual);
            }
        }
        term::ensure_room()?;
    }
    Ok(differs)
}

/// Numbers of different types are compared by value, as the oracle compares them.
fn print_alike(expected: &Print, actual: &Print) -> Term {
    match (float_kind(&expected.ty), float_kind(&actual.ty)) {
        (None, None) => printed_integer(expected).equals(printed_integer(actual)),
        (Some(own), Some(other)) if own == other => are_alike(expected.bits, actual.bits, Some(own)),
        (Some(own), Some(other)) => {
            let widened = |bits, kind| Float::read(bits, kind).converted(Format::F64, Rounding::NearestEven);
            widened(expected.bits, own).is_alike(widened(actual.bits, other))
        }
        _ => Term::truth(false),
    }
}

/// `i1` and `index` print as unsigned.
fn printed_integer(print: &Print) -> Term {
    let is_unsigned = matches!(print.ty, Type::Index | Type::Int(1, _) | Type::Int(_, Signedness::Unsigned));
    print.bits.resize(128, !is_unsigned)
}
