//! The encoding of each op: one table for each dialect, and the helpers that several tables share.

mod affine;
mod arith;
pub(crate) mod attributes;
mod builtin;
mod cf;
mod elementwise;
mod fast_math;
mod floats;
mod func;
mod index;
mod integers;
mod llvm;
mod math;
mod memref;
mod positions;
mod scf;
mod tensor;
mod ub;
mod vector;

use crate::encoder::Encoder;
use crate::int::IntOp;
use crate::term::{FloatOperator, Term};
use crate::why::{Result, Why};
use plumb_ir::{Op, ValueId};
use std::collections::HashMap;
use std::sync::LazyLock;

type Run = fn(&mut Encoder, &Op) -> Result<()>;
/// For each successor, the condition under which it is taken, and its arguments.
type Ways<'o> = Vec<(Term, &'o [ValueId])>;
type Branch = for<'o> fn(&mut Encoder, &'o Op) -> Result<Ways<'o>>;

#[derive(Clone, Copy)]
pub(crate) enum Action {
    Run(Run),
    /// Arithmetic on two integers, lane by lane.
    Int(IntOp),
    /// Arithmetic on floats that rounds, lane by lane.
    Float(FloatOperator),
    Branch(Branch),
    /// A terminator that hands its operands to the enclosing op.
    Exit,
}

impl Action {
    /// Runs an op that is no terminator.
    pub fn run(self, e: &mut Encoder, op: &Op) -> Result<()> {
        match self {
            Self::Run(run) => run(e, op),
            Self::Int(operation) => integers::binary(e, op, operation),
            Self::Float(operator) => floats::rounded(e, op, operator),
            Self::Branch(_) | Self::Exit => Err(Why::UnsupportedUse("a terminator in the middle of a block")),
        }
    }
}

pub(crate) struct Rule {
    pub name: &'static str,
    /// The attributes that the rule accounts for. Any other makes the op unsupported.
    attrs: &'static [&'static str],
    action: Action,
}

const fn op(name: &'static str, attrs: &'static [&'static str], run: Run) -> Rule {
    Rule { name, attrs, action: Action::Run(run) }
}

const fn int(name: &'static str, attrs: &'static [&'static str], operation: IntOp) -> Rule {
    Rule { name, attrs, action: Action::Int(operation) }
}

const fn float(name: &'static str, attrs: &'static [&'static str], operator: FloatOperator) -> Rule {
    Rule { name, attrs, action: Action::Float(operator) }
}

const fn branch(name: &'static str, attrs: &'static [&'static str], ways: Branch) -> Rule {
    Rule { name, attrs, action: Action::Branch(ways) }
}

const fn exit(name: &'static str) -> Rule {
    Rule { name, attrs: &[], action: Action::Exit }
}

const TABLES: &[&[Rule]] = &[
    affine::OPS,
    arith::OPS,
    builtin::OPS,
    cf::OPS,
    func::OPS,
    index::OPS,
    llvm::OPS,
    math::OPS,
    memref::OPS,
    scf::OPS,
    tensor::OPS,
    ub::OPS,
    vector::OPS,
];

pub(crate) fn rules() -> impl Iterator<Item = &'static Rule> {
    TABLES.iter().copied().flatten()
}

pub(crate) fn action(op: &Op) -> Result<Action> {
    static RULES: LazyLock<HashMap<&str, &Rule>> = LazyLock::new(|| rules().map(|rule| (rule.name, rule)).collect());
    let rule = RULES.get(&*op.name).ok_or_else(|| Why::UnsupportedOp(op.name.clone()))?;
    attributes::ensure_understood(op, rule.attrs)?;
    Ok(rule.action)
}

/// The rule of an op that has no effect where it stands, such as a function's definition.
fn nothing(_: &mut Encoder, _: &Op) -> Result<()> {
    Ok(())
}
