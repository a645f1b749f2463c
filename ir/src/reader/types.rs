//! Reads types.

use super::{Reader, Result};
use crate::{Attr, DYNAMIC, FloatKind, Layout, ShapedType, Signedness, Type};
use std::rc::Rc;

/// The types of the inputs, and of the results.
pub(super) type Signature = (Vec<Type>, Vec<Type>);

/// The longest signature that is cached. This bounds the search for the end of a line in a file that has only one.
const LONGEST_REMEMBERED: usize = 1_000;

impl<'t> Reader<'t> {
    pub(super) fn ty(&mut self) -> Result<Type> {
        self.type_in("")
    }

    /// Within `!llvm.struct` and `!llvm.array`, the dialect's own types may go without their prefix.
    fn type_in(&mut self, implied_prefix: &str) -> Result<Type> {
        let next = self.peek();
        let start = self.at;
        let head = match next {
            Some(b'(') => return self.nested(Self::function_type),
            Some(b'!') => self.sigil_name()?,
            _ => self.word(),
        };
        if self.rest().first() != Some(&b'<') {
            return self.plain_type(start, head, implied_prefix);
        }
        let body = self.at;
        self.bracketed()?;
        let text = self.since(start);
        let end = self.at;
        if let Some(ty) = self.seen_types.get(text) {
            return Ok(ty.clone());
        }
        self.at = body + 1;
        let ty = match self.nested(|reader| reader.parameterized_type(head, implied_prefix))? {
            Some(ty) => ty,
            None if head.starts_with('!') || matches!(head, "vector" | "complex" | "tuple") => {
                Type::Opaque(text.into())
            }
            None if implied_prefix.is_empty() => return self.error_at(start, "expected a type"),
            None => Type::Opaque(format!("{implied_prefix}{text}").into()),
        };
        self.at = end;
        self.seen_types.insert(text, ty.clone());
        Ok(ty)
    }

    fn plain_type(&mut self, start: usize, word: &'t str, implied_prefix: &str) -> Result<Type> {
        let integer = |prefix, sign| Some(Type::Int(word.strip_prefix(prefix)?.parse().ok()?, sign));
        let known = integer("i", Signedness::Signless)
            .or_else(|| integer("si", Signedness::Signed))
            .or_else(|| integer("ui", Signedness::Unsigned))
            .or_else(|| FloatKind::spelled(word).map(Type::Float));
        let is_other_float = word.strip_prefix('f').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        Ok(match (known, word) {
            (Some(ty), _) => ty,
            (_, "index") => Type::Index,
            (_, "!llvm.ptr") => Type::PTR,
            (_, "ptr") if !implied_prefix.is_empty() => Type::PTR,
            _ if is_other_float || matches!(word, "none" | "tf32") => Type::Opaque(self.name(word)),
            _ if word.starts_with('!') => match self.type_aliases.get(word) {
                Some(ty) => ty.clone(),
                None if word.contains('.') => Type::Opaque(self.name(word)),
                None => return self.error_at(start, format!("the type alias `{word}` is not defined")),
            },
            _ if word.is_empty() || implied_prefix.is_empty() => return self.error_at(start, "expected a type"),
            _ => Type::Opaque(format!("{implied_prefix}{word}").into()),
        })
    }

    /// Reads what follows `head<`, or gives `None` for a type that is kept as text.
    fn parameterized_type(&mut self, head: &str, implied_prefix: &str) -> Result<Option<Type>> {
        const LLVM: &str = "!llvm.";
        let llvm_head = if implied_prefix == LLVM { Some(head) } else { None };
        let ty = match (head, head.strip_prefix(LLVM).or(llvm_head)) {
            ("complex", _) => FloatKind::spelled(self.word()).map(Type::Complex),
            ("tensor", _) => self.shaped_type(false)?.map(Type::Tensor),
            ("!spirv.arm.tensor", _) => self
                .shaped_type(false)?
                .map(|shaped| Type::Tensor(Rc::new(ShapedType { layout: Layout::OfAGraph, ..(*shaped).clone() }))),
            ("memref", _) => self.shaped_type(true)?.map(Type::MemRef),
            ("vector", _) => self.shaped_type(false)?.map(Type::Vector),
            (_, Some("struct")) if self.eat("(") => {
                Some(Type::Struct(self.list(")", |reader| reader.type_in(LLVM))?.into()))
            }
            (_, Some("ptr")) if self.peek().is_some_and(|next| next.is_ascii_digit()) => {
                u32::try_from(self.i64()?).ok().map(Type::Pointer)
            }
            (_, Some("array")) => {
                let length = self.i64()?.unsigned_abs();
                self.expect("x")?;
                Some(Type::Array(length, Rc::new(self.type_in(LLVM)?)))
            }
            _ => None,
        };
        if ty.is_some() {
            self.expect(">")?;
        }
        Ok(ty)
    }

    fn shaped_type(&mut self, has_layout: bool) -> Result<Option<Rc<ShapedType>>> {
        let mut shape = Some(Vec::new());
        loop {
            match self.peek() {
                Some(b'[') => return Ok(None),
                Some(b'*') => {
                    shape = None;
                    self.at += 1;
                }
                Some(b'?' | b'0'..=b'9') => {
                    let size = self.extent()?;
                    if let Some(shape) = &mut shape {
                        shape.push(size);
                    }
                }
                _ => break,
            }
            self.expect("x")?;
        }
        let mut shaped = ShapedType { shape, element: self.ty()?, layout: Layout::Identity, space: None };
        while self.eat(",") {
            let attr = self.attr()?;
            if let Some(earlier) = shaped.space.take() {
                shaped.layout = Layout::Other(earlier);
            }
            match attr {
                Attr::Strided(strided) if has_layout => shaped.layout = Layout::Strided((*strided).clone()),
                Attr::Map(_) if has_layout => shaped.layout = Layout::Other(attr),
                _ => shaped.space = Some(attr),
            }
        }
        Ok(Some(Rc::new(shaped)))
    }

    /// A size, stride or offset.
    pub(super) fn extent(&mut self) -> Result<i64> {
        if self.eat("?") { Ok(DYNAMIC) } else { self.i64() }
    }

    fn function_type(&mut self) -> Result<Type> {
        self.signature().map(|(inputs, results)| Type::function(inputs, results))
    }

    /// Reads an op's signature. It mostly ends its line, and is then cached by the rest of that line.
    pub(super) fn op_signature(&mut self) -> Result<Rc<Signature>> {
        let rest = &self.rest()[..self.rest().len().min(LONGEST_REMEMBERED)];
        let line = memchr::memchr(b'\n', rest).map(|length| &rest[..length]);
        if let Some((line, seen)) = line.and_then(|line| self.seen_signatures.get_key_value(line)) {
            self.at += line.len();
            return Ok(seen.clone());
        }
        let start = self.at;
        let signature = Rc::new(self.signature()?);
        if let Some(line) = line
            && start + line.len() == self.at
        {
            self.seen_signatures.insert(line, signature.clone());
        }
        Ok(signature)
    }

    fn signature(&mut self) -> Result<Signature> {
        self.expect("(")?;
        let inputs = self.list(")", Self::ty)?;
        self.expect("->")?;
        Ok((inputs, if self.eat("(") { self.list(")", Self::ty)? } else { vec![self.ty()?] }))
    }
}
