//! Telling from the body of a reduction what its open order can do to a result.

use crate::bounds::Format;
use crate::dialects::elementwise::flags;
use crate::dialects::fast_math::FastMath;
use crate::dialects::{Action, action};
use crate::float::FloatOp;
use crate::int::IntOp;
use crate::machine::Machine;
use plumb_ir::{Block, Op, Type, ValueId};

/// How a body combines one output's accumulator with values that do not depend on it.
pub(super) enum Accumulation {
    /// It adds and subtracts floats.
    Sum(Terms),
    /// Running it in one order says all there is to say: the op is associative and commutative, or has fast-math flags
    /// by which it bounds its own result.
    InAnyOrder,
}

pub(super) struct Terms {
    pub format: Format,
    /// Each with whether it is subtracted.
    pub values: Vec<(ValueId, bool)>,
    /// The accumulator, and each sum on the way from it to what is yielded.
    pub partial_sums: Vec<ValueId>,
}

impl Accumulation {
    /// `None` if the body does anything else with the accumulator on its way to being yielded. No op of it has regions.
    pub fn of(m: &Machine, body: &Block, accumulator: ValueId, yielded: ValueId) -> Option<Self> {
        let mut partial_sums = vec![accumulator];
        let mut chain: Vec<(&Op, Action)> = Vec::new();
        let mut values = Vec::new();
        let mut current = accumulator;
        while current != yielded {
            let user = sole_user(body, current)?;
            let action = action(user).ok()?;
            let [lhs, rhs] = user.operands[..] else { return None };
            let [result] = user.results[..] else { return None };
            let subtracts = matches!(action, Action::Float(FloatOp::Sub) | Action::Int(IntOp::Sub));
            if subtracts && rhs == current {
                return None;
            }
            values.push((if lhs == current { rhs } else { lhs }, subtracts));
            chain.push((user, action));
            partial_sums.push(result);
            current = result;
        }
        sole_user(body, yielded)?;
        let all = |wanted: &dyn Fn(&Op, Action) -> bool| chain.iter().all(|&(op, action)| wanted(op, action));
        let adds_floats = |action| matches!(action, Action::Float(FloatOp::Add | FloatOp::Sub));
        let is_alike = all(&|op, _| op.name == chain[0].0.name);
        match *m.type_of(accumulator) {
            Type::Float(kind)
                if !chain.is_empty() && all(&|op, action| adds_floats(action) && FastMath::of(op).is_none()) =>
            {
                Some(Self::Sum(Terms { format: Format::of(kind)?, values, partial_sums }))
            }
            _ => (is_alike && all(&needs_no_order)).then_some(Self::InAnyOrder),
        }
    }
}

/// An overflow flag is kept in some orders and not in others.
fn needs_no_order(op: &Op, action: Action) -> bool {
    use IntOp::{Add, And, MaxS, MaxU, MinS, MinU, Mul, Or, Sub, Xor};
    match action {
        Action::Int(Add | Sub | Mul | And | Or | Xor | MinS | MinU | MaxS | MaxU) => flags(op) == [None; 2],
        Action::Float(FloatOp::Minimum | FloatOp::Maximum) => true,
        Action::Float(FloatOp::Add | FloatOp::Sub | FloatOp::Mul) => FastMath::of(op).is_some_and(FastMath::rewrites),
        _ => false,
    }
}

/// `None` unless the value is used exactly once.
fn sole_user(body: &Block, value: ValueId) -> Option<&Op> {
    let mut uses =
        body.ops.iter().flat_map(|op| op.operands.iter().filter(move |&&used| used == value).map(move |_| op));
    let first = uses.next()?;
    if uses.next().is_none() { Some(first) } else { None }
}
