//! `nvgpu.mma.sync` and `nvvm.mma.sync`, with the layouts of fragments that the PTX manual gives.

use super::products::{Overflow, Product, WARP, element_named, fragment, held_by, in_registers, meet_all, unpacked};
use crate::dialects::elementwise::{elements, of_elements};
use crate::dialects::{Rule, op};
use crate::machine::Machine;
use crate::operands::{attr, operands, segment};
use crate::simt::Meeting;
use crate::stop::{Result, unsupported};
use crate::{Scalar, Value};
use plumb_ir::{Attr, FloatKind, Op, Type, ValueId};

const NVVM: &[&str] =
    &["shape", "layoutA", "layoutB", "multiplicandAPtxType", "multiplicandBPtxType", "intOverflowBehavior"];

pub(in crate::dialects) const OPS: &[Rule] =
    &[op("nvgpu.mma.sync", &["mmaShape", "tf32Enabled"], nvgpu), op("nvvm.mma.sync", NVVM, nvvm)];

/// The instruction has no factors of `f32` but TensorFloat-32.
fn product_of(types: [Type; 3], overflow: Overflow) -> Product {
    Product { is_tf32: types[0] == Type::Float(FloatKind::F32), types, overflow }
}

/// Its documentation does not say what an overflow does.
fn nvgpu(m: &mut Machine, op: &Op) -> Result<()> {
    let matrices = operands::<3>(op)?;
    let k = attr(op, "mmaShape", |shape| shape.as_array()?.get(2)?.as_i64())?;
    let product = product_of(matrices.map(|matrix| m.type_of(matrix).element().clone()), Overflow::Open);
    let result = multiply(m, op, &product, k as usize, m.values(&matrices)?)?;
    m.define(op, of_elements(m.result_type(op)?, result))
}

fn nvvm(m: &mut Machine, op: &Op) -> Result<()> {
    let groups = [segment(op, 0)?, segment(op, 1)?, segment(op, 2)?];
    let Type::Struct(fields) = m.result_type(op)? else { return unsupported("this result") };
    let own = |group: &[ValueId]| group.first().map_or(Type::I1, |&first| m.type_of(first).element().clone());
    let named = |name, group| op.keyword(name).and_then(element_named).unwrap_or_else(|| own(group));
    let types = [named("multiplicandAPtxType", groups[0]), named("multiplicandBPtxType", groups[1]), own(groups[2])];
    if [op.keyword("layoutA"), op.keyword("layoutB")] != [Some("row"), Some("col")] || *fields[0].element() != types[2]
    {
        return unsupported("these layouts, or a result of another type than the accumulator");
    }
    let fragments = groups.into_iter().zip(&types).map(|(group, element)| unpacked(m, group, element).map(fragment));
    let fragments = fragments.collect::<Result<_>>()?;
    let overflow =
        if op.keyword("intOverflowBehavior") == Some("satfinite") { Overflow::Saturates } else { Overflow::Wraps };
    let k = attr(op, "shape", |shape| Attr::numbers(shape).pop())? as usize;
    let result = multiply(m, op, &product_of(types, overflow), k, fragments)?;
    m.define(op, in_registers(fields, &result))
}

/// An element of an A that has `halves` times eight rows, and `packed` elements to a register.
pub(super) fn factor_of_a(meeting: &Meeting, packed: usize, halves: usize, row: usize, k: usize) -> Scalar {
    let register = k / (4 * packed) * halves + row / 8;
    held_by(meeting, row % 8 * 4 + k / packed % 4, 0, register * packed + k % packed)
}

pub(super) fn factor_of_b(meeting: &Meeting, packed: usize, column: usize, k: usize) -> Scalar {
    held_by(meeting, 4 * column + k / packed % 4, 1, k / (4 * packed) * packed + k % packed)
}

/// Gives the running lane's part of D, where A has `k` columns.
///
/// Lane `4g + t` has row `g` of A and C, and with 16 rows also row `g + 8`. It has column `g` of B. Along `k` it
/// has one register's worth of elements in each four, the `t`th. Of C it has columns `2t` and `2t + 1`.
fn multiply(m: &mut Machine, op: &Op, product: &Product, k: usize, fragments: Vec<Value>) -> Result<Vec<Scalar>> {
    let packed = (32 / product.types[0].width().unwrap_or(1) as usize).max(1);
    let lane = m.lane()?.0;
    let accumulators = elements(&fragments[2])?;
    let lengths = [elements(&fragments[0])?.len(), elements(&fragments[1])?.len()];
    let halves = accumulators.len() / 2;
    if packed > 8 || !k.is_multiple_of(4 * packed) || lengths != [halves * k / 4, k / 4] {
        return unsupported("this shape or type of `mma.sync`");
    }
    let meeting = meet_all(m, op, WARP, fragments)?;
    m.spend(k as u64)?;
    let dot = |(position, accumulator): (usize, Scalar)| {
        let (row, column) = (lane / 4 + 8 * (position / 2), 2 * (lane % 4) + position % 2);
        let pair = |k| [factor_of_a(&meeting, packed, halves, row, k), factor_of_b(&meeting, packed, column, k)];
        product.dot(accumulator, (0..k).map(pair))
    };
    accumulators.into_iter().enumerate().map(dot).collect()
}
