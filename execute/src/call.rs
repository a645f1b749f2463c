//! One call of a lowered function, as it goes to the worker and as it comes back.
//!
//! The function has MLIR's default calling convention: a tensor or a memref is the fields of its descriptor.

use plumb_ir::{FunctionType, Strided, Type};
use plumb_oracle::{ArgumentBuffer, Datum, Input, InputValue, Number};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Call {
    /// One for each argument. It is empty unless that is a tensor or a memref.
    pub buffers: Vec<Vec<u8>>,
    /// Every buffer gets this alignment, which is the greatest that any argument asks for.
    pub alignment: usize,
    pub arguments: Vec<Slot>,
    pub results: Vec<ResultKind>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Slot {
    Bits(u128),
    /// The address of one of the buffers.
    Buffer(usize),
    /// The address of the ranked descriptor that has these fields.
    Descriptor(Vec<Slot>),
}

#[derive(Serialize, Deserialize)]
pub(crate) enum ResultKind {
    /// A scalar, or a vector of this many lanes.
    Lanes(usize),
    MemRef {
        rank: Option<usize>,
        element_size: usize,
    },
}

/// The argument of one call of the runner's print functions.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Printed {
    Int(i128),
    Float(f64),
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct RawOutput {
    pub printed: Vec<Printed>,
    pub results: Vec<RawResult>,
    /// `None` for one that has been freed.
    pub buffers: Vec<Option<Vec<u8>>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct RawResult {
    /// Only a memref has its shape here.
    pub shape: Option<Vec<i64>>,
    pub elements: Vec<u128>,
}

/// What a call has printed and left behind.
#[derive(Debug)]
pub struct Output {
    pub printed: Vec<Number>,
    pub results: Vec<Datum>,
    pub buffers: Vec<ArgumentBuffer>,
}

impl ResultKind {
    /// How many of the trampoline's slots the result takes.
    pub fn slots(&self) -> usize {
        match *self {
            Self::Lanes(count) => count,
            // Two pointers and an offset, and then a size and a stride for each dimension.
            Self::MemRef { rank: Some(rank), .. } => 3 + 2 * rank,
            // The rank, and a pointer to a ranked descriptor.
            Self::MemRef { rank: None, .. } => 2,
        }
    }
}

fn is_in_memory(ty: &Type) -> bool {
    matches!(ty, Type::Tensor(_) | Type::MemRef(_))
}

/// The bytes from one element of a buffer to the next.
fn element_size(ty: &Type) -> Result<usize, String> {
    let width = ty.element().width().filter(|width| (1..=128).contains(width));
    let width = width.ok_or_else(|| format!("{ty} cannot be passed to native code"))?;
    Ok(width.div_ceil(8).next_power_of_two() as usize)
}

/// The fields of a ranked descriptor: the allocated and the aligned pointer, the offset, the sizes and the strides.
fn descriptor(value: &InputValue, buffer: usize) -> Vec<Slot> {
    let Strided { strides, offset } = value.strided();
    let numbers = [offset].into_iter().chain(value.shape.iter().flatten().copied()).chain(strides);
    let numbers = numbers.map(|number| Slot::Bits(number.cast_unsigned().into()));
    [Slot::Buffer(buffer), Slot::Buffer(buffer)].into_iter().chain(numbers).collect()
}

impl Call {
    /// `signature` is the function's type before it was lowered.
    pub fn new(signature: &FunctionType, input: &Input) -> Result<Self, String> {
        let alignment = input.0.iter().filter_map(|value| value.alignment).max().unwrap_or(1) as usize;
        let mut call = Self { alignment, ..Self::default() };
        for (position, (ty, value)) in signature.inputs.iter().zip(&input.0).enumerate() {
            let size = element_size(ty)?;
            let mut buffer = Vec::new();
            if is_in_memory(ty) {
                buffer.extend(value.stored_elements().flat_map(|bits| bits.to_le_bytes().into_iter().take(size)));
                let fields = descriptor(value, value.same_as.unwrap_or(position));
                let rank = value.shape.as_ref().map_or(0, Vec::len);
                match ty.shape() {
                    Some(_) => call.arguments.extend(fields),
                    None => call.arguments.extend([Slot::Bits(rank as u128), Slot::Descriptor(fields)]),
                }
            } else {
                call.arguments.extend(value.stored_elements().map(Slot::Bits));
            }
            call.buffers.push(buffer);
        }
        for ty in &signature.results {
            let element_size = element_size(ty)?;
            let kind = if is_in_memory(ty) {
                ResultKind::MemRef { rank: ty.shape().map(<[_]>::len), element_size }
            } else {
                let lanes: i64 = ty.shape().unwrap_or_default().iter().product();
                ResultKind::Lanes(lanes as usize)
            };
            call.results.push(kind);
        }
        Ok(call)
    }
}

/// Little-endian bytes as a number.
pub(crate) fn bits_in(bytes: &[u8]) -> u128 {
    bytes.iter().rev().fold(0, |high, &byte| high << 8 | u128::from(byte))
}

impl RawOutput {
    pub fn typed(self, signature: &FunctionType, input: &Input) -> Output {
        let number = |printed| match printed {
            Printed::Int(value) => Number::Int(value),
            Printed::Float(value) => Number::Float(value),
        };
        let result = |(raw, ty): (RawResult, &Type)| Datum {
            shape: raw.shape.or_else(|| ty.shape().map(Into::into)),
            elements: raw.elements.into_iter().map(|bits| Number::of_bits(bits, ty.element())).collect(),
        };
        let mut buffers = Vec::new();
        for (argument, (bytes, ty)) in self.buffers.into_iter().zip(&signature.inputs).enumerate() {
            let value = &input.0[argument];
            if matches!(ty, Type::MemRef(_))
                && value.same_as.is_none()
                && let Ok(size) = element_size(ty)
            {
                let element = |bytes| Number::of_bits(bits_in(bytes), ty.element());
                let elements = bytes.as_ref().map(|bytes| bytes.chunks(size).map(element).collect());
                let contents = elements.map(|elements| Datum { shape: Some(value.stored_shape()), elements });
                buffers.push(ArgumentBuffer { argument, contents });
            }
        }
        Output {
            printed: self.printed.into_iter().map(number).collect(),
            results: self.results.into_iter().zip(&signature.results).map(result).collect(),
            buffers,
        }
    }
}
