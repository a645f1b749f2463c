//! Grafting an op, with its regions, into a function. It comes from that function, another test or a generated program.

use super::dataflow::observe;
use super::editor::{Editor, is_named_structured};
use super::numbers::is_constant;
use plumb_ir::{Module, Op, ValueId};
use std::collections::HashMap;

/// A larger piece would bury the function.
const MOST_VALUES: usize = 24;

/// The ops of a module that can stand anywhere, given their operands.
fn pieces<'m>(op: &'m Op, found: &mut Vec<&'m Op>) {
    for block in op.blocks() {
        let has_a_terminator = !op.name.ends_with(".module");
        for inner in &block.ops[..block.ops.len().saturating_sub(usize::from(has_a_terminator))] {
            let is_alone = inner.symbol_name().is_none() && inner.symbols_named().is_empty();
            if is_alone
                && !is_constant(inner)
                && inner.definitions().len() <= MOST_VALUES
                && inner.dialect() != "transform"
            {
                found.push(inner);
            }
            if !is_named_structured(inner) {
                pieces(inner, found);
            }
        }
    }
}

pub(super) fn graft(editor: &mut Editor, donor: &Module) -> Option<()> {
    let mut found = Vec::new();
    pieces(donor.root(), &mut found);
    let mut piece = editor.random.choice(found)?.clone();
    let mut constants = HashMap::new();
    donor.walk(&mut |op| {
        if is_constant(op) {
            constants.insert(op.results[0], op);
        }
    });

    let place = &mut editor.pick(|_, _, _| true)?;
    let mut renamed = HashMap::<ValueId, ValueId>::new();
    for value in piece.free_values() {
        let ty = donor.type_of(value);
        let own = match constants.get(&value) {
            Some(&constant) if editor.random.u8(..4) > 0 => editor.emit(place, constant.clone(), ty.clone()),
            _ => editor.value_of(place, ty),
        };
        renamed.insert(value, own);
    }
    for value in piece.definitions() {
        renamed.insert(value, editor.module.new_value(donor.type_of(value).clone()));
    }
    piece.walk_mut(&mut |op| {
        for value in op.operands.iter_mut().chain(&mut op.results) {
            *value = renamed[value];
        }
        for argument in op.blocks_mut().flat_map(|block| &mut block.arguments) {
            *argument = renamed[argument];
        }
    });
    let result = editor.random.choice(piece.results.clone());
    editor.insert(place, piece);

    // The next op takes the result if it can, which puts the piece in the middle of what the pass matches.
    let Some(result) = result else { return Some(()) };
    let operands = &editor.op(place).operands;
    let fitting: Vec<usize> =
        (0..operands.len()).filter(|&at| editor.type_of(operands[at]) == editor.type_of(result)).collect();
    match editor.random.choice(fitting) {
        Some(position) => editor.op_mut(place).operands[position] = result,
        None => observe(editor, place, result)?,
    }
    Some(())
}
