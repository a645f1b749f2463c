//! `vector.print`, and the ops that build a vector or take one apart.

use crate::dialects::container::Container;
use crate::dialects::tensor::{self, tabulate};
use crate::dialects::{Rule, elementwise, op};
use crate::machine::Machine;
use crate::operands::{as_scalar, attr, int_width, operands, ranked};
use crate::stop::{Result, unsupported};
use crate::value::{element_count, for_each_index, linear};
use crate::view::ensure_in_bounds;
use crate::{Array, Int, Number, PoisonReason, Scalar, Value};
use plumb_ir::{Attr, Op, Signedness, Type};

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("vector.print", &["punctuation", "stringLiteral"], print),
    op("vector.extract", &["static_position"], extract),
    op("vector.insert", &["static_position"], insert),
    op("vector.from_elements", &[], |m, op| {
        let elements = op.operands.iter().map(|&element| m.scalar(element)).collect::<Result<_>>()?;
        tensor::define(m, op, ranked(m.result_type(op)?)?.to_vec(), elements)
    }),
    op("vector.to_elements", &[], |m, op| {
        m.bind(&op.results, tensor::source(m, op)?.elements.iter().map(|lane| lane.into()).collect())
    }),
    op("vector.broadcast", &[], broadcast),
    op("vector.splat", &[], broadcast),
    op("vector.step", &[], step),
    op("vector.bitcast", &[], elementwise::bitcast),
    op("vector.transpose", &["permutation"], |m, op| transpose(m, op, &attr(op, "permutation", Attr::integers)?)),
    op("vector.shuffle", &["mask"], shuffle),
    op("vector.interleave", &[], interleave),
    op("vector.deinterleave", &[], deinterleave),
    op("vector.extract_strided_slice", &["offsets", "sizes", "strides"], extract_slice),
    op("vector.insert_strided_slice", &["offsets", "strides"], insert_slice),
    op("vector.shape_cast", &[], |m, op| {
        tensor::define(m, op, ranked(m.result_type(op)?)?.to_vec(), tensor::source(m, op)?.elements.clone())
    }),
];

impl Machine<'_> {
    /// Prints one number. Printing poison is undefined.
    pub fn print(&mut self, scalar: Scalar, ty: &Type) -> Result<()> {
        if matches!(scalar, Scalar::Poison(_)) {
            return self.indefinite(scalar, "the output");
        }
        if ty.width().is_none() {
            return unsupported(format!("printing {ty}"));
        }
        self.state.memory.races.tasks.record_output()?;
        self.state.printed.push(Number::of(scalar, ty));
        self.spend(1)
    }
}

/// Only numbers are observed: punctuation and strings are not. `index` prints as unsigned.
fn print(m: &mut Machine, op: &Op) -> Result<()> {
    let Some(&source) = op.operands.first() else { return Ok(()) };
    let ty = match m.type_of(source).element() {
        Type::Index => &Type::Int(64, Signedness::Unsigned),
        other => other,
    };
    match m.value(source)?.clone() {
        Value::Array(vector) => vector.elements.iter().try_for_each(|lane| m.print(lane, ty)),
        other => m.print(as_scalar(&other)?, ty),
    }
}

/// A position that is out of bounds, or is poison, gives poison.
fn extract(m: &mut Machine, op: &Op) -> Result<()> {
    if m.passes_on_poison(op, &op.operands[1..])? {
        return Ok(());
    }
    let vector = tensor::source(m, op)?;
    let ty = m.result_type(op)?;
    let position = m.mixed(attr(op, "static_position", Attr::as_ints)?, &op.operands[1..], "an index")?;
    let (outer, inner) = vector.shape.split_at(position.len().min(vector.shape.len()));
    if ensure_in_bounds(&position, outer).is_err() {
        let poison = m.poison(op, PoisonReason::ExtractOutOfBounds { position, shape: vector.shape.clone() });
        let value = m.uniform(ty, &|_| poison)?;
        return m.define(op, value);
    }
    let length = element_count(inner) as usize;
    let start = linear(&position, outer) * length;
    match ty.shape() {
        Some(shape) => {
            let elements = (start..start + length).map(|lane| vector.elements.at(lane)).collect();
            m.define(op, Array { shape: shape.to_vec(), elements })
        }
        None => m.define(op, vector.elements.at(start)),
    }
}

/// A position that is out of bounds, or is poison, gives poison.
fn insert(m: &mut Machine, op: &Op) -> Result<()> {
    let [source, dest] = operands(op)?;
    if m.passes_on_poison(op, &op.operands[2..])? {
        return Ok(());
    }
    let inserted = elementwise::elements(m.value(source)?)?;
    let mut vector = (*m.array(dest)?).clone();
    let position = m.mixed(attr(op, "static_position", Attr::as_ints)?, &op.operands[2..], "an index")?;
    m.reserve(&vector.shape)?;
    let outer = &vector.shape[..position.len().min(vector.shape.len())];
    if ensure_in_bounds(&position, outer).is_ok() {
        for (lane, &scalar) in (linear(&position, outer) * inserted.len()..).zip(&inserted) {
            vector.elements.set(lane, scalar);
        }
    } else {
        let poison = m.poison(op, PoisonReason::InsertOutOfBounds { position, shape: outer.into() });
        vector.elements.fill(poison);
    }
    m.define(op, vector)
}

/// Adds leading dimensions, and stretches those of size 1.
fn broadcast(m: &mut Machine, op: &Op) -> Result<()> {
    let [source] = operands(op)?;
    let shape = ranked(m.result_type(op)?)?;
    let from = elementwise::elements(m.value(source)?)?;
    let own = m.type_of(source).shape().unwrap_or_default();
    let mut elements = Vec::with_capacity(m.reserve(shape)?);
    for_each_index(shape, |indices| {
        let inner: Vec<i64> =
            indices[shape.len() - own.len()..].iter().zip(own).map(|(index, size)| index % size).collect();
        elements.push(from[linear(&inner, own)]);
        Result::Ok(())
    })?;
    tensor::define(m, op, shape.to_vec(), elements.into())
}

pub(in crate::dialects) fn step(m: &mut Machine, op: &Op) -> Result<()> {
    let ty = m.result_type(op)?;
    let width = int_width(m.result_type(op)?)?;
    tabulate(m, op, ranked(ty)?.to_vec(), |_, lane| Ok(Int::new(lane[0] as u128, width).into()))
}

/// Dimension `i` of the result is dimension `order[i]` of the first operand.
pub(in crate::dialects) fn transpose(m: &mut Machine, op: &Op, order: &[i64]) -> Result<()> {
    let source = Container::new(m, operands::<1>(op)?[0])?;
    tabulate(m, op, order.iter().map(|&dim| source.shape[dim as usize]).collect(), |m, lane| {
        let mut place = vec![0; lane.len()];
        for (&dim, &index) in order.iter().zip(lane) {
            place[dim as usize] = index;
        }
        source.get(m, &place)
    })
}

/// The mask picks rows of both operands. A negative entry gives poison.
fn shuffle(m: &mut Machine, op: &Op) -> Result<()> {
    let [first, second] = operands(op)?;
    let mask = attr(op, "mask", Attr::integers)?;
    let shape = ranked(m.result_type(op)?)?;
    let lanes = [m.array(first)?.elements.to_vec(), m.array(second)?.elements.to_vec()].concat();
    tabulate(m, op, shape.to_vec(), |m, lane| match mask[lane[0] as usize] {
        ..0 => Ok(m.poison(op, PoisonReason::OpenLane)),
        row => Ok(lanes[linear(&[&[row], &lane[1..]].concat(), shape)]),
    })
}

pub(super) fn interleave(m: &mut Machine, op: &Op) -> Result<()> {
    let [even, odd] = operands(op)?;
    let lanes =
        m.array(even)?.elements.iter().zip(m.array(odd)?.elements.iter()).flat_map(|(even, odd)| [even, odd]).collect();
    tensor::define(m, op, ranked(m.result_type(op)?)?.to_vec(), lanes)
}

fn deinterleave(m: &mut Machine, op: &Op) -> Result<()> {
    let source = tensor::source(m, op)?;
    let shape = ranked(m.result_type(op)?)?;
    let half =
        |first| Array { shape: shape.to_vec(), elements: source.elements.iter().skip(first).step_by(2).collect() };
    m.bind(&op.results, vec![half(0).into(), half(1).into()])
}

/// The verifier allows only strides of 1. The offsets are those of the first dimensions.
fn extract_slice(m: &mut Machine, op: &Op) -> Result<()> {
    let source = Container::new(m, operands::<1>(op)?[0])?;
    let offsets = attr(op, "offsets", Attr::integers)?;
    tabulate(m, op, ranked(m.result_type(op)?)?.to_vec(), |m, lane| {
        source.get(m, &(0..lane.len()).map(|dim| lane[dim] + offsets.get(dim).unwrap_or(&0)).collect::<Vec<_>>())
    })
}

/// What is inserted runs along the last dimensions.
fn insert_slice(m: &mut Machine, op: &Op) -> Result<()> {
    let [source, dest] = operands(op)?;
    let offsets = attr(op, "offsets", Attr::integers)?;
    let source = m.array(source)?;
    let mut dest = Container::new(m, dest)?;
    m.reserve(&dest.shape)?;
    for_each_index(&source.shape, |lane| {
        let mut place = offsets.clone();
        for (index, step) in place.iter_mut().rev().zip(lane.iter().rev()) {
            *index += step;
        }
        dest.set(m, &place, source.elements.at(linear(lane, &source.shape)))
    })?;
    dest.finish(m, op)
}
