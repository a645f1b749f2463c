//! `scf.parallel` and `scf.forall`, free of races and with results that do not depend on the order of iterations.

use super::slices::{OFFSETS, SIZES, whole, with_slice};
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
        // With all upper bounds below the lower ones, a pass that multiplies two trip counts gets a positive number.
        let are_reversed = may_be_reversed && !self.in_kernel() && self.one_in(10);
        let mut axes = Vec::new();
        for &extent in extents {
            let mut lower = self.one_of(&[0, 0, 0, 1, -2, -5]);
            let step = self.one_of(&[1, 1, 1, 2, 3]);
            // Now and then the axis crosses a limit of 32 bits, which shows a pass that narrows its indices.
            if !self.in_kernel() && self.one_in(24) {
                lower = self.one_of(&[(1 << 31) - 2, -(1 << 31) - 1, (1 << 32) - 1]);
            }
            if are_reversed {
                axes.push(Axis { lower, upper: lower - self.between(1..=3), step });
                continue;
            }
            let span = if self.one_in(2) { extent } else { self.between(0..=extent) };
            let span = span.min(room * step);
            let trips = (span as u64).div_ceil(step as u64) as i64;
            room /= trips.max(1);
            axes.push(Axis { lower, upper: lower + span, step });
        }
        axes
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
        // A loop without points is dead, and its body is written as if it ran at the lower bounds.
        let index = |lane: usize, dim: usize| {
            points.get(lane % points.len().max(1)).map_or(axes[dim].lower, |point| point[dim])
        };
        let mut variables = Vec::new();
        for dim in 0..axes.len() {
            let facts = self.lanes().map(|lane| Scalar::index(index(lane, dim)).into()).collect();
            let variable = self.new_value(Type::Index, facts);
            variables.push(self.offer(variable));
        }
        variables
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
        let mut op = Op::new("scf.forall").with_segments(&[&lower, &upper, &steps, outputs]);
        for (name, entries) in ["staticLowerBound", "staticUpperBound", "staticStep"].into_iter().zip(&bounds) {
            op = op.with(name, Attr::i64s(&Mixed::statics(entries)));
        }
        op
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
    let initial = b.scalar_where(is_integer)?;
    let ty = b.ty(initial);
    let rank = b.one_of(&[1, 1, 2]);
    let axes = b.axes(&vec![5; rank], true);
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
        let reduce = Op::new("scf.reduce").with_operands(&[term]).with_regions(vec![combiner.into()]);
        let regions = b.close_parallel(variables, reduce);
        (op.with_regions(regions), vec![ty], vec![b.unknown()])
    })
}

/// Each iteration updates its own element of a memref. A second loop over the same space may read what the first wrote.
pub(super) fn map(b: &mut Builder) -> Option<()> {
    if !b.memrefs {
        return None;
    }
    let suits = |b: &Builder, memref| {
        (1..=2).contains(&b.least_sizes(memref).len()) && b.has_elements(memref) && b.is_writable(memref)
    };
    let target = b.memref_where(suits)?;
    let element = b.ty(target).element().clone();
    let forall = b.one_in(3);
    let axes = b.axes(&b.least_sizes(target), !forall);
    let op = if forall { b.forall_op(&axes, &[]) } else { b.parallel_op(&axes, &[]) };
    for _ in 0..=b.below(2) {
        b.compound(|b| {
            let variables = b.open_parallel(&axes);
            let indices: Vec<ValueId> =
                variables.iter().zip(&axes).map(|(&variable, &axis)| b.position(variable, axis)).collect();
            if let Some(old) = b.read(target, &indices) {
                b.offer(old);
            }
            let value = b.parallel_value(&element);
            b.write(value, target, &indices);
            let terminator = if forall { in_parallel(Vec::new()) } else { Op::new("scf.reduce") };
            let regions = b.close_parallel(variables, terminator);
            (op.clone().with_regions(regions), Vec::new(), Vec::new())
        });
    }
    b.unused.insert(target);
    Some(())
}

/// Each iteration updates its own row of a shared tensor.
pub(super) fn shared_output(b: &mut Builder) -> Option<()> {
    if !b.tensors {
        return None;
    }
    let tensor = b.tensor_where(|b, tensor| !b.least_sizes(tensor).is_empty() && b.has_elements(tensor))?;
    let ty = b.ty(tensor);
    let axes = b.axes(&b.least_sizes(tensor)[..1], false);
    let op = b.forall_op(&axes, &[tensor]);
    let mut row = whole(b.sizes(tensor)?);
    b.offer_compound(|b| {
        let mut arguments = b.open_parallel(&axes);
        let shared = b.new_value(ty.clone(), b.facts(tensor).map(blurred).collect());
        row[OFFSETS][0] = Mixed::Dynamic(b.position(arguments[0], axes[0]));
        row[SIZES][0] = Mixed::Static(1);
        let value = b.parallel_value(ty.element());
        let all_dims: Vec<usize> = (0..row[SIZES].len()).collect();
        let mut inserts = Vec::new();
        if let Some(old) = b.sliced(shared, &row, &all_dims) {
            let update = Op::new("tensor.insert").with_operands(&[value, old]).with_operands(&b.indices(old));
            if let Some(updated) = b.emit(update, b.ty(old)) {
                let insert = with_slice(Op::new("tensor.parallel_insert_slice"), &[updated, shared], &row);
                inserts.push(b.detached(insert, &[]));
            }
        }
        arguments.push(shared);
        let regions = b.close_parallel(arguments, in_parallel(inserts));
        (op.with_regions(regions), vec![ty], vec![b.facts(tensor).map(blurred).collect()])
    })
}
