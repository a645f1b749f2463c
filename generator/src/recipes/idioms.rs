//! Idioms that some pass looks for and that random statements seldom form, each with its near misses.

use super::affine::map_attr;
use super::payload::Payload;
use super::slices::with_slice;
use crate::builder::Builder;
use crate::pool::Mixed;
use plumb_ir::{AffineExpr, Op, Type, ValueId};

impl Builder<'_> {
    /// The bounds and the step of a short loop, and the least and the greatest value that it could count to.
    fn short_range(&mut self) -> Option<([ValueId; 3], [i64; 2])> {
        let lower = self.one_of(&[0, 0, 1, -2, -3]);
        let length = self.between(0..=5);
        let step = self.one_of(&[1, 1, 2]);
        let mut upper = self.index(lower + length);
        if self.one_in(3) {
            let results = vec![AffineExpr::Constant(lower + self.between(1..=5)), AffineExpr::Dim(0)];
            let minimum = Op::new("affine.min").with_operands(&[upper]).with("map", map_attr(1, 0, results));
            upper = self.emit(minimum, Type::Index)?;
        }
        Some(([self.index(lower), upper, self.index(step)], [lower, lower + 4]))
    }
}

/// A loop that uses its induction variable only through sums and products with values from outside, which
/// `--scf-for-loop-range-folding` moves into its bounds.
pub(super) fn scaled_loop(b: &mut Builder) -> Option<()> {
    let (bounds, _) = b.short_range()?;
    let induction = b.module.new_value(Type::Index);
    let mut body = Payload::default();
    let mut value = induction;
    for _ in 0..=b.below(2) {
        let name = b.one_of(&["arith.addi", "arith.muli"]);
        let number = b.one_of(&[2, 3, -1, 0, -5, 7]);
        let operands = [value, b.index(number)];
        value = body.apply(b, name, &operands);
    }
    let shown = body.counted(b, value, &Type::I64);
    body.effect(b, Op::new("vector.print").with_operands(&[shown]));
    let block = body.block(b, vec![induction], "scf.yield", &[]);
    b.attempt(Op::new("scf.for").with_operands(&bounds).with_regions(vec![block.into()]), &[])?;
    Some(())
}

/// A small `memref.alloca` that only loads and stores at constant indices use, as `--sroa` and `--mem2reg` need.
pub(super) fn promotable_alloca(b: &mut Builder) -> Option<()> {
    let shape: &[i64] = b.one_of(&[&[][..], &[], &[1], &[2]]);
    let element = b.scalar_type();
    let sizes: Vec<Mixed> = shape.iter().copied().map(Mixed::Static).collect();
    let buffer = b.allocate("memref.alloca", &sizes, &element)?;
    for _ in 0..=b.below(3) {
        let mut indices = Vec::new();
        for &size in shape {
            let index = b.between(0..=size - 1);
            indices.push(b.constant(&Type::Index, index as u128));
        }
        let value = b.scalar(&element);
        b.write(value, buffer, &indices)?;
        let again = b.read(buffer, &indices)?;
        b.offer(again);
    }
    Some(())
}

/// A loop that takes a slice out of the tensor that it carries, changes it, and puts it back there or nearby.
pub(super) fn carried_slice(b: &mut Builder) -> Option<()> {
    let (bounds, _) = b.short_range()?;
    let element = b.plain_type();
    let initial = b.small_tensor(&[5], &element)?;
    let ty = b.ty(initial);
    // The slice has two of the five elements, so its offset is at most 3.
    let piece = Type::tensor(vec![2], element.clone());
    let at = |offset: Mixed| [vec![offset], vec![Mixed::Static(2)], vec![Mixed::Static(1)]];
    let first = b.between(0..=3);
    let induction = b.module.new_value(Type::Index);
    let carried = b.module.new_value(ty.clone());
    let from = b.mixed(first);
    let elsewhere = b.between(0..=3);
    let to = if b.one_in(5) { b.mixed(elsewhere) } else { from };
    let zero = b.index(0);

    let mut body = Payload::default();
    let slice = body.add(b, with_slice(Op::new("tensor.extract_slice"), &[carried], &at(from)), &piece);
    let (source, index) = if b.one_in(4) { (carried, b.index(elsewhere)) } else { (slice, b.index(elsewhere % 2)) };
    let old = body.add(b, Op::new("tensor.extract").with_operands(&[source, index]), &element);
    let count = body.counted(b, induction, &element);
    let new = body.binary(b, [old, count]);
    let changed = body.add(b, Op::new("tensor.insert").with_operands(&[new, slice, zero]), &piece);
    let whole = body.add(b, with_slice(Op::new("tensor.insert_slice"), &[changed, carried], &at(to)), &ty);
    let block = body.block(b, vec![induction, carried], "scf.yield", &[whole]);
    let op = Op::new("scf.for").with_operands(&bounds).with_operands(&[initial]).with_regions(vec![block.into()]);
    let result = b.attempt(op, &[ty])?.pop()?;
    b.show(result);
    Some(())
}

/// Two parallel loops with the same bounds, for `--scf-parallel-loop-fusion`. The second reads what the first has
/// written. If it reads one element ahead, the two must not be fused.
pub(super) fn parallel_pair(b: &mut Builder) -> Option<()> {
    let (bounds, [least, greatest]) = b.short_range()?;
    let element = b.plain_type();
    // Adding this to the induction variable gives an index that is not negative.
    let shift = -least.min(0);
    let length = greatest + shift + 2;
    let mut buffers = [b.global(&[length], &element, false, None)?, b.global(&[length], &element, false, None)?];
    let reads_ahead = b.one_in(3);
    let [own_shift, second_shift] =
        [shift, shift + i64::from(reads_ahead)].map(|shift| if shift == 0 { None } else { Some(b.index(shift)) });
    let offset = b.scalar(&element);
    for load_shift in [own_shift, second_shift] {
        let induction = b.module.new_value(Type::Index);
        let mut body = Payload::default();
        let [store_index, load_index] = [own_shift, load_shift].map(|shift| match shift {
            Some(shift) => body.apply(b, "arith.addi", &[induction, shift]),
            None => induction,
        });
        let old = body.add(b, Op::new("memref.load").with_operands(&[buffers[0], load_index]), &element);
        let new = body.binary(b, [old, offset]);
        body.effect(b, Op::new("memref.store").with_operands(&[new, buffers[1], store_index]));
        let block = body.block(b, vec![induction], "scf.reduce", &[]);
        let op = Op::new("scf.parallel").with_segments(&[&bounds[..1], &bounds[1..2], &bounds[2..], &[]]);
        b.attempt(op.with_regions(vec![block.into()]), &[])?;
        buffers.reverse();
    }
    b.show(buffers[0]);
    Some(())
}
