//! `linalg.generic`.

use super::named::{self, for_type, identity};
use super::{Chain, Structure};
use crate::builder::Builder;
use crate::recipes::payload::Payload;
use plumb_ir::AffineExpr::{Constant, Dim};
use plumb_ir::{AffineOp, Attr, Op, Type, ValueId};

/// The same loops and maps in a `linalg.generic`.
fn generic(own: Structure) -> Structure {
    let iterator = |dim| {
        Attr::opaque(&format!("#linalg.iterator_type<{}>", if own.is_reduced(dim) { "reduction" } else { "parallel" }))
    };
    let iterators = Attr::Array((0..own.loops.len()).map(iterator).collect());
    let op = Op::new("linalg.generic").with("indexing_maps", own.maps_attr()).with("iterator_types", iterators);
    Structure { op, lacks_output_argument: false, ..own }
}

/// Combines a term into the output, in a way in which their order does not matter.
fn accumulate(b: &mut Builder, payload: &mut Payload, sum: ValueId, term: ValueId) -> ValueId {
    let (ty, mut operands) = (b.ty(sum), [sum, term]);
    if b.one_in(10) {
        return payload.apply(b, for_type(["arith.subi", "arith.subf"], &ty), &operands);
    }
    if b.one_in(3) {
        operands.reverse();
    }
    let name = if b.one_in(2) { b.reduction_op(&ty).0 } else { for_type(["arith.addi", "arith.addf"], &ty) };
    payload.apply(b, name, &operands)
}

pub(super) fn any(b: &mut Builder, chain: &mut Chain) -> Option<()> {
    let loops = chain.loops(b, None);
    let (rank, reduces, inputs) = (loops.len(), b.one_in(3), b.one_of(&[1, 2, 2, 3]));
    // The first input has every loop, so that each has a size.
    let mut maps = vec![identity(rank); inputs + 1];
    for (position, map) in maps.iter_mut().enumerate() {
        if b.one_in(if position == 0 { 8 } else { 3 }) {
            *map = b.permutation(rank).into_iter().map(Dim).collect();
        }
        let (dim, is_input) = (b.below(rank), (1..inputs).contains(&position));
        match b.below(8) {
            _ if rank == 0 => {}
            _ if position == inputs && reduces => drop(map.remove(dim)),
            0 | 1 if is_input => drop(map.remove(dim)),
            2 if is_input => map[dim] = Constant(b.between(0..=1)),
            3 if is_input => map[dim] = map[dim].clone().with(AffineOp::Add, Dim(b.below(rank))),
            4 if is_input => map.clear(),
            _ => {}
        }
    }
    let scalar = maps[..inputs].iter().position(Vec::is_empty).filter(|_| b.one_in(2));
    let own = generic(Structure { scalar, ..Structure::new("generic", loops, maps) });
    let (reduces, ty) = (own.reduces(), chain.element.clone());
    chain.write(b, own, |b, payload, own| {
        let mut terms = own[1..inputs].to_vec();
        if rank > 0 && b.one_in(4) {
            let dim = Attr::i64(b.below(rank) as i64);
            let index = payload.add(b, Op::new("linalg.index").with("dim", dim), &Type::Index);
            terms.push(payload.counted(b, index, &ty));
        }
        terms.extend((!reduces && b.one_in(4)).then_some(own[inputs]));
        let mut value = terms.into_iter().fold(own[0], |value, term| payload.binary(b, [value, term]));
        if b.one_in(4) {
            value = payload.unary(b, value);
        }
        if reduces { accumulate(b, payload, own[inputs], value) } else { value }
    })
}

/// The maps of a named op, with its body or one that differs from that in an op or two.
pub(super) fn almost_named(b: &mut Builder, chain: &mut Chain) -> Option<()> {
    if b.one_in(3) {
        let own = named::moving(b, chain);
        let name = own.op.name.clone();
        return chain.write(b, generic(own), |b, payload, own| named::moved(b, payload, &name, own));
    }
    let (mut own, ty) = (named::windowed(b, chain), chain.element.clone());
    if b.one_in(3) {
        let operand = b.below(3);
        own.maps[operand].reverse();
    }
    chain.write(b, generic(own), |b, payload, own| {
        let mut altered = |b: &mut Builder, value| if b.one_in(8) { payload.unary(b, value) } else { value };
        let mut factors = [altered(b, own[0]), altered(b, own[1])];
        if b.one_in(4) {
            factors.reverse();
        }
        let name = if b.one_in(8) { b.binary_op(&ty) } else { for_type(["arith.muli", "arith.mulf"], &ty) };
        let mut term = payload.apply(b, name, &factors);
        if b.one_in(4) {
            term = payload.unary(b, term);
        }
        accumulate(b, payload, own[2], term)
    })
}
