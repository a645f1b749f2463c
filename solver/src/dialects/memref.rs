//! The `memref` dialect, for whole buffers of a static shape. There are no views.

use super::positions::Position;
use super::{Rule, op};
use crate::encoder::{Encoder, operands};
use crate::memory::Storage;
use crate::term::Term;
use crate::value::{Scalar, Value, lane_count, shape, width};
use crate::why::{Result, Why};
use plumb_ir::{Op, ValueId};

pub(super) const OPS: &[Rule] = &[
    op("memref.alloc", &["alignment"], |e, op| allocate(e, op, Storage::Heap)),
    op("memref.alloca", &["alignment"], |e, op| allocate(e, op, Storage::Stack)),
    op("memref.dealloc", &[], deallocate),
    op("memref.load", &["nontemporal"], load),
    op("memref.store", &["nontemporal"], store),
    op("memref.copy", &[], copy),
];

/// What is not initialized is poison.
fn allocate(e: &mut Encoder, op: &Op, storage: Storage) -> Result<()> {
    let ty = e.result_type(op)?;
    let buffer = e.memory.allocate(vec![Scalar::poison(width(ty)?); lane_count(ty)?], storage);
    e.define(op, Value::MemRef(buffer))
}

/// It is undefined to use a buffer whose life has ended.
fn live_buffer(e: &mut Encoder, memref: ValueId) -> Result<usize> {
    let Value::MemRef(buffer) = e.value(memref)? else { return Err(Why::UnsupportedUse("this memref")) };
    e.undefined_if(!e.memory.buffers[buffer].is_live);
    Ok(buffer)
}

fn deallocate(e: &mut Encoder, op: &Op) -> Result<()> {
    let [memref] = operands(op)?;
    let position = live_buffer(e, memref)?;
    let buffer = &mut e.memory.buffers[position];
    match buffer.storage {
        Storage::Heap => buffer.is_live = buffer.is_live & !e.path,
        Storage::Stack => e.undefined_if(Term::truth(true)),
        Storage::Argument { .. } => return Err(Why::UnsupportedUse("freeing an argument")),
    }
    Ok(())
}

/// An index that is out of bounds is undefined.
fn element(e: &mut Encoder, memref: ValueId, indices: &[Term]) -> Result<(usize, Position)> {
    let position = Position::new(indices, shape(e.type_of(memref)));
    e.undefined_if(position.is_out_of_bounds);
    Ok((live_buffer(e, memref)?, position))
}

fn load(e: &mut Encoder, op: &Op) -> Result<()> {
    let indices = e.all_definite(&op.operands[1..])?;
    load_at(e, op, &indices)
}

/// Loads from the op's first operand.
pub(super) fn load_at(e: &mut Encoder, op: &Op, indices: &[Term]) -> Result<()> {
    let [memref] = operands(op)?;
    let (buffer, position) = element(e, memref, indices)?;
    let elements = &e.memory.buffers[buffer].elements;
    let (loaded, steps) = (position.read(elements), elements.len());
    e.spend(steps)?;
    e.define_lanes(op, loaded)
}

fn store(e: &mut Encoder, op: &Op) -> Result<()> {
    let indices = e.all_definite(&op.operands[2..])?;
    store_at(e, op, &indices)
}

/// Stores the op's first operand to its second.
pub(super) fn store_at(e: &mut Encoder, op: &Op, indices: &[Term]) -> Result<()> {
    let [value, memref] = operands(op)?;
    let value = e.scalar(value)?;
    let (buffer, position) = element(e, memref, indices)?;
    let length = e.memory.buffers[buffer].elements.len();
    for element in 0..length {
        e.memory.write(e.path & position.has(element), buffer, element, value)?;
    }
    e.spend(length)
}

/// The two must be apart, or the very same.
fn copy(e: &mut Encoder, op: &Op) -> Result<()> {
    let [from, to] = operands(op)?;
    let from = live_buffer(e, from)?;
    let to = live_buffer(e, to)?;
    if let Some(distance) = e.memory.distance(from, to) {
        e.undefined_if(e.memory.overlap(from, to) & !distance.is(0));
    }
    let contents = e.memory.buffers[from].elements.clone();
    e.spend(contents.len())?;
    for (element, value) in contents.into_iter().enumerate() {
        e.memory.write(e.path, to, element, value)?;
    }
    Ok(())
}
