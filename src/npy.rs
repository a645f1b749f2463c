//! Reading the user's own arguments from NumPy's `.npy` files.

use anyhow::{Context, Result, bail, ensure};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};
use plumb_ir::{DYNAMIC, FloatKind, Layout, Type};
use plumb_oracle::{Input, InputValue};
use std::path::Path;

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
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = plumb_intake::read_bytes(path)?;
        Self::parse(plumb_intake::name_of(path), &bytes).with_context(|| format!("cannot read {}", path.display()))
    }

    fn parse(name: String, mut bytes: &[u8]) -> Result<Self> {
        let header = NpyHeader::from_reader(&mut bytes)?;
        let DType::Plain(dtype) = header.dtype() else { bail!("it holds records, and not numbers") };
        let size = dtype.size_field() as usize;
        let (float, width) = match (dtype.type_char(), size) {
            (TypeChar::Bool, 1) => (None, 1),
            (TypeChar::Int | TypeChar::Uint, 1..=8) => (None, 8 * size as u32),
            (TypeChar::Float, 2) => (Some(FloatKind::F16), 16),
            (TypeChar::Float, 4) => (Some(FloatKind::F32), 32),
            (TypeChar::Float, 8) => (Some(FloatKind::F64), 64),
            _ => bail!("it holds `{dtype}`, and not booleans, integers or floats"),
        };
        ensure!(
            header.order() == Order::C || header.shape().len() < 2,
            "it is in Fortran order; save `np.ascontiguousarray` of it"
        );
        let length = header.shape().iter().try_fold(size as u64, |length, &extent| length.checked_mul(extent));
        ensure!(
            length == Some(bytes.len() as u64),
            "its {} bytes of data do not fill its shape {:?}",
            bytes.len(),
            header.shape()
        );
        let append = |bits: u128, &byte: &u8| bits << 8 | u128::from(byte);
        let bits = |element: &[u8]| match dtype.endianness() {
            Endianness::Big => element.iter().fold(0, append),
            _ => element.iter().rev().fold(0, append),
        };
        let shape = header.shape().iter().map(|&extent| i64::try_from(extent)).collect::<Result<_, _>>()?;
        Ok(Self {
            name,
            dtype: dtype.to_string(),
            float,
            width,
            shape,
            elements: bytes.chunks(size).map(bits).collect(),
        })
    }

    fn as_argument(&self, ty: &Type) -> Result<InputValue> {
        let has_the_element = match ty.element() {
            Type::Float(kind) => self.float == Some(*kind),
            Type::Index => self.float.is_none() && self.width == 64,
            other => self.float.is_none() && other.width() == Some(self.width),
        };
        let fits = |claimed: &[i64]| {
            claimed.len() == self.shape.len()
                && claimed.iter().zip(&self.shape).all(|(&own, &size)| own == DYNAMIC || own == size)
        };
        let has_the_shape =
            ty.shaped().map_or(self.shape.is_empty(), |shaped| shaped.shape.as_deref().is_none_or(fits));
        ensure!(
            has_the_element && has_the_shape,
            "{} holds {:?} of `{}`, and the argument is {ty}",
            self.name,
            self.shape,
            self.dtype
        );
        let shape = ty.shaped().map(|_| self.shape.clone());
        let value = InputValue {
            element: ty.element().clone(),
            shape,
            layout: None,
            elements: self.elements.clone(),
            same_as: None,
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
            _ => bail!("{} is dense, and the argument is {ty}", self.name),
        }
    }
}

/// One file for each parameter, in order.
pub fn input(arrays: &[Array], parameters: &[Type]) -> Result<Input> {
    ensure!(
        arrays.len() == parameters.len(),
        "it takes {} arguments, and `--input` gives {}",
        parameters.len(),
        arrays.len()
    );
    arrays.iter().zip(parameters).map(|(array, ty)| array.as_argument(ty)).collect::<Result<_>>().map(Input)
}
