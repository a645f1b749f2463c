//! The `index` dialect.

use super::{Rule, elementwise, int, integers, op};
use crate::int::IntOp;
use crate::term::Term;

pub(super) const OPS: &[Rule] = &[
    op("index.constant", &["value"], elementwise::constant),
    op("index.bool.constant", &["value"], elementwise::constant),
    op("index.sizeof", &[], |e, op| e.define(op, Term::index(64))),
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
    op("index.cmp", &["pred"], |e, op| integers::compare(e, op, "pred")),
    op("index.casts", &[], |e, op| integers::resize(e, op, true)),
    op("index.castu", &[], |e, op| integers::resize(e, op, false)),
];
