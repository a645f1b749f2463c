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

pub(in crate::recipes) fn apply(b: &mut Builder) -> Option<()> {
    let name = b.one_of(&["affine.apply", "affine.apply", "affine.min", "affine.max"]);
    let (mut operands, mut symbols, mut depth) = (vec![b.small_index()], 0, 1 + b.below(4));
    if b.one_in(4) {
        let (edge, bits) = (b.one_of(&[i64::MIN, i64::MAX, i64::MIN + 1]), b.bits(&Type::Index) as i64);
        let number = b.one_of(&[edge, bits]);
        (operands, depth) = (vec![b.index(number)], 1);
    } else {
        operands.extend(b.one_in(2).then(|| b.small_index()));
        symbols = b.below(2);
        for _ in 0..symbols {
            let number = b.between(1..=9);
            operands.push(b.input(&Type::Index, number as u128));
        }
    }
    let dims = operands.len() - symbols;
    let variables: Vec<_> = (0..dims).map(AffineExpr::Dim).chain((0..symbols).map(AffineExpr::Symbol)).collect();
    let mut results = vec![b.expression(&variables, depth)];
    if symbols > 0 && b.one_in(3) {
        results[0] = results[0].clone().with(b.one_of(&[Mul, Mod, FloorDiv, CeilDiv]), AffineExpr::Symbol(0));
    }
    for _ in 0..if name == "affine.apply" { 0 } else { 1 + b.below(2) } {
        results.push(if b.one_in(2) { AffineExpr::Constant(b.between(-4..=9)) } else { b.expression(&variables, 1) });
    }
    let op = Op::new(name).with_operands(&operands).with("map", map_attr(dims, symbols, results));
    let mut result = b.pure(op, Type::Index, Partial, None)?;
    // A minimum of a minimum is merged into one, which may then have an expression twice.
    if name != "affine.apply" && b.one_in(2) {
        let outer = if b.one_in(5) { b.one_of(&["affine.min", "affine.max"]) } else { name };
        let (dims, inner) = b.one_of(&[(2, AffineExpr::Dim(1)), (1, AffineExpr::Symbol(0))]);
        let mut results = vec![inner, AffineExpr::Constant(b.between(-4..=9)), AffineExpr::Dim(0)];
        results.push(b.one_of(&results));
        let op = Op::new(outer).with_operands(&[operands[0], result]).with("map", map_attr(dims, 2 - dims, results));
        result = b.pure(op, Type::Index, Partial, None)?;
    }
    b.offer(result);
    Some(())
}

/// `linearize_index`, `delinearize_index`, or one after the other with much the same basis.
pub(in crate::recipes) fn reshape_index(b: &mut Builder) -> Option<()> {
    let mut sizes: Vec<i64> = (0..b.between(1..=4)).map(|_| b.one_of(&[2, 3, 4, 1, 5])).collect();
    let (mut values, first) = (Vec::new(), b.below(2));
    for step in first..first + 1 + b.below(3) {
        if !values.is_empty() && b.one_in(3) {
            let position = b.below(sizes.len());
            sizes[position] = b.one_of(&[2, 3, 6, 4]);
        }
        // A later delinearization may have two elements of the basis as one, or one as two.
        if step % 2 == 0 && !values.is_empty() {
            let last = sizes.len() - 1;
            match b.below(4) {
                0 if last > 0 => sizes[last - 1] *= sizes.remove(last),
                1 if sizes[last] % 2 == 0 => drop(sizes.splice(last.., [sizes[last] / 2, 2])),
                _ => {}
            }
        }
        let basis = b.mostly_static(&sizes).split_off(usize::from(sizes.len() > 1 && b.one_in(2)));
        let (dynamic, statics) = (Mixed::operands(&basis), Attr::i64s(&Mixed::statics(&basis)));
        let (mut op, count) = if step % 2 == 0 {
            let linear = values.first().copied().unwrap_or_else(|| b.index_in(0..=sizes.iter().product::<i64>() - 1));
            let is_within =
                b.ints(linear)?.iter().all(|&index| (0..sizes.iter().product::<i64>().into()).contains(&index));
            (
                Op::new("affine.delinearize_index").with_operands(&[linear]).with_operands(&dynamic),
                is_within.then_some(sizes.len()),
            )
        } else {
            if values.is_empty() {
                values = sizes.iter().map(|&size| b.index_in(0..=size - 1)).collect();
            }
            let op = Op::new("affine.linearize_index").with_segments(&[&values, &dynamic]);
            (op.with("disjoint", Attr::int(b.between(0..=1).into(), Type::I1)), Some(1))
        };
        op = op.with("static_basis", statics);
        let types = vec![Type::Index; count?];
        values = b.is_safe(&mut op, &types, Partial).then(|| b.emit_all(op, &types))??;
        values.iter().for_each(|&value| _ = b.offer(value));
    }
    Some(())
}
