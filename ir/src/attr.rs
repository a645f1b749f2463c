//! Attributes.

use crate::{AffineMap, AffineSet, Name, Strided, Type};
use std::rc::Rc;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Attr {
    Unit,
    /// An integer or a float of at most 128 bits, as its bits.
    Number(u128, Type),
    String(Rc<[u8]>),
    Type(Type),
    Array(Rc<[Attr]>),
    Dict(Dict),
    /// A reference to a symbol in the nearest symbol table.
    Symbol(Name),
    /// `array<iN: …>`, with the width of its elements.
    Ints(u32, Rc<[i64]>),
    Dense(Rc<Dense>),
    Map(Rc<AffineMap>),
    Set(Rc<AffineSet>),
    Strided(Rc<Strided>),
    /// Any other attribute, as it was written.
    Opaque(Name),
}

/// `dense<…>` of integers or floats.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dense {
    pub ty: Type,
    /// The bits of each element in row-major order, or of one element for a splat.
    pub elements: Vec<u128>,
}

/// Named attributes, in the order in which they were written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dict(Option<Rc<[(Name, Attr)]>>);

impl Attr {
    /// An integer attribute. The value is cut to the type's width.
    pub fn int(value: i128, ty: Type) -> Self {
        Self::Number(truncate(value as u128, ty.width().unwrap_or(128)), ty)
    }

    pub fn i64(value: i64) -> Self {
        Self::int(value.into(), Type::I64)
    }

    pub fn i64s(values: &[i64]) -> Self {
        Self::Ints(64, values.into())
    }

    pub fn string(text: &str) -> Self {
        Self::String(text.as_bytes().into())
    }

    pub fn opaque(text: &str) -> Self {
        Self::Opaque(text.into())
    }

    /// An integer's value, read as signed unless it is a boolean.
    pub fn as_i64(&self) -> Option<i64> {
        match self {
            Self::Number(bits, Type::Int(1, _)) => Some(*bits as i64),
            Self::Number(bits, ty @ (Type::Int(..) | Type::Index)) => sign_extend(*bits, ty.width()?).try_into().ok(),
            _ => None,
        }
    }

    pub fn as_ints(&self) -> Option<&[i64]> {
        if let Self::Ints(_, values) = self { Some(values) } else { None }
    }

    /// A list of integers, in any of the three forms that ops and versions have for one.
    pub fn integers(&self) -> Option<Vec<i64>> {
        match self {
            Self::Ints(_, values) => Some(values.to_vec()),
            Self::Array(items) => items.iter().map(Self::as_i64).collect(),
            Self::Dense(dense) => {
                let &[count @ ..=0xFFFF] = dense.ty.shape()? else { return None };
                let elements = dense.elements.iter().cycle().take(count as usize);
                elements.map(|&bits| Self::Number(bits, dense.ty.element().clone()).as_i64()).collect()
            }
            _ => None,
        }
    }

    pub fn as_array(&self) -> Option<&[Attr]> {
        if let Self::Array(items) = self { Some(items) } else { None }
    }

    pub fn as_type(&self) -> Option<&Type> {
        if let Self::Type(ty) = self { Some(ty) } else { None }
    }

    pub fn as_map(&self) -> Option<&AffineMap> {
        if let Self::Map(map) = self { Some(map) } else { None }
    }

    /// The text of a string, or the name in a symbol reference.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(bytes) => std::str::from_utf8(bytes).ok(),
            Self::Symbol(name) => Some(name),
            _ => None,
        }
    }

    /// The two names in a reference such as `@kernels::@copy`.
    pub fn as_nested_symbol(&self) -> Option<[&str; 2]> {
        let Self::Opaque(text) = self else { return None };
        let (outer, inner) = text.strip_prefix('@')?.split_once("::@")?;
        Some([outer, inner].map(|name| name.trim_matches('"')))
    }

    /// The numbers in an attribute that is kept as text, such as those of `#nvvm.shape<m = 16, n = 8, k = 8>`.
    pub fn numbers(&self) -> Vec<i64> {
        self.keywords().filter_map(|word| word.trim_matches(['[', ']']).parse().ok()).collect()
    }

    /// The words between a dialect attribute's angle brackets, such as `nsw` and `nuw` in `#arith.overflow<nsw, nuw>`.
    pub fn keywords(&self) -> impl Iterator<Item = &str> {
        let body = if let Self::Opaque(text) = self { text.split_once('<').map_or("", |parts| parts.1) } else { "" };
        body.split([',', ' ', '>']).filter(|word| !word.is_empty())
    }
}

impl Dict {
    pub fn get(&self, name: &str) -> Option<&Attr> {
        self.entries().iter().find(|entry| &*entry.0 == name).map(|entry| &entry.1)
    }

    pub fn remove(&mut self, name: &str) {
        *self = self.entries().iter().filter(|entry| &*entry.0 != name).cloned().collect();
    }

    pub fn entries(&self) -> &[(Name, Attr)] {
        self.0.as_deref().unwrap_or_default()
    }

    /// Adds an attribute, or replaces the one of that name.
    pub fn set(&mut self, name: &str, attr: Attr) {
        let others = self.entries().iter().filter(|entry| &*entry.0 != name).cloned();
        *self = others.chain([(name.into(), attr)]).collect();
    }
}

impl FromIterator<(Name, Attr)> for Dict {
    fn from_iter<I: IntoIterator<Item = (Name, Attr)>>(entries: I) -> Self {
        Self(Some(entries.into_iter().collect::<Rc<[_]>>()).filter(|entries| !entries.is_empty()))
    }
}

pub(crate) fn truncate(bits: u128, width: u32) -> u128 {
    if width >= 128 { bits } else { bits & ((1 << width) - 1) }
}

pub(crate) fn sign_extend(bits: u128, width: u32) -> i128 {
    if width == 0 || width >= 128 { bits as i128 } else { (bits as i128) << (128 - width) >> (128 - width) }
}
