//! Making masks, and running an op under one.

use crate::dialects::tensor::tabulate;
use crate::dialects::{Rule, exit, op};
use crate::machine::Machine;
use crate::operands::{attr, operands, ranked};
use crate::stop::{Result, unsupported};
use crate::value::linear;
use crate::{Array, Scalar};
use plumb_ir::{Attr, Op, ValueId};
use std::rc::Rc;

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("vector.create_mask", &[], create),
    op("vector.constant_mask", &["mask_dim_sizes"], |m, op| below(m, op, &attr(op, "mask_dim_sizes", Attr::integers)?)),
    op("vector.mask", &[], masked),
    exit("vector.yield"),
];

/// The lanes that take part in an op. With no vector, all do.
pub(in crate::dialects) struct Mask(pub Option<Rc<Array>>);

impl Mask {
    /// That of the `vector.mask` around the op, or else the op's own.
    pub fn of(m: &mut Machine, own: Option<ValueId>) -> Result<Self> {
        match (m.state.vector_mask.take(), own) {
            (Some(_), Some(_)) => unsupported("an op with two masks"),
            (around, own) => Ok(Self(own.map(|own| m.array(own)).transpose()?.or(around))),
        }
    }

    /// The bit of a lane, which may be poison.
    pub fn bit(&self, lane: &[i64]) -> Result<Scalar> {
        let Some(mask) = &self.0 else { return Ok(true.into()) };
        mask.elements.get(linear(lane, &mask.shape)).map_or_else(|| unsupported("a mask of this shape"), Ok)
    }

    /// Whether a lane of an access is on. Poison makes that undefined.
    pub fn has(&self, m: &Machine, lane: &[i64]) -> Result<bool> {
        Ok(m.bits_of(&self.bit(lane)?.into(), "the mask")? != 0)
    }
}

fn create(m: &mut Machine, op: &Op) -> Result<()> {
    if super::super::affine::propagate(m, op)? { Ok(()) } else { below(m, op, &m.indices(&op.operands, "a size")?) }
}

/// A mask with no dimensions has one size all the same.
fn below(m: &mut Machine, op: &Op, sizes: &[i64]) -> Result<()> {
    tabulate(m, op, ranked(m.result_type(op)?)?.to_vec(), |_, lane| {
        Ok(sizes.iter().zip(lane.iter().chain([&0])).all(|(size, index)| index < size).into())
    })
}

/// The op in the region takes the mask. With a second operand, the lanes that are off come from that.
fn masked(m: &mut Machine, op: &Op) -> Result<()> {
    let [mask] = operands(op)?;
    let inner = op.blocks().flat_map(|block| &block.ops).find(|op| &*op.name != "vector.yield");
    let mask = m.array(mask)?;
    m.state.vector_mask = inner.map(|_| mask.clone());
    let mut results = m.run_region(op, 0, Vec::new())?;
    if m.state.vector_mask.take().is_some() {
        return unsupported("a mask around this op");
    }
    if let Some(&passed) = op.operands.get(1) {
        let map = inner.and_then(|inner| inner.attr("permutation_map")?.as_map());
        let is_in_order = map.is_none_or(|map| map.projection().is_some_and(|dims| dims.is_sorted()));
        let Some(crate::Value::Array(result)) = results.first_mut().filter(|_| is_in_order) else {
            return unsupported("passing lanes through this op");
        };
        if result.shape != mask.shape {
            return unsupported("passing lanes through this op");
        }
        let passed = m.array(passed)?;
        let lanes = result.elements.iter().zip(mask.elements.iter()).zip(passed.elements.iter());
        let chosen = lanes.map(|((lane, bit), passed)| match bit {
            Scalar::Bits(0) => passed,
            Scalar::Bits(_) => lane,
            indefinite => indefinite,
        });
        Rc::make_mut(result).elements = chosen.collect();
    }
    m.bind(&op.results, results)
}
