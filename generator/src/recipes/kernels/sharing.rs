//! What threads write: their own elements, atomics, and memory that they share across a barrier.

use super::in_space;
use crate::builder::Builder;
use crate::pool::Mixed;
use plumb_ir::{Attr, Layout, Op, Type, ValueId};
use plumb_lowering::Target;

/// The integers and floats that every target's memory can hold.
fn is_storable(ty: &Type) -> bool {
    ty.width() >= Some(8) && *ty != Type::Index
}

fn store(value: ValueId, memref: ValueId, indices: &[ValueId]) -> Op {
    Op::new("memref.store").with_operands(&[value, memref]).with_operands(indices)
}

fn load(memref: ValueId, indices: &[ValueId]) -> Op {
    Op::new("memref.load").with_operands(&[memref]).with_operands(indices)
}

impl Builder<'_> {
    /// On the host, a new buffer that is printed after the kernel. It is in no pool, so nothing else touches it.
    pub(super) fn result_buffer(&mut self, length: i64, element: &Type) -> Option<ValueId> {
        let buffer = self.global(&[length], element, false, None)?;
        self.kernel.as_mut()?.results.push(buffer);
        self.staged(buffer, length)
    }

    /// On the host, a view that is in no pool.
    pub(super) fn private_view(
        &mut self,
        base: ValueId,
        offset: i64,
        shape: &[i64],
        strides: &[i64],
    ) -> Option<ValueId> {
        let slice = [&[offset], shape, strides].map(|numbers| self.all_mixed(numbers));
        self.private_reinterpretation(base, slice)
    }

    /// A `memref.reinterpret_cast` that is taken out of the pool again, so that no other recipe uses it.
    pub(super) fn private_reinterpretation(&mut self, base: ValueId, slice: [Vec<Mixed>; 3]) -> Option<ValueId> {
        self.reinterpreted(base, slice)?;
        self.scope_mut().pool.pop()
    }

    /// A view in any layout of a new buffer that is printed, and whether it runs forwards from the start of that.
    fn result_view(&mut self, shape: &[i64], element: &Type) -> Option<(ValueId, bool)> {
        let (strides, offset, last) = self.layout(shape);
        let view = self.kernel_input(element, |b| {
            let base = b.result_buffer(last + 1, element)?;
            b.private_view(base, offset, shape, &strides)
        });
        Some((view?, offset == 0 && strides.iter().all(|&stride| stride >= 0)))
    }

    /// A buffer of each workgroup, or else of each thread.
    pub(super) fn kernel_memory(&mut self, shape: Vec<i64>, element: Type, is_shared: bool) -> Option<ValueId> {
        let (space, name) = if is_shared { ("workgroup", "memref.alloc") } else { ("private", "memref.alloca") };
        let ty = in_space(&Type::memref(shape, element, Layout::Identity), space, self.target());
        if is_shared && self.target() != Target::Spirv {
            let attribution = self.module.new_value(ty);
            self.kernel.as_mut()?.workgroup_memory.push(attribution);
            return Some(attribution);
        }
        let allocation = self.detached(Op::new(name).with_segments(&[&[], &[]]), &[ty]);
        self.scopes[1].ops.insert(0, allocation.clone());
        allocation.results.first().copied()
    }
}

/// Each thread stores to its own element of a view.
pub(super) fn store_own(b: &mut Builder) -> Option<()> {
    let value = b.varying(is_storable)?;
    let (view, runs_forwards) = b.result_view(&b.grid_shape(), &b.ty(value))?;
    let indices = b.own_indices();
    let op = match b.target() == Target::Rocdl && runs_forwards && b.one_in(3) {
        true => b.raw_buffer_op("amdgpu.raw_buffer_store", &[value, view], &indices)?,
        false => store(value, view, &indices),
    };
    b.effect(op);
    Some(())
}

/// Each thread stores to its own element, and after a barrier loads that of any thread of its workgroup.
pub(super) fn exchange(b: &mut Builder) -> Option<()> {
    let value = b.varying(is_storable)?;
    let kernel = b.kernel.as_ref()?;
    let blocks = kernel.block_dims;
    // With one thread to a workgroup, nothing is shared.
    if kernel.ids.len() <= blocks {
        return None;
    }
    let is_global = b.one_in(3) && !(b.target() == Target::Spirv && b.avoids_rare_forms());
    // Workgroup memory is not indexed by the ids of the block.
    let first = if is_global { 0 } else { blocks };
    let shape = b.grid_shape().split_off(first);
    let own = b.own_indices().split_off(first);
    let buffer = if is_global {
        b.result_view(&shape, &b.ty(value))?.0
    } else {
        b.kernel_memory(shape.clone(), b.ty(value), true)?
    };

    b.effect(store(value, buffer, &own));
    b.effect(Op::new("gpu.barrier"));
    let others: Vec<ValueId> = (0..own.len())
        .map(|dim| if first + dim < blocks { own[dim] } else { b.index_in(0..=shape[dim] - 1) })
        .collect();
    b.offer_unknown(load(buffer, &others), b.ty(value))?;
    // The next turn of a loop must not store before all have loaded.
    if b.scopes.len() > 2 || b.one_in(3) {
        b.effect(Op::new("gpu.barrier"));
    }
    Some(())
}

/// Threads combine values into a few elements, in a way in which their order does not matter.
pub(super) fn atomic(b: &mut Builder) -> Option<()> {
    // The numbers of `addi`, `andi`, `maxs`, `maxu`, `mins`, `minu`, `ori` and `xori`. Only the first is in all
    // versions, and the last is not converted to SPIR-V.
    const KINDS: [i64; 8] = [1, 2, 6, 7, 10, 11, 14, 15];
    let value = b.varying(|ty| [Type::I32, Type::I64].contains(ty))?;
    let length = b.between(1..=4);
    // For SPIR-V a wide one needs a capability of its own.
    if b.ty(value) == Type::I64 && b.target() == Target::Spirv && b.avoids_rare_forms() {
        return None;
    }
    let count = if b.lacking.has("memref.atomic_rmw", "sorted kinds") {
        1
    } else if b.target() == Target::Spirv {
        KINDS.len() - 1
    } else {
        KINDS.len()
    };
    let kind = b.one_of(&KINDS[..count]);
    let (view, _) = b.result_view(&[length], &b.ty(value))?;
    let index = b.index_in(0..=length - 1);
    let op = Op::new("memref.atomic_rmw").with_operands(&[value, view, index]).with("kind", Attr::i64(kind));
    b.assume_unknown(op, b.ty(value)).map(drop)
}

/// A thread fills two elements of its own, and loads either.
pub(super) fn private_memory(b: &mut Builder) -> Option<()> {
    if b.kernel.as_ref()?.is_loop {
        return None;
    }
    let first = b.varying(is_storable)?;
    let ty = b.ty(first);
    let buffer = b.kernel_memory(vec![2], ty.clone(), false)?;
    for (position, value) in [(0, first), (1, b.scalar(&ty))] {
        let index = b.index(position);
        b.effect(store(value, buffer, &[index]));
    }
    let index = b.index_in(0..=1);
    b.offer_unknown(load(buffer, &[index]), ty).map(drop)
}
