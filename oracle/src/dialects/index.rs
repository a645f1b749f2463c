//! The `index` dialect.

use super::arith::constant;
use super::elementwise::{int_compare, int_resize};
use super::{Rule, int, op};
use crate::Scalar;
use crate::int::IntOp;
use crate::operands::int_width;

pub(super) const OPS: &[Rule] = &[
    op("index.constant", &["value"], constant),
    op("index.bool.constant", &["value"], constant),
    op("index.sizeof", &[], |m, op| m.define(op, Scalar::index(int_width(m.result_type(op)?)?.into()))),
    int("index.add", &[], IntOp::Add),
    int("index.sub", &[], IntOp::Sub),
    int("index.mul", &[], IntOp::Mul),
    int("index.divs", &[], IntOp::DivS),
    int("index.divu", &[], IntOp::DivU),
    int("index.ceildivs", &[], IntOp::CeilDivS),
    int("index.ceildivu", &[], IntOp::CeilDivU),
    int("index.floordivs", &[], IntOp::FloorDivS),
    int("index.rems", &[], IntOp::RemS),
    int("index.remu", &[], IntOp::RemU),
    int("index.and", &[], IntOp::And),
    int("index.or", &[], IntOp::Or),
    int("index.xor", &[], IntOp::Xor),
    int("index.shl", &[], IntOp::Shl),
    int("index.shrs", &[], IntOp::ShrS),
    int("index.shru", &[], IntOp::ShrU),
    int("index.mins", &[], IntOp::MinS),
    int("index.minu", &[], IntOp::MinU),
    int("index.maxs", &[], IntOp::MaxS),
    int("index.maxu", &[], IntOp::MaxU),
    op("index.cmp", &["pred"], |m, op| int_compare(m, op, "pred")),
    op("index.casts", &[], |m, op| int_resize(m, op, true)),
    op("index.castu", &[], |m, op| int_resize(m, op, false)),
];
