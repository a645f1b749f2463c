//! Functions, calls and returns of dialects that the oracle does not know. They are told by their shape.

use crate::machine::Machine;
use plumb_ir::{Op, Region, Type, ValueId};

pub(super) fn is_function(op: &Op) -> bool {
    op.symbol_name().is_some() && op.signature().is_some() && op.regions.len() == 1
}

fn have_types(m: &Machine, values: &[ValueId], types: &[Type]) -> bool {
    values.iter().map(|&value| m.type_of(value)).eq(types)
}

/// Whether its `callee` is a function of the op's own dialect, which takes its operands and gives its results.
///
/// An op of another dialect may do anything with the function that it names, such as run it later or many times.
pub(super) fn is_call(m: &Machine, op: &Op) -> bool {
    let callee = op.attr("callee").and_then(|callee| m.symbol(callee.as_str()?).ok());
    let signature = callee.filter(|callee| callee.dialect() == op.dialect()).and_then(Op::signature);
    signature.is_some_and(|signature| {
        have_types(m, &op.operands, &signature.inputs) && have_types(m, &op.results, &signature.results)
    })
}

/// Whether an op that ends a block of this region hands back the results of a function of its own dialect.
pub(crate) fn is_return(m: &Machine, region: &Region, op: &Op) -> bool {
    let owns_region = |function: &&Op| function.regions.first().is_some_and(|body| std::ptr::eq(body, region));
    let function = m.module.body().iter().find(owns_region).filter(|function| function.dialect() == op.dialect());
    // With no operands it has the shape of an `unreachable` too.
    let is_told_apart = !op.operands.is_empty() || op.name.ends_with("return");
    function.and_then(Op::signature).is_some_and(|signature| {
        is_told_apart && op.results.is_empty() && have_types(m, &op.operands, &signature.results)
    })
}
