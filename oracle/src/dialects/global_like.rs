//! Constant globals of dialects that the oracle does not know, in which a model keeps its weights. They are told by
//! their shape.

use crate::machine::Machine;
use crate::stop::Result;
use plumb_ir::{Attr, Module, Op, Type};

/// What an op gives if it loads a global of its own dialect that has an initial value, and that is only ever loaded.
pub(super) fn loaded_constant<'m>(m: &Machine<'m>, op: &Op) -> Option<&'m Attr> {
    let module = m.module;
    let ty = loaded_type(module, op)?;
    let [name] = &op.symbols_named()[..] else { return None };
    let global = module.symbol(name).filter(|global| global.dialect() == op.dialect() && global.regions.is_empty())?;
    let value = global.attr("initial_value").or(global.attr("value")).filter(|value| is_constant_of(value, ty))?;
    let may_change_it = |other: &Op| {
        other.regions.is_empty() && other.symbols_named().contains(name) && loaded_type(module, other).is_none()
    };
    (!module.has(may_change_it)).then_some(value)
}

pub(super) fn load(m: &mut Machine, op: &Op, constant: &Attr) -> Result<()> {
    // Each load searches the whole module for stores.
    m.spend(m.module.value_count() as u64)?;
    let value = m.constant(constant, m.result_type(op)?)?;
    m.define(op, value)
}

fn loaded_type<'m>(module: &'m Module, op: &Op) -> Option<&'m Type> {
    let [result] = op.results[..] else { return None };
    (op.operands.is_empty() && op.name.contains("load")).then(|| module.type_of(result))
}

fn is_constant_of(value: &Attr, ty: &Type) -> bool {
    match value {
        Attr::Number(_, own) => own == ty,
        Attr::Dense(dense) => dense.ty == *ty && !matches!(ty, Type::MemRef(_)),
        _ => false,
    }
}
