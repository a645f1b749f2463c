//! Taking an argument or a result off a function, and off every call of it.

use super::rewrite::{Values, constant};
use super::surgery::{rename_uses, used_values};
use plumb_ir::{Attr, FunctionType, Module, Op, Type};
use std::collections::HashMap;

fn signature(function: &Op) -> Option<FunctionType> {
    if let Attr::Type(Type::Function(signature)) = function.attr("function_type")? {
        Some((**signature).clone())
    } else {
        None
    }
}

/// The numbers of its arguments and of its results.
pub(super) fn arity(module: &Module, name: &str) -> (usize, usize) {
    module
        .symbol(name)
        .and_then(signature)
        .map_or((0, 0), |signature| (signature.inputs.len(), signature.results.len()))
}

fn edited(
    mut module: Module,
    name: &str,
    function: impl FnOnce(&mut Op, &mut FunctionType),
    call: impl Fn(&mut Op),
) -> Option<Module> {
    let definition = module.body_mut().iter_mut().find(|op| op.symbol_name() == Some(name))?;
    let mut ty = signature(definition)?;
    function(definition, &mut ty);
    definition.properties.set("function_type", Attr::Type(Type::function(ty.inputs, ty.results)));
    let visit = &mut |op: &mut Op| {
        if op.attr("callee").and_then(Attr::as_str) == Some(name) {
            call(op);
        }
    };
    module.body_mut().iter_mut().for_each(|op| op.walk_mut(visit));
    Some(module)
}

/// An argument that is used becomes the constant that it was.
pub(super) fn without_argument(module: &Module, name: &str, position: usize, values: &Values) -> Option<Module> {
    let (mut module, argument) = (module.clone(), *module.symbol(name)?.blocks().next()?.arguments.get(position)?);
    let stand_in =
        if used_values(&module).contains(&argument) { constant(&mut module, argument, values)? } else { Vec::new() };
    let function = |function: &mut Op, ty: &mut FunctionType| {
        ty.inputs.remove(position);
        let names: HashMap<_, _> = stand_in.last().map(|last| (argument, last.results[0])).into_iter().collect();
        function.blocks_mut().for_each(|block| rename_uses(&mut block.ops, &names));
        let entry = &mut function.regions[0].blocks[0];
        entry.arguments.remove(position);
        entry.ops.splice(0..0, stand_in);
    };
    edited(module, name, function, |call| _ = call.operands.remove(position))
}

pub(super) fn without_result(module: &Module, name: &str, position: usize) -> Option<Module> {
    let function = |function: &mut Op, ty: &mut FunctionType| {
        ty.results.remove(position);
        let exits =
            function.blocks_mut().filter_map(|block| block.ops.last_mut()).filter(|last| &*last.name == "func.return");
        exits.for_each(|exit| _ = exit.operands.remove(position));
    };
    edited(module.clone(), name, function, |call| _ = call.results.remove(position))
}
