//! What fast-math flags make of a result.
//!
//! `nnan` and `ninf` are promises. The flags `reassoc`, `contract`, `arcp` and `afn` let a compiler *rewrite* the
//! expression that an op is part of, so its result is definite only if every rewriting is exact. That depends on the
//! whole expression: `(1e30 - 1e30) + 1.0` is exact as it is written, and not when it is regrouped.

use crate::float::Float;
use crate::machine::Machine;
use crate::{Flag, PoisonReason, Scalar};
use plumb_ir::{FloatKind, Op};

#[derive(Clone, Copy, Default)]
pub(super) struct FastMath {
    no_nans: bool,
    no_infs: bool,
    no_signed_zeros: bool,
    contracts: bool,
    /// It has a flag that allows rewriting, other than `contract`.
    regroups: bool,
}

/// How an op takes part in an expression that may be rewritten.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// It adds or subtracts, or compares, which may become a subtraction.
    Sum,
    Product,
    /// `a × b + c`.
    ProductAndSum,
    /// It changes only the sign or the type.
    Copy,
    /// It may be approximated even where it is exact, as a division by an estimate of the reciprocal is.
    Other,
}

/// Of an expression that is multiplied out: each of its terms is a multiple of `unit`, which is a power of two up to 1,
/// and their magnitudes add up to no more than `magnitude`.
///
/// No operand counts for less than 1, so the same holds of every sum or product of some of its parts.
#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    unit: f64,
    magnitude: f64,
}

impl Bounds {
    fn of_number(value: f64) -> Self {
        let unit = if value == 0.0 { 1.0 } else { super::combiner::lowest_bit(value).min(1.0) };
        Self { unit, magnitude: value.abs().max(1.0) }
    }

    fn sum(self, other: Self) -> Self {
        Self { unit: self.unit.min(other.unit), magnitude: self.magnitude + other.magnitude }
    }

    fn product(self, other: Self) -> Self {
        Self { unit: self.unit * other.unit, magnitude: self.magnitude * other.magnitude }
    }

    /// What holds of both.
    fn widest(self, other: Self) -> Self {
        Self { unit: self.unit.min(other.unit), magnitude: self.magnitude.max(other.magnitude) }
    }

    /// Whether this kind holds every multiple of the unit up to the magnitude, as an ordinary number.
    fn are_exact_in(self, kind: FloatKind) -> bool {
        let holds = |value| super::combiner::holds(value, kind);
        // Of two multiples in a row one is odd, and the largest odd one needs the most bits.
        self.magnitude / self.unit < 2_f64.powi(52)
            && holds(self.unit)
            && holds(self.magnitude)
            && holds(self.magnitude - self.unit)
    }
}

impl FastMath {
    /// `None` if the op has no flag set.
    pub fn of(op: &Op) -> Option<Self> {
        let mut flags: Option<Self> = None;
        for word in op.attr("fastmath").or_else(|| op.attr("fastmathFlags"))?.keywords().filter(|&word| word != "none")
        {
            let flags = flags.get_or_insert_default();
            flags.no_nans |= matches!(word, "nnan" | "fast");
            flags.no_infs |= matches!(word, "ninf" | "fast");
            flags.no_signed_zeros |= matches!(word, "nsz" | "fast");
            flags.contracts |= matches!(word, "contract" | "fast");
            flags.regroups |= !matches!(word, "nnan" | "ninf" | "nsz" | "contract");
        }
        flags
    }

    fn rewrites(self) -> bool {
        self.contracts || self.regroups
    }

    /// What the op gives in place of its result, if one of these floats breaks a promise.
    pub fn breach(self, m: &mut Machine, op: &Op, floats: &[Float]) -> Option<Scalar> {
        let has = |wanted: fn(f64) -> bool| floats.iter().any(|float| wanted(float.value()));
        let promises = [
            (self.no_nans && has(f64::is_nan), Flag::NoNans, PoisonReason::Nan),
            (self.no_infs && has(f64::is_infinite), Flag::NoInfs, PoisonReason::Infinity),
        ];
        let mut broken = promises.into_iter().filter(|promise| promise.0);
        let poison = broken.find_map(|(_, flag, reason)| m.broken(op, flag, reason))?;
        // A rewriting that the source allows may overflow where the source's own order does not.
        Some(if !m.is_source() && source_allows_rewriting(m) { Scalar::Unspecified } else { poison })
    }

    /// What the flags make of `result`. `floats` has the op's operands, and then that result if it is a float.
    pub fn apply(self, m: &mut Machine, op: &Op, role: Role, floats: &[Float], result: Scalar) -> Scalar {
        if let Some(instead) = self.breach(m, op, floats) {
            return instead;
        }
        let has_zero = floats.iter().any(|float| float.value() == 0.0);
        let is_definite = match role {
            // Passes put `contract` on the conversions that they add, and it can only take those away again.
            Role::Copy if self.contracts && !self.regroups => {
                keeps_its_magnitude(floats) && !(self.no_signed_zeros && has_zero)
            }
            _ if self.rewrites() => is_exact_however_rewritten(m, role, floats, op.operands.len()),
            _ => !(self.no_signed_zeros && has_zero),
        };
        if is_definite { result } else { Scalar::Unspecified }
    }
}

fn keeps_its_magnitude(floats: &[Float]) -> bool {
    floats.iter().all(|float| float.value().abs() == floats[0].value().abs())
}

/// If it is, this notes the bounds of the result for the ops that use it.
///
/// Values carry no history, so bounds are kept by the magnitude of the number. They then follow it through loops, calls
/// and memory, and an unrelated value that is equal to it only gets wider bounds than it needs.
fn is_exact_however_rewritten(m: &mut Machine, role: Role, floats: &[Float], operand_count: usize) -> bool {
    if !floats.iter().all(|float| float.is_ordinary()) {
        return false;
    }
    let key = |float: &Float| float.value().abs().to_bits();
    let known = &mut m.state.fast_math.bounds;
    let bounds_of = |float: &Float| {
        let own = Bounds::of_number(float.value());
        known.get(&key(float)).map_or(own, |&earlier| own.widest(earlier))
    };
    let (operands, result) = floats.split_at(operand_count.min(floats.len()));
    let bounds = match (role, operands) {
        (Role::Sum, [lhs, rhs]) => bounds_of(lhs).sum(bounds_of(rhs)),
        (Role::Product, [lhs, rhs]) => bounds_of(lhs).product(bounds_of(rhs)),
        (Role::ProductAndSum, [lhs, rhs, addend]) => bounds_of(lhs).product(bounds_of(rhs)).sum(bounds_of(addend)),
        (Role::Copy, [only]) => bounds_of(only),
        _ => return false,
    };
    // Rewriting can change the sign of a zero even without `nsz`: `-1 × (a - a)` is -0, and `-a + a` is +0.
    if !floats.iter().all(|float| bounds.are_exact_in(float.kind)) || result.iter().any(|float| float.value() == 0.0) {
        return false;
    }
    for float in result {
        known.entry(key(float)).and_modify(|earlier| *earlier = earlier.widest(bounds)).or_insert(bounds);
    }
    true
}

/// What a run remembers of fast-math.
#[derive(Clone, Default)]
pub(crate) struct FastMathState {
    bounds: rustc_hash::FxHashMap<u64, Bounds>,
    source_allows_rewriting: Option<bool>,
}

fn source_allows_rewriting(m: &mut Machine) -> bool {
    let allows = || m.source.has(|op| FastMath::of(op).is_some_and(FastMath::rewrites));
    *m.state.fast_math.source_allows_rewriting.get_or_insert_with(allows)
}
