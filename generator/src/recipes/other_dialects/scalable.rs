//! Chains of ops on scalable vectors, each in a function of its own that `@main` calls.
//!
//! Their values depend on `vscale`, so they are not run as they are written. Each is defined for every `vscale`: the
//! rows of its buffer are longer than any of its vectors.

use crate::builder::Builder;
use crate::pool::Mixed;
use plumb_ir::{AffineMap, Attr, Block, DYNAMIC, Layout, Op, Type, ValueId};

const ROWS: i64 = 2;
/// The most lanes that a vector has for each unit of `vscale`.
const MAX_LANES: i64 = 8;
/// A row of the buffer is this much longer than the longest vector.
const SLACK: i64 = 2;

struct Chain {
    element: Type,
    vscale: ValueId,
    /// It has [`ROWS`] rows, and this many columns.
    buffer: ValueId,
    columns: ValueId,
}

/// A `vector<[lanes]xT>`.
#[derive(Clone, Copy)]
struct Vector {
    value: ValueId,
    lanes: i64,
}

pub(super) fn chain(b: &mut Builder) -> Option<()> {
    b.in_main(|b| {
        b.open(vec![0], false);
        let chain = Chain::new(b);
        let lanes = b.one_of(&[2, 4, 4, 2, 4, 8, 2, 1]);
        let mut vector = chain.source(b, lanes);
        for _ in 0..=b.below(3) {
            let step = b.one_of(&STEPS);
            vector = step(&chain, b, vector);
        }
        chain.sink(b, vector);
        b.unrun_statement(Op::new("func.return"));
        let body = Block { arguments: Vec::new(), ops: b.close() };
        let call = b.outline(body.into(), Vec::new(), None);
        b.unrun_statement(call);
    });
    Some(())
}

const STEPS: [fn(&Chain, &mut Builder, Vector) -> Vector; 8] = [
    Chain::arithmetic,
    Chain::select,
    Chain::replace_lane,
    Chain::interleave,
    Chain::take_part,
    Chain::through_rows,
    Chain::through_rows,
    Chain::reduce,
];

fn op(name: &str, operands: &[ValueId]) -> Op {
    Op::new(name).with_operands(operands)
}

fn at(name: &str, operands: &[ValueId], position: i64) -> Op {
    op(name, operands).with("static_position", Attr::i64s(&[position]))
}

/// A vector of this shape, whose last dimension is scalable.
fn scalable(shape: &[i64], element: &Type) -> Type {
    let is_scalable: Vec<bool> = (0..shape.len()).map(|dim| dim + 1 == shape.len()).collect();
    Type::scalable_vector(shape, &is_scalable, element)
}

/// The attributes of a transfer along the last dimensions of the buffer.
fn transfer(op: Op, in_bounds: &[bool]) -> Op {
    let map = AffineMap { dims: 2, ..AffineMap::permutation(&[0, 1][2 - in_bounds.len()..]) };
    let in_bounds = in_bounds.iter().map(|&holds| Attr::int(holds.into(), Type::I1)).collect();
    op.with("permutation_map", Attr::Map(map.into())).with("in_bounds", Attr::Array(in_bounds))
}

impl Chain {
    /// Allocates the buffer, and numbers its elements.
    fn new(b: &mut Builder) -> Self {
        let element = Type::int(b.one_of(&[32, 8, 16, 64]));
        let vscale = b.unrun(Op::new("vector.vscale"), Type::Index);
        let columns = Self::linear(b, vscale, MAX_LANES, SLACK);
        let ty = Type::memref(vec![ROWS, DYNAMIC], element.clone(), Layout::Identity);
        let buffer = b.unrun(Op::new("memref.alloc").with_segments(&[&[columns], &[]]), ty);
        let fill = b.loop_nest(&[Mixed::Static(ROWS), Mixed::Dynamic(columns)], |b, indices| {
            let start = b.detached(op("arith.muli", &[indices[0], columns]), &[Type::Index]);
            let position = b.detached(op("arith.addi", &[start.results[0], indices[1]]), &[Type::Index]);
            let number = b.detached(op("arith.index_cast", &position.results), std::slice::from_ref(&element));
            let store = b.detached(op("memref.store", &[number.results[0], buffer]).with_operands(indices), &[]);
            vec![start, position, number, store]
        });
        b.scope_mut().ops.extend(fill);
        Self { element, vscale, buffer, columns }
    }

    /// `vscale * factor + offset`, in the form that the folders of masks look for.
    fn linear(b: &mut Builder, vscale: ValueId, factor: i64, offset: i64) -> ValueId {
        let factor = b.constant(&Type::Index, factor as u128);
        let product = b.unrun(op("arith.muli", &[vscale, factor]), Type::Index);
        if offset == 0 {
            return product;
        }
        let offset = b.index(offset);
        b.unrun(op("arith.addi", &[product, offset]), Type::Index)
    }

    fn vector(&self, b: &mut Builder, op: Op, lanes: i64) -> Vector {
        Vector { value: b.unrun(op, scalable(&[lanes], &self.element)), lanes }
    }

    /// A mask whose last bound lies near the vector's least length, or near its length at the actual `vscale`.
    fn mask(&self, b: &mut Builder, shape: &[i64]) -> ValueId {
        let (ty, lanes) = (scalable(shape, &Type::I1), shape[shape.len() - 1]);
        let mut sizes: Vec<i64> = shape.iter().map(|&size| b.between(1..=size)).collect();
        if b.one_in(4) {
            sizes[shape.len() - 1] = lanes;
            return b.unrun(Op::new("vector.constant_mask").with("mask_dim_sizes", Attr::i64s(&sizes)), ty);
        }
        let mut bounds: Vec<ValueId> = sizes[..shape.len() - 1].iter().map(|&size| b.index(size)).collect();
        let near = lanes + b.one_of(&[0, 0, -1, 1]);
        let offset = b.one_of(&[0, 0, -1]);
        bounds.push(if b.one_in(2) { b.index(near) } else { Self::linear(b, self.vscale, near, offset) });
        b.unrun(op("vector.create_mask", &bounds), ty)
    }

    /// The buffer, and indices from which any vector is in bounds.
    fn place(&self, b: &mut Builder) -> [ValueId; 3] {
        let [row, column] = [ROWS - 1, SLACK].map(|last| b.between(0..=last));
        [self.buffer, b.index(row), b.index(column)]
    }

    /// The indices of a transfer, and whether it is said to be in bounds. If not, it may begin near the end of a row.
    fn transfer_place(&self, b: &mut Builder) -> ([ValueId; 2], bool) {
        let [_, row, column] = self.place(b);
        match b.below(3) {
            0 => ([row, Self::linear(b, self.vscale, MAX_LANES - 1, 1)], false),
            other => ([row, column], other == 1),
        }
    }

    fn splat(&self, b: &mut Builder, lanes: i64) -> Vector {
        if b.one_in(2) {
            let scalar = b.scalar(&self.element);
            return self.vector(b, op("vector.broadcast", &[scalar]), lanes);
        }
        let text = format!("dense<{}> : {}", b.between(-3..=9), scalable(&[lanes], &self.element));
        self.vector(b, Op::new("arith.constant").with("value", Attr::opaque(&text)), lanes)
    }

    /// 0, 1, 2 and so on.
    fn steps(&self, b: &mut Builder, lanes: i64) -> ValueId {
        b.unrun(Op::new("vector.step"), scalable(&[lanes], &Type::Index))
    }

    fn source(&self, b: &mut Builder, lanes: i64) -> Vector {
        let read = match b.below(6) {
            0 => op("vector.load", &self.place(b)),
            1 => op("arith.index_cast", &[self.steps(b, lanes)]),
            2 => op("vector.maskedload", &self.place(b))
                .with_operands(&[self.mask(b, &[lanes]), self.splat(b, lanes).value]),
            3 => op("vector.gather", &self.place(b)).with_operands(&[
                self.steps(b, lanes),
                self.mask(b, &[lanes]),
                self.splat(b, lanes).value,
            ]),
            _ => {
                let (indices, in_bounds) = self.transfer_place(b);
                let padding = b.scalar(&self.element);
                let mask = b.one_in(2).then(|| self.mask(b, &[lanes]));
                let segments = [&[self.buffer][..], &indices, &[padding], mask.as_slice()];
                let read = Op::new("vector.transfer_read").with_segments(&segments);
                transfer(read, &[in_bounds])
            }
        };
        self.vector(b, read, lanes)
    }

    fn other(&self, b: &mut Builder, lanes: i64) -> ValueId {
        if b.one_in(3) { self.source(b, lanes).value } else { self.splat(b, lanes).value }
    }

    fn arithmetic(&self, b: &mut Builder, Vector { value, lanes }: Vector) -> Vector {
        let name = b.one_of(&["arith.addi", "arith.subi", "arith.muli", "arith.xori", "arith.maxsi", "arith.minui"]);
        let other = self.other(b, lanes);
        self.vector(b, op(name, &[value, other]), lanes)
    }

    /// An `arith.select` by a mask, or by comparing the number of each lane with a constant.
    fn select(&self, b: &mut Builder, Vector { value, lanes }: Vector) -> Vector {
        let condition = if b.one_in(2) {
            self.mask(b, &[lanes])
        } else {
            let ty = scalable(&[lanes], &Type::Index);
            let bound = Attr::opaque(&format!("dense<{}> : {ty}", lanes + b.between(-1..=1)));
            let operands = [self.steps(b, lanes), b.unrun(Op::new("arith.constant").with("value", bound), ty)];
            let predicate = Attr::i64(b.between(0..=9));
            b.unrun(op("arith.cmpi", &operands).with("predicate", predicate), scalable(&[lanes], &Type::I1))
        };
        let other = self.other(b, lanes);
        self.vector(b, op("arith.select", &[condition, value, other]), lanes)
    }

    fn replace_lane(&self, b: &mut Builder, Vector { value, lanes }: Vector) -> Vector {
        let [from, to] = [(); 2].map(|()| b.between(0..=lanes - 1));
        let lane = b.unrun(at("vector.extract", &[value], from), self.element.clone());
        let dest = if b.one_in(2) { value } else { self.other(b, lanes) };
        self.vector(b, at("vector.insert", &[lane, dest], to), lanes)
    }

    fn interleave(&self, b: &mut Builder, Vector { value, lanes }: Vector) -> Vector {
        if lanes < MAX_LANES && (lanes == 1 || b.below(8) as i64 >= lanes) {
            let other = self.other(b, lanes);
            return self.vector(b, op("vector.interleave", &[value, other]), 2 * lanes);
        }
        let half = scalable(&[lanes / 2], &self.element);
        let halves = b.assume(op("vector.deinterleave", &[value]), &[half.clone(), half], vec![b.unknown(); 2]);
        Vector { value: b.one_of(&halves), lanes: lanes / 2 }
    }

    /// Moves a part of the vector into another. The part is a scalable half, or a fixed vector of that half's least
    /// length.
    fn take_part(&self, b: &mut Builder, Vector { value, lanes }: Vector) -> Vector {
        let half = (lanes / 2).max(1);
        let ty = Type::scalable_vector(&[half], &[b.one_in(2)], &self.element);
        let [from, to] = [(); 2].map(|()| Attr::i64(b.one_of(&[0, lanes - half])));
        let part = b.unrun(op("vector.scalable.extract", &[value]).with("pos", from), ty);
        let dest = self.other(b, lanes);
        self.vector(b, op("vector.scalable.insert", &[part, dest]).with("pos", to), lanes)
    }

    /// Makes a vector of rows, perhaps writes it to the buffer, and takes a row or all of them out again.
    fn through_rows(&self, b: &mut Builder, Vector { value, lanes }: Vector) -> Vector {
        let shape = [b.between(1..=ROWS), lanes];
        let ty = scalable(&shape, &self.element);
        let indices = [b.index(0), self.place(b)[2]];
        let in_bounds = [b.one_in(2), b.one_in(2)];
        let row = b.between(0..=shape[0] - 1);
        let mut rows = match b.below(3) {
            0 if shape[0] == 1 => b.unrun(op("vector.shape_cast", &[value]), ty.clone()),
            0 => b.unrun(op("vector.broadcast", &[value]), ty.clone()),
            _ => {
                let padding = b.scalar(&self.element);
                let read = Op::new("vector.transfer_read").with_segments(&[&[self.buffer], &indices, &[padding], &[]]);
                let read = b.unrun(transfer(read, &in_bounds), ty.clone());
                b.unrun(at("vector.insert", &[value, read], row), ty.clone())
            }
        };
        if b.one_in(2) {
            rows = b.unrun(op("arith.addi", &[rows, rows]), ty);
        }
        if b.one_in(3) {
            let mask = b.one_in(2).then(|| self.mask(b, &shape));
            let segments = [&[rows][..], &[self.buffer], &indices, mask.as_slice()];
            let write = Op::new("vector.transfer_write").with_segments(&segments);
            b.unrun_statement(transfer(write, &in_bounds));
            return self.source(b, lanes);
        }
        if shape[0] * lanes <= MAX_LANES && b.one_in(2) {
            return self.vector(b, op("vector.shape_cast", &[rows]), shape[0] * lanes);
        }
        self.vector(b, at("vector.extract", &[rows], row), lanes)
    }

    /// Prints what its lanes combine to.
    fn reduce(&self, b: &mut Builder, vector: Vector) -> Vector {
        let kind = b.one_of(&["add", "mul", "xor", "minsi", "maxui"]);
        let reduction =
            op("vector.reduction", &[vector.value]).with("kind", Attr::opaque(&format!("#vector.kind<{kind}>")));
        let result = b.unrun(reduction, self.element.clone());
        b.unrun_statement(op("vector.print", &[result]));
        vector
    }

    /// Writes it to a row of the buffer, and prints all of that.
    fn sink(&self, b: &mut Builder, Vector { value, lanes }: Vector) {
        let ([row, column], in_bounds) = self.transfer_place(b);
        let place = [self.buffer, row, self.place(b)[2]];
        let write = match b.below(6) {
            0 => return b.unrun_statement(op("vector.print", &[value])),
            1 => op("vector.store", &[value]).with_operands(&place),
            2 | 3 => op("vector.maskedstore", &place).with_operands(&[self.mask(b, &[lanes]), value]),
            _ => {
                let mask = b.one_in(2).then(|| self.mask(b, &[lanes]));
                let segments = [&[value][..], &[self.buffer], &[row, column], mask.as_slice()];
                transfer(Op::new("vector.transfer_write").with_segments(&segments), &[in_bounds])
            }
        };
        b.unrun_statement(write);
        let print = b.loop_nest(&[Mixed::Dynamic(self.columns)], |b, indices| {
            let load = op("memref.load", &[self.buffer, row, indices[0]]);
            let load = b.detached(load, std::slice::from_ref(&self.element));
            let print = b.detached(op("vector.print", &load.results), &[]);
            vec![load, print]
        });
        b.scope_mut().ops.extend(print);
    }
}
