//! Reading an op's operands, types and attributes, with the checks that every use of them needs.

use crate::machine::Machine;
use crate::memory::{MAX_LIVE_BYTES, Pointer};
use crate::stop::{Cause, Limit, Result, stop, unsupported};
use crate::value::element_count;
use crate::{Array, Elements, Int, Scalar, Value, View};
use plumb_ir::{Attr, DYNAMIC, FloatKind, Op, Type, ValueId};
use std::rc::Rc;

/// For a tensor that is only ever held as [`Elements`].
const MAX_PACKED_ELEMENTS: u64 = 1 << 26;
/// For an op that lists the elements, their positions or what is observed of them, at up to 48 bytes each.
const MAX_ELEMENTS: u64 = 1 << 22;
/// A value with fewer elements is charged for in steps alone.
const MANY_ELEMENTS: u64 = 1 << 14;

impl<'m> Machine<'m> {
    pub fn value(&self, id: ValueId) -> Result<&Value> {
        self.state.values[id.index()].as_ref().map_or_else(|| unsupported("a use before its definition"), Ok)
    }

    pub fn values(&self, ids: &[ValueId]) -> Result<Vec<Value>> {
        ids.iter().map(|&id| self.value(id).cloned()).collect()
    }

    pub fn type_of(&self, id: ValueId) -> &'m Type {
        self.module.type_of(id)
    }

    pub fn result_type(&self, op: &Op) -> Result<&'m Type> {
        op.results.first().map_or_else(|| unsupported("this op without a result"), |&id| Ok(self.type_of(id)))
    }

    pub fn scalar(&self, id: ValueId) -> Result<Scalar> {
        as_scalar(self.value(id)?)
    }

    /// Stops for a scalar that has no definite value where `role` needs one.
    pub fn indefinite<T>(&self, scalar: Scalar, role: &'static str) -> Result<T> {
        match scalar {
            Scalar::Poison(id) => stop(Cause::Poisoned { role, poison: self.state.poisons[id.0 as usize].clone() }),
            _ => unsupported(format!("an unspecified value as {role}")),
        }
    }

    /// If one of these operands is poison, makes every result of `op` so, and says that it did.
    ///
    /// It is for operands of which no value makes the op undefined, so that poison does not either.
    pub fn passes_on_poison(&mut self, op: &Op, operands: &[ValueId]) -> Result<bool> {
        for &operand in operands {
            if let &Value::Scalar(poison @ Scalar::Poison(_)) = self.value(operand)? {
                let results = op.results.iter().map(|&result| self.uniform(self.type_of(result), &|_| poison));
                let results = results.collect::<Result<_>>()?;
                self.bind(&op.results, results)?;
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn bits_of(&self, value: &Value, role: &'static str) -> Result<u128> {
        match as_scalar(value)? {
            Scalar::Bits(bits) => Ok(bits),
            other => self.indefinite(other, role),
        }
    }

    pub fn int(&self, id: ValueId, role: &'static str) -> Result<Int> {
        Ok(Int::new(self.bits_of(self.value(id)?, role)?, int_width(self.type_of(id))?))
    }

    pub fn condition(&self, id: ValueId) -> Result<bool> {
        Ok(self.bits_of(self.value(id)?, "the condition")? != 0)
    }

    pub fn index(&self, id: ValueId, role: &'static str) -> Result<i64> {
        Ok(self.int(id, role)?.signed() as i64)
    }

    pub fn indices(&self, ids: &[ValueId], role: &'static str) -> Result<Vec<i64>> {
        ids.iter().map(|&id| self.index(id, role)).collect()
    }

    /// Replaces each dynamic entry by the next operand.
    pub fn mixed(&self, statics: &[i64], dynamic: &[ValueId], role: &'static str) -> Result<Vec<i64>> {
        let mut dynamic = dynamic.iter();
        let mut entries = statics.to_vec();
        for entry in entries.iter_mut().filter(|entry| **entry == DYNAMIC) {
            let Some(&id) = dynamic.next() else { return unsupported("a dynamic entry with no operand") };
            *entry = self.index(id, role)?;
        }
        Ok(entries)
    }

    pub fn pointer_of(&self, value: &Value) -> Result<Pointer> {
        match as_scalar(value)? {
            Scalar::Pointer(pointer) => Ok(pointer),
            other => self.indefinite(other, "the address"),
        }
    }

    pub fn pointer(&self, id: ValueId) -> Result<Pointer> {
        self.pointer_of(self.value(id)?)
    }

    pub fn view(&self, id: ValueId) -> Result<Rc<View>> {
        match self.value(id)? {
            Value::MemRef(view) => Ok(view.clone()),
            other => self.indefinite(as_scalar(other)?, "the memref"),
        }
    }

    pub fn array(&self, id: ValueId) -> Result<Rc<Array>> {
        match self.value(id)? {
            Value::Array(array) => Ok(array.clone()),
            _ => unsupported("a tensor whose shape is poison"),
        }
    }

    /// Charges for an op that works on each element of a shape, and gives their number.
    pub fn reserve(&mut self, shape: &[i64]) -> Result<usize> {
        self.charge(shape, MAX_ELEMENTS, |count| count / 2)
    }

    /// The same for one that goes through them one at a time, and so can take far more.
    pub fn reserve_packed(&mut self, shape: &[i64]) -> Result<usize> {
        self.charge(shape, MAX_PACKED_ELEMENTS, |count| discounted(count / 2, 2))
    }

    /// The same for one that only fills or copies them all at once.
    pub fn reserve_in_bulk(&mut self, shape: &[i64]) -> Result<usize> {
        self.charge(shape, MAX_PACKED_ELEMENTS, |count| discounted(count / 2, 32))
    }

    fn charge(&mut self, shape: &[i64], limit: u64, steps: impl Fn(u64) -> u64) -> Result<usize> {
        // An empty shape can still have a huge number of rows.
        let extent = shape.iter().fold(1_u64, |count, &size| count.saturating_mul(size.unsigned_abs().max(1)));
        if extent > limit {
            return stop(Cause::Limit(Limit::Elements(limit)));
        }
        let count = element_count(shape);
        self.spend(steps(count))?;
        if count >= MANY_ELEMENTS && self.live_bytes() > MAX_LIVE_BYTES {
            return stop(Cause::Limit(Limit::Memory(MAX_LIVE_BYTES)));
        }
        Ok(count as usize)
    }

    /// What the allocations and the tensors take. Values that share a tensor each count for their part of it.
    fn live_bytes(&self) -> u64 {
        let share = |value: &Value| match value {
            Value::Array(array) => (array.elements.heap_size() / Rc::strong_count(array)) as u64,
            _ => 0,
        };
        self.state.memory.live_bytes + self.state.values.iter().flatten().map(share).sum::<u64>()
    }

    pub fn splat(&mut self, shape: Vec<i64>, element: Scalar) -> Result<Array> {
        Ok(Array { elements: Elements::splat(element, self.reserve_in_bulk(&shape)?), shape })
    }

    /// A value of any type with the same scalar everywhere.
    pub fn uniform(&mut self, ty: &Type, scalar: &impl Fn(&Type) -> Scalar) -> Result<Value> {
        Ok(match (ty, ty.shape()) {
            (Type::Struct(fields), _) => {
                Value::Aggregate(fields.iter().map(|field| self.uniform(field, scalar)).collect::<Result<_>>()?)
            }
            (Type::Array(length, element), _) => {
                let length = self.reserve(&[*length as i64])?;
                Value::Aggregate(vec![self.uniform(element, scalar)?; length].into())
            }
            (Type::Vector(_), Some(shape)) => {
                Array { elements: Elements::splat(scalar(ty.element()), self.reserve(shape)?), shape: shape.to_vec() }
                    .into()
            }
            (Type::Tensor(_), Some(shape)) if !shape.contains(&DYNAMIC) => {
                self.splat(shape.to_vec(), scalar(ty.element()))?.into()
            }
            _ => scalar(ty).into(),
        })
    }

    /// The value that a number or an attribute of elements has as a constant of this type.
    pub fn constant(&mut self, attr: &Attr, ty: &Type) -> Result<Value> {
        if let Some(dense) = self.module.elements(attr) {
            let shape = dense.ty.shape().unwrap_or_default();
            if let (Type::Tensor(_), &[bits], true) = (ty, &dense.elements[..], ty.shape() == Some(shape)) {
                return self.splat(shape.to_vec(), number(bits, dense.ty.element(), ty.element())?).map(Value::from);
            }
            let count = if let Type::Tensor(_) = ty { self.reserve_packed(shape)? } else { self.reserve(shape)? };
            let mut elements = dense.elements.iter().cycle().take(count).copied();
            return from_elements(ty, dense.ty.element(), &mut elements);
        }
        match attr {
            Attr::Number(bits, own) => Ok(number(*bits, own, ty)?.into()),
            Attr::Array(parts) if matches!(ty, Type::Struct(fields) if fields.len() == parts.len()) => {
                let part = |part: &Attr| match part {
                    Attr::Number(bits, _) => Ok(Scalar::Bits(*bits).into()),
                    _ => unsupported("this constant of a struct"),
                };
                parts.iter().map(part).collect::<Result<_>>().map(Value::Aggregate)
            }
            Attr::String(bytes) => from_elements(ty, &Type::int(8), &mut bytes.iter().map(|&byte| byte.into())),
            other => match crate::float::scale_constant(&other.to_string()) {
                Some(bits) => Ok(Scalar::Bits(bits).into()),
                None => unsupported(format!("the constant {:.60}", other.to_string())),
            },
        }
    }
}

/// Refuses a value that is too large to be observed element by element.
pub(crate) fn ensure_listable(shape: &[i64]) -> Result<()> {
    if element_count(shape) > MAX_ELEMENTS { stop(Cause::Limit(Limit::Elements(MAX_ELEMENTS))) } else { Ok(()) }
}

/// The steps for work that takes only a fraction of the usual time once there is much of it.
///
/// A little work is charged in full, since the budget of compiled IR goes by the steps of its source.
pub(crate) fn discounted(steps: u64, divisor: u64) -> u64 {
    const IN_FULL: u64 = 1 << 12;
    steps.min(IN_FULL) + steps.saturating_sub(IN_FULL) / divisor
}

fn number(bits: u128, own: &Type, ty: &Type) -> Result<Scalar> {
    match (own, ty) {
        (Type::Complex(_), Type::Complex(_)) => Ok(Scalar::Bits(bits)),
        (Type::Float(_), _) | (_, Type::Float(_)) if own.width() == ty.width() => Ok(Scalar::Bits(bits)),
        _ => Ok(Int::from_signed(Int::new(bits, int_width(own)?).signed(), int_width(ty)?).into()),
    }
}

/// Fills a scalar, a tensor, a vector or nested `!llvm.array`s in row-major order.
fn from_elements(ty: &Type, own: &Type, elements: &mut dyn Iterator<Item = u128>) -> Result<Value> {
    let mut next =
        |ty: &Type| elements.next().map_or_else(|| unsupported("a short constant"), |bits| number(bits, own, ty));
    match (ty, ty.shape()) {
        (Type::Array(length, element), _) => {
            Ok(Value::Aggregate((0..*length).map(|_| from_elements(element, own, elements)).collect::<Result<_>>()?))
        }
        (Type::Struct(_), _) if matches!(own, Type::Complex(_)) => {
            Ok(Value::Aggregate(crate::dialects::complex::parts(next(own)?, own).map(Value::from).into()))
        }
        (_, Some(shape)) => {
            let elements = (0..element_count(shape)).map(|_| next(ty.element())).collect::<Result<_>>()?;
            Ok(Array { shape: shape.to_vec(), elements }.into())
        }
        _ => Ok(next(ty)?.into()),
    }
}

pub(crate) fn as_scalar(value: &Value) -> Result<Scalar> {
    if let Value::Scalar(scalar) = value { Ok(*scalar) } else { unsupported("a compound value in place of a scalar") }
}

/// The first `N` operands.
pub(crate) fn operands<const N: usize>(op: &Op) -> Result<[ValueId; N]> {
    op.operands.first_chunk().copied().map_or_else(|| unsupported("this number of operands"), Ok)
}

pub(crate) fn segment(op: &Op, index: usize) -> Result<&[ValueId]> {
    op.segment(index).map_or_else(|| unsupported("these operand segments"), Ok)
}

/// An attribute that the op must have, in the form that `read` takes.
pub(crate) fn attr<'o, T>(op: &'o Op, name: &str, read: impl FnOnce(&'o Attr) -> Option<T>) -> Result<T> {
    op.attr(name).and_then(read).map_or_else(|| unsupported(format!("this form of the attribute `{name}`")), Ok)
}

/// The op's `alignment`. It is 1 where there is none.
pub(crate) fn alignment(op: &Op) -> u64 {
    op.attr("alignment").and_then(Attr::as_i64).map_or(1, |bytes| bytes.max(1) as u64)
}

/// The width of an integer type, or of its elements.
pub(crate) fn int_width(ty: &Type) -> Result<u32> {
    match ty.element() {
        Type::Int(width @ 1..=128, _) => Ok(*width),
        Type::Index => Ok(64),
        other => unsupported(format!("the type {other}")),
    }
}

pub(crate) fn float_kind(ty: &Type) -> Result<FloatKind> {
    if let Type::Float(kind) = ty.element() { Ok(*kind) } else { unsupported(format!("the type {}", ty.element())) }
}

pub(crate) fn ranked(ty: &Type) -> Result<&[i64]> {
    ty.shape().map_or_else(|| unsupported(format!("{ty} here")), Ok)
}
