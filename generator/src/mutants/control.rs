//! Edits of the order of statements, and of the regions that they are in.

use super::editor::Editor;
use plumb_ir::{Block, Op, Region, Type, ValueId};

/// How many places are drawn for an op that is moved, in search of one where its operands are available.
const PLACES_TRIED: usize = 8;

fn region(arguments: Vec<ValueId>, mut ops: Vec<Op>, yielded: &[ValueId]) -> Region {
    ops.push(Op::new("scf.yield").with_operands(yielded));
    Block { arguments, ops }.into()
}

/// An op with no results, under a condition that is a new argument.
pub(super) fn conditional(editor: &mut Editor, op: Op) -> Op {
    let regions = vec![region(Vec::new(), vec![op], &[]), Region::default()];
    Op::new("scf.if").with_operands(&[editor.add_argument(Type::I1)]).with_regions(regions)
}

/// Moves an op to any place that has its operands and is before its uses, in another block too.
pub(super) fn reorder(editor: &mut Editor) -> Option<()> {
    let from = editor.pick(|_, op, is_last| !is_last && !super::numbers::is_constant(op))?;
    let op = editor.remove(&from);
    let needed = op.free_values();
    for _ in 0..PLACES_TRIED {
        let mut to = editor.pick(|_, _, _| true)?;
        let available = editor.available(&to);
        if to != from && needed.iter().all(|value| available.contains(value)) {
            editor.insert(&mut to, op);
            return Some(());
        }
    }
    None
}

pub(super) fn remove_a_statement(editor: &mut Editor) -> Option<()> {
    let mut place = editor.pick_statement()?;
    for result in editor.remove(&place).results {
        let instead = editor.value_of(&mut place, &editor.type_of(result).clone());
        editor.replace_uses(result, instead);
    }
    Some(())
}

/// Puts an op in a branch, or in a loop that may not run.
pub(super) fn wrap(editor: &mut Editor) -> Option<()> {
    let place = &mut editor.pick(|_, op, is_last| !is_last && !super::numbers::is_constant(op))?;
    let op = editor.remove(place);
    let results = op.results.clone();
    let types: Vec<Type> = results.iter().map(|&result| editor.type_of(result).clone()).collect();
    let fresh = |editor: &mut Editor| types.iter().map(|ty| editor.module.new_value(ty.clone())).collect::<Vec<_>>();
    let inner = Op { results: fresh(editor), ..op };
    let yielded = inner.results.clone();
    let otherwise: Vec<ValueId> = types.iter().map(|ty| editor.value_of(place, ty)).collect();
    let wrapper = if editor.random.bool() {
        let regions = vec![region(Vec::new(), vec![inner], &yielded), region(Vec::new(), Vec::new(), &otherwise)];
        Op::new("scf.if").with_operands(&[editor.value_of(place, &Type::I1)]).with_regions(regions)
    } else {
        let bounds = [
            editor.constant(place, 0, &Type::Index)?,
            editor.value_of(place, &Type::Index),
            editor.constant(place, 1, &Type::Index)?,
        ];
        let arguments = [vec![editor.module.new_value(Type::Index)], fresh(editor)].concat();
        let body = region(arguments, vec![inner], &yielded);
        Op::new("scf.for").with_operands(&bounds).with_operands(&otherwise).with_regions(vec![body])
    };
    editor.insert(place, Op { results, ..wrapper });
    Some(())
}
