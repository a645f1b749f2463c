//! The `affine` dialect.

use super::{Rule, exit, memref, op, scf};
use crate::encoder::{Encoder, attr, segment};
use crate::int::IntOp;
use crate::term::Term;
use crate::value::Scalar;
use crate::why::{Result, Why};
use plumb_ir::{AffineExpr, AffineMap, AffineOp, Attr, Op, ValueId};
use plumb_oracle::Flag;

pub(super) const OPS: &[Rule] = &[
    op("affine.apply", &["map"], |e, op| reduce(e, op, IntOp::MinS)),
    op("affine.min", &["map"], |e, op| reduce(e, op, IntOp::MinS)),
    op("affine.max", &["map"], |e, op| reduce(e, op, IntOp::MaxS)),
    op("affine.load", &["map"], load),
    op("affine.store", &["map"], store),
    op("affine.for", &["lowerBoundMap", "upperBoundMap", "step"], for_loop),
    op("affine.if", &["condition"], conditional),
    exit("affine.yield"),
];

/// Overflow is undefined, and so is dividing by a number that is not positive.
fn binary(e: &mut Encoder, op: AffineOp, lhs: Term, rhs: Term) -> Term {
    let kind = match op {
        AffineOp::Add => IntOp::Add,
        AffineOp::Mul => IntOp::Mul,
        AffineOp::Mod => IntOp::RemS,
        AffineOp::FloorDiv => IntOp::FloorDivS,
        AffineOp::CeilDiv => IntOp::CeilDivS,
    };
    e.undefined_if(if kind.divides() { !Term::index(0).slt(rhs) } else { !kind.keeps(Flag::Nsw, lhs, rhs) });
    let result = kind.wrapping(lhs, rhs);
    if op == AffineOp::Mod { result.is_negative().select(result + rhs, result) } else { result }
}

fn value(e: &mut Encoder, expr: &AffineExpr, dims: &[Term], symbols: &[Term]) -> Term {
    match expr {
        AffineExpr::Constant(value) => Term::index(*value),
        AffineExpr::Dim(position) => dims[*position],
        AffineExpr::Symbol(position) => symbols[*position],
        AffineExpr::Binary(op, lhs, rhs) => {
            let lhs = value(e, lhs, dims, symbols);
            let rhs = value(e, rhs, dims, symbols);
            binary(e, *op, lhs, rhs)
        }
    }
}

/// `inputs` are the dimensions, followed by the symbols.
fn evaluate(e: &mut Encoder, map: &AffineMap, inputs: &[Term]) -> Result<Vec<Term>> {
    if inputs.len() != map.dims + map.symbols {
        return Err(Why::UnsupportedUse("a map with this number of inputs"));
    }
    let (dims, symbols) = inputs.split_at(map.dims);
    Ok(map.results.iter().map(|expr| value(e, expr, dims, symbols)).collect())
}

/// Evaluates the map of this name. It is undefined for an input to be poison.
fn apply(e: &mut Encoder, op: &Op, map: &str, inputs: &[ValueId]) -> Result<Vec<Term>> {
    let inputs = e.all_definite(inputs)?;
    evaluate(e, attr(op, map, Attr::as_map)?, &inputs)
}

fn extreme(results: Vec<Term>, pick: IntOp) -> Result<Term> {
    results.into_iter().reduce(|lhs, rhs| pick.wrapping(lhs, rhs)).ok_or(Why::UnsupportedUse("a map with no results"))
}

/// If an operand is poison, so is the result, and nothing is undefined.
fn reduce(e: &mut Encoder, op: &Op, pick: IntOp) -> Result<()> {
    let map = attr(op, "map", Attr::as_map)?;
    let inputs = e.scalars(&op.operands)?;
    let is_poison = Term::any(inputs.iter().map(|input| input.is_poison));
    let bits: Vec<Term> = inputs.iter().map(|input| input.bits).collect();
    let results = e.on_path(!is_poison, |e| evaluate(e, map, &bits))?;
    e.define(op, Scalar { bits: extreme(results, pick)?, is_poison })
}

fn load(e: &mut Encoder, op: &Op) -> Result<()> {
    let indices = apply(e, op, "map", &op.operands[1..])?;
    memref::load_at(e, op, &indices)
}

fn store(e: &mut Encoder, op: &Op) -> Result<()> {
    let indices = apply(e, op, "map", &op.operands[2..])?;
    memref::store_at(e, op, &indices)
}

/// Runs from the greatest lower bound up to the least upper bound.
fn for_loop(e: &mut Encoder, op: &Op) -> Result<()> {
    let lower = extreme(apply(e, op, "lowerBoundMap", segment(op, 0)?)?, IntOp::MaxS)?;
    let upper = extreme(apply(e, op, "upperBoundMap", segment(op, 1)?)?, IntOp::MinS)?;
    let step = Term::index(attr(op, "step", Attr::as_i64)?);
    scf::count(e, op, [lower, upper, step], e.values(segment(op, 2)?)?)
}

fn conditional(e: &mut Encoder, op: &Op) -> Result<()> {
    let set = attr(op, "condition", |attr| if let Attr::Set(set) = attr { Some(set) } else { None })?;
    let inputs = e.all_definite(&op.operands)?;
    let constraints = evaluate(e, &set.map, &inputs)?.into_iter().zip(&set.is_equality);
    let is_met = |(value, &is_equality): (Term, &bool)| if is_equality { value.is(0) } else { !value.is_negative() };
    let holds = Term::all(constraints.map(is_met));
    scf::run_one_of(e, op, &[holds, !holds])
}
