//! The addressing of the `amdgpu` dialect's memory ops.

use super::rocdl::{Resource, prefetch, transposing_load};
use crate::Dispute;
use crate::dialects::{Rule, op};
use crate::layout::extent;
use crate::machine::Machine;
use crate::memory::Pointer;
use crate::operands::{operands, segment};
use crate::simt::Company;
use crate::stop::{Result, unsupported};
use plumb_ir::{Attr, Op};

const BUFFER: &[&str] = &["boundsCheck", "indexOffset"];

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("amdgpu.raw_buffer_load", BUFFER, |m, op| {
        raw_buffer(m, op, 0).and_then(|(buffer, offsets)| buffer.load(m, op, offsets))
    }),
    op("amdgpu.raw_buffer_store", BUFFER, |m, op| {
        raw_buffer(m, op, 1).and_then(|(buffer, offsets)| buffer.store(m, op, offsets))
    }),
    op("amdgpu.transpose_load", &[], |m, op| element(m, op).and_then(|pointer| transposing_load(m, op, pointer))),
    op("amdgpu.global_transpose_load", &[], |m, op| {
        element(m, op).and_then(|pointer| transposing_load(m, op, pointer))
    }),
    op("amdgpu.global_prefetch", &["cacheScope", "temporalHint", "speculative"], |m, op| {
        match op.attr("speculative") {
            Some(_) => Ok(()),
            None => element(m, op).and_then(|pointer| prefetch(m, pointer)),
        }
    }),
    op("amdgpu.lds_barrier", &[], |m, op| m.meet(op, Company::Workgroup([true, false]), Vec::new()).map(drop)),
];

/// The address of an element, whose indices must be in bounds as for `memref.load`.
fn element(m: &mut Machine, op: &Op) -> Result<Pointer> {
    let [memref] = operands(op)?;
    m.address(&*m.view(memref)?, &m.indices(&op.operands[1..], "an index")?, m.type_of(memref).element(), false)
}

/// The buffer begins at the memref's first element, and its length is the greatest size times stride. Gives the offset
/// that the indices and `indexOffset` make, and that of `sgprOffset`.
fn raw_buffer(m: &mut Machine, op: &Op, first: usize) -> Result<(Resource, [i64; 2])> {
    let memref = op.operands[first];
    let (view, size) = (m.view(memref)?, extent(m.type_of(memref).element())?.stride());
    if view.strides.iter().any(|&stride| stride < 0) {
        return unsupported("a raw buffer with a negative stride");
    }
    let length =
        view.sizes.iter().zip(&view.strides).map(|(size, stride)| size.saturating_mul(*stride)).max().unwrap_or(1);
    let position = view.position(&m.indices(segment(op, first + 1)?, "an index")?).wrapping_sub(view.offset);
    let offsets = [
        position.wrapping_add(op.attr("indexOffset").and_then(Attr::as_i64).unwrap_or(0)),
        m.indices(segment(op, first + 2)?, "the offset")?.pop().unwrap_or(0),
    ];
    // The documentation lets the memref's own offset count in the check of the bounds.
    if view.offset != 0
        && offsets[0] < length
        && offsets[0].saturating_add(view.offset) >= crate::value::element_count(&view.sizes) as i64
    {
        m.dispute(Dispute::RawBufferOffset);
    }
    let [length, offsets @ ..] = [length, offsets[0], offsets[1]].map(|elements| elements.saturating_mul(size as i64));
    let is_checked = op.attr("boundsCheck").and_then(Attr::as_i64) != Some(0);
    Ok((Resource { base: view.pointer(&[], size), length, is_checked }, offsets))
}
