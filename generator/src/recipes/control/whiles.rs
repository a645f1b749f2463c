//! An `scf.while` that counts, and passes its other values around in any order: some twice, some unchanged, some not at all.

use crate::builder::Builder;
use crate::recipes::payload::Payload;
use crate::recipes::scalars::predicate::{SIGNED_AT_LEAST, SIGNED_GREATER, SIGNED_LESS};
use plumb_ir::{Attr, Op, Type, ValueId};

fn compared(b: &mut Builder, body: &mut Payload, predicate: i64, operands: [ValueId; 2]) -> ValueId {
    body.add(b, Op::new("arith.cmpi").with_operands(&operands).with("predicate", Attr::i64(predicate)), &Type::I1)
}

/// An `scf.if` on the loop's own condition. Its first arm runs only if the loop goes on, so a pattern may move it into
/// the `after` region.
fn guarded(b: &mut Builder, body: &mut Payload, goes_on: ValueId, numbers: &[ValueId]) -> ValueId {
    let mut first = Payload::default();
    let number = first.mix(b, numbers);
    let other = b.one_of(numbers);
    let arms = [(first, number), (Payload::default(), other)];
    let regions = arms.map(|(arm, result)| arm.block(b, Vec::new(), "scf.yield", &[result]).into());
    body.add(b, Op::new("scf.if").with_operands(&[goes_on]).with_regions(regions.into()), &Type::I32)
}

/// What `scf.condition` forwards to the `after` region: the carried values, mostly with one change and at times
/// shuffled. The counter, which is the first of `carried`, is always among them.
fn forwarded_values(
    b: &mut Builder,
    before: &mut Payload,
    goes_on: ValueId,
    carried: &[ValueId],
    outer: &[ValueId],
) -> Vec<ValueId> {
    let mut forwarded = carried.to_vec();
    let changed = 1 + b.below(carried.len() - 1);
    match b.below(8) {
        0 => forwarded[changed] = guarded(b, before, goes_on, carried),
        1 => forwarded[changed] = before.mix(b, carried),
        2 => forwarded[changed] = b.one_of(outer),
        3 => forwarded.push(carried[changed]),
        4 => {
            forwarded.remove(changed);
        }
        5 => forwarded.push(goes_on),
        _ => {}
    }
    if b.one_in(3) {
        forwarded = b.permutation(forwarded.len()).into_iter().map(|position| forwarded[position]).collect();
    }
    forwarded
}

pub(in crate::recipes) fn while_loop(b: &mut Builder) -> Option<()> {
    let is_empty = b.one_in(6);
    let [lower, upper, step] = b.few_iterations(is_empty).map(|number| b.with_bits(&Type::I32, number as u128));
    let outer = [b.unseen_number(), b.known(&Type::I32)];
    let mut initial = vec![lower];
    for _ in 0..b.between(1..=3) {
        initial.push(b.one_of(&outer));
    }

    let carried: Vec<ValueId> = initial.iter().map(|_| b.module.new_value(Type::I32)).collect();
    let mut before = Payload::default();
    let goes_on = match b.below(4) {
        0 => compared(b, &mut before, SIGNED_GREATER, [upper, carried[0]]),
        _ => compared(b, &mut before, SIGNED_LESS, [carried[0], upper]),
    };
    let forwarded = forwarded_values(b, &mut before, goes_on, &carried, &outer);
    let types: Vec<Type> = forwarded.iter().map(|&value| b.ty(value)).collect();

    let arguments: Vec<ValueId> = types.iter().map(|ty| b.module.new_value(ty.clone())).collect();
    // The argument of the `after` region that a value is forwarded to, if there is one.
    let twin = |value: ValueId| forwarded.iter().position(|&own| own == value).map(|position| arguments[position]);
    let counter = twin(carried[0])?;
    let numbers: Vec<ValueId> = arguments.iter().copied().filter(|&own| b.ty(own) == Type::I32).collect();
    let mut after = Payload::default();
    if let Some(condition) = twin(goes_on) {
        after.print(b, condition);
    } else if b.one_in(4) {
        let predicate = b.one_of(&[SIGNED_LESS, SIGNED_AT_LEAST, SIGNED_GREATER]);
        let again = compared(b, &mut after, predicate, [counter, upper]);
        after.print(b, again);
    }
    let mut next = vec![after.apply(b, "arith.addi", &[counter, step])];
    for (&own, &first) in carried.iter().zip(&initial).skip(1) {
        next.push(match b.below(6) {
            0 => first,
            1 => twin(own).unwrap_or(first),
            2 => b.one_of(&numbers),
            _ => after.mix(b, &numbers),
        });
    }
    let before = before.block(b, carried, "scf.condition", &[&[goes_on], &forwarded[..]].concat());
    let after = after.block(b, arguments, "scf.yield", &next);
    let op = Op::new("scf.while").with_operands(&initial).with_regions(vec![before.into(), after.into()]);
    b.attempt_and_offer(op, &types)
}
