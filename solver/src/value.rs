//! Symbolic values, and the types that can have one.

use crate::term::Term;
use crate::why::{Result, Why};
use plumb_ir::{FloatKind, Layout, Type};
use std::rc::Rc;

/// For a vector, a tensor or a memref.
const MAX_ELEMENTS: usize = 256;

/// An integer or a float.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Scalar {
    /// They mean nothing where it is poison.
    pub bits: Term,
    pub is_poison: Term,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Value {
    /// One for a scalar, the elements of a vector or a tensor in row-major order, or the fields of a struct.
    Lanes(Rc<[Scalar]>),
    /// The whole of a buffer, by its position in memory.
    MemRef(usize),
}

impl Scalar {
    pub fn poison(width: u32) -> Self {
        Self { bits: Term::constant(0, width), is_poison: Term::truth(true) }
    }

    pub fn poisoned_if(self, condition: Term) -> Self {
        Self { is_poison: self.is_poison | condition, ..self }
    }

    /// Poison in the one that is not picked does no harm.
    pub fn select(condition: Term, if_true: Self, if_false: Self) -> Self {
        Self {
            bits: condition.select(if_true.bits, if_false.bits),
            is_poison: condition.select(if_true.is_poison, if_false.is_poison),
        }
    }
}

impl From<Term> for Scalar {
    fn from(bits: Term) -> Self {
        Self { bits, is_poison: Term::truth(false) }
    }
}

impl From<Scalar> for Value {
    fn from(scalar: Scalar) -> Self {
        Self::Lanes([scalar].into())
    }
}

impl From<Term> for Value {
    fn from(bits: Term) -> Self {
        Scalar::from(bits).into()
    }
}

impl FromIterator<Scalar> for Value {
    fn from_iter<I: IntoIterator<Item = Scalar>>(lanes: I) -> Self {
        Self::Lanes(lanes.into_iter().collect())
    }
}

impl Value {
    pub fn lanes(&self) -> Result<Rc<[Scalar]>> {
        match self {
            Self::Lanes(lanes) => Ok(lanes.clone()),
            Self::MemRef(_) => Err(Why::UnsupportedUse("a memref in place of numbers")),
        }
    }

    pub fn select(condition: Term, if_true: &Self, if_false: &Self) -> Result<Self> {
        match (if_true, if_false) {
            _ if if_true == if_false => Ok(if_true.clone()),
            (Self::Lanes(first), Self::Lanes(second)) => {
                Ok(first.iter().zip(second.iter()).map(|(&a, &b)| Scalar::select(condition, a, b)).collect())
            }
            _ => Err(Why::UnsupportedUse("a choice between memrefs")),
        }
    }

    pub fn select_each(condition: Term, if_true: &[Self], if_false: &[Self]) -> Result<Vec<Self>> {
        if_true.iter().zip(if_false).map(|(first, second)| Self::select(condition, first, second)).collect()
    }
}

fn unsupported(ty: &Type) -> Why {
    Why::UnsupportedType(ty.to_string())
}

fn is_scalar(ty: &Type) -> bool {
    matches!(ty, Type::Int(1..=128, _) | Type::Index | Type::Float(_))
}

/// How many scalars a value or a buffer of this type holds. It fails for every type that is not modelled.
pub(crate) fn lane_count(ty: &Type) -> Result<usize> {
    let count = match (ty, ty.shaped()) {
        (Type::Struct(fields), _) => fields.iter().all(is_scalar).then_some(fields.len()),
        _ if !is_scalar(ty.element()) => None,
        (_, None) => Some(1),
        (_, Some(shaped)) if shaped.layout != Layout::Identity || shaped.space.is_some() => None,
        (_, Some(shaped)) => shaped.shape.as_deref().and_then(element_count),
    };
    count.filter(|count| (1..=MAX_ELEMENTS).contains(count)).ok_or_else(|| unsupported(ty))
}

/// `None` if a size is dynamic.
fn element_count(shape: &[i64]) -> Option<usize> {
    shape.iter().try_fold(1_usize, |count, &size| count.checked_mul(size.try_into().ok()?))
}

pub(crate) fn lane_types(ty: &Type) -> Result<Vec<&Type>> {
    let count = lane_count(ty)?;
    Ok(if let Type::Struct(fields) = ty { fields.iter().collect() } else { vec![ty.element(); count] })
}

/// That of a scalar, or of the elements of a shaped type.
pub(crate) fn width(ty: &Type) -> Result<u32> {
    ty.element().width().ok_or_else(|| unsupported(ty))
}

/// That of a float, or of the elements of a shaped type.
pub(crate) fn float_kind(ty: &Type) -> Option<FloatKind> {
    if let Type::Float(kind) = ty.element() { Some(*kind) } else { None }
}

/// A scalar has no dimensions.
pub(crate) fn shape(ty: &Type) -> &[i64] {
    ty.shape().unwrap_or_default()
}
