//! Making tensors, and the `tensor` ops other than slices.

use super::slices::{whole, with_slice};
use super::views::unranked;
use crate::builder::{Builder, Domain};
use crate::config::MAX_GROWN_ELEMENTS;
use crate::pool::{Mixed, sizes_of};
use plumb_ir::{Attr, Block, DYNAMIC, FloatKind, Op, Region, Type, ValueId};

pub(super) fn is_tensor(ty: &Type) -> bool {
    matches!(ty, Type::Tensor(_))
}

/// How a tensor becomes larger.
#[derive(Clone, Copy, PartialEq)]
enum Growth {
    Pad,
    Concat,
    /// It is inserted into a larger tensor.
    InsertSlice,
    /// A new tensor takes its place.
    Replace,
}

impl Builder<'_> {
    /// A tensor in scope, or a new one.
    pub(super) fn tensor(&mut self) -> Option<ValueId> {
        self.tensor_where(|_, _| true)
    }

    pub(super) fn tensor_where(&mut self, wanted: impl Fn(&Self, ValueId) -> bool) -> Option<ValueId> {
        self.pick(|b, value, ty| is_tensor(ty) && wanted(b, value))
            .or_else(|| self.fresh_tensor().filter(|&fresh| wanted(self, fresh)))
    }

    pub(super) fn fresh_tensor(&mut self) -> Option<ValueId> {
        let shape = self.shape();
        let element = self.scalar_type();
        let sizes =
            if self.one_in(3) { self.all_mixed(&shape) } else { shape.into_iter().map(Mixed::Static).collect() };
        // A constant that `@main` makes reaches this function as an argument.
        let is_argument = Mixed::operands(&sizes).is_empty() && self.one_in(3) && self.scopes.len() > 1;
        if is_argument {
            return self.in_main(|b| {
                let tensor = b.dense_tensor(&Mixed::statics(&sizes), &element)?;
                Some(b.share(tensor))
            });
        }
        let tensor = self.tensor_of(&sizes, &element)?;
        Some(self.share(tensor))
    }

    fn dense_tensor(&mut self, shape: &[i64], element: &Type) -> Option<ValueId> {
        let constant = Op::new("arith.constant").with("value", self.dense(shape, element));
        self.emit(constant, Type::tensor(shape.to_vec(), element.clone()))
    }

    /// A new tensor of these sizes, with every element initialized.
    pub(super) fn tensor_of(&mut self, sizes: &[Mixed], element: &Type) -> Option<ValueId> {
        let shape = Mixed::statics(sizes);
        let dynamic = Mixed::operands(sizes);
        let ty = Type::tensor(shape.clone(), element.clone());
        let static_count = dynamic.is_empty().then(|| shape.iter().product::<i64>());
        // `tensor.splat` and `tensor.generate` are lowered to loops, which a flat scope cannot hold.
        let op = match (self.below(4), static_count) {
            (0 | 1, Some(count @ 1..=4)) => {
                let elements: Vec<ValueId> = (0..count).map(|_| self.scalar(element)).collect();
                Op::new("tensor.from_elements").with_operands(&elements)
            }
            (choice, Some(_)) if choice < 3 || self.scope().flat => return self.dense_tensor(&shape, element),
            _ if self.scope().flat => return None,
            _ if self.one_in(2) => {
                Op::new("tensor.splat").with_operands(&[self.scalar(element)]).with_operands(&dynamic)
            }
            _ => {
                let region = self.element_region(shape.len(), element, true);
                Op::new("tensor.generate").with_operands(&dynamic).with_regions(vec![region])
            }
        };
        self.emit(op, ty)
    }

    /// The region of a `tensor.generate` or a `tensor.pad`: a scalar from outside, perhaps combined with an index.
    fn element_region(&mut self, rank: usize, element: &Type, varies: bool) -> Region {
        let outer = self.scalar(element);
        self.open(self.lanes().collect(), false);
        let arguments: Vec<ValueId> = (0..rank).map(|_| self.new_value(Type::Index, self.unknown())).collect();
        let dim = self.below(rank);
        let mut value = outer;
        if varies
            && let Some(&index) = arguments.get(dim)
            && let Some(term) = self.coerce(index, element)
        {
            value = self.combine(outer, term).unwrap_or(outer);
        }
        self.assume(Op::new("tensor.yield").with_operands(&[value]), &[], Vec::new());
        Block { arguments, ops: self.close() }.into()
    }

    /// The tensor with one element replaced. Models seldom do that, and their compilers often refuse it.
    pub(super) fn updated(&mut self, tensor: ValueId) -> Option<ValueId> {
        if self.is_model() && !self.one_in(12) {
            return None;
        }
        if !self.has_elements(tensor) {
            return None;
        }
        let ty = self.ty(tensor);
        let element = self.scalar(ty.element());
        let indices = self.indices(tensor);
        self.emit(Op::new("tensor.insert").with_operands(&[element, tensor]).with_operands(&indices), ty)
    }

    pub(super) fn padded(&mut self, source: ValueId, low: &[Mixed], high: &[Mixed]) -> Option<ValueId> {
        let ty = self.ty(source);
        let [static_low, static_high] = [low, high].map(Mixed::statics);
        let sum = |(dim, &size): (usize, &i64)| {
            let terms = [size, static_low[dim], static_high[dim]];
            if terms.contains(&DYNAMIC) { DYNAMIC } else { terms.iter().sum() }
        };
        let result = Type::tensor(ty.shape()?.iter().enumerate().map(sum).collect(), ty.element().clone());
        let varies = self.one_in(4) && !self.is_model();
        let mut op = Op::new("tensor.pad").with_segments(&[&[source], &Mixed::operands(low), &Mixed::operands(high)]);
        op = op.with("static_low", Attr::i64s(&static_low)).with("static_high", Attr::i64s(&static_high));
        op = op.with_regions(vec![self.element_region(low.len(), ty.element(), varies)]);
        let op = if self.one_in(4) { op.with("nofold", Attr::Unit) } else { op };
        self.emit(op, result)
    }

    /// The tensor with `extra` more elements along one dimension, by one of several ops.
    pub(super) fn grown(&mut self, source: ValueId, dim: usize, extra: i64) -> Option<ValueId> {
        let ty = self.ty(source);
        let way = self.one_of(&[Growth::Pad, Growth::Concat, Growth::InsertSlice, Growth::Replace]);
        if way == Growth::Pad {
            let mut low = vec![Mixed::Static(0); ty.shape()?.len()];
            let mut high = low.clone();
            let amount = self.mixed(extra);
            let side = if self.one_in(2) { &mut high } else { &mut low };
            side[dim] = amount;
            return self.padded(source, &low, &high);
        }
        let own = self.sizes(source)?;
        let mut sizes = own.clone();
        sizes[dim] = match own[dim] {
            _ if way == Growth::Concat => Mixed::Static(extra),
            Mixed::Static(size) => Mixed::Static(size + extra),
            Mixed::Dynamic(size) => Mixed::Dynamic(self.plus(size, extra)?),
        };
        let fresh = self.tensor_of(&sizes, ty.element())?;
        match way {
            Growth::Concat => self.concatenated(dim, if extra % 2 == 0 { [fresh, source] } else { [source, fresh] }),
            Growth::InsertSlice if self.sliceable(fresh).is_some() => {
                self.emit(with_slice(Op::new("tensor.insert_slice"), &[source, fresh], &whole(own)), self.ty(fresh))
            }
            _ => Some(fresh),
        }
    }

    pub(super) fn concatenated(&mut self, dim: usize, inputs: [ValueId; 2]) -> Option<ValueId> {
        let [first, second] = inputs.map(|input| self.ty(input));
        let size = |(position, (&a, &b)): (usize, (&i64, &i64))| match (position == dim, a == DYNAMIC || b == DYNAMIC) {
            (true, true) => DYNAMIC,
            (true, false) => a + b,
            // `DYNAMIC` is negative, so this is the static size if either input has one.
            (false, _) => a.max(b),
        };
        let shape = first.shape()?.iter().zip(second.shape()?).enumerate().map(size).collect();
        let ty = Type::tensor(shape, first.element().clone());
        self.emit(Op::new("tensor.concat").with_operands(&inputs).with("dim", Attr::i64(dim as i64)), ty)
    }

    /// Whether it stays small if each dimension grows by `extra`, or only `dim` does.
    pub(super) fn can_grow(&self, value: ValueId, dim: Option<usize>, extra: i64) -> bool {
        let growth = |own: usize| if dim.is_none_or(|dim| dim == own) { extra } else { 0 };
        let grown = |sizes: &[i64]| (0..sizes.len()).map(|own| sizes[own].max(1) + growth(own)).product::<i64>();
        self.facts(value).all(|fact| !sizes_of(fact).is_empty() && grown(sizes_of(fact)) <= MAX_GROWN_ELEMENTS)
    }
}

pub(super) fn new_tensor(b: &mut Builder) -> Option<()> {
    let tensor = b.fresh_tensor()?;
    b.unused.insert(tensor);
    Some(())
}

pub(super) fn extract(b: &mut Builder) -> Option<()> {
    let tensor = b.pick(|b, value, ty| is_tensor(ty) && b.has_elements(value))?;
    let indices = b.indices(tensor);
    let element = b.read(tensor, &indices)?;
    b.offer(element);
    Some(())
}

pub(super) fn insert(b: &mut Builder) -> Option<()> {
    let tensor = b.tensor_where(Builder::has_elements)?;
    let updated = b.updated(tensor)?;
    b.offer(updated);
    // Reading the old tensor afterwards keeps bufferization from writing in place.
    if b.one_in(3) {
        b.unused.insert(tensor);
    }
    Some(())
}

pub(super) fn cast(b: &mut Builder) -> Option<()> {
    let mut source = b.tensor()?;
    let ty = b.true_type(source);
    if b.one_in(8) {
        source = b.cast(source, &Type::Tensor(unranked(ty.element())))?;
    }
    b.derive(Op::new("tensor.cast").with_operands(&[source]), ty)
}

pub(super) fn reshape(b: &mut Builder) -> Option<()> {
    let source = b.tensor()?;
    let (shape, claimed) = b.other_shape(source)?;
    let sizes: Vec<ValueId> = shape.iter().map(|&size| b.index(size)).collect();
    let list = Type::tensor(vec![shape.len() as i64], Type::Index);
    let sizes = b.emit(Op::new("tensor.from_elements").with_operands(&sizes), list)?;
    let result = Type::tensor(claimed, b.ty(source).element().clone());
    b.derive(Op::new("tensor.reshape").with_operands(&[source, sizes]), result)
}

pub(super) fn concat(b: &mut Builder) -> Option<()> {
    let first = b.tensor_where(|b, tensor| b.can_grow(tensor, None, 1))?;
    let ty = b.ty(first);
    let dim = b.below(b.least_sizes(first).len());
    let agree =
        |own: &[i64], other: &[i64]| own.len() == other.len() && (0..own.len()).all(|d| d == dim || own[d] == other[d]);
    let second = b.pick(|b, other, own| {
        is_tensor(own)
            && own.element() == ty.element()
            && b.can_grow(other, None, 1)
            && b.facts(first).zip(b.facts(other)).all(|(own, other)| agree(sizes_of(own), sizes_of(other)))
    })?;
    let result =
        if first == second && !b.one_in(3) { b.grown(first, dim, 2)? } else { b.concatenated(dim, [first, second])? };
    b.offer(result);
    Some(())
}

pub(super) fn pad(b: &mut Builder) -> Option<()> {
    let source = b.tensor_where(|b, tensor| b.can_grow(tensor, None, 4))?;
    let mut draw_padding = || {
        let amounts: Vec<i64> = b.least_sizes(source).iter().map(|_| b.one_of(&[0, 0, 1, 2])).collect();
        b.all_mixed(&amounts)
    };
    let low = draw_padding();
    let high = draw_padding();
    let result = b.padded(source, &low, &high)?;
    b.offer(result);
    Some(())
}

pub(super) fn elementwise(b: &mut Builder) -> Option<()> {
    let lhs = b.tensor()?;
    let same_shape = |b: &Builder, rhs| b.facts(lhs).zip(b.facts(rhs)).all(|(lhs, rhs)| sizes_of(lhs) == sizes_of(rhs));
    let rhs = b.pick(|b, rhs, ty| ty == b.module.type_of(lhs) && same_shape(b, rhs))?;
    // An op on a value and itself is mostly folded away, so it gets a changed copy.
    let rhs = if rhs == lhs && !b.one_in(8) { b.updated(lhs)? } else { rhs };
    let result = b.combine(lhs, rhs)?;
    b.offer(result);
    Some(())
}

/// No pass lowers this op, so a program with one is only judged after its optimizations. That is why it is rare.
pub(super) fn bitcast(b: &mut Builder) -> Option<()> {
    if !b.one_in(16) {
        return None;
    }
    let source = b.tensor()?;
    let ty = b.ty(source);
    let element = match ty.element() {
        Type::Float(kind) => Type::int(kind.width()),
        Type::Int(width, _) => Type::Float(FloatKind::NATIVE.into_iter().find(|kind| kind.width() == *width)?),
        _ => return None,
    };
    let result_type = Type::tensor(ty.shape()?.to_vec(), element);
    let result = b.pure(Op::new("tensor.bitcast").with_operands(&[source]), result_type, Domain::Partial, None)?;
    b.offer(result);
    Some(())
}

/// The rank, or the size of a dimension that may itself be computed.
pub(super) fn query(b: &mut Builder) -> Option<()> {
    let tensor = b.pick(|_, _, ty| is_tensor(ty))?;
    let op = match b.least_sizes(tensor).len() as i64 {
        rank if rank == 0 || b.one_in(6) => Op::new("tensor.rank").with_operands(&[tensor]),
        rank => Op::new("tensor.dim").with_operands(&[tensor, b.index_in(0..=rank - 1)]),
    };
    b.derive(op, Type::Index)
}

/// A `tensor.empty` that is then overwritten: all of it, or just the element that is read.
pub(super) fn partly_initialized(b: &mut Builder) -> Option<()> {
    let model = b.tensor().and_then(|model| b.sliceable(model))?;
    let ty = b.ty(model);
    let sizes = b.sizes(model)?;
    let empty = b.emit(Op::new("tensor.empty").with_operands(&Mixed::operands(&sizes)), ty.clone())?;
    if !b.has_elements(model) || b.one_in(2) {
        return b.derive(with_slice(Op::new("tensor.insert_slice"), &[model, empty], &whole(sizes)), ty);
    }
    let element = b.scalar(ty.element());
    let indices = b.indices(model);
    let written = b.emit(Op::new("tensor.insert").with_operands(&[element, empty]).with_operands(&indices), ty)?;
    let element = b.read(written, &indices)?;
    b.offer(element);
    Some(())
}
