//! The `ml_program` dialect, outside of graphs. A global holds a value, so a store changes none that was loaded.

use super::{Rule, exit, nothing, op};
use crate::machine::Machine;
use crate::memory::Storage;
use crate::operands::{attr, operands};
use crate::stop::{Result, unsupported};
use plumb_ir::{Attr, Op};

pub(super) const OPS: &[Rule] = &[
    op("ml_program.func", &["sym_name", "sym_visibility", "function_type"], nothing),
    exit("ml_program.return"),
    op("ml_program.global", &["sym_name", "sym_visibility", "type", "is_mutable", "value"], nothing),
    op("ml_program.global_load", &["global"], load),
    op("ml_program.global_load_const", &["global"], load),
    op("ml_program.global_store", &["global"], store),
];

/// The op's global, and the address of a byte that stands for it, so that races on it show.
fn access<'m>(m: &mut Machine<'m>, op: &Op, writes: bool) -> Result<(&'m Op, u64)> {
    let global = m.symbol(attr(op, "global", Attr::as_str)?)?;
    let stand_in = m.global(global, |m| m.allocate(global, 1, 1, Storage::Global))?;
    if global.attr("is_mutable").is_some() {
        m.state.memory.access(stand_in, 1, writes)?;
    }
    Ok((global, stand_in.address))
}

fn load(m: &mut Machine, op: &Op) -> Result<()> {
    let (global, key) = access(m, op, false)?;
    let value = match (m.state.stored_globals.get(&key), global.attr("value")) {
        (Some(stored), _) => stored.clone(),
        (None, Some(initial)) => m.constant(initial, m.result_type(op)?)?,
        (None, None) => return unsupported("a global that has no value yet"),
    };
    m.define(op, value)
}

fn store(m: &mut Machine, op: &Op) -> Result<()> {
    let value = m.value(operands::<1>(op)?[0])?.clone();
    let (_, key) = access(m, op, true)?;
    m.state.stored_globals.insert(key, value);
    Ok(())
}
