//! The `affine` dialect.

use super::combiner::Combiner;
use super::memref::access::{load, store};
use super::{Rule, atomics, exit, nothing, op, scf, vector};
use crate::machine::Machine;
use crate::operands::{as_scalar, attr, segment};
use crate::races::Parallelism;
use crate::stop::{Result, undefined, unsupported};
use crate::{Dispute, Int, PoisonReason, Scalar, Undefined, Value};
use plumb_ir::{AffineExpr, AffineMap, AffineOp, Attr, Op, ValueId};

const PARALLEL: &[&str] = &[
    "lowerBoundsMap",
    "lowerBoundsGroups",
    "upperBoundsMap",
    "upperBoundsGroups",
    "steps",
    "reductions",
    "plumb.older_kinds",
];

pub(super) const OPS: &[Rule] = &[
    op("affine.apply", &["map"], |m, op| reduce(m, op, i64::min)),
    op("affine.min", &["map"], |m, op| reduce(m, op, i64::min)),
    op("affine.max", &["map"], |m, op| reduce(m, op, i64::max)),
    op("affine.load", &["map"], |m, op| load(m, op, &apply(m, op, "map", op.operands.get(1..).unwrap_or_default())?)),
    op("affine.store", &["map"], |m, op| store(m, op, &apply(m, op, "map", op.operands.get(2..).unwrap_or_default())?)),
    op("affine.for", &["lowerBoundMap", "upperBoundMap", "step"], for_loop),
    op("affine.linearize_index", &["static_basis", "disjoint"], linearize_index),
    op("affine.delinearize_index", &["static_basis"], delinearize_index),
    op("affine.vector_load", &["map"], |m, op| vector::memory::load(m, op, apply(m, op, "map", &op.operands[1..])?)),
    op("affine.vector_store", &["map"], |m, op| vector::memory::store(m, op, apply(m, op, "map", &op.operands[2..])?)),
    op("affine.prefetch", &["map", "isWrite", "localityHint", "isDataCache"], nothing),
    op("affine.if", &["condition"], conditional),
    op("affine.parallel", PARALLEL, parallel),
    exit("affine.yield"),
];

/// Overflow is undefined, and so is dividing by a number that is not positive.
fn binary(op: AffineOp, lhs: i64, rhs: i64) -> Result<i64> {
    let result = match op {
        AffineOp::Add => lhs.checked_add(rhs),
        AffineOp::Mul => lhs.checked_mul(rhs),
        _ if rhs <= 0 => return undefined(Undefined::DivisorNotPositive { divisor: rhs }),
        AffineOp::Mod => Some(lhs.rem_euclid(rhs)),
        AffineOp::FloorDiv => Some(lhs.div_euclid(rhs)),
        AffineOp::CeilDiv => Some(lhs.div_euclid(rhs) + i64::from(lhs.rem_euclid(rhs) != 0)),
    };
    result.map_or_else(
        || undefined(Undefined::AffineOverflow { lhs, operator: if op == AffineOp::Add { '+' } else { '×' }, rhs }),
        Ok,
    )
}

/// `inputs` are the dimensions, followed by the symbols.
pub fn evaluate(map: &AffineMap, inputs: &[i64]) -> Result<Vec<i64>> {
    if inputs.len() != map.dims + map.symbols {
        return unsupported("a map with this number of inputs");
    }
    let (dims, symbols) = inputs.split_at(map.dims);
    map.results.iter().map(|expr| value(expr, dims, symbols)).collect()
}

pub(super) fn value(expr: &AffineExpr, dims: &[i64], symbols: &[i64]) -> Result<i64> {
    match expr {
        AffineExpr::Constant(value) => Ok(*value),
        AffineExpr::Dim(position) => Ok(dims[*position]),
        AffineExpr::Symbol(position) => Ok(symbols[*position]),
        AffineExpr::Binary(op, lhs, rhs) => binary(*op, value(lhs, dims, symbols)?, value(rhs, dims, symbols)?),
    }
}

fn apply(m: &Machine, op: &Op, map: &str, inputs: &[ValueId]) -> Result<Vec<i64>> {
    evaluate(attr(op, map, Attr::as_map)?, &m.indices(inputs, "an index")?)
}

/// Makes every result poison or unspecified if an operand is, and says whether it did.
pub(super) fn propagate(m: &mut Machine, op: &Op) -> Result<bool> {
    let inputs = op.operands.iter().map(|&id| m.scalar(id)).collect::<Result<Vec<_>>>()?;
    let poison = inputs.iter().find(|input| matches!(input, Scalar::Poison(_)));
    let Some(&indefinite) = poison.or_else(|| inputs.iter().find(|&&input| input == Scalar::Unspecified)) else {
        return Ok(false);
    };
    let results =
        op.results.iter().map(|&result| m.uniform(m.type_of(result), &|_| indefinite)).collect::<Result<_>>()?;
    m.bind(&op.results, results)?;
    Ok(true)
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

fn conditional(m: &mut Machine, op: &Op) -> Result<()> {
    let set = attr(op, "condition", |attr| if let Attr::Set(set) = attr { Some(set) } else { None })?;
    let values = evaluate(&set.map, &m.indices(&op.operands, "the condition")?)?;
    let holds =
        values.into_iter().zip(&set.is_equality).all(|(value, &is_equality)| value == 0 || (value > 0 && !is_equality));
    scf::take_branch(m, op, holds)
}

/// Each loop has a group of the results of either map. The operands of the lower one come first.
fn parallel(m: &mut Machine, op: &Op) -> Result<()> {
    let lower = attr(op, "lowerBoundsMap", Attr::as_map)?;
    let Some(inputs) = op.operands.split_at_checked(lower.dims + lower.symbols) else {
        return unsupported("these operands");
    };
    let bounds = |side: &str, inputs, pick| -> Result<Vec<i64>> {
        let mut values = apply(m, op, &format!("{side}BoundsMap"), inputs)?.into_iter();
        let groups = attr(op, &format!("{side}BoundsGroups"), Attr::integers)?;
        groups.into_iter().map(|count| extreme(values.by_ref().take(count as usize).collect(), pick)).collect()
    };
    let bounds = [
        bounds("lower", inputs.0, i64::max)?,
        bounds("upper", inputs.1, i64::min)?,
        attr(op, "steps", Attr::integers)?,
    ];
    let mut terms = vec![Vec::new(); op.results.len()];
    scf::in_parallel(m, Parallelism::Loop, bounds, |m, induction| {
        let yielded = m.run_region(op, 0, induction)?;
        for (terms, term) in terms.iter_mut().zip(yielded) {
            terms.push(as_scalar(&term)?);
        }
        Ok(())
    })?;
    let mut results = Vec::new();
    for ((kind, terms), &result) in attr(op, "reductions", Attr::integers)?.into_iter().zip(terms).zip(&op.results) {
        let ty = m.type_of(result);
        results.push(Value::from(match Combiner::named(atomics::kind_name(op, kind), ty)? {
            Combiner::Assign if terms.len() != 1 => Scalar::Unspecified,
            combiner => combiner.scalars(ty, &terms)?,
        }));
    }
    m.bind(&op.results, results)
}

/// The basis of an op with `count` indices: its outermost element, which the op may leave out, and the others.
fn basis(m: &Machine, op: &Op, dynamic: &[ValueId], count: usize) -> Result<(Option<i64>, Vec<i64>)> {
    let mut basis = m.mixed(attr(op, "static_basis", Attr::as_ints)?, dynamic, "the basis")?;
    if basis.iter().any(|&size| size <= 0) {
        return undefined(Undefined::BasisNotPositive { basis });
    }
    let has_outer_bound = count > 0 && basis.len() == count;
    let outer = if has_outer_bound { Some(basis.remove(0)) } else { None };
    Ok((outer, basis))
}

/// With `disjoint`, the result is poison unless each index is within its element of the basis. The first may be
/// negative.
fn linearize_index(m: &mut Machine, op: &Op) -> Result<()> {
    if propagate(m, op)? {
        return Ok(());
    }
    let indices = m.indices(segment(op, 0)?, "an index")?;
    let (outer, inner) = basis(m, op, segment(op, 1)?, indices.len())?;
    let exceeds_outer = outer.is_some_and(|bound| indices[0] >= bound);
    let exceeds_inner = indices.iter().skip(1).zip(&inner).any(|(index, &bound)| !(0..bound).contains(index));
    let is_disjoint = op.attr("disjoint").is_some_and(|attr| attr.as_i64() != Some(0));
    if is_disjoint && (exceeds_outer || exceeds_inner) {
        let poison = m.poison(op, PoisonReason::IndicesNotDisjoint { indices });
        return m.define(op, poison);
    }
    if exceeds_outer {
        m.dispute(Dispute::OuterBound);
    }
    let step = |sum, (&index, &size)| binary(AffineOp::Add, binary(AffineOp::Mul, sum, size)?, index);
    let sum = indices.iter().zip([&1].into_iter().chain(&inner)).try_fold(0, step)?;
    m.define(op, Scalar::index(sum))
}

/// The results are poison if the first reaches the outer bound. It may be negative, unless that bound is 1.
fn delinearize_index(m: &mut Machine, op: &Op) -> Result<()> {
    if propagate(m, op)? {
        return Ok(());
    }
    let [linear] = crate::operands::operands(op)?;
    let (outer, inner) = basis(m, op, &op.operands[1..], op.results.len())?;
    // Lowerings divide by products of the basis, which must not overflow.
    inner.iter().try_fold(outer.unwrap_or(1), |product, &size| binary(AffineOp::Mul, product, size))?;
    let mut indices = vec![m.index(linear, "an index")?];
    for size in inner.into_iter().rev() {
        indices.insert(1, indices[0].rem_euclid(size));
        indices[0] = indices[0].div_euclid(size);
    }
    let first = indices[0];
    if let Some(bound) = outer.filter(|&bound| first >= bound || (bound == 1 && first != 0)) {
        let poison = m.poison(op, PoisonReason::OutsideOuterBound { index: first, bound });
        return m.bind(&op.results, vec![poison.into(); indices.len()]);
    }
    m.bind(&op.results, indices.into_iter().map(|index| Scalar::index(index).into()).collect())
}
