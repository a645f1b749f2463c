//! The `affine` dialect.

mod forms;
mod indices;
mod layouts;
mod nests;

pub(super) use forms::{carrying_loop, conditional, parallel_reduction, vector_accesses};
pub(super) use indices::{apply, reshape_index};
pub(super) use layouts::laid_out;
pub(super) use nests::nests;
use plumb_ir::{AffineExpr, AffineMap, AffineOp, Attr};
use std::rc::Rc;

/// `lhs op number`, or `lhs` alone where that would add 0 or multiply by 1.
fn by(lhs: AffineExpr, op: AffineOp, number: i64) -> AffineExpr {
    match (op, number) {
        (AffineOp::Add, 0) | (AffineOp::Mul, 1) => lhs,
        _ => lhs.with(op, AffineExpr::Constant(number)),
    }
}

pub(super) fn map_attr(dims: usize, symbols: usize, results: Vec<AffineExpr>) -> Attr {
    Attr::Map(Rc::new(AffineMap { dims, symbols, results }))
}
