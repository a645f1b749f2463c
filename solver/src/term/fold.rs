//! The value of a term whose operands are known.

use super::{Node, Operator, Term, fold_float, mask};
use plumb_oracle::Int;
use std::collections::HashMap;

/// A value for each variable. Those that it leaves out are zero.
#[derive(Default)]
pub(crate) struct Assignment(HashMap<Term, u128>);

impl Assignment {
    pub fn value_of(&self, term: Term) -> u128 {
        let mut values = HashMap::new();
        for part in term.parts() {
            let node = part.node();
            let operands: Vec<u128> = node.operands.iter().map(|operand| values[operand]).collect();
            let value = match node.operator {
                Operator::Variable(_) => self.0.get(&part).copied().unwrap_or(0),
                _ => node.fold(&operands),
            };
            values.insert(part, value & mask(node.width));
        }
        values[&term]
    }

    pub fn satisfies(&self, condition: Term) -> bool {
        self.value_of(condition) == 1
    }
}

impl FromIterator<(Term, u128)> for Assignment {
    fn from_iter<I: IntoIterator<Item = (Term, u128)>>(values: I) -> Self {
        Self(values.into_iter().collect())
    }
}

impl Node {
    /// The bits above the node's width are left for the caller to cut off.
    pub(super) fn fold(&self, operands: &[u128]) -> u128 {
        let signed = |position: usize| Int::new(operands[position], self.operands[position].width()).signed();
        let amount = |bits: u128| bits.min(128) as u32;
        match (self.operator, operands) {
            (Operator::Constant(bits), []) => bits,
            (Operator::Not, &[a]) => !a,
            (Operator::And, &[a, b]) => a & b,
            (Operator::Or, &[a, b]) => a | b,
            (Operator::Xor, &[a, b]) => a ^ b,
            (Operator::Add, &[a, b]) => a.wrapping_add(b),
            (Operator::Sub, &[a, b]) => a.wrapping_sub(b),
            (Operator::Mul, &[a, b]) => a.wrapping_mul(b),
            (Operator::MulHighU, &[a, b]) => mul_high(a, b, self.width),
            (Operator::MulHighS, &[a, b]) => {
                // Read as unsigned, a negative factor adds the other factor to the upper half.
                let excess_of_a = if signed(0) < 0 { b } else { 0 };
                let excess_of_b = if signed(1) < 0 { a } else { 0 };
                mul_high(a, b, self.width).wrapping_sub(excess_of_a).wrapping_sub(excess_of_b)
            }
            (Operator::DivS, [_, 0]) if signed(0) < 0 => 1,
            (Operator::DivS | Operator::DivU, [_, 0]) => u128::MAX,
            (Operator::RemS | Operator::RemU, &[a, 0]) => a,
            (Operator::DivS, _) => signed(0).wrapping_div(signed(1)) as u128,
            (Operator::RemS, _) => signed(0).wrapping_rem(signed(1)) as u128,
            (Operator::DivU, &[a, b]) => a / b,
            (Operator::RemU, &[a, b]) => a % b,
            (Operator::Shl, &[a, b]) => a.unbounded_shl(amount(b)),
            (Operator::ShrU, &[a, b]) => a.unbounded_shr(amount(b)),
            (Operator::ShrS, &[_, b]) => signed(0).unbounded_shr(amount(b)) as u128,
            (Operator::Equal, &[a, b]) => (a == b).into(),
            (Operator::LessU, &[a, b]) => (a < b).into(),
            (Operator::LessS, _) => (signed(0) < signed(1)).into(),
            (Operator::Select, &[1, if_true, _]) => if_true,
            (Operator::Select, &[0, _, if_false]) => if_false,
            (Operator::Extract { low }, &[a]) => a >> low,
            (Operator::ExtendU, &[a]) => a,
            (Operator::ExtendS, _) => signed(0) as u128,
            (Operator::Byte(conversion), _) => conversion.fold(operands[0]),
            (Operator::Float(operator, format), _) => fold_float::fold(operator, format, operands),
            (operator, _) => unreachable!("{operator:?} has no value for {operands:?}"),
        }
    }
}

/// Long multiplication, which drops the lowest bit of the sum at each step.
fn mul_high(lhs: u128, rhs: u128, width: u32) -> u128 {
    let mut high = 0_u128;
    for position in 0..width {
        let (sum, carry) = high.overflowing_add(if rhs >> position & 1 == 1 { lhs } else { 0 });
        high = sum >> 1 | u128::from(carry) << 127;
    }
    high
}
