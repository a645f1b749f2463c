//! Taking an argument or a result off a function, and off every call of it.

use super::rewrite::{Replacement, Values};
use super::surgery::{rename_uses, used_values};
use plumb_ir::{Attr, FunctionType, Module, Op, Type};
use std::collections::HashMap;

fn edited(
    mut module: Module,
    name: &str,
    function: impl FnOnce(&mut Op, &mut FunctionType),
    mut call: impl FnMut(&mut Op),
) -> Option<Module> {
    let definition = module.body_mut().iter_mut().find(|op| op.symbol_name() == Some(name))?;
    let mut ty = definition.signature()?.clone();
    function(definition, &mut ty);
    // The lists of attributes have an entry for each argument and each result.
    definition.properties =
        definition.properties.entries().iter().filter(|entry| !entry.0.ends_with("_attrs")).cloned().collect();
    definition.properties.set("function_type", Attr::Type(Type::function(ty.inputs, ty.results)));
    let visit = &mut |op: &mut Op| {
        if op.attr("callee").and_then(Attr::as_str) == Some(name) {
            call(op);
        }
    };
    module.walk_mut(visit);
    Some(module)
}

/// An argument that is used becomes what it was.
pub(super) fn without_argument(module: &Module, name: &str, position: usize, values: &Values) -> Option<Module> {
    let argument = module.symbol(name)?.blocks().next().map(|entry| entry.arguments[position]);
    let mut module = module.clone();
    let mut stand_in = Replacement::default();
    if let Some(argument) = argument.filter(|argument| used_values(&module).contains(argument)) {
        stand_in.add(&mut module, argument, values)?;
    }
    module.body_mut().splice(0..0, stand_in.symbols);
    let function = |function: &mut Op, ty: &mut FunctionType| {
        ty.inputs.remove(position);
        let names: HashMap<_, _> = argument.into_iter().zip(stand_in.results).collect();
        function.blocks_mut().for_each(|block| rename_uses(&mut block.ops, &names));
        if let Some(entry) = function.blocks_mut().next() {
            entry.arguments.remove(position);
            entry.ops.splice(0..0, stand_in.ops);
        }
    };
    edited(module, name, function, |call| _ = call.operands.remove(position))
}

/// So does a result.
pub(super) fn without_result(module: &Module, name: &str, position: usize, values: &Values) -> Option<Module> {
    let function = |function: &mut Op, ty: &mut FunctionType| {
        ty.results.remove(position);
        let exits =
            function.blocks_mut().filter_map(|block| block.ops.last_mut()).filter(|last| &*last.name == "func.return");
        exits.for_each(|exit| _ = exit.operands.remove(position));
    };
    let (used, mut lost) = (used_values(module), Vec::new());
    let mut module = edited(module.clone(), name, function, |call| lost.push(call.results.remove(position)))?;
    for result in lost.into_iter().filter(|result| used.contains(result)) {
        let mut stand_in = Replacement::default();
        stand_in.add(&mut module, result, values)?;
        let user = module.body_mut().iter_mut().find(|function| function.free_values().contains(&result))?;
        user.blocks_mut().next()?.ops.splice(0..0, stand_in.ops);
        rename_uses(std::slice::from_mut(user), &HashMap::from([(result, stand_in.results[0])]));
        module.body_mut().splice(0..0, stand_in.symbols);
    }
    Some(module)
}
