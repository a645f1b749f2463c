//! The `scf` dialect.

use super::combiner::Combiner;
use super::fast_math::FastMath;
use super::slice::Slice;
use super::{Action, Rule, exit, op};
use crate::float::FloatOp;
use crate::machine::{Machine, at, region, with_enough_stack};
use crate::operands::{as_scalar, attr, int_width, operands, segment};
use crate::pace::Pace;
use crate::races::Parallelism;
use crate::stop::{Result, undefined, unsupported};
use crate::value::{element_count, for_each_index};
use crate::{Array, Int, Scalar, Undefined, Value};
use plumb_ir::{Attr, Op, Region, Type};

pub(super) const OPS: &[Rule] = &[
    op("scf.for", &["unsignedCmp"], for_loop),
    op("scf.while", &[], while_loop),
    op("scf.if", &[], conditional),
    op("scf.index_switch", &["cases"], index_switch),
    op("scf.execute_region", &["no_inline"], |m, op| yield_from(m, op, 0)),
    op("scf.parallel", &[], parallel),
    op("scf.forall", &["staticLowerBound", "staticUpperBound", "staticStep", "mapping"], forall),
    exit("scf.yield"),
    exit("scf.condition"),
    exit("scf.reduce"),
    exit("scf.reduce.return"),
    exit("scf.forall.in_parallel"),
];

pub(super) fn yield_from(m: &mut Machine, op: &Op, region: usize) -> Result<()> {
    let results = m.run_region(op, region, Vec::new())?;
    m.bind(&op.results, results)
}

/// The number of iterations from `lower` up to `upper`.
///
/// The step must be positive, and the induction variable's value after the last iteration must be representable.
pub(super) fn trip_count([lower, upper, step]: [Int; 3], width: u32, signed: bool) -> Result<u128> {
    if step.unsigned() == 0 || (signed && step.signed() < 0) {
        return undefined(Undefined::StepNotPositive { step: step.signed() });
    }
    if lower.compare(if signed { "sge" } else { "uge" }, upper) {
        return Ok(0);
    }
    let distance_to = |end: Int| Int::new(end.unsigned().wrapping_sub(lower.unsigned()), width).unsigned();
    let trips = distance_to(upper).div_ceil(step.unsigned());
    let largest = if signed { Int::max_signed(width) } else { Int::from_signed(-1, width) };
    if trips.checked_mul(step.unsigned()).is_none_or(|travelled| travelled > distance_to(largest)) {
        return undefined(Undefined::InductionOverflow);
    }
    Ok(trips)
}

/// Runs a counted loop whose body takes the induction variable and then the carried values.
pub(super) fn count(m: &mut Machine, op: &Op, bounds: [Int; 3], width: u32, mut carried: Vec<Value>) -> Result<()> {
    let [lower, _, step] = bounds;
    let first = m.state.simt.resumed_iteration() as u128;
    let trips = trip_count(bounds, width, op.attr("unsignedCmp").is_none())?;
    let mut pace = Pace::new(m);
    for trip in first..trips {
        pace.ensure_affordable(m, trips - trip)?;
        let induction = Int::new(lower.unsigned().wrapping_add(trip * step.unsigned()), width);
        carried.insert(0, Scalar::from(induction).into());
        carried = m.iteration(trip as usize, |m| m.allocation_scope(|m| m.run_region(op, 0, carried)))?;
    }
    m.bind(&op.results, carried)
}

fn for_loop(m: &mut Machine, op: &Op) -> Result<()> {
    let [lower, upper, step] = operands(op)?;
    let bounds = [m.int(lower, "a bound")?, m.int(upper, "a bound")?, m.int(step, "the step")?];
    count(m, op, bounds, int_width(m.type_of(lower))?, m.values(&op.operands[3..])?)
}

fn while_loop(m: &mut Machine, op: &Op) -> Result<()> {
    // A thread that waits in this loop notes its region in place of an iteration.
    const BEFORE: usize = 0;
    const AFTER: usize = 1;
    let mut carried = m.values(&op.operands)?;
    if m.state.simt.resumed_iteration() == AFTER {
        carried = m.iteration(AFTER, |m| m.run_region(op, AFTER, Vec::new()))?;
    }
    loop {
        let test = m.iteration(BEFORE, |m| m.enter(region(op, BEFORE)?, carried))?;
        let [condition] = operands(test)?;
        let forwarded = m.values(&test.operands[1..])?;
        if !at(test, m.condition(condition))? {
            return m.bind(&op.results, forwarded);
        }
        carried = m.iteration(AFTER, |m| m.run_region(op, AFTER, forwarded))?;
    }
}

fn conditional(m: &mut Machine, op: &Op) -> Result<()> {
    let [condition] = operands(op)?;
    take_branch(m, op, m.condition(condition)?)
}

/// Runs the first region, or else the second if it is not empty.
pub(super) fn take_branch(m: &mut Machine, op: &Op, holds: bool) -> Result<()> {
    let taken = usize::from(!holds);
    if region(op, taken)?.blocks.is_empty() { Ok(()) } else { yield_from(m, op, taken) }
}

/// The first region is the default.
fn index_switch(m: &mut Machine, op: &Op) -> Result<()> {
    let [key] = operands(op)?;
    let key = m.index(key, "the condition")?;
    let case = attr(op, "cases", Attr::as_ints)?.iter().position(|&case| case == key);
    yield_from(m, op, case.map_or(0, |case| case + 1))
}

/// Runs `body` at each point of a parallel loop. The iterations must not race, and at most one may print.
pub(super) fn in_parallel(
    m: &mut Machine,
    parallelism: Parallelism,
    [lower, upper, steps]: [Vec<i64>; 3],
    mut body: impl FnMut(&mut Machine, Vec<Value>) -> Result<()>,
) -> Result<()> {
    let bounds =
        (0..lower.len()).map(|dim| [lower[dim], upper[dim], steps[dim]].map(|n| Int::from_signed(n.into(), 64)));
    let trips = bounds.map(|bounds| Ok(trip_count(bounds, 64, true)?.min(i64::MAX as u128) as i64));
    let trips = trips.collect::<Result<Vec<_>>>()?;
    // As a nest of loops, it goes through the dimensions before an empty one. If that cost nothing here, a correct
    // lowering would seem to run away.
    if let Some(empty) = trips.iter().position(|&count| count == 0).filter(|&dim| dim > 0) {
        m.spend(element_count(&trips[..empty]))?;
    }
    let events_before_loop = m.events();
    let mut pace = Pace::new(m);
    let mut remaining = u128::from(element_count(&trips));
    m.state.memory.races.enter(parallelism);
    for_each_index(&trips, |point| {
        pace.ensure_affordable(m, remaining)?;
        remaining -= 1;
        let events_before_body = m.events();
        let is_reversed = m.state.simt.is_reversed;
        let trip = |dim: usize| if is_reversed { trips[dim] - 1 - point[dim] } else { point[dim] };
        let induction = (0..point.len())
            .map(|dim| Scalar::index(lower[dim].wrapping_add(trip(dim).wrapping_mul(steps[dim]))).into());
        m.allocation_scope(|m| body(m, induction.collect()))?;
        m.state.memory.races.next_group();
        if events_before_body > events_before_loop && m.events() > events_before_body {
            return unsupported("the order in which parallel iterations print or call out");
        }
        Ok(())
    })?;
    m.state.memory.races.leave();
    Ok(())
}

fn parallel(m: &mut Machine, op: &Op) -> Result<()> {
    let bounds = |index| m.indices(segment(op, index)?, "a bound");
    let bounds = [bounds(0)?, bounds(1)?, bounds(2)?];
    let body = region(op, 0)?;
    let mut terms: Vec<Vec<Value>> = m.values(segment(op, 3)?)?.into_iter().map(|initial| vec![initial]).collect();
    in_parallel(m, Parallelism::Loop, bounds, |m, induction| {
        let reduce = m.enter(body, induction)?;
        for (terms, term) in terms.iter_mut().zip(m.values(&reduce.operands)?) {
            terms.push(term);
        }
        Ok(())
    })?;
    let Some(reduce) = op.blocks().find_map(|block| block.ops.last()) else { return unsupported("an empty region") };
    let results = terms.iter().enumerate().map(|(index, terms)| reduction(m, reduce, index, terms));
    let results = results.collect::<Result<_>>()?;
    m.bind(&op.results, results)
}

/// The order of a reduction is open. If its result changes from the left, from the right or as a tree, it is
/// bounded or unspecified.
fn reduction(m: &mut Machine, reduce: &Op, index: usize, terms: &[Value]) -> Result<Value> {
    fn tree(
        terms: &[&Value],
        split: fn(usize) -> usize,
        combine: &mut dyn FnMut(Value, Value) -> Result<Value>,
    ) -> Result<Value> {
        let [only] = terms else {
            let (left, right) = terms.split_at(split(terms.len()));
            let mut half = |terms| with_enough_stack(|| tree(terms, split, combine));
            let (left, right) = (half(left)?, half(right)?);
            return combine(left, right);
        };
        Ok((*only).clone())
    }
    let mut combine = |lhs, rhs| {
        m.run_region(reduce, index, vec![lhs, rhs])?.pop().map_or_else(|| unsupported("a reduction with no result"), Ok)
    };
    let (forward, backward): (Vec<_>, Vec<_>) = (terms.iter().collect(), terms.iter().rev().collect());
    let result = tree(&forward, |length| length - 1, &mut combine)?;
    let others =
        [tree(&backward, |length| length - 1, &mut combine)?, tree(&forward, |length| length / 2, &mut combine)?];
    let is_poison = |value: &Value| matches!(value, Value::Scalar(Scalar::Poison(_)));
    if is_poison(&result) || others.iter().all(|other| *other == result) {
        return Ok(result);
    }
    let ty: &Type = m.type_of(reduce.operands[index]);
    match (sole_float_op(region(reduce, index)?), ty) {
        (Some(operation), Type::Float(_)) => {
            let terms = terms.iter().map(as_scalar).collect::<Result<Vec<_>>>()?;
            Combiner::Float(operation).scalars(ty, &terms).map(Value::from)
        }
        _ => m.uniform(ty, &|_| Scalar::Unspecified),
    }
}

/// The op of a region that only adds or multiplies its two arguments, without flags.
fn sole_float_op(region: &Region) -> Option<FloatOp> {
    let [block] = &region.blocks[..] else { return None };
    let [combine, exit] = &block.ops[..] else { return None };
    let uses_both = block.arguments.iter().all(|argument| combine.operands.contains(argument));
    match super::action(combine).ok()? {
        Action::Float(operation @ (FloatOp::Add | FloatOp::Mul)) if uses_both && exit.operands == combine.results => {
            FastMath::of(combine).is_none().then_some(operation)
        }
        _ => None,
    }
}

/// Each iteration sees the shared tensors as they were before the loop. Two must not write one element.
fn forall(m: &mut Machine, op: &Op) -> Result<()> {
    let bounds = |index, name| m.mixed(attr(op, name, Attr::as_ints)?, segment(op, index)?, "a bound");
    let bounds = [bounds(0, "staticLowerBound")?, bounds(1, "staticUpperBound")?, bounds(2, "staticStep")?];
    let body = region(op, 0)?;
    let shared = segment(op, 3)?;
    let arguments = body.blocks.first().and_then(|block| block.arguments.get(bounds[0].len()..)).unwrap_or_default();
    let mut outputs: Vec<(Array, Vec<Option<u64>>)> = Vec::new();
    for &id in shared {
        let tensor = m.array(id)?;
        outputs.push(((*tensor).clone(), vec![None; m.reserve(&tensor.shape)?]));
    }
    let mut iteration = 0;
    in_parallel(m, Parallelism::Forall, bounds, |m, mut induction| {
        iteration += 1;
        induction.extend(m.values(shared)?);
        for insert in m.enter(body, induction)?.blocks().flat_map(|block| &block.ops) {
            let [source, dest] = operands(insert)?;
            let position = arguments.iter().position(|&argument| argument == dest);
            let (Some(position), "tensor.parallel_insert_slice") = (position, &*insert.name) else {
                return at(insert, unsupported("this op in `scf.forall.in_parallel`"));
            };
            let (output, writers) = &mut outputs[position];
            let written = Slice::of(m, insert, 2).and_then(|slice| slice.insert(m, &*m.array(source)?, output));
            for element in at(insert, written)? {
                if writers[element].replace(iteration).is_some_and(|earlier| earlier != iteration) {
                    return at(insert, undefined(Undefined::RaceBetweenIterations));
                }
            }
        }
        Ok(())
    })?;
    m.bind(&op.results, outputs.into_iter().map(|(output, _)| output.into()).collect())
}
