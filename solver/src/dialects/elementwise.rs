//! Applying a scalar op lane by lane, and the ops that take integers and floats alike.

use crate::choices::Question;
use crate::encoder::{Encoder, attr, operands};
use crate::float::Float;
use crate::term::{self, Term};
use crate::value::{Scalar, Value, float_kind, lane_count, lane_types, width};
use crate::why::{Result, Why};
use plumb_ir::{Attr, Op, Type};

/// Applies `lane` at each position of the first `N` operands. A scalar among vectors stands at every position.
pub(super) fn map<const N: usize>(
    e: &mut Encoder,
    op: &Op,
    mut lane: impl FnMut(&mut Encoder, [Scalar; N]) -> Scalar,
) -> Result<Value> {
    let all = operands::<N>(op)?.iter().map(|&id| e.lanes(id)).collect::<Result<Vec<_>>>()?;
    let count = all.iter().map(|lanes| lanes.len()).max().unwrap_or(1);
    let mut results = Vec::new();
    for position in 0..count {
        results.push(lane(e, std::array::from_fn(|operand| all[operand][position % all[operand].len()])));
        term::ensure_room()?;
    }
    Ok(results.into_iter().collect())
}

/// As [`map`], for an op that gives poison if any operand is.
pub(super) fn map_bits<const N: usize, S: Into<Scalar>>(
    e: &mut Encoder,
    op: &Op,
    mut lane: impl FnMut(&mut Encoder, [Term; N]) -> S,
) -> Result<Value> {
    map(e, op, |e, scalars: [Scalar; N]| {
        let has_poison = Term::any(scalars.map(|scalar| scalar.is_poison));
        let path = e.path;
        // Nothing is undefined or left open on account of the bits of poison.
        e.path = path & !has_poison;
        let result: Scalar = lane(e, scalars.map(|scalar| scalar.bits)).into();
        e.path = path;
        result.poisoned_if(has_poison)
    })
}

/// Sets the op's result to that of [`map_bits`].
pub(super) fn define<const N: usize, S: Into<Scalar>>(
    e: &mut Encoder,
    op: &Op,
    lane: impl FnMut(&mut Encoder, [Term; N]) -> S,
) -> Result<()> {
    let value = map_bits(e, op, lane)?;
    e.define(op, value)
}

/// Sets each lane of the result to what `scalar` makes of its width.
pub(super) fn uniform(e: &mut Encoder, op: &Op, scalar: fn(u32) -> Scalar) -> Result<()> {
    let lanes = lane_types(e.result_type(op)?)?.into_iter().map(|ty| width(ty).map(scalar));
    e.define(op, lanes.collect::<Result<Value>>()?)
}

/// The result is the first operand, under another type.
pub(super) fn forward(e: &mut Encoder, op: &Op) -> Result<()> {
    let [source] = operands(op)?;
    e.define(op, e.value(source)?)
}

/// An integer attribute of another width than the result is read as signed.
pub(super) fn constant(e: &mut Encoder, op: &Op) -> Result<()> {
    let ty = e.result_type(op)?;
    let (elements, own_type) = match attr(op, "value", Some)? {
        Attr::Number(bits, own_type) if ty.shaped().is_none() => (vec![*bits], own_type.clone()),
        other => {
            let dense = e.module.elements(other).ok_or_else(|| Why::attribute(op, "value"))?;
            (dense.elements.clone(), dense.ty.element().clone())
        }
    };
    if lane_count(&own_type).is_err() || float_kind(&own_type) != float_kind(ty) {
        return Err(Why::attribute(op, "value"));
    }
    let (from, to) = (width(&own_type)?, width(ty)?);
    let lanes = elements.into_iter().cycle().take(lane_count(ty)?);
    e.define_lanes(op, lanes.map(|bits| Term::constant(bits, from).resize(to, true).into()))
}

pub(super) fn select(e: &mut Encoder, op: &Op) -> Result<()> {
    let value = map(e, op, |_, [condition, if_true, if_false]| {
        Scalar::select(condition.bits, if_true, if_false).poisoned_if(condition.is_poison)
    })?;
    e.define(op, value)
}

/// Keeps the bits of each lane. A NaN may have those of any NaN.
pub(super) fn bitcast(e: &mut Encoder, op: &Op) -> Result<()> {
    let (from, to): (&Type, &Type) = (e.operand_type(op)?, e.result_type(op)?);
    if width(from)? != width(to)? {
        return Err(Why::UnsupportedUse("a bitcast that regroups lanes"));
    }
    let Some(kind) = float_kind(from).filter(|_| from.element() != to.element()) else { return forward(e, op) };
    define(e, op, |e, [bits]| {
        let is_nan = Float::read(bits, kind).is_nan();
        let chosen = e.choose(is_nan, Question::BitsOfNan(kind), &[bits], bits);
        Float::read(chosen, kind).is_nan().select(chosen, bits)
    })
}

/// Poison becomes any value.
pub(super) fn freeze(e: &mut Encoder, op: &Op) -> Result<()> {
    let value = map(e, op, |e, [Scalar { bits, is_poison }]| {
        e.choose(is_poison, Question::ValueOfFreeze(bits.width()), &[bits], bits).into()
    })?;
    e.define(op, value)
}
