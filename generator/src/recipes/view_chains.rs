//! Chains of views, each of the one before, that end in an access. Passes fold such views into each other and
//! into the access.

use super::affine::map_attr;
use super::swarm::Group::Affine;
use super::tensor_chains::MAX_CHAIN_LANES;
use crate::builder::Builder;
use crate::pool::Mixed;
use plumb_ir::{AffineExpr, Attr, Op, Type, ValueId};

/// Gives `None` if the memref does not suit it.
type Step = fn(&mut Builder, ValueId) -> Option<ValueId>;

const STEPS: [Step; 9] = [
    |b, memref| b.expand(memref),
    |b, memref| b.expand(memref),
    |b, memref| b.collapse(memref),
    |b, memref| b.collapse(memref),
    |b, memref| b.plain_slice(memref),
    |b, memref| b.plain_slice(memref),
    |b, memref| b.any_slice(memref),
    |b, memref| b.alias(memref),
    cast,
];

/// The values of `arith::AtomicRMWKind` for `addi`, `andi`, `assign`, `maxs`, `maxu`, `mins`, `minu`, `ori` and `xori`.
const ATOMIC_KINDS: [i64; 9] = [1, 2, 3, 6, 7, 10, 11, 14, 15];

fn cast(b: &mut Builder, memref: ValueId) -> Option<ValueId> {
    let ty = b.true_type(memref);
    b.cast(memref, &ty)
}

/// An `affine.load` or an `affine.store`, each of whose indices is a symbol.
fn affine_access(b: &mut Builder, name: &str, leading: &[ValueId], view: ValueId) -> Op {
    let mut op = Op::new(name).with_operands(leading).with_operands(&[view]);
    let sizes = b.least_sizes(view);
    for &size in &sizes {
        let index = b.between(0..=size - 1);
        op.operands.push(b.input(&Type::Index, index as u128));
    }
    op.with("map", map_attr(0, sizes.len(), (0..sizes.len()).map(AffineExpr::Symbol).collect()))
}

/// Changes one element.
fn update(b: &mut Builder, view: ValueId) -> Option<()> {
    let element = b.ty(view).element().clone();
    let value = b.scalar(&element);
    match b.below(4) {
        0 if matches!(element, Type::Int(8 | 16 | 32 | 64, _))
            && !b.lacking.has("memref.atomic_rmw", "sorted kinds") =>
        {
            let op = Op::new("memref.atomic_rmw").with_operands(&[value, view]).with_operands(&b.indices(view));
            let op = op.with("kind", Attr::i64(b.one_of(&ATOMIC_KINDS)));
            let old = b.attempt(op, &[element])?.pop()?;
            b.offer(old);
            Some(())
        }
        1 if b.has_group(Affine) => {
            let store = affine_access(b, "affine.store", &[value], view);
            b.attempt(store, &[])?;
            Some(())
        }
        _ => {
            let indices = b.indices(view);
            b.write(value, view, &indices)
        }
    }
}

pub(super) fn chain(b: &mut Builder) -> Option<()> {
    if b.lanes().len() > MAX_CHAIN_LANES {
        return None;
    }
    let base = b.memref_where(|b, memref| b.has_elements(memref) && !b.least_sizes(memref).is_empty())?;
    let mut view = base;
    for _ in 0..b.between(1..=3) {
        if b.least_sizes(view).is_empty() {
            break;
        }
        let step = b.one_of(&STEPS);
        if let Some(next) = step(b, view)
            && b.has_elements(next)
        {
            view = next;
        }
    }
    match b.below(4) {
        0 | 1 if b.is_writable(view) => {
            update(b, view)?;
            // The base is read and not the view, where the same wrong address in the load would hide that of the store.
            b.show(base);
        }
        2 if b.has_group(Affine) => {
            let load = affine_access(b, "affine.load", &[], view);
            let element = b.attempt(load, &[b.ty(view).element().clone()])?.pop()?;
            b.offer(element);
        }
        _ => {
            b.offer(view);
        }
    }
    Some(())
}

/// Reads a clone of a new buffer. Writing to either would be undefined, so no other recipe sees them.
pub(super) fn clone(b: &mut Builder) -> Option<()> {
    let length = b.between(1..=4);
    let element = b.plain_type();
    let contents = b.global(&[length], &element, true, None)?;
    let original = b.allocate("memref.alloc", &[Mixed::Static(length)], &element)?;
    b.emit_all(Op::new("memref.copy").with_operands(&[contents, original]), &[])?;
    let clone = b.emit(Op::new("bufferization.clone").with_operands(&[original]), b.ty(original))?;
    let mut buffers = [original, clone];
    if b.one_in(2) {
        buffers.reverse();
    }
    for buffer in buffers {
        b.observe(buffer);
        if b.deallocates {
            b.emit_all(Op::new("memref.dealloc").with_operands(&[buffer]), &[])?;
        }
    }
    Some(())
}
