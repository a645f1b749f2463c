//! Reading and writing through memrefs.

use crate::dialects::{Rule, nothing, op};
use crate::layout::extent;
use crate::machine::Machine;
use crate::memory::{Pointer, ensure_aligned};
use crate::operands::{alignment, as_scalar, operands};
use crate::stop::{Result, undefined, unsupported};
use crate::value::for_each_index;
use crate::view::ensure_in_bounds;
use crate::{Array, Dispute, Elements, Undefined, Value, View};
use plumb_ir::{Op, Type, ValueId};

const ACCESS: &[&str] = &["nontemporal", "alignment"];

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("memref.load", ACCESS, |m, op| load(m, op, &m.indices(op.operands.get(1..).unwrap_or_default(), "an index")?)),
    op("memref.store", ACCESS, |m, op| store(m, op, &m.indices(op.operands.get(2..).unwrap_or_default(), "an index")?)),
    op("memref.copy", &[], copy),
    op("memref.prefetch", &["isWrite", "localityHint", "isDataCache"], nothing),
];

impl Machine<'_> {
    /// The address of an element. It must be in bounds, and aligned for its type.
    pub fn address(&mut self, view: &View, indices: &[i64], element: &Type, writes: bool) -> Result<Pointer> {
        ensure_in_bounds(indices, &view.sizes)?;
        self.ensure_unaliased(view, writes)?;
        let element = extent(element)?;
        let pointer = view.pointer(indices, element.stride());
        ensure_aligned(pointer, element.align).map(|()| pointer)
    }

    /// The same for a memref and its indices, as an op has them among its operands.
    pub fn element_at(&mut self, place: &[ValueId]) -> Result<Pointer> {
        let Some((&memref, indices)) = place.split_first() else { return unsupported("this number of operands") };
        self.address(&*self.view(memref)?, &self.indices(indices, "an index")?, self.type_of(memref).element(), false)
    }

    fn ensure_unaliased(&mut self, view: &View, writes: bool) -> Result<()> {
        if view.aliases_itself()? {
            if writes {
                return undefined(Undefined::SelfAliasingWrite);
            }
            self.dispute(Dispute::SelfAliasingRead);
        }
        Ok(())
    }

    pub fn read(&mut self, view: &View, indices: &[i64], element: &Type) -> Result<Value> {
        let pointer = self.address(view, indices, element, false)?;
        self.state.memory.load(pointer, element)
    }

    pub fn write(&mut self, view: &View, indices: &[i64], element: &Type, value: &Value) -> Result<()> {
        let pointer = self.address(view, indices, element, true)?;
        self.state.memory.store(pointer, element, value)
    }

    pub fn read_all(&mut self, view: &View, element: &Type) -> Result<Array> {
        let mut elements = Elements::with_capacity(self.reserve_packed(&view.sizes)?);
        self.for_each_address(view, element, false, |m, pointer| {
            elements.push(as_scalar(&m.state.memory.load(pointer, element)?)?);
            Ok(())
        })?;
        Ok(Array { shape: view.sizes.clone(), elements })
    }

    pub fn write_all(&mut self, view: &View, element: &Type, contents: &Array) -> Result<()> {
        ensure_same_shape(&contents.shape, &view.sizes)?;
        self.reserve_packed(&view.sizes)?;
        let mut elements = contents.elements.iter();
        self.for_each_address(view, element, true, |m, pointer| {
            elements.next().map_or(Ok(()), |scalar| m.state.memory.store(pointer, element, &scalar.into()))
        })
    }

    /// Visits the [address](Self::address) of each element. What holds of the first holds of them all.
    fn for_each_address(
        &mut self,
        view: &View,
        element: &Type,
        writes: bool,
        mut visit: impl FnMut(&mut Self, Pointer) -> Result<()>,
    ) -> Result<()> {
        if view.is_empty() {
            return Ok(());
        }
        self.address(view, &vec![0; view.sizes.len()], element, writes)?;
        let stride = extent(element)?.stride();
        for_each_index(&view.sizes, |indices| visit(self, view.pointer(indices, stride)))
    }

    /// Copies elements of `size` bytes. The views must have one shape, and be disjoint or the very same.
    pub fn copy_view(&mut self, from: &View, to: &View, size: u64) -> Result<()> {
        ensure_same_shape(&from.sizes, &to.sizes)?;
        if from.is_contiguous() && to.is_contiguous() && !from.shares_allocation(to) {
            let length = self.reserve_in_bulk(&from.sizes)? as u64 * size;
            let first = vec![0; from.sizes.len()];
            return self.state.memory.copy(from.pointer(&first, size), to.pointer(&first, size), length);
        }
        self.reserve(&from.sizes)?;
        self.ensure_unaliased(from, false)?;
        self.ensure_unaliased(to, true)?;
        let pointers = |view: &View| -> Vec<Pointer> {
            view.positions()
                .into_iter()
                .map(|position| view.aligned.offset(position.wrapping_mul(size as i64)))
                .collect()
        };
        let (sources, targets) = (pointers(from), pointers(to));
        if from.shares_allocation(to) && sources != targets {
            let mut read: Vec<u64> = sources.iter().map(|pointer| pointer.address).collect();
            read.sort_unstable();
            let overlaps = |target: &Pointer| {
                let next = read.partition_point(|&start| start.saturating_add(size) <= target.address);
                read.get(next).is_some_and(|&start| start < target.address.saturating_add(size))
            };
            if targets.iter().any(overlaps) {
                return undefined(Undefined::OverlappingViews);
            }
        }
        sources.into_iter().zip(targets).try_for_each(|(from, to)| self.state.memory.copy(from, to, size))
    }
}

fn ensure_same_shape(from: &[i64], to: &[i64]) -> Result<()> {
    if from == to { Ok(()) } else { undefined(Undefined::CopyShapesDiffer { from: from.into(), to: to.into() }) }
}

/// Loads from the op's first operand.
pub(in crate::dialects) fn load(m: &mut Machine, op: &Op, indices: &[i64]) -> Result<()> {
    let [memref] = operands(op)?;
    let ty = m.result_type(op)?;
    let pointer = m.address(&*m.view(memref)?, indices, ty, false)?;
    ensure_aligned(pointer, alignment(op))?;
    let value = m.state.memory.load(pointer, ty)?;
    m.define(op, value)
}

/// Stores the op's first operand to its second.
pub(in crate::dialects) fn store(m: &mut Machine, op: &Op, indices: &[i64]) -> Result<()> {
    let [value, memref] = operands(op)?;
    let ty = m.type_of(value);
    let value = m.value(value)?.clone();
    let pointer = m.address(&*m.view(memref)?, indices, ty, true)?;
    ensure_aligned(pointer, alignment(op))?;
    m.state.memory.store(pointer, ty, &value)
}

fn copy(m: &mut Machine, op: &Op) -> Result<()> {
    let [from, to] = operands(op)?;
    m.copy_view(&*m.view(from)?, &*m.view(to)?, extent(m.type_of(from).element())?.stride())
}
