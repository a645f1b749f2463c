//! AMD's conversions between wider floats and those of 8 bits, four of which share a register.

use super::products::{element_named, fragment, reinterpreted, unpacked};
use crate::Scalar;
use crate::dialects::attributes::ensure_understood;
use crate::dialects::elementwise::{definite, elements, of_elements};
use crate::dialects::{Rule, op};
use crate::float::Float;
use crate::machine::Machine;
use crate::operands::{attr, float_kind, operands, segment};
use crate::stop::{Result, unsupported};
use plumb_ir::{Attr, FloatKind, Op, Type, ValueId};

/// The formats that the instructions call `fp8` and `bf8`, as the Open Compute Project has them.
const FP8: &str = "f8E4M3FN";
const BF8: &str = "f8E5M2";

/// There is an op for each pair of formats, such as `rocdl.cvt.scalef32.pk.f16.bf8`.
pub(in crate::dialects) const SCALED_PREFIX: &str = "rocdl.cvt.scalef32.pk.";

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("amdgpu.ext_packed_fp8", &["index"], |m, op| {
        extend(m, op, float_kind(m.type_of(operands::<1>(op)?[0]))?, "index")
    }),
    op("amdgpu.scaled_ext_packed", &["index"], |m, op| {
        extend(m, op, float_kind(m.type_of(operands::<1>(op)?[0]))?, "index")
    }),
    op("rocdl.cvt.f32.fp8", &["byteSel"], |m, op| extend(m, op, format_of_the_chip(m, FP8)?, "byteSel")),
    op("rocdl.cvt.f32.bf8", &["byteSel"], |m, op| extend(m, op, format_of_the_chip(m, BF8)?, "byteSel")),
    op("rocdl.cvt.pk.f32.fp8", &["wordSel"], |m, op| extend(m, op, format_of_the_chip(m, FP8)?, "wordSel")),
    op("rocdl.cvt.pk.f32.bf8", &["wordSel"], |m, op| extend(m, op, format_of_the_chip(m, BF8)?, "wordSel")),
    op("amdgpu.packed_trunc_2xfp8", &["wordIndex"], |m, op| {
        let sources = [segment(op, 0)?, segment(op, 1)?].concat();
        let kind = float_kind(m.result_type(op)?)?;
        truncate(m, op, narrowed(m, &sources, kind, 1.0)?, segment(op, 2)?, "wordIndex")
    }),
    op("amdgpu.packed_scaled_trunc", &["index"], |m, op| {
        let [source, scale] = operands(op)?;
        let kind = float_kind(m.result_type(op)?)?;
        truncate(m, op, narrowed(m, &[source], kind, power_of_two(m, scale)?)?, &op.operands[2..], "index")
    }),
    op("rocdl.cvt.pk.fp8.f32", &["wordSel"], |m, op| truncate_on_the_chip(m, op, FP8)),
    op("rocdl.cvt.pk.bf8.f32", &["wordSel"], |m, op| truncate_on_the_chip(m, op, BF8)),
];

pub(in crate::dialects) fn scaled_intrinsic(m: &mut Machine, op: &Op) -> Result<()> {
    ensure_understood(op, &["srcLoHiSel", "dstLoHiSel"])?;
    let formats = op.name.strip_prefix(SCALED_PREFIX).and_then(|names| names.split_once('.'));
    match (formats.map(|(to, from)| [to, from].map(|name| element_on_the_chip(m, name))), &op.operands[..]) {
        (Some([Some(_), Some(Type::Float(from))]), _) if from.width() == 8 => extend(m, op, from, "srcLoHiSel"),
        (Some([Some(Type::Float(to)), Some(_)]), [old, sources @ .., scale]) if to.width() == 8 => {
            truncate(m, op, narrowed(m, sources, to, power_of_two(m, *scale)?)?, &[*old], "dstLoHiSel")
        }
        _ => unsupported("this op"),
    }
}

/// By its name in one of AMD's intrinsics.
pub(super) fn element_on_the_chip(m: &Machine, name: &str) -> Option<Type> {
    match name {
        "fp8" => format_of_the_chip(m, FP8).ok().map(Type::Float),
        "bf8" => format_of_the_chip(m, BF8).ok().map(Type::Float),
        _ => element_named(name),
    }
}

fn format_of_the_chip(m: &Machine, open: &str) -> Result<FloatKind> {
    let name =
        if m.state.simt.gpu.has_fnuz_floats { format!("{}FNUZ", open.trim_end_matches("FN")) } else { open.into() };
    let kind = FloatKind::of_eight_bits().find(|&kind| Type::Float(kind).to_string() == name);
    kind.map_or_else(|| unsupported(format!("the type {name}")), Ok)
}

/// The instructions read only the exponent of a scale, and the ops' documentation does not say so.
fn power_of_two(m: &Machine, scale: ValueId) -> Result<f64> {
    // An `f32` that is a positive normal number, with none of its 23 bits of fraction set.
    match m.scalar(scale)? {
        Scalar::Bits(bits) if bits.trailing_zeros() >= 23 && (1..255).contains(&(bits >> 23)) => {
            Ok(FloatKind::F32.decode(bits))
        }
        _ => unsupported("a scale that is no power of two"),
    }
}

/// Whether an overflow saturates depends on a mode of the wave, so only finite numbers are modelled.
fn converted(scalar: Scalar, from: FloatKind, to: FloatKind, factor: f64) -> Result<Scalar> {
    if matches!(scalar, Scalar::Near(_)) {
        return unsupported("converting a float that is only bounded");
    }
    definite([scalar], |[bits]| {
        let result = Float { bits: to.encode(from.decode(bits) * factor), kind: to };
        if result.value().is_finite() {
            Ok(result.into())
        } else {
            unsupported("converting to or from what is not finite")
        }
    })
}

/// A flag of one bit reads as -1.
fn selection(op: &Op, name: &str) -> Result<usize> {
    attr(op, name, Attr::as_i64).map(|number| number.unsigned_abs() as usize)
}

/// The attribute counts bytes if there is one result, and else pairs of them. A second operand is the scale.
fn extend(m: &mut Machine, op: &Op, kind: FloatKind, selector: &str) -> Result<()> {
    let ty = m.result_type(op)?;
    let bytes = unpacked(m, &operands::<1>(op)?, &Type::Float(kind))?;
    let to = float_kind(ty)?;
    let scale = op.operands.get(1).map_or(Ok(1.0), |&scale| power_of_two(m, scale))?;
    let count = if ty.shape().is_some() { 2 } else { 1 };
    let first = count * selection(op, selector)?;
    let widened = |place| converted(bytes.get(place).copied().unwrap_or(Scalar::Unspecified), kind, to, scale);
    m.define(op, of_elements(ty, (first..first + count).map(widened).collect::<Result<_>>()?))
}

fn truncate_on_the_chip(m: &mut Machine, op: &Op, format: &str) -> Result<()> {
    let [first, second, old] = operands(op)?;
    truncate(m, op, narrowed(m, &[first, second], format_of_the_chip(m, format)?, 1.0)?, &[old], "wordSel")
}

/// All elements of the sources, each divided by the scale.
fn narrowed(m: &Machine, sources: &[ValueId], to: FloatKind, scale: f64) -> Result<Vec<Scalar>> {
    let mut bytes = Vec::new();
    for &source in sources {
        for element in elements(m.value(source)?)? {
            bytes.push(converted(element, float_kind(m.type_of(source))?, to, scale.recip())?);
        }
    }
    Ok(bytes)
}

/// Replaces one pair of the bytes of `old`.
fn truncate(m: &mut Machine, op: &Op, mut pair: Vec<Scalar>, old: &[ValueId], selector: &str) -> Result<()> {
    let ty = m.result_type(op)?;
    let byte = Type::int(8);
    let first = 2 * selection(op, selector)?.min(1);
    let mut bytes = unpacked(m, old, &byte)?;
    bytes.resize(4, Scalar::Unspecified);
    pair.resize(2, Scalar::Unspecified);
    bytes.splice(first..first + 2, pair);
    if ty.element().width() == Some(8) {
        return m.define(op, of_elements(ty, bytes));
    }
    // A word is specified as a whole or not at all, and the lowering leaves the bytes open that nothing will read.
    for byte in bytes.iter_mut().filter(|byte| !matches!(byte, Scalar::Bits(_))) {
        *byte = Scalar::Bits(0);
    }
    m.define(op, of_elements(ty, elements(&reinterpreted(&fragment(bytes), &byte, ty.element())?)?))
}
