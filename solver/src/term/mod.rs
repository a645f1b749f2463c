//! Terms over bit-vectors of 1 to 128 bits. A condition is a term of one bit, and a float is its bits.
//!
//! Equal terms are shared, so what a pass has left alone is one and the same term in the source and in the target.
//! The terms of a thread live in one pool, which lasts for one call of [`scope`].

mod byte_float;
mod fold;
mod fold_float;
mod operator;
mod script;
mod simplify;

use crate::why::{Result, Why};
pub(crate) use byte_float::ByteConversion;
pub(crate) use fold::Assignment;
pub(crate) use operator::{FloatOperator, Format, Operator, Rounding};
pub(crate) use script::{Precision, Script};
use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::ops::{Add, BitAnd, BitOr, BitOrAssign, BitXor, Mul, Neg, Not, Shl, Sub};
use std::rc::Rc;

const MAX_TERMS: usize = 50_000;

/// A position in the pool. Operands come before the terms that use them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Term(usize);

#[derive(PartialEq, Eq, Hash)]
struct Node {
    operator: Operator,
    operands: Vec<Term>,
    width: u32,
}

#[derive(Default)]
struct Pool {
    nodes: Vec<Rc<Node>>,
    terms: HashMap<Rc<Node>, Term>,
}

thread_local! {
    static POOL: RefCell<Pool> = RefCell::default();
}

/// Runs `body` with an empty pool. No term may outlive it.
pub(crate) fn scope<T>(body: impl FnOnce() -> T) -> T {
    let outer = POOL.take();
    let result = body();
    POOL.set(outer);
    result
}

/// Fails once the pool has grown beyond what Z3 could decide in seconds.
pub(crate) fn ensure_room() -> Result<()> {
    if count() > MAX_TERMS { Err(Why::TooLarge) } else { Ok(()) }
}

fn count() -> usize {
    POOL.with_borrow(|pool| pool.nodes.len())
}

/// The bits that a term of this width has.
pub(crate) fn mask(width: u32) -> u128 {
    u128::MAX >> (128 - width)
}

impl Node {
    fn shared(self) -> Term {
        POOL.with_borrow_mut(|pool| {
            if let Some(&term) = pool.terms.get(&self) {
                return term;
            }
            let node = Rc::new(self);
            let term = Term(pool.nodes.len());
            pool.nodes.push(node.clone());
            pool.terms.insert(node, term);
            term
        })
    }
}

impl Term {
    /// Keeps the low `width` bits.
    pub fn constant(bits: u128, width: u32) -> Self {
        Node { operator: Operator::Constant(bits & mask(width)), operands: Vec::new(), width }.shared()
    }

    pub fn truth(holds: bool) -> Self {
        Self::constant(holds.into(), 1)
    }

    pub fn index(value: i64) -> Self {
        Self::constant(value as u128, 64)
    }

    /// A new one each time.
    pub fn variable(width: u32) -> Self {
        Node { operator: Operator::Variable(count()), operands: Vec::new(), width }.shared()
    }

    /// Folds and simplifies where it can.
    pub fn apply(operator: Operator, operands: &[Self], width: u32) -> Self {
        let mut node = Node { operator, operands: operands.into(), width };
        let constants: Option<Vec<u128>> = operands.iter().map(|operand| operand.as_constant()).collect();
        if let Some(constants) = constants {
            return Self::constant(node.fold(&constants), width);
        }
        if operator.commutes() {
            // A constant goes to the right, where the simplifier looks for it.
            node.operands.sort_by_key(|&operand| (operand.as_constant().is_some(), operand));
        }
        node.simplified().unwrap_or_else(|| node.shared())
    }

    pub fn any(conditions: impl IntoIterator<Item = Self>) -> Self {
        conditions.into_iter().fold(Self::truth(false), Self::bitor)
    }

    pub fn all(conditions: impl IntoIterator<Item = Self>) -> Self {
        conditions.into_iter().fold(Self::truth(true), Self::bitand)
    }

    fn node(self) -> Rc<Node> {
        POOL.with_borrow(|pool| pool.nodes[self.0].clone())
    }

    /// This term and all that it is made of, operands first.
    fn parts(self) -> BTreeSet<Self> {
        let mut parts = BTreeSet::new();
        let mut pending = vec![self];
        while let Some(part) = pending.pop() {
            if parts.insert(part) {
                pending.extend(&part.node().operands);
            }
        }
        parts
    }

    pub fn variables(self) -> Vec<Self> {
        self.parts().into_iter().filter(|part| matches!(part.node().operator, Operator::Variable(_))).collect()
    }

    pub fn width(self) -> u32 {
        self.node().width
    }

    pub fn as_constant(self) -> Option<u128> {
        if let Operator::Constant(bits) = self.node().operator { Some(bits) } else { None }
    }

    /// Whether a condition is known to be false without a solver.
    pub fn is_never(self) -> bool {
        self.as_constant() == Some(0)
    }

    /// A constant of the same width.
    pub fn like(self, bits: u128) -> Self {
        Self::constant(bits, self.width())
    }

    /// For an operator whose result is as wide as its operands.
    pub fn binary(self, operator: Operator, rhs: Self) -> Self {
        Self::apply(operator, &[self, rhs], self.width())
    }

    pub fn equals(self, rhs: Self) -> Self {
        Self::apply(Operator::Equal, &[self, rhs], 1)
    }

    /// Whether it has these bits, as far as it is wide.
    pub fn is(self, bits: u128) -> Self {
        self.equals(self.like(bits))
    }

    pub fn ult(self, rhs: Self) -> Self {
        Self::apply(Operator::LessU, &[self, rhs], 1)
    }

    pub fn slt(self, rhs: Self) -> Self {
        Self::apply(Operator::LessS, &[self, rhs], 1)
    }

    pub fn lshr(self, amount: Self) -> Self {
        self.binary(Operator::ShrU, amount)
    }

    pub fn ashr(self, amount: Self) -> Self {
        self.binary(Operator::ShrS, amount)
    }

    pub fn select(self, if_true: Self, if_false: Self) -> Self {
        Self::apply(Operator::Select, &[self, if_true, if_false], if_true.width())
    }

    pub fn extract(self, low: u32, width: u32) -> Self {
        Self::apply(Operator::Extract { low }, &[self], width)
    }

    pub fn bit(self, position: u32) -> Self {
        self.extract(position, 1)
    }

    pub fn is_negative(self) -> Self {
        self.bit(self.width() - 1)
    }

    /// Extends or truncates.
    pub fn resize(self, width: u32, signed: bool) -> Self {
        if width <= self.width() {
            return self.extract(0, width);
        }
        Self::apply(if signed { Operator::ExtendS } else { Operator::ExtendU }, &[self], width)
    }
}

macro_rules! binary_operators {
    ($($name:ident $method:ident $operator:ident,)*) => {$(
        impl $name for Term {
            type Output = Self;

            fn $method(self, rhs: Self) -> Self {
                self.binary(Operator::$operator, rhs)
            }
        }
    )*};
}

binary_operators! {
    Add add Add,
    Sub sub Sub,
    Mul mul Mul,
    Shl shl Shl,
    BitAnd bitand And,
    BitOr bitor Or,
    BitXor bitxor Xor,
}

impl BitOrAssign for Term {
    fn bitor_assign(&mut self, rhs: Self) {
        *self = *self | rhs;
    }
}

impl Not for Term {
    type Output = Self;

    fn not(self) -> Self {
        Self::apply(Operator::Not, &[self], self.width())
    }
}

impl Neg for Term {
    type Output = Self;

    fn neg(self) -> Self {
        self.like(0) - self
    }
}
