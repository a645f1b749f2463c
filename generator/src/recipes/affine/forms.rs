//! The `affine` ops that give results from regions, and those that move vectors.

use super::{by, map_attr};
use crate::builder::Builder;
use crate::recipes::payload::Payload;
use plumb_ir::AffineExpr::{Constant, Dim, Symbol};
use plumb_ir::AffineOp::{Add, FloorDiv, Mod, Mul};
use plumb_ir::{AffineExpr, AffineMap, AffineSet, Attr, Dense, Op, Type, ValueId};
use std::rc::Rc;

/// The `arith::AtomicRMWKind` of `addi`, `andi`, `muli` and `ori`. The verifier refuses the others for signless
/// integers.
const REDUCTIONS: [i64; 4] = [1, 2, 13, 14];

impl Builder<'_> {
    /// An index that any affine op may take, as a symbol or as a dimension.
    fn affine_symbol(&mut self, number: i64) -> ValueId {
        if self.one_in(3) {
            self.constant(&Type::Index, number as u128)
        } else {
            self.input(&Type::Index, number as u128)
        }
    }
}

/// A constant, or the same number as a function of a symbol that has the value `symbol`.
fn bound(b: &mut Builder, number: i64, symbol: i64) -> AffineExpr {
    if b.one_in(3) { by(Symbol(0), Add, number - symbol) } else { Constant(number) }
}

/// A loop that does little but pass its values on, in their order or in another.
pub(in crate::recipes) fn carrying_loop(b: &mut Builder) -> Option<()> {
    let lower = b.one_of(&[0, 0, 2, -3]);
    let upper = lower + b.one_of(&[1, 2, 0, 3, -1, 5]);
    let symbol = b.affine_symbol(upper);
    let initial: Vec<ValueId> = (0..b.between(1..=3)).map(|_| b.fresh(&Type::Index)).collect();
    let arguments: Vec<ValueId> = (0..=initial.len()).map(|_| b.module.new_value(Type::Index)).collect();
    let mut body = Payload::default();
    let mut yielded = Vec::new();
    for &own in &arguments[1..] {
        yielded.push(match b.below(6) {
            0 | 1 => own,
            2 => b.one_of(&initial),
            3 => body.binary(b, [own, arguments[0]]),
            _ => b.one_of(&arguments),
        });
    }
    let block = body.block(b, arguments, "affine.yield", &yielded);
    let op = Op::new("affine.for")
        .with_segments(&[&[], &[symbol], &initial])
        .with("lowerBoundMap", map_attr(0, 0, vec![Constant(lower)]))
        .with("upperBoundMap", map_attr(0, 1, vec![bound(b, upper, upper)]))
        .with("step", Attr::int(b.one_of(&[1, 1, 2, 3]), Type::Index));
    for result in b.attempt(op.with_regions(vec![block.into()]), &vec![Type::Index; initial.len()])? {
        b.offer(result);
    }
    Some(())
}

/// An `affine.if` with a result, on a constraint or two of these dimensions and of one symbol.
fn choice(b: &mut Builder, dims: &[ValueId], symbol: ValueId, arms: [ValueId; 2]) -> Op {
    let mut results = Vec::new();
    let mut is_equality = Vec::new();
    for _ in 0..b.between(1..=2) {
        let own = by(Dim(b.below(dims.len())), Mul, b.one_of(&[1, -1, 2, -3]));
        let expr = match b.below(5) {
            0 => by(own, b.one_of(&[Mod, FloorDiv]), b.between(2..=3)),
            1 => own.with(Add, Symbol(0)),
            2 => own.with(Add, Dim(b.below(dims.len()))),
            _ => own,
        };
        results.push(by(expr, Add, b.between(-2..=2)));
        is_equality.push(b.one_in(4));
    }
    let set = AffineSet { map: AffineMap { dims: dims.len(), symbols: 1, results }, is_equality };
    let regions = arms.map(|result| Payload::default().block(b, Vec::new(), "affine.yield", &[result]).into());
    let mut op = Op::new("affine.if").with_operands(dims).with_operands(&[symbol]).with_regions(regions.into());
    // `condition` is an inherent attribute in some versions of MLIR and a discardable one in others.
    op.attributes.set("condition", Attr::Set(Rc::new(set)));
    op
}

/// An `affine.parallel` with one dimension or two, which reduces a function of its induction variables.
pub(in crate::recipes) fn parallel_reduction(b: &mut Builder) -> Option<()> {
    let rank = b.between(1..=2) as usize;
    let size = b.between(0..=3);
    let symbol = b.affine_symbol(size);
    let inductions: Vec<ValueId> = (0..rank).map(|_| b.module.new_value(Type::Index)).collect();
    let mut body = Payload::default();
    let position = by(Dim(0), Mul, 5).with(Add, by(Dim(rank - 1), b.one_of(&[Mod, FloorDiv, Add]), b.between(2..=4)));
    let apply = Op::new("affine.apply").with_operands(&inductions).with("map", map_attr(rank, 0, vec![position]));
    let position = body.add(b, apply, &Type::Index);
    let mut term = body.counted(b, position, &Type::I32);
    if b.one_in(2) {
        let arms = [term, b.known(&Type::I32)];
        let op = choice(b, &[&inductions[..], &[position]].concat(), symbol, arms);
        term = body.add(b, op, &Type::I32);
    }
    let mut op = Op::new("affine.parallel").with_operands(&[symbol, symbol]);
    for (side, numbers) in [("lower", [0, 0, 1, -2]), ("upper", [2, 3, 0, 4])] {
        let mut exprs = Vec::new();
        let mut groups = Vec::new();
        for _ in 0..rank {
            let count = b.one_of(&[1, 1, 2]);
            groups.push(count);
            for _ in 0..count {
                let number = b.one_of(&numbers);
                exprs.push(bound(b, number, size));
            }
        }
        let groups = Dense { ty: Type::tensor(vec![rank as i64], Type::I32), elements: groups };
        op = op.with(&format!("{side}BoundsMap"), map_attr(0, 1, exprs));
        op = op.with(&format!("{side}BoundsGroups"), Attr::Dense(Rc::new(groups)));
    }
    // Only `addi` has the same number in all versions.
    let kind = if b.lacking.has("memref.atomic_rmw", "sorted kinds") { REDUCTIONS[0] } else { b.one_of(&REDUCTIONS) };
    op = op.with("reductions", Attr::Array([Attr::i64(kind)].into()));
    op = op.with("steps", Attr::Array((0..rank).map(|_| Attr::i64(b.one_of(&[1, 1, 2]))).collect()));
    let block = body.block(b, inductions, "affine.yield", &[term]);
    let sum = b.attempt(op.with_regions(vec![block.into()]), &[Type::I32])?.pop()?;
    b.offer(sum);
    Some(())
}

/// An `affine.if` with a result, outside any loop.
pub(in crate::recipes) fn conditional(b: &mut Builder) -> Option<()> {
    let [first, second, symbol] = [(); 3].map(|()| {
        let number = b.between(-4..=4);
        b.affine_symbol(number)
    });
    let ty = b.scalar_type();
    let arms = [b.scalar(&ty), b.fresh(&ty)];
    let op = choice(b, &[first, second], symbol, arms);
    let result = b.emit(op, ty)?;
    b.offer(result);
    Some(())
}

/// Loads vectors from a buffer and stores them to it, at the same place or at one that overlaps.
pub(in crate::recipes) fn vector_accesses(b: &mut Builder) -> Option<()> {
    let element = Type::int(b.one_of(&[32, 8, 64]));
    let buffer = b.global(&[2, 6], &element, false, None)?;
    let symbol = b.affine_symbol(1);
    let access = |b: &mut Builder, name: &str, leading: &[ValueId]| {
        let row = b.one_of(&[1, 1, 0]);
        let column = b.one_of(&[0, 0, 1, 2]);
        let indices = vec![bound(b, row, 1), bound(b, column, 1)];
        Op::new(name).with_operands(leading).with_operands(&[buffer, symbol]).with("map", map_attr(0, 1, indices))
    };
    if b.one_in(3) {
        let flag = |is_set: bool| Attr::int(is_set.into(), Type::I1);
        let hint = access(b, "affine.prefetch", &[]).with("localityHint", Attr::int(3, Type::I32));
        b.attempt(hint.with("isWrite", flag(false)).with("isDataCache", flag(true)), &[])?;
    }
    for _ in 0..b.between(1..=2) {
        let ty = Type::vector(vec![b.one_of(&[2, 4, 2, 3])], element.clone());
        let load = access(b, "affine.vector_load", &[]);
        let old = b.attempt(load, std::slice::from_ref(&ty))?.pop()?;
        let new = b.emit(Op::new("arith.muli").with_operands(&[old, old]), ty)?;
        let store = access(b, "affine.vector_store", &[new]);
        b.attempt(store, &[])?;
    }
    b.show(buffer);
    Some(())
}
