//! The traits of a program that analyses tend to overlook. They tell apart the faults of a pass that has no patterns.

use crate::probes::first_values;
use plumb_ir::{Attr, Module, Op, Type, ValueId};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashMap};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Need {
    /// A call other than the entry's own, which may only be there to hide values from the compiler.
    Call,
    /// A function reaches one buffer through two values.
    Alias,
    /// A function is given one buffer twice.
    AliasedArguments,
    /// A loop that does not run.
    EmptyLoop,
}

impl Need {
    pub fn name(self) -> &'static str {
        match self {
            Self::Call => "call",
            Self::Alias => "alias",
            Self::AliasedArguments => "aliased arguments",
            Self::EmptyLoop => "empty loop",
        }
    }
}

/// Those that a defined program has. If it has been reduced, its fault cannot do without them.
pub fn needs(module: &Module, entry: &str) -> BTreeSet<Need> {
    let own: Vec<&Op> =
        module.symbol(entry).iter().flat_map(|entry| entry.blocks()).flat_map(|block| &block.ops).collect();
    let values = first_values(module, entry);
    let mut calls = false;
    let mut has_empty_loop = false;
    module.walk(&mut |op| {
        calls |= op.name.contains(".call") && !own.iter().any(|&own| std::ptr::eq(own, op));
        let is_loop = [".for", ".forall", ".parallel"].iter().any(|suffix| op.name.ends_with(suffix));
        has_empty_loop |=
            is_loop && op.blocks().filter_map(|body| body.arguments.first()).any(|index| !values.contains_key(index));
    });
    let aliases = module.body().iter().flat_map(|function| aliases(module, function));
    let others = [(Need::Call, calls), (Need::EmptyLoop, has_empty_loop)];
    aliases.chain(others.into_iter().filter_map(|(need, holds)| holds.then_some(need))).collect()
}

/// What any program needs to make its values, keep them, pass them around and show them.
const SCAFFOLDING: [&str; 30] = [
    "transform.named_sequence",
    "transform.sequence",
    "transform.structured.match",
    "gpu.module",
    "gpu.func",
    "gpu.launch",
    "gpu.launch_func",
    "gpu.thread_id",
    "gpu.block_id",
    "arith.",
    "index.",
    "func.",
    "cf.",
    "ub.",
    "builtin.",
    "llvm.",
    ".print",
    ".yield",
    ".for",
    ".if",
    ".load",
    ".store",
    ".alloc",
    ".alloca",
    ".global",
    ".get_global",
    ".cast",
    ".dim",
    "tensor.extract",
    "tensor.empty",
];

/// What may only be there to give a buffer its layout or a tensor its contents, from the most ordinary on.
const ACCESSORIES: [&str; 17] = [
    "memref.dealloc",
    "memref.copy",
    "scf.execute_region",
    "tensor.from_elements",
    "tensor.splat",
    "tensor.generate",
    "tensor.insert",
    "memref.reinterpret_cast",
    "memref.subview",
    "tensor.extract_slice",
    "tensor.insert_slice",
    "memref.assume_alignment",
    "memref.expand_shape",
    "memref.collapse_shape",
    "tensor.expand_shape",
    "tensor.collapse_shape",
    "scf.while",
];

pub(crate) fn is_ordinary(op: &str) -> bool {
    SCAFFOLDING.iter().any(|part| if part.ends_with('.') { op.starts_with(part) } else { op.ends_with(part) })
}

pub(crate) fn is_accessory(op: &str) -> bool {
    ACCESSORIES.contains(&op)
}

/// The ops of a reduced program that say something about its fault, from the most telling on. Most programs have none.
pub(crate) fn telling_ops(module: &Module) -> Vec<&str> {
    let mut names = Vec::new();
    let last_ops =
        |op: &Op| op.blocks().filter_map(|block| block.ops.last()).map(std::ptr::from_ref).collect::<Vec<_>>();
    let mut terminators = Vec::new();
    module.walk(&mut |op| {
        terminators.extend(last_ops(op));
        names.extend((!terminators.contains(&std::ptr::from_ref(op))).then_some(&*op.name));
    });
    let rarity = |name: &str| ACCESSORIES.iter().position(|&accessory| accessory == name).unwrap_or(usize::MAX);
    names.retain(|name| !is_ordinary(name));
    // The last step that a schedule cannot do without is the one at fault.
    if let Some(step) = names.iter().rfind(|name| name.starts_with("transform.")) {
        return vec![step];
    }
    names.sort_unstable_by_key(|name| (std::cmp::Reverse(rarity(name)), *name));
    // Other calls may only hide values. If this one could not be inlined, the fault is in what crosses functions.
    let gives_a_tensor = |op: &Op| op.results.iter().any(|&result| matches!(module.type_of(result), Type::Tensor(_)));
    if module.has(|op| &*op.name == "func.call" && op.operands.is_empty() && gives_a_tensor(op)) {
        names.insert(0, "func.call");
    }
    names.dedup();
    names
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Buffer<'m> {
    Value(ValueId),
    Global(&'m str),
}

fn aliases(module: &Module, function: &Op) -> Vec<Need> {
    let is_memref = |value: &&ValueId| matches!(module.type_of(**value), Type::MemRef(_));
    // The buffer that each view is of.
    let mut buffers = HashMap::new();
    // The first value through which each buffer is used.
    let mut handles = HashMap::new();
    // The buffers that each `arith.select` chooses between.
    let mut choices: HashMap<ValueId, Vec<Buffer>> = HashMap::new();
    let mut found = Vec::new();
    function.walk(&mut |op| {
        let operands: Vec<(ValueId, Buffer)> = op
            .operands
            .iter()
            .filter(is_memref)
            .map(|&value| (value, buffers.get(&value).copied().unwrap_or(Buffer::Value(value))))
            .collect();
        let candidates: Vec<Vec<Buffer>> =
            operands.iter().map(|(value, buffer)| choices.get(value).cloned().unwrap_or(vec![*buffer])).collect();
        if &*op.name == "arith.select" && !operands.is_empty() {
            choices.insert(op.results[0], candidates.concat());
        }
        let global = op.attr("name").and_then(Attr::as_str).map(Buffer::Global);
        match (op.results.iter().find(is_memref), global.or(operands.first().map(|operand| operand.1))) {
            (Some(&view), Some(buffer)) if op.dialect() == "memref" => drop(buffers.insert(view, buffer)),
            _ if op.name.contains(".call") => {
                let is_repeat =
                    |last: usize| candidates[..last].concat().iter().any(|buffer| candidates[last].contains(buffer));
                found.extend((1..operands.len()).any(is_repeat).then_some(Need::AliasedArguments));
            }
            _ => {
                let is_second_handle = |(value, buffer)| *handles.entry(buffer).or_insert(value) != value;
                found.extend(operands.into_iter().any(is_second_handle).then_some(Need::Alias));
            }
        }
    });
    found
}
