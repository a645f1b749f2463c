//! Matrix products of which each lane holds a part in its registers: NVIDIA's `mma.sync` and AMD's `mfma`.

use super::{BF16, F16, F32, F64};
use crate::builder::Builder;
use plumb_ir::{Attr, Dense, Op, Signedness, Type, ValueId};
use plumb_oracle::Int;
use std::rc::Rc;

/// The bits of a number from -3 to 3. An integer is scaled by 42 to span most of a byte. Sums of their products are
/// exact.
pub(super) fn small_bits(element: &Type, small: i64) -> u128 {
    match element {
        Type::Float(kind) => kind.encode(small as f64),
        _ => Int::from_signed((small * 42).into(), element.width().unwrap_or(32)).unsigned(),
    }
}

impl Builder<'_> {
    /// A small number of this type that differs between lanes.
    pub(super) fn lane_number(&mut self, ty: &Type) -> Option<ValueId> {
        let id = self.own_indices().pop()?;
        let id = self.coerce(id, &Type::I32)?;
        let modulus = self.one_of(&[3, 5, 7]);
        let modulus = self.constant(&Type::I32, modulus);
        let small = self.emit(Op::new("arith.remui").with_operands(&[id, modulus]), Type::I32)?;
        self.coerce(small, ty).or_else(|| {
            // `coerce` fails for a type that the ordinary ops of a kernel may not have.
            let name = if *ty == BF16 { "arith.sitofp" } else { "arith.trunci" };
            self.assume_unknown(Op::new(name).with_operands(&[small]), ty.clone())
        })
    }

    /// Small numbers that every lane has.
    pub(super) fn uniform_fragment(&mut self, shape: &[i64], element: &Type) -> Option<ValueId> {
        if let Type::Int(width, Signedness::Unsigned) = *element {
            // `arith` has no constant of such a type.
            let signless = self.uniform_fragment(shape, &Type::int(width))?;
            let cast = Op::new("builtin.unrealized_conversion_cast").with_operands(&[signless]);
            return self.assume_unknown(cast, Type::vector(shape.into(), element.clone()));
        }
        let ty = Type::vector(shape.into(), element.clone());
        let elements = (0..shape.iter().product()).map(|_| small_bits(element, self.between(-3..=3))).collect();
        let constant =
            Op::new("arith.constant").with("value", Attr::Dense(Rc::new(Dense { ty: ty.clone(), elements })));
        self.assume_unknown(constant, ty)
    }

    /// Small numbers, with `own` in one place.
    pub(super) fn fragment(&mut self, shape: &[i64], own: ValueId) -> Option<ValueId> {
        let constant = self.uniform_fragment(shape, &self.ty(own))?;
        let position: Vec<i64> = shape.iter().map(|&size| self.between(0..=size - 1)).collect();
        let insert = Op::new("vector.insert").with_operands(&[own, constant]);
        self.assume_unknown(insert.with("static_position", Attr::i64s(&position)), self.ty(constant))
    }

    pub(super) fn extract(&mut self, vector: ValueId) -> Option<ValueId> {
        let ty = self.ty(vector);
        let position: Vec<i64> = ty.shape()?.iter().map(|&size| self.between(0..=size - 1)).collect();
        let op = Op::new("vector.extract").with_operands(&[vector]).with("static_position", Attr::i64s(&position));
        self.assume_unknown(op, ty.element().clone())
    }

    /// Offers two of its elements, or a scalar itself.
    pub(super) fn offer_elements(&mut self, value: ValueId) -> Option<()> {
        if self.ty(value).shaped().is_none() {
            self.offer(value);
            return Some(());
        }
        for _ in 0..2 {
            let element = self.extract(value)?;
            self.offer(element);
        }
        Some(())
    }
}

/// A product of 16 × k by k × 8, or of 8 × 4 by 4 × 8 in `f64`, as `nvgpu.mma.sync` or as `nvvm.mma.sync`.
pub(super) fn mma(b: &mut Builder) -> Option<()> {
    b.whole_subgroups()?;
    let (byte, nibble) = (Type::int(8), Type::int(4));
    let common = [(F16, F16), (F16, F32), (byte.clone(), Type::I32), (byte, Type::I32)];
    let is_nvvm = b.one_in(3);
    let (factor, sum) = if is_nvvm || b.one_in(2) {
        b.one_of(&common)
    } else {
        b.one_of(&[(F32, F32), (F64, F64), (BF16, F32), (nibble, Type::I32)])
    };
    let steps = if factor == F64 { 1 } else { b.between(1..=2) };
    let lane_factor = b.lane_number(&factor)?;
    let lane_sum = b.lane_number(&sum)?;
    if is_nvvm {
        return nvvm_mma(b, steps, lane_factor, lane_sum);
    }
    // The factors are packed into registers of 32 bits, and the result has one or two halves of 8 rows.
    let packed = i64::from(32 / factor.width()?).max(1);
    let halves = if factor == F64 { 1 } else { 2 };
    let operands = [
        b.fragment(&[halves * steps, packed], lane_factor)?,
        b.fragment(&[steps, packed], lane_factor)?,
        b.fragment(&[halves, 2], lane_sum)?,
    ];
    let shape = Attr::Array([8 * halves, 8, 4 * packed * steps].map(Attr::i64).into());
    let op = Op::new("nvgpu.mma.sync").with_operands(&operands).with("mmaShape", shape);
    let op = if factor == F32 { op.with("tf32Enabled", Attr::Unit) } else { op };
    let product = b.assume_unknown(op, b.ty(operands[2]))?;
    b.offer_elements(product)
}

/// `nvvm.mma.sync`. Its sums of integers are at the edge of overflow, with products of one sign where they saturate.
fn nvvm_mma(b: &mut Builder, steps: i64, factor: ValueId, sum: ValueId) -> Option<()> {
    let is_integer = b.ty(sum) == Type::I32;
    let overflow = b.one_of(&["satfinite", "wrapped"]);
    // Bytes below 120 stay positive when a lane's small number is added.
    let byte_bound = if overflow == "satfinite" { 120 } else { 256 };
    let mut register = |own: ValueId, is_sum: bool| match (is_integer, b.ty(own) == F16) {
        (false, true) => b.fragment(&[2], own),
        (false, false) => Some(own),
        (true, _) => {
            let mut bytes = 0;
            for _ in 0..4 {
                bytes = bytes << 8 | b.below(byte_bound) as u128;
            }
            let base = if is_sum { i32::MAX as u128 - b.one_of(&[10, 20_000, 1 << 20]) } else { bytes };
            let base = b.with_bits(&Type::I32, base);
            b.emit(Op::new("arith.addi").with_operands(&[base, sum]), Type::I32)
        }
    };
    let mut group = |count: i64, own, is_sum| (0..count).map(|_| register(own, is_sum)).collect::<Option<Vec<_>>>();
    let lhs = group(2 * steps, factor, false)?;
    let rhs = group(steps, factor, false)?;
    let mut sums = group(2, sum, true)?;
    // A lane holds four sums: two pairs of `f16`, or else four scalars.
    if b.ty(sums[0]).shaped().is_none() {
        sums.extend([sums[1], sums[0]]);
    }
    let ty = b.ty(sums[0]);
    let kind = Attr::opaque(if is_integer { "#nvvm.mma_type<s8>" } else { "#nvvm.mma_type<f16>" });
    let k = steps * if is_integer { 16 } else { 8 };
    let mut op = Op::new("nvvm.mma.sync")
        .with_segments(&[&lhs, &rhs, &sums])
        .with("shape", Attr::opaque(&format!("#nvvm.shape<m = 16, n = 8, k = {k}>")))
        .with("layoutA", Attr::opaque("#nvvm.mma_layout<row>"))
        .with("layoutB", Attr::opaque("#nvvm.mma_layout<col>"))
        .with("multiplicandAPtxType", kind.clone())
        .with("multiplicandBPtxType", kind);
    if is_integer {
        op = op.with("intOverflowBehavior", Attr::opaque(&format!("#nvvm.mma_int_overflow<{overflow}>")));
    }
    let product = b.assume_unknown(op, Type::Struct(vec![ty.clone(); sums.len()].into()))?;
    let position = b.below(sums.len());
    let field = Op::new("llvm.extractvalue").with_operands(&[product]).with("position", Attr::i64s(&[position as i64]));
    let field = b.assume_unknown(field, ty.clone())?;
    let element = if ty.shaped().is_some() { b.extract(field)? } else { field };
    b.offer(element);
    Some(())
}

/// Some of the instructions of gfx942, each as `m` (which is also `n`), `k`, `blocks` and the type of the factors.
const MFMA: [(i64, i64, i64, Type); 19] = [
    (16, 4, 1, F32),
    (32, 2, 1, F32),
    (32, 1, 2, F32),
    (16, 1, 4, F32),
    (4, 1, 16, F32),
    (16, 16, 1, F16),
    (32, 8, 1, F16),
    (32, 4, 2, F16),
    (16, 4, 4, F16),
    (4, 4, 16, F16),
    (16, 16, 1, BF16),
    (32, 8, 1, BF16),
    (4, 4, 16, BF16),
    (16, 32, 1, Type::int(8)),
    (32, 16, 1, Type::int(8)),
    (32, 4, 2, Type::int(8)),
    (16, 4, 4, Type::int(8)),
    (4, 4, 16, Type::int(8)),
    (16, 4, 1, F64),
];

pub(super) fn mfma(b: &mut Builder) -> Option<()> {
    if b.whole_subgroups()? != 64 {
        return None;
    }
    let (size, mut depth, blocks, factor) = b.one_of(&MFMA);
    // The next generation has twice the depth for these.
    if blocks == 1 && factor.width() <= Some(16) && b.has_chip(&["gfx950"]) && b.one_in(2) {
        depth *= 2;
    }
    let sum = match factor {
        Type::Int(..) => Type::I32,
        F64 => F64,
        _ => F32,
    };
    // The 64 lanes of a wave hold equal shares of each matrix.
    let held = size * depth * blocks / 64;
    let own = b.lane_number(&factor)?;
    let (lhs, rhs) = match held {
        1 => (own, b.lane_number(&factor)?),
        _ => (b.fragment(&[held], own)?, b.fragment(&[held], own)?),
    };
    let own = b.lane_number(&sum)?;
    let sums = b.fragment(&[size * size * blocks / 64], own)?;
    let mut op = Op::new("amdgpu.mfma").with_operands(&[lhs, rhs, sums]);
    for (name, number) in [("m", size), ("n", size), ("k", depth), ("blocks", blocks)] {
        op = op.with(name, Attr::int(number.into(), Type::I32));
    }
    let product = b.assume_unknown(op, b.ty(sums))?;
    b.offer_elements(product)
}
