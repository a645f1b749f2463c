//! Functions, calls and branches.

use crate::dialects::{Rule, branch, cf, exit, func, nothing, op, ub};
use crate::machine::Machine;
use crate::operands::{attr, int_width, operands, segment};
use crate::stop::{Result, undefined, unsupported};
use crate::{Flag, Int, PoisonReason, Scalar, Undefined, Value};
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
    "memory_effects",
];
const CALL: &[&str] = &[
    "callee",
    "CConv",
    "op_bundle_sizes",
    "no_inline",
    "always_inline",
    "convergent",
    "res_attrs",
    "alias_scopes",
    "noalias_scopes",
];

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("llvm.func", FUNCTION, nothing),
    op("llvm.call", CALL, |m, op| m.within_scopes(op, call)),
    exit("llvm.return"),
    branch("llvm.br", &["loop_annotation"], cf::jump),
    branch("llvm.cond_br", &["branch_weights", "loop_annotation"], cf::conditional),
    branch("llvm.switch", cf::SWITCH, cf::switch),
    op("llvm.unreachable", &[], ub::unreachable),
    op("llvm.intr.assume", &["op_bundle_sizes", "op_bundle_tags"], assume),
    op("llvm.intr.experimental.noalias.scope.decl", &["scope"], declare_scope),
];

/// A call and its callee must have one calling convention.
fn call(m: &mut Machine, op: &Op) -> Result<()> {
    let indirect = || match m.value(*op.operands.first()?) {
        Ok(Value::Function(name)) => Some(&**name),
        _ => None,
    };
    let callee = op.attr("callee").and_then(Attr::as_str).or_else(indirect).and_then(|name| m.symbol(name).ok());
    let conventions = op.attr("CConv").zip(callee.and_then(|callee| callee.attr("CConv")));
    if conventions.is_some_and(|(own, declared)| own != declared) {
        return undefined(Undefined::CallingConventionsDiffer);
    }
    super::arguments::check_call(m, op, callee)?;
    func::call(m, op)?;
    keep_promises(m, op)
}

fn declare_scope(m: &mut Machine, op: &Op) -> Result<()> {
    let scope = attr(op, "scope", Some)?.to_string();
    m.state.memory.aliasing.declare(m.state.frames.len(), scope.into());
    Ok(())
}

/// The condition must hold, and so must an `align` bundle.
fn assume(m: &mut Machine, op: &Op) -> Result<()> {
    let [condition] = operands(op)?;
    if !m.condition(condition)? {
        return undefined(Undefined::FalseAssumption);
    }
    if op.operands.len() == 1 {
        return Ok(());
    }
    let bundle = segment(op, 1).unwrap_or(&op.operands[1..]);
    match (attr(op, "op_bundle_tags", Attr::as_array)?, bundle) {
        ([tag], &[pointer, alignment]) if tag.as_str() == Some("align") => {
            crate::memory::ensure_aligned(m.pointer(pointer)?, m.index(alignment, "the alignment")? as u64)
        }
        ([tag], &[first, second]) if tag.as_str() == Some("separate_storage") => {
            match m.state.memory.origin(m.pointer(first)?) == m.state.memory.origin(m.pointer(second)?) {
                true => undefined(Undefined::SharedStorage),
                false => Ok(()),
            }
        }
        _ => unsupported("this operand bundle"),
    }
}

/// Makes a result outside the op's `range` poison. With `noundef`, a result that is poison is undefined.
pub(in crate::dialects) fn keep_promises(m: &mut Machine, op: &Op) -> Result<()> {
    let of_result = match op.attr("res_attrs").and_then(Attr::as_array) {
        Some([Attr::Dict(attrs)]) => attrs.entries(),
        _ => &[],
    };
    let mut promises: Vec<_> =
        of_result.iter().filter_map(|(name, attr)| Some((name.strip_prefix("llvm.")?, attr))).collect();
    promises.extend(op.attr("range").map(|range| ("range", range)));
    // `range` comes first, since the poison that it makes breaks `noundef`.
    promises.sort_by_key(|promise| promise.0 != "range");
    for (name, attr) in promises {
        let result = op.results[0];
        match (name, &attr.numbers()[..], m.scalar(result)?) {
            ("range", &[lower, upper], Scalar::Bits(bits)) => {
                let width = int_width(m.type_of(result))?;
                let above_lower = |bits: u128| Int::new(bits.wrapping_sub(lower as u128), width).unsigned();
                // The range may wrap around, so both are measured from its lower end.
                let is_outside = above_lower(bits) >= above_lower(upper as u128) && lower != upper;
                if is_outside
                    && let Some(poison) =
                        m.broken(op, Flag::Range, PoisonReason::OutsideRange { value: bits, lower, upper })
                {
                    m.define(op, poison)?;
                }
            }
            ("noundef", _, poison @ Scalar::Poison(_)) => return m.indefinite(poison, "a `noundef` result"),
            ("range", [_, _], _) | ("noundef", ..) => {}
            _ => return unsupported(format!("the attribute `llvm.{name}`")),
        }
    }
    Ok(())
}
