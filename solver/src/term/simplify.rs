//! Identities that keep terms small. They hold for all values of the operands.

use super::{Node, Operator, Term, mask};

impl Node {
    /// A simpler term that is equal to it. Not all of its operands are constants.
    pub(super) fn simplified(&self) -> Option<Term> {
        match self.operands[..] {
            [operand] => self.of_one(operand),
            [lhs, rhs] => with_constant(self.operator, lhs, rhs).or_else(|| of_related(self.operator, lhs, rhs)),
            [condition, if_true, if_false] if self.operator == Operator::Select => select(condition, if_true, if_false),
            _ => None,
        }
    }

    fn of_one(&self, operand: Term) -> Option<Term> {
        use Operator::*;
        let inner = operand.node();
        match (self.operator, inner.operator, &inner.operands[..]) {
            (Not, Not, &[value]) => Some(value),
            (Extract { .. }, ..) if self.width == inner.width => Some(operand),
            (Extract { low }, Extract { low: first }, &[value]) => Some(value.extract(first + low, self.width)),
            (Extract { low: 0 }, ExtendS | ExtendU, &[value]) => {
                Some(value.resize(self.width, inner.operator == ExtendS))
            }
            (ExtendS, ExtendS, &[value]) => Some(value.resize(self.width, true)),
            (ExtendS | ExtendU, ExtendU, &[value]) => Some(value.resize(self.width, false)),
            _ => None,
        }
    }
}

fn with_constant(operator: Operator, lhs: Term, rhs: Term) -> Option<Term> {
    use Operator::*;
    let constant = rhs.as_constant()?;
    let is_all_ones = constant == mask(rhs.width());
    match (operator, constant) {
        (Or | Xor | Add | Sub | Shl | ShrS | ShrU, 0) | (Mul | DivS | DivU, 1) => Some(lhs),
        (And | Mul | MulHighS | MulHighU, 0) | (RemS | RemU, 1) => Some(lhs.like(0)),
        (LessU, 0) => Some(Term::truth(false)),
        (And, _) if is_all_ones => Some(lhs),
        (Or, _) if is_all_ones => Some(rhs),
        (Xor, _) if is_all_ones => Some(!lhs),
        (Sub, _) => Some(lhs + -rhs),
        (Equal, _) if lhs.width() == 1 => Some(lhs ^ !rhs),
        (And | Or | Xor | Add | Mul, _) => {
            let [value, first] = operands_of(lhs, operator)?;
            first.as_constant().map(|_| value.binary(operator, first.binary(operator, rhs)))
        }
        _ => None,
    }
}

fn of_related(operator: Operator, lhs: Term, rhs: Term) -> Option<Term> {
    use Operator::*;
    match operator {
        And | Or if lhs == rhs => Some(lhs),
        Xor | Sub if lhs == rhs => Some(lhs.like(0)),
        Equal | LessS | LessU if lhs == rhs => Some(Term::truth(operator == Equal)),
        And if are_complements(lhs, rhs) => Some(lhs.like(0)),
        Or if are_complements(lhs, rhs) => Some(lhs.like(u128::MAX)),
        Or => rejoined(lhs, rhs),
        _ => None,
    }
}

/// `(path & condition) | (path & !condition)` is `path`. It arises where the arms of a branch meet.
fn rejoined(lhs: Term, rhs: Term) -> Option<Term> {
    let [a, b] = operands_of(lhs, Operator::And)?;
    let [c, d] = operands_of(rhs, Operator::And)?;
    let pairings = [[a, c, b, d], [a, d, b, c], [b, c, a, d], [b, d, a, c]];
    let is_split =
        |&[path, same, condition, opposite]: &[Term; 4]| path == same && are_complements(condition, opposite);
    pairings.into_iter().find(is_split).map(|[path, ..]| path)
}

fn select(condition: Term, if_true: Term, if_false: Term) -> Option<Term> {
    if let Some(holds) = condition.as_constant() {
        return Some(if holds == 1 { if_true } else { if_false });
    }
    if if_true == if_false {
        return Some(if_true);
    }
    if let Some([opposite]) = operands_of(condition, Operator::Not) {
        return Some(opposite.select(if_false, if_true));
    }
    match (if_true.width(), if_true.as_constant(), if_false.as_constant()) {
        (1, Some(1), _) => Some(condition | if_false),
        (1, Some(0), _) => Some(!condition & if_false),
        (1, _, Some(1)) => Some(!condition | if_true),
        (1, _, Some(0)) => Some(condition & if_true),
        _ => None,
    }
}

fn are_complements(lhs: Term, rhs: Term) -> bool {
    operands_of(lhs, Operator::Not) == Some([rhs]) || operands_of(rhs, Operator::Not) == Some([lhs])
}

/// `None` unless the term is made by this operator.
fn operands_of<const N: usize>(term: Term, operator: Operator) -> Option<[Term; N]> {
    let node = term.node();
    if node.operator == operator { node.operands[..].try_into().ok() } else { None }
}
