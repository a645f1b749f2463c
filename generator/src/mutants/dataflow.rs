//! Edits of where values come from and go to.

use super::editor::{Editor, Place};
use super::numbers::is_constant;
use super::siblings::some_arithmetic;
use plumb_ir::{Op, Type, ValueId};

/// An op that has operands, and the position of one.
fn pick_use(editor: &mut Editor) -> Option<(Place, usize)> {
    let place = editor.pick(|_, op, _| !op.operands.is_empty())?;
    let position = editor.random.usize(..editor.op(&place).operands.len());
    Some((place, position))
}

pub(super) fn constant_to_argument(editor: &mut Editor) -> Option<()> {
    let place = editor.pick(|_, op, _| is_constant(op))?;
    let constant = editor.remove(&place).results[0];
    let argument = editor.add_argument(editor.type_of(constant).clone());
    editor.replace_uses(constant, argument);
    Some(())
}

pub(super) fn another_operand(editor: &mut Editor) -> Option<()> {
    let (mut place, position) = pick_use(editor)?;
    let ty = editor.type_of(editor.op(&place).operands[position]).clone();
    let value = editor.value_of(&mut place, &ty);
    editor.op_mut(&place).operands[position] = value;
    Some(())
}

pub(super) fn swap_operands(editor: &mut Editor) -> Option<()> {
    let (place, first) = pick_use(editor)?;
    let operands = &editor.op(&place).operands;
    let is_alike = |&other: &usize| {
        operands[other] != operands[first] && editor.type_of(operands[other]) == editor.type_of(operands[first])
    };
    let others: Vec<usize> = (0..operands.len()).filter(is_alike).collect();
    let second = editor.random.choice(others)?;
    editor.op_mut(&place).operands.swap(first, second);
    Some(())
}

/// Has an operand go through one more op on its way.
pub(super) fn compute_an_operand(editor: &mut Editor) -> Option<()> {
    let (mut place, position) = pick_use(editor)?;
    let old = editor.op(&place).operands[position];
    let ty = editor.type_of(old).clone();
    ty.element().width().filter(|_| !matches!(ty, Type::MemRef(_)))?;
    let mut operands = [old, editor.value_of(&mut place, &ty)];
    editor.random.shuffle(&mut operands);
    let op = some_arithmetic(editor, &ty)?.with_operands(&operands);
    let new = editor.emit(&mut place, op, ty);
    editor.op_mut(&place).operands[position] = new;
    Some(())
}

/// Has an op take a copy of itself as an operand, which makes the chains that patterns fold.
pub(super) fn repeat_an_op(editor: &mut Editor) -> Option<()> {
    let takes_its_like = |module: &plumb_ir::Module, op: &Op| {
        let [result] = op.results[..] else { return None };
        op.operands.iter().position(|&operand| module.type_of(operand) == module.type_of(result))
    };
    let mut place = editor.pick(|module, op, _| op.regions.is_empty() && takes_its_like(module, op).is_some())?;
    let op = editor.op(&place).clone();
    let position = takes_its_like(&editor.module, &op)?;
    let ty = editor.type_of(op.results[0]).clone();
    let copy = editor.emit(&mut place, op, ty);
    editor.op_mut(&place).operands[position] = copy;
    Some(())
}

pub(super) fn second_use(editor: &mut Editor) -> Option<()> {
    let place = editor.pick(|_, op, _| !op.results.is_empty() && !is_constant(op))?;
    let value = editor.random.choice(editor.op(&place).results.clone())?;
    observe(editor, &place.next(), value)
}

/// Makes a value that is defined before this place part of what the function shows.
pub(super) fn observe(editor: &mut Editor, place: &Place, value: ValueId) -> Option<()> {
    let mut place = place.clone();
    match editor.type_of(value).clone() {
        // What a buffer holds at the end is what matters, and one on the stack cannot be returned.
        Type::MemRef(shaped) => {
            let mut end = place.at(editor.block(&place).ops.len() - 1);
            let copy = editor.add_argument(Type::memref(
                shaped.shape.clone()?,
                shaped.element.clone(),
                plumb_ir::Layout::Identity,
            ));
            editor.insert(&mut end, Op::new("memref.copy").with_operands(&[value, copy]));
        }
        _ if Editor::is_in_entry_block(&place) => editor.add_result(value),
        ty @ (Type::Int(..=64, _) | Type::Float(_) | Type::Index) => {
            let cell = editor.add_argument(Type::memref(Vec::new(), ty, plumb_ir::Layout::Identity));
            editor.insert(&mut place, Op::new("memref.store").with_operands(&[value, cell]));
        }
        _ => return None,
    }
    Some(())
}
