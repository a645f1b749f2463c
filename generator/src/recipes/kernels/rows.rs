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
        let rows = self.between(2..=4);
        let unit = if element.width() == Some(8) { 16 } else { 8 };
        let pitch = self.one_of(&[unit, 2 * unit]);
        let offset = self.one_of(&[0, unit]);
        let (stride, first) = if self.one_in(2) { (-pitch, offset + pitch * (rows - 1)) } else { (pitch, offset) };
        let view = self.kernel_input(element, |b| {
            let base = b.global(&[offset + rows * pitch], element, false, Some(16))?;
            // The instructions want the type to say that a row is contiguous.
            let slice = [vec![b.mixed(first)], b.all_mixed(&[rows, 8]), vec![b.mixed(stride), Mixed::Static(1)]];
            let view = b.private_reinterpretation(base, slice)?;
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

    /// A buffer in workgroup memory with a row for each thread. Each thread has filled its row with small numbers.
    pub(super) fn shared_rows(&mut self, element: &Type, length: i64) -> Option<ValueId> {
        let (shape, own) = self.within_the_block()?;
        let buffer = self.kernel_memory([shape, vec![length]].concat(), element.clone(), true)?;
        let number = self.lane_number(element)?;
        let first = self.index(0);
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

    /// Writes a barrier within a region, since the next iteration of a loop must not store before all threads have
    /// loaded.
    pub(super) fn end_of_sharing(&mut self) {
        if self.scopes.len() > 2 {
            self.effect(Op::new("gpu.barrier"));
        }
    }
}

pub(super) fn ldmatrix(b: &mut Builder) -> Option<()> {
    b.whole_subgroups()?;
    let element = b.one_of(&[F16, F16, F32, Type::int(8)]);
    let tiles = b.one_of(&[1, 2, 4]);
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
    let element = b.one_of(&[F32, F16, Type::I32]);
    let bytes = b.one_of(&[16, 8, 4]);
    let count = bytes * 8 / i64::from(element.width()?);
    let (shape, own) = b.within_the_block()?;
    let from = b.global_rows(&element)?;
    let buffer = b.kernel_memory([shape, vec![8]].concat(), element.clone(), true)?;
    let to = [own.clone(), vec![b.index(0)]].concat();
    let taken = b.one_in(2).then(|| b.index_in(0..=count));
    let copy = Op::new("nvgpu.device_async_copy")
        .with_segments(&[&[buffer], &to, &from[..1], &from[1..], taken.as_slice()])
        .with("dstElements", Attr::int(count.into(), Type::Index));
    let copy = if bytes == 16 && b.one_in(2) { copy.with("bypassL1", Attr::Unit) } else { copy };
    let copy = b.assume_unknown(copy, token())?;
    let group = Op::new("nvgpu.device_async_create_group");
    let copied = b.assume_unknown(group.clone().with_operands(&[copy]), token())?;
    let mut wait = Op::new("nvgpu.device_async_wait").with_operands(&[copied]);
    if b.one_in(2) {
        // The wait may leave as many groups pending as were created after that of the copy.
        let later = b.between(0..=1);
        for _ in 0..later {
            b.assume_unknown(group.clone(), token())?;
        }
        wait = wait.with("numGroups", Attr::int(later.into(), Type::I32));
    }
    b.effect(wait);
    let place = [vec![buffer], own, vec![b.index_in(0..=count - 1)]].concat();
    b.offer_unknown(Op::new("memref.load").with_operands(&place), element).map(drop)
}

/// The lanes of one wave each fetch an element, perhaps through a subview, and after a barrier load any of them.
pub(super) fn gather_to_lds(b: &mut Builder) -> Option<()> {
    if b.subgroup_and_block()? != (64, 64) {
        return None;
    }
    let element = b.one_of(&[F32, Type::I32]);
    let zero = b.index(0);
    // The memref, the row and the column.
    let mut from = b.global_rows(&element)?;
    let buffer = b.kernel_memory(vec![64], element.clone(), true)?;
    from[2] = b.index_in(0..=3);
    if b.one_in(2) {
        let shift = b.between(1..=4);
        let Strided { strides, offset } = b.ty(from[0]).shaped()?.strided()?;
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
    for op in ops {
        b.effect(op);
    }
    let place = [buffer, b.index_in(0..=63)];
    b.offer_unknown(Op::new("memref.load").with_operands(&place), element)?;
    b.end_of_sharing();
    Some(())
}

/// In a partial subgroup only the load's address is checked, so its result is stored to a buffer that is not printed.
pub(super) fn transposing_load(b: &mut Builder) -> Option<()> {
    let is_global = b.has_chip(&["gfx1201"]) || (b.has_chip(&["gfx1250"]) && b.one_in(2));
    let element = b.one_of(&[F16, Type::int(8)]);
    let name = if is_global { "amdgpu.global_transpose_load" } else { "amdgpu.transpose_load" };
    // The versions of MLIR that have no prefetch transpose from workgroup memory only on gfx950.
    let has_prefetch = !b.lacking.has(PREFETCH, "");
    let chips: &[&str] = if is_global || has_prefetch { &["gfx950", "gfx1201", "gfx1250"] } else { &["gfx950"] };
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
    let shape = b.grid_shape();
    let own = b.own_indices();
    let sink = b.kernel_input(&element, |b| b.global(&shape, &element, false, None))?;
    let kept = b.extract(row)?;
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
