//! Chains of ops on floats of 8 bits. Such a float never enters the pool, so no other recipe uses it.

use super::scalars::{any_float_predicate, any_rounding_mode, is_float};
use crate::builder::Builder;
use crate::builder::Domain::{Partial, Total};
use plumb_ir::{Attr, FloatKind, Op, Type, ValueId};

const BINARY: [&str; 7] =
    ["arith.addf", "arith.subf", "arith.mulf", "arith.divf", "arith.remf", "arith.minimumf", "arith.maximumf"];

/// A value of this 8-bit float type: a constant, or a conversion of another scalar.
fn source(b: &mut Builder, ty: &Type) -> Option<ValueId> {
    let (name, wide) = match b.below(5) {
        0 | 1 => ("arith.truncf", b.scalar_where(is_float).unwrap_or_else(|| b.fresh(&Type::Float(FloatKind::F32)))),
        2 => (b.one_of(&["arith.sitofp", "arith.uitofp"]), b.scalar(&Type::int(8))),
        3 => ("arith.bitcast", b.scalar(&Type::int(8))),
        _ => {
            let value = Attr::Number(b.bits(ty), ty.clone());
            return b.emit(Op::new("arith.constant").with("value", value), ty.clone());
        }
    };
    let mut op = Op::new(name).with_operands(&[wide]);
    if name == "arith.truncf" && b.one_in(6) {
        op = op.with("roundingmode", any_rounding_mode(b));
    }
    b.emit(op, ty.clone())
}

pub(super) fn chain(b: &mut Builder) -> Option<()> {
    let ty = Type::Float(b.one_of(&FloatKind::of_eight_bits().collect::<Vec<_>>()));
    let mut value = source(b, &ty)?;
    let other = source(b, &ty)?;
    for _ in 0..b.below(3) {
        let op = match b.below(6) {
            0 => Op::new("arith.negf").with_operands(&[value]),
            _ => Op::new(b.one_of(&BINARY)).with_operands(&[value, other]),
        };
        value = b.emit(op, ty.clone())?;
    }
    // The last op gives a type that other recipes can use.
    let of_value = |name: &str| Op::new(name).with_operands(&[value]);
    let (op, result, domain) = match b.below(6) {
        0 => {
            let compare = of_value("arith.cmpf").with_operands(&[other]).with("predicate", any_float_predicate(b));
            (compare, Type::I1, Total)
        }
        1 => (of_value(b.one_of(&["arith.fptosi", "arith.fptoui"])), Type::int(b.one_of(&[8, 32])), Partial),
        _ => (of_value("arith.extf"), Type::Float(b.one_of(&FloatKind::NATIVE)), Total),
    };
    let result = b.pure(op, result, domain, None)?;
    b.offer(result);
    Some(())
}
