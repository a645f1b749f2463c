//! The attributes of the arguments of an `llvm.func` and of its calls.

use crate::aliasing::ArgumentPromise;
use crate::layout::extent;
use crate::machine::Machine;
use crate::memory::{Pointer, Storage, ensure_aligned};
use crate::stop::{Result, unsupported};
use crate::{PoisonReason, Scalar, Value};
use plumb_ir::{Attr, Dict, Op, Type};

const CHECKED_AT_CALLS: [&str; 4] = ["llvm.align", "llvm.byval", "llvm.nonnull", "llvm.noundef"];
const CHECKED_IN_FUNCTIONS: [&str; 2] = ["llvm.noalias", "llvm.readonly"];

/// Whether an attribute of one of the op's arguments is checked here.
pub(in crate::dialects) fn is_checked(op: &Op, name: &str) -> bool {
    let is_kernel = || op.attributes.entries().iter().any(|(name, _)| name.ends_with(".kernel"));
    match &*op.name {
        "llvm.call" => CHECKED_AT_CALLS.contains(&name),
        "llvm.intr.memcpy" | "llvm.intr.memmove" | "llvm.intr.memset" => name == "llvm.align",
        "llvm.func" if op.defines_function() && !is_kernel() => {
            CHECKED_AT_CALLS.contains(&name) || CHECKED_IN_FUNCTIONS.contains(&name)
        }
        _ => false,
    }
}

/// Each argument that has some of LLVM's attributes, by its position.
fn attributed(op: &Op) -> impl Iterator<Item = (usize, &Dict)> {
    let all = op.attr("arg_attrs").and_then(Attr::as_array).unwrap_or_default();
    all.iter().enumerate().filter_map(|(position, attrs)| match attrs {
        Attr::Dict(attrs) if attrs.entries().iter().any(|(name, _)| name.starts_with("llvm.")) => {
            Some((position, attrs))
        }
        _ => None,
    })
}

pub(crate) fn has_attributed_arguments(function: &Op) -> bool {
    attributed(function).next().is_some()
}

fn alignment(attrs: &Dict) -> Option<u64> {
    attrs.get("llvm.align")?.as_i64().map(|bytes| bytes.max(1) as u64)
}

/// For an intrinsic that accesses memory through each of its pointers.
pub(super) fn ensure_aligned_as_promised(m: &mut Machine, intrinsic: &Op) -> Result<()> {
    for (position, attrs) in attributed(intrinsic) {
        let Some(&operand) = intrinsic.operands.get(position) else { return unsupported("these argument attributes") };
        if let Some(bytes) = alignment(attrs) {
            ensure_aligned(m.pointer(operand)?, bytes)?;
        }
    }
    Ok(())
}

/// A pointer that breaks `nonnull` or `align` is poison. With `noundef`, poison is undefined.
fn checked(m: &mut Machine, op: &Op, attrs: &Dict, argument: Value) -> Result<Value> {
    let is_broken = |pointer: Pointer| {
        (attrs.get("llvm.nonnull").is_some() && pointer.address == 0)
            || (attrs.get("llvm.byval").is_none() && !pointer.address.is_multiple_of(alignment(attrs).unwrap_or(1)))
    };
    let argument = match argument {
        Value::Scalar(Scalar::Pointer(pointer)) if is_broken(pointer) => {
            m.poison(op, PoisonReason::BrokenArgumentPromise).into()
        }
        other => other,
    };
    if attrs.get("llvm.noundef").is_some() {
        ensure_no_poison(m, &argument)?;
    }
    Ok(argument)
}

fn ensure_no_poison(m: &Machine, value: &Value) -> Result<()> {
    match value {
        &Value::Scalar(poison @ Scalar::Poison(_)) => m.indefinite(poison, "a `noundef` argument"),
        Value::Array(vector) => vector.elements.iter().try_for_each(|lane| ensure_no_poison(m, &lane.into())),
        Value::Aggregate(parts) => parts.iter().try_for_each(|part| ensure_no_poison(m, part)),
        _ => Ok(()),
    }
}

/// Holds a call to the attributes of its own. The copy for `byval` is left to the callee, which must have it too.
pub(super) fn check_call(m: &mut Machine, call: &Op, callee: Option<&Op>) -> Result<()> {
    let operands = &call.operands[usize::from(call.attr("callee").is_none()).min(call.operands.len())..];
    for (position, attrs) in attributed(call) {
        let declared = callee.and_then(|callee| attributed(callee).find(|own| own.0 == position));
        let copied = attrs.get("llvm.byval");
        if copied.is_some() && copied != declared.and_then(|(_, own)| own.get("llvm.byval")) {
            return unsupported("`llvm.byval` on a call whose callee has no such argument");
        }
        let Some(&operand) = operands.get(position) else { return unsupported("these argument attributes") };
        let argument = m.value(operand)?.clone();
        if matches!(checked(m, call, attrs, argument.clone())?, Value::Scalar(Scalar::Poison(_)))
            && !matches!(argument, Value::Scalar(Scalar::Poison(_)))
        {
            return unsupported("an argument that an attribute of the call makes poison");
        }
    }
    Ok(())
}

/// MLIR's default data layout aligns those to 4 bytes, and the host to more.
fn has_wide_integer(ty: &Type) -> bool {
    match ty {
        Type::Struct(fields) => fields.iter().any(has_wide_integer),
        Type::Array(_, element) => has_wide_integer(element),
        _ => matches!(ty, Type::Int(33.., _)),
    }
}

/// The callee gets a copy of its own, which lasts as long as the call.
fn copy_by_value(m: &mut Machine, function: &Op, attrs: &Dict, ty: &Type, argument: &Value) -> Result<Value> {
    let is_settled = ty.width().is_some() && alignment(attrs).is_some();
    if has_wide_integer(ty) && !is_settled && m.module.root().attr("dlti.dl_spec").is_none() {
        return unsupported(format!("`llvm.byval` of {ty} in a module with no data layout"));
    }
    let extent = extent(ty)?;
    let original = m.pointer_of(argument)?;
    let copy = m.allocate(function, extent.stride(), alignment(attrs).unwrap_or(extent.align), Storage::Stack)?;
    m.state.memory.copy(original, copy, extent.stride())?;
    Ok(Scalar::Pointer(copy).into())
}

impl Machine<'_> {
    /// Runs a call of a function that [`has_attributed_arguments`], and holds it to those attributes.
    pub fn with_attributed_arguments<T>(
        &mut self,
        function: &Op,
        mut arguments: Vec<Value>,
        call: impl FnOnce(&mut Self, Vec<Value>) -> Result<T>,
    ) -> Result<T> {
        if self.state.simt.thread.is_some() || attributed(function).any(|(position, _)| position >= arguments.len()) {
            return unsupported("the attributes of these arguments");
        }
        self.allocation_scope(|m| {
            // The copies are made before the call, so its promises do not bind them.
            for (position, attrs) in attributed(function) {
                arguments[position] = checked(m, function, attrs, arguments[position].clone())?;
                if let Some(ty) = attrs.get("llvm.byval").and_then(Attr::as_type) {
                    arguments[position] = copy_by_value(m, function, attrs, ty, &arguments[position])?;
                }
            }
            let outer = m.state.memory.aliasing.promised_arguments();
            let promises = [("llvm.noalias", ArgumentPromise::NoAlias), ("llvm.readonly", ArgumentPromise::ReadOnly)];
            for (position, attrs) in attributed(function) {
                let Value::Scalar(Scalar::Pointer(pointer)) = &mut arguments[position] else { continue };
                for (_, promise) in promises.into_iter().filter(|(name, _)| attrs.get(name).is_some()) {
                    *pointer = m.state.memory.aliasing.promise(*pointer, promise);
                }
            }
            let result = call(m, arguments);
            m.state.memory.aliasing.keep_arguments(outer);
            result
        })
    }
}
