//! Counted loops, written as `scf.for`, as `scf.while`, as blocks or as recursion.

use super::calls::direct_call;
use super::carried::{Body, Change, Slot};
use super::scalars::predicate::{SIGNED_LESS, UNSIGNED_LESS};
use crate::Feature;
use crate::builder::Builder;
use plumb_ir::{Attr, Block, Op, Type, ValueId};
use plumb_lowering::Target;
use plumb_oracle::Int;

/// In a kernel, the bounds of an `index` loop fit in this many bits. Passes compute with them as if an `index` had 64
/// bits, and a kernel's may have only 32.
const KERNEL_BOUND_WIDTH: u32 = 24;

pub(super) struct Bounds {
    pub lower: ValueId,
    pub upper: ValueId,
    pub step: ValueId,
    unsigned: bool,
    /// The number of iterations on each lane.
    pub trips: Vec<usize>,
}

impl Builder<'_> {
    /// Bounds for at most `most` iterations, after which the induction variable is still representable.
    pub(super) fn bounds(&mut self, ty: &Type, unsigned: bool, most: usize) -> Bounds {
        let width = if self.in_kernel() && *ty == Type::Index { KERNEL_BOUND_WIDTH } else { ty.width().unwrap_or(64) };
        let step: i128 = self.one_of(&[1, 1, 1, 2, 3, 5]);
        let trips = self.one_of(&[2, 3, 0, 1, 4, 0, 5, 3]).min(most) as i128;
        let (least, greatest) = if unsigned {
            (0, (1 << width) - 1)
        } else {
            (Int::min_signed(width).signed(), Int::max_signed(width).signed())
        };
        let lower = match self.below(16) {
            0..=6 => 0,
            7..=9 => self.between(1..=7).into(),
            // These two start where a signed and an unsigned comparison are about to differ.
            10..=13 if unsigned => greatest / 2 - i128::from(self.between(0..=5)),
            10..=13 => self.between(-9..=-1).into(),
            14 => least,
            _ => greatest - trips * step,
        };
        // The upper bound may fall short of a whole number of steps. That of an empty loop may be below the lower one.
        let greatest_shortfall = if trips == 0 { 4 } else { step as i64 - 1 };
        let shortfall = i128::from(self.between(0..=greatest_shortfall));
        let fixed_upper = (lower + trips * step - shortfall).max(least);
        // The upper bound may also be a value in scope, such as a size or an outer induction variable.
        let suits = |upper: i128| {
            (lower - 8..=lower + most as i128 * step).contains(&upper) && (least..=greatest - step).contains(&upper)
        };
        let computed = self.pick(|b, upper, own| {
            own == ty
                && (b.unused.contains(&upper) || b.lanes().len() > 1)
                && b.ints(upper).is_some_and(|all| all.into_iter().all(suits))
        });
        let (upper, uppers) = match computed {
            Some(upper) if self.one_in(3) => (upper, self.ints(upper).unwrap_or_default()),
            _ => (self.with_bits(ty, fixed_upper as u128), vec![fixed_upper; self.lanes().len()]),
        };
        let trips: Vec<usize> =
            uppers.iter().map(|upper| ((upper - lower).max(0) as u128).div_ceil(step as u128) as usize).collect();
        self.note_bounds(lower, uppers[0], step, trips[0]);
        self.unused.remove(&upper);
        let lower = self.with_bits(ty, lower as u128);
        let step = self.with_bits(ty, step as u128);
        Bounds { lower, upper, step, unsigned, trips }
    }

    /// Records the features of a loop with these bounds.
    fn note_bounds(&mut self, lower: i128, upper: i128, step: i128, trips: usize) {
        self.features.insert(Feature::Trips(trips.min(2)));
        if lower < 0 {
            self.features.insert(Feature::NegativeBound);
        }
        if trips > 0 && (upper - lower) % step != 0 {
            self.features.insert(Feature::UnevenStep);
        }
    }

    /// New values of the same types.
    fn twins(&mut self, values: &[ValueId]) -> Vec<ValueId> {
        values.iter().map(|&value| self.module.new_value(self.ty(value))).collect()
    }

    /// The op that says whether the loop goes on.
    fn test(&mut self, bounds: &Bounds, counter: ValueId) -> Op {
        let predicate = Attr::i64(if bounds.unsigned { UNSIGNED_LESS } else { SIGNED_LESS });
        let compare = Op::new("arith.cmpi").with_operands(&[counter, bounds.upper]).with("predicate", predicate);
        self.detached(compare, &[Type::I1])
    }

    fn block(&mut self, arguments: Vec<ValueId>, ops: Vec<Op>, terminator: Op, operands: &[ValueId]) -> Block {
        Block { arguments, ..self.terminated(ops, terminator, operands) }
    }

    fn as_for(&mut self, bounds: &Bounds, initial: &[ValueId], body: Body) -> Op {
        let block = self.block(body.arguments, body.ops, Op::new("scf.yield"), &body.next[1..]);
        let mut op =
            Op::new("scf.for").with_operands(&[bounds.lower, bounds.upper, bounds.step]).with_operands(&initial[1..]);
        if bounds.unsigned {
            op = op.with("unsignedCmp", Attr::Unit);
        }
        op.with_regions(vec![block.into()])
    }

    /// A loop that is sure to run may have its body before the test.
    fn as_while(&mut self, bounds: &Bounds, initial: &[ValueId], mut body: Body) -> Op {
        let passed = self.twins(initial);
        let (before, after) = if !bounds.trips.contains(&0) && self.one_in(3) {
            let test = self.test(bounds, body.next[0]);
            let condition = Op::new("scf.condition").with_operands(&test.results);
            body.ops.push(test);
            (
                self.block(body.arguments, body.ops, condition, &body.next),
                self.block(passed.clone(), Vec::new(), Op::new("scf.yield"), &passed),
            )
        } else {
            let test = self.test(bounds, passed[0]);
            let condition = Op::new("scf.condition").with_operands(&test.results);
            (
                self.block(passed.clone(), vec![test], condition, &passed),
                self.block(body.arguments, body.ops, Op::new("scf.yield"), &body.next),
            )
        };
        Op::new("scf.while").with_operands(initial).with_regions(vec![before.into(), after.into()])
    }

    /// Four blocks: the entry, the header with the test, the body, and the exit.
    fn as_blocks(&mut self, bounds: &Bounds, initial: &[ValueId], body: Body) -> Op {
        let header = self.twins(initial);
        let results = self.twins(initial);
        let test = self.test(bounds, header[0]);
        let to_header = Op { successors: vec![1], ..Op::new("cf.br") };
        let branch =
            Op { successors: vec![2, 3], ..Op::new("cf.cond_br") }.with_segments(&[&test.results, &header, &header]);
        let blocks = vec![
            self.terminated(Vec::new(), to_header.clone(), initial),
            self.block(header, vec![test], branch, &[]),
            self.block(body.arguments, body.ops, to_header, &body.next),
        ];
        self.enclose(blocks, results)
    }

    /// A function that runs the body and calls itself if the test holds, and else returns its arguments.
    fn as_recursion(&mut self, bounds: &Bounds, initial: &[ValueId], mut body: Body) -> Op {
        let name = self.symbol("f");
        let types: Vec<Type> = initial.iter().map(|&value| self.ty(value)).collect();
        let again = self.detached(direct_call(&name, &body.next), &types);
        let deeper = again.results.clone();
        body.ops.push(again);
        let arms = [(body.ops, &deeper), (Vec::new(), &body.arguments)]
            .map(|(ops, results)| self.terminated(ops, Op::new("scf.yield"), results).into());
        let test = self.test(bounds, body.arguments[0]);
        let choice = self.detached(Op::new("scf.if").with_operands(&test.results).with_regions(arms.into()), &types);
        let results = choice.results.clone();
        let entry = self.block(body.arguments, vec![test, choice], Op::new("func.return"), &results);
        self.outline(entry.into(), types, Some((&name, initial)))
    }
}

pub(super) fn counted_loop(b: &mut Builder) -> Option<()> {
    type Form<'a> = fn(&mut Builder<'a>, &Bounds, &[ValueId], Body) -> Op;
    let (op, form): (_, Form) = match b.below(12) {
        0..=6 => ("scf.for", Builder::as_for),
        10 if b.takes_blocks() => ("cf.cond_br", Builder::as_blocks),
        11 if !b.tensors && !b.in_kernel() => ("func.call", Builder::as_recursion),
        _ => ("scf.while", Builder::as_while),
    };
    let ty = if b.one_in(4) { Type::int(b.one_of(&[32, 8, 16, 64])) } else { Type::Index };
    let unsigned = b.one_in(8);
    let bounds = b.bounds(&ty, unsigned, b.room_for_lanes().min(5));
    let mut slots = vec![Slot { initial: bounds.lower, change: Change::Count(bounds.step) }];
    let further_slots = b.one_of(&[1, 1, 1, 2, 0]);
    // For SPIR-V, a loop that carries values and may not run at all is one of the rare forms.
    let is_rare = b.target() == Target::Spirv && bounds.trips.contains(&0);
    if !(is_rare && b.avoids_rare_forms()) {
        for _ in 0..further_slots {
            let most_trips = *bounds.trips.iter().max()?;
            b.add_slots(&mut slots, most_trips as i64);
        }
    }
    let initial: Vec<ValueId> = slots.iter().map(|slot| slot.initial).collect();
    // `scf.for` does not give its counter as a result.
    let skipped = usize::from(op == "scf.for");
    let results = b.compound(|b| {
        let mut body = b.loop_body(op, &slots, &bounds.trips);
        let types = initial[skipped..].iter().map(|&value| b.ty(value)).collect();
        let facts = body.facts.split_off(skipped);
        (form(b, &bounds, &initial, body), types, facts)
    });
    for (slot, mut result) in (skipped..).zip(results) {
        if b.ty(result).shape().is_some() && b.one_in(4) {
            let ty = b.true_type(result);
            result = b.cast(result, &ty)?;
        }
        if slot == 0 && b.one_in(2) {
            b.share(result);
        } else {
            b.offer(result);
        }
    }
    Some(())
}
