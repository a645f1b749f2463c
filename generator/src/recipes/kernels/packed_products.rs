//! Products whose lowering has to choose an instruction by many types and flags: AMD's `wmma`, and the sparse ones.

use super::{BF16, F16, F32};
use crate::builder::Builder;
use plumb_ir::{Attr, Dense, Op, Signedness, Type, ValueId};
use std::rc::Rc;

const BYTE: Type = Type::int(8);

/// The ways to keep two of four elements, as two numbers of two bits.
const SPARSITIES: [u128; 6] = [0b0100, 0b1000, 0b1100, 0b1001, 0b1101, 0b1110];

impl Builder<'_> {
    /// A lane's part of a matrix. It differs between lanes if the kernel's other ops can make such an element.
    fn factors(&mut self, shape: &[i64], element: &Type) -> Option<ValueId> {
        if ![F16, BF16, F32, BYTE, Type::I32].contains(element) {
            return self.uniform_fragment(shape, element);
        }
        let own = self.lane_number(element)?;
        self.fragment(shape, own)
    }

    /// 32 bits of sparsity metadata, in words of this width. Unless it `varies`, every four elements keep the same two.
    fn metadata(&mut self, width: u32, varies: bool) -> Option<ValueId> {
        let ty = Type::vector(vec![(32 / width).into()], Type::int(width));
        let first = self.one_of(&SPARSITIES);
        let mut elements = Vec::new();
        for _ in 0..32 / width {
            let mut word = 0;
            for _ in 0..width / 4 {
                let sparsity = if varies { self.one_of(&SPARSITIES) } else { first };
                word = word << 4 | sparsity;
            }
            elements.push(word);
        }
        let value = Attr::Dense(Rc::new(Dense { ty: ty.clone(), elements }));
        self.assume_unknown(Op::new("arith.constant").with("value", value), ty)
    }

    fn offer_product(&mut self, op: Op, numbers: &[(&str, i64)]) -> Option<()> {
        let op = with_i32_attrs(op, numbers);
        let sums = self.ty(op.operands[2]);
        let product = self.assume_unknown(op, sums)?;
        self.offer_elements(product)
    }
}

fn with_i32_attrs(mut op: Op, numbers: &[(&str, i64)]) -> Op {
    for &(name, number) in numbers {
        op = op.with(name, Attr::int(number.into(), Type::I32));
    }
    op
}

pub(super) fn wmma(b: &mut Builder) -> Option<()> {
    if b.whole_subgroups()? != 32 {
        return None;
    }
    let is_rdna3 = b.has_chip(&["gfx1100"]);
    // The instructions of this chip have a greater `k`.
    let is_deep = b.has_chip(&["gfx1250"]);
    let (mut factors, sum, depth) = match b.below(6) {
        0 | 1 => {
            let factor = b.one_of(&[F16, BF16]);
            ([factor.clone(), factor.clone()], b.one_of(&[F32, factor]), if is_deep { 32 } else { 16 })
        }
        2 | 3 => ([BYTE, BYTE], Type::I32, if is_deep { 64 } else { 16 }),
        4 if is_deep => ([F32, F32], F32, 4),
        4 => ([Type::int(4), Type::int(4)], Type::I32, if is_rdna3 { 16 } else { b.one_of(&[16, 32]) }),
        _ if is_deep => ([b.byte_float()?, b.byte_float()?], b.one_of(&[F32, F16]), b.one_of(&[64, 128])),
        _ => ([b.byte_float()?, b.byte_float()?], F32, 16),
    };
    let mut op = Op::new("amdgpu.wmma");
    if sum == Type::I32 {
        for flag in ["unsignedA", "unsignedB", "clamp"] {
            if b.one_in(2) {
                op = op.with(flag, Attr::Unit);
            }
        }
        if factors[0] == BYTE && b.one_in(4) {
            factors = [(); 2].map(|()| Type::Int(8, Signedness::Unsigned));
        }
    }
    for factor in &factors {
        // In RDNA 3 both halves of a wave must hold the same factors.
        let matrix = if is_rdna3 { b.uniform_fragment(&[depth], factor) } else { b.factors(&[depth / 2], factor) };
        op = op.with_operands(&[matrix?]);
    }
    // In RDNA 3 a sum of 16 bits fills one half of its register. `subwordOffset` says which, and only that is read.
    let has_gaps = is_rdna3 && sum.width() == Some(16);
    let sums = b.factors(&[if has_gaps { 16 } else { 8 }], &sum)?;
    let half = i64::from(has_gaps && b.one_in(2));
    let numbers = [("m", 16), ("n", 16), ("k", depth), ("subwordOffset", half)];
    if !has_gaps {
        return b.offer_product(op.with_operands(&[sums]), &numbers);
    }
    let op = with_i32_attrs(op, &numbers).with_operands(&[sums]);
    let product = b.assume_unknown(op, b.ty(sums))?;
    let position = 2 * b.between(0..=7) + half;
    let extract = Op::new("vector.extract").with_operands(&[product]).with("static_position", Attr::i64s(&[position]));
    b.offer_unknown(extract, sum).map(drop)
}

pub(super) fn sparse_mfma(b: &mut Builder) -> Option<()> {
    if b.whole_subgroups()? != 64 {
        return None;
    }
    let (factors, sum) = match b.below(6) {
        0 => ([F16, F16], F32),
        1 => ([BF16, BF16], F32),
        2 => ([BYTE, BYTE], Type::I32),
        _ => ([b.byte_float()?, b.byte_float()?], F32),
    };
    let size = b.one_of(&[16, 32]);
    let width = factors[0].width()?;
    // How many elements of the sparse factor each lane holds.
    let held = i64::from(64 / width) * if b.has_chip(&["gfx950"]) { b.between(1..=2) } else { 1 };
    let operands = [
        b.factors(&[held], &factors[0])?,
        b.factors(&[2 * held], &factors[1])?,
        b.factors(&[size * size / 64], &sum)?,
        b.metadata(128 / width, true)?,
    ];
    let cbsz = i64::from(b.one_in(4));
    let abid = b.between(0..=16 / held - 1);
    let numbers = [("m", size), ("n", size), ("k", 2 * held * 64 / size), ("cbsz", cbsz), ("abid", abid)];
    b.offer_product(Op::new("amdgpu.sparse_mfma").with_operands(&operands), &numbers)
}

pub(super) fn sparse_mma(b: &mut Builder) -> Option<()> {
    b.whole_subgroups()?;
    let (factor, sum) = b.one_of(&[(F16, F16), (F16, F32), (BF16, F32), (BYTE, Type::I32)]);
    let packed = i64::from(32 / factor.width()?);
    let steps = b.between(1..=2);
    let operands = [
        b.factors(&[2 * steps, packed], &factor)?,
        b.factors(&[2 * steps, packed], &factor)?,
        b.factors(&[2, 2], &sum)?,
        // With uniform metadata, the result does not depend on which lane the GPU reads an entry from.
        b.metadata(16, false)?,
    ];
    let k = 8 * packed * steps;
    let op = Op::new("nvgpu.mma.sp.sync").with_operands(&operands);
    let selector = i64::from(k < 64 && b.one_in(2));
    b.offer_product(
        op.with("mmaShape", Attr::Array([16, 8, k].map(Attr::i64).into())),
        &[("sparsitySelector", selector)],
    )
}
