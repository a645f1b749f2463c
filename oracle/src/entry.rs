//! Calling a function on an input, and reading what it leaves, before or after passes have changed its signature.
//!
//! The oracle knows MLIR's default calling convention: a tensor may become a memref, a memref the fields of its
//! descriptor, a vector an array of its rows, and several results one struct.

use crate::dialects::builtin::{convert, descriptor_type};
use crate::layout::extent;
use crate::machine::{Machine, at};
use crate::memory::Storage;
use crate::stop::{Result, unsupported};
use crate::{Array, Datum, Elements, Input, InputValue, Int, Value, View};
use plumb_ir::{DYNAMIC, FunctionType, Layout, Module, Op, Strided, Type, ValueId};

/// The type of a function with a body, in any dialect.
pub fn signature(module: &Module, function: &Op) -> FunctionType {
    let types = |values: &[ValueId]| values.iter().map(|&value| module.type_of(value).clone()).collect();
    let exit = function.blocks().filter_map(|block| block.ops.last()).find(|op| op.name.ends_with(".return"));
    function.signature().cloned().unwrap_or_else(|| FunctionType {
        inputs: function.blocks().next().map_or_else(Vec::new, |entry| types(&entry.arguments)),
        results: exit.map_or_else(Vec::new, |exit| types(&exit.operands)),
    })
}

/// The type of a buffer that holds what `ty` does. A tensor's may have any layout.
pub fn bufferized(ty: &Type) -> Type {
    match (ty, ty.shape()) {
        (Type::Tensor(_), Some(shape)) => {
            let layout = Strided { strides: vec![DYNAMIC; shape.len()], offset: DYNAMIC };
            Type::memref(shape.to_vec(), ty.element().clone(), Layout::Strided(layout))
        }
        (Type::Tensor(unranked), None) => Type::MemRef(unranked.clone()),
        _ => ty.clone(),
    }
}

/// Whether a function of the type `actual` is called as the default convention calls one of the type `declared`.
pub fn follows_convention(declared: &FunctionType, actual: &FunctionType) -> bool {
    let mut parameters = &actual.inputs[..];
    for ty in &declared.inputs {
        let fields = descriptor_fields(ty);
        match parameters {
            [first, rest @ ..] if holds(first, ty) => parameters = rest,
            _ if !fields.is_empty() && parameters.starts_with(&fields) => parameters = &parameters[fields.len()..],
            _ => return false,
        }
    }
    let results = unpacked(declared, actual);
    let returns = |(actual, declared): (&Type, &Type)| holds(actual, declared) || is_descriptor_of(actual, declared);
    parameters.is_empty()
        && results.len() == declared.results.len()
        && results.iter().zip(&declared.results).all(returns)
}

/// Whether one value of the type `actual` stands for one of the type `declared`.
fn holds(actual: &Type, declared: &Type) -> bool {
    let is_alike = |a: &Type, b: &Type| a == b || (a.width().is_some() && a.width() == b.width());
    match (actual, declared) {
        (Type::Tensor(_) | Type::MemRef(_), Type::Tensor(_) | Type::MemRef(_)) => {
            actual.shape() == declared.shape() && is_alike(actual.element(), declared.element())
        }
        (Type::Vector(_), Type::Vector(_)) => {
            let is_one_lane = declared.shape() == Some(&[]) && actual.shape() == Some(&[1]);
            (actual.shape() == declared.shape() || is_one_lane) && is_alike(actual.element(), declared.element())
        }
        (Type::Array(length, row), Type::Vector(_)) => match declared.shape() {
            Some([rows, inner @ ..]) => {
                *length == *rows as u64 && holds(row, &Type::vector(inner.to_vec(), declared.element().clone()))
            }
            _ => false,
        },
        _ => is_alike(actual, declared),
    }
}

fn rank(ty: &Type) -> Option<u64> {
    ty.shape().map(|shape| shape.len() as u64)
}

fn is_descriptor_of(actual: &Type, declared: &Type) -> bool {
    matches!(declared, Type::Tensor(_) | Type::MemRef(_)) && *actual == descriptor_type(rank(declared))
}

/// The parameters that a tensor or a memref is lowered to. Any other type has none.
fn descriptor_fields(ty: &Type) -> Vec<Type> {
    match (ty, ty.shape()) {
        (Type::Tensor(_) | Type::MemRef(_), Some(shape)) => {
            [vec![Type::PTR; 2], vec![Type::I64; 1 + 2 * shape.len()]].concat()
        }
        (Type::Tensor(_) | Type::MemRef(_), None) => vec![Type::I64, Type::PTR],
        _ => Vec::new(),
    }
}

/// The types of the results, taken out of the struct that lowering packs several into.
fn unpacked<'t>(declared: &FunctionType, actual: &'t FunctionType) -> &'t [Type] {
    match &actual.results[..] {
        [Type::Struct(fields)] if declared.results.len() > 1 => fields,
        results => results,
    }
}

/// The scalars of a value, in order.
fn spread(value: &Value, scalars: &mut Vec<Value>) {
    match value {
        Value::Aggregate(parts) => parts.iter().for_each(|part| spread(part, scalars)),
        scalar => scalars.push(scalar.clone()),
    }
}

/// A function that [follows the convention](follows_convention).
pub(crate) struct Entry<'m> {
    pub function: &'m Op,
    /// Its type in the source.
    pub declared: FunctionType,
    pub actual: FunctionType,
}

/// What a call leaves behind: its results, and the buffers of its memref arguments.
pub(crate) type Returned = (Vec<Datum>, Vec<ArgumentBuffer>);

/// What the buffer of a memref argument holds after the call.
#[derive(Clone, Debug, PartialEq)]
pub struct ArgumentBuffer {
    /// Counts from 0.
    pub argument: usize,
    /// `None` if the function has freed it.
    pub contents: Option<Datum>,
}

impl Entry<'_> {
    /// Calls it as another function would. What it returns of its own stack is gone by the time that it is read.
    pub fn call(&self, m: &mut Machine, input: &Input) -> Result<Returned> {
        let mut buffers: Vec<Option<View>> = Vec::new();
        let mut arguments = Vec::new();
        for (value, declared) in input.0.iter().zip(&self.declared.inputs) {
            let actual = &self.actual.inputs[arguments.len()];
            if matches!(actual, Type::MemRef(_)) || !holds(actual, declared) {
                let buffer = match value.same_as.and_then(|earlier| buffers[earlier].clone()) {
                    Some(shared) => shared,
                    None => self.allocate(m, value)?,
                };
                self.pass_buffer(m, value, &buffer, [declared, actual], &mut arguments)?;
                buffers.push(Some(buffer));
            } else {
                arguments.push(self.immediate(m, value, [declared, actual])?);
                buffers.push(None);
            }
        }
        let results = m.call(self.function.symbol_name().unwrap_or_default(), arguments)?;
        let results = at(self.function, self.read_results(m, results))?;
        Ok((results, self.read_and_release(m, input, buffers)?))
    }

    /// Reads what the call has left in its memref arguments, and releases the buffer of each argument that has one.
    fn read_and_release(
        &self,
        m: &mut Machine,
        input: &Input,
        buffers: Vec<Option<View>>,
    ) -> Result<Vec<ArgumentBuffer>> {
        let mut observed = Vec::new();
        for (argument, buffer) in buffers.into_iter().enumerate() {
            let Some(buffer) = buffer.filter(|_| input.0[argument].same_as.is_none()) else { continue };
            let declared = &self.declared.inputs[argument];
            // Bufferization may write in place to the memory of a tensor.
            if let Type::MemRef(_) = declared {
                let whole = Type::memref(buffer.sizes.clone(), declared.element().clone(), Layout::Identity);
                let is_live = m.state.memory.is_live(buffer.aligned);
                let contents = if is_live { Some(m.datum(&buffer.clone().into(), &whole)?) } else { None };
                observed.push(ArgumentBuffer { argument, contents });
            }
            m.state.memory.release(buffer.aligned);
        }
        Ok(observed)
    }

    /// An argument that is passed by value: a scalar, a tensor or a vector.
    fn immediate(&self, m: &mut Machine, value: &InputValue, [declared, actual]: [&Type; 2]) -> Result<Value> {
        let Some(shape) = value.shape.clone() else { return Ok(scalars(value, declared.element()).at(0).into()) };
        m.reserve_packed(&shape)?;
        let array = Array { shape, elements: scalars(value, declared.element()) }.into();
        if let Type::Vector(_) = declared { convert(m, self.function, array, declared, actual) } else { Ok(array) }
    }

    /// An argument's buffer. It is on the heap, since the function may free it, and has just the input's alignment.
    fn allocate(&self, m: &mut Machine, value: &InputValue) -> Result<View> {
        let shape = value.stored_shape();
        let element = extent(&value.element)?;
        let size = m.reserve_packed(&shape)? as u64 * element.stride();
        let alignment = value.alignment.unwrap_or(1).max(element.align);
        Ok(View::contiguous(m.allocate(self.function, size, alignment, Storage::Heap)?, shape))
    }

    fn pass_buffer(
        &self,
        m: &mut Machine,
        value: &InputValue,
        buffer: &View,
        [declared, actual]: [&Type; 2],
        arguments: &mut Vec<Value>,
    ) -> Result<()> {
        let contents = Array { shape: buffer.sizes.clone(), elements: scalars(value, declared.element()) };
        m.write_all(buffer, declared.element(), &contents)?;
        let Strided { strides, offset } = value.strided();
        let view = buffer.with_layout(offset, value.shape.clone().unwrap_or_default(), strides);
        if let Type::MemRef(_) = actual {
            let view = view.conform(actual).or_else(|_| unsupported(format!("passing this input as {actual}")))?;
            arguments.push(view.into());
        } else {
            let descriptor = descriptor_type(rank(declared));
            spread(&convert(m, self.function, view.into(), &bufferized(declared), &descriptor)?, arguments);
        }
        Ok(())
    }

    fn read_results(&self, m: &mut Machine, mut results: Vec<Value>) -> Result<Vec<Datum>> {
        if let ([Value::Aggregate(fields)], 2..) = (&results[..], self.declared.results.len()) {
            results = fields.to_vec();
        }
        let types = unpacked(&self.declared, &self.actual).iter().zip(&self.declared.results);
        let read = |(value, (actual, declared)): (Value, (&Type, &Type))| {
            let is_lowered = matches!(actual, Type::Struct(_) | Type::Array(..) | Type::Vector(_));
            let value =
                if is_lowered { convert(m, self.function, value, actual, &bufferized(declared))? } else { value };
            m.datum(&value, declared)
        };
        results.into_iter().zip(types).map(read).collect()
    }
}

/// The stored elements of a value. An `index` is cut to the width that it has in this run.
fn scalars(value: &InputValue, element: &Type) -> Elements {
    let width = element.width().unwrap_or(128);
    value.stored_elements().map(|bits| Int::new(bits, width).into()).collect()
}
