//! Edits of the edges between blocks. They give a block another predecessor, which few tests think of.

use super::editor::{Editor, Place};
use plumb_ir::{Op, Type, ValueId};

/// A block by its position in its region, and what its arguments get.
type Edge = (usize, Vec<ValueId>);

fn edges_of(branch: &Op) -> Option<Vec<Edge>> {
    match (&*branch.name, &branch.successors[..]) {
        ("cf.br", &[only]) => Some(vec![(only, branch.operands.clone())]),
        ("cf.cond_br", &[then, otherwise]) => {
            Some(vec![(then, branch.segment(1)?.to_vec()), (otherwise, branch.segment(2)?.to_vec())])
        }
        _ => None,
    }
}

/// An edge to any block of the branch's region but the entry, which can have no predecessor.
fn new_edge(editor: &mut Editor, branch: &mut Place) -> Option<Edge> {
    let later_blocks = 1..editor.region(branch).blocks.len();
    let target = editor.random.choice(later_blocks)?;
    let arguments = editor.region(branch).blocks[target].arguments.clone();
    let values = arguments.iter().map(|&argument| editor.value_of(branch, &editor.type_of(argument).clone()));
    Some((target, values.collect()))
}

/// Makes a branch go to one of its blocks or to another, on the condition that it has or on a new one.
pub(super) fn another_successor(editor: &mut Editor) -> Option<()> {
    let place = &mut editor.pick(|_, op, _| edges_of(op).is_some())?;
    let branch = editor.op(place).clone();
    let condition = match branch.segment(0) {
        Some(&[own]) => own,
        _ => editor.value_of(place, &Type::I1),
    };
    let mut edges = edges_of(&branch)?;
    edges.resize(2, edges[0].clone());
    let changed = editor.random.usize(..edges.len());
    edges[changed] = new_edge(editor, place)?;
    let successors = edges.iter().map(|edge| edge.0).collect();
    let operands: [&[ValueId]; 3] = [&[condition], &edges[0].1, &edges[1].1];
    *editor.op_mut(place) = Op { successors, ..Op::new("cf.cond_br") }.with_segments(&operands);
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    const DIAMOND: &str = r#""builtin.module"() ({
      "func.func"() <{function_type = (i1, i32) -> i32, sym_name = "f"}> ({
      ^bb0(%c: i1, %x: i32):
        "cf.cond_br"(%c)[^bb1, ^bb2] <{operandSegmentSizes = array<i32: 1, 0, 0>}> : (i1) -> ()
      ^bb1:
        "cf.br"(%x)[^bb3] : (i32) -> ()
      ^bb2:
        "cf.br"(%x)[^bb3] : (i32) -> ()
      ^bb3(%r: i32):
        "func.return"(%r) : (i32) -> ()
      }) : () -> ()
    }) : () -> ()"#;

    #[test]
    fn each_branch_comes_to_reach_each_later_block_with_its_arguments() {
        let module = plumb_ir::read(DIAMOND).unwrap();
        let mut reached = BTreeSet::new();
        for seed in 0..100 {
            let random = &mut fastrand::Rng::with_seed(seed);
            let mut editor = Editor::new(module.clone(), 0, random).unwrap();
            another_successor(&mut editor).unwrap();
            let blocks: Vec<_> = editor.function.blocks().collect();
            for (from, block) in blocks.iter().enumerate() {
                for (to, values) in edges_of(block.ops.last().unwrap()).unwrap_or_default() {
                    assert_eq!(values.len(), blocks[to].arguments.len());
                    reached.insert((from, to));
                }
            }
        }
        assert_eq!(reached, (0..3).flat_map(|from| (1..4).map(move |to| (from, to))).collect());
    }
}
