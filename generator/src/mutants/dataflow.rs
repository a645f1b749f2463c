//! Edits of where values come from and go to.

use super::editor::{Editor, Place};
use super::numbers::is_constant;
use super::siblings::some_arithmetic;
use plumb_ir::{Attr, Module, Op, Type, ValueId};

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

/// Gives an op an optional operand that it lacks, which a pattern may overlook: an accumulator, or a mask.
pub(super) fn gain_an_operand(editor: &mut Editor) -> Option<()> {
    let mut place = editor.pick(|module, op, _| lacking_operand(module, op).is_some())?;
    let ty = lacking_operand(&editor.module, editor.op(&place))?;
    let value = editor.value_of(&mut place, &ty);
    let op = editor.op_mut(&place);
    op.operands.push(value);
    if let Some([others @ .., _]) = op.attr("operandSegmentSizes").and_then(Attr::as_ints) {
        let sizes = others.iter().copied().chain([1]).collect();
        op.properties.set("operandSegmentSizes", Attr::Ints(32, sizes));
    }
    Some(())
}

/// The type of the op's last operand, if that is optional and absent.
fn lacking_operand(module: &Module, op: &Op) -> Option<Type> {
    let mask_for = |vector: ValueId| module.type_of(vector).with_element(Type::I1);
    match (&*op.name, &op.operands[..], &op.results[..]) {
        ("vector.reduction", [_], &[result]) | ("vector.outerproduct", [_, _], &[result]) => {
            Some(module.type_of(result).clone())
        }
        ("vector.transfer_read", _, &[vector]) | ("vector.transfer_write", &[vector, ..], _) => {
            let mask = op.segment(3)?;
            mask.is_empty().then(|| mask_for(vector))
        }
        _ => None,
    }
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
    if ty.element().width().is_none() || matches!(ty, Type::MemRef(_)) {
        return None;
    }
    let mut operands = [old, editor.value_of(&mut place, &ty)];
    editor.random.shuffle(&mut operands);
    let op = some_arithmetic(editor, &ty)?.with_operands(&operands);
    let new = editor.emit(&mut place, op, ty);
    editor.op_mut(&place).operands[position] = new;
    Some(())
}

/// Has an op take a copy of itself as an operand, which makes the chains that patterns fold.
pub(super) fn repeat_an_op(editor: &mut Editor) -> Option<()> {
    let operand_like_result = |module: &Module, op: &Op| {
        let [result] = op.results[..] else { return None };
        op.operands.iter().position(|&operand| module.type_of(operand) == module.type_of(result))
    };
    let mut place = editor.pick(|module, op, _| op.regions.is_empty() && operand_like_result(module, op).is_some())?;
    let op = editor.op(&place).clone();
    let position = operand_like_result(&editor.module, &op)?;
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

#[cfg(test)]
mod tests {
    use super::*;

    /// The types of the operands that this op has after the edit, and the sizes of their groups.
    fn after_gaining(op: &str) -> Option<(String, Vec<i64>)> {
        let text = format!(
            r#""func.func"() <{{function_type = (vector<4xf32>, memref<4xf32>, index, f32) -> (), sym_name = "f"}}> ({{
               ^bb0(%v: vector<4xf32>, %m: memref<4xf32>, %i: index, %x: f32):
                 {op}
                 "func.return"() : () -> ()
               }}) : () -> ()"#
        );
        let random = &mut fastrand::Rng::with_seed(1);
        let mut editor = Editor::new(plumb_ir::read(&text).unwrap(), 0, random).unwrap();
        gain_an_operand(&mut editor)?;
        let place = editor.pick(|_, op, _| op.dialect() == "vector")?;
        let op = editor.op(&place);
        let types: Vec<String> = op.operands.iter().map(|&operand| editor.type_of(operand).to_string()).collect();
        Some((types.join(", "), op.attr("operandSegmentSizes").and_then(Attr::as_ints).unwrap_or_default().into()))
    }

    #[test]
    fn an_op_gains_only_the_optional_operand_that_it_lacks() {
        let reduction = r#"%r = "vector.reduction"(%v) : (vector<4xf32>) -> f32"#;
        assert_eq!(after_gaining(reduction), Some(("vector<4xf32>, f32".into(), vec![])));
        assert_eq!(after_gaining(r#"%r = "vector.reduction"(%v, %x) : (vector<4xf32>, f32) -> f32"#), None);
        let write = r#""vector.transfer_write"(%v, %m, %i) <{operandSegmentSizes = array<i32: 1, 1, 1, 0>}>
                       : (vector<4xf32>, memref<4xf32>, index) -> ()"#;
        let masked = "vector<4xf32>, memref<4xf32>, index, vector<4xi1>";
        assert_eq!(after_gaining(write), Some((masked.into(), vec![1, 1, 1, 1])));
    }
}
