//! Scalar ops, applied lane by lane to vectors and tensors. `arith`, `index` and `llvm` differ only in their tables.
//!
//! An op on poison gives poison, and an op on an unspecified value gives an unspecified one. A float that is
//! only bounded counts as unspecified, except in the ops that go through [`map_floats`].

use super::fast_math::{FastMath, Lane};
use crate::bounds::{Ball, Format, Formula};
use crate::float::{Float, FloatOp, is_scale, scale_bits, scale_value};
use crate::int::{IntOp, PREDICATES};
use crate::machine::Machine;
use crate::operands::{as_scalar, attr, float_kind, int_width, operands};
use crate::stop::{Result, undefined, unsupported};
use crate::tolerance::Reduction;
use crate::{Array, Dispute, Flag, Int, PoisonReason, Scalar, Undefined, Value};
use plumb_ir::{Attr, FloatKind, Op, Type, ValueId};
use rustc_apfloat::Round;

/// Applies `lane` at each position of the first `N` operands. A scalar among arrays stands at every position.
pub(super) fn map<const N: usize>(
    m: &mut Machine,
    op: &Op,
    mut lane: impl FnMut(&mut Machine, [Scalar; N]) -> Result<Scalar>,
) -> Result<Value> {
    let mut lane = |m: &mut Machine, scalars: [Scalar; N]| {
        m.state.computes_with_poison |= scalars.iter().any(|scalar| matches!(scalar, Scalar::Poison(_)));
        lane(m, scalars)
    };
    let ids = operands::<N>(op)?;
    let mut scalars = [Scalar::Unspecified; N];
    let mut arrays = Vec::new();
    for (position, &id) in ids.iter().enumerate() {
        match m.value(id)? {
            Value::Array(array) => arrays.push((position, array.clone())),
            other => scalars[position] = as_scalar(other)?,
        }
    }
    let Some((_, first)) = arrays.first() else { return lane(m, scalars).map(Value::from) };
    arrays.iter().try_for_each(|(_, other)| ensure_same_shape(first, other))?;
    let elements = (0..m.reserve_packed(&first.shape)?).map(|index| {
        for (position, array) in &arrays {
            scalars[*position] = array.elements.at(index);
        }
        lane(m, scalars)
    });
    Ok(Array { shape: first.shape.clone(), elements: elements.collect::<Result<_>>()? }.into())
}

/// The `Elementwise` trait asks this of all operands that are no scalars.
fn ensure_same_shape(first: &Array, other: &Array) -> Result<()> {
    if first.shape == other.shape {
        Ok(())
    } else {
        undefined(Undefined::OperandShapesDiffer { first: first.shape.clone(), other: other.shape.clone() })
    }
}

/// Calls `compute` if every scalar is definite.
pub(super) fn definite<const N: usize>(
    scalars: [Scalar; N],
    compute: impl FnOnce([u128; N]) -> Result<Scalar>,
) -> Result<Scalar> {
    let mut bits = [0; N];
    let mut unspecified = false;
    for (bits, scalar) in bits.iter_mut().zip(scalars) {
        match scalar {
            Scalar::Bits(own) => *bits = own,
            Scalar::Pointer(pointer) => *bits = pointer.address.into(),
            Scalar::Unspecified | Scalar::Near(_) => unspecified = true,
            Scalar::Poison(_) => return Ok(scalar),
        }
    }
    if unspecified { Ok(Scalar::Unspecified) } else { compute(bits) }
}

/// The bits of each scalar. If one has none, the error is what an op on them gives: poison, or else unspecified.
pub(super) fn all_bits(scalars: &[Scalar]) -> std::result::Result<Vec<u128>, Scalar> {
    let bits = scalars.iter().map(|scalar| if let Scalar::Bits(bits) = scalar { Some(*bits) } else { None });
    let poison = || scalars.iter().copied().find(|scalar| matches!(scalar, Scalar::Poison(_)));
    bits.collect::<Option<_>>().ok_or_else(|| poison().unwrap_or(Scalar::Unspecified))
}

/// As [`map`], for a `lane` that needs the bits of every operand.
pub(super) fn map_bits<const N: usize>(
    m: &mut Machine,
    op: &Op,
    mut lane: impl FnMut(&mut Machine, [u128; N]) -> Result<Scalar>,
) -> Result<Value> {
    map(m, op, |m, scalars| definite(scalars, |bits| lane(m, bits)))
}

/// Sets the op's result to that of [`map_bits`].
pub(super) fn define<const N: usize>(
    m: &mut Machine,
    op: &Op,
    lane: impl FnMut(&mut Machine, [u128; N]) -> Result<Scalar>,
) -> Result<()> {
    let value = map_bits(m, op, lane)?;
    m.define(op, value)
}

pub(super) fn operand_type<'m>(m: &Machine<'m>, op: &Op) -> Result<&'m Type> {
    operands(op).map(|[first]| m.type_of(first).element())
}

const UNIT_FLAGS: [(&str, Flag); 3] =
    [("isExact", Flag::Exact), ("isDisjoint", Flag::Disjoint), ("nonNeg", Flag::NonNegative)];

/// The promises that an op makes. `arith` spells its overflow flags out, and `llvm` gives them as bits.
pub(super) fn flags(op: &Op) -> [Option<Flag>; 2] {
    let either = |nsw: bool, nuw: bool| [nsw.then_some(Flag::Nsw), nuw.then_some(Flag::Nuw)];
    if op.properties.entries().is_empty() && op.attributes.entries().is_empty() {
        return [None; 2];
    }
    match op.attr("overflowFlags") {
        Some(Attr::Number(bits, _)) => either(bits & 1 != 0, bits & 2 != 0),
        Some(attr) => either(attr.keywords().any(|word| word == "nsw"), attr.keywords().any(|word| word == "nuw")),
        None if op.dialect() == "spirv" => {
            either(op.attr("no_signed_wrap").is_some(), op.attr("no_unsigned_wrap").is_some())
        }
        None => [UNIT_FLAGS.into_iter().find(|(name, _)| op.attr(name).is_some()).map(|(_, flag)| flag), None],
    }
}

/// Takes a promise off an op of the `llvm` dialect.
pub fn remove_flag(op: &mut Op, flag: Flag) {
    // The bits that it has in the `overflowFlags` of arithmetic, and in the `noWrapFlags` of `getelementptr`.
    let (overflow, no_wrap) = match flag {
        Flag::Nsw => (1, 0),
        Flag::Nuw => (2, 4),
        Flag::InBounds => (0, 1),
        // `inbounds` implies `nusw`.
        Flag::Nusw => (0, 3),
        _ => (0, 0),
    };
    let kept = |(name, attr): &(plumb_ir::Name, Attr)| match (&**name, attr) {
        ("overflowFlags", Attr::Number(bits, ty)) => Some((name.clone(), Attr::Number(bits & !overflow, ty.clone()))),
        ("noWrapFlags", Attr::Number(bits, ty)) => Some((name.clone(), Attr::Number(bits & !no_wrap, ty.clone()))),
        ("range" | "res_attrs", _) if flag == Flag::Range => None,
        ("fastmathFlags", _) if matches!(flag, Flag::NoNans | Flag::NoInfs) => None,
        _ => (!UNIT_FLAGS.contains(&(name, flag))).then(|| (name.clone(), attr.clone())),
    };
    op.properties = op.properties.entries().iter().filter_map(kept).collect();
}

pub(super) fn int_binary(m: &mut Machine, op: &Op, kind: IntOp) -> Result<()> {
    let width = int_width(operand_type(m, op)?)?;
    let flags = flags(op);
    let amount_width = if kind.shifts() { int_width(m.type_of(operands::<2>(op)?[1]))? } else { width };
    let value = map(m, op, |m, scalars| {
        if kind.divides() {
            ensure_divisible(m, op, kind, scalars, width)?;
        }
        definite(scalars, |bits| {
            let [lhs, rhs] = bits.map(|bits| Int::new(bits, width));
            // In SPIR-V the amount may be wider than what is shifted.
            if kind.shifts() {
                let amount = Int::new(bits[1], amount_width).unsigned();
                if amount >= width.into() {
                    return Ok(m.poison(op, PoisonReason::ShiftOutOfRange { width, amount }));
                }
            }
            let mut broken = flags.into_iter().flatten().filter(|&flag| !kind.keeps(flag, lhs, rhs));
            let poison = broken.find_map(|flag| m.broken(op, flag, kind.breach(flag, lhs, rhs)));
            Ok(poison.unwrap_or_else(|| kind.wrapping(lhs, rhs).into()))
        })
    })?;
    m.define(op, value)
}

/// Dividing by zero or by poison is undefined, and so is dividing the minimum by -1.
fn ensure_divisible(m: &mut Machine, op: &Op, kind: IntOp, [lhs, rhs]: [Scalar; 2], width: u32) -> Result<()> {
    let divisor = Int::new(m.bits_of(&rhs.into(), "the divisor")?, width);
    if divisor.unsigned() == 0 {
        return undefined(Undefined::DivisionByZero);
    }
    if !kind.divides_signed() || divisor.signed() != -1 {
        return Ok(());
    }
    // Poison could be the minimum.
    let dividend = Int::new(m.bits_of(&lhs.into(), "the dividend, over -1,")?, width);
    if dividend.division_overflows(divisor) {
        if kind != IntOp::RemS || matches!(op.dialect(), "llvm" | "spirv") {
            return undefined(Undefined::DivisionOverflow { dividend: dividend.signed() });
        }
        m.dispute(Dispute::RemainderOverflow);
    }
    Ok(())
}

pub(super) fn int_compare(m: &mut Machine, op: &Op, name: &str) -> Result<()> {
    let predicate = attr(op, name, |attr| match attr.as_i64() {
        Some(number) => PREDICATES.get(number as usize).copied(),
        None => attr.keywords().last().filter(|word| PREDICATES.contains(word)),
    })?;
    int_compare_by(m, op, predicate)
}

pub(super) fn int_compare_by(m: &mut Machine, op: &Op, predicate: &str) -> Result<()> {
    let ty = operand_type(m, op)?;
    let width = if ty.is_pointer() { 64 } else { int_width(ty)? };
    define(m, op, |_, [lhs, rhs]| Ok(Int::new(lhs, width).compare(predicate, Int::new(rhs, width)).into()))
}

/// Extends or truncates to the result's width.
pub(super) fn int_resize(m: &mut Machine, op: &Op, signed: bool) -> Result<()> {
    let from = int_width(operand_type(m, op)?)?;
    let to = int_width(m.result_type(op)?)?;
    let flags = flags(op);
    define(m, op, |m, [bits]| {
        let int = Int::new(bits, from);
        let keeps = |&flag: &Flag| match flag {
            Flag::Nsw => Int::fits_signed(int.signed(), to),
            Flag::Nuw => Int::fits_unsigned(int.unsigned(), to),
            _ => int.signed() >= 0,
        };
        let reason = || PoisonReason::ResizeChangesValue { value: int.signed(), width: to };
        let poison =
            flags.into_iter().flatten().filter(|flag| !keeps(flag)).find_map(|flag| m.broken(op, flag, reason()));
        Ok(poison.unwrap_or_else(|| {
            if signed { Int::from_signed(int.signed(), to) } else { Int::new(int.unsigned(), to) }.into()
        }))
    })
}

/// Picks by a condition, whole values or lane by lane. Poison in the arm that is not picked does no harm.
pub(super) fn select(m: &mut Machine, op: &Op) -> Result<()> {
    let [condition, if_true, if_false] = operands(op)?;
    if let (Value::Array(first), Value::Array(second)) = (m.value(if_true)?, m.value(if_false)?)
        && first.shape != second.shape
    {
        m.dispute(Dispute::SelectedShapes);
    }
    let value = match *m.value(condition)? {
        Value::Scalar(Scalar::Bits(bit)) => m.value(if bit != 0 { if_true } else { if_false })?.clone(),
        Value::Scalar(poison @ Scalar::Poison(_)) => m.uniform(m.type_of(if_true), &|_| poison)?,
        _ => map(m, op, |_, [condition, if_true, if_false]| {
            Ok(match (condition, if_true, if_false) {
                (Scalar::Bits(0), ..) => if_false,
                (Scalar::Bits(_), ..) => if_true,
                (Scalar::Poison(_), ..) => condition,
                (_, Scalar::Poison(_), _) | (_, _, Scalar::Poison(_)) if if_true != if_false => {
                    return unsupported("an unspecified choice between poison and a value");
                }
                _ if if_true == if_false => if_true,
                _ => Scalar::Unspecified,
            })
        })?,
    };
    m.define(op, value)
}

/// Keeps the bits. Those of a NaN are unspecified.
pub(super) fn bitcast(m: &mut Machine, op: &Op) -> Result<()> {
    let from = operand_type(m, op)?;
    let to = m.result_type(op)?.element();
    let width = |ty: &Type| if is_scale(ty) { Some(8) } else { ty.width() };
    if width(from).is_none_or(|width| width > 128) || width(to).is_none() {
        return unsupported(format!("a bitcast from {from} to {to}"));
    }
    let changes_shapedness = m.type_of(op.operands[0]).shaped().is_some() != m.result_type(op)?.shaped().is_some();
    if width(from) != width(to) || changes_shapedness {
        let value = regrouped(&without_undef(m, op.operands[0])?, from, m.result_type(op)?)?;
        return m.define(op, value);
    }
    define(m, op, |_, [bits]| {
        let is_nan = matches!(*from, Type::Float(kind) if Float { bits, kind }.is_nan());
        Ok(if is_nan && from != to { Scalar::Unspecified } else { Scalar::Bits(bits) })
    })
}

/// Unlike poison, an `undef` lane does not spoil the lanes that it is joined with, and lowerings pad with it. Compiled
/// IR must be right for any bits there, so it is given zeros.
fn without_undef(m: &Machine, id: ValueId) -> Result<Value> {
    let is_padding = |lane: Scalar| match lane {
        Scalar::Poison(poison) => !m.is_source() && &*m.state.poisons[poison.0 as usize].site.op == "llvm.mlir.undef",
        _ => false,
    };
    let lanes = elements(m.value(id)?)?.into_iter().map(|lane| if is_padding(lane) { Scalar::Bits(0) } else { lane });
    Ok(of_elements(m.type_of(id), lanes.collect()))
}

/// The elements of a scalar or a vector.
pub(super) fn elements(value: &Value) -> Result<Vec<Scalar>> {
    if let Value::Array(array) = value { Ok(array.elements.to_vec()) } else { Ok(vec![as_scalar(value)?]) }
}

/// A scalar or a vector of this type.
pub(super) fn of_elements(ty: &Type, elements: Vec<Scalar>) -> Value {
    match ty.shape() {
        Some(shape) => Array { shape: shape.into(), elements: elements.into() }.into(),
        None => elements[0].into(),
    }
}

/// The same bits in elements of another width. The first element has the lowest.
pub(super) fn regrouped(value: &Value, from: &Type, to: &Type) -> Result<Value> {
    let (Some(old @ 1..=128), Some(new @ 1..=128)) = (from.width(), to.element().width()) else {
        return unsupported(format!("a bitcast from {from} to {to}"));
    };
    let source = elements(value)?;
    let source_bits = source.len() as i64 * i64::from(old);
    let result_bits = to.shape().unwrap_or_default().iter().product::<i64>() * i64::from(new);
    // The verifier of `llvm.bitcast` does not compare them.
    if source_bits != result_bits {
        return unsupported("a bitcast between types of different sizes");
    }
    let bit = |position: u32| match source[(position / old) as usize] {
        Scalar::Bits(bits) if matches!(*from, Type::Float(kind) if Float { bits, kind }.is_nan()) => {
            Scalar::Unspecified
        }
        Scalar::Bits(bits) => Scalar::Bits(bits >> (position % old) & 1),
        other => other,
    };
    let element = |index: u32| {
        (0..new).try_fold(Scalar::Bits(0), |low, place| {
            definite([low, bit(index * new + place)], |[low, bit]| Ok(Scalar::Bits(low | bit << place)))
        })
    };
    Ok(of_elements(to, (0..source.len() as u32 * old / new).map(element).collect::<Result<_>>()?))
}

/// As [`map_bits`], for an op whose first `N` operands are floats of one kind, and which may have fast-math flags.
///
/// `result_kind` is `None` if the result is no float.
pub(super) fn map_floats<const N: usize>(
    m: &mut Machine,
    op: &Op,
    formula: Formula,
    result_kind: Option<FloatKind>,
    mut lane: impl FnMut(&mut Machine, [Float; N]) -> Result<Scalar>,
) -> Result<Value> {
    let kind = float_kind(operand_type(m, op)?)?;
    let flags = FastMath::of(op);
    map(m, op, |m, operands: [Scalar; N]| {
        let mut as_written =
            |m: &mut Machine, scalars| definite(scalars, |bits| lane(m, bits.map(|bits| Float { bits, kind })));
        let Some(flags) = flags else {
            return Ok(match as_written(m, operands)? {
                Scalar::Unspecified if operands.iter().any(is_near) => formula.bound(kind, &operands),
                result => result,
            });
        };
        let with_plain_zeros = operands.map(|operand| match operand {
            Scalar::Near(near) if near.is_zero() => Scalar::Bits(0),
            other => other,
        });
        // Under rewriting, the sign of every zero is open anyway.
        let settled = if flags.rewrites() { with_plain_zeros } else { operands };
        // Whether a result is a NaN or an infinity does not depend on the sign of a zero.
        if settled != with_plain_zeros
            && let Some(result_kind) = result_kind
            && let Some(result) = Float::of(as_written(m, with_plain_zeros)?, result_kind)
            && let Some(instead) = flags.breach(m, op, &[result])
        {
            return Ok(instead);
        }
        match as_written(m, settled)? {
            poison @ Scalar::Poison(_) => Ok(poison),
            result => flags.apply(m, op, Lane { formula, kind, operands: &operands, result, result_kind }),
        }
    })
}

pub(super) fn is_near(scalar: &Scalar) -> bool {
    matches!(scalar, Scalar::Near(_))
}

pub(super) fn float_binary(m: &mut Machine, op: &Op, operation: FloatOp) -> Result<()> {
    let kind = float_kind(operand_type(m, op)?)?;
    let formula = Formula::Binary(operation);
    let value = map_floats(m, op, formula, Some(kind), |m, [lhs, rhs]| Ok(of_two_floats(m, operation, lhs, rhs)))?;
    m.define(op, value)
}

/// One lane of [`float_binary`], apart from its flags.
#[inline]
pub(super) fn of_two_floats(m: &mut Machine, operation: FloatOp, lhs: Float, rhs: Float) -> Scalar {
    let Some(result) = operation.apply(lhs, rhs) else { return Scalar::Unspecified };
    match m.state.tolerance.reduction {
        Reduction::Sum if operation == FloatOp::Mul && result.value().is_finite() => Format::of(lhs.kind)
            .map_or(result.into(), |format| {
                Ball::exact(lhs.value()).times_maybe_fused(Ball::exact(rhs.value()), format).scalar(format)
            }),
        Reduction::Unknown if operation.has_rounded([lhs, rhs, result].map(Float::value)) => {
            m.approximately(result.value(), lhs.kind)
        }
        _ => result.into(),
    }
}

pub(super) fn float_negate(m: &mut Machine, op: &Op) -> Result<()> {
    let kind = float_kind(operand_type(m, op)?)?;
    let value = map_floats(m, op, Formula::Negate, Some(kind), |_, [float]| Ok(float.negated().into()))?;
    m.define(op, value)
}

pub(super) fn float_compare(m: &mut Machine, op: &Op) -> Result<()> {
    let predicate = attr(op, "predicate", Attr::as_i64)?;
    let value = map_floats(m, op, Formula::Compare(predicate), None, |_, [lhs, rhs]| {
        lhs.compare(predicate, rhs).map_or_else(|| unsupported("this predicate"), |holds| Ok(holds.into()))
    })?;
    m.define(op, value)
}

pub(super) fn float_convert(m: &mut Machine, op: &Op, round: Round) -> Result<()> {
    let from = operand_type(m, op)?;
    let to = m.result_type(op)?.element();
    if is_scale(from) {
        let to = float_kind(to)?;
        return define(m, op, |_, [bits]| Ok(Scalar::Bits(to.encode(scale_value(bits)))));
    }
    let kind = float_kind(from)?;
    if is_scale(to) {
        return define(m, op, |_, [bits]| Ok(scale_bits(kind.decode(bits)).map_or(Scalar::Unspecified, Scalar::Bits)));
    }
    let to = float_kind(to)?;
    let formula = if round == Round::NearestTiesToEven { Formula::Convert(to) } else { Formula::Other };
    let value = map_floats(m, op, formula, Some(to), |_, [float]| Ok(float.convert(to, round).into()))?;
    m.define(op, value)
}

pub(super) fn int_to_float(m: &mut Machine, op: &Op, signed: bool) -> Result<()> {
    let width = int_width(operand_type(m, op)?)?;
    let kind = float_kind(m.result_type(op)?)?;
    define(m, op, |m, [bits]| {
        let int = Int::new(bits, width);
        let broken = flags(op)[0].filter(|_| int.signed() < 0);
        let poison = broken.and_then(|flag| m.broken(op, flag, PoisonReason::ExcludedOperand { value: int.signed() }));
        Ok(poison.unwrap_or_else(|| Float::from_int(int, signed, kind).into()))
    })
}

/// Rounds towards zero. A value that does not fit gives poison.
pub(super) fn float_to_int(m: &mut Machine, op: &Op, signed: bool) -> Result<()> {
    let kind = float_kind(operand_type(m, op)?)?;
    let width = int_width(m.result_type(op)?)?;
    let value = map(m, op, |m, [scalar]| {
        if scalar == Scalar::Unspecified && m.is_source() {
            m.dispute(Dispute::UnspecifiedFloatFits);
        }
        definite([scalar], |[bits]| {
            let float = Float { bits, kind };
            let poison = || m.poison(op, PoisonReason::FloatOutOfRange { value: float.value(), width });
            Ok(float.to_int(signed, width).map_or_else(poison, Scalar::from))
        })
    })?;
    m.define(op, value)
}
