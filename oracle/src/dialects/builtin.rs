//! `unrealized_conversion_cast`, which joins a partly lowered program, and the probe.

use super::{Rule, complex, op};
use crate::machine::Machine;
use crate::memory::{Storage, ensure_aligned};
use crate::operands::{as_scalar, attr, ensure_listable};
use crate::simt::Thread;
use crate::stop::{Cause, Result, Stop, unsupported};
use crate::view::overwrite_with_static;
use crate::{Array, Datum, Elements, Number, PROBE, PoisonReason, Probe, Scalar, Undefined, Value, View};
use plumb_ir::{Attr, Op, Type};
use std::rc::Rc;

pub(super) const OPS: &[Rule] = &[op("builtin.unrealized_conversion_cast", &[], cast), op(PROBE, &[], probe)];

impl Machine<'_> {
    /// What can be observed of a value: its shape and its numbers.
    pub fn datum(&mut self, value: &Value, ty: &Type) -> Result<Datum> {
        // A complex number is one more dimension, with its two parts.
        let of = |array: &Array| match ty.element() {
            whole @ &Type::Complex(kind) => {
                let parts = array.elements.iter().flat_map(|number| complex::parts(number, whole));
                Datum {
                    shape: Some([&array.shape[..], &[2]].concat()),
                    elements: parts.map(|part| Number::of(part, &Type::Float(kind))).collect(),
                }
            }
            element => Datum {
                shape: Some(array.shape.clone()),
                elements: array.elements.iter().map(|own| Number::of(own, element)).collect(),
            },
        };
        match value {
            &Value::Scalar(number) if matches!(ty, Type::Complex(_)) => {
                Ok(of(&Array { shape: Vec::new(), elements: vec![number].into() }))
            }
            Value::Scalar(scalar) => Ok(Datum { shape: None, elements: vec![Number::of(*scalar, ty)] }),
            Value::Array(array) => ensure_listable(&array.shape).map(|()| of(array)),
            // Normalizing such a layout changes the shape.
            Value::MemRef(_)
                if matches!(ty.shaped().map(|shaped| &shaped.layout), Some(plumb_ir::Layout::Other(_))) =>
            {
                unsupported(format!("observing all of {ty}"))
            }
            Value::MemRef(view) if ty.element().shaped().is_some() => {
                let mut elements = Vec::new();
                let lanes = ty.element();
                let shape = [&view.sizes, lanes.shape().unwrap_or_default()].concat();
                self.reserve(&shape)?;
                crate::value::for_each_index(&view.sizes, |indices| {
                    let vector = self.read(view, indices, lanes)?;
                    elements.extend(self.datum(&vector, lanes)?.elements);
                    Result::Ok(())
                })?;
                Ok(Datum { shape: Some(shape), elements })
            }
            Value::MemRef(view) => {
                ensure_listable(&view.sizes)?;
                Ok(of(&self.read_all(view, ty.element())?))
            }
            Value::Aggregate(_) | Value::Function(_) => unsupported(format!("a result of the type {ty}")),
        }
    }

    /// The view that the fields of a memref descriptor describe.
    pub fn described_view(&self, descriptor: &Value) -> Result<View> {
        let Value::Aggregate(fields) = descriptor else { return unsupported("this memref descriptor") };
        let [allocated, aligned, offset, arrays @ ..] = &fields[..] else {
            return unsupported("this memref descriptor");
        };
        let number = |value: &Value| self.bits_of(value, "the memref descriptor").map(|bits| bits as i64);
        let numbers = |position: usize| match arrays.get(position) {
            Some(Value::Aggregate(numbers)) => numbers.iter().map(number).collect(),
            _ => Ok(Vec::new()),
        };
        let (allocated, aligned) = (self.pointer_of(allocated)?, self.pointer_of(aligned)?);
        Ok(View { allocated, aligned, offset: number(offset)?, sizes: numbers(0)?, strides: numbers(1)? })
    }

    /// The view that an unranked descriptor, a rank and a pointer to a ranked one, describes.
    pub fn unranked_view(&mut self, descriptor: &Value) -> Result<View> {
        let Value::Aggregate(fields) = descriptor else { return unsupported("this memref descriptor") };
        let [rank, pointer] = &fields[..] else { return unsupported("this memref descriptor") };
        let rank = self.bits_of(rank, "the rank")? as u64;
        let pointer = self.pointer_of(pointer)?;
        let ranked = self.state.memory.load(pointer, &descriptor_type(Some(rank)))?;
        self.described_view(&ranked)
    }
}

/// Records a value without observing it: poison is no fault here, and looking cannot race.
fn probe(m: &mut Machine, op: &Op) -> Result<()> {
    let id = attr(op, "id", Attr::as_i64)? as usize;
    let look = |m: &mut Machine, source| m.datum(&m.value(source).ok()?.clone(), m.type_of(source)).ok();
    let value = op.operands.first().and_then(|&source| m.unwatched(|m| look(m, source)));
    m.state.probes.push(Probe { id, thread: m.state.simt.thread.as_ref().map(Thread::serial), value });
    m.spend(4)
}

/// The type of the descriptor of a memref of this rank, or of an unranked one. Rank 0 has no sizes and strides.
pub(crate) fn descriptor_type(rank: Option<u64>) -> Type {
    let Some(rank) = rank else { return Type::Struct([Type::I64, Type::PTR].into()) };
    let numbers = Type::Array(rank, Rc::new(Type::I64));
    let fields = [Type::PTR, Type::PTR, Type::I64, numbers.clone(), numbers];
    Type::Struct(fields[..if rank == 0 { 3 } else { 5 }].into())
}

pub(super) fn descriptor(view: &View) -> Value {
    let numbers = |numbers: &[i64]| Value::Aggregate(numbers.iter().map(|&n| Scalar::index(n).into()).collect());
    let [allocated, aligned] = [view.allocated, view.aligned].map(|pointer| Scalar::Pointer(pointer).into());
    let fields = [allocated, aligned, Scalar::index(view.offset).into(), numbers(&view.sizes), numbers(&view.strides)];
    Value::Aggregate(fields[..if view.sizes.is_empty() { 3 } else { 5 }].into())
}

fn cast(m: &mut Machine, op: &Op) -> Result<()> {
    let [source] = op.operands[..] else { return unsupported("a cast of several values") };
    let value = m.value(source)?.clone();
    let result = convert(m, op, value, m.type_of(source), m.result_type(op)?)?;
    m.define(op, result)
}

/// Converts between a value and its form in the `llvm` dialect.
pub(crate) fn convert(m: &mut Machine, op: &Op, value: Value, from: &Type, to: &Type) -> Result<Value> {
    Ok(match (&value, from, to) {
        _ if from == to => value,
        (&Value::Scalar(poison @ Scalar::Poison(_)), ..) => m.uniform(to, &|_| poison)?,
        (Value::Scalar(_), ..) if from.width().is_some() && from.width() == to.width() => value,
        (&Value::Scalar(number), Type::Complex(_), Type::Struct(_)) => {
            Value::Aggregate(complex::parts(number, from).map(Value::from).into())
        }
        (Value::Aggregate(parts), _, &Type::Complex(kind)) if parts.len() == 2 => {
            complex::of_parts([as_scalar(&parts[0])?, as_scalar(&parts[1])?], kind)?.into()
        }
        (Value::Function(_), _, Type::Pointer(_) | Type::Function(_)) => value,
        (Value::MemRef(view), _, Type::Struct(_)) if from.shape().is_some() => descriptor(view),
        (Value::MemRef(view), _, Type::Struct(_)) => {
            let rank = view.sizes.len() as i64;
            let ty = descriptor_type(Some(view.sizes.len() as u64));
            let pointer = m.allocate(op, crate::layout::extent(&ty)?.stored, 8, Storage::Global)?;
            m.state.memory.store(pointer, &ty, &descriptor(view))?;
            Value::Aggregate([Scalar::index(rank).into(), Scalar::Pointer(pointer).into()].into())
        }
        // Two casts, to a descriptor and back, that have been folded into one.
        (Value::MemRef(view), _, Type::MemRef(_)) if from.shape().is_some() && to.shape().is_some() => {
            from_descriptor(m, op, &descriptor(view), [from, to])?
        }
        (Value::Aggregate(_), Type::Struct(_), Type::MemRef(_)) => from_descriptor(m, op, &value, [from, to])?,
        (
            Value::Array(_) | Value::Aggregate(_),
            Type::Vector(_) | Type::Array(..),
            Type::Vector(_) | Type::Array(..),
        ) => {
            let mut lanes = Vec::new();
            flatten(&value, &mut lanes)?;
            regroup(to, &mut lanes.into_iter())?
        }
        _ => return unsupported(format!("a cast from {from} to {to}")),
    })
}

/// A descriptor with a field that is poison is a memref that is poison.
fn from_descriptor(m: &mut Machine, op: &Op, descriptor: &Value, [from, ty]: [&Type; 2]) -> Result<Value> {
    let mut fields = Vec::new();
    flatten(descriptor, &mut fields)?;
    if let Some(&poison) = fields.iter().find(|field| matches!(field, Scalar::Poison(_))) {
        return Ok(poison.into());
    }
    let Some(shape) = ty.shape() else {
        // Lowered code loads the ranked descriptor's fields, each with its natural alignment.
        if matches!(fields[..], [_, Scalar::Pointer(ranked)] if ensure_aligned(ranked, 8).is_err()) {
            return Ok(m.poison(op, PoisonReason::MisalignedDescriptor).into());
        }
        return m.unranked_view(descriptor).map(Value::from);
    };
    let mut view = m.described_view(descriptor)?;
    let has_narrow_index = matches!(from, Type::Struct(fields) if fields.get(2) == Some(&Type::I32));
    if has_narrow_index {
        // The offset and the strides are signed.
        for number in view.strides.iter_mut().chain([&mut view.offset]) {
            *number = (*number as i32).into();
        }
    }
    if shape.len() != view.sizes.len() {
        return unsupported(format!("{} to {ty}", op.name));
    }
    // Lowered code takes from the type whatever the type knows, and never reads those fields.
    overwrite_with_static(&mut view.sizes, shape);
    // A conversion puts the cast beside its operand's definition, where it may run for values that nothing uses.
    match view.conform(ty).map_err(|stop| *stop) {
        Ok(view) => Ok(view.into()),
        Err(Stop { cause: Cause::Undefined(Undefined::FalseLayout { strides, offset, .. }), .. }) => {
            Ok(m.poison(op, PoisonReason::FalseDescriptor { strides, offset }).into())
        }
        Err(other) => Err(other.into()),
    }
}

fn flatten(value: &Value, scalars: &mut Vec<Scalar>) -> Result<()> {
    match value {
        Value::Array(array) => scalars.extend(array.elements.iter()),
        Value::Aggregate(parts) => parts.iter().try_for_each(|part| flatten(part, scalars))?,
        other => scalars.push(as_scalar(other)?),
    }
    Ok(())
}

/// Builds a vector, or nested arrays of vectors, from its lanes.
pub(super) fn regroup(ty: &Type, lanes: &mut dyn Iterator<Item = Scalar>) -> Result<Value> {
    if let Type::Array(length, row) = ty {
        return Ok(Value::Aggregate((0..*length).map(|_| regroup(row, lanes)).collect::<Result<_>>()?));
    }
    let shape = crate::operands::ranked(ty)?.to_vec();
    let count = crate::value::element_count(&shape) as usize;
    let elements: Elements = lanes.take(count).collect();
    if elements.len() == count { Ok(Array { shape, elements }.into()) } else { unsupported("a cast that adds lanes") }
}
