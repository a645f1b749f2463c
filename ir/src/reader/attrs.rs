//! Reads attributes.

use super::cursor::{hex_byte, is_word_byte};
use super::{Reader, Result};
use crate::attr::truncate;
use crate::{Attr, Dense, Dict, FloatKind, Name, Strided, Type};
use std::rc::Rc;

impl<'t> Reader<'t> {
    pub(super) fn attr(&mut self) -> Result<Attr> {
        self.nested(|reader| {
            let next = reader.peek();
            let start = reader.at;
            let attr = match next {
                Some(b'[') => {
                    reader.at += 1;
                    Some(Attr::Array(reader.list("]", Self::attr)?.into()))
                }
                Some(b'{') => Some(Attr::Dict(reader.dict()?)),
                Some(b'"') => {
                    let bytes = reader.string()?;
                    reader.trailing_type()?.is_none().then(|| Attr::String(bytes.into()))
                }
                Some(b'@') => reader.symbol_reference()?,
                Some(b'#') => reader.dialect_attr()?,
                Some(b'-' | b'0'..=b'9') => reader.number()?,
                _ => reader.keyword_attr()?,
            };
            Ok(attr.unwrap_or_else(|| Attr::Opaque(reader.name(reader.since(start)))))
        })
    }

    pub(super) fn dict(&mut self) -> Result<Dict> {
        self.peek();
        let start = self.at;
        let text = self.bracketed()?;
        if let Some(dict) = self.seen_dicts.get(text) {
            return Ok(dict.clone());
        }
        self.at = start;
        self.expect("{")?;
        let entries = self.list("}", |reader| {
            let name = reader.identifier()?;
            Ok((name, if reader.eat("=") { reader.attr()? } else { Attr::Unit }))
        })?;
        let dict = Dict::from_iter(entries);
        self.seen_dicts.insert(text, dict.clone());
        Ok(dict)
    }

    /// A bare or quoted name.
    pub(super) fn identifier(&mut self) -> Result<Name> {
        let quoted = self.peek() == Some(b'"');
        let start = self.at;
        let raw = if quoted { self.raw_string()? } else { self.word() };
        if raw.is_empty() {
            return self.error_at(start, "expected a name");
        }
        if !raw.contains('\\') {
            return Ok(self.name(raw));
        }
        self.at = start;
        Ok(String::from_utf8_lossy(&self.string()?).into())
    }

    // Each function below gives `None` for an attribute that is kept as text.

    fn symbol_reference(&mut self) -> Result<Option<Attr>> {
        self.expect("@")?;
        let mut flat = Some(Attr::Symbol(self.identifier()?));
        while self.rest().starts_with(b"::@") {
            self.at += 3;
            self.identifier()?;
            flat = None;
        }
        Ok(flat)
    }

    fn dialect_attr(&mut self) -> Result<Option<Attr>> {
        let start = self.at;
        let name = self.sigil_name()?;
        if self.rest().starts_with(b"<") {
            self.bracketed()?;
        } else if let Some(attr) = self.attr_aliases.get(name) {
            return Ok(Some(attr.clone()));
        } else if !name.contains('.') && !self.loc_aliases.contains_key(name) {
            return self.error_at(start, format!("the attribute alias `{name}` is not defined"));
        }
        self.trailing_type()?;
        Ok(None)
    }

    fn trailing_type(&mut self) -> Result<Option<Type>> {
        let end = self.at;
        if self.eat(":") {
            return self.ty().map(Some);
        }
        self.at = end;
        Ok(None)
    }

    fn literal(&mut self) -> &'t str {
        self.peek();
        let start = self.at;
        self.take_while(|byte| is_word_byte(byte) || matches!(byte, b'+' | b'-'));
        self.since(start)
    }

    fn number(&mut self) -> Result<Option<Attr>> {
        let start = self.at;
        let literal = self.literal();
        let implied = if literal.contains('.') { Type::Float(FloatKind::F64) } else { Type::I64 };
        let ty = self.trailing_type()?.unwrap_or(implied);
        if ty.width().is_none_or(|width| width > 128) {
            return Ok(None);
        }
        match bits_of(literal, &ty) {
            Some(bits) => Ok(Some(Attr::Number(bits, ty))),
            None => self.error_at(start, format!("`{literal}` is not a value of {ty}")),
        }
    }

    fn keyword_attr(&mut self) -> Result<Option<Attr>> {
        let start = self.at;
        Ok(match self.word() {
            "unit" => Some(Attr::Unit),
            word @ ("true" | "false") => Some(Attr::Number((word == "true").into(), Type::I1)),
            "affine_map" => Some(Attr::Map(Rc::new(self.affine_map()?))),
            "strided" => Some(Attr::Strided(Rc::new(self.strided()?))),
            "array" => self.dense_array()?,
            "dense" => self.dense()?,
            "affine_set" => Some(Attr::Set(Rc::new(self.affine_set()?))),
            "loc" | "sparse" | "dense_resource" | "distinct" => {
                while matches!(self.rest().first(), Some(b'<' | b'(' | b'[')) {
                    self.bracketed()?;
                }
                self.trailing_type()?;
                None
            }
            _ => {
                self.at = start;
                Some(Attr::Type(self.ty()?))
            }
        })
    }

    fn strided(&mut self) -> Result<Strided> {
        self.expect("<")?;
        self.expect("[")?;
        let mut strided = Strided { strides: self.list("]", Self::extent)?, offset: 0 };
        if self.eat(",") {
            self.expect("offset")?;
            self.expect(":")?;
            strided.offset = self.extent()?;
        }
        self.expect(">")?;
        Ok(strided)
    }

    fn dense_array(&mut self) -> Result<Option<Attr>> {
        self.expect("<")?;
        let ty = self.ty()?;
        self.eat(":");
        let literals = self.list(">", |reader| Ok(reader.literal()))?;
        let Type::Int(width @ ..=64, crate::Signedness::Signless) = ty else { return Ok(None) };
        let value = |literal: &&str| Attr::Number(bits_of(literal, &ty)?, ty.clone()).as_i64();
        Ok(literals.iter().map(value).collect::<Option<_>>().map(|values| Attr::Ints(width, values)))
    }

    fn dense(&mut self) -> Result<Option<Attr>> {
        if self.peek() != Some(b'<') {
            return self.error("expected `<`");
        }
        let body = self.bracketed()?;
        self.expect(":")?;
        let ty = self.ty()?;
        let elements = dense_elements(body[1..body.len() - 1].trim(), &ty);
        Ok(elements.map(|elements| Attr::Dense(Rc::new(Dense { ty, elements }))))
    }
}

fn bits_of(literal: &str, ty: &Type) -> Option<u128> {
    let magnitude = literal.strip_prefix('-').unwrap_or(literal);
    let bits = match (magnitude.strip_prefix("0x"), ty) {
        (Some(digits), _) => u128::from_str_radix(digits, 16).ok()?,
        // MLIR too reads a decimal as a double first.
        (None, Type::Float(kind)) => return literal.parse().ok().map(|value| kind.encode(value)),
        (None, _) => magnitude.parse().ok().or_else(|| magnitude.parse::<bool>().ok().map(u128::from))?,
    };
    Some(truncate(if literal.starts_with('-') { bits.wrapping_neg() } else { bits }, ty.width()?))
}

pub(crate) fn dense_elements(body: &str, ty: &Type) -> Option<Vec<u128>> {
    let width = ty.element().stored_width().filter(|width| (1..=128).contains(width))?;
    let count = ty.shape()?.iter().try_fold(1_usize, |count, &size| count.checked_mul(size.try_into().ok()?))?;
    let elements: Vec<u128> = if let Some(digits) = body.strip_prefix("\"0x").and_then(|rest| rest.strip_suffix('"')) {
        let bytes: Vec<u8> = digits.as_bytes().chunks(2).map(hex_byte).collect::<Option<_>>()?;
        raw_elements(&bytes, width, count)?
    } else {
        let literals = body.split(['[', ']', '(', ')', ',']).map(str::trim).filter(|literal| !literal.is_empty());
        let part = if let Type::Complex(kind) = ty.element() { &Type::Float(*kind) } else { ty.element() };
        let parts: Vec<u128> = literals.map(|literal| bits_of(literal, part)).collect::<Option<_>>()?;
        if part == ty.element() {
            parts
        } else {
            parts.chunks_exact(2).map(|parts| parts[0] | parts[1] << (width / 2)).collect()
        }
    };
    (elements.len() == count || elements.len() == 1).then_some(elements)
}

/// Decodes the little-endian bytes that MLIR prints for a large constant. Booleans may be packed eight to a byte.
fn raw_elements(bytes: &[u8], width: u32, count: usize) -> Option<Vec<u128>> {
    if width == 1 && bytes.len() == count.div_ceil(8) {
        return Some((0..count).map(|bit| u128::from(bytes[bit / 8] >> (bit % 8) & 1)).collect());
    }
    let size = width.div_ceil(8) as usize;
    let element =
        |chunk: &[u8]| truncate(chunk.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte)), width);
    bytes.len().is_multiple_of(size).then(|| bytes.chunks(size).map(element).collect())
}
