//! The layout of what a `!spirv.ptr` points to.

use crate::machine::Machine;
use crate::stop::{Result, unsupported};
use plumb_ir::Type;
use std::rc::Rc;

pub(crate) enum Pointee {
    /// A scalar, with its size.
    Scalar(u64),
    /// Also a vector. A run-time array has no length.
    Array { length: Option<u64>, stride: u64, element: Box<Self> },
    /// Each member with its offset.
    Struct(Vec<(u64, Self)>),
}

impl Machine<'_> {
    pub(super) fn pointee(&mut self, pointer: &Type) -> Result<Rc<Pointee>> {
        let Type::Opaque(text) = pointer else { return unsupported(format!("{pointer} as a pointer")) };
        if let Some(known) = self.state.pointees.get(text) {
            return Ok(known.clone());
        }
        let Some(pointee) = text.strip_prefix("!spirv.ptr<").and_then(|mut rest| Pointee::read(&mut rest)) else {
            return unsupported(format!("the type {pointer}"));
        };
        let pointee = Rc::new(pointee);
        self.state.pointees.insert(text.clone(), pointee.clone());
        Ok(pointee)
    }
}

fn eat(rest: &mut &str, prefix: &str) -> bool {
    let Some(after) = rest.trim_start().strip_prefix(prefix) else { return false };
    *rest = after;
    true
}

fn number(rest: &mut &str) -> Option<u64> {
    let text = rest.trim_start();
    let (digits, after) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    *rest = after;
    digits.parse().ok()
}

/// Skips decorations, and then `end`.
fn close(rest: &mut &str, end: char) -> Option<()> {
    let (_, after) = rest.split_once(end)?;
    *rest = after;
    Some(())
}

impl Pointee {
    /// Reads one type off the front of the text. Where it has no explicit layout, its parts are packed.
    fn read(rest: &mut &str) -> Option<Self> {
        if eat(rest, "!spirv.struct<(") {
            let mut members: Vec<(u64, Self)> = Vec::new();
            while !eat(rest, ")") {
                eat(rest, ",");
                let member = Self::read(rest)?;
                let packed = members.last().map_or(0, |last| last.0 + last.1.size());
                let mut explicit = None;
                if eat(rest, "[") {
                    explicit = number(rest);
                    close(rest, ']');
                }
                members.push((explicit.unwrap_or(packed), member));
            }
            close(rest, '>')?;
            return Some(Self::Struct(members));
        }
        let is_sized = eat(rest, "!spirv.array<") || eat(rest, "vector<");
        if is_sized || eat(rest, "!spirv.rtarray<") {
            let length = if is_sized { Some(number(rest)?) } else { None };
            if is_sized && !eat(rest, "x") {
                return None;
            }
            let element = Box::new(Self::read(rest)?);
            let stride = if eat(rest, ", stride=") { number(rest)? } else { element.size() };
            close(rest, '>')?;
            return Some(Self::Array { length, stride, element });
        }
        ["si", "ui", "i", "bf", "f"].into_iter().find(|prefix| eat(rest, prefix))?;
        number(rest).map(|width| Self::Scalar(width.div_ceil(8)))
    }

    pub(super) fn size(&self) -> u64 {
        match self {
            Self::Scalar(size) => *size,
            Self::Array { length, stride, .. } => stride.saturating_mul(length.unwrap_or(0)),
            Self::Struct(members) => members.last().map_or(0, |last| last.0.saturating_add(last.1.size())),
        }
    }

    /// The size of its first scalar.
    pub(super) fn grain(&self) -> u64 {
        match self {
            Self::Scalar(size) => *size,
            Self::Array { element, .. } => element.grain(),
            Self::Struct(members) => members.first().map_or(0, |first| first.1.grain()),
        }
    }
}
