//! Editing a module. An op's *position* is its number in a walk that visits it before the ops in its regions.

use super::is_constant;
use plumb_generator::caller::ENTRY;
use plumb_ir::{Attr, Module, Name, Op, ValueId};
use std::collections::{HashMap, HashSet};

fn named_symbols(module: &Module) -> HashSet<Name> {
    module.body().iter().flat_map(Op::symbols_named).chain([ENTRY.into()]).collect()
}

/// The positions of the ops that could go as they are: no terminators, and none whose results or name are used.
pub(super) fn statements(module: &Module) -> Vec<usize> {
    let (used, named) = (used_values(module), named_symbols(module));
    let is_named = |op: &&Op| op.symbol_name().is_some_and(|name| named.contains(name));
    let mut fixed: HashSet<_> = module.body().iter().filter(is_named).map(std::ptr::from_ref).collect();
    let (mut position, mut found) = (0, Vec::new());
    module.walk(&mut |op| {
        fixed.extend(op.blocks().filter_map(|block| block.ops.last()).map(std::ptr::from_ref));
        let is_free =
            !fixed.contains(&std::ptr::from_ref(op)) && !op.results.iter().any(|result| used.contains(result));
        found.extend(is_free.then_some(position));
        position += 1;
    });
    found
}

/// The module without the ops at these positions, which are in order.
pub(super) fn without(module: &Module, positions: &[usize]) -> Module {
    fn prune(ops: &mut Vec<Op>, next: &mut usize, positions: &[usize]) {
        ops.retain_mut(|op| {
            let goes = positions.binary_search(next).is_ok();
            *next += 1;
            op.blocks_mut().for_each(|block| prune(&mut block.ops, next, positions));
            !goes
        });
    }
    let mut pruned = module.clone();
    prune(pruned.body_mut(), &mut 0, positions);
    pruned
}

/// Gives each op a label in place of its line, by which it is found after edits. Lists them backwards, outer ops first.
///
/// The ops of an implicit body get none, since they must not be edited.
pub(super) fn label_ops(module: &mut Module) -> std::ops::RangeInclusive<u32> {
    fn label(op: &mut Op, last: &mut u32) {
        *last += 1;
        let is_implicit = has_an_implicit_body(op);
        if is_implicit {
            op.walk_mut(&mut |inner| inner.loc.line = 0);
        }
        op.loc.line = *last;
        if is_implicit {
            return;
        }
        let inner: Vec<&mut Op> = op.blocks_mut().flat_map(|block| &mut block.ops).collect();
        inner.into_iter().rev().for_each(|op| label(op, last));
    }
    let mut last = 0;
    module.body_mut().iter_mut().rev().for_each(|op| label(op, &mut last));
    1..=last
}

/// The body of a named `linalg` op follows from its name and its attributes. The verifier does not check that they
/// agree, so an edit to one of them would leave an op that contradicts itself.
pub(super) fn has_an_implicit_body(op: &Op) -> bool {
    let has_its_own = ["linalg.generic", "linalg.map", "linalg.reduce"].contains(&&*op.name);
    op.dialect() == "linalg" && !op.regions.is_empty() && !has_its_own
}

/// An op with this label, and its position.
pub(super) fn labelled(module: &Module, label: u32) -> Option<(usize, &Op)> {
    let mut ops = Vec::new();
    module.walk(&mut |op| ops.push(op));
    ops.into_iter().enumerate().find(|(_, op)| op.loc.line == label)
}

pub(super) fn definer(module: &Module, value: ValueId) -> Option<&Op> {
    let mut found = None;
    module.walk(&mut |op| found = found.or(op.results.contains(&value).then_some(op)));
    found
}

/// The module with the constants of each function at its start.
pub(super) fn with_constants_hoisted(module: &Module) -> Module {
    let mut hoisted = module.clone();
    for function in hoisted.body_mut().iter_mut().filter(|op| op.defines_function()) {
        let mut constants = Vec::new();
        function.walk_mut(&mut |op| {
            op.blocks_mut().for_each(|block| constants.extend(block.ops.extract_if(.., |op| is_constant(op))))
        });
        function.regions[0].blocks[0].ops.splice(0..0, constants);
    }
    hoisted
}

/// Where a block has one number twice, the first stands for both.
pub(super) fn drop_repeated_constants(module: &mut Module) {
    let mut names = HashMap::new();
    module.walk_mut(&mut |op| {
        for block in op.blocks_mut() {
            let mut first = HashMap::new();
            block.ops.retain(|op| match (&*op.name, op.attr("value"), &op.results[..]) {
                ("arith.constant", Some(Attr::Number(bits, ty)), &[result]) => {
                    let own = *first.entry((*bits, ty.to_string())).or_insert(result);
                    names.insert(result, own);
                    own == result
                }
                _ => true,
            });
        }
    });
    rename_uses(module.body_mut(), &names);
}

pub(super) fn used_values(module: &Module) -> HashSet<ValueId> {
    let mut used = HashSet::new();
    module.walk(&mut |op| used.extend(&op.operands));
    used
}

pub(crate) fn rename_uses(ops: &mut [Op], names: &HashMap<ValueId, ValueId>) {
    let rename = &mut |op: &mut Op| {
        op.operands.iter_mut().for_each(|operand| *operand = names.get(operand).copied().unwrap_or(*operand))
    };
    ops.iter_mut().for_each(|op| op.walk_mut(rename));
}

/// Puts `with` in place of an op. Its uses take `results` in place of its results, as far as those go.
pub(super) fn replace(module: &mut Module, position: usize, with: Vec<Op>, results: &[ValueId]) {
    fn splice(ops: &mut Vec<Op>, remaining: &mut usize, with: &mut Vec<Op>) -> Option<Op> {
        for index in 0..ops.len() {
            let Some(rest) = remaining.checked_sub(1) else { return ops.splice(index..=index, with.drain(..)).next() };
            *remaining = rest;
            if let Some(old) = ops[index].blocks_mut().find_map(|block| splice(&mut block.ops, remaining, with)) {
                return Some(old);
            }
        }
        None
    }
    if let Some(old) = splice(module.body_mut(), &mut { position }, &mut { with }) {
        rename_uses(module.body_mut(), &old.results.into_iter().zip(results.iter().copied()).collect());
    }
}

/// Removes the ops whose results or whose name the edit from `original` has left unused.
///
/// An op that was unused already stays, since the fault may need it.
pub(crate) fn sweep(module: &mut Module, original: &Module) {
    let (was_used, was_named) = (used_values(original), named_symbols(original));
    loop {
        let (used, count) = (used_values(module), module.op_count());
        let named = named_symbols(module);
        let is_orphan = |op: &Op| {
            let may_have_effects = op.name.contains("call") || (!op.regions.is_empty() && op.dialect() != "tensor");
            !may_have_effects
                && (is_constant(op) || op.results.iter().any(|result| was_used.contains(result)))
                && !op.results.iter().any(|result| used.contains(result))
        };
        module.body_mut().retain(|op| {
            op.symbol_name().is_none_or(|name| {
                named.contains(name) || (!was_named.contains(name) && original.symbol(name).is_some())
            })
        });
        let prune = &mut |op: &mut Op| op.blocks_mut().for_each(|block| block.ops.retain(|op| !is_orphan(op)));
        module.walk_mut(prune);
        if module.op_count() == count {
            return;
        }
    }
}

/// A copy of the ops in which every value that they define is a new one. `names` gains the new name of each.
pub(crate) fn fresh_copy(module: &mut Module, ops: &[Op], names: &mut HashMap<ValueId, ValueId>) -> Vec<Op> {
    let mut copy = ops.to_vec();
    let mut renew = |value: &mut ValueId| {
        let new = module.new_value(module.type_of(*value).clone());
        names.insert(std::mem::replace(value, new), new);
    };
    for op in &mut copy {
        op.walk_mut(&mut |op| {
            op.results.iter_mut().for_each(&mut renew);
            op.blocks_mut().flat_map(|block| &mut block.arguments).for_each(&mut renew);
        });
    }
    rename_uses(&mut copy, names);
    copy
}
