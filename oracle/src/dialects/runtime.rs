//! The functions without a body that programs call: libc's allocator, libm, and the library of MLIR's runner.

use super::apfloat::{self, APFLOAT_PREFIX};
use super::asynchronous::lowered::{self, ASYNC_RUNTIME_PREFIX};
use super::builtin::descriptor_type;
use super::gpu;
use super::math::Function;
use crate::machine::Machine;
use crate::memory::{HEAP_ALIGNMENT, Pointer, Storage};
use crate::operands::as_scalar;
use crate::stop::{Result, undefined, unsupported};
use crate::{Scalar, Undefined, Value};
use plumb_ir::{FloatKind, Op, Signedness, Type};

/// Before the name of a function that takes each memref as the address of its descriptor.
pub(super) const C_INTERFACE: &str = "_mlir_ciface_";

const MEMORY: [&str; 5] = ["malloc", "aligned_alloc", "free", "abort", "memrefCopy"];
const TEXT: [&str; 6] = ["printNewline", "printOpen", "printClose", "printComma", "printString", "puts"];

/// Whether the oracle knows what the function of this name does. It can then do no more than compute, allocate and print.
pub fn is_provided(name: &str) -> bool {
    MEMORY.contains(&name)
        || TEXT.contains(&name)
        || printed_type(name).is_some()
        || printed_memref(name).is_some()
        || Function::in_libm(name).is_some()
        || name.starts_with(APFLOAT_PREFIX)
        || name.starts_with(ASYNC_RUNTIME_PREFIX)
        || name.starts_with(gpu::runtime::PREFIX)
}

pub(crate) fn call_external(m: &mut Machine, function: &Op, arguments: &[Value]) -> Result<Vec<Value>> {
    let name = function.symbol_name().unwrap_or_default();
    if let Some((function, kind)) = Function::in_libm(name) {
        return Ok(vec![function.call(m, kind, arguments)?.into()]);
    }
    if let Some(name) = name.strip_prefix(APFLOAT_PREFIX) {
        return Ok(vec![apfloat::call(name, arguments)?.into()]);
    }
    if let Some(name) = name.strip_prefix(ASYNC_RUNTIME_PREFIX) {
        return lowered::call(m, function, name, arguments);
    }
    if let Some(name) = name.strip_prefix(gpu::runtime::PREFIX) {
        return gpu::runtime::call(m, function, name, arguments);
    }
    let size = |m: &Machine, value| m.bits_of(value, "the size").map(|bits| bits as u64);
    let mut allocate = |bytes, alignment: u64| {
        let pointer = m.allocate(function, size(m, bytes)?, alignment.max(HEAP_ALIGNMENT), Storage::Heap)?;
        Ok(vec![Scalar::Pointer(pointer).into()])
    };
    match (name, arguments) {
        ("malloc", [bytes]) => return allocate(bytes, 1),
        ("aligned_alloc", [Value::Scalar(Scalar::Bits(alignment)), bytes]) if alignment.is_power_of_two() => {
            return allocate(bytes, *alignment as u64);
        }
        ("free", [pointer]) => match m.pointer_of(pointer)? {
            Pointer::NULL => {}
            pointer => m.state.memory.free(pointer)?,
        },
        ("__ockl_get_local_size" | "__ockl_get_num_groups", [dim]) => {
            return gpu::rocdl::size_of_grid(m, name.ends_with("groups"), dim);
        }
        ("abort", []) => return undefined(Undefined::Abort),
        ("memrefCopy", [element_size, from, to]) => {
            let element_size = size(m, element_size)?;
            let unranked = descriptor_type(None);
            let mut view = |pointer| {
                let descriptor = m.state.memory.load(m.pointer_of(pointer)?, &unranked)?;
                m.unranked_view(&descriptor)
            };
            let (from, to) = (view(from)?, view(to)?);
            m.copy_view(&from, &to, element_size)?;
        }
        (_, [] | [_]) if TEXT.contains(&name) => {}
        (_, [number]) if printed_type(name).is_some() => {
            if let Some(ty) = printed_type(name) {
                m.print(as_scalar(number)?, &ty)?;
            }
        }
        _ => match printed_memref(name) {
            Some((rank, element)) => print_memref(m, arguments, rank, &element, name.starts_with(C_INTERFACE))?,
            None => return unsupported(format!("@{name}, which has no body")),
        },
    }
    Ok(Vec::new())
}

fn printed_type(function: &str) -> Option<Type> {
    Some(match function {
        "printI64" => Type::I64,
        "printU64" => Type::Int(64, Signedness::Unsigned),
        "printF16" => Type::Float(FloatKind::F16),
        "printBF16" => Type::Float(FloatKind::BF16),
        "printF32" => Type::Float(FloatKind::F32),
        "printF64" => Type::Float(FloatKind::F64),
        _ => return None,
    })
}

/// The rank and the element type in a name such as `printMemrefI32` or `printMemref2dF32`.
fn printed_memref(function: &str) -> Option<(Option<usize>, Type)> {
    let suffix = function.strip_prefix(C_INTERFACE).unwrap_or(function).strip_prefix("printMemref")?;
    let ranked =
        suffix.split_once('d').and_then(|(rank, element)| Some((Some(rank.parse::<u8>().ok()?.into()), element)));
    let (rank, element) = ranked.unwrap_or((None, suffix));
    let element = match element {
        "I8" => Type::int(8),
        "I16" => Type::int(16),
        "I32" => Type::I32,
        "Ind" => Type::Int(64, Signedness::Unsigned),
        other => printed_type(&format!("print{other}"))?,
    };
    Some((rank, element))
}

/// Only the elements are observed. The runner also prints the address and the layout, which passes may change.
fn print_memref(
    m: &mut Machine,
    mut arguments: &[Value],
    rank: Option<usize>,
    element: &Type,
    by_pointer: bool,
) -> Result<()> {
    let contents = match m.shaped_argument(&mut arguments, rank, by_pointer)? {
        Value::MemRef(view) => m.read_all(&view, element)?.elements,
        Value::Array(tensor) => tensor.elements.clone(),
        other => return m.indefinite(as_scalar(&other)?, "the output"),
    };
    contents.iter().try_for_each(|scalar| m.print(scalar, element))
}
