//! Editing a module. An op's *position* is its number in a walk that visits it before the ops in its regions.

use plumb_ir::{Attr, Module, Op, ValueId};
use std::collections::{HashMap, HashSet};

/// The positions of the ops that are wanted. `wanted` is told whether the op ends its block.
pub(super) fn positions(module: &Module, wanted: impl Fn(&Op, bool) -> bool) -> Vec<usize> {
    let mut last_ops: HashSet<*const Op> = HashSet::new();
    let (mut position, mut found) = (0, Vec::new());
    module.walk(&mut |op| {
        last_ops.extend(op.blocks().filter_map(|block| block.ops.last()).map(std::ptr::from_ref));
        found.extend(wanted(op, last_ops.contains(&std::ptr::from_ref(op))).then_some(position));
        position += 1;
    });
    found
}

pub(super) fn op_at(module: &Module, position: usize) -> Option<&Op> {
    let mut ops = Vec::new();
    module.walk(&mut |op| ops.push(op));
    ops.get(position).copied()
}

pub(super) fn used_values(module: &Module) -> HashSet<ValueId> {
    let mut used = HashSet::new();
    module.walk(&mut |op| used.extend(&op.operands));
    used
}

pub(super) fn rename_uses(ops: &mut [Op], names: &HashMap<ValueId, ValueId>) {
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

/// Removes the ops whose results the edit from `original` has left unused, and the symbols that nothing names.
///
/// An op that was unused already stays, since the fault may need it.
pub(super) fn sweep(module: &mut Module, original: &Module, entry: &str) {
    let was_used = used_values(original);
    loop {
        let (used, mut named, count) = (used_values(module), HashSet::from([entry.into()]), module.op_count());
        let symbol = |(_, attr): &(_, Attr)| if let Attr::Symbol(name) = attr { Some(name.clone()) } else { None };
        module.walk(&mut |op| named.extend(op.properties.entries().iter().filter_map(symbol)));
        let is_orphan = |op: &Op| {
            let may_have_effects = op.name.contains("call") || (!op.regions.is_empty() && op.dialect() != "tensor");
            !may_have_effects
                && op.results.iter().any(|result| was_used.contains(result))
                && !op.results.iter().any(|result| used.contains(result))
        };
        module.body_mut().retain(|op| op.symbol_name().is_none_or(|name| named.contains(name)));
        let prune = &mut |op: &mut Op| op.blocks_mut().for_each(|block| block.ops.retain(|op| !is_orphan(op)));
        module.body_mut().iter_mut().for_each(|op| op.walk_mut(prune));
        if module.op_count() == count {
            return;
        }
    }
}

/// A copy of the ops in which every value that they define is a new one. `names` gains the new name of each.
pub(super) fn fresh_copy(module: &mut Module, ops: &[Op], names: &mut HashMap<ValueId, ValueId>) -> Vec<Op> {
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
