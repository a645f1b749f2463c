//! The `tensor` dialect, for static shapes.

use super::positions::Position;
use super::{Rule, elementwise, op, ub, vector};
use crate::encoder::{Encoder, operands};
use crate::value::shape;
use crate::why::Result;
use plumb_ir::{Op, ValueId};

pub(super) const OPS: &[Rule] = &[
    op("tensor.empty", &[], ub::poison),
    op("tensor.splat", &[], vector::broadcast),
    op("tensor.from_elements", &[], vector::from_elements),
    op("tensor.extract", &[], extract),
    op("tensor.insert", &[], insert),
    op("tensor.cast", &[], elementwise::forward),
    op("tensor.collapse_shape", &["reassociation"], elementwise::forward),
];

/// An index that is poison or out of bounds is undefined.
fn position(e: &mut Encoder, tensor: ValueId, indices: &[ValueId]) -> Result<Position> {
    let position = Position::new(&e.all_definite(indices)?, shape(e.type_of(tensor)));
    e.undefined_if(position.is_out_of_bounds);
    Ok(position)
}

fn extract(e: &mut Encoder, op: &Op) -> Result<()> {
    let [tensor] = operands(op)?;
    let position = position(e, tensor, &op.operands[1..])?;
    e.define_lanes(op, position.read(&e.lanes(tensor)?))
}

fn insert(e: &mut Encoder, op: &Op) -> Result<()> {
    let [element, tensor] = operands(op)?;
    let position = position(e, tensor, &op.operands[2..])?;
    e.define_lanes(op, position.replace(&e.lanes(tensor)?, &e.lanes(element)?))
}
