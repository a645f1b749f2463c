//! `vector.print`, and the ops that build a vector or take one apart.

use super::positions::Position;
use super::{Rule, elementwise, float, op};
use crate::encoder::{Encoder, Print, attr, operands};
use crate::term::{FloatOperator, Term};
use crate::value::{Scalar, lane_count, shape, width};
use crate::why::{Result, Why};
use plumb_ir::{Attr, DYNAMIC, Op, ValueId};

pub(super) const OPS: &[Rule] = &[
    op("vector.print", &["punctuation", "stringLiteral"], print),
    op("vector.extract", &["static_position"], |e, op| extract(e, op, &mixed_position(e, op, 1)?)),
    op("vector.insert", &["static_position"], insert_row),
    op("vector.from_elements", &[], from_elements),
    op("vector.to_elements", &[], to_elements),
    op("vector.broadcast", &[], broadcast),
    op("vector.shape_cast", &[], elementwise::forward),
    op("vector.shuffle", &["mask"], shuffle),
    float("vector.fma", &[], FloatOperator::Fma),
];

/// Only numbers are observed: punctuation and strings are not. Printing poison is undefined.
fn print(e: &mut Encoder, op: &Op) -> Result<()> {
    let Some(&source) = op.operands.first() else { return Ok(()) };
    let ty = e.type_of(source).element();
    for lane in e.lanes(source)?.iter() {
        e.undefined_if(lane.is_poison);
        e.prints.push(Print { path: e.path, bits: lane.bits, ty: ty.clone() });
    }
    e.spend(1)
}

/// The op's `static_position`, with its dynamic entries taken from the operands after the first `skipped`.
fn mixed_position(e: &Encoder, op: &Op, skipped: usize) -> Result<Vec<Scalar>> {
    let mut dynamic = op.operands.iter().skip(skipped);
    let resolve = |&entry: &i64| match entry {
        DYNAMIC => e.scalar(*dynamic.next().ok_or_else(|| Why::attribute(op, "static_position"))?),
        _ => Ok(Term::index(entry).into()),
    };
    attr(op, "static_position", Attr::as_ints)?.iter().map(resolve).collect()
}

/// The row at these indices, and whether they give poison: they do if one is poison or out of bounds.
fn locate(e: &Encoder, vector: ValueId, indices: &[Scalar]) -> (Position, Term) {
    let bits: Vec<Term> = indices.iter().map(|index| index.bits).collect();
    let position = Position::new(&bits, shape(e.type_of(vector)));
    let is_poison = position.is_out_of_bounds | Term::any(indices.iter().map(|index| index.is_poison));
    (position, is_poison)
}

/// Extracts from the op's first operand.
pub(super) fn extract(e: &mut Encoder, op: &Op, indices: &[Scalar]) -> Result<()> {
    let [vector] = operands(op)?;
    let (position, is_poison) = locate(e, vector, indices);
    let row = position.read(&e.lanes(vector)?);
    e.define_lanes(op, row.into_iter().map(|lane| lane.poisoned_if(is_poison)))
}

fn insert_row(e: &mut Encoder, op: &Op) -> Result<()> {
    let [row, vector] = operands(op)?;
    insert(e, op, row, vector, &mixed_position(e, op, 2)?)
}

pub(super) fn insert(e: &mut Encoder, op: &Op, row: ValueId, vector: ValueId, indices: &[Scalar]) -> Result<()> {
    let (position, is_poison) = locate(e, vector, indices);
    let lanes = position.replace(&e.lanes(vector)?, &e.lanes(row)?);
    e.define_lanes(op, lanes.into_iter().map(|lane| lane.poisoned_if(is_poison)))
}

pub(super) fn from_elements(e: &mut Encoder, op: &Op) -> Result<()> {
    e.define_lanes(op, e.scalars(&op.operands)?)
}

fn to_elements(e: &mut Encoder, op: &Op) -> Result<()> {
    let [vector] = operands(op)?;
    e.bind(&op.results, e.lanes(vector)?.iter().map(|&lane| lane.into()).collect())
}

/// Adds leading dimensions, and stretches those of size 1.
pub(super) fn broadcast(e: &mut Encoder, op: &Op) -> Result<()> {
    let [source] = operands(op)?;
    let lanes = e.lanes(source)?;
    let from = shape(e.type_of(source));
    let to = e.result_type(op)?;
    let lane_at = |position: usize| {
        let mut rest = position as i64;
        let mut own_position = 0;
        let mut stride = 1;
        for (&own_size, &size) in from.iter().rev().zip(shape(to).iter().rev()) {
            own_position += rest % size % own_size * stride;
            stride *= own_size;
            rest /= size;
        }
        lanes[own_position as usize]
    };
    e.define_lanes(op, (0..lane_count(to)?).map(lane_at))
}

/// The mask picks rows of both operands. A negative entry gives poison.
pub(super) fn shuffle(e: &mut Encoder, op: &Op) -> Result<()> {
    let [first, second] = operands(op)?;
    let mask = attr(op, "mask", Attr::integers)?;
    let ty = e.result_type(op)?;
    let lanes = [e.lanes(first)?, e.lanes(second)?].concat();
    let rows: Vec<&[Scalar]> = lanes.chunks(lane_count(ty)? / mask.len()).collect();
    let poison = vec![Scalar::poison(width(ty)?); rows[0].len()];
    let pick = |&row: &i64| rows.get(row as usize).copied().unwrap_or(&poison);
    e.define_lanes(op, mask.iter().flat_map(pick).copied())
}
