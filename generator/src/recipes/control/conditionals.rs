//! `scf.if`s side by side and within each other, on one condition, on its negation and on another.

use crate::builder::Builder;
use crate::recipes::payload::Payload;
use plumb_ir::{Op, Region, Type, ValueId};

/// The few values that all the `scf.if`s of a piece draw from.
#[derive(Clone)]
struct Values {
    conditions: Vec<ValueId>,
    numbers: Vec<ValueId>,
    /// The constants `false` and `true`.
    booleans: [ValueId; 2],
}

impl Values {
    fn result(&self, b: &mut Builder, ty: &Type) -> ValueId {
        match *ty {
            Type::I1 if b.one_in(4) => b.one_of(&self.conditions),
            Type::I1 => b.one_of(&self.booleans),
            _ => b.one_of(&self.numbers),
        }
    }

    /// The first arm is likelier to hold only another `scf.if`, and the second to hold nothing.
    fn arm(mut self, b: &mut Builder, types: &[Type], is_first: bool, depth: usize) -> Region {
        let mut body = Payload::default();
        let mut results: Vec<ValueId> = types.iter().map(|ty| self.result(b, ty)).collect();
        match b.below(if is_first { 4 } else { 8 }) {
            0 | 1 if depth > 0 && is_first => {
                let inner = self.conditional(b, types, depth - 1);
                let inner = body.nested(b, inner, types);
                for (result, own) in results.iter_mut().zip(inner) {
                    if !b.one_in(4) {
                        *result = own;
                    }
                }
            }
            0..=2 => {
                let number = body.mix(b, &self.numbers);
                self.numbers = vec![number];
                results = types.iter().map(|ty| self.result(b, ty)).collect();
                if types.is_empty() || b.one_in(2) {
                    let shown = if b.one_in(4) { b.one_of(&self.conditions) } else { number };
                    body.print(b, shown);
                }
            }
            _ if types.is_empty() && !is_first && b.one_in(2) => return Region::default(),
            _ => {}
        }
        body.block(b, Vec::new(), "scf.yield", &results).into()
    }

    fn conditional(&self, b: &mut Builder, types: &[Type], depth: usize) -> Op {
        let arms = [true, false].map(|is_first| self.clone().arm(b, types, is_first, depth));
        Op::new("scf.if").with_operands(&[b.one_of(&self.conditions)]).with_regions(arms.into())
    }
}

pub(in crate::recipes) fn conditionals(b: &mut Builder) -> Option<()> {
    let condition = b.unseen_condition();
    let booleans = [0, 1].map(|bit| b.constant(&Type::I1, bit));
    let negated = b.emit(Op::new("arith.xori").with_operands(&[condition, booleans[1]]), Type::I1)?;
    let conditions = vec![condition, condition, negated, b.unseen_condition()];
    let mut values = Values { conditions, numbers: vec![b.unseen_number(), b.known(&Type::I32)], booleans };
    for _ in 0..b.between(1..=2) {
        let types: Vec<Type> = (0..b.below(3)).map(|_| b.one_of(&[Type::I32, Type::I32, Type::I1])).collect();
        let op = values.conditional(b, &types, 1);
        for result in b.attempt(op, &types)? {
            b.offer(result);
            if b.ty(result) == Type::I32 {
                values.numbers.push(result);
            }
        }
    }
    Some(())
}
