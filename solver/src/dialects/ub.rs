//! The `ub` dialect.

use super::{Rule, Ways, branch, elementwise, op};
use crate::encoder::Encoder;
use crate::term::Term;
use crate::value::Scalar;
use crate::why::Result;
use plumb_ir::Op;

pub(super) const OPS: &[Rule] = &[op("ub.poison", &["value"], poison), branch("ub.unreachable", &[], unreachable)];

pub(super) fn poison(e: &mut Encoder, op: &Op) -> Result<()> {
    elementwise::uniform(e, op, Scalar::poison)
}

pub(super) fn unreachable<'o>(e: &mut Encoder, _: &'o Op) -> Result<Ways<'o>> {
    e.undefined_if(Term::truth(true));
    Ok(Vec::new())
}
