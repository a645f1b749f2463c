//! Prints MLIR's generic form, with one op to a line. Only `{:#}` of a module gives locations.

use crate::attr::sign_extend;
use crate::{
    AffineExpr, AffineMap, Attr, DYNAMIC, Dense, Dict, Layout, Module, Op, Region, ShapedType, Signedness, Strided,
    Type, ValueId,
};
use std::fmt::{Display, Formatter, Result, Write};

fn list<T>(
    f: &mut Formatter,
    items: impl IntoIterator<Item = T>,
    mut each: impl FnMut(&mut Formatter, T) -> Result,
) -> Result {
    for (position, item) in items.into_iter().enumerate() {
        if position > 0 {
            f.write_str(", ")?;
        }
        each(f, item)?;
    }
    Ok(())
}

fn enclosed(f: &mut Formatter, open: &str, items: impl IntoIterator<Item: Display>, close: &str) -> Result {
    f.write_str(open)?;
    list(f, items, |f, item| item.fmt(f))?;
    f.write_str(close)
}

fn quoted(f: &mut Formatter, bytes: &[u8]) -> Result {
    f.write_char('"')?;
    for &byte in bytes {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => f.write_char(byte.into())?,
            _ => write!(f, "\\{byte:02X}")?,
        }
    }
    f.write_char('"')
}

fn identifier(f: &mut Formatter, name: &str) -> Result {
    let is_bare = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.bytes().all(crate::reader::is_word_byte);
    if is_bare { f.write_str(name) } else { quoted(f, name.as_bytes()) }
}

fn extent(f: &mut Formatter, value: i64) -> Result {
    if value == DYNAMIC { f.write_char('?') } else { value.fmt(f) }
}

fn number(f: &mut Formatter, bits: u128, ty: &Type) -> Result {
    match ty {
        Type::Float(_) => write!(f, "0x{bits:X}"),
        Type::Complex(kind) => write!(f, "(0x{:X}, 0x{:X})", bits % (1 << kind.width()), bits >> kind.width()),
        Type::Int(1, Signedness::Signless) => (bits != 0).fmt(f),
        Type::Int(_, Signedness::Unsigned) => bits.fmt(f),
        _ => sign_extend(bits, ty.width().unwrap_or(128)).fmt(f),
    }
}

impl Display for ValueId {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "%{}", self.index())
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter) -> Result {
        f.write_str(&self.aliases)?;
        self.print_op(f, &self.root, 0)?;
        f.write_str(&self.metadata)
    }
}

impl Module {
    fn print_op(&self, f: &mut Formatter, op: &Op, indent: usize) -> Result {
        write!(f, "{:indent$}", "")?;
        if !op.results.is_empty() {
            enclosed(f, "", &op.results, " = ")?;
        }
        quoted(f, op.name.as_bytes())?;
        enclosed(f, "(", &op.operands, ")")?;
        if !op.successors.is_empty() {
            enclosed(f, "[", op.successors.iter().map(|block| format!("^bb{block}")), "]")?;
        }
        match op.properties.entries() {
            [] => {}
            [(name, attr)] if name.is_empty() => write!(f, " <{attr}>")?,
            _ => write!(f, " <{}>", op.properties)?,
        }
        if !op.regions.is_empty() {
            f.write_str(" (")?;
            list(f, &op.regions, |f, region| self.print_region(f, region, indent))?;
            f.write_char(')')?;
        }
        if !op.attributes.entries().is_empty() {
            write!(f, " {}", op.attributes)?;
        }
        enclosed(f, " : (", op.operands.iter().map(|&value| self.type_of(value)), ")")?;
        enclosed(f, " -> (", op.results.iter().map(|&value| self.type_of(value)), ")")?;
        if f.alternate() {
            f.write_str(" loc(")?;
            quoted(f, op.loc.file.as_deref().unwrap_or_default().as_bytes())?;
            write!(f, ":{}:{})", op.loc.line, op.loc.column)?;
        }
        f.write_char('\n')
    }

    fn print_region(&self, f: &mut Formatter, region: &Region, indent: usize) -> Result {
        f.write_str("{\n")?;
        for (position, block) in region.blocks.iter().enumerate() {
            if position > 0 || !block.arguments.is_empty() || block.ops.is_empty() {
                write!(f, "{:indent$}^bb{position}(", "")?;
                list(f, &block.arguments, |f, &value| write!(f, "{value}: {}", self.type_of(value)))?;
                f.write_str("):\n")?;
            }
            block.ops.iter().try_for_each(|op| self.print_op(f, op, indent + 2))?;
        }
        write!(f, "{:indent$}}}", "")
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Self::Int(width, Signedness::Signless) => write!(f, "i{width}"),
            Self::Int(width, Signedness::Signed) => write!(f, "si{width}"),
            Self::Int(width, Signedness::Unsigned) => write!(f, "ui{width}"),
            Self::Index => f.write_str("index"),
            Self::Float(kind) => f.write_str(kind.spelling()),
            Self::Complex(kind) => write!(f, "complex<{}>", kind.spelling()),
            Self::Function(function) => {
                enclosed(f, "(", &function.inputs, ")")?;
                enclosed(f, " -> (", &function.results, ")")
            }
            Self::Tensor(shaped) if shaped.layout == Layout::OfAGraph => write!(f, "!spirv.arm.tensor<{shaped}>"),
            Self::Tensor(shaped) => write!(f, "tensor<{shaped}>"),
            Self::MemRef(shaped) => write!(f, "memref<{shaped}>"),
            Self::Vector(shaped) => write!(f, "vector<{shaped}>"),
            Self::Pointer(0) => f.write_str("!llvm.ptr"),
            Self::Pointer(space) => write!(f, "!llvm.ptr<{space}>"),
            Self::Struct(fields) => enclosed(f, "!llvm.struct<(", fields.iter(), ")>"),
            Self::Array(length, element) => write!(f, "!llvm.array<{length} x {element}>"),
            Self::Opaque(text) => f.write_str(text),
        }
    }
}

impl Display for ShapedType {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match &self.shape {
            None => f.write_str("*x")?,
            Some(shape) => {
                for &size in shape {
                    extent(f, size)?;
                    f.write_char('x')?;
                }
            }
        }
        self.element.fmt(f)?;
        match &self.layout {
            Layout::Identity | Layout::OfAGraph => {}
            Layout::Strided(strided) => write!(f, ", {strided}")?,
            Layout::Other(attr) => write!(f, ", {attr}")?,
        }
        if let Some(space) = &self.space {
            write!(f, ", {space}")?;
        }
        Ok(())
    }
}

impl Display for Strided {
    fn fmt(&self, f: &mut Formatter) -> Result {
        f.write_str("strided<[")?;
        list(f, &self.strides, |f, &stride| extent(f, stride))?;
        f.write_char(']')?;
        if self.offset != 0 {
            f.write_str(", offset: ")?;
            extent(f, self.offset)?;
        }
        f.write_char('>')
    }
}

impl Display for Attr {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Self::Unit => f.write_str("unit"),
            Self::Number(bits, ty) if *ty == Type::I1 => number(f, *bits, ty),
            Self::Number(bits, ty) => number(f, *bits, ty).and_then(|()| write!(f, " : {ty}")),
            Self::String(bytes) => quoted(f, bytes),
            Self::Type(ty) => ty.fmt(f),
            Self::Array(items) => enclosed(f, "[", items.iter(), "]"),
            Self::Dict(dict) => dict.fmt(f),
            Self::Symbol(name) => f.write_char('@').and_then(|()| identifier(f, name)),
            Self::Ints(width, values) if values.is_empty() => write!(f, "array<i{width}>"),
            Self::Ints(1, values) => enclosed(f, "array<i1: ", values.iter().map(|&value| value != 0), ">"),
            Self::Ints(width, values) => enclosed(f, &format!("array<i{width}: "), values.iter(), ">"),
            Self::Dense(dense) => dense.fmt(f),
            Self::Map(map) => map.fmt(f),
            Self::Set(set) => set.fmt(f),
            Self::Strided(strided) => strided.fmt(f),
            Self::Opaque(text) => f.write_str(text),
        }
    }
}

impl Display for Dict {
    fn fmt(&self, f: &mut Formatter) -> Result {
        f.write_char('{')?;
        list(f, self.entries(), |f, (name, attr)| {
            identifier(f, name)?;
            if *attr == Attr::Unit { Ok(()) } else { write!(f, " = {attr}") }
        })?;
        f.write_char('}')
    }
}

impl Display for Dense {
    fn fmt(&self, f: &mut Formatter) -> Result {
        fn nested(f: &mut Formatter, elements: &[u128], shape: &[i64], ty: &Type) -> Result {
            let Some((&size, inner)) = shape.split_first() else { return number(f, elements[0], ty) };
            f.write_char('[')?;
            list(f, elements.chunks(elements.len() / size as usize), |f, row| nested(f, row, inner, ty))?;
            f.write_char(']')
        }
        f.write_str("dense<")?;
        match self.elements[..] {
            [] => {}
            [splat] => number(f, splat, self.ty.element())?,
            _ => nested(f, &self.elements, self.ty.shape().unwrap_or_default(), self.ty.element())?,
        }
        write!(f, "> : {}", self.ty)
    }
}

fn affine_variables(f: &mut Formatter, map: &AffineMap) -> Result {
    enclosed(f, "<(", (0..map.dims).map(AffineExpr::Dim), ")")?;
    if map.symbols > 0 { enclosed(f, "[", (0..map.symbols).map(AffineExpr::Symbol), "]") } else { Ok(()) }
}

impl Display for AffineMap {
    fn fmt(&self, f: &mut Formatter) -> Result {
        f.write_str("affine_map")?;
        affine_variables(f, self)?;
        enclosed(f, " -> (", &self.results, ")>")
    }
}

impl Display for crate::AffineSet {
    fn fmt(&self, f: &mut Formatter) -> Result {
        f.write_str("affine_set")?;
        affine_variables(f, &self.map)?;
        let constraint = |(expr, &is_equality)| format!("{expr} {} 0", if is_equality { "==" } else { ">=" });
        enclosed(f, " : (", self.map.results.iter().zip(&self.is_equality).map(constraint), ")>")
    }
}

impl Display for AffineExpr {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Self::Constant(value) => value.fmt(f),
            Self::Dim(position) => write!(f, "d{position}"),
            Self::Symbol(position) => write!(f, "s{position}"),
            Self::Binary(op, lhs, rhs) => write!(f, "({lhs} {} {rhs})", op.spelling()),
        }
    }
}
