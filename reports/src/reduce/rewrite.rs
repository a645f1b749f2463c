//! The simpler things that one op might be replaced by.

use super::surgery::{fresh_copy, used_values};
use plumb_ir::{Attr, Block, Dense, Module, Op, Type, ValueId};
use plumb_oracle::{Datum, Number};
use std::collections::HashMap;
use std::rc::Rc;

/// What each value was the first time that the oracle saw it.
pub(super) type Values = HashMap<ValueId, Datum>;

#[derive(Default)]
pub(super) struct Replacement {
    pub ops: Vec<Op>,
    /// What stands for each result of the op.
    pub results: Vec<ValueId>,
}

/// Those that remove the most come first. The values that they define are added to the module.
pub(super) fn replacements(module: &mut Module, op: &Op, values: &Values) -> Vec<Replacement> {
    let (used, mut all) = (used_values(module), Vec::new());
    if op.symbol_name().is_none()
        && !op.name.ends_with(".constant")
        && op.results.iter().any(|result| used.contains(result))
    {
        all.extend(constants(module, op, |result| used.contains(&result), values));
        all.extend(forwarded(module, op));
    } else if op.symbol_name().is_none() && !op.results.iter().any(|result| used.contains(result)) {
        all.push(Replacement::default());
    }
    all.extend(inlined(module, op));
    let edited = |op: Op| Replacement { results: op.results.clone(), ops: vec![op] };
    all.extend((0..op.results.len()).filter_map(|position| without_result(op, position)));
    all.extend(without_attributes(op).chain(smaller_constants(op)).map(edited));
    all
}

/// An op that gives what the value was. A memref has no such constant.
pub(super) fn constant(module: &mut Module, value: ValueId, values: &Values) -> Option<Vec<Op>> {
    let ty = module.type_of(value).clone();
    let bits = |number: &Number| match (number, ty.element()) {
        (Number::Float(float), Type::Float(kind)) => kind.encode(*float),
        (Number::Int(int), element) => plumb_oracle::Int::from_signed(*int, element.width().unwrap_or(64)).unsigned(),
        _ => 0,
    };
    // A value in code that never ran may be anything.
    let unseen = Datum { shape: None, elements: vec![Number::Int(0)] };
    let datum = values.get(&value).or(ty.width().map(|_| &unseen))?;
    let elements: Vec<u128> = datum.elements.iter().map(bits).collect();
    let (attr, own) = match (&ty, &datum.shape) {
        (Type::Tensor(_), Some(shape)) => {
            let own = Type::tensor(shape.clone(), ty.element().clone());
            (Attr::Dense(Rc::new(Dense { ty: own.clone(), elements })), own)
        }
        _ => (Attr::Number(*elements.first().filter(|_| ty.width().is_some())?, ty.clone()), ty.clone()),
    };
    let mut ops =
        vec![Op { results: vec![module.new_value(own.clone())], ..Op::new("arith.constant").with("value", attr) }];
    if own != ty {
        ops.push(Op { results: vec![module.new_value(ty)], ..Op::new("tensor.cast").with_operands(&ops[0].results) });
    }
    Some(ops)
}

fn constants(module: &mut Module, op: &Op, is_used: impl Fn(ValueId) -> bool, values: &Values) -> Option<Replacement> {
    let mut replacement = Replacement::default();
    for &result in &op.results {
        let ops = if is_used(result) { constant(module, result, values)? } else { Vec::new() };
        replacement.results.push(ops.last().map_or(result, |last| last.results[0]));
        replacement.ops.extend(ops);
    }
    Some(replacement)
}

/// An operand of the same type in place of the only result.
fn forwarded(module: &Module, op: &Op) -> Vec<Replacement> {
    let fits =
        |operand: &ValueId| matches!(op.results[..], [result] if module.type_of(result) == module.type_of(*operand));
    op.free_values()
        .into_iter()
        .filter(fits)
        .take(3)
        .map(|operand| Replacement { ops: Vec::new(), results: vec![operand] })
        .collect()
}

/// One arm of a branch, one iteration of a loop, or the body of a callee.
fn inlined(module: &mut Module, op: &Op) -> Vec<Replacement> {
    let callee = op.attr("callee").and_then(Attr::as_str).and_then(|name| module.symbol(name)).cloned();
    let (owner, arguments) = match (&callee, &*op.name) {
        (Some(callee), _) => (callee, op.operands.clone()),
        (_, "scf.for") => (op, op.operands.iter().take(1).chain(op.operands.iter().skip(3)).copied().collect()),
        (_, "scf.while") => (op, op.operands.clone()),
        (_, "scf.parallel") => (op, op.segment(0).unwrap_or_default().to_vec()),
        _ => (op, Vec::new()),
    };
    let mut inline = |block: &Block| {
        let mut names = block.arguments.iter().copied().zip(arguments.iter().copied()).collect();
        let mut ops = fresh_copy(module, &block.ops, &mut names);
        let yielded = ops.pop()?.operands;
        Some(Replacement { ops, results: yielded.get(yielded.len().checked_sub(op.results.len())?..)?.to_vec() })
    };
    let single_blocks = owner.regions.iter().filter(|region| region.blocks.len() == 1).map(|region| &region.blocks[0]);
    single_blocks
        .filter(|block| op.symbol_name().is_none() && block.arguments.len() == arguments.len())
        .filter_map(&mut inline)
        .collect()
}

/// The op without one of the values that its regions yield. A loop's initial value stands in for the carried one.
fn without_result(op: &Op, position: usize) -> Option<Replacement> {
    let (mut shorter, mut results) = (op.clone(), op.results.clone());
    shorter.results.remove(position);
    let first_initial = match &*op.name {
        "scf.for" => Some(3),
        "scf.while" if op.operands.len() == op.results.len() => Some(0),
        "scf.if" | "scf.index_switch" | "scf.execute_region" => None,
        _ => return None,
    };
    let initial = first_initial.map(|first| shorter.operands.remove(first + position));
    for block in shorter.blocks_mut() {
        // The carried values are the last arguments of a block, and the last operands of its terminator.
        let from_end = |values: &mut Vec<ValueId>| {
            values.len().checked_sub(op.results.len() - position).map(|index| values.remove(index))
        };
        if let Some(terminator) = block.ops.last_mut().filter(|last| last.dialect() == "scf") {
            from_end(&mut terminator.operands)?;
        }
        if let Some(initial) = initial {
            let argument = from_end(&mut block.arguments)?;
            super::surgery::rename_uses(&mut block.ops, &HashMap::from([(argument, initial)]));
            results[position] = initial;
        }
    }
    Some(Replacement { ops: vec![shorter], results })
}

/// The op without each attribute that may be optional. The verifier refuses the loss of one that is not.
fn without_attributes(op: &Op) -> impl Iterator<Item = Op> {
    let entries = op.properties.entries();
    let is_a_flag = |(name, attr): &&(plumb_ir::Name, Attr)| {
        matches!(attr, Attr::Unit | Attr::Number(..) | Attr::Opaque(_))
            && &**name != "value"
            && attr.keywords().all(|word| word != "none")
    };
    entries.iter().filter(is_a_flag).map(|dropped| Op {
        properties: entries.iter().filter(|entry| entry.0 != dropped.0).cloned().collect(),
        ..op.clone()
    })
}

/// The op with 0 or 1 in place of a number, or a splat in place of many.
fn smaller_constants(op: &Op) -> impl Iterator<Item = Op> {
    let smaller = move |(name, bits): (&'static str, u128)| {
        let attr = match op.attr(name)? {
            Attr::Number(own, ty) if *own > 9 => Attr::Number(bits, ty.clone()),
            Attr::Dense(dense) if dense.elements.len() > 1 => {
                Attr::Dense(Rc::new(Dense { ty: dense.ty.clone(), elements: vec![bits] }))
            }
            _ => return None,
        };
        Some(op.clone().with(name, attr))
    };
    [("value", 0), ("value", 1), ("initial_value", 0)].into_iter().filter_map(smaller)
}
