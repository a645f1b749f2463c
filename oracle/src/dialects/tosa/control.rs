//! The ops with regions. A condition is a tensor with one element.

use crate::dialects::{Rule, exit, op};
use crate::machine::{Machine, region};
use crate::operands::operands;
use crate::stop::{Result, unsupported};
use plumb_ir::{Op, ValueId};

pub(in crate::dialects) const OPS: &[Rule] =
    &[op("tosa.cond_if", &[], conditional), op("tosa.while_loop", &[], while_loop), exit("tosa.yield")];

fn holds(m: &Machine, condition: ValueId) -> Result<bool> {
    let tensor = m.array(condition)?;
    if tensor.elements.len() != 1 {
        return unsupported("a condition that has not just one element");
    }
    Ok(m.bits_of(&tensor.elements.at(0).into(), "the condition")? != 0)
}

/// The operands after the condition are the arguments of either region.
fn conditional(m: &mut Machine, op: &Op) -> Result<()> {
    let [condition] = operands(op)?;
    let taken = usize::from(!holds(m, condition)?);
    let arguments = m.values(&op.operands[1..])?;
    let results = m.run_region(op, taken, arguments)?;
    m.bind(&op.results, results)
}

/// Both regions take the carried values. The first yields only the condition.
fn while_loop(m: &mut Machine, op: &Op) -> Result<()> {
    let mut carried = m.values(&op.operands)?;
    loop {
        let [condition] = operands(m.enter(region(op, 0)?, carried.clone())?)?;
        if !holds(m, condition)? {
            return m.bind(&op.results, carried);
        }
        carried = m.run_region(op, 1, carried)?;
    }
}
