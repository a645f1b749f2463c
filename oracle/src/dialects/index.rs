//! The `index` dialect.

use super::arith::constant;
use super::elementwise::{int_binary, int_compare, int_resize};
use super::{Rule, op};
use crate::Scalar;
use crate::int::IntOp;
use crate::operands::int_width;

pub(super) const OPS: &[Rule] = &[
    op("index.constant", &["value"], constant),
    op("index.bool.constant", &["value"], constant),
    op("index.sizeof", &[], |m, op| m.define(op, Scalar::index(int_width(m.result_type(op)?)?.into()))),
    op("index.add", &[], |m, op| int_binary(m, op, IntOp::Add)),
    op("index.sub", &[], |m, op| int_binary(m, op, IntOp::Sub)),
    op("index.mul", &[], |m, op| int_binary(m, op, IntOp::Mul)),
    op("index.divs", &[], |m, op| int_binary(m, op, IntOp::DivS)),
    op("index.divu", &[], |m, op| int_binary(m, op, IntOp::DivU)),
    op("index.ceildivs", &[], |m, op| int_binary(m, op, IntOp::CeilDivS)),
    op("index.ceildivu", &[], |m, op| int_binary(m, op, IntOp::CeilDivU)),
    op("index.floordivs", &[], |m, op| int_binary(m, op, IntOp::FloorDivS)),
    op("index.rems", &[], |m, op| int_binary(m, op, IntOp::RemS)),
    op("index.remu", &[], |m, op| int_binary(m, op, IntOp::RemU)),
    op("index.and", &[], |m, op| int_binary(m, op, IntOp::And)),
    op("index.or", &[], |m, op| int_binary(m, op, IntOp::Or)),
    op("index.xor", &[], |m, op| int_binary(m, op, IntOp::Xor)),
    op("index.shl", &[], |m, op| int_binary(m, op, IntOp::Shl)),
    op("index.shrs", &[], |m, op| int_binary(m, op, IntOp::ShrS)),
    op("index.shru", &[], |m, op| int_binary(m, op, IntOp::ShrU)),
    op("index.mins", &[], |m, op| int_binary(m, op, IntOp::MinS)),
    op("index.minu", &[], |m, op| int_binary(m, op, IntOp::MinU)),
    op("index.maxs", &[], |m, op| int_binary(m, op, IntOp::MaxS)),
    op("index.maxu", &[], |m, op| int_binary(m, op, IntOp::MaxU)),
    op("index.cmp", &["pred"], |m, op| int_compare(m, op, "pred")),
    op("index.casts", &[], |m, op| int_resize(m, op, true)),
    op("index.castu", &[], |m, op| int_resize(m, op, false)),
];
