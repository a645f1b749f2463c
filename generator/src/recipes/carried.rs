//! What a loop carries, and how each iteration changes it.
//!
//! The ops that change shapes come first in a body. They are written for the first iteration, and then replayed over
//! all of them, which gives the rest of the body the shape of each carried value on every lane.

use super::buffers::is_memref;
use super::slices::{OFFSETS, SIZES, STRIDES, whole};
use super::views::erased;
use crate::Feature;
use crate::builder::{Builder, Facts, blurred};
use crate::pool::{Mixed, sizes_of};
use plumb_ir::{DYNAMIC, Op, Type, ValueId};

#[derive(Clone, Copy)]
pub(super) enum Change {
    /// A scalar takes in values from the body.
    Accumulate,
    /// An induction variable advances by this step. It stays known.
    Count(ValueId),
    Stay,
    Grow {
        dim: usize,
        by: i64,
    },
    Shrink {
        dim: usize,
        by: i64,
    },
    Reverse {
        dim: usize,
    },
    /// It becomes this value from outside, whatever its shape was.
    Replace(ValueId),
    /// It takes the value of another slot.
    Swap(usize),
}

/// One value that a loop carries, as an `iter_arg` of an `scf.for` is.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub initial: ValueId,
    pub change: Change,
}

/// A loop's body, without its terminator.
pub(super) struct Body {
    pub arguments: Vec<ValueId>,
    pub ops: Vec<Op>,
    /// What each slot holds in the next iteration.
    pub next: Vec<ValueId>,
    /// What each slot holds after the loop.
    pub facts: Vec<Facts>,
}

impl Builder<'_> {
    /// Adds one slot, or two that swap, for a loop of at most `trips` iterations.
    pub(super) fn add_slots(&mut self, slots: &mut Vec<Slot>, trips: i64) -> Option<()> {
        let tensor = self.tensors && (!self.memrefs || self.one_in(2));
        if !(self.tensors || self.memrefs) || self.one_in(4) {
            let initial = self.scalar_where(|ty| ty.width().is_some())?;
            slots.push(Slot { initial, change: Change::Accumulate });
            return Some(());
        }
        let has_dims = |b: &Self, value| !b.least_sizes(value).is_empty();
        let value = if tensor { self.tensor_where(has_dims)? } else { self.memref_where(has_dims)? };
        let own = self.ty(value);
        let sizes = self.least_sizes(value);
        let dim = self.below(sizes.len());
        let by = self.one_of(&[1, 1, 2]);
        let in_total = by * trips.max(1);
        let other = self.pick(|_, other, ty| other != value && erased(ty) == erased(&own));
        let change = match (self.below(8), other) {
            (0..=2, _) if self.can_grow(value, Some(dim), in_total) => Change::Grow { dim, by },
            (0..=4, _) if sizes[dim] >= in_total => Change::Shrink { dim, by },
            (3 | 4, _) if sizes[dim] > 0 => Change::Reverse { dim },
            (5, Some(other)) => Change::Replace(other),
            (6, Some(_)) => Change::Swap(slots.len() + 1),
            _ => Change::Stay,
        };
        // The slot's type must be true of its value in every iteration.
        let ty = match change {
            Change::Stay if self.one_in(2) => own,
            Change::Grow { .. } | Change::Shrink { .. } if tensor && self.one_in(2) => {
                let mut shape = own.shape()?.to_vec();
                shape[dim] = DYNAMIC;
                Type::tensor(shape, own.element().clone())
            }
            _ => erased(&own),
        };
        let initial = self.cast(value, &ty)?;
        if let Change::Swap(_) = change {
            let partner = Slot { initial: self.cast(other?, &ty)?, change: Change::Swap(slots.len()) };
            slots.extend([Slot { initial, change }, partner]);
        } else {
            slots.push(Slot { initial, change });
        }
        Some(())
    }

    /// The next value of a slot, as far as its shape goes. It must hold for every iteration, not just the first.
    fn changed(&mut self, arguments: &[ValueId], slot: usize, change: Change) -> Option<ValueId> {
        let own = arguments[slot];
        let ty = self.ty(own);
        let all_dims: Vec<usize> = (0..sizes_of(self.fact(own, 0)).len()).collect();
        let next = match change {
            Change::Accumulate | Change::Stay => own,
            Change::Count(step) => {
                let mut advance = Op::new("arith.addi").with_operands(&[own, step]);
                let types = [ty.clone()];
                let facts = self.evaluate(&mut advance, &types)?;
                self.assume(advance, &types, facts)[0]
            }
            Change::Swap(other) => arguments[other],
            Change::Replace(other) => other,
            Change::Grow { dim, by } if is_memref(&ty) => {
                let mut sizes = self.sizes(own)?;
                let size = self.value_of(sizes[dim]);
                sizes[dim] = Mixed::Dynamic(self.plus(size, by)?);
                let larger = self.allocate("memref.alloc", &sizes, ty.element())?;
                self.fill(larger, &sizes)?;
                larger
            }
            Change::Grow { dim, by } => self.grown(own, dim, by)?,
            Change::Shrink { dim, by } => {
                let mut slice = whole(self.sizes(own)?);
                let size = self.value_of(slice[SIZES][dim]);
                let offset = self.one_of(&[0, by]);
                slice[OFFSETS][dim] = self.mixed(offset);
                slice[SIZES][dim] = Mixed::Dynamic(self.plus(size, -by)?);
                self.sliced(own, &slice, &all_dims)?
            }
            Change::Reverse { dim } => {
                let mut slice = whole(self.sizes(own)?);
                let size = self.value_of(slice[SIZES][dim]);
                slice[OFFSETS][dim] = Mixed::Dynamic(self.plus(size, -1)?);
                slice[STRIDES][dim] = self.mixed(-1);
                self.sliced(own, &slice, &all_dims)?
            }
        };
        self.cast(next, &ty)
    }

    /// Writes the body of a loop that runs `trips[lane]` times on each lane. The first slot is its counter.
    ///
    /// Where the loop `op` advances the counter itself, as `scf.for` does, the body does not.
    pub(super) fn loop_body(&mut self, op: &'static str, slots: &[Slot], trips: &[usize]) -> Body {
        let initial: Vec<Facts> = slots.iter().map(|slot| self.facts_on_entry(slot)).collect();
        for slot in slots {
            self.unused.remove(&slot.initial);
        }
        let dead = trips.iter().all(|&trips| trips == 0);
        self.open(if dead { Vec::new() } else { self.lanes().collect() }, false);
        self.scope_mut().provisional = true;
        self.scope_mut().divergent |= trips.iter().any(|&own| own != trips[0]);
        let mut arguments = Vec::new();
        for (slot, facts) in slots.iter().zip(&initial) {
            arguments.push(self.new_value(self.ty(slot.initial), facts.clone()));
        }
        let mut next = Vec::new();
        for (position, slot) in slots.iter().enumerate() {
            next.push(self.changed(&arguments, position, slot.change).unwrap_or(arguments[position]));
        }
        let mut facts = initial;
        if !dead {
            self.replay(&arguments, &next, trips, &mut facts);
            self.note_changes(op, slots, &arguments, &next);
        }
        if op == "scf.for" {
            // The first op advances the counter, and was only needed for the replay.
            self.scope_mut().ops.remove(0);
            self.ops -= 1;
        }
        self.scope_mut().provisional = false;
        for &argument in arguments.iter().rev() {
            self.share(argument);
        }
        self.body(5);
        for (slot, next) in slots.iter().zip(&mut next).skip(1) {
            *next = self.with_new_contents(*next, slot.change).unwrap_or(*next);
        }
        self.end_scope(&next);
        Body { arguments, ops: self.close(), next, facts }
    }

    /// What the body knows of a slot's initial value: all of a counter, and only the shape and layout of the others.
    fn facts_on_entry(&self, slot: &Slot) -> Facts {
        let facts = self.facts(slot.initial);
        if let Change::Count(_) = slot.change { facts.cloned().collect() } else { facts.map(blurred).collect() }
    }

    /// The next value of a slot, after it has taken in a scalar from the body. `None` if it stays as it is.
    fn with_new_contents(&mut self, next: ValueId, change: Change) -> Option<ValueId> {
        let ty = self.ty(next);
        match change {
            Change::Accumulate => {
                let term = self.scalar(&ty);
                if self.one_in(6) { Some(term) } else { self.combine(next, term) }
            }
            _ if is_memref(&ty) || self.one_in(3) => None,
            _ => self.updated(next),
        }
    }

    /// Runs the ops written so far through every iteration, and makes those the scope's lanes.
    ///
    /// `carried` has each slot's value before the loop on each outer lane, and is left with its value after it.
    fn replay(&mut self, arguments: &[ValueId], next: &[ValueId], trips: &[usize], carried: &mut [Facts]) {
        let ops = self.scope().ops.clone();
        let defined: Vec<ValueId> = arguments.iter().chain(ops.iter().flat_map(|op| &op.results)).copied().collect();
        let mut lanes = Vec::new();
        let mut facts = vec![Facts::new(); defined.len()];
        for (outer, &trips) in trips.iter().enumerate() {
            self.scope_mut().lanes = vec![outer];
            for _ in 0..trips {
                for (&argument, values) in arguments.iter().zip(&*carried) {
                    self.set_facts(argument, vec![values[outer].clone()]);
                }
                for op in &ops {
                    let results = self.run(op, 0).unwrap_or_default();
                    for (&result, value) in op.results.iter().zip(results) {
                        self.set_facts(result, vec![value]);
                    }
                }
                for (facts, &value) in facts.iter_mut().zip(&defined) {
                    facts.push(self.fact(value, 0).clone());
                }
                // Only the counter stays known, since the rest of the body may change the contents of the others.
                for (slot, (values, &next)) in carried.iter_mut().zip(next).enumerate() {
                    values[outer] = if slot == 0 { self.fact(next, 0).clone() } else { blurred(self.fact(next, 0)) };
                }
                lanes.push(outer);
            }
        }
        self.scope_mut().lanes = lanes;
        for (value, facts) in defined.into_iter().zip(facts) {
            self.set_facts(value, facts);
        }
    }

    /// Records as features how the first iteration changes each slot other than the counter.
    fn note_changes(&mut self, op: &'static str, slots: &[Slot], arguments: &[ValueId], next: &[ValueId]) {
        let nested = self.scope().reshaping;
        for ((slot, &argument), &next) in slots.iter().zip(arguments).zip(next).skip(1) {
            let count = |value| sizes_of(self.fact(value, 0)).iter().product::<i64>();
            let change = count(next).cmp(&count(argument));
            let ty = self.ty(argument);
            let tensor = !is_memref(&ty);
            if ty.shape().is_some() {
                self.features.insert(Feature::Carried { op, tensor, change });
            }
            if let Change::Swap(_) = slot.change {
                self.features.insert(Feature::Swapped { tensor });
            }
            if nested && change.is_ne() {
                self.features.insert(Feature::NestedShapeChange);
            }
            self.scope_mut().reshaping |= change.is_ne();
        }
    }
}
