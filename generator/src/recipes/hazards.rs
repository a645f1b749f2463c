//! What a defined program may hold and other generators avoid: undefined ops that do not run, and unobserved poison.

use super::scalars::divisions;
use crate::Feature;
use crate::builder::Builder;
use crate::pool::is_integer;
use plumb_ir::{Attr, Op, Type, ValueId};
use plumb_lowering::Target;
use plumb_oracle::Int;

/// An op that would be undefined if its block ran, on operands from outside the block, so that it could be moved out.
pub(super) fn undefined_op(b: &mut Builder) -> Option<()> {
    let shaped = b.pick(|b, value, ty| {
        !b.is_local(value) && !b.scope().pure && !b.in_kernel() && ty.shape().is_some_and(|shape| !shape.is_empty())
    });
    let (op, ty) = match shaped {
        Some(shaped) if b.one_in(3) => out_of_bounds(b, shaped),
        _ => bad_division(b),
    };
    let result = b.assume(op, &[ty], vec![b.unknown()])[0];
    b.offer(result);
    b.features.insert(Feature::DeadHazard);
    Some(())
}

/// A division or a remainder by zero, or a signed division of the minimum by -1.
fn bad_division(b: &mut Builder) -> (Op, Type) {
    let outer = b.pick(|b, value, ty| is_integer(ty) && !b.is_local(value));
    let dividend = outer.unwrap_or_else(|| b.input(&Type::I32, 7));
    let ty = b.ty(dividend);
    let width = b.width_of(&ty);
    let (in_arith, in_index) = b.one_of(&divisions());
    let name = if ty == Type::Index && b.one_in(3) && b.target() != Target::Spirv { in_index } else { in_arith };
    let overflows = name.contains("divs") && b.one_in(4);
    let mut operand = |bits| if b.one_in(4) { b.constant(&ty, bits) } else { b.input(&ty, bits) };
    let operands = if overflows {
        [operand(Int::min_signed(width).unsigned()), operand(u128::MAX)]
    } else {
        [dividend, operand(0)]
    };
    (Op::new(name).with_operands(&operands), ty)
}

/// Asks for an element or a dimension that is far out of range, so that native code would fault too.
fn out_of_bounds(b: &mut Builder, shaped: ValueId) -> (Op, Type) {
    let ty = b.ty(shaped);
    let far = b.input(&Type::Index, 1 << 40);
    let [read, dim] =
        if matches!(ty, Type::Tensor(_)) { ["tensor.extract", "tensor.dim"] } else { ["memref.load", "memref.dim"] };
    if b.one_in(4) {
        return (Op::new(dim).with_operands(&[shaped, far]), Type::Index);
    }
    let indices = vec![far; b.least_sizes(shaped).len()];
    (Op::new(read).with_operands(&[shaped]).with_operands(&indices), ty.element().clone())
}

/// Poison in the arm that a select does not take.
pub(super) fn unobserved_poison(b: &mut Builder) -> Option<()> {
    let kept = b.scalar_where(is_integer)?;
    let ty = b.ty(kept);
    let width = ty.width()?;
    let op = match b.below(3) {
        0 => Op::new("ub.poison"),
        1 if width > 2 => Op::new("arith.shli").with_operands(&[kept, b.with_bits(&ty, width.into())]),
        _ => {
            let largest = b.with_bits(&ty, u128::MAX);
            Op::new("arith.addi")
                .with_operands(&[largest, largest])
                .with("overflowFlags", Attr::opaque("#arith.overflow<nuw>"))
        }
    };
    let mut poison = b.emit(op, ty.clone())?;
    if b.one_in(3) {
        poison = b.combine(poison, kept)?;
    }
    let keeps_first = b.one_in(2);
    let condition = b.with_bits(&Type::I1, keeps_first.into());
    let operands = if keeps_first { [condition, kept, poison] } else { [condition, poison, kept] };
    let result = b.emit(Op::new("arith.select").with_operands(&operands), ty)?;
    b.offer(result);
    b.features.insert(Feature::UnobservedPoison);
    Some(())
}
