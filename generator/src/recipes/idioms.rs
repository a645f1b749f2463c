//! Shapes that some pass looks for and that chance seldom makes, each with its near misses.

use super::affine::map_attr;
use super::payload::Payload;
use super::slices::with_slice;
use crate::builder::Builder;
use crate::pool::Mixed;
use plumb_ir::{AffineExpr, Op, Type, ValueId};

impl Builder<'_> {
    /// The bounds and the step of a short loop, and the least and the greatest value that it could count to.
    fn short_range(&mut self) -> Option<([ValueId; 3], [i64; 2])> {
        let (lower, length, step) = (self.one_of(&[0, 0, 1, -2, -3]), self.between(0..=5), self.one_of(&[1, 1, 2]));
        let mut upper = self.index(lower + length);
        if self.one_in(3) {
            let results = vec![AffineExpr::Constant(lower + self.between(1..=5)), AffineExpr::Dim(0)];
            upper = self.emit(
                Op::new("affine.min").with_operands(&[upper]).with("map", map_attr(1, 0, results)),
                Type::Index,
            )?;
        }
        Some(([self.index(lower), upper, self.index(step)], [lower, lower + 4]))
    }
}

/// A loop that uses its induction variable only through sums and products with values from outside.
pub(super) fn scaled_loop(b: &mut Builder) -> Option<()> {
    let ((bounds, _), induction, mut body) = (b.short_range()?, b.module.new_value(Type::Index), Payload::default());
    let mut value = induction;
    for _ in 0..=b.below(2) {
        let (name, number) = (b.one_of(&["arith.addi", "arith.muli"]), b.one_of(&[2, 3, -1, 0, -5, 7]));
        let operands = [value, b.index(number)];
        value = body.apply(b, name, &operands);
    }
    let shown = body.counted(b, value, &Type::I64);
    body.effect(b, Op::new("vector.print").with_operands(&[shown]));
    let block = body.block(b, vec![induction], "scf.yield", &[]);
    b.attempt(Op::new("scf.for").with_operands(&bounds).with_regions(vec![block.into()]), &[]).map(drop)
}

/// A small stack buffer that nothing but loads and stores sees.
pub(super) fn cells(b: &mut Builder) -> Option<()> {
    let (shape, element) = (b.one_of(&[&[][..], &[], &[1], &[2]]), b.scalar_type());
    let buffer =
        b.allocate("memref.alloca", &shape.iter().copied().map(Mixed::Static).collect::<Vec<_>>(), &element)?;
    for _ in 0..=b.below(3) {
        let index = |b: &mut Builder, &size: &i64| {
            let index = b.between(0..=size - 1);
            b.constant(&Type::Index, index as u128)
        };
        let (indices, value): (Vec<_>, _) = (shape.iter().map(|size| index(b, size)).collect(), b.scalar(&element));
        b.write(value, buffer, &indices)?;
        let again = b.read(buffer, &indices)?;
        b.offer(again);
    }
    Some(())
}

/// A loop that takes a slice out of the tensor that it carries, changes it, and puts it back there or nearby.
pub(super) fn carried_slice(b: &mut Builder) -> Option<()> {
    let ((bounds, _), element, mut body) = (b.short_range()?, b.plain_type(), Payload::default());
    let (initial, piece) = (b.small_tensor(&[5], &element)?, Type::tensor(vec![2], element.clone()));
    let (ty, first) = (b.ty(initial), b.between(0..=3));
    let (induction, carried) = (b.module.new_value(Type::Index), b.module.new_value(ty.clone()));
    let at = |offset: Mixed| [vec![offset], vec![Mixed::Static(2)], vec![Mixed::Static(1)]];
    let (from, elsewhere) = (b.mixed(first), b.between(0..=3));
    let (to, zero) = (if b.one_in(5) { b.mixed(elsewhere) } else { from }, b.index(0));
    let slice = body.add(b, with_slice(Op::new("tensor.extract_slice"), &[carried], &at(from)), &piece);
    let (source, index) = if b.one_in(4) { (carried, b.index(elsewhere)) } else { (slice, b.index(elsewhere % 2)) };
    let old = body.add(b, Op::new("tensor.extract").with_operands(&[source, index]), &element);
    let count = body.counted(b, induction, &element);
    let new = body.binary(b, [old, count]);
    let changed = body.add(b, Op::new("tensor.insert").with_operands(&[new, slice, zero]), &piece);
    let whole = body.add(b, with_slice(Op::new("tensor.insert_slice"), &[changed, carried], &at(to)), &ty);
    let block = body.block(b, vec![induction, carried], "scf.yield", &[whole]);
    let result = b
        .attempt(
            Op::new("scf.for").with_operands(&bounds).with_operands(&[initial]).with_regions(vec![block.into()]),
            &[ty],
        )?
        .pop()?;
    b.show(result);
    Some(())
}

/// Two parallel loops with the same bounds. The second reads what the first has written, in that iteration or another.
pub(super) fn parallel_pair(b: &mut Builder) -> Option<()> {
    let ((bounds, [least, greatest]), element) = (b.short_range()?, b.plain_type());
    let length = greatest - least.min(0) + 2;
    let mut buffers = [b.global(&[length], &element, false, None)?, b.global(&[length], &element, false, None)?];
    let shifts =
        [-least.min(0), -least.min(0) + i64::from(b.one_in(3))].map(|shift| (shift != 0).then(|| b.index(shift)));
    let offset = b.scalar(&element);
    for shift in shifts {
        let (induction, mut body) = (b.module.new_value(Type::Index), Payload::default());
        let [own, other] = [shifts[0], shift]
            .map(|shift| shift.map_or(induction, |shift| body.apply(b, "arith.addi", &[induction, shift])));
        let old = body.add(b, Op::new("memref.load").with_operands(&[buffers[0], other]), &element);
        let new = body.binary(b, [old, offset]);
        body.effect(b, Op::new("memref.store").with_operands(&[new, buffers[1], own]));
        let block = body.block(b, vec![induction], "scf.reduce", &[]);
        let op = Op::new("scf.parallel").with_segments(&[&bounds[..1], &bounds[1..2], &bounds[2..], &[]]);
        b.attempt(op.with_regions(vec![block.into()]), &[])?;
        buffers.reverse();
    }
    b.show(buffers[0]);
    Some(())
}
