//! How the arguments of a launch reach a SPIR-V kernel: as its parameters, or else each as the buffer of its number.

use crate::layout::extent;
use crate::machine::Machine;
use crate::memory::Storage;
use crate::operands::attr;
use crate::simt::Parameter;
use crate::stop::{Result, undefined, unsupported};
use crate::{Grid, Scalar, Undefined, Value};
use plumb_ir::{Attr, Op, Type, ValueId};

/// Sets the bindings, and gives what the kernel gets for each operand.
pub(in crate::dialects) fn bind(
    m: &mut Machine,
    launch: &Op,
    module: &Op,
    kernel: &Op,
    grid: Grid,
    operands: &[ValueId],
) -> Result<Vec<Parameter>> {
    let declarations = || module.blocks().flat_map(|block| &block.ops);
    if module.keyword("addressing_model") != Some("Logical") || module.keyword("memory_model") == Some("OpenCL") {
        return unsupported("SPIR-V for anything but Vulkan");
    }
    let is_local_size = |op: &&Op| {
        op.keyword("execution_mode") == Some("LocalSize")
            && op.attr("fn").and_then(Attr::as_str) == kernel.symbol_name()
    };
    let sizes = declarations().filter(is_local_size).filter_map(|mode| mode.attr("values")?.as_array()).flatten();
    if sizes.zip(grid.threads).any(|(claimed, actual)| claimed.as_i64() != Some(actual.into())) {
        return undefined(Undefined::FalseLocalSize { threads: grid.threads });
    }
    let parameters = kernel.blocks().next().map_or(&[][..], |entry| &entry.arguments);
    let mut given = Vec::new();
    for (position, &operand) in operands.iter().enumerate() {
        let name = format!("{}_arg_{position}", kernel.symbol_name().unwrap_or_default());
        let declared = match (parameters.get(position), module.symbol(&name)) {
            (Some(&parameter), _) => Some(m.type_of(parameter)),
            (None, Some(variable)) => Some(attr(variable, "type", Attr::as_type)?),
            (None, None) => None,
        };
        let ty = m.type_of(operand);
        let value = m.value(operand)?.clone();
        let size = |ty: &Type| extent(ty.element()).map(|extent| extent.stored);
        let grain = declared
            .map(|declared| if declared.width().is_some() { size(declared) } else { Ok(m.pointee(declared)?.grain()) });
        match (grain.transpose()?.zip(size(ty).ok()), &value, ty.element()) {
            (Some((grain, own)), ..) if grain == own => {}
            (None, ..) => {}
            // Narrow integers stay where they are, several to a word. The conversion gives no rule for other types.
            (Some((word, own)), Value::MemRef(view), Type::Int(8 | 16, _)) if own < word => {
                m.state.memory.fill_words(view.aligned, word);
            }
            _ => return unsupported(format!("{} where the target emulates it with another type", ty.element())),
        }
        given.push(match value {
            Value::MemRef(view) => (Scalar::Pointer(view.aligned).into(), Type::PTR),
            _ if !parameters.is_empty() => (value, ty.clone()),
            _ => {
                let buffer = m.allocate(launch, extent(ty)?.stored, 16, Storage::Global)?;
                m.state.memory.store(buffer, ty, &value)?;
                (Scalar::Pointer(buffer).into(), Type::PTR)
            }
        });
    }
    m.state.simt.bindings = given
        .iter()
        .filter_map(|given| if let Value::Scalar(Scalar::Pointer(buffer)) = given.0 { Some(buffer) } else { None })
        .collect();
    Ok(given)
}
