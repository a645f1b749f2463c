//! Simplifying unstructured control flow.

use super::surgery::rename_uses;
use plumb_ir::{Module, Op, Region};

/// A plain branch for each successor of a conditional one.
pub(super) fn arms(op: &Op) -> Vec<Op> {
    let Some(dialect @ ("cf" | "llvm")) = Some(op.dialect()).filter(|_| op.successors.len() > 1) else {
        return Vec::new();
    };
    // The first segment is the condition. A switch has the operands of all its cases in the last.
    let mut rest = op.operands.get(1..).unwrap_or_default();
    let cases = op.attr("case_operand_segments").and_then(|sizes| sizes.as_ints()).map(<[_]>::to_vec);
    let [first, second] = [1, 2].map(|segment| op.segment(segment).map_or(0, <[_]>::len) as i64);
    let lengths = [first].into_iter().chain(cases.unwrap_or_else(|| vec![second]));
    let arm = |(&successor, length): (&usize, i64)| {
        let operands = rest.split_off(..length as usize)?;
        Some(Op { successors: vec![successor], ..Op::new(format!("{dialect}.br")).with_operands(operands) })
    };
    op.successors.iter().zip(lengths).filter_map(arm).collect()
}

/// Drops the blocks that nothing reaches, and joins a block to the only one that branches to it.
pub(super) fn straighten(module: &mut Module) {
    module.walk_mut(&mut |op| {
        for region in op.regions.iter_mut().filter(|region| region.blocks.len() > 1) {
            drop_unreachable(region);
            while join(region).is_some() {
                drop_unreachable(region);
            }
        }
    });
}

fn successors(region: &Region, block: usize) -> &[usize] {
    region.blocks[block].ops.last().map_or(&[], |last| &last.successors)
}

fn drop_unreachable(region: &mut Region) {
    let (mut reached, mut pending) = (vec![false; region.blocks.len()], vec![0]);
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut reached[block], true) {
            pending.extend(successors(region, block));
        }
    }
    let mut kept = reached.iter();
    region.blocks.retain(|_| kept.next() == Some(&true));
    for successor in
        region.blocks.iter_mut().filter_map(|block| block.ops.last_mut()).flat_map(|last| &mut last.successors)
    {
        *successor = reached[..*successor].iter().filter(|&&kept| kept).count();
    }
}

fn join(region: &mut Region) -> Option<()> {
    let blocks = 0..region.blocks.len();
    let edges_to =
        |target| blocks.clone().flat_map(|block| successors(region, block)).filter(|&&to| to == target).count();
    let (from, to) = blocks.clone().find_map(|from| match *successors(region, from) {
        [to] if to != from && edges_to(to) == 1 && region.blocks[from].ops.last()?.name.ends_with(".br") => {
            Some((from, to))
        }
        _ => None,
    })?;
    let (branch, target) = (region.blocks[from].ops.pop()?, std::mem::take(&mut region.blocks[to]));
    region.blocks[from].ops.extend(target.ops);
    let names = target.arguments.into_iter().zip(branch.operands).collect();
    region.blocks.iter_mut().for_each(|block| rename_uses(&mut block.ops, &names));
    Some(())
}
