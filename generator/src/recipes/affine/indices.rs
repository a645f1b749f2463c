//! Affine arithmetic on indices.

use super::{by, map_attr};
use crate::builder::Builder;
use crate::builder::Domain::Partial;
use crate::pool::Mixed;
use plumb_ir::AffineOp::{Add, CeilDiv, FloorDiv, Mod, Mul};
use plumb_ir::{AffineExpr, Attr, Op, Type, ValueId};

impl Builder<'_> {
    /// An index so small that no order of the terms of an expression overflows.
    fn small_index(&mut self) -> ValueId {
        let is_small = |b: &Self, value, ty: &Type| {
            *ty == Type::Index && b.ints(value).is_some_and(|all| all.iter().all(|number| number.abs() < 1 << 20))
        };
        self.pick(is_small).filter(|_| !self.one_in(3)).unwrap_or_else(|| {
            let number = self.between(-20..=20);
            self.index(number)
        })
    }

    fn expression(&mut self, variables: &[AffineExpr], depth: usize) -> AffineExpr {
        if depth == 0 {
            return self.one_of(variables);
        }
        let lhs = self.expression(variables, depth - 1);
        match self.one_of(&[Add, Add, Mul, Mod, FloorDiv, CeilDiv]) {
            Add if self.one_in(2) => {
                let depth = self.below(depth);
                lhs.with(Add, self.expression(variables, depth))
            }
            op @ (Add | Mul) => by(lhs, op, self.one_of(&[2, -1, 3, 4, -2, 6, 8, -5])),
            op => by(lhs, op, self.one_of(&[2, 3, 4, 8, 6, 1])),
        }
    }
}

/// An `affine.apply`, `affine.min` or `affine.max`.
pub(in crate::recipes) fn apply(b: &mut Builder) -> Option<()> {
    let name = b.one_of(&["affine.apply", "affine.apply", "affine.min", "affine.max"]);
    let is_min_or_max = name != "affine.apply";
    let mut operands = vec![b.small_index()];
    let mut symbols = 0;
    let mut depth = 1 + b.below(4);
    if b.one_in(4) {
        // An operand of any size gets a single operator, so that there are no terms to reorder.
        let edge = b.one_of(&[i64::MIN, i64::MAX, i64::MIN + 1]);
        let any = b.bits(&Type::Index) as i64;
        let number = b.one_of(&[edge, any]);
        operands = vec![b.index(number)];
        depth = 1;
    } else {
        if b.one_in(2) {
            operands.push(b.small_index());
        }
        symbols = b.below(2);
        for _ in 0..symbols {
            let number = b.between(1..=9);
            operands.push(b.input(&Type::Index, number as u128));
        }
    }
    let dims = operands.len() - symbols;
    let variables: Vec<_> = (0..dims).map(AffineExpr::Dim).chain((0..symbols).map(AffineExpr::Symbol)).collect();
    let mut first = b.expression(&variables, depth);
    if symbols > 0 && b.one_in(3) {
        first = first.with(b.one_of(&[Mul, Mod, FloorDiv, CeilDiv]), AffineExpr::Symbol(0));
    }
    let mut results = vec![first];
    let further_results = if is_min_or_max { 1 + b.below(2) } else { 0 };
    for _ in 0..further_results {
        results.push(if b.one_in(2) { AffineExpr::Constant(b.between(-4..=9)) } else { b.expression(&variables, 1) });
    }
    let op = Op::new(name).with_operands(&operands).with("map", map_attr(dims, symbols, results));
    let mut result = b.pure(op, Type::Index, Partial, None)?;
    if is_min_or_max && b.one_in(2) {
        result = outer_min_or_max(b, name, operands[0], result)?;
    }
    b.offer(result);
    Some(())
}

/// Canonicalization merges a minimum of a minimum into one op, which may then have an expression twice.
fn outer_min_or_max(b: &mut Builder, inner_name: &str, other: ValueId, inner: ValueId) -> Option<ValueId> {
    let name = if b.one_in(5) { b.one_of(&["affine.min", "affine.max"]) } else { inner_name };
    let (dims, inner_expr) = b.one_of(&[(2, AffineExpr::Dim(1)), (1, AffineExpr::Symbol(0))]);
    let mut results = vec![inner_expr, AffineExpr::Constant(b.between(-4..=9)), AffineExpr::Dim(0)];
    results.push(b.one_of(&results));
    let op = Op::new(name).with_operands(&[other, inner]).with("map", map_attr(dims, 2 - dims, results));
    b.pure(op, Type::Index, Partial, None)
}

/// Perhaps merges the last two elements of a basis, or splits the last one in two.
fn regroup_basis(b: &mut Builder, sizes: &mut Vec<i64>) {
    let last = sizes.len() - 1;
    match b.below(4) {
        0 if last > 0 => sizes[last - 1] *= sizes.remove(last),
        1 if sizes[last] % 2 == 0 => {
            sizes[last] /= 2;
            sizes.push(2);
        }
        _ => {}
    }
}

/// `linearize_index`, `delinearize_index`, or one after the other with much the same basis.
pub(in crate::recipes) fn reshape_index(b: &mut Builder) -> Option<()> {
    let mut sizes: Vec<i64> = (0..b.between(1..=4)).map(|_| b.one_of(&[2, 3, 4, 1, 5])).collect();
    // The results of the previous op.
    let mut values = Vec::new();
    let first = b.below(2);
    for step in first..first + 1 + b.below(3) {
        let delinearizes = step % 2 == 0;
        if !values.is_empty() && b.one_in(3) {
            let position = b.below(sizes.len());
            sizes[position] = b.one_of(&[2, 3, 6, 4]);
        }
        if delinearizes && !values.is_empty() {
            regroup_basis(b, &mut sizes);
        }
        let mut basis = b.mostly_static(&sizes);
        // The outermost bound is optional.
        if sizes.len() > 1 && b.one_in(2) {
            basis.remove(0);
        }
        let dynamic = Mixed::operands(&basis);
        let op = if delinearizes {
            let total: i64 = sizes.iter().product();
            let linear = values.first().copied().unwrap_or_else(|| b.index_in(0..=total - 1));
            if !b.ints(linear)?.iter().all(|index| (0..total.into()).contains(index)) {
                return None;
            }
            Op::new("affine.delinearize_index").with_operands(&[linear]).with_operands(&dynamic)
        } else {
            if values.is_empty() {
                values = sizes.iter().map(|&size| b.index_in(0..=size - 1)).collect();
            }
            let disjoint = Attr::int(b.between(0..=1).into(), Type::I1);
            Op::new("affine.linearize_index").with_segments(&[&values, &dynamic]).with("disjoint", disjoint)
        };
        let mut op = op.with("static_basis", Attr::i64s(&Mixed::statics(&basis)));
        let types = vec![Type::Index; if delinearizes { sizes.len() } else { 1 }];
        if !b.is_safe(&mut op, &types, Partial) {
            return None;
        }
        values = b.emit_all(op, &types)?;
        for &value in &values {
            b.offer(value);
        }
    }
    Some(())
}
