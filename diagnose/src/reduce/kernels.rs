//! Taking an argument off a kernel, and off every launch of it.

use super::surgery::{definer, fresh_copy, rename_uses, used_values};
use plumb_ir::{Attr, Module, Op, Type};
use std::collections::HashMap;

/// Where a launch has the arguments among its operands.
pub(super) const ARGUMENTS: usize = 11;

/// The names of each kernel that is launched, and the number of its arguments.
pub(super) fn launched(module: &Module) -> Vec<(Attr, usize)> {
    let mut kernels = Vec::new();
    module.walk(&mut |op| kernels.extend(op.attr("kernel").cloned().zip(op.segment(ARGUMENTS).map(<[_]>::len))));
    kernels
}

/// An argument that is used becomes a constant of the kernel's own, if the first launch gives it one.
pub(super) fn without_argument(module: &Module, names: &Attr, position: usize) -> Option<Module> {
    let ([owner, name], is_launch) = (names.as_nested_symbol()?, |op: &Op| op.attr("kernel") == Some(names));
    let kernel = module.symbol(owner)?.symbol(name)?;
    let (argument, mut inputs) =
        (*kernel.blocks().next()?.arguments.get(position)?, kernel.signature()?.inputs.clone());
    let (mut given, mut module, mut constants) = (None, module.clone(), Vec::new());
    module.walk(&mut |op| {
        given = given.or_else(|| op.segment(ARGUMENTS).filter(|_| is_launch(op))?.get(position).copied())
    });
    if used_values(&module).contains(&argument) {
        let constant = definer(&module, given?).filter(|op| super::is_constant(op))?.clone();
        constants = fresh_copy(&mut module, &[constant], &mut HashMap::new());
    }
    inputs.remove(position);
    let mut edit = |op: &mut Op| {
        if op.blocks().next().is_some_and(|entry| entry.arguments.get(position) == Some(&argument)) {
            let entry = &mut op.regions[0].blocks[0];
            entry.arguments.remove(position);
            entry.ops.splice(0..0, constants.clone());
            op.attributes =
                op.attributes.entries().iter().filter(|entry| &*entry.0 != "function_type").cloned().collect();
            op.properties.set("function_type", Attr::Type(Type::function(inputs.clone(), Vec::new())));
            rename_uses(
                std::slice::from_mut(op),
                &constants.iter().map(|constant| (argument, constant.results[0])).collect(),
            );
        } else if let Some(mut sizes) =
            op.attr("operandSegmentSizes").and_then(Attr::as_ints).filter(|_| is_launch(op)).map(<[_]>::to_vec)
        {
            op.operands.remove(sizes[..ARGUMENTS].iter().sum::<i64>() as usize + position);
            sizes[ARGUMENTS] -= 1;
            op.properties.set("operandSegmentSizes", Attr::Ints(32, sizes.into()));
        }
    };
    module.walk_mut(&mut edit);
    Some(module)
}
