//! `scf.parallel` and `scf.forall`, free of races and with results that do not depend on the order of iterations.

use super::slices::{whole, with_slice};
use crate::builder::{Builder, blurred};

use crate::pool::{Mixed, is_integer};
use plumb_ir::{Attr, Block, Op, Type, ValueId};
use plumb_oracle::Scalar;

/// One dimension of a parallel loop, the same on every lane.
#[derive(Clone, Copy)]
struct Axis {
    lower: i64,
    upper: i64,
    step: i64,
}

impl Builder<'_> {
    /// Axes that each span at most the given extent, and together have few enough points.
    fn axes(&mut self, extents: &[i64], may_be_reversed: bool) -> Vec<Axis> {
        let mut room = self.room_for_lanes() as i64;
        // The product of two negative trip counts is positive.
        let are_reversed = may_be_reversed && !self.in_kernel() && self.one_in(10);
        let axis = |&extent: &i64| {
            let (lower, step) = (self.one_of(&[0, 0, 0, 1, -2, -5]), self.one_of(&[1, 1, 1, 2, 3]));
            // No index here needs more than 32 bits, unless it starts at their edge.
            let is_at_an_edge = !self.in_kernel() && self.one_in(24);
            let lower =
                if is_at_an_edge { self.one_of(&[(1 << 31) - 2, -(1 << 31) - 1, (1 << 32) - 1]) } else { lower };
            if are_reversed {
                return Axis { lower, upper: lower - self.between(1..=3), step };
            }
            let span = if self.one_in(2) { extent } else { self.between(0..=extent) }.min(room * step);
            room /= (span as u64).div_ceil(step as u64).max(1) as i64;
            Axis { lower, upper: lower + span, step }
        };
        extents.iter().map(axis).collect()
    }

    /// Opens the body, and gives its induction variables.
    fn open_parallel(&mut self, axes: &[Axis]) -> Vec<ValueId> {
        let mut points = vec![Vec::new()];
        for axis in axes {
            let extended = |point: Vec<i64>| {
                (axis.lower..axis.upper).step_by(axis.step as usize).map(move |index| [&point[..], &[index]].concat())
            };
            points = points.into_iter().flat_map(extended).collect();
        }
        self.open(self.lanes().flat_map(|lane| vec![lane; points.len()]).collect(), false);
        self.scope_mut().pure = true;
        let index = |lane: usize, dim: usize| {
            points.get(lane % points.len().max(1)).map_or(axes[dim].lower, |point| point[dim])
        };
        let variable = |dim| {
            let variable =
                self.new_value(Type::Index, self.lanes().map(|lane| Scalar::index(index(lane, dim)).into()).collect());
            self.offer(variable)
        };
        (0..axes.len()).map(variable).collect()
    }

    /// A few statements, and then a value of this type that takes in all that they computed, since nothing can print.
    fn parallel_value(&mut self, ty: &Type) -> ValueId {
        self.body(1);
        let mut value = self.scalar(ty);
        for term in self.scope().pool.clone() {
            if term != value && self.unused.contains(&term) {
                value = self.coerce(term, ty).and_then(|term| self.combine(value, term)).unwrap_or(value);
            }
        }
        value
    }

    /// The lower bounds, upper bounds and steps.
    fn axis_bounds(&mut self, axes: &[Axis]) -> [Vec<Mixed>; 3] {
        let reads: [fn(&Axis) -> i64; 3] = [|axis| axis.lower, |axis| axis.upper, |axis| axis.step];
        reads.map(|read| axes.iter().map(|axis| self.mixed(read(axis))).collect())
    }

    fn parallel_op(&mut self, axes: &[Axis], initial: &[ValueId]) -> Op {
        let [lower, upper, steps] = self
            .axis_bounds(axes)
            .map(|entries| entries.into_iter().map(|entry| self.value_of(entry)).collect::<Vec<_>>());
        Op::new("scf.parallel").with_segments(&[&lower, &upper, &steps, initial])
    }

    fn forall_op(&mut self, axes: &[Axis], outputs: &[ValueId]) -> Op {
        let bounds = self.axis_bounds(axes);
        let [lower, upper, steps] = bounds.each_ref().map(|entries| Mixed::operands(entries));
        let statics = ["staticLowerBound", "staticUpperBound", "staticStep"].into_iter().zip(&bounds);
        let op = Op::new("scf.forall").with_segments(&[&lower, &upper, &steps, outputs]);
        statics.fold(op, |op, (name, entries)| op.with(name, Attr::i64s(&Mixed::statics(entries))))
    }

    /// An induction variable counted from zero.
    fn position(&mut self, variable: ValueId, axis: Axis) -> ValueId {
        if axis.lower == 0 { variable } else { self.plus(variable, -axis.lower).unwrap_or(variable) }
    }

    fn close_parallel(&mut self, arguments: Vec<ValueId>, terminator: Op) -> Vec<plumb_ir::Region> {
        let ops = self.close();
        vec![Block { arguments, ..self.terminated(ops, terminator, &[]) }.into()]
    }
}

fn in_parallel(inserts: Vec<Op>) -> Op {
    Op::new("scf.forall.in_parallel").with_regions(vec![Block { arguments: Vec::new(), ops: inserts }.into()])
}

/// Reduces integers with an op that is associative and commutative.
pub(super) fn reduction(b: &mut Builder) -> Option<()> {
    const OPS: [&str; 7] =
        ["arith.addi", "arith.muli", "arith.xori", "arith.andi", "arith.ori", "arith.maxsi", "arith.minui"];
    let (initial, rank) = (b.scalar_where(is_integer)?, b.one_of(&[1, 1, 2]));
    let (ty, axes) = (b.ty(initial), b.axes(&vec![5; rank], true));
    let op = b.parallel_op(&axes, &[initial]);
    b.offer_compound(|b| {
        let variables = b.open_parallel(&axes);
        let term = b.parallel_value(&ty);
        let pair = vec![b.module.new_value(ty.clone()), b.module.new_value(ty.clone())];
        let combined = Op::new(b.one_of(&OPS)).with_operands(&pair);
        let combined = b.detached(combined, std::slice::from_ref(&ty));
        let results = combined.results.clone();
        let combiner =
            Block { arguments: pair, ..b.terminated(vec![combined], Op::new("scf.reduce.return"), &results) };
        let regions = b.close_parallel(
            variables,
            Op::new("scf.reduce").with_operands(&[term]).with_regions(vec![combiner.into()]),
        );
        (op.with_regions(regions), vec![ty], vec![b.unknown()])
    })
}

/// Each iteration updates its own element of a memref. A second loop over the same space may read what the first wrote.
pub(super) fn map(b: &mut Builder) -> Option<()> {
    let suits = |b: &Builder, memref| {
        (1..=2).contains(&b.least_sizes(memref).len()) && b.has_elements(memref) && b.is_writable(memref)
    };
    let target = b.memrefs.then(|| b.memref_where(suits))??;
    let element = b.ty(target).element().clone();
    let forall = b.one_in(3);
    let axes = b.axes(&b.least_sizes(target), !forall);
    let op = if forall { b.forall_op(&axes, &[]) } else { b.parallel_op(&axes, &[]) };
    for _ in 0..=b.below(2) {
        b.compound(|b| {
            let variables = b.open_parallel(&axes);
            let indices: Vec<ValueId> =
                variables.iter().zip(&axes).map(|(&variable, &axis)| b.position(variable, axis)).collect();
            b.read(target, &indices).map(|old| b.offer(old));
            let value = b.parallel_value(&element);
            b.write(value, target, &indices);
            let regions =
                b.close_parallel(variables, if forall { in_parallel(Vec::new()) } else { Op::new("scf.reduce") });
            (op.clone().with_regions(regions), Vec::new(), Vec::new())
        });
    }
    b.unused.insert(target);
    Some(())
}

/// Each iteration updates its own row of a shared tensor.
pub(super) fn shared_output(b: &mut Builder) -> Option<()> {
    let tensor = b
        .tensors
        .then(|| b.tensor_where(|b, tensor| !b.least_sizes(tensor).is_empty() && b.has_elements(tensor)))??;
    let (ty, axes) = (b.ty(tensor), b.axes(&b.least_sizes(tensor)[..1], false));
    let (op, mut row) = (b.forall_op(&axes, &[tensor]), whole(b.sizes(tensor)?));
    b.offer_compound(|b| {
        let mut arguments = b.open_parallel(&axes);
        let shared = b.new_value(ty.clone(), b.facts(tensor).map(blurred).collect());
        (row[0][0], row[1][0]) = (Mixed::Dynamic(b.position(arguments[0], axes[0])), Mixed::Static(1));
        let value = b.parallel_value(ty.element());
        let updated = b.sliced(shared, &row, &(0..row[0].len()).collect::<Vec<_>>()).and_then(|old| {
            let indices = b.indices(old);
            b.emit(Op::new("tensor.insert").with_operands(&[value, old]).with_operands(&indices), b.ty(old))
        });
        let insert = updated.map(|updated| {
            b.detached(with_slice(Op::new("tensor.parallel_insert_slice"), &[updated, shared], &row), &[])
        });
        arguments.push(shared);
        let regions = b.close_parallel(arguments, in_parallel(insert.into_iter().collect()));
        (op.with_regions(regions), vec![ty], vec![b.facts(tensor).map(blurred).collect()])
    })
}
