//! Types.

use crate::{Attr, FloatKind, Name};
use std::rc::Rc;

/// MLIR's mark for a size, stride or offset that is known only at run time.
pub const DYNAMIC: i64 = i64::MIN;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Int(u32, Signedness),
    Index,
    Float(FloatKind),
    /// `complex` of a float. That of an integer is opaque.
    Complex(FloatKind),
    Function(Rc<FunctionType>),
    Tensor(Rc<ShapedType>),
    MemRef(Rc<ShapedType>),
    /// A vector of fixed length. Scalable vectors are opaque.
    Vector(Rc<ShapedType>),
    /// `!llvm.ptr`, with its address space.
    Pointer(u32),
    /// A literal `!llvm.struct` that is not packed.
    Struct(Rc<[Type]>),
    /// `!llvm.array`.
    Array(u64, Rc<Type>),
    /// Any other type, as it was written.
    Opaque(Name),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signedness {
    Signless,
    Signed,
    Unsigned,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionType {
    pub inputs: Vec<Type>,
    pub results: Vec<Type>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShapedType {
    /// `None` if unranked. A size may be [`DYNAMIC`].
    pub shape: Option<Vec<i64>>,
    pub element: Type,
    pub layout: Layout,
    /// A memref's memory space or a tensor's encoding.
    pub space: Option<Attr>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Marks a `!spirv.arm.tensor`, the type of SPIR-V graphs, which is a tensor in all but its name.
    OfAGraph,
    Identity,
    Strided(Strided),
    Other(Attr),
}

/// Strides and an offset, in elements. Each may be [`DYNAMIC`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Strided {
    pub strides: Vec<i64>,
    pub offset: i64,
}

impl Type {
    pub const I1: Self = Self::int(1);
    pub const I32: Self = Self::int(32);
    pub const I64: Self = Self::int(64);
    pub const PTR: Self = Self::Pointer(0);

    pub const fn int(width: u32) -> Self {
        Self::Int(width, Signedness::Signless)
    }

    pub fn tensor(shape: Vec<i64>, element: Type) -> Self {
        Self::Tensor(Rc::new(ShapedType { shape: Some(shape), element, layout: Layout::Identity, space: None }))
    }

    pub fn vector(shape: Vec<i64>, element: Type) -> Self {
        Self::Vector(Rc::new(ShapedType { shape: Some(shape), element, layout: Layout::Identity, space: None }))
    }

    pub fn memref(shape: Vec<i64>, element: Type, layout: Layout) -> Self {
        Self::MemRef(Rc::new(ShapedType { shape: Some(shape), element, layout, space: None }))
    }

    pub fn function(inputs: Vec<Type>, results: Vec<Type>) -> Self {
        Self::Function(Rc::new(FunctionType { inputs, results }))
    }

    pub fn is_pointer(&self) -> bool {
        matches!(self, Self::Pointer(_))
    }

    /// A shaped type with other elements, or else that element type itself.
    pub fn with_element(&self, element: Type) -> Self {
        let changed = |shaped: &ShapedType| Rc::new(ShapedType { element: element.clone(), ..shaped.clone() });
        match self {
            Self::Tensor(shaped) => Self::Tensor(changed(shaped)),
            Self::MemRef(shaped) => Self::MemRef(changed(shaped)),
            Self::Vector(shaped) => Self::Vector(changed(shaped)),
            _ => element,
        }
    }

    pub fn shaped(&self) -> Option<&ShapedType> {
        match self {
            Self::Tensor(shaped) | Self::MemRef(shaped) | Self::Vector(shaped) => Some(shaped),
            _ => None,
        }
    }

    /// The shape of a ranked tensor, memref or vector.
    pub fn shape(&self) -> Option<&[i64]> {
        self.shaped()?.shape.as_deref()
    }

    /// The element type of a shaped type, and any other type itself.
    pub fn element(&self) -> &Type {
        self.shaped().map_or(self, |shaped| &shaped.element)
    }

    /// As [`Self::width`], or that of both parts of a complex number.
    pub fn stored_width(&self) -> Option<u32> {
        if let Self::Complex(kind) = self { Some(2 * kind.width()) } else { self.width() }
    }

    /// The width of an integer or a float. `index` has 64 bits, as in MLIR's attributes.
    pub fn width(&self) -> Option<u32> {
        match self {
            Self::Int(width, _) => Some(*width),
            Self::Index => Some(64),
            Self::Float(kind) => Some(kind.width()),
            _ => None,
        }
    }
}

impl ShapedType {
    /// What the type says of its strides and offset, or `None` if it is unranked or not strided.
    pub fn strided(&self) -> Option<Strided> {
        match &self.layout {
            Layout::OfAGraph => None,
            Layout::Identity => Some(Strided::row_major(self.shape.as_deref()?)),
            Layout::Strided(strided) => Some(strided.clone()),
            Layout::Other(attr) => {
                let map = attr.as_map()?;
                let [position] = &map.results[..] else { return None };
                let mut strides = position.coefficients(map.dims)?;
                let offset = strides.pop()?;
                Some(Strided { strides, offset })
            }
        }
    }
}

impl Strided {
    /// The identity layout of a shape. A stride is dynamic once a size to its right is.
    pub fn row_major(shape: &[i64]) -> Self {
        let mut strides = vec![1; shape.len()];
        for dim in (1..shape.len()).rev() {
            strides[dim - 1] = Self::mul(strides[dim], shape[dim]);
        }
        Self { strides, offset: 0 }
    }

    /// The product of two numbers that may be dynamic.
    pub fn mul(lhs: i64, rhs: i64) -> i64 {
        if lhs == DYNAMIC || rhs == DYNAMIC { DYNAMIC } else { lhs.wrapping_mul(rhs) }
    }
}
