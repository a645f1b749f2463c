//! Views of buffers in any strided layout, and the ops that relabel them.

use super::buffers::is_memref;
use super::slices::with_slice;
use crate::builder::Builder;
use crate::pool::Mixed;
use plumb_ir::{AffineMap, Attr, DYNAMIC, Layout, Op, ShapedType, Strided, Type, ValueId};
use plumb_lowering::Target;
use plumb_oracle::{Value, View};
use std::rc::Rc;

pub(super) fn strided_type(shape: Vec<i64>, element: &Type, strides: Vec<i64>, offset: i64) -> Type {
    Type::memref(shape, element.clone(), Layout::Strided(Strided { strides, offset }))
}

/// The type that says nothing of a tensor or a memref but its rank and its elements.
pub(super) fn erased(ty: &Type) -> Type {
    let dynamic = vec![DYNAMIC; ty.shape().map_or(0, <[i64]>::len)];
    match ty {
        Type::Tensor(_) => Type::tensor(dynamic, ty.element().clone()),
        Type::MemRef(_) => strided_type(dynamic.clone(), ty.element(), dynamic, DYNAMIC),
        _ => ty.clone(),
    }
}

pub(super) fn has_identity_layout(ty: &Type) -> bool {
    is_memref(ty) && ty.shaped().is_some_and(|shaped| shaped.layout == Layout::Identity)
}

pub(super) fn unranked(element: &Type) -> Rc<ShapedType> {
    Rc::new(ShapedType { shape: None, element: element.clone(), layout: Layout::Identity, space: None })
}

impl Builder<'_> {
    /// Strides that may be permuted, padded and reversed, an offset, and the last position that they reach.
    pub(super) fn layout(&mut self, shape: &[i64]) -> (Vec<i64>, i64, i64) {
        let order = if self.one_in(2) { self.permutation(shape.len()) } else { (0..shape.len()).rev().collect() };
        let mut strides = vec![0; shape.len()];
        let mut offset = self.one_of(&[0, 0, 1, 3]);
        let mut last = offset;
        let mut stride = self.one_of(&[1, 1, 1, 2]);
        for dim in order {
            let span = (shape[dim] - 1).max(0) * stride;
            let reversed = self.one_in(3);
            strides[dim] = if reversed { -stride } else { stride };
            if reversed {
                offset += span;
            }
            last += span;
            stride = stride * shape[dim].max(1) + self.one_of(&[0, 0, 0, 1]);
        }
        // The conversion to SPIR-V refuses a view that only runs backwards, unless its buffer has room before it.
        let only_runs_backwards = strides.iter().max().is_some_and(|&greatest| greatest < 0);
        let room = if self.target() == Target::Spirv && only_runs_backwards { 2 } else { 0 };
        (strides, offset + room, last + room)
    }

    /// A writable view of this shape in any layout, in a new buffer or an old one.
    pub(super) fn strided_view(&mut self, shape: &[i64], element: &Type) -> Option<ValueId> {
        let (strides, offset, last) = self.layout(shape);
        let holds = |view: &View| view.sizes.iter().product::<i64>() > last;
        let existing = self.pick(|b, base, ty| {
            has_identity_layout(ty) && ty.element() == element && b.is_writable(base) && b.views(base).all(holds)
        });
        let base = if let Some(base) = existing { base } else { self.buffer(&[last + 1], element)? };
        let [offset, sizes, strides] = [&[offset], shape, &strides].map(|numbers| self.all_mixed(numbers));
        self.reinterpreted(base, [offset, sizes, strides])
    }

    pub(super) fn reinterpreted(&mut self, base: ValueId, slice: [Vec<Mixed>; 3]) -> Option<ValueId> {
        let [offset, sizes, strides] = slice.each_ref().map(|entries| Mixed::statics(entries));
        let ty = strided_type(sizes, self.ty(base).element(), strides, offset[0]);
        let view = self.emit(with_slice(Op::new("memref.reinterpret_cast"), &[base], &slice), ty)?;
        Some(self.share(view))
    }

    /// A type that is true of a tensor or a memref on every lane, and has some of its numbers static.
    pub(super) fn true_type(&mut self, value: ValueId) -> Type {
        let ty = self.ty(value);
        let odds = self.one_of(&[1, 2, 4]);
        // A number may be static only if it is the same on every lane.
        let mut number = |read: &dyn Fn(&Value) -> i64| match self.uniform(value, read) {
            Some(number) if self.one_in(odds) => number,
            _ => DYNAMIC,
        };
        let dims = 0..ty.shape().map_or(0, <[i64]>::len);
        let shape = dims.clone().map(|dim| number(&|fact| crate::pool::sizes_of(fact)[dim])).collect();
        if !is_memref(&ty) {
            return Type::tensor(shape, ty.element().clone());
        }
        // A program may not rely on the stride of a dimension of size 1, nor on the layout of an empty view.
        let of_view = |fact: &Value, read: &dyn Fn(&View) -> i64| match fact {
            Value::MemRef(view) if !view.is_empty() => read(view),
            _ => DYNAMIC,
        };
        let stride = |view: &View, dim: usize| if view.sizes[dim] > 1 { view.strides[dim] } else { DYNAMIC };
        let strides = dims.map(|dim| number(&|fact| of_view(fact, &|view| stride(view, dim)))).collect();
        let offset = number(&|fact| of_view(fact, &|view| view.offset));
        strided_type(shape, ty.element(), strides, offset)
    }

    /// Writes an op that makes a new tensor or memref, and offers it.
    pub(super) fn derive(&mut self, op: Op, ty: Type) -> Option<()> {
        let result = self.emit(op, ty)?;
        self.offer(result);
        Some(())
    }
}

pub(super) fn reinterpret(b: &mut Builder) -> Option<()> {
    let shape = b.shape();
    let element = match b.pick(|_, _, ty| has_identity_layout(ty)) {
        Some(base) => b.ty(base).element().clone(),
        None => b.scalar_type(),
    };
    let view = b.strided_view(&shape, &element)?;
    b.unused.insert(view);
    Some(())
}

pub(super) fn transpose(b: &mut Builder) -> Option<()> {
    let source = b.memref_where(|b, memref| b.least_sizes(memref).len() > 1 && b.sliceable(memref).is_some())?;
    let ty = b.ty(source);
    let (shape, layout) = (ty.shape()?, ty.shaped()?.strided()?);
    let order = b.permutation(shape.len());
    let permuted = |numbers: &[i64]| order.iter().map(|&dim| numbers[dim]).collect();
    let op = Op::new("memref.transpose")
        .with_operands(&[source])
        .with("permutation", Attr::Map(Rc::new(AffineMap::permutation(&order))));
    b.derive(op, strided_type(permuted(shape), ty.element(), permuted(&layout.strides), layout.offset))
}

pub(super) fn cast(b: &mut Builder) -> Option<()> {
    let source = b.memref()?;
    let ty = b.true_type(source);
    b.derive(Op::new("memref.cast").with_operands(&[source]), ty)
}

pub(super) fn through_unranked(b: &mut Builder) -> Option<()> {
    let source = b.memref()?;
    let hidden = b.cast(source, &Type::MemRef(unranked(b.ty(source).element())))?;
    let rank = b.least_sizes(source).len();
    let query = if rank > 0 && b.one_in(2) {
        b.dim(hidden, rank - 1)?
    } else {
        b.emit(Op::new("memref.rank").with_operands(&[hidden]), Type::Index)?
    };
    b.offer(query);
    let ty = b.true_type(source);
    b.derive(Op::new("memref.cast").with_operands(&[hidden]), ty)
}

/// Takes a view apart, and either shows one of its numbers or puts it together again.
pub(super) fn metadata(b: &mut Builder) -> Option<()> {
    let source = b.memref_where(Builder::has_elements)?;
    let sizes = b.least_sizes(source);
    let rank = sizes.len();
    // The results are the base buffer, the offset, the sizes and the strides.
    let mut types = vec![Type::Index; 2 + 2 * rank];
    types[0] = Type::memref(Vec::new(), b.ty(source).element().clone(), Layout::Identity);
    let parts = b.emit_all(Op::new("memref.extract_strided_metadata").with_operands(&[source]), &types)?;
    let (base, offset) = (parts[0], parts[1]);
    let (size_values, stride_values) = parts[2..].split_at(rank);
    if b.one_in(2) {
        let order = b.permutation(rank);
        let permuted = |values: &[ValueId]| order.iter().map(|&dim| Mixed::Dynamic(values[dim])).collect();
        let slice = [vec![Mixed::Dynamic(offset)], permuted(size_values), permuted(stride_values)];
        let view = b.reinterpreted(base, slice)?;
        b.unused.insert(view);
    } else {
        let mut numbers = vec![offset];
        numbers.extend(size_values);
        // A program may not rely on the stride of a dimension of size 1.
        numbers.extend((0..rank).filter(|&dim| sizes[dim] > 1).map(|dim| stride_values[dim]));
        let shown = b.one_of(&numbers);
        b.offer(shown);
    }
    Some(())
}

/// A `memref.view` of part of a buffer of bytes as wider integers.
pub(super) fn byte_view(b: &mut Builder) -> Option<()> {
    let shape = b.shape();
    let element_bytes = b.one_of(&[4, 1, 2, 8]);
    let shift = element_bytes * b.between(0..=3);
    let length = shift + element_bytes * shape.iter().product::<i64>();
    let bytes = b.global(&[length], &Type::int(8), false, Some(16))?;
    let sizes = b.all_mixed(&shape);
    let shift = b.index(shift);
    let op = Op::new("memref.view").with_operands(&[b.share(bytes), shift]).with_operands(&Mixed::operands(&sizes));
    b.derive(op, Type::memref(Mixed::statics(&sizes), Type::int(8 * element_bytes as u32), Layout::Identity))
}

impl Builder<'_> {
    /// Another shape of one or two dimensions with as many elements, and that shape with some sizes made dynamic.
    pub(super) fn other_shape(&mut self, value: ValueId) -> Option<(Vec<i64>, Vec<i64>)> {
        let count: i64 = self.uniform_sizes(value)?.iter().product();
        let factors: Vec<i64> = (1..=count.max(1)).filter(|factor| count % factor == 0).collect();
        let factor = self.one_of(&factors);
        let shape = if self.one_in(3) { vec![count] } else { vec![factor, count / factor] };
        let claimed = shape.iter().map(|&size| if self.one_in(2) { DYNAMIC } else { size }).collect();
        Some((shape, claimed))
    }
}

pub(super) fn reshape(b: &mut Builder) -> Option<()> {
    let source = b.memref_where(|b, memref| has_identity_layout(b.module.type_of(memref)))?;
    let (shape, claimed) = b.other_shape(source)?;
    let sizes = b.allocate("memref.alloca", &[Mixed::Static(shape.len() as i64)], &Type::Index)?;
    for (dim, &size) in shape.iter().enumerate() {
        let size = b.index(size);
        let dim = b.index(dim as i64);
        b.write(size, sizes, &[dim])?;
    }
    let result = Type::memref(claimed, b.ty(source).element().clone(), Layout::Identity);
    b.derive(Op::new("memref.reshape").with_operands(&[source, sizes]), result)
}

/// The same view again, through a `memref.assume_alignment` or a `memref.memory_space_cast` that changes nothing.
pub(super) fn annotate(b: &mut Builder) -> Option<()> {
    let source = b.memref_where(Builder::has_elements)?;
    let ty = b.ty(source);
    // The documentation speaks of the buffer, and the lowering of the first element, so both are aligned.
    let alignment = |view: &View| [0, view.offset].map(|position| b.sandbox.alignment(view, position, ty.element()));
    let alignment = b.views(source).flat_map(alignment).min()?;
    let op = if b.one_in(4) {
        Op::new("memref.memory_space_cast")
    } else {
        Op::new("memref.assume_alignment").with("alignment", Attr::int(alignment.into(), Type::I32))
    };
    b.derive(op.with_operands(&[source]), ty)
}
