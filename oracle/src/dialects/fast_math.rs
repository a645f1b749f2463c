//! What fast-math flags make of a result.
//!
//! `nnan` and `ninf` are promises. The flags `reassoc`, `contract`, `arcp` and `afn` let a compiler *rewrite* the
//! expression that an op is part of, which [`Rewritings`] bounds.

use crate::bounds::{Ball, Format, Formula, Rewritings};
use crate::float::Float;
use crate::machine::Machine;
use crate::stop::Result;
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

/// What a run remembers of fast-math.
#[derive(Clone, Default)]
pub(crate) struct FastMathState {
    pub rewritings: Rewritings,
    source_allows_rewriting: Option<bool>,
}

/// One lane of an op on floats.
pub(super) struct Lane<'a> {
    pub formula: Formula,
    pub kind: FloatKind,
    /// No operand is poison.
    pub operands: &'a [Scalar],
    /// What it would give without flags, if its operands are definite.
    pub result: Scalar,
    /// `None` if that is no float.
    pub result_kind: Option<FloatKind>,
}

impl FastMath {
    /// `None` if the op has no flag set.
    pub fn of(op: &Op) -> Option<Self> {
        let attr = op.attr("fastmath").or_else(|| op.attr("fastmathFlags"))?;
        let mut flags: Option<Self> = None;
        for word in attr.keywords().filter(|&word| word != "none") {
            let flags = flags.get_or_insert_default();
            flags.no_nans |= matches!(word, "nnan" | "fast");
            flags.no_infs |= matches!(word, "ninf" | "fast");
            flags.no_signed_zeros |= matches!(word, "nsz" | "fast");
            flags.contracts |= matches!(word, "contract" | "fast");
            flags.regroups |= !matches!(word, "nnan" | "ninf" | "nsz" | "contract");
        }
        flags
    }

    pub fn rewrites(self) -> bool {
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

    /// What the flags make of a lane's result.
    pub fn apply(self, m: &mut Machine, op: &Op, lane: Lane) -> Result<Scalar> {
        let Lane { formula, kind, operands, result, result_kind } = lane;
        let mut floats: Vec<Float> = operands.iter().filter_map(|&operand| Float::of(operand, kind)).collect();
        let are_definite = floats.len() == operands.len();
        floats.extend(result_kind.and_then(|kind| Float::of(result, kind)));
        // One operand can break a promise, whatever the others are.
        if let Some(instead) = self.breach(m, op, &floats) {
            return Ok(instead);
        }
        let has_open_zero = self.no_signed_zeros && floats.iter().any(|float| float.value() == 0.0);
        let is_copy = matches!(formula, Formula::Negate | Formula::Convert(_));
        if self.regroups || (self.contracts && !is_copy) {
            return m.state.fast_math.rewritings.result(formula, kind, operands, result);
        }
        // Passes put `contract` on the conversions that they add, and it can only take those away again.
        let may_be_unrounded =
            self.contracts && floats.iter().any(|float| float.value().abs() != floats[0].value().abs());
        if are_definite && !has_open_zero && !may_be_unrounded {
            return Ok(result);
        }
        let loosened = |&operand: &Scalar| match Ball::of(operand, kind)? {
            ball if may_be_unrounded || (has_open_zero && ball.reach() == 0.0) => Some(ball.widened(Ball::ZERO.radius)),
            ball => Some(ball),
        };
        // Only the sign of the result is open, as in `x - x`.
        if are_definite && !may_be_unrounded && result_kind.is_some() && floats[floats.len() - 1].value() == 0.0 {
            let format = result_kind.and_then(Format::of).filter(|_| result != Scalar::Unspecified);
            return Ok(format.map_or(Scalar::Unspecified, |format| Ball::ZERO.scalar(format)));
        }
        let balls: Option<Vec<Ball>> = operands.iter().map(loosened).collect();
        Ok(balls.and_then(|balls| formula.of_balls(kind, &balls)).unwrap_or(Scalar::Unspecified))
    }
}

fn source_allows_rewriting(m: &mut Machine) -> bool {
    let allows = || m.source.has(|op| FastMath::of(op).is_some_and(FastMath::rewrites));
    *m.state.fast_math.source_allows_rewriting.get_or_insert_with(allows)
}
