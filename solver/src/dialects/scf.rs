//! The `scf` dialect. A loop is unrolled.

use super::{Rule, cf, exit, op};
use crate::encoder::{Encoder, attr, operands};
use crate::int::IntOp;
use crate::regions::MAX_TRIPS;
use crate::term::Term;
use crate::value::Value;
use crate::why::{Result, Why};
use plumb_ir::{Attr, Op};
use plumb_oracle::Flag;

pub(super) const OPS: &[Rule] = &[
    op("scf.for", &["unsignedCmp"], for_loop),
    op("scf.while", &[], while_loop),
    op("scf.if", &[], conditional),
    op("scf.index_switch", &["cases"], index_switch),
    op("scf.execute_region", &["no_inline"], |e, op| run_one_of(e, op, &[Term::truth(true)])),
    exit("scf.yield"),
    exit("scf.condition"),
];

/// Runs each region where its condition holds. Just one of them holds on any input.
pub(super) fn run_one_of(e: &mut Encoder, op: &Op, conditions: &[Term]) -> Result<()> {
    let mut results: Option<Vec<Value>> = None;
    for (region, &condition) in conditions.iter().enumerate().rev() {
        if condition.is_never() {
            continue;
        }
        let own = e.on_path(condition, |e| e.run_region(op, region, Vec::new()))?;
        results = Some(match results {
            Some(others) => Value::select_each(condition, &own, &others)?,
            None => own,
        });
    }
    e.bind(&op.results, results.unwrap_or_default())
}

fn conditional(e: &mut Encoder, op: &Op) -> Result<()> {
    let [condition] = operands(op)?;
    let holds = e.definite(condition)?;
    run_one_of(e, op, &[holds, !holds])
}

/// The first region is the default.
fn index_switch(e: &mut Encoder, op: &Op) -> Result<()> {
    let [key] = operands(op)?;
    let cases: Vec<u128> = attr(op, "cases", Attr::as_ints)?.iter().map(|&case| case as u128).collect();
    let conditions = cf::case_conditions(e.definite(key)?, &cases);
    run_one_of(e, op, &conditions)
}

fn goes_on(condition: Term) -> Result<bool> {
    condition.as_constant().map(|holds| holds == 1).ok_or(Why::UnboundedLoop)
}

/// Runs a counted loop whose body takes the induction variable and then the carried values.
///
/// The step must be positive, and the induction variable's value after the last iteration must be representable.
pub(super) fn count(e: &mut Encoder, op: &Op, [lower, upper, step]: [Term; 3], mut carried: Vec<Value>) -> Result<()> {
    let is_signed = op.attr("unsignedCmp").is_none();
    let less = if is_signed { Term::slt } else { Term::ult };
    let no_wrap = if is_signed { Flag::Nsw } else { Flag::Nuw };
    e.undefined_if(!less(step.like(0), step));
    let mut induction = lower;
    for _ in 0..=MAX_TRIPS {
        if !goes_on(less(induction, upper))? {
            return e.bind(&op.results, carried);
        }
        carried.insert(0, induction.into());
        carried = e.allocation_scope(|e| e.run_region(op, 0, carried))?;
        let overflows = !IntOp::Add.keeps(no_wrap, induction, step);
        e.undefined_if(overflows);
        induction = overflows.select(upper, induction + step);
    }
    Err(Why::UnboundedLoop)
}

fn for_loop(e: &mut Encoder, op: &Op) -> Result<()> {
    let [lower, upper, step] = operands(op)?;
    let bounds = [e.definite(lower)?, e.definite(upper)?, e.definite(step)?];
    count(e, op, bounds, e.values(&op.operands[3..])?)
}

fn while_loop(e: &mut Encoder, op: &Op) -> Result<()> {
    let mut carried = e.values(&op.operands)?;
    for _ in 0..=MAX_TRIPS {
        let mut forwarded = e.run_region(op, 0, carried)?;
        let condition = forwarded.remove(0).lanes()?[0];
        e.undefined_if(condition.is_poison);
        if !goes_on(condition.bits)? {
            return e.bind(&op.results, forwarded);
        }
        carried = e.run_region(op, 1, forwarded)?;
    }
    Err(Why::UnboundedLoop)
}
