//! AMD's conversions between `f32` and floats of 8 bits, four of which share a register.

use super::products::{fragment, reinterpreted, unpacked};
use crate::Scalar;
use crate::dialects::elementwise::{definite, elements, of_elements};
use crate::dialects::{Rule, op};
use crate::float::Float;
use crate::machine::Machine;
use crate::operands::{attr, float_kind, operands, segment};
use crate::stop::{Result, unsupported};
use plumb_ir::{Attr, FloatKind, Op, Type, ValueId};
use rustc_apfloat::Round;

/// The formats that the instructions call `fp8` and `bf8`, as the Open Compute Project has them.
const FP8: &str = "f8E4M3FN";
const BF8: &str = "f8E5M2";

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("amdgpu.ext_packed_fp8", &["index"], |m, op| {
        extend(m, op, float_kind(m.type_of(operands::<1>(op)?[0]))?, "index")
    }),
    op("rocdl.cvt.f32.fp8", &["byteSel"], |m, op| extend(m, op, format_of_the_chip(m, FP8)?, "byteSel")),
    op("rocdl.cvt.f32.bf8", &["byteSel"], |m, op| extend(m, op, format_of_the_chip(m, BF8)?, "byteSel")),
    op("rocdl.cvt.pk.f32.fp8", &["wordSel"], |m, op| extend(m, op, format_of_the_chip(m, FP8)?, "wordSel")),
    op("rocdl.cvt.pk.f32.bf8", &["wordSel"], |m, op| extend(m, op, format_of_the_chip(m, BF8)?, "wordSel")),
    op("amdgpu.packed_trunc_2xfp8", &["wordIndex"], |m, op| {
        let sources = [segment(op, 0)?, segment(op, 1)?].concat();
        truncate(m, op, float_kind(m.result_type(op)?)?, &sources, segment(op, 2)?, "wordIndex")
    }),
    op("rocdl.cvt.pk.fp8.f32", &["wordSel"], |m, op| truncate_on_the_chip(m, op, FP8)),
    op("rocdl.cvt.pk.bf8.f32", &["wordSel"], |m, op| truncate_on_the_chip(m, op, BF8)),
];

fn format_of_the_chip(m: &Machine, open: &str) -> Result<FloatKind> {
    let name =
        if m.state.simt.gpu.has_fnuz_floats { format!("{}FNUZ", open.trim_end_matches("FN")) } else { open.into() };
    let kind = FloatKind::of_eight_bits().find(|&kind| Type::Float(kind).to_string() == name);
    kind.map_or_else(|| unsupported(format!("the type {name}")), Ok)
}

/// Whether an overflow saturates depends on a mode of the wave, so only finite numbers are modelled.
fn converted(scalar: Scalar, from: FloatKind, to: FloatKind) -> Result<Scalar> {
    if matches!(scalar, Scalar::Near(_)) {
        return unsupported("converting a float that is only bounded");
    }
    definite([scalar], |[bits]| {
        let result = Float { bits, kind: from }.convert(to, Round::NearestTiesToEven);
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

/// The attribute counts bytes if there is one result, and else pairs of them.
fn extend(m: &mut Machine, op: &Op, kind: FloatKind, selector: &str) -> Result<()> {
    let (ty, bytes) = (m.result_type(op)?, unpacked(m, &op.operands, &Type::Float(kind))?);
    let count = if ty.shape().is_some() { 2 } else { 1 };
    let first = count * selection(op, selector)?;
    let widened = |place| converted(bytes.get(place).copied().unwrap_or(Scalar::Unspecified), kind, FloatKind::F32);
    m.define(op, of_elements(ty, (first..first + count).map(widened).collect::<Result<_>>()?))
}

fn truncate_on_the_chip(m: &mut Machine, op: &Op, format: &str) -> Result<()> {
    let [first, second, old] = operands(op)?;
    truncate(m, op, format_of_the_chip(m, format)?, &[first, second], &[old], "wordSel")
}

/// Replaces one pair of the bytes of `old`.
fn truncate(
    m: &mut Machine,
    op: &Op,
    kind: FloatKind,
    sources: &[ValueId],
    old: &[ValueId],
    selector: &str,
) -> Result<()> {
    let (ty, byte, first) = (m.result_type(op)?, Type::int(8), 2 * selection(op, selector)?.min(1));
    let mut bytes = unpacked(m, old, &byte)?;
    bytes.resize(4, Scalar::Unspecified);
    bytes[first + 1] = Scalar::Unspecified;
    for (place, &source) in (first..).zip(sources) {
        bytes[place] = converted(m.scalar(source)?, FloatKind::F32, kind)?;
    }
    if ty.shape().is_some() {
        return m.define(op, of_elements(ty, bytes));
    }
    // A word is specified as a whole or not at all, and the lowering leaves the bytes open that nothing will read.
    for byte in bytes.iter_mut().filter(|byte| !matches!(byte, Scalar::Bits(_))) {
        *byte = Scalar::Bits(0);
    }
    m.define(op, of_elements(ty, elements(&reinterpreted(&fragment(bytes), &byte, ty)?)?))
}
