//! The functions without a body that programs call: libc's allocator, and the library of MLIR's runner.

use crate::machine::Machine;
use crate::memory::{HEAP_ALIGNMENT, Pointer, Storage};
use crate::operands::as_scalar;
use crate::stop::{Result, undefined, unsupported};
use crate::{Scalar, Value};
use plumb_ir::{FloatKind, Op, Signedness, Type};

pub(crate) fn call_external(m: &mut Machine, function: &Op, arguments: &[Value]) -> Result<Vec<Value>> {
    let name = function.symbol_name().unwrap_or_default();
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
        ("abort", []) => return undefined("aborts"),
        ("memrefCopy", [element_size, from, to]) => {
            let (element_size, unranked) = (size(m, element_size)?, Type::Struct([Type::I64, Type::Pointer].into()));
            let mut view = |pointer| {
                let descriptor = m.state.memory.load(m.pointer_of(pointer)?, &unranked)?;
                m.unranked_view(&descriptor)
            };
            let (from, to) = (view(from)?, view(to)?);
            m.copy_view(&from, &to, element_size)?;
        }
        ("printNewline" | "printOpen" | "printClose" | "printComma", []) | ("printString" | "puts", [_]) => {}
        (_, [number]) if printed_type(name).is_some() => {
            printed_type(name).iter().try_for_each(|ty| m.print(as_scalar(number)?, ty))?;
        }
        _ => return unsupported(format!("@{name}, which has no body")),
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
