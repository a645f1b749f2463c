//! Loads and copies of whole rows that a vendor has an instruction for. The rows may run backwards.

use super::{F16, F32, in_space};
use crate::builder::Builder;
use crate::pool::Mixed;
use crate::recipes::slices::with_slice;
use crate::recipes::views::strided_type;
use plumb_ir::{Attr, DYNAMIC, Op, Strided, Type, ValueId};

const PREFETCH: &str = "amdgpu.global_prefetch";

fn token() -> Type {
    Type::Opaque("!nvgpu.device.async.token".into())
}

impl Builder<'_> {
    /// Rows of eight or more elements in global memory, and the indices of a row's start.
    fn global_rows(&mut self, element: &Type) -> Option<Vec<ValueId>> {
        let (rows, unit) = (self.between(2..=4), if element.width() == Some(8) { 16 } else { 8 });
        let (pitch, offset) = (self.one_of(&[unit, 2 * unit]), self.one_of(&[0, unit]));
        let (stride, first) = if self.one_in(2) { (-pitch, offset + pitch * (rows - 1)) } else { (pitch, offset) };
        let view = self.kernel_input(element, |b| {
            let base = b.global(&[offset + rows * pitch], element, false, Some(16))?;
            // The instructions want the type to say that a row is contiguous.
            let slice = [vec![b.mixed(first)], b.all_mixed(&[rows, 8]), vec![b.mixed(stride), Mixed::Static(1)]];
            let view = b.reinterpreted(base, slice).and_then(|_| b.scope_mut().pool.pop())?;
            match b.target() {
                plumb_lowering::Target::Rocdl => {
                    let ty = in_space(&b.ty(view), "global", b.target());
                    b.emit(Op::new("memref.memory_space_cast").with_operands(&[view]), ty)
                }
                _ => Some(view),
            }
        })?;
        Some(vec![view, self.index_in(0..=rows - 1), self.index(0)])
    }

    /// The sizes of a block in the dimensions in which its threads differ, and a thread's own indices in them.
    fn within_the_block(&self) -> Option<(Vec<i64>, Vec<ValueId>)> {
        let blocks = self.kernel.as_ref()?.block_dims;
        Some((self.grid_shape().split_off(blocks), self.own_indices().split_off(blocks)))
    }

    /// A buffer of the workgroup with a row for each thread, which that has filled with small numbers.
    pub(super) fn shared_rows(&mut self, element: &Type, length: i64) -> Option<ValueId> {
        let (shape, own) = self.within_the_block()?;
        let buffer = self.kernel_memory([shape, vec![length]].concat(), element.clone(), true)?;
        let (number, first) = (self.lane_number(element)?, self.index(0));
        let row = self.fragment(&[length], number)?;
        self.effect(Op::new("vector.store").with_operands(&[row, buffer]).with_operands(&own).with_operands(&[first]));
        self.effect(Op::new("gpu.barrier"));
        Some(buffer)
    }

    /// The start of some thread's row in such a buffer.
    fn any_shared_row(&mut self, buffer: ValueId) -> Option<Vec<ValueId>> {
        let (shape, own) = self.within_the_block()?;
        let row = if self.one_in(2) { own } else { shape.iter().map(|&size| self.index_in(0..=size - 1)).collect() };
        Some([vec![buffer], row, vec![self.index(0)]].concat())
    }

    /// The next turn of a loop must not store to workgroup memory before all have loaded.
    pub(super) fn end_of_sharing(&mut self) {
        if self.scopes.len() > 2 {
            self.effect(Op::new("gpu.barrier"));
        }
    }
}

pub(super) fn ldmatrix(b: &mut Builder) -> Option<()> {
    b.whole_subgroups()?;
    let (element, tiles) = (b.one_of(&[F16, F16, F32, Type::int(8)]), b.one_of(&[1, 2, 4]));
    let packed = i64::from(32 / element.width()?);
    let buffer = b.shared_rows(&element, 4 * packed)?;
    let op = Op::new("nvgpu.ldmatrix")
        .with_operands(&b.any_shared_row(buffer)?)
        .with("numTiles", Attr::int(tiles.into(), Type::I32))
        .with("transpose", Attr::int((element == F16 && b.one_in(2)).into(), Type::I1));
    let loaded = b.assume_unknown(op, Type::vector(vec![tiles, packed], element))?;
    b.end_of_sharing();
    b.offer_elements(loaded)
}

/// Each thread copies some or all of a row to a row of its own, waits, and loads one element of that.
pub(super) fn async_copy(b: &mut Builder) -> Option<()> {
    let (element, bytes) = (b.one_of(&[F32, F16, Type::I32]), b.one_of(&[16, 8, 4]));
    let (count, (shape, own)) = (bytes * 8 / i64::from(element.width()?), b.within_the_block()?);
    let (from, buffer) = (b.global_rows(&element)?, b.kernel_memory([shape, vec![8]].concat(), element.clone(), true)?);
    let (to, taken) = ([own.clone(), vec![b.index(0)]].concat(), b.one_in(2).then(|| b.index_in(0..=count)));
    let copy = Op::new("nvgpu.device_async_copy")
        .with_segments(&[&[buffer], &to, &from[..1], &from[1..], taken.as_slice()])
        .with("dstElements", Attr::int(count.into(), Type::Index));
    let copy = if bytes == 16 && b.one_in(2) { copy.with("bypassL1", Attr::Unit) } else { copy };
    let (copy, group) = (b.assume_unknown(copy, token())?, Op::new("nvgpu.device_async_create_group"));
    let copied = b.assume_unknown(group.clone().with_operands(&[copy]), token())?;
    let mut wait = Op::new("nvgpu.device_async_wait").with_operands(&[copied]);
    if b.one_in(2) {
        let later = b.between(0..=1);
        (0..later).try_for_each(|_| b.assume_unknown(group.clone(), token()).map(drop))?;
        wait = wait.with("numGroups", Attr::int(later.into(), Type::I32));
    }
    b.effect(wait);
    let place = [vec![buffer], own, vec![b.index_in(0..=count - 1)]].concat();
    b.offer_unknown(Op::new("memref.load").with_operands(&place), element).map(drop)
}

/// The lanes of one wave each fetch an element, perhaps through a subview, and after a barrier load any of them.
pub(super) fn gather_to_lds(b: &mut Builder) -> Option<()> {
    b.subgroup_and_block().filter(|&sizes| sizes == (64, 64))?;
    let (element, zero) = (b.one_of(&[F32, Type::I32]), b.index(0));
    let (mut from, buffer) = (b.global_rows(&element)?, b.kernel_memory(vec![64], element.clone(), true)?);
    from[2] = b.index_in(0..=3);
    if b.one_in(2) {
        let (shift, Strided { strides, offset }) = (b.between(1..=4), b.ty(from[0]).shaped()?.strided()?);
        let slice = [[0, shift], [2, 4], [1, 1]].map(|numbers| numbers.map(Mixed::Static).to_vec());
        let ty = strided_type(vec![2, 4], &element, strides, if offset == DYNAMIC { DYNAMIC } else { offset + shift });
        from[0] =
            b.emit(with_slice(Op::new("memref.subview"), &from[..1], &slice), in_space(&ty, "global", b.target()))?;
        from[1] = b.index_in(0..=1);
    }
    let gather = Op::new("amdgpu.gather_to_lds").with_segments(&[&from[..1], &from[1..], &[buffer], &[zero]]);
    let wait = Op::new("amdgpu.memory_counter_wait").with("load", Attr::int(0, Type::I32));
    let ops = [gather.with("transferType", Attr::Type(element.clone())), wait, Op::new("amdgpu.lds_barrier")];
    if ops.iter().any(|op| b.lacking.rules_out(op)) {
        return None;
    }
    ops.into_iter().for_each(|op| b.effect(op));
    let place = [buffer, b.index_in(0..=63)];
    b.offer_unknown(Op::new("memref.load").with_operands(&place), element)?;
    b.end_of_sharing();
    Some(())
}

/// In a subgroup that lacks some lanes, only its address is judged. What it gives is then stored where nothing looks.
pub(super) fn transposing_load(b: &mut Builder) -> Option<()> {
    let is_global = b.has_chip(&["gfx1201"]) || (b.has_chip(&["gfx1250"]) && b.one_in(2));
    let (element, name) = (
        b.one_of(&[F16, Type::int(8)]),
        if is_global { "amdgpu.global_transpose_load" } else { "amdgpu.transpose_load" },
    );
    // The versions that have no prefetch do not transpose from workgroup memory on that chip either.
    let chips = &["gfx950", "gfx1201", "gfx1250"][..if is_global || !b.lacking.has(PREFETCH, "") { 3 } else { 1 }];
    if b.lacking.has(name, "") || !b.has_chip(chips) {
        return None;
    }
    let operands = match is_global {
        true => b.global_rows(&element)?,
        false => b.shared_rows(&element, 8).and_then(|buffer| b.any_shared_row(buffer))?,
    };
    let length = if element == F16 && b.has_chip(&["gfx950"]) { 4 } else { 8 };
    let row = b.assume_unknown(Op::new(name).with_operands(&operands), Type::vector(vec![length], element.clone()))?;
    b.end_of_sharing();
    if b.whole_subgroups().is_some() {
        return b.offer_elements(row);
    }
    let (shape, own) = (b.grid_shape(), b.own_indices());
    let (sink, kept) = (b.kernel_input(&element, |b| b.global(&shape, &element, false, None))?, b.extract(row)?);
    b.effect(Op::new("memref.store").with_operands(&[kept, sink]).with_operands(&own));
    Some(())
}

pub(super) fn prefetch(b: &mut Builder) -> Option<()> {
    if b.lacking.has(PREFETCH, "") || !b.has_chip(&["gfx1250"]) {
        return None;
    }
    let mut operands = b.global_rows(&F16)?;
    for index in &mut operands[1..] {
        *index = b.coerce(*index, &Type::I64)?;
    }
    let op = Op::new(PREFETCH)
        .with_operands(&operands)
        .with("temporalHint", Attr::opaque(&format!("#amdgpu<load_temporal_hint {}>", b.one_of(&["RT", "HT"]))))
        .with("cacheScope", Attr::opaque(&format!("#amdgpu<cache_scope {}>", b.one_of(&["SE", "DEV"]))));
    let op = if b.one_in(3) { op.with("speculative", Attr::Unit) } else { op };
    b.emit_all(op, &[]).map(drop)
}
