//! Reductions and products of vectors. Their order is open, so a float is only bounded if some order rounds it.

use super::masks::Mask;
use crate::bounds::Formula;
use crate::dialects::affine::evaluate;
use crate::dialects::combiner::Combiner;
use crate::dialects::container::Container;
use crate::dialects::elementwise::{definite, elements, is_near, of_elements};
use crate::dialects::linalg::loop_sizes;
use crate::dialects::tensor::tabulate;
use crate::dialects::{Rule, op};
use crate::float::{Float, FloatOp};
use crate::machine::Machine;
use crate::operands::{attr, int_width, operands, ranked};
use crate::stop::{Result, unsupported};
use crate::value::{for_each_index, linear};
use crate::{Array, Int, Scalar};
use plumb_ir::{AffineMap, Attr, Op, Type};
use rustc_apfloat::Round;

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("vector.reduction", &["kind"], |m, op| reduce(m, op, &[0])),
    op("vector.multi_reduction", &["kind", "reduction_dims"], |m, op| {
        reduce(m, op, &attr(op, "reduction_dims", Attr::integers)?)
    }),
    op("vector.contract", &["kind", "indexing_maps", "iterator_types"], contract),
    op("vector.outerproduct", &["kind"], outer_product),
    op("vector.scan", &["kind", "reduction_dim", "inclusive"], scan),
];

fn combiner(m: &Machine, op: &Op) -> Result<Combiner> {
    Combiner::named(op.keyword("kind").unwrap_or("add"), m.result_type(op)?)
}

/// Runs over every point that is on, and combines its term into one element of the result.
fn accumulate(
    m: &mut Machine,
    op: &Op,
    (sizes, initial): (&[i64], Option<Vec<Scalar>>),
    mut term: impl FnMut(&mut Machine, &[i64]) -> Result<(Vec<i64>, Scalar)>,
) -> Result<()> {
    let ty = m.result_type(op)?;
    let mask = Mask::of(m, None)?;
    let combiner = combiner(m, op)?;
    let mut terms: Vec<Vec<Scalar>> =
        initial.map_or(vec![Vec::new()], |all| all.into_iter().map(|own| vec![own]).collect());
    m.reserve(sizes)?;
    for_each_index(sizes, |point| {
        let bit = mask.bit(point)?;
        if bit != Scalar::Bits(0) {
            let (place, term) = term(m, point)?;
            // Blame also runs what a pass has left midway, which need not verify.
            let Some(own) = terms.get_mut(linear(&place, ty.shape().unwrap_or_default())) else {
                return unsupported("an accumulator of another shape than its operands give");
            };
            own.push(definite([bit], |_| Ok(term))?);
        }
        Result::Ok(())
    })?;
    let results = terms.iter().map(|terms| combiner.scalars(ty.element(), terms)).collect::<Result<_>>()?;
    m.define(op, of_elements(ty, results))
}

fn reduce(m: &mut Machine, op: &Op, dims: &[i64]) -> Result<()> {
    let source = Container::new(m, operands::<1>(op)?[0])?;
    let initial = op.operands.get(1).map(|&initial| elements(m.value(initial)?)).transpose()?;
    accumulate(m, op, (&source.shape, initial), |m, point| {
        let kept = (0..).zip(point).filter(|(dim, _)| !dims.contains(dim)).map(|pair| *pair.1);
        Ok((kept.collect(), source.get(m, point)?))
    })
}

/// An integer is extended by its sign.
fn promoted(scalar: Scalar, from: &Type, to: &Type) -> Result<Scalar> {
    if let (Scalar::Near(_), &Type::Float(kind), &Type::Float(to)) = (scalar, from, to) {
        return Ok(Formula::Convert(to).bound(kind, &[scalar]));
    }
    definite([scalar], |[bits]| match (from, to) {
        (&Type::Float(kind), &Type::Float(to)) => Ok(Float { bits, kind }.convert(to, Round::NearestTiesToEven).into()),
        _ => Ok(Int::from_signed(Int::new(bits, int_width(from)?).signed(), int_width(to)?).into()),
    })
}

/// The `kind` combines the products with each other too, and not only their sum with the accumulator.
fn contract(m: &mut Machine, op: &Op) -> Result<()> {
    let [lhs, rhs, initial] = operands(op)?;
    let element = m.result_type(op)?.element();
    let maps: Vec<&AffineMap> = attr(op, "indexing_maps", |maps| maps.as_array()?.iter().map(Attr::as_map).collect())?;
    let factors = [Container::new(m, lhs)?, Container::new(m, rhs)?];
    let times = Combiner::named("mul", element)?;
    let sizes = loop_sizes(&maps, &factors)?;
    let initial = elements(m.value(initial)?)?;
    accumulate(m, op, (&sizes, Some(initial)), |m, point| {
        let mut factor = |side: usize| {
            let scalar = factors[side].get(m, &evaluate(maps[side], point)?)?;
            promoted(scalar, m.type_of(op.operands[side]).element(), element)
        };
        let product = times.scalars(element, &[factor(0)?, factor(1)?])?;
        Ok((evaluate(maps[2], point)?, product))
    })
}

/// The documentation promises that a sum of floats is fused with its product.
fn outer_product(m: &mut Machine, op: &Op) -> Result<()> {
    let [lhs, rhs] = operands(op)?;
    let ty = m.result_type(op)?;
    let mask = Mask::of(m, None)?;
    let combiner = combiner(m, op)?;
    let factors = [Container::new(m, lhs)?, Container::new(m, rhs)?];
    let shape = ranked(ty)?;
    let initial = op.operands.get(2).map(|&initial| m.array(initial)).transpose()?;
    tabulate(m, op, shape.to_vec(), |m, lane| {
        let (lhs, rhs) = (factors[0].get(m, &lane[..1])?, factors[1].get(m, &lane[1..])?);
        let initial = initial.as_ref().map(|initial| initial.elements.at(linear(lane, shape)));
        match mask.bit(lane)? {
            Scalar::Bits(0) => return Ok(initial.unwrap_or(Scalar::Unspecified)),
            Scalar::Bits(_) => {}
            indefinite => return Ok(indefinite),
        }
        match (initial, combiner, ty.element()) {
            (Some(sum), Combiner::Float(FloatOp::Add), &Type::Float(kind)) => {
                let operands = [lhs, rhs, sum];
                let fused = definite(operands, |bits| {
                    let [lhs, rhs, sum] = bits.map(|bits| Float { bits, kind });
                    Ok(lhs.fused(rhs, sum).into())
                })?;
                let is_bounded = fused == Scalar::Unspecified && operands.iter().any(is_near);
                Ok(if is_bounded { Formula::MultiplyAdd.bound(kind, &operands) } else { fused })
            }
            (_, _, element) => {
                let product = Combiner::named("mul", element)?.scalars(element, &[lhs, rhs])?;
                initial.map_or(Ok(product), |initial| combiner.scalars(element, &[initial, product]))
            }
        }
    })
}

/// An inclusive scan takes no notice of its initial value.
fn scan(m: &mut Machine, op: &Op) -> Result<()> {
    let [source, initial] = operands(op)?;
    let combiner = combiner(m, op)?;
    let element = m.result_type(op)?.element();
    let source = m.array(source)?;
    let mut last = (*m.array(initial)?).clone();
    let dim = attr(op, "reduction_dim", Attr::as_i64)? as usize;
    let is_inclusive = attr(op, "inclusive", Attr::as_i64)? != 0;
    if dim >= source.shape.len() {
        return unsupported("this dimension");
    }
    let mut terms = vec![Vec::new(); last.elements.len()];
    let mut scanned = Vec::new();
    m.reserve(&[&source.shape[..], &[source.shape[dim]]].concat())?;
    for_each_index(&source.shape, |lane| {
        let line = linear(&[&lane[..dim], &lane[dim + 1..]].concat(), &last.shape);
        let own = source.elements.at(scanned.len());
        let carried = last.elements.at(line);
        if lane[dim] == 0 && !is_inclusive {
            terms[line].push(carried);
        }
        terms[line].push(own);
        last.elements.set(line, combiner.scalars(element, &terms[line][..=lane[dim] as usize])?);
        scanned.push(last.elements.at(line));
        Result::Ok(())
    })?;
    m.bind(&op.results, vec![Array { shape: source.shape.clone(), elements: scanned.into() }.into(), last.into()])
}
