//! NVIDIA's matrix products, and AMD's own loads and stores.

use super::in_space;
use crate::builder::Builder;
use crate::recipes::buffers::is_memref;
use plumb_ir::{Attr, Dense, FloatKind, Op, Type, ValueId};
use plumb_lowering::Target;
use plumb_oracle::Int;
use std::rc::Rc;

const PREFETCH: &str = "amdgpu.global_prefetch";
const F16: Type = Type::Float(FloatKind::F16);

impl Builder<'_> {
    /// A small number of this type that differs between lanes.
    fn lane_number(&mut self, ty: &Type) -> Option<ValueId> {
        let id = self.own_indices().pop()?;
        let (id, modulus) = (self.coerce(id, &Type::I32)?, self.one_of(&[3, 5, 7]));
        let modulus = self.constant(&Type::I32, modulus);
        let small = self.emit(Op::new("arith.remui").with_operands(&[id, modulus]), Type::I32)?;
        self.coerce(small, ty)
    }

    /// Small numbers, so that every sum of products is exact, with `own` in one place.
    fn fragment(&mut self, shape: &[i64], own: ValueId) -> Option<ValueId> {
        let (element, ty) = (self.ty(own), Type::vector(shape.into(), self.ty(own)));
        let mut number = |_| match (&element, self.between(-3..=3)) {
            (Type::Float(kind), small) => kind.encode(small as f64),
            (_, small) => Int::from_signed((small * 42).into(), element.width().unwrap_or(32)).unsigned(),
        };
        let dense = Dense { ty: ty.clone(), elements: (0..shape.iter().product()).map(&mut number).collect() };
        let constant = self.emit(Op::new("arith.constant").with("value", Attr::Dense(Rc::new(dense))), ty.clone())?;
        let position: Vec<i64> = shape.iter().map(|&size| self.between(0..=size - 1)).collect();
        self.emit(
            Op::new("vector.insert").with_operands(&[own, constant]).with("static_position", Attr::i64s(&position)),
            ty,
        )
    }

    fn extract(&mut self, vector: ValueId) -> Option<ValueId> {
        let ty = self.ty(vector);
        let position: Vec<i64> = ty.shape()?.iter().map(|&size| self.between(0..=size - 1)).collect();
        let op = Op::new("vector.extract").with_operands(&[vector]).with("static_position", Attr::i64s(&position));
        self.assume_unknown(op, ty.element().clone())
    }

    /// The op on these indices, with its optional attributes absent or at a value that changes nothing in bounds.
    pub(super) fn raw_buffer_op(&mut self, name: &str, leading: &[ValueId], indices: &[ValueId]) -> Option<Op> {
        let indices = indices.iter().map(|&index| self.coerce(index, &Type::I32)).collect::<Option<Vec<_>>>()?;
        let segments: Vec<&[ValueId]> = leading.chunks(1).chain([&indices[..], &[]]).collect();
        let op = Op::new(name).with_segments(&segments);
        Some(if self.one_in(2) { op.with("boundsCheck", Attr::int(self.between(0..=1).into(), Type::I1)) } else { op })
    }

    /// Rows of eight or more elements in global memory, which may run backwards, and the indices of a row's start.
    fn global_rows(&mut self, element: &Type) -> Option<Vec<ValueId>> {
        let (rows, pitch, offset) = (self.between(2..=4), self.one_of(&[8, 16]), self.one_of(&[0, 8]));
        let (stride, first) = if self.one_in(2) { (-pitch, offset + pitch * (rows - 1)) } else { (pitch, offset) };
        let view = self.kernel_input(element, |b| {
            let base = b.global(&[offset + rows * pitch], element, false, Some(16))?;
            let view = b.private_view(base, first, &[rows, 8], &[stride, 1])?;
            b.emit(
                Op::new("memref.memory_space_cast").with_operands(&[view]),
                in_space(&b.ty(view), "global", Target::Rocdl),
            )
        })?;
        Some(vec![view, self.index_in(0..=rows - 1), self.index(0)])
    }

    fn has_chip(&self, chips: &[&str]) -> bool {
        self.kernel.as_ref().is_some_and(|kernel| chips.contains(&&*kernel.platform.chip))
    }
}

/// A product of 16 × k by k × 8, in f16 or s8, in either dialect.
pub(super) fn mma(b: &mut Builder) -> Option<()> {
    b.subgroup_and_block().filter(|(size, block)| block % size == 0)?;
    let sum = b.one_of(&[F16, Type::Float(FloatKind::F32), Type::I32, Type::I32]);
    let (factor, packed) = if sum == Type::I32 { (Type::int(8), 4) } else { (F16, 2) };
    let (steps, own) = (b.between(1..=2), [b.lane_number(&factor)?, b.lane_number(&sum)?]);
    if b.one_in(2) {
        return registers(b, steps, own);
    }
    let operands = [
        b.fragment(&[2 * steps, packed], own[0])?,
        b.fragment(&[steps, packed], own[0])?,
        b.fragment(&[2, 2], own[1])?,
    ];
    let shape = Attr::Array([16, 8, 4 * packed * steps].map(Attr::i64).into());
    let product = b.assume_unknown(
        Op::new("nvgpu.mma.sync").with_operands(&operands).with("mmaShape", shape),
        b.ty(operands[2]),
    )?;
    (0..2).try_for_each(|_| b.extract(product).map(|element| _ = b.offer(element)))
}

/// `nvvm.mma.sync`. Its sums of integers are at the edge of overflow, with products of one sign where they saturate.
fn registers(b: &mut Builder, steps: i64, [factor, sum]: [ValueId; 2]) -> Option<()> {
    let (is_integer, overflow) = (b.ty(sum) == Type::I32, b.one_of(&["satfinite", "wrapped"]));
    let mut register = |own: ValueId, is_sum: bool| match (is_integer, b.ty(own) == F16) {
        (false, true) => b.fragment(&[2], own),
        (false, false) => Some(own),
        (true, _) => {
            let bytes =
                (0..4).fold(0, |bits, _| bits << 8 | b.below(if overflow == "satfinite" { 120 } else { 256 }) as u128);
            let base = if is_sum { i32::MAX as u128 - b.one_of(&[10, 20_000, 1 << 20]) } else { bytes };
            let base = b.with_bits(&Type::I32, base);
            b.emit(Op::new("arith.addi").with_operands(&[base, sum]), Type::I32)
        }
    };
    let mut group = |count: i64, own, is_sum| (0..count).map(|_| register(own, is_sum)).collect::<Option<Vec<_>>>();
    let (lhs, rhs) = (group(2 * steps, factor, false)?, group(steps, factor, false)?);
    let mut sums = group(2, sum, true)?;
    if b.ty(sums[0]).shaped().is_none() {
        sums.extend([sums[1], sums[0]]);
    }
    let (ty, kind) =
        (b.ty(sums[0]), Attr::opaque(if is_integer { "#nvvm.mma_type<s8>" } else { "#nvvm.mma_type<f16>" }));
    let mut op = Op::new("nvvm.mma.sync")
        .with_segments(&[&lhs, &rhs, &sums])
        .with(
            "shape",
            Attr::opaque(&format!("#nvvm.shape<m = 16, n = 8, k = {}>", steps * if is_integer { 16 } else { 8 })),
        )
        .with("layoutA", Attr::opaque("#nvvm.mma_layout<row>"))
        .with("layoutB", Attr::opaque("#nvvm.mma_layout<col>"))
        .with("multiplicandAPtxType", kind.clone())
        .with("multiplicandBPtxType", kind);
    if is_integer {
        op = op.with("intOverflowBehavior", Attr::opaque(&format!("#nvvm.mma_int_overflow<{overflow}>")));
    }
    let (product, position) =
        (b.assume_unknown(op, Type::Struct(vec![ty.clone(); sums.len()].into()))?, b.below(sums.len()));
    let field = Op::new("llvm.extractvalue").with_operands(&[product]).with("position", Attr::i64s(&[position as i64]));
    let field = b.assume_unknown(field, ty.clone())?;
    let element = if ty.shaped().is_some() { b.extract(field)? } else { field };
    b.offer(element);
    Some(())
}

/// In bounds, perhaps with an offset, or so far beyond them that it gives zero.
pub(super) fn raw_buffer_load(b: &mut Builder) -> Option<()> {
    let suits = |b: &Builder, view: ValueId| {
        let ty = b.module.type_of(view);
        is_memref(ty)
            && *ty.element() != Type::Index
            && b.has_elements(view)
            && b.views(view).all(|view| view.strides.iter().all(|&stride| stride > 0))
    };
    let view = b.memref_where(suits)?;
    let indices = b.indices(view);
    let mut op = b.raw_buffer_op("amdgpu.raw_buffer_load", &[view], &indices)?;
    if b.one_in(3) {
        op = op.with("indexOffset", Attr::int(b.one_of(&[0, 1, 1000]), Type::I32));
    }
    let element = b.emit(op, b.ty(view).element().clone())?;
    b.offer(element);
    Some(())
}

/// Only its address is judged. What it gives is stored where nothing looks, which keeps it from being removed.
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
        false => vec![b.kernel_memory(vec![4, 8], element.clone(), true)?, b.index_in(0..=3), b.index(0)],
    };
    let length = if element == F16 && b.has_chip(&["gfx950"]) { 4 } else { 8 };
    let (shape, own) = (b.grid_shape(), b.own_indices());
    let sink = b.kernel_input(&element, |b| b.global(&shape, &element, false, None))?;
    let row = b.assume_unknown(Op::new(name).with_operands(&operands), Type::vector(vec![length], element))?;
    let kept = b.extract(row)?;
    b.assume(Op::new("memref.store").with_operands(&[kept, sink]).with_operands(&own), &[], Vec::new());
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
