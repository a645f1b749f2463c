//! Calls of functions that have no body and are not part of the runtime.
//!
//! Such a call is an event that the program observes. It stands for one callee among those that a compiler must allow
//! for: one that reads its arguments, overwrites its buffers, and returns small numbers.

use super::builtin::descriptor;
use super::memref::allocation::new_buffer;
use super::runtime::{C_INTERFACE, is_provided};
use crate::effects::has_memory_effects;
use crate::machine::{Machine, at};
use crate::memory::Storage;
use crate::operands::as_scalar;
use crate::stop::{Result, unsupported};
use crate::{Array, Call, Int, Scalar, Value};
use plumb_ir::{DYNAMIC, FunctionType, Op, Type};

/// The size of each dynamic dimension of a result.
const DYNAMIC_SIZE: i64 = 4;

/// The callee's name and signature in the source, if the call is such an event.
pub(super) fn callee<'n>(m: &Machine, call: &Op, name: &'n str) -> Option<(&'n str, FunctionType)> {
    let is_declared = |function: &&Op| function.blocks().next().is_none();
    if !is_declared(&m.symbol(name).ok()?) || m.state.simt.thread.is_some() {
        return None;
    }
    // A function of the program's own may have the name of one of libm.
    let has_other_types =
        |(_, kind)| call.operands.iter().chain(&call.results).any(|&value| *m.type_of(value) != Type::Float(kind));
    if is_provided(name) && !super::math::Function::in_libm(name).is_some_and(has_other_types) {
        return None;
    }
    let names = [Some(name), name.strip_prefix(C_INTERFACE)];
    let (name, declared) = names.into_iter().flatten().find_map(|name| Some((name, m.source.symbol(name)?)))?;
    let types = |values: &[_]| values.iter().map(|&value| m.type_of(value).clone()).collect();
    if !is_declared(&declared) {
        return None;
    }
    match declared.signature() {
        Some(signature) => Some((name, signature.clone())),
        None => Some((name, FunctionType { inputs: types(&call.operands), results: types(&call.results) })),
    }
}

/// Records the call, whatever form the passes have given its arguments, and makes up its results.
pub(super) fn call(
    m: &mut Machine,
    op: &Op,
    (name, signature): (&str, FunctionType),
    mut rest: &[Value],
    by_pointer: bool,
) -> Result<Vec<Value>> {
    if let Some(declared) = m.source.symbol(name) {
        at(declared, super::action(declared))?;
        if has_memory_effects(declared) {
            return unsupported(format!("the memory effects of @{name}, which has no body"));
        }
    }
    let number = m.state.calls.len();
    let mut arguments = Vec::new();
    let mut buffers = Vec::new();
    for ty in &signature.inputs {
        let value = match ty {
            Type::Tensor(_) | Type::MemRef(_) => {
                m.shaped_argument(&mut rest, ty.shape().map(<[_]>::len), by_pointer)?
            }
            _ => match rest.split_off_first().filter(|_| ty.element().width().is_some()) {
                Some(value) => value.clone(),
                None => return unsupported(format!("passing {ty} to @{name}, which has no body")),
            },
        };
        if ty.shaped().is_some() && as_scalar(&value).is_ok() {
            return unsupported("passing a value whose shape is poison");
        }
        arguments.push(m.datum(&value, ty)?);
        if let (Value::MemRef(view), Type::MemRef(_)) = (value, ty) {
            buffers.push((view, ty.element()));
        }
    }
    if !rest.is_empty() {
        return unsupported(format!("this way of calling @{name}, which has no body"));
    }
    for (view, element) in buffers {
        let is_writable = m.state.memory.allocation(view.aligned).is_some_and(|own| own.storage != Storage::Constant);
        if is_writable && !view.aliases_itself()? && !m.buffers_may_be_tensors() {
            let contents = made_up(m, view.sizes.clone(), element, number)?;
            m.write_all(&view, element, &contents)?;
        }
    }
    m.state.memory.races.tasks.record_output()?;
    m.state.calls.push(Call { callee: name.into(), printed_before: m.state.printed.len(), arguments });
    m.spend(8)?;
    results(m, op, &signature.results, number)
}

fn made_up(m: &mut Machine, shape: Vec<i64>, element: &Type, start: usize) -> Result<Array> {
    let scalar = |position: usize| match (element, element.width(), (start + position + 1) % DYNAMIC_SIZE as usize) {
        (Type::Float(kind), _, small) => Ok(Scalar::Bits(kind.encode(small as f64 + 0.5))),
        (_, Some(width @ 1..=128), small) => Ok(Int::new(small as u128, width).into()),
        _ => unsupported(format!("a result of the type {element} from a function with no body")),
    };
    Ok(Array { elements: (0..m.reserve(&shape)?).map(scalar).collect::<Result<_>>()?, shape })
}

/// The results that the source declares, in the form that this call takes them in.
fn results(m: &mut Machine, op: &Op, declared: &[Type], number: usize) -> Result<Vec<Value>> {
    let mut taken: Vec<&Type> = op.results.iter().map(|&result| m.type_of(result)).collect();
    let is_packed = declared.len() > 1 && taken.len() == 1;
    if let (true, Some(Type::Struct(fields))) = (is_packed, taken.first()) {
        taken = fields.iter().collect();
    }
    if taken.len() != declared.len() {
        return unsupported("this way of returning from a function with no body");
    }
    let mut results = Vec::new();
    for (position, (ty, taken)) in declared.iter().zip(taken).enumerate() {
        let sizes =
            ty.shape().unwrap_or_default().iter().map(|&size| if size == DYNAMIC { DYNAMIC_SIZE } else { size });
        let contents = made_up(m, sizes.collect(), ty.element(), number + position)?;
        results.push(match (ty, taken) {
            (Type::MemRef(_), Type::MemRef(_) | Type::Struct(_)) if ty.shape().is_some() => {
                let view = new_buffer(m, op, ty, contents.shape.clone(), &[], Storage::Heap)?;
                m.write_all(&view, ty.element(), &contents)?;
                if let Type::Struct(_) = taken { descriptor(&view) } else { view.into() }
            }
            (Type::Tensor(_) | Type::Vector(_), _) if ty == taken && ty.shape().is_some() => contents.into(),
            _ if ty.width().is_some() => contents.elements.at(0).into(),
            _ => return unsupported(format!("a result of the type {taken} from a function with no body")),
        });
    }
    Ok(if is_packed { vec![Value::Aggregate(results.into())] } else { results })
}

impl Machine<'_> {
    /// Takes a tensor or a memref off the front of a call's arguments, of which lowering makes several.
    ///
    /// With `by_pointer`, the callee has MLIR's C interface, and takes the address of a descriptor.
    pub fn shaped_argument(&mut self, rest: &mut &[Value], rank: Option<usize>, by_pointer: bool) -> Result<Value> {
        let is_lowered =
            !matches!(rest.first(), Some(Value::Array(_) | Value::MemRef(_) | Value::Scalar(Scalar::Poison(_))));
        // A descriptor is a rank and a pointer, or two pointers, an offset, and a size and a stride for each dimension.
        let count = if is_lowered && !by_pointer { rank.map_or(2, |rank| 3 + 2 * rank) } else { 1 };
        let Some(fields) = rest.split_off(..count) else { return unsupported("this way of passing a memref") };
        let packed = match (fields, rank) {
            ([value], _) if !is_lowered => return Ok(value.clone()),
            ([pointer], _) => {
                let ty = super::builtin::descriptor_type(rank.map(|rank| rank as u64));
                self.state.memory.load(self.pointer_of(pointer)?, &ty)?
            }
            (_, None) => Value::Aggregate(fields.into()),
            (_, Some(rank)) => {
                let arrays =
                    [&fields[3..][..rank], &fields[3 + rank..]].map(|numbers| Value::Aggregate(numbers.into()));
                Value::Aggregate(fields[..3].iter().cloned().chain(arrays).collect())
            }
        };
        Ok(if rank.is_some() { self.described_view(&packed)? } else { self.unranked_view(&packed)? }.into())
    }

    /// Whether bufferization may make a buffer of the source the very memory of a tensor, which must then not change.
    fn buffers_may_be_tensors(&mut self) -> bool {
        let mixes = || self.source.has(|op| op.name.starts_with("bufferization.to_"));
        *self.state.mixes_buffers_and_tensors.get_or_insert_with(mixes)
    }
}
