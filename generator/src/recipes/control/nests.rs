//! Perfect nests of `scf` loops, which passes coalesce, collapse, merge and tile. Now and then every loop of one is empty.

use crate::builder::Builder;
use crate::pool::Mixed;
use crate::recipes::affine::map_attr;
use crate::recipes::payload::Payload;
use crate::recipes::slices::{OFFSETS, SIZES, STRIDES, Slice, with_slice};
use plumb_ir::AffineExpr::{Constant, Dim};
use plumb_ir::AffineOp::{Add, Mul};
use plumb_ir::{Attr, Block, DYNAMIC, Op, Type, ValueId};

/// The bounds and the step of each loop, from the outermost.
fn draw_loops(b: &mut Builder) -> Vec<[i64; 3]> {
    let are_empty = b.one_in(5);
    let depth = b.one_of(&[2, 2, 3]);
    let mut loops = Vec::new();
    for _ in 0..depth {
        let is_empty = if are_empty { !b.one_in(5) } else { b.one_in(12) };
        loops.push(b.few_iterations(is_empty));
    }
    loops
}

/// A number that tells the iterations apart: it has the induction variables as its digits in base 16.
fn signature(b: &mut Builder, body: &mut Payload, inductions: &[ValueId]) -> ValueId {
    let base = b.constant(&Type::Index, 16);
    let mut sum = inductions[0];
    for &induction in &inductions[1..] {
        let scaled = body.apply(b, "arith.muli", &[sum, base]);
        sum = body.apply(b, "arith.addi", &[scaled, induction]);
    }
    body.counted(b, sum, &Type::I32)
}

/// A nest of `scf.for` that carries numbers through all its loops, or else prints in the innermost.
pub(in crate::recipes) fn for_nest(b: &mut Builder) -> Option<()> {
    let loops: Vec<[ValueId; 3]> = draw_loops(b).into_iter().map(|own| own.map(|number| b.index(number))).collect();
    let inductions: Vec<ValueId> = loops.iter().map(|_| b.module.new_value(Type::Index)).collect();
    let types = vec![Type::I32; b.one_of(&[1, 0, 1, 2])];
    // What each loop starts with, and then what the innermost body gets.
    let mut carried = vec![types.iter().map(|_| b.unseen_number()).collect::<Vec<_>>()];
    for _ in &loops {
        carried.push(types.iter().map(|ty| b.module.new_value(ty.clone())).collect());
    }
    let mut body = Payload::default();
    let term = signature(b, &mut body, &inductions);
    let mut yielded = carried[loops.len()].clone();
    if let Some(first) = yielded.first_mut() {
        let doubled = body.apply(b, "arith.addi", &[*first, *first]);
        *first = body.apply(b, "arith.xori", &[doubled, term]);
    } else {
        body.print(b, term);
    }
    for depth in (0..loops.len()).rev() {
        if b.one_in(6) {
            yielded.reverse();
        }
        let block = body.block(b, [&[inductions[depth]], &carried[depth + 1][..]].concat(), "scf.yield", &yielded);
        let op = Op::new("scf.for").with_operands(&loops[depth]).with_operands(&carried[depth]);
        let op = op.with_regions(vec![block.into()]);
        if depth == 0 {
            return b.attempt_and_offer(op, &types);
        }
        body = Payload::default();
        yielded = body.nested(b, op, &types);
    }
    None
}

fn parallel(b: &mut Builder, loops: &[[i64; 3]], body: Block) -> Op {
    let [lower, upper, steps] = [0, 1, 2].map(|part| loops.iter().map(|own| b.index(own[part])).collect::<Vec<_>>());
    Op::new("scf.parallel").with_segments(&[&lower, &upper, &steps, &[]]).with_regions(vec![body.into()])
}

/// One `scf.parallel` with several dimensions, or one within another. Each iteration writes an element of its own.
pub(in crate::recipes) fn parallel_nest(b: &mut Builder) -> Option<()> {
    let loops = draw_loops(b);
    let shape: Vec<i64> = loops.iter().map(|[lower, upper, _]| (upper - lower.min(&0)).max(1)).collect();
    let buffer = b.global(&shape, &Type::I32, false, None)?;
    let inductions: Vec<ValueId> = loops.iter().map(|_| b.module.new_value(Type::Index)).collect();
    let mut body = Payload::default();
    let mut indices = inductions.clone();
    for (index, &[lower, ..]) in indices.iter_mut().zip(&loops) {
        if lower < 0 {
            let shift = b.index(-lower);
            *index = body.apply(b, "arith.addi", &[*index, shift]);
        }
    }
    let value = signature(b, &mut body, &inductions);
    body.effect(b, Op::new("memref.store").with_operands(&[value, buffer]).with_operands(&indices));
    // The outer `scf.parallel` has this many of the dimensions, and an inner one has the rest.
    let outer = if b.one_in(2) { loops.len() } else { 1 };
    if outer < loops.len() {
        let block = body.block(b, inductions[outer..].to_vec(), "scf.reduce", &[]);
        let inner = parallel(b, &loops[outer..], block);
        body = Payload::default();
        body.effect(b, inner);
    }
    let block = body.block(b, inductions[..outer].to_vec(), "scf.reduce", &[]);
    let op = parallel(b, &loops[..outer], block);
    b.attempt(op, &[])?;
    b.show(buffer);
    Some(())
}

/// The slice of one tile. Where the tiles do not divide a size, the last is shorter.
fn tile_slice(b: &mut Builder, body: &mut Payload, inductions: &[ValueId], shape: &[i64], tiles: &[i64]) -> Slice {
    let mut slice = Slice::default();
    for ((&induction, &size), &tile) in inductions.iter().zip(shape).zip(tiles) {
        let length = if size % tile == 0 {
            b.mixed(tile)
        } else {
            let rest = Dim(0).with(Mul, Constant(-1)).with(Add, Constant(size));
            let map = map_attr(1, 0, vec![rest, Constant(tile)]);
            let minimum = Op::new("affine.min").with_operands(&[induction]).with("map", map);
            Mixed::Dynamic(body.add(b, minimum, &Type::Index))
        };
        slice[OFFSETS].push(Mixed::Dynamic(induction));
        slice[SIZES].push(length);
        slice[STRIDES].push(Mixed::Static(1));
    }
    slice
}

/// An `scf.forall` that changes each tile of a shared tensor. A second shared tensor is only read, or not used.
pub(in crate::recipes) fn tiled_forall(b: &mut Builder) -> Option<()> {
    if !b.tensors {
        return None;
    }
    let shape: Vec<i64> = (0..b.between(1..=2)).map(|_| b.between(1..=4)).collect();
    let tiles: Vec<i64> = shape.iter().map(|&size| b.between(1..=size)).collect();
    let outputs = (0..b.one_of(&[1, 1, 2])).map(|_| b.tensor_like(&shape, &Type::I32)).collect::<Option<Vec<_>>>()?;
    let types: Vec<Type> = outputs.iter().map(|&output| b.ty(output)).collect();
    let inductions: Vec<ValueId> = shape.iter().map(|_| b.module.new_value(Type::Index)).collect();
    let shared: Vec<ValueId> = types.iter().map(|ty| b.module.new_value(ty.clone())).collect();

    let mut body = Payload::default();
    let slice = tile_slice(b, &mut body, &inductions, &shape, &tiles);
    let tile = Type::tensor(Mixed::statics(&slice[SIZES]), Type::I32);
    let source = if b.one_in(4) { b.one_of(&outputs) } else { b.one_of(&shared) };
    let old = body.add(b, with_slice(Op::new("tensor.extract_slice"), &[source], &slice), &tile);
    let value = signature(b, &mut body, &inductions);
    let first = vec![b.index(0); shape.len()];
    let mut new = body.add(b, Op::new("tensor.insert").with_operands(&[value, old]).with_operands(&first), &tile);
    let mut place = slice.clone();
    if b.one_in(3) {
        // The tile is cast to dynamic sizes, which a canonicalization folds into the insertion.
        place[SIZES] = slice[SIZES].iter().map(|&size| Mixed::Dynamic(b.value_of(size))).collect();
        let dynamic = Type::tensor(vec![DYNAMIC; shape.len()], Type::I32);
        new = body.add(b, Op::new("tensor.cast").with_operands(&[new]), &dynamic);
    }
    let insert = b.detached(with_slice(Op::new("tensor.parallel_insert_slice"), &[new, shared[0]], &place), &[]);
    let inserts = Block { arguments: Vec::new(), ops: vec![insert] };
    let terminator = Op::new("scf.forall.in_parallel").with_regions(vec![inserts.into()]);
    let block = Block { arguments: [inductions, shared].concat(), ..b.terminated(body.0, terminator, &[]) };

    let upper = b.mostly_static(&shape);
    let op = Op::new("scf.forall")
        .with_segments(&[&[], &Mixed::operands(&upper), &[], &outputs])
        .with("staticLowerBound", Attr::i64s(&vec![0; shape.len()]))
        .with("staticUpperBound", Attr::i64s(&Mixed::statics(&upper)))
        .with("staticStep", Attr::i64s(&tiles));
    let results = b.attempt(op.with_regions(vec![block.into()]), &types)?;
    b.show(results[0]);
    for &other in &results[1..] {
        b.offer(other);
    }
    Some(())
}
