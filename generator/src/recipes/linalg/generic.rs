//! `linalg.generic`.

use super::elementwise::Function;
use super::products::Product;
use super::structure::{Structure, for_type, identity};
use super::{Chain, moving};
use crate::builder::Builder;
use crate::recipes::affine::map_attr;
use crate::recipes::payload::Payload;
use plumb_ir::AffineExpr::{self, Constant, Dim};
use plumb_ir::AffineOp::{Add, CeilDiv, FloorDiv, Mod, Mul};
use plumb_ir::{Attr, Op, Type, ValueId};

/// A table is this much longer than the loops that index it, so that a schedule may pad those.
const ROOM_FOR_PADDING: i64 = 3;

/// Combines a term into the output, in a way in which their order does not matter.
pub(super) fn accumulate(b: &mut Builder, payload: &mut Payload, sum: ValueId, term: ValueId) -> ValueId {
    let ty = b.ty(sum);
    let mut operands = [sum, term];
    if b.one_in(10) {
        return payload.apply(b, for_type(["arith.subi", "arith.subf"], &ty), &operands);
    }
    if b.one_in(3) {
        operands.reverse();
    }
    let name = if b.one_in(2) { b.reduction_op(&ty).0 } else { for_type(["arith.addi", "arith.addf"], &ty) };
    payload.apply(b, name, &operands)
}

/// An index that follows a loop, but is not that loop itself.
fn skewed(b: &mut Builder, dim: usize, loops: &[i64]) -> AffineExpr {
    match b.below(10) {
        0 => Constant(b.between(0..=1)),
        1 | 2 => Dim(dim).with(Add, Dim(b.below(loops.len()))),
        3 | 4 => Dim(dim).with(Mod, Constant(b.between(2..=3))),
        5 => Dim(dim).with(b.one_of(&[FloorDiv, FloorDiv, CeilDiv]), Constant(b.between(2..=3))),
        6 | 7 => Dim(dim).with(Mul, Constant(-1)).with(Add, Constant(loops[dim] - 1)),
        8 => Dim(dim).with(Mul, Constant(2)),
        _ => Dim(dim).with(Add, Constant(1)),
    }
}

/// The maps of so many inputs and of an output. The first input has every loop, so that each has a size.
fn draw_maps(b: &mut Builder, loops: &[i64], inputs: usize) -> Vec<Vec<AffineExpr>> {
    let rank = loops.len();
    let mut maps = vec![identity(rank); inputs + 1];
    for (position, map) in maps.iter_mut().enumerate() {
        if b.one_in(if position == 0 { 8 } else { 3 }) {
            *map = b.permutation(rank).into_iter().map(Dim).collect();
        }
    }
    for map in &mut maps[1..inputs] {
        let place = b.below(rank);
        match (b.below(8), &map[place]) {
            (0 | 1, _) => {
                map.remove(place);
            }
            (2..=4, &Dim(dim)) if !loops.contains(&0) => map[place] = skewed(b, dim, loops),
            (5, _) => map.clear(),
            _ => {}
        }
    }
    // Each loop that the output's map lacks is a reduction.
    for _ in 0..b.one_of(&[0, 0, 1, 0, 0, 1, 0, 2]).min(rank) {
        let place = b.below(maps[inputs].len());
        maps[inputs].remove(place);
    }
    maps
}

fn loop_index(b: &mut Builder, payload: &mut Payload, dim: usize) -> ValueId {
    payload.add(b, Op::new("linalg.index").with("dim", Attr::i64(dim as i64)), &Type::Index)
}

/// An element of a tensor from outside. Each index is a loop, a function of one, or the same in every iteration.
fn looked_up(b: &mut Builder, payload: &mut Payload, loops: &[i64], element: &Type) -> Option<ValueId> {
    let mut indices = Vec::new();
    let mut shape = Vec::new();
    for rest in (0..=b.below(2)).rev() {
        let dim = if b.one_in(3) { b.below(loops.len()) } else { loops.len().saturating_sub(1 + rest) };
        let size = loops[dim] + ROOM_FOR_PADDING + 1;
        shape.push(size);
        if b.one_in(4) {
            indices.push(b.index_in(0..=size - 1));
            continue;
        }
        let index = loop_index(b, payload, dim);
        indices.push(match b.below(5) {
            0 => {
                let offset = b.index_in(0..=1);
                payload.apply(b, "arith.addi", &[index, offset])
            }
            1 => {
                let last = b.index(size - 1);
                payload.apply(b, "arith.subi", &[last, index])
            }
            2 if !b.is_model() => {
                let map = map_attr(1, 0, vec![Dim(0).with(Mul, Constant(2)).with(Mod, Constant(size))]);
                payload.add(b, Op::new("affine.apply").with_operands(&[index]).with("map", map), &Type::Index)
            }
            _ => index,
        });
    }
    let table = b.small_tensor(&shape, element)?;
    Some(payload.add(b, Op::new("tensor.extract").with_operands(&[table]).with_operands(&indices), element))
}

/// A `linalg.generic` with any maps and any body.
pub(super) fn any(b: &mut Builder, chain: &mut Chain) -> Option<()> {
    let loops = chain.loops(b);
    let inputs = b.one_of(&[1, 2, 2, 3]);
    let ty = chain.element.clone();
    let mut maps = draw_maps(b, &loops, inputs);
    let outputs = 1 + usize::from(b.one_in(6));
    maps.resize(inputs + outputs, maps[inputs].clone());
    let scalars = (1..inputs).filter(|&input| maps[input].is_empty() && b.one_in(2)).collect();
    let structure = Structure { scalars, outputs, ..Structure::new("generic", loops.clone(), maps, &ty) }.generalized();
    let reduces = structure.reduces();
    let on_tensors = chain.on_tensors;
    chain.write(b, structure, |b, payload, arguments| {
        // Some patterns look for an input that the region does not use.
        let mut terms: Vec<ValueId> = arguments[1..inputs].iter().copied().filter(|_| !b.one_in(8)).collect();
        match b.below(8) {
            0 | 1 => {
                let dim = b.below(loops.len());
                let index = loop_index(b, payload, dim);
                terms.push(payload.counted(b, index, &ty));
            }
            2 if on_tensors => terms.extend(looked_up(b, payload, &loops, &ty)),
            3 => terms.push(b.small_scalar(&ty)),
            _ => {}
        }
        if !reduces && b.one_in(4) {
            terms.push(arguments[inputs]);
        }
        let mut value = arguments[0];
        for term in terms {
            value = payload.binary(b, [value, term]);
        }
        let mut yielded = Vec::new();
        for &output in &arguments[inputs..] {
            if b.one_in(4) {
                value = payload.unary(b, value);
            }
            yielded.push(if reduces { accumulate(b, payload, output, value) } else { value });
        }
        yielded
    })
}

/// An op with no loops, on tensors or memrefs of rank 0. Passes turn those into scalars.
pub(super) fn on_one_element(b: &mut Builder, chain: &mut Chain) -> Option<()> {
    if chain.last.is_some_and(|last| !b.least_sizes(last).is_empty()) {
        return None;
    }
    let structure = Structure::new("generic", Vec::new(), vec![Vec::new(); 3], &chain.element).generalized();
    chain.write(b, structure, |b, payload, arguments| vec![payload.binary(b, [arguments[0], arguments[1]])])
}

/// The maps of a named op, with its body or one that differs from that in an op or two.
pub(super) fn almost_named(b: &mut Builder, chain: &mut Chain) -> Option<()> {
    match b.below(6) {
        0 => {
            let structure = moving::moving(b, chain);
            let name = structure.op.name.clone();
            chain.write(b, structure.generalized(), |b, payload, arguments| {
                vec![moving::moved(b, payload, &name, arguments)]
            })
        }
        1 => {
            let function = Function::draw(b, &chain.element);
            let structure = function.structure("generic", b, chain).generalized();
            chain.write(b, structure, |b, payload, arguments| {
                let mut arguments = arguments.to_vec();
                if arguments.len() > 2 && b.one_in(3) {
                    let last_input = arguments.len() - 2;
                    arguments.swap(last_input - 1, last_input);
                }
                function.apply(b, payload, &arguments)
            })
        }
        _ => {
            let mut product = Product::draw(b, chain);
            let body = product.region(b.one_of(&[None, Some(8), Some(16)]));
            if b.one_in(5) {
                let operand = b.below(product.structure.maps.len());
                product.structure.maps[operand].reverse();
            }
            chain.write(b, product.structure.generalized(), |b, payload, arguments| body.write(b, payload, arguments))
        }
    }
}
