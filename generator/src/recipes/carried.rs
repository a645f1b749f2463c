//! What a loop carries, and how each iteration changes it.
//!
//! The ops that change shapes come first in a body. They are written for the first iteration, and then replayed over
//! all of them, which gives the rest of the body the shape of each carried value on every lane.

use super::buffers::is_memref;
use super::slices::whole;
use super::views::erased;
use crate::Feature;
use crate::builder::{Builder, Facts, blurred};
use crate::pool::{Mixed, sizes_of};
use plumb_ir::{DYNAMIC, Op, Type, ValueId};
use plumb_oracle::Value;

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
        let (own, sizes) = (self.ty(value), self.least_sizes(value));
        let (dim, by, trips) = (self.below(sizes.len()), self.one_of(&[1, 1, 2]), trips.max(1));
        let other = self.pick(|_, other, ty| other != value && erased(ty) == erased(&own));
        let change = match (self.below(8), other) {
            (0..=2, _) if self.can_grow(value, Some(dim), by * trips) => Change::Grow { dim, by },
            (0..=4, _) if sizes[dim] >= by * trips => Change::Shrink { dim, by },
            (3 | 4, _) if sizes[dim] > 0 => Change::Reverse { dim },
            (5, Some(other)) => Change::Replace(other),
            (6, Some(_)) => Change::Swap(slots.len() + 1),
            _ => Change::Stay,
        };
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
        let partner = if let Change::Swap(_) = change { Some(self.cast(other?, &ty)?) } else { None };
        slots.push(Slot { initial, change });
        slots.extend(partner.map(|initial| Slot { initial, change: Change::Swap(slots.len() - 1) }));
        Some(())
    }

    /// The next value of a slot, as far as its shape goes. It must hold for every iteration, not just the first.
    fn changed(&mut self, arguments: &[ValueId], slot: usize, change: Change) -> Option<ValueId> {
        let (own, ty) = (arguments[slot], self.ty(arguments[slot]));
        let all_dims: Vec<usize> = (0..sizes_of(self.fact(own, 0)).len()).collect();
        let next = match change {
            Change::Accumulate | Change::Stay => own,
            Change::Count(step) => {
                let (mut advance, types) = (Op::new("arith.addi").with_operands(&[own, step]), [ty.clone()]);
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
                self.fill(larger, &sizes).map(|()| larger)?
            }
            Change::Grow { dim, by } => self.grown(own, dim, by)?,
            Change::Shrink { dim, by } => {
                let mut slice = whole(self.sizes(own)?);
                let (size, offset) = (self.value_of(slice[1][dim]), self.one_of(&[0, by]));
                (slice[0][dim], slice[1][dim]) = (self.mixed(offset), Mixed::Dynamic(self.plus(size, -by)?));
                self.sliced(own, &slice, &all_dims)?
            }
            Change::Reverse { dim } => {
                let mut slice = whole(self.sizes(own)?);
                let size = self.value_of(slice[1][dim]);
                (slice[0][dim], slice[2][dim]) = (Mixed::Dynamic(self.plus(size, -1)?), self.mixed(-1));
                self.sliced(own, &slice, &all_dims)?
            }
        };
        self.cast(next, &ty)
    }

    /// Writes the body of a loop that runs `trips[lane]` times on each lane. The first slot is its counter.
    ///
    /// Where the loop `op` advances the counter itself, as `scf.for` does, the body does not.
    pub(super) fn loop_body(&mut self, op: &'static str, slots: &[Slot], trips: &[usize]) -> Body {
        let entry =
            |slot: &Slot, fact: &Value| if let Change::Count(_) = slot.change { fact.clone() } else { blurred(fact) };
        let initial: Vec<Facts> =
            slots.iter().map(|slot| self.facts(slot.initial).map(|fact| entry(slot, fact)).collect()).collect();
        slots.iter().for_each(|slot| _ = self.unused.remove(&slot.initial));
        let dead = trips.iter().all(|&trips| trips == 0);
        self.open(if dead { Vec::new() } else { self.lanes().collect() }, false);
        self.scope_mut().provisional = true;
        self.scope_mut().divergent |= trips.iter().any(|&own| own != trips[0]);
        let arguments: Vec<ValueId> = slots
            .iter()
            .zip(&initial)
            .map(|(slot, facts)| self.new_value(self.ty(slot.initial), facts.clone()))
            .collect();
        let changed = |(position, slot): (usize, &Slot)| {
            self.changed(&arguments, position, slot.change).unwrap_or(arguments[position])
        };
        let mut next: Vec<ValueId> = slots.iter().enumerate().map(changed).collect();
        let mut facts = initial;
        if !dead {
            self.replay(&arguments, &next, trips, &mut facts);
            self.note_changes(op, slots, &arguments, &next);
        }
        if op == "scf.for" {
            self.scope_mut().ops.remove(0);
            self.ops -= 1;
        }
        self.scope_mut().provisional = false;
        arguments.iter().rev().for_each(|&argument| _ = self.share(argument));
        self.body(5);
        for (slot, next) in slots.iter().zip(&mut next).skip(1) {
            let ty = self.ty(*next);
            let updated = match slot.change {
                Change::Accumulate => Some(self.scalar(&ty))
                    .and_then(|term| if self.one_in(6) { Some(term) } else { self.combine(*next, term) }),
                _ if is_memref(&ty) || self.one_in(3) => None,
                _ => self.updated(*next),
            };
            *next = updated.unwrap_or(*next);
        }
        self.end_scope(&next);
        Body { arguments, ops: self.close(), next, facts }
    }

    /// Runs the ops written so far through every iteration, and makes those the scope's lanes.
    ///
    /// `carried` has each slot's value before the loop on each outer lane, and is left with its value after it.
    fn replay(&mut self, arguments: &[ValueId], next: &[ValueId], trips: &[usize], carried: &mut [Facts]) {
        let ops = self.scope().ops.clone();
        let defined: Vec<ValueId> = arguments.iter().chain(ops.iter().flat_map(|op| &op.results)).copied().collect();
        let (mut lanes, mut facts) = (Vec::new(), vec![Facts::new(); defined.len()]);
        for (outer, &trips) in trips.iter().enumerate() {
            self.scope_mut().lanes = vec![outer];
            for _ in 0..trips {
                arguments
                    .iter()
                    .zip(&*carried)
                    .for_each(|(&argument, values)| self.set_facts(argument, vec![values[outer].clone()]));
                for op in &ops {
                    let results = self.run(op, 0).unwrap_or_default();
                    op.results.iter().zip(results).for_each(|(&result, value)| self.set_facts(result, vec![value]));
                }
                facts.iter_mut().zip(&defined).for_each(|(facts, &value)| facts.push(self.fact(value, 0).clone()));
                for (slot, (values, &next)) in carried.iter_mut().zip(next).enumerate() {
                    values[outer] = if slot == 0 { self.fact(next, 0).clone() } else { blurred(self.fact(next, 0)) };
                }
                lanes.push(outer);
            }
        }
        self.scope_mut().lanes = lanes;
        defined.into_iter().zip(facts).for_each(|(value, facts)| self.set_facts(value, facts));
    }

    fn note_changes(&mut self, op: &'static str, slots: &[Slot], arguments: &[ValueId], next: &[ValueId]) {
        let nested = self.scope().reshaping;
        for (slot, (&argument, &next)) in
            slots.iter().zip(arguments.iter().zip(next)).filter(|(_, pair)| pair.0 != &arguments[0])
        {
            let count = |value| sizes_of(self.fact(value, 0)).iter().product::<i64>();
            let (ty, change) = (self.ty(argument), count(next).cmp(&count(argument)));
            let tensor = !is_memref(&ty);
            self.features.extend(ty.shape().map(|_| Feature::Carried { op, tensor, change }));
            self.features.extend(matches!(slot.change, Change::Swap(_)).then_some(Feature::Swapped { tensor }));
            self.features.extend((nested && change.is_ne()).then_some(Feature::NestedShapeChange));
            self.scope_mut().reshaping |= change.is_ne();
        }
    }
}
