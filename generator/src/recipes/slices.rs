//! Slicing, expanding and collapsing, for tensors and memrefs alike.

use super::buffers::is_memref;
use super::views::{has_identity_layout, strided_type};
use crate::Lacking;
use crate::builder::Builder;
use crate::config::MAX_RANK;
use crate::pool::{Mixed, sizes_of};
use plumb_ir::{Attr, DYNAMIC, Layout, Op, Strided, Type, ValueId};

/// Offsets, sizes and strides.
pub(super) type Slice = [Vec<Mixed>; 3];

/// The positions of the three lists in a [`Slice`].
pub(super) const OFFSETS: usize = 0;
pub(super) const SIZES: usize = 1;
pub(super) const STRIDES: usize = 2;

/// The op with a slice's attributes and operands. Each of `leading` comes before those, in a segment of its own.
pub(super) fn with_slice(mut op: Op, leading: &[ValueId], slice: &Slice) -> Op {
    for (name, entries) in ["static_offsets", "static_sizes", "static_strides"].into_iter().zip(slice) {
        op = op.with(name, Attr::i64s(&Mixed::statics(entries)));
    }
    let dynamic = slice.each_ref().map(|entries| Mixed::operands(entries));
    let segments: Vec<&[ValueId]> = leading.chunks(1).chain(dynamic.iter().map(Vec::as_slice)).collect();
    op.with_segments(&segments)
}

/// The slice that takes every element of a value with these sizes.
pub(super) fn whole(sizes: Vec<Mixed>) -> Slice {
    [vec![Mixed::Static(0); sizes.len()], sizes.clone(), vec![Mixed::Static(1); sizes.len()]]
}

/// As MLIR infers types: a product with zero is zero even if the other factor is dynamic.
fn times(lhs: i64, rhs: i64) -> i64 {
    if lhs == 0 || rhs == 0 { 0 } else { Strided::mul(lhs, rhs) }
}

/// Whether a subview drops one unit dimension and keeps another, with no static outer stride to say which is which.
fn is_ambiguous(sizes: &[i64], strides: &[i64], kept: &[usize]) -> bool {
    let outer_strides_are_dynamic = strides.iter().rev().skip(1).all(|&stride| stride == DYNAMIC);
    outer_strides_are_dynamic && kept.len() < sizes.len() && kept.iter().any(|&dim| sizes[dim] == 1)
}

impl Builder<'_> {
    /// A slice that is in bounds on every lane.
    fn slice(&mut self, source: ValueId) -> Option<Slice> {
        let mut slice = Slice::default();
        let shape = self.ty(source).shape()?.to_vec();
        for (dim, least) in self.least_sizes(source).into_iter().enumerate() {
            let entries = if least == 0 || self.one_in(4) {
                let size =
                    if shape[dim] == DYNAMIC { Mixed::Dynamic(self.dim(source, dim)?) } else { self.mixed(least) };
                [Mixed::Static(0), size, Mixed::Static(1)]
            } else {
                self.part_of_dimension(least)
            };
            for (list, entry) in slice.iter_mut().zip(entries) {
                list.push(entry);
            }
        }
        Some(slice)
    }

    /// An offset, a size and a stride that stay within a dimension of `extent` elements. The stride may be negative.
    fn part_of_dimension(&mut self, extent: i64) -> [Mixed; 3] {
        let step = self.one_of(&[1, 1, 1, 2, 3]);
        let greatest_size = (extent - 1) / step + 1;
        let size = if self.one_in(24) && !self.is_model() { 0 } else { self.between(1..=greatest_size) };
        let span = (size - 1).max(0) * step;
        // The verifier wants the last element in bounds even where there is none, so an empty slice is not reversed.
        let reversed = size > 0 && self.one_in(3);
        let offsets = if reversed { span..=extent - 1 } else { 0..=extent - 1 - span };
        let offset =
            if self.one_in(3) { Mixed::Dynamic(self.index_in(offsets)) } else { Mixed::Static(self.between(offsets)) };
        [offset, self.mixed(size), self.mixed(if reversed { -step } else { step })]
    }

    /// The dimensions that a slice keeps. Of those of static size 1 it drops the first few, as the verifier assumes.
    fn kept(&mut self, slice: &Slice) -> Vec<usize> {
        let sizes = Mixed::statics(&slice[SIZES]);
        let kept_from = if self.one_in(5) { self.one_of(&[sizes.len(), sizes.len() / 2]) } else { 0 };
        (0..sizes.len()).filter(|&dim| sizes[dim] != 1 || dim >= kept_from).collect()
    }

    /// The value, unless it has a static size of 0. The verifier takes every offset into that to be out of bounds.
    pub(super) fn sliceable(&self, value: ValueId) -> Option<ValueId> {
        (!self.ty(value).shape()?.contains(&0)).then_some(value)
    }

    /// A `memref.subview` or a `tensor.extract_slice` that keeps these dimensions.
    pub(super) fn sliced(&mut self, source: ValueId, slice: &Slice, kept: &[usize]) -> Option<ValueId> {
        let ty = self.ty(self.sliceable(source)?);
        let [offsets, sizes, steps] = slice.each_ref().map(|entries| Mixed::statics(entries));
        let shape = kept.iter().map(|&dim| sizes[dim]).collect();
        if !is_memref(&ty) {
            let op = with_slice(Op::new("tensor.extract_slice"), &[source], slice);
            return self.emit(op, Type::tensor(shape, ty.element().clone()));
        }
        let Strided { strides, mut offset } = ty.shaped()?.strided()?;
        for (&index, &stride) in offsets.iter().zip(&strides) {
            let term = times(index, stride);
            offset = if offset == DYNAMIC || term == DYNAMIC { DYNAMIC } else { offset + term };
        }
        let strides: Vec<i64> = strides.iter().zip(&steps).map(|(&stride, &step)| times(stride, step)).collect();
        if self.lacking.has("memref.subview", Lacking::DROPPING_THE_OUTER) && is_ambiguous(&sizes, &strides, kept) {
            return None;
        }
        let strides = kept.iter().map(|&dim| strides[dim]).collect();
        let op = with_slice(Op::new("memref.subview"), &[source], slice);
        self.emit(op, strided_type(shape, ty.element(), strides, offset))
    }

    pub(super) fn any_slice(&mut self, source: ValueId) -> Option<ValueId> {
        let slice = self.slice(source)?;
        let kept = self.kept(&slice);
        self.sliced(source, &slice, &kept)
    }

    /// A slice with strides of 1, as most patterns need.
    pub(super) fn plain_slice(&mut self, source: ValueId) -> Option<ValueId> {
        let sizes = self.least_sizes(source);
        if sizes.contains(&0) {
            return None;
        }
        let mut slice = [Vec::new(), Vec::new(), vec![Mixed::Static(1); sizes.len()]];
        for whole in sizes.iter().copied() {
            let size = if self.one_in(2) { whole } else { self.between(1..=whole) };
            let offset = if self.one_in(2) { 0 } else { self.between(0..=whole - size) };
            slice[OFFSETS].push(if self.one_in(2) { self.mixed(offset) } else { Mixed::Static(offset) });
            slice[SIZES].push(if self.one_in(2) { self.mixed(size) } else { Mixed::Static(size) });
        }
        let kept = self.kept(&slice);
        self.sliced(source, &slice, &kept)
    }

    fn offer_slice(&mut self, source: ValueId) -> Option<()> {
        let result = self.any_slice(source)?;
        self.offer(result);
        Some(())
    }

    /// Splits any dimension in two, or gives a value of rank 0 one dimension.
    pub(super) fn expand(&mut self, source: ValueId) -> Option<ValueId> {
        let rank = self.ty(source).shape()?.len();
        if rank >= MAX_RANK {
            return None;
        }
        let dim = self.below(rank);
        let size = self.uniform(source, |fact| sizes_of(fact).get(dim).copied().unwrap_or(1));
        let factors: Vec<i64> =
            (1..=6).filter(|factor| *factor == 1 || size.is_some_and(|size| size % factor == 0)).collect();
        let factor = self.one_of(&factors);
        let side = self.below(2);
        self.expanded(source, dim, factor, side)
    }

    /// Splits a dimension by a factor of its size, which becomes the outer part on side 0 and the inner one on side 1.
    pub(super) fn expanded(&mut self, source: ValueId, dim: usize, factor: i64, side: usize) -> Option<ValueId> {
        let ty = self.ty(source);
        let mut sizes = self.sizes(source)?;
        let rank = sizes.len();
        let mut layout = ty.shaped()?.strided()?;
        if rank == 0 {
            sizes = vec![Mixed::Static(1)];
            layout.strides = vec![1];
        } else {
            let size = self.uniform(source, |fact| sizes_of(fact)[dim]);
            let rest = match (sizes[dim], size) {
                (Mixed::Static(size), _) => Mixed::Static(size / factor),
                (Mixed::Dynamic(_), Some(size)) if factor > 1 => Mixed::Dynamic(self.index(size / factor)),
                (same, _) => same,
            };
            let mut pair = [rest; 2];
            pair[side] = Mixed::Static(factor);
            layout.strides.insert(dim, times(layout.strides[dim], Mixed::statics(&pair)[1]));
            sizes.splice(dim..=dim, pair);
        }
        let name = if is_memref(&ty) { "memref.expand_shape" } else { "tensor.expand_shape" };
        let shape = Mixed::statics(&sizes);
        let op = Op::new(name)
            .with_operands(&[source])
            .with_operands(&Mixed::operands(&sizes))
            .with("static_output_shape", Attr::i64s(&shape));
        self.emit(op.with("reassociation", pairing(rank, dim)), relaid(&ty, shape, layout)?)
    }

    /// Merges two neighbouring dimensions that are contiguous, or drops the only one if its size is 1.
    pub(super) fn collapse(&mut self, source: ValueId) -> Option<ValueId> {
        let dim = self.below(self.ty(source).shape()?.len().saturating_sub(1));
        self.collapsed(source, dim)
    }

    /// Merges a dimension with the next.
    pub(super) fn collapsed(&mut self, source: ValueId, dim: usize) -> Option<ValueId> {
        let ty = self.ty(source);
        let mut shape = ty.shape()?.to_vec();
        let mut layout = ty.shaped()?.strided()?;
        if shape == [1] {
            shape.clear();
            layout.strides.clear();
        } else {
            let (outer, inner) = (*shape.get(dim)?, *shape.get(dim + 1)?);
            let contiguous =
                |view: &plumb_oracle::View| view.strides[dim] == view.strides[dim + 1] * view.sizes[dim + 1];
            if outer != 1 && inner != 1 && !has_identity_layout(&ty) && !self.views(source).all(contiguous) {
                return None;
            }
            let stride = match inner {
                DYNAMIC => DYNAMIC,
                1 => layout.strides[dim],
                _ => layout.strides[dim + 1],
            };
            layout.strides.splice(dim..=dim + 1, [stride]);
            shape.splice(dim..=dim + 1, [Strided::mul(outer, inner)]);
        }
        let name = if is_memref(&ty) { "memref.collapse_shape" } else { "tensor.collapse_shape" };
        let op = Op::new(name).with_operands(&[source]);
        self.emit(op.with("reassociation", pairing(shape.len(), dim)), relaid(&ty, shape, layout)?)
    }
}

/// The reassociation of `rank` groups in which only group `pair` has two dimensions.
fn pairing(rank: usize, pair: usize) -> Attr {
    let group = |position: usize| {
        let first = if position > pair { position + 1 } else { position };
        let last = if position == pair { first + 1 } else { first };
        Attr::Array((first..=last).map(|dim| Attr::i64(dim as i64)).collect())
    };
    Attr::Array((0..rank).map(group).collect())
}

/// The type of a reshaped value. `None` where an empty dimension would leave a stride of zero, which no type may have.
fn relaid(source: &Type, shape: Vec<i64>, layout: Strided) -> Option<Type> {
    let element = source.element().clone();
    match source {
        Type::Tensor(_) => Some(Type::tensor(shape, element)),
        // MLIR takes a strided layout for the identity if its map is the identity, which needs rank 1.
        _ if has_identity_layout(source)
            || source.shaped()?.strided().is_some_and(|own| own.offset == 0 && own.strides == [1]) =>
        {
            Some(Type::memref(shape, element, Layout::Identity))
        }
        _ => (!layout.strides.contains(&0)).then(|| Type::memref(shape, element, Layout::Strided(layout))),
    }
}

pub(super) fn subview(b: &mut Builder) -> Option<()> {
    let source = b.memref_where(|b, memref| !b.least_sizes(memref).is_empty())?;
    b.offer_slice(source)
}

pub(super) fn extract_slice(b: &mut Builder) -> Option<()> {
    let source = b.tensor_where(|b, tensor| !b.least_sizes(tensor).is_empty())?;
    b.offer_slice(source)
}

/// Inserts a slice of the destination itself, as tiling does, or a new tensor.
pub(super) fn insert_slice(b: &mut Builder) -> Option<()> {
    let dest = b.tensor_where(|b, tensor| !b.least_sizes(tensor).is_empty())?;
    let ty = b.ty(dest);
    let mut slice = b.slice(b.sliceable(dest)?)?;
    let kept = b.kept(&slice);
    let source = if b.one_in(2) {
        let extracted = b.sliced(dest, &slice, &kept)?;
        b.share(extracted);
        b.updated(extracted).unwrap_or(extracted)
    } else {
        let sizes: Vec<Mixed> = kept.iter().map(|&dim| slice[SIZES][dim]).collect();
        b.tensor_of(&sizes, ty.element())?
    };
    // Sometimes it is inserted into the same elements, but reversed along one dimension.
    let dim = b.below(slice[SIZES].len());
    if let [Mixed::Static(offset), Mixed::Static(size @ 1..), Mixed::Static(step)] =
        slice.each_ref().map(|entries| entries[dim])
        && b.one_in(4)
    {
        slice[OFFSETS][dim] = Mixed::Static(offset + (size - 1) * step);
        slice[STRIDES][dim] = Mixed::Static(-step);
    }
    b.derive(with_slice(Op::new("tensor.insert_slice"), &[source, dest], &slice), ty)
}

pub(super) fn expand_memref(b: &mut Builder) -> Option<()> {
    let source = b.memref()?;
    let result = b.expand(source)?;
    b.offer(result);
    Some(())
}

pub(super) fn collapse_memref(b: &mut Builder) -> Option<()> {
    let source = b.memref()?;
    let result = b.collapse(source)?;
    b.offer(result);
    Some(())
}

pub(super) fn expand_tensor(b: &mut Builder) -> Option<()> {
    let source = b.tensor()?;
    let result = b.expand(source)?;
    b.offer(result);
    Some(())
}

pub(super) fn collapse_tensor(b: &mut Builder) -> Option<()> {
    let source = b.tensor()?;
    let result = b.collapse(source)?;
    b.offer(result);
    Some(())
}
