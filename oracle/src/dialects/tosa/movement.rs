//! Constants, and the ops that only move elements.

use super::{input, sizes};
use crate::dialects::tensor::{self, tabulate};
use crate::dialects::vector::shapes::transpose;
use crate::dialects::{Rule, op};
use crate::machine::Machine;
use crate::operands::{attr, int_width};
use crate::stop::{Result, undefined, unsupported};
use crate::value::{element_count, for_each_index};
use crate::view::ensure_in_bounds;
use crate::{Int, Undefined};
use plumb_ir::{Attr, Op};
use std::collections::HashSet;

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("tosa.const", &["values"], constant),
    op("tosa.const_shape", &["values"], constant),
    op("tosa.identity", &[], |m, op| moved(m, op, tensor::source(m, op)?.shape.clone(), |_, index| index)),
    op("tosa.reshape", &[], reshape),
    op("tosa.transpose", &["perms"], |m, op| transpose(m, op, &attr(op, "perms", Attr::integers)?)),
    op("tosa.reverse", &["axis"], reverse),
    op("tosa.concat", &["axis"], |m, op| tensor::concat(m, op, attr(op, "axis", Attr::as_i64)? as usize)),
    op("tosa.slice", &[], slice),
    op("tosa.tile", &[], tile),
    op("tosa.pad", &[], pad),
    op("tosa.gather", &[], gather),
    op("tosa.scatter", &[], scatter),
];

fn constant(m: &mut Machine, op: &Op) -> Result<()> {
    let dense = attr(op, "values", |values| m.module.elements(values))?;
    let value = m.constant(&Attr::Dense(dense.clone()), &dense.ty)?;
    m.define(op, value)
}

/// `from` gives the input's index along a dimension, for that of the result.
fn moved(m: &mut Machine, op: &Op, shape: Vec<i64>, from: impl Fn(usize, i64) -> i64) -> Result<()> {
    let source = input(m, op, 0)?;
    if shape.len() != source.shape.len() {
        return undefined(Undefined::RanksDiffer { sizes: shape, shape: source.shape });
    }
    tabulate(m, op, shape, |m, index| {
        source.get(m, &index.iter().enumerate().map(|(dim, &own)| from(dim, own)).collect::<Vec<_>>())
    })
}

/// A size of -1 is whatever is left.
fn reshape(m: &mut Machine, op: &Op) -> Result<()> {
    let source = tensor::source(m, op)?;
    let mut shape = sizes(m, op, 1)?;
    let count = source.elements.len() as u64;
    let others = element_count(&shape);
    for size in &mut shape {
        if *size == -1 {
            *size = (count / others.max(1)) as i64;
        }
    }
    if element_count(&shape) != count {
        return undefined(Undefined::ElementCountDiffers { count, shape });
    }
    tensor::define(m, op, shape, source.elements.clone())
}

fn reverse(m: &mut Machine, op: &Op) -> Result<()> {
    let shape = tensor::source(m, op)?.shape.clone();
    let axis = attr(op, "axis", Attr::as_i64)? as usize;
    moved(m, op, shape.clone(), |dim, index| if dim == axis { shape[dim] - 1 - index } else { index })
}

fn slice(m: &mut Machine, op: &Op) -> Result<()> {
    let shape = tensor::source(m, op)?.shape.clone();
    let start = sizes(m, op, 1)?;
    let mut own = sizes(m, op, 2)?;
    ensure_in_bounds(&start, &shape)?;
    // A size of -1 reaches to the end of its dimension.
    for (own, (size, start)) in own.iter_mut().zip(shape.iter().zip(&start)) {
        if *own == -1 {
            *own = size - start;
        }
    }
    moved(m, op, own, |dim, index| start[dim] + index)
}

fn tile(m: &mut Machine, op: &Op) -> Result<()> {
    let shape = tensor::source(m, op)?.shape.clone();
    let times = sizes(m, op, 1)?;
    moved(m, op, shape.iter().zip(times).map(|(size, times)| size.saturating_mul(times)).collect(), |dim, index| {
        index % shape[dim]
    })
}

fn pad(m: &mut Machine, op: &Op) -> Result<()> {
    let source = input(m, op, 0)?;
    let amounts = sizes(m, op, 1)?;
    let padding = input(m, op, 2)?.get(m, &[0])?;
    if amounts.len() != 2 * source.shape.len() || amounts.iter().any(|amount| !(0..1 << 32).contains(amount)) {
        return undefined(Undefined::InvalidPadding { amounts });
    }
    let shape = source.shape.iter().zip(amounts.chunks(2)).map(|(size, own)| own[0] + size + own[1]).collect();
    tabulate(m, op, shape, |m, index| {
        let inner: Vec<i64> = index.iter().zip(amounts.chunks(2)).map(|(index, own)| index - own[0]).collect();
        if ensure_in_bounds(&inner, &source.shape).is_ok() { source.get(m, &inner) } else { Ok(padding) }
    })
}

fn gather(m: &mut Machine, op: &Op) -> Result<()> {
    let (values, indices) = (input(m, op, 0)?, input(m, op, 1)?);
    let (&[_, _, channels], &[batch, count]) = (&values.shape[..], &indices.shape[..]) else {
        return unsupported("these ranks");
    };
    tabulate(m, op, vec![batch, count, channels], |m, index| {
        let row = indices.get(m, &index[..2])?;
        let row = Int::new(m.bits_of(&row.into(), "an index")?, int_width(m.type_of(op.operands[1]))?);
        values.get(m, &[index[0], row.signed() as i64, index[2]])
    })
}

/// No two rows of a batch may go to the same place.
fn scatter(m: &mut Machine, op: &Op) -> Result<()> {
    let mut values = input(m, op, 0)?;
    let indices = input(m, op, 1)?;
    let rows = input(m, op, 2)?;
    if rows.shape.len() != 3 {
        return unsupported("these ranks");
    }
    m.reserve(&rows.shape)?;
    let mut written = HashSet::new();
    for_each_index(&rows.shape, |index| {
        let row = indices.get(m, &index[..2])?;
        let row = Int::new(m.bits_of(&row.into(), "an index")?, int_width(indices.element)?);
        let place = vec![index[0], row.signed() as i64, index[2]];
        if !written.insert(place.clone()) {
            return undefined(Undefined::RepeatedScatterIndex { indices: place });
        }
        let element = rows.get(m, index)?;
        values.set(m, &place, element)
    })?;
    values.finish(m, op)
}
