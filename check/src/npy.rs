//! NumPy's `.npy` files, in which users and their compilers give and take tensors.

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};
use plumb_ir::{DYNAMIC, FloatKind, Layout, Signedness, Type};
use plumb_oracle::{Datum, Input, InputValue, Int, Number};

/// A header is padded so that the data begins at a multiple of this.
const ALIGNMENT: usize = 64;
const MAGIC_AND_VERSION: &[u8] = b"\x93NUMPY\x01\x00";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Header(#[from] std::io::Error),
    #[error("it holds records, and not numbers")]
    Records,
    #[error("it holds `{0}`, and not booleans, integers or floats")]
    OtherElements(String),
    #[error("it is in Fortran order; save `np.ascontiguousarray` of it")]
    FortranOrder,
    #[error("its {bytes} bytes of data do not fill its shape {shape:?}")]
    Length { bytes: usize, shape: Vec<u64> },
    /// `role` is "argument" or "result".
    #[error("{name} holds {shape:?} of `{dtype}`, and the {role} is {ty}")]
    OtherType { name: String, shape: Vec<i64>, dtype: String, role: &'static str, ty: String },
    #[error("{name} is dense, and the argument is {ty}")]
    OtherLayout { name: String, ty: String },
    #[error("it takes {parameters} arguments, and `--input` gives {arrays}")]
    Count { parameters: usize, arrays: usize },
    #[error("NumPy has no type for {0}")]
    NoDtype(String),
}

type Result<T> = std::result::Result<T, Error>;

/// The contents of one file.
pub struct Array {
    name: String,
    /// Such as `<f4`.
    dtype: String,
    /// `None` for integers, which are taken by their bits.
    float: Option<FloatKind>,
    width: u32,
    shape: Vec<i64>,
    elements: Vec<u128>,
}

impl Array {
    /// `name` is what messages call the file.
    pub fn parse(name: String, mut bytes: &[u8]) -> Result<Self> {
        let header = NpyHeader::from_reader(&mut bytes)?;
        let DType::Plain(dtype) = header.dtype() else { return Err(Error::Records) };
        let size = dtype.size_field() as usize;
        let (float, width) = match (dtype.type_char(), size) {
            (TypeChar::Bool, 1) => (None, 1),
            (TypeChar::Int | TypeChar::Uint, 1..=8) => (None, 8 * size as u32),
            (TypeChar::Float, 2) => (Some(FloatKind::F16), 16),
            (TypeChar::Float, 4) => (Some(FloatKind::F32), 32),
            (TypeChar::Float, 8) => (Some(FloatKind::F64), 64),
            _ => return Err(Error::OtherElements(dtype.to_string())),
        };
        if header.order() != Order::C && header.shape().len() > 1 {
            return Err(Error::FortranOrder);
        }
        let other_length = || Error::Length { bytes: bytes.len(), shape: header.shape().into() };
        let length = header.shape().iter().try_fold(size as u64, |length, &extent| length.checked_mul(extent));
        if length != Some(bytes.len() as u64) {
            return Err(other_length());
        }
        let append = |bits: u128, &byte: &u8| bits << 8 | u128::from(byte);
        let bits = |element: &[u8]| match dtype.endianness() {
            Endianness::Big => element.iter().fold(0, append),
            _ => element.iter().rev().fold(0, append),
        };
        let shape = header
            .shape()
            .iter()
            .map(|&extent| i64::try_from(extent).map_err(|_| other_length()))
            .collect::<Result<_>>()?;
        Ok(Self {
            name,
            dtype: dtype.to_string(),
            float,
            width,
            shape,
            elements: bytes.chunks(size).map(bits).collect(),
        })
    }

    fn holds(&self, element: &Type) -> bool {
        match element {
            Type::Float(kind) => self.float == Some(*kind),
            Type::Index => self.float.is_none() && self.width == 64,
            other => self.float.is_none() && other.width() == Some(self.width),
        }
    }

    fn is_not(&self, role: &'static str, ty: &Type) -> Error {
        let Self { name, shape, dtype, .. } = self;
        Error::OtherType { name: name.clone(), shape: shape.clone(), dtype: dtype.clone(), role, ty: ty.to_string() }
    }

    /// It may have any shape. A wrong one is a wrong result.
    pub(crate) fn as_result(&self, ty: &Type) -> Result<Datum> {
        if !self.holds(ty.element()) {
            return Err(self.is_not("result", ty));
        }
        let elements = self.elements.iter().map(|&bits| Number::of_bits(bits, ty.element())).collect();
        Ok(Datum { shape: Some(self.shape.clone()), elements })
    }

    fn as_argument(&self, ty: &Type) -> Result<InputValue> {
        let fits = |claimed: &[i64]| {
            claimed.len() == self.shape.len()
                && claimed.iter().zip(&self.shape).all(|(&own, &size)| own == DYNAMIC || own == size)
        };
        let has_the_shape =
            ty.shaped().map_or(self.shape.is_empty(), |shaped| shaped.shape.as_deref().is_none_or(fits));
        if !self.holds(ty.element()) || !has_the_shape {
            return Err(self.is_not("argument", ty));
        }
        let shape = ty.shaped().map(|_| self.shape.clone());
        let value = InputValue {
            element: ty.element().clone(),
            shape,
            layout: None,
            elements: self.elements.clone(),
            same_as: None,
            alignment: None,
        };
        let dense = value.strided();
        let allows = |claimed: i64, actual: i64| claimed == DYNAMIC || claimed == actual;
        match ty.shaped().map(|shaped| &shaped.layout) {
            None | Some(Layout::Identity) => Ok(value),
            Some(Layout::Strided(own))
                if allows(own.offset, 0) && own.strides.iter().zip(&dense.strides).all(|(&a, &b)| allows(a, b)) =>
            {
                Ok(InputValue { layout: Some(dense), ..value })
            }
            _ => Err(Error::OtherLayout { name: self.name.clone(), ty: ty.to_string() }),
        }
    }
}

/// One file for each parameter, in order.
pub fn input(arrays: &[Array], parameters: &[Type]) -> Result<Input> {
    if arrays.len() != parameters.len() {
        return Err(Error::Count { parameters: parameters.len(), arrays: arrays.len() });
    }
    arrays.iter().zip(parameters).map(|(array, ty)| array.as_argument(ty)).collect::<Result<_>>().map(Input)
}

/// What NumPy calls an element of this type, and its size in bytes.
fn dtype(element: &Type) -> Option<(&'static str, usize)> {
    match element {
        Type::Int(1, Signedness::Signless) => Some(("|b1", 1)),
        Type::Int(8, Signedness::Signless) => Some(("|i1", 1)),
        Type::Int(16, Signedness::Signless) => Some(("<i2", 2)),
        Type::Int(32, Signedness::Signless) => Some(("<i4", 4)),
        Type::Int(64, Signedness::Signless) => Some(("<i8", 8)),
        Type::Float(FloatKind::F16) => Some(("<f2", 2)),
        Type::Float(FloatKind::F32) => Some(("<f4", 4)),
        Type::Float(FloatKind::F64) => Some(("<f8", 8)),
        _ => None,
    }
}

pub(crate) fn can_hold(element: &Type) -> bool {
    dtype(element).is_some()
}

/// The file for a tensor.
pub fn of_argument(value: &InputValue) -> Result<Vec<u8>> {
    let (dtype, size) = dtype(&value.element).ok_or_else(|| Error::NoDtype(value.element.to_string()))?;
    let shape: String = value.stored_shape().iter().map(|extent| format!("{extent}, ")).collect();
    let mut header = format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': ({}), }}", shape.trim_end());
    let start = MAGIC_AND_VERSION.len() + size_of::<u16>();
    while !(start + header.len() + 1).is_multiple_of(ALIGNMENT) {
        header.push(' ');
    }
    header.push('\n');
    let mut bytes = [MAGIC_AND_VERSION, &(header.len() as u16).to_le_bytes(), header.as_bytes()].concat();
    for bits in value.stored_elements() {
        bytes.extend(&bits.to_le_bytes()[..size]);
    }
    Ok(bytes)
}

/// A result as a value that can be written or passed on, unless some element of it is approximate or open.
pub fn exact_value(result: &Datum, element: &Type) -> Option<InputValue> {
    let bits = |number: &Number| match (*number, element) {
        (Number::Float(float), Type::Float(kind)) => Some(kind.encode(float)),
        (Number::Int(int), _) => Some(Int::from_signed(int, element.width()?).unsigned()),
        _ => None,
    };
    let elements = result.elements.iter().map(bits).collect::<Option<_>>()?;
    Some(InputValue {
        element: element.clone(),
        shape: result.shape.clone(),
        layout: None,
        elements,
        same_as: None,
        alignment: None,
    })
}
