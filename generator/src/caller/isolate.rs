//! Taking one function out of a module of many, so that the others can neither slow its check nor spoil it.

use super::ENTRY;
use plumb_ir::{Module, Name, Op};
use std::collections::{HashMap, HashSet};

/// Whether it is a function that a program can call. Those of kernels and schedules are not.
pub(super) fn is_function(op: &Op) -> bool {
    let is_function_like = op.symbol_name().is_some() && op.signature().is_some() && op.regions.len() == 1;
    &*op.name == "llvm.func" || (is_function_like && !matches!(op.dialect(), "gpu" | "spirv" | "transform"))
}

/// The name that a symbol has in a case. A user's `main` is renamed, since our entry has that name.
pub(super) fn new_name(module: &Module, name: &str) -> String {
    if name != ENTRY {
        return name.into();
    }
    let mut renamed = format!("original_{ENTRY}");
    // The program of a finding may have an `original_main` already.
    while module.symbol(&renamed).is_some() {
        renamed.insert_str(0, "original_");
    }
    renamed
}

/// The module without the functions that this one cannot reach.
pub(super) fn isolated(module: &Module, function: &str) -> Module {
    let functions: HashMap<&str, &Op> =
        module.body().iter().filter(|op| is_function(op)).filter_map(|op| Some((op.symbol_name()?, op))).collect();
    let others = module.body().iter().filter(|op| !is_function(op));
    let mut pending: Vec<Name> = others.flat_map(Op::symbols_named).collect();
    let mut reached = HashSet::new();
    pending.push(function.into());
    while let Some(name) = pending.pop() {
        if reached.insert(name.clone()) {
            pending.extend(functions.get(&*name).into_iter().flat_map(|function| function.symbols_named()));
        }
    }
    let is_needed = |op: &&Op| !is_function(op) || op.symbol_name().is_some_and(|name| reached.contains(name));
    let mut part = module.with_body(module.body().iter().filter(is_needed).cloned().collect());
    part.rename_symbol(ENTRY, &new_name(module, ENTRY));
    // Reading it again forgets the values of the other functions.
    plumb_ir::read(&format!("{part:#}")).unwrap_or(part)
}

/// The module with the function of this name, which takes and returns nothing, as its [`ENTRY`].
pub fn with_entry(module: &Module, function: &str) -> Module {
    let mut module = module.clone();
    if function != ENTRY {
        let free_name = new_name(&module, ENTRY);
        module.rename_symbol(ENTRY, &free_name);
        module.rename_symbol(function, ENTRY);
    }
    module
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn main_is_renamed_to_a_name_that_is_free() {
        let function = |name: &str, body: &str| {
            format!(
                r#""func.func"() <{{sym_name = "{name}", function_type = () -> ()}}> ({{
                  {body}
                  "func.return"() : () -> ()
                }}) : () -> ()
                "#
            )
        };
        let call = r#""func.call"() <{callee = @original_main}> : () -> ()"#;
        let module = plumb_ir::read(&(function("original_main", "") + &function("main", call))).unwrap();
        let (part, name) = super::super::apart(&module, ENTRY);
        let names: Vec<_> = part.body().iter().filter_map(Op::symbol_name).collect();
        assert_eq!(names, ["original_main", name.as_str()]);
        assert_eq!(name, "original_original_main");
    }
}
