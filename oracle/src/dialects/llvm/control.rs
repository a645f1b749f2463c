//! Functions, calls and branches.

use crate::dialects::{Rule, branch, cf, exit, func, nothing, op, ub};
use crate::machine::Machine;
use crate::operands::{attr, operands, segment};
use crate::stop::{Result, undefined, unsupported};
use plumb_ir::{Attr, Op};

const FUNCTION: &[&str] = &[
    "sym_name",
    "sym_visibility",
    "function_type",
    "linkage",
    "CConv",
    "visibility_",
    "unnamed_addr",
    "dso_local",
    "no_inline",
    "always_inline",
    "no_unwind",
];
const CALL: &[&str] =
    &["callee", "CConv", "TailCallKind", "fastmathFlags", "op_bundle_sizes", "no_inline", "always_inline"];

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("llvm.func", FUNCTION, nothing),
    op("llvm.call", CALL, func::call),
    exit("llvm.return"),
    branch("llvm.br", &["loop_annotation"], cf::jump),
    branch("llvm.cond_br", &["branch_weights", "loop_annotation"], cf::conditional),
    branch("llvm.switch", cf::SWITCH, cf::switch),
    op("llvm.unreachable", &[], ub::unreachable),
    op("llvm.intr.assume", &["op_bundle_sizes", "op_bundle_tags"], assume),
];

/// The condition must hold, and so must an `align` bundle.
fn assume(m: &mut Machine, op: &Op) -> Result<()> {
    let [condition] = operands(op)?;
    if !m.condition(condition)? {
        return undefined("assumes what is false");
    }
    if op.operands.len() == 1 {
        return Ok(());
    }
    let bundle = segment(op, 1).unwrap_or(&op.operands[1..]);
    match (attr(op, "op_bundle_tags", Attr::as_array)?, bundle) {
        ([tag], &[pointer, alignment]) if tag.as_str() == Some("align") => {
            crate::memory::ensure_aligned(m.pointer(pointer)?, m.index(alignment, "the alignment")? as u64)
        }
        _ => unsupported("this operand bundle"),
    }
}
