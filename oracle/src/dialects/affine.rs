//! The part of the `affine` dialect that lowering other dialects produces.

use super::memref::access::{load, store};
use super::{Rule, exit, op, scf};
use crate::machine::Machine;
use crate::operands::{attr, segment};
use crate::stop::{Result, undefined, unsupported};
use crate::{Int, Scalar};
use plumb_ir::{AffineExpr, AffineMap, AffineOp, Attr, Op, ValueId};

pub(super) const OPS: &[Rule] = &[
    op("affine.apply", &["map"], |m, op| reduce(m, op, i64::min)),
    op("affine.min", &["map"], |m, op| reduce(m, op, i64::min)),
    op("affine.max", &["map"], |m, op| reduce(m, op, i64::max)),
    op("affine.load", &["map"], |m, op| load(m, op, &apply(m, op, "map", op.operands.get(1..).unwrap_or_default())?)),
    op("affine.store", &["map"], |m, op| store(m, op, &apply(m, op, "map", op.operands.get(2..).unwrap_or_default())?)),
    op("affine.for", &["lowerBoundMap", "upperBoundMap", "step"], for_loop),
    op("affine.linearize_index", &["static_basis", "disjoint"], linearize_index),
    op("affine.delinearize_index", &["static_basis"], delinearize_index),
    exit("affine.yield"),
];

/// Overflow is undefined, and so is dividing by a number that is not positive.
fn binary(op: AffineOp, lhs: i64, rhs: i64) -> Result<i64> {
    let result = match op {
        AffineOp::Add => lhs.checked_add(rhs),
        AffineOp::Mul => lhs.checked_mul(rhs),
        _ if rhs <= 0 => return undefined(format!("divides by {rhs}, which is not positive")),
        AffineOp::Mod => Some(lhs.rem_euclid(rhs)),
        AffineOp::FloorDiv => Some(lhs.div_euclid(rhs)),
        AffineOp::CeilDiv => Some(lhs.div_euclid(rhs) + i64::from(lhs.rem_euclid(rhs) != 0)),
    };
    result.map_or_else(
        || undefined(format!("overflows on {lhs} {} {rhs}", if op == AffineOp::Add { "+" } else { "×" })),
        Ok,
    )
}

/// `inputs` are the dimensions, followed by the symbols.
pub(super) fn evaluate(map: &AffineMap, inputs: &[i64]) -> Result<Vec<i64>> {
    fn value(expr: &AffineExpr, dims: &[i64], symbols: &[i64]) -> Result<i64> {
        match expr {
            AffineExpr::Constant(value) => Ok(*value),
            AffineExpr::Dim(position) => Ok(dims[*position]),
            AffineExpr::Symbol(position) => Ok(symbols[*position]),
            AffineExpr::Binary(op, lhs, rhs) => binary(*op, value(lhs, dims, symbols)?, value(rhs, dims, symbols)?),
        }
    }
    if inputs.len() != map.dims + map.symbols {
        return unsupported("a map with this number of inputs");
    }
    let (dims, symbols) = inputs.split_at(map.dims);
    map.results.iter().map(|expr| value(expr, dims, symbols)).collect()
}

fn apply(m: &Machine, op: &Op, map: &str, inputs: &[ValueId]) -> Result<Vec<i64>> {
    evaluate(attr(op, map, Attr::as_map)?, &m.indices(inputs, "an index")?)
}

/// Makes every result poison or unspecified if an operand is, and says whether it did.
fn propagate(m: &mut Machine, op: &Op) -> Result<bool> {
    let inputs = op.operands.iter().map(|&id| m.scalar(id)).collect::<Result<Vec<_>>>()?;
    let poison = inputs.iter().find(|input| matches!(input, Scalar::Poison(_)));
    let Some(&indefinite) = poison.or_else(|| inputs.iter().find(|&&input| input == Scalar::Unspecified)) else {
        return Ok(false);
    };
    m.bind(&op.results, vec![indefinite.into(); op.results.len()]).map(|()| true)
}

fn extreme(results: Vec<i64>, pick: fn(i64, i64) -> i64) -> Result<i64> {
    results.into_iter().reduce(pick).map_or_else(|| unsupported("a map with no results"), Ok)
}

fn reduce(m: &mut Machine, op: &Op, pick: fn(i64, i64) -> i64) -> Result<()> {
    if propagate(m, op)? {
        return Ok(());
    }
    m.define(op, Scalar::index(extreme(apply(m, op, "map", &op.operands)?, pick)?))
}

/// Runs from the greatest lower bound up to the least upper bound.
fn for_loop(m: &mut Machine, op: &Op) -> Result<()> {
    let lower = extreme(apply(m, op, "lowerBoundMap", segment(op, 0)?)?, i64::max)?;
    let upper = extreme(apply(m, op, "upperBoundMap", segment(op, 1)?)?, i64::min)?;
    let bounds = [lower, upper, attr(op, "step", Attr::as_i64)?].map(|bound| Int::from_signed(bound.into(), 64));
    scf::count(m, op, bounds, 64, m.values(segment(op, 2)?)?)
}

/// The basis of an op with `count` indices, and the outermost element apart, which may be left out.
fn basis(m: &Machine, op: &Op, dynamic: &[ValueId], count: usize) -> Result<(Option<i64>, Vec<i64>)> {
    let mut basis = m.mixed(attr(op, "static_basis", Attr::as_ints)?, dynamic, "the basis")?;
    if basis.iter().any(|&size| size <= 0) {
        return undefined(format!("has the basis {basis:?}, which is not positive"));
    }
    Ok(((count > 0 && basis.len() == count).then(|| basis.remove(0)), basis))
}

/// With `disjoint`, the result is poison unless each index is within its element of the basis.
fn linearize_index(m: &mut Machine, op: &Op) -> Result<()> {
    if propagate(m, op)? {
        return Ok(());
    }
    let indices = m.indices(segment(op, 0)?, "an index")?;
    let (outer, inner) = basis(m, op, segment(op, 1)?, indices.len())?;
    let bounds = [outer].into_iter().chain(inner.iter().copied().map(Some));
    let disjoint = op.attr("disjoint").is_some_and(|attr| attr.as_i64() != Some(0));
    if disjoint
        && indices.iter().zip(bounds).any(|(index, bound)| bound.is_some_and(|bound| !(0..bound).contains(index)))
    {
        let poison = m.poison(op, format!("is given the indices {indices:?}, which are not disjoint"));
        return m.define(op, poison);
    }
    let step = |sum, (&index, &size)| binary(AffineOp::Add, binary(AffineOp::Mul, sum, size)?, index);
    let sum = indices.iter().zip([&1].into_iter().chain(&inner)).try_fold(0, step)?;
    m.define(op, Scalar::index(sum))
}

fn delinearize_index(m: &mut Machine, op: &Op) -> Result<()> {
    if propagate(m, op)? {
        return Ok(());
    }
    let [linear] = crate::operands::operands(op)?;
    let mut indices = vec![m.index(linear, "an index")?];
    for size in basis(m, op, &op.operands[1..], op.results.len())?.1.into_iter().rev() {
        indices.insert(1, indices[0].rem_euclid(size));
        indices[0] = indices[0].div_euclid(size);
    }
    m.bind(&op.results, indices.into_iter().map(|index| Scalar::index(index).into()).collect())
}
