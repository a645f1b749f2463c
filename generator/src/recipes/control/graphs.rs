//! A function whose blocks make a graph without cycles. Its branches test the same condition and the same key again and
//! again, and some of its blocks only pass their argument on.

use crate::builder::Builder;
use crate::recipes::payload::Payload;
use plumb_ir::{Attr, Block, Dense, Op, Region, Type, ValueId};
use std::rc::Rc;

struct Graph {
    condition: ValueId,
    key: ValueId,
    /// For each block, whether it has an argument. The last has one.
    takes_argument: Vec<bool>,
}

impl Graph {
    /// A later block, mostly a near one, and what is passed to it.
    fn edge(&self, b: &mut Builder, from: usize, numbers: &[ValueId]) -> (usize, Vec<ValueId>) {
        let target = (from + b.one_of(&[1, 2, 1, 3])).min(self.takes_argument.len() - 1);
        let operands = if self.takes_argument[target] { vec![b.one_of(numbers)] } else { Vec::new() };
        (target, operands)
    }

    fn terminator(&self, b: &mut Builder, from: usize, numbers: &[ValueId]) -> Op {
        let count = b.one_of(&[2, 1, 3, 2, 2]);
        let (successors, passed): (Vec<usize>, Vec<Vec<ValueId>>) =
            (0..count).map(|_| self.edge(b, from, numbers)).unzip();
        let op = if count == 1 {
            Op::new("cf.br").with_operands(&passed[0])
        } else if count == 2 && b.one_in(2) {
            Op::new("cf.cond_br").with_segments(&[&[self.condition], &passed[0], &passed[1]])
        } else {
            let elements = b.permutation(3).into_iter().take(count - 1).map(|case| case as u128).collect();
            let cases = Dense { ty: Type::vector(vec![count as i64 - 1], Type::I32), elements };
            let lengths = passed[1..].iter().map(|own| own.len() as i64).collect();
            Op::new("cf.switch")
                .with_segments(&[&[self.key], &passed[0], &passed[1..].concat()])
                .with("case_values", Attr::Dense(Rc::new(cases)))
                .with("case_operand_segments", Attr::Ints(32, lengths))
        };
        Op { successors, ..op }
    }
}

pub(in crate::recipes) fn graph(b: &mut Builder) -> Option<()> {
    if !b.takes_blocks() {
        return None;
    }
    let key = b.between(0..=2);
    let count = b.between(3..=5) as usize;
    let takes_argument = (0..=count).map(|block| block == count || (block > 0 && b.one_in(2))).collect();
    let graph = Graph { condition: b.unseen_condition(), key: b.with_bits(&Type::I32, key as u128), takes_argument };
    let outer = [b.unseen_number(), b.known(&Type::I32)];
    let mut blocks = Vec::new();
    for block in 0..count {
        let arguments = if graph.takes_argument[block] { vec![b.module.new_value(Type::I32)] } else { Vec::new() };
        // The block's argument is listed twice, so that it is drawn more often.
        let mut numbers = [&outer[..], &arguments, &arguments].concat();
        let mut body = Payload::default();
        if b.one_in(2) {
            let number = body.mix(b, &numbers);
            body.print(b, number);
            numbers.push(number);
        }
        let terminator = graph.terminator(b, block, &numbers);
        blocks.push(Block { arguments, ..b.terminated(body.0, terminator, &[]) });
    }
    let result = b.module.new_value(Type::I32);
    blocks.push(Payload::default().block(b, vec![result], "func.return", &[result]));
    let call = b.outline(Region { blocks: reachable(blocks) }, vec![Type::I32], None);
    b.attempt_and_offer(call, &[Type::I32])
}

/// Drops the unreachable blocks. Conversions leave those as they are, and the translation to LLVM IR then fails.
fn reachable(blocks: Vec<Block>) -> Vec<Block> {
    let mut is_reached = vec![false; blocks.len()];
    is_reached[0] = true;
    let mut kept = Vec::new();
    for (position, block) in blocks.into_iter().enumerate() {
        if is_reached[position] {
            for &successor in block.ops.iter().flat_map(|op| &op.successors) {
                is_reached[successor] = true;
            }
            kept.push(block);
        }
    }
    // A block's new position is the number of kept blocks before it.
    for successor in kept.iter_mut().flat_map(|block| &mut block.ops).flat_map(|op| &mut op.successors) {
        *successor = is_reached[..*successor].iter().filter(|&&own| own).count();
    }
    kept
}
