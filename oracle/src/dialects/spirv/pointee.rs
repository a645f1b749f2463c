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
        let read = text.strip_prefix("!spirv.ptr<").and_then(|mut rest| Pointee::read(&mut rest)).map(Rc::new);
        self.state.pointees.extend(read.clone().map(|pointee| (text.clone(), pointee)));
        read.map_or_else(|| unsupported(format!("the type {pointer}")), Ok)
    }
}

fn eat(rest: &mut &str, prefix: &str) -> bool {
    rest.trim_start().strip_prefix(prefix).map(|after| *rest = after).is_some()
}

fn number(rest: &mut &str) -> Option<u64> {
    let text = rest.trim_start();
    let (digits, after) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    *rest = after;
    digits.parse().ok()
}

/// Skips decorations, and then `end`.
fn close(rest: &mut &str, end: char) -> Option<()> {
    rest.split_once(end).map(|parts| *rest = parts.1)
}

impl Pointee {
    /// Reads one type off the front of the text. Where it has no explicit layout, its parts are packed.
    fn read(rest: &mut &str) -> Option<Self> {
        if eat(rest, "!spirv.struct<(") {
            let mut members: Vec<(u64, Self)> = Vec::new();
            while !eat(rest, ")") {
                eat(rest, ",");
                let (member, packed) = (Self::read(rest)?, members.last().map_or(0, |last| last.0 + last.1.size()));
                let explicit = eat(rest, "[").then(|| (number(rest), close(rest, ']')).0).flatten();
                members.push((explicit.unwrap_or(packed), member));
            }
            return close(rest, '>').map(|()| Self::Struct(members));
        }
        let is_sized = eat(rest, "!spirv.array<") || eat(rest, "vector<");
        if is_sized || eat(rest, "!spirv.rtarray<") {
            let length = if is_sized { Some(number(rest).filter(|_| eat(rest, "x"))?) } else { None };
            let element = Box::new(Self::read(rest)?);
            let stride = if eat(rest, ", stride=") { number(rest)? } else { element.size() };
            return close(rest, '>').map(|()| Self::Array { length, stride, element });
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
