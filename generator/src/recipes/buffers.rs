//! Buffers, and reading and writing through memrefs.

use crate::builder::Builder;
use crate::pool::Mixed;
use plumb_ir::{Attr, Dense, Layout, Op, Type, ValueId};
use plumb_oracle::{Int, View};
use std::rc::Rc;

pub(super) fn is_memref(ty: &Type) -> bool {
    matches!(ty, Type::MemRef(_))
}

impl Builder<'_> {
    /// A constant of this shape. Its elements mostly differ, so that reading the wrong one shows.
    pub(super) fn dense(&mut self, shape: &[i64], element: &Type) -> Attr {
        let count = shape.iter().product::<i64>() as u128;
        let first = self.bits(element);
        let width = element.width().unwrap_or(64);
        let elements = match (self.below(8), element) {
            // A splat has one element, unless the shape is empty.
            (0, _) => vec![first; count.min(1) as usize],
            (1 | 2, _) if count <= 8 => (0..count).map(|_| self.bits(element)).collect(),
            // The others are arithmetic progressions, which take one draw however long they are.
            (_, Type::Float(kind)) => (0..count).map(|n| kind.encode(n as f64 * 1.5 - (first % 7) as f64)).collect(),
            _ => (0..count).map(|n| Int::new(first.wrapping_add(3 * n), width).unsigned()).collect(),
        };
        Attr::Dense(Rc::new(Dense { ty: Type::tensor(shape.to_vec(), element.clone()), elements }))
    }

    /// The op, sometimes with an `alignment` for the buffer that it makes.
    fn maybe_aligned(&mut self, op: Op) -> Op {
        if self.one_in(3) { op.with("alignment", Attr::i64(self.one_of(&[16, 32, 64, 256]))) } else { op }
    }

    /// A new global with known contents. The compiler cannot see those of one that is not constant.
    pub(super) fn global(
        &mut self,
        shape: &[i64],
        element: &Type,
        constant: bool,
        alignment: Option<i64>,
    ) -> Option<ValueId> {
        let Attr::Dense(contents) = self.dense(shape, element) else { return None };
        self.global_of(Rc::unwrap_or_clone(contents), constant, alignment)
    }

    pub(super) fn global_of(&mut self, contents: Dense, constant: bool, alignment: Option<i64>) -> Option<ValueId> {
        let ty = Type::memref(contents.ty.shape()?.to_vec(), contents.ty.element().clone(), Layout::Identity);
        let name = self.symbol("g");
        let mut global = Op::new("memref.global")
            .with("sym_name", Attr::string(&name))
            .with("type", Attr::Type(ty.clone()))
            .with("initial_value", Attr::Dense(Rc::new(contents)))
            .with("sym_visibility", Attr::string("private"));
        global = if let Some(bytes) = alignment {
            global.with("alignment", Attr::i64(bytes))
        } else {
            self.maybe_aligned(global)
        };
        if constant {
            global = global.with("constant", Attr::Unit);
        }
        let global = self.detached(global, &[]);
        self.module.body_mut().push(global);
        self.emit(Op::new("memref.get_global").with("name", Attr::Symbol(name.into())), ty)
    }

    /// A buffer that is not initialized.
    pub(super) fn allocate(&mut self, name: &str, sizes: &[Mixed], element: &Type) -> Option<ValueId> {
        let op = self.maybe_aligned(Op::new(name).with_segments(&[&Mixed::operands(sizes), &[]]));
        self.emit(op, Type::memref(Mixed::statics(sizes), element.clone(), Layout::Identity))
    }

    /// A buffer that is not initialized, on the stack or on the heap, where the scope owns it.
    fn scratch(&mut self, sizes: &[Mixed], element: &Type) -> Option<ValueId> {
        if self.one_in(2) {
            return self.allocate("memref.alloca", sizes, element);
        }
        let buffer = self.allocate("memref.alloc", sizes, element)?;
        self.scope_mut().owned.push(buffer);
        Some(buffer)
    }

    /// Stores one scalar to every element, in loops.
    pub(super) fn fill(&mut self, buffer: ValueId, sizes: &[Mixed]) -> Option<()> {
        let element = self.scalar(self.ty(buffer).element());
        let store =
            |indices: &[ValueId]| Op::new("memref.store").with_operands(&[element, buffer]).with_operands(indices);
        let nest = self.loop_nest(sizes, |b, indices| vec![b.detached(store(indices), &[])]).pop()?;
        for lane in self.lanes() {
            self.run(&nest, lane)?;
        }
        self.scope_mut().ops.push(nest);
        Some(())
    }

    /// A new contiguous buffer that is initialized and can be written.
    pub(super) fn buffer(&mut self, shape: &[i64], element: &Type) -> Option<ValueId> {
        if self.one_in(2) {
            let global = self.global(shape, element, false, None)?;
            return Some(self.share(global));
        }
        let sizes = self.all_mixed(shape);
        let buffer = self.scratch(&sizes, element)?;
        let count: i64 = shape.iter().product();
        if count <= 3 {
            // With so few elements at most one size is above 1, so `position % size` reaches each of them.
            for position in 0..count {
                let indices: Vec<ValueId> = shape.iter().map(|&size| self.index(position % size)).collect();
                let value = self.scalar(element);
                self.write(value, buffer, &indices)?;
            }
        } else if shape.len() == 1 && !self.scope().flat && self.one_in(4) {
            self.fill(buffer, &sizes)?;
        } else {
            let contents = self.global(shape, element, true, None)?;
            self.emit_all(Op::new("memref.copy").with_operands(&[contents, buffer]), &[])?;
        }
        Some(self.share(buffer))
    }

    /// A memref in scope, or a new one.
    pub(super) fn memref(&mut self) -> Option<ValueId> {
        self.memref_where(|_, _| true)
    }

    pub(super) fn memref_where(&mut self, wanted: impl Fn(&Self, ValueId) -> bool) -> Option<ValueId> {
        self.pick(|b, value, ty| is_memref(ty) && wanted(b, value)).or_else(|| {
            let shape = self.shape();
            let element = self.scalar_type();
            let make =
                |b: &mut Self| if b.one_in(2) { b.strided_view(&shape, &element) } else { b.buffer(&shape, &element) };
            let fresh = if self.in_kernel() { self.kernel_input(&element, make) } else { make(self) };
            fresh.filter(|&fresh| wanted(self, fresh))
        })
    }

    pub(super) fn is_writable(&self, memref: ValueId) -> bool {
        self.views(memref).all(|view| self.sandbox.is_writable(view))
    }

    /// A load or a store, with `nontemporal` and `alignment` absent, at the default, or at a value that is true.
    fn with_access_attributes(&mut self, mut op: Op, memref: ValueId, indices: &[ValueId]) -> Op {
        if self.one_in(4) {
            op = op.with("nontemporal", Attr::int(self.between(0..=1).into(), Type::I1));
        }
        let has_fixed_size = self.kernel.is_none() || *self.ty(memref).element() != Type::Index;
        let known_indices: Option<Vec<_>> = indices.iter().map(|&index| self.ints(index)).collect();
        if let Some(indices) = known_indices
            && self.one_in(4)
            && has_fixed_size
        {
            let greatest = self.alignment_of_access(memref, &indices);
            let alignment = (greatest >> self.one_of(&[0, 0, 1, 3])).max(1);
            op = op.with("alignment", Attr::i64(alignment));
        }
        op
    }

    /// The greatest alignment that an element has on every lane. `indices` has the values of each index, lane by lane.
    fn alignment_of_access(&self, memref: ValueId, indices: &[Vec<i128>]) -> i64 {
        let on_lane = |(lane, view): (usize, &View)| {
            let point: Vec<i64> = indices.iter().map(|values| values[lane] as i64).collect();
            self.sandbox.alignment(view, view.position(&point), self.ty(memref).element())
        };
        self.views(memref).enumerate().map(on_lane).min().unwrap_or(1) as i64
    }

    /// One element of a tensor or a memref.
    pub fn read(&mut self, shaped: ValueId, indices: &[ValueId]) -> Option<ValueId> {
        let ty = self.ty(shaped);
        if !is_memref(&ty) {
            let extract = Op::new("tensor.extract").with_operands(&[shaped]).with_operands(indices);
            return self.emit(extract, ty.element().clone());
        }
        let load = Op::new("memref.load").with_operands(&[shaped]).with_operands(indices);
        let load = self.with_access_attributes(load, shaped, indices);
        let element = self.emit(load, ty.element().clone())?;
        // Outside an exact scope the contents of memory are unknown. But a kernel never writes the memrefs in its pool.
        if !self.scope().exact && !self.in_kernel() {
            self.set_facts(element, self.unknown());
        }
        Some(element)
    }

    pub(super) fn write(&mut self, value: ValueId, memref: ValueId, indices: &[ValueId]) -> Option<()> {
        let store = Op::new("memref.store").with_operands(&[value, memref]).with_operands(indices);
        let store = self.with_access_attributes(store, memref, indices);
        self.emit_all(store, &[])?;
        Some(())
    }
}

pub(super) fn new_buffer(b: &mut Builder) -> Option<()> {
    let shape = if b.one_in(4) { Vec::new() } else { b.shape() };
    let element = b.scalar_type();
    let buffer = if b.one_in(8) {
        let constant = b.global(&shape, &element, true, None)?;
        b.share(constant)
    } else {
        b.buffer(&shape, &element)?
    };
    b.unused.insert(buffer);
    Some(())
}

pub(super) fn load(b: &mut Builder) -> Option<()> {
    let memref = b.memref_where(Builder::has_elements)?;
    let indices = b.indices(memref);
    let element = b.read(memref, &indices)?;
    b.offer(element);
    Some(())
}

pub(super) fn store(b: &mut Builder) -> Option<()> {
    let memref = b.memref_where(|b, memref| b.has_elements(memref) && b.is_writable(memref))?;
    let value = b.scalar(b.ty(memref).element());
    let indices = b.indices(memref);
    b.write(value, memref, &indices)?;
    // The store is observed by reading its element back at the end of this scope, or by observing the memref.
    if b.is_local(memref) || b.one_in(2) {
        b.scope_mut().written.push((memref, indices));
    } else {
        b.unused.insert(memref);
    }
    Some(())
}

fn overlap(from: &View, to: &View) -> bool {
    from.shares_allocation(to) && to.positions().iter().any(|position| from.positions().contains(position))
}

/// Copies to a view of the same shape that does not overlap: one in scope, or one made for it.
pub(super) fn copy(b: &mut Builder) -> Option<()> {
    let source = b.memref()?;
    let ty = b.ty(source);
    let suits = |b: &Builder, target, own: &Type| {
        is_memref(own)
            && own.element() == ty.element()
            && target != source
            && b.is_writable(target)
            && b.views(source).zip(b.views(target)).all(|(from, to)| from.sizes == to.sizes && !overlap(from, to))
    };
    let target = match (b.pick(suits), b.uniform_sizes(source)) {
        (Some(target), _) => target,
        (None, Some(shape)) if b.one_in(2) => {
            b.strided_view(&shape, ty.element()).filter(|&target| suits(b, target, &b.ty(target)))?
        }
        _ => {
            let sizes = b.sizes(source)?;
            let target = b.scratch(&sizes, ty.element())?;
            b.emit_all(Op::new("memref.copy").with_operands(&[source, target]), &[])?;
            b.offer(target);
            return Some(());
        }
    };
    b.emit_all(Op::new("memref.copy").with_operands(&[source, target]), &[])?;
    b.unused.insert(target);
    Some(())
}

/// Shrinks a new buffer, or grows it by one element, which is then written.
pub(super) fn reallocate(b: &mut Builder) -> Option<()> {
    let length = b.between(1..=6);
    let element = b.scalar_type();
    let size = b.mixed(length);
    let contents = b.global(&[length], &element, true, None)?;
    let old = b.allocate("memref.alloc", &[size], &element)?;
    b.emit_all(Op::new("memref.copy").with_operands(&[contents, old]), &[])?;
    let new_length = length + b.between(-1..=1);
    let size = [b.mixed(new_length)];
    let op = b.maybe_aligned(Op::new("memref.realloc").with_operands(&[old]).with_operands(&Mixed::operands(&size)));
    let new = b.emit(op, Type::memref(Mixed::statics(&size), element.clone(), Layout::Identity))?;
    if new_length > length {
        let value = b.scalar(&element);
        let last = b.index(length);
        b.write(value, new, &[last])?;
    }
    b.scope_mut().owned.push(new);
    b.offer(new);
    Some(())
}
