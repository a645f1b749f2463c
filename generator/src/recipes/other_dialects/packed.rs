//! Buffers of integers that are narrower than a byte, for the passes that pack those into words.
//!
//! Each chain is a function of its own, whose ops are in bounds by construction and are not run as they are written.

use crate::builder::Builder;
use crate::pool::Mixed;
use crate::recipes::slices::with_slice;
use crate::recipes::views::strided_type;
use plumb_ir::{AffineMap, Attr, Block, Dense, Layout, Op, Type, ValueId};
use std::rc::Rc;

#[derive(Clone)]
struct Buffer {
    value: ValueId,
    shape: Vec<i64>,
    element: Type,
}

/// Writes an access, and gives the buffer that the next step takes.
type Step = fn(&mut Builder, Buffer) -> Buffer;

const STEPS: [Step; 12] = [
    store,
    load,
    store_vector,
    store_vector,
    load_vector,
    read_vector,
    store_masked,
    load_masked,
    copy,
    flatten,
    part,
    load,
];

pub(super) fn chain(b: &mut Builder) -> Option<()> {
    b.in_main(|b| {
        b.open(vec![0], false);
        let element = Type::int(b.one_of(&[4, 4, 2]));
        let mut shape = vec![b.one_of(&[8, 4, 6, 3, 7, 16])];
        if b.one_in(2) {
            shape.insert(0, b.between(2..=3));
        }
        let whole = allocate(b, shape, element);
        number_elements(b, &whole);
        let mut buffer = whole.clone();
        for _ in 0..=b.below(3) {
            buffer = b.one_of(&STEPS)(b, buffer);
        }
        b.print_all(whole.value);
        b.unrun_statement(Op::new("func.return"));
        let body = Block { arguments: Vec::new(), ops: b.close() };
        let call = b.outline(body.into(), Vec::new(), None);
        b.unrun_statement(call);
    });
    Some(())
}

fn op(name: &str, operands: &[ValueId]) -> Op {
    Op::new(name).with_operands(operands)
}

fn allocate(b: &mut Builder, shape: Vec<i64>, element: Type) -> Buffer {
    let name = b.one_of(&["memref.alloc", "memref.alloca"]);
    let ty = Type::memref(shape.clone(), element.clone(), Layout::Identity);
    Buffer { value: b.unrun(Op::new(name).with_segments(&[&[], &[]]), ty), shape, element }
}

/// Gives each element the sum of its indices.
fn number_elements(b: &mut Builder, buffer: &Buffer) {
    let sizes: Vec<Mixed> = buffer.shape.iter().copied().map(Mixed::Static).collect();
    let one = b.index(1);
    let nest = b.loop_nest(&sizes, |b, indices| {
        let sum = b.detached(op("arith.addi", &[indices[0], *indices.get(1).unwrap_or(&one)]), &[Type::Index]);
        let number = b.detached(op("arith.index_cast", &sum.results), std::slice::from_ref(&buffer.element));
        let store = b.detached(op("memref.store", &[number.results[0], buffer.value]).with_operands(indices), &[]);
        vec![sum, number, store]
    });
    b.scope_mut().ops.extend(nest);
}

impl Buffer {
    fn columns(&self) -> i64 {
        self.shape[self.shape.len() - 1]
    }

    /// The buffer, and indices from which so many elements lie within one row.
    fn place(&self, b: &mut Builder, length: i64) -> Vec<ValueId> {
        let mut indices: Vec<i64> = self.shape.iter().map(|&size| b.between(0..=size - 1)).collect();
        indices[self.shape.len() - 1] = b.between(0..=self.columns() - length);
        [self.value].into_iter().chain(indices.into_iter().map(|index| b.index(index))).collect()
    }

    /// The length and the type of a vector that fits into a row.
    fn vector_type(&self, b: &mut Builder) -> (i64, Type) {
        let length = b.one_of(&[4, 2, 8, 3, 5, 16]).min(self.columns());
        (length, Type::vector(vec![length], self.element.clone()))
    }
}

fn vector(b: &mut Builder, length: i64, ty: &Type) -> ValueId {
    let elements = (0..length).map(|_| b.bits(ty.element())).collect();
    let value = Attr::Dense(Rc::new(Dense { ty: ty.clone(), elements }));
    b.unrun(Op::new("arith.constant").with("value", value), ty.clone())
}

fn mask(b: &mut Builder, length: i64) -> ValueId {
    let enabled = b.between(0..=length);
    let mask = match b.one_in(2) {
        true => Op::new("vector.constant_mask").with("mask_dim_sizes", Attr::i64s(&[enabled])),
        false => op("vector.create_mask", &[b.index(enabled)]),
    };
    b.unrun(mask, Type::vector(vec![length], Type::I1))
}

/// Widens a vector as a dequantization would, and prints it.
fn print_vector(b: &mut Builder, vector: ValueId) {
    let wider = b.ty(vector).with_element(Type::int(b.one_of(&[8, 32])));
    let extension = op(b.one_of(&["arith.extsi", "arith.extui"]), &[vector]);
    let widened = b.unrun(extension, wider);
    b.unrun_statement(op("vector.print", &[widened]));
}

fn store(b: &mut Builder, buffer: Buffer) -> Buffer {
    let store = op("memref.store", &[b.scalar(&buffer.element)]).with_operands(&buffer.place(b, 1));
    b.unrun_statement(store);
    buffer
}

fn load(b: &mut Builder, buffer: Buffer) -> Buffer {
    let load = op("memref.load", &buffer.place(b, 1));
    let element = b.unrun(load, buffer.element.clone());
    b.unrun_statement(op("vector.print", &[element]));
    buffer
}

fn store_vector(b: &mut Builder, buffer: Buffer) -> Buffer {
    let (length, ty) = buffer.vector_type(b);
    let store = op("vector.store", &[vector(b, length, &ty)]).with_operands(&buffer.place(b, length));
    b.unrun_statement(store);
    buffer
}

fn store_masked(b: &mut Builder, buffer: Buffer) -> Buffer {
    let (length, ty) = buffer.vector_type(b);
    let store = op("vector.maskedstore", &buffer.place(b, length));
    let store = store.with_operands(&[mask(b, length), vector(b, length, &ty)]);
    b.unrun_statement(store);
    buffer
}

fn load_vector(b: &mut Builder, buffer: Buffer) -> Buffer {
    let (length, ty) = buffer.vector_type(b);
    let load = op("vector.load", &buffer.place(b, length));
    let loaded = b.unrun(load, ty);
    print_vector(b, loaded);
    buffer
}

fn load_masked(b: &mut Builder, buffer: Buffer) -> Buffer {
    let (length, ty) = buffer.vector_type(b);
    let load = op("vector.maskedload", &buffer.place(b, length));
    let load = load.with_operands(&[mask(b, length), vector(b, length, &ty)]);
    let loaded = b.unrun(load, ty);
    print_vector(b, loaded);
    buffer
}

fn read_vector(b: &mut Builder, buffer: Buffer) -> Buffer {
    let (length, ty) = buffer.vector_type(b);
    let place = buffer.place(b, length);
    let rank = buffer.shape.len();
    let along_a_row = AffineMap { dims: rank, ..AffineMap::permutation(&[rank - 1]) };
    let read = Op::new("vector.transfer_read")
        .with_segments(&[&place[..1], &place[1..], &[b.scalar(&buffer.element)], &[]])
        .with("permutation_map", Attr::Map(along_a_row.into()))
        .with("in_bounds", Attr::Array([Attr::int(1, Type::I1)].into()));
    let loaded = b.unrun(read, ty);
    print_vector(b, loaded);
    buffer
}

fn copy(b: &mut Builder, buffer: Buffer) -> Buffer {
    let copy = allocate(b, buffer.shape.clone(), buffer.element.clone());
    b.unrun_statement(op("memref.copy", &[buffer.value, copy.value]));
    load(b, copy)
}

fn flatten(b: &mut Builder, buffer: Buffer) -> Buffer {
    let [rows, columns] = buffer.shape[..] else { return buffer };
    let both = Attr::Array([Attr::Array([Attr::i64(0), Attr::i64(1)].into())].into());
    let ty = Type::memref(vec![rows * columns], buffer.element.clone(), Layout::Identity);
    let value = b.unrun(op("memref.collapse_shape", &[buffer.value]).with("reassociation", both), ty);
    Buffer { value, shape: vec![rows * columns], ..buffer }
}

/// The emulation takes a view only of one dimension, and from the start of a word.
fn part(b: &mut Builder, buffer: Buffer) -> Buffer {
    const OFFSET: i64 = 4;
    let is_whole = b.ty(buffer.value).shaped().is_some_and(|ty| ty.layout == Layout::Identity);
    if buffer.shape.len() > 1 || buffer.columns() <= OFFSET || !is_whole {
        return buffer;
    }
    let size = b.between(1..=buffer.columns() - OFFSET);
    let slice = [OFFSET, size, 1].map(|number| vec![Mixed::Static(number)]);
    let ty = strided_type(vec![size], &buffer.element, vec![1], OFFSET);
    let value = b.unrun(with_slice(Op::new("memref.subview"), &[buffer.value], &slice), ty);
    store(b, Buffer { value, shape: vec![size], ..buffer })
}
