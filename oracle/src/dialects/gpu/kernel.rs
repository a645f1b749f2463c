//! Calling a kernel, in whichever dialect the passes have left it.

use super::launch::run_body;
use crate::dialects::action;
use crate::dialects::builtin::regroup;
use crate::dialects::spirv::interface;
use crate::effects::has_memory_effects;
use crate::machine::{Machine, at};
use crate::simt::Parameter;
use crate::stop::{Result, undefined, unsupported};
use crate::{Grid, Int, Scalar, Undefined, Value, data_layout};
use plumb_ir::{Attr, Op, Type, ValueId};

/// The attributes that say which sizes a block has, and the grid.
const BLOCK_SIZES: [&str; 5] =
    ["known_block_size", "gpu.known_block_size", "nvvm.reqntid", "rocdl.reqd_work_group_size", "spirv.entry_point_abi"];
const GRID_SIZES: [&str; 2] = ["known_grid_size", "gpu.known_grid_size"];

/// `convert-gpu-to-spirv` leaves a GPU module as it is, and puts one with this before its name beside it or into it.
const SPIRV_PREFIX: &str = "__spv__";

pub(super) fn launch(m: &mut Machine, op: &Op, names: [&str; 2], grid: Grid, operands: &[ValueId]) -> Result<()> {
    let [module_name, kernel_name] = names;
    let source = m.symbol(module_name)?;
    let converted = format!("{SPIRV_PREFIX}{module_name}");
    let module = m.symbol(&converted).ok().or_else(|| source.symbol(&converted)).unwrap_or(source);
    let Some(kernel) = module.symbol(kernel_name).filter(|kernel| kernel.defines_function()) else {
        return unsupported(format!("a kernel in `{}`", module.name));
    };
    at(kernel, action(module).and(action(kernel)).and_then(|_| ensure_sizes(kernel, grid)))?;
    data_layout::ensure_modelled(source, m.state.simt.gpu.has_narrow_index)?;
    at(kernel, ensure_subgroup_size(m, module, kernel))?;
    if has_memory_effects(kernel) {
        return at(kernel, unsupported("the memory effects of a kernel"));
    }
    let parameters: Vec<&Type> =
        kernel.blocks().take(1).flat_map(|entry| &entry.arguments).map(|&id| m.type_of(id)).collect();
    let lowered = match &*kernel.name {
        "gpu.func" => None,
        "llvm.func" => Some(unpacked(m, operands, &parameters)?),
        _ if source.symbol(kernel_name).is_some_and(|own| own.attr("arg_attrs").is_some()) => {
            return unsupported("bindings that a kernel chooses itself");
        }
        _ => Some(interface::bind(m, op, module, kernel, grid, operands)?),
    };
    let arguments = match &lowered {
        Some(lowered) => lowered.iter().take(parameters.len()).map(|parameter| parameter.0.clone()).collect(),
        None => m.values(operands)?,
    };
    m.device_module = Some(module);
    let run = |m: &mut Machine| m.run_grid(grid, |m| run_body(m, kernel, Vec::<Value>::clone(&arguments)));
    match lowered {
        Some(parameters) => m.recorded(names, grid, &parameters, run),
        None => run(m),
    }?;
    m.device_module = None;
    Ok(())
}

/// A function that a kernel calls may know the sizes of the launch too.
pub(crate) fn ensure_callable(m: &Machine, function: &Op) -> Result<()> {
    m.state.simt.thread.as_ref().map_or(Ok(()), |thread| ensure_sizes(function, thread.grid))
}

/// A SPIR-V kernel may ask for a size of subgroup, in its ABI or, once that is lowered, in an execution mode.
fn ensure_subgroup_size(m: &Machine, module: &Op, kernel: &Op) -> Result<()> {
    let abi = kernel.attr("spirv.entry_point_abi").into_iter().flat_map(Attr::keywords);
    let in_abi = abi.skip_while(|&word| word != "subgroup_size").nth(2).and_then(|size| size.parse().ok());
    let is_mode = |op: &&Op| {
        op.keyword("execution_mode") == Some("SubgroupSize")
            && op.attr("fn").and_then(Attr::as_str) == kernel.symbol_name()
    };
    let mode = module.blocks().flat_map(|block| &block.ops).find(is_mode);
    match in_abi.or_else(|| mode?.attr("values")?.integers()?.pop()) {
        Some(size) if size != i64::from(m.state.simt.gpu.subgroup_size) => {
            unsupported("a kernel that asks for another size of subgroup than its target has")
        }
        _ => Ok(()),
    }
}

/// It is undefined to launch a kernel with other sizes than those that it knows.
fn ensure_sizes(kernel: &Op, grid: Grid) -> Result<()> {
    let claims =
        BLOCK_SIZES.map(|name| (name, grid.threads)).into_iter().chain(GRID_SIZES.map(|name| (name, grid.blocks)));
    let sizes = |name| kernel.attr(name).map(|attr| attr.as_ints().map_or_else(|| attr.numbers(), <[_]>::to_vec));
    for (name, actual) in claims {
        let Some(claimed) = sizes(name) else { continue };
        if claimed.iter().zip(actual).any(|(&claimed, actual)| claimed != actual.into()) {
            return undefined(Undefined::FalseKnownSize { sizes: actual, attribute: name });
        }
    }
    let threads = grid.threads_per_block();
    let most = kernel.attr("rocdl.max_flat_work_group_size").and_then(Attr::as_i64).map(|most| 1..=most as usize);
    // It is a string such as "1,256".
    let range = kernel.attr("rocdl.flat_work_group_size").and_then(|range| {
        let (least, most) = range.as_str()?.split_once(',')?;
        Some(least.trim().parse().ok()?..=most.trim().parse().ok()?)
    });
    for (attribute, allowed) in [("rocdl.max_flat_work_group_size", most), ("rocdl.flat_work_group_size", range)] {
        if threads > 0 && allowed.is_some_and(|allowed| !allowed.contains(&threads)) {
            return undefined(Undefined::FalseWorkgroupSize { threads, attribute });
        }
    }
    match sizes("nvvm.maxntid").map(|most| most.into_iter().fold(1, i64::saturating_mul)) {
        Some(most) if threads as i64 > most => undefined(Undefined::TooManyThreads),
        _ => Ok(()),
    }
}

/// A memref becomes the fields of its descriptor, or in the bare convention its aligned pointer.
fn unpacked(m: &Machine, operands: &[ValueId], types: &[&Type]) -> Result<Vec<Parameter>> {
    let is_bare = operands.len() == types.len();
    let mut values = Vec::new();
    for &operand in operands {
        let pointer = |pointer| (Scalar::Pointer(pointer).into(), Type::PTR);
        match m.value(operand)? {
            Value::MemRef(view) if is_bare => values.push(pointer(view.aligned)),
            Value::MemRef(view) => {
                values.extend([view.allocated, view.aligned].map(pointer));
                let numbers = [&view.offset].into_iter().chain(&view.sizes).chain(&view.strides);
                values.extend(numbers.map(|&number| (Scalar::index(number).into(), Type::Index)));
            }
            other => values.push((other.clone(), m.type_of(operand).clone())),
        }
    }
    if values.len() != types.len() {
        return unsupported("this way of passing arguments to a kernel");
    }
    let fitted = |((value, from), &to): (Parameter, &&Type)| {
        let value = match (value, to) {
            (Value::Scalar(Scalar::Bits(bits)), &Type::Int(width, _)) if from == Type::Index => {
                Scalar::from(Int::new(bits, width)).into()
            }
            (Value::Array(vector), Type::Array(..)) => regroup(to, &mut vector.elements.iter())?,
            (value, _) => value,
        };
        Ok((value, to.clone()))
    };
    values.into_iter().zip(types).map(fitted).collect()
}
