//! The `sparse_tensor` dialect. A sparse tensor is the dense tensor that has zeros wherever it stores nothing.
//!
//! The ops that can tell a stored zero from one that is not stored have no such meaning, and no row.

use super::{Rule, op, tensor};
use crate::bounds::{Ball, Format};
use crate::machine::Machine;
use crate::operands::{attr, operands};
use crate::stop::{Result, unsupported};
use crate::{Array, PoisonReason, Scalar};
use plumb_ir::{Attr, Op, Type};

const FIELD: &[&str] = &["specifierKind", "level"];

pub(super) const OPS: &[Rule] = &[
    op("sparse_tensor.convert", &[], convert),
    op("sparse_tensor.load", &["hasInserts"], convert),
    op("sparse_tensor.concatenate", &["dimension"], |m, op| {
        tensor::concat(m, op, attr(op, "dimension", Attr::as_i64)? as usize)
    }),
    op("sparse_tensor.storage_specifier.init", &[], new_specifier),
    op("sparse_tensor.storage_specifier.get", FIELD, |m, op| {
        m.define(op, tensor::source(m, op)?.elements.at(field(m, op)?))
    }),
    op("sparse_tensor.storage_specifier.set", FIELD, set_field),
];

/// A specifier is a list with the fields of each of these kinds for each level. All but the first begin as 0.
const KINDS: [&str; 4] = ["lvl_sz", "pos_mem_sz", "crd_mem_sz", "val_mem_sz"];
const MAX_LEVELS: usize = 8;

/// What an element is that a tensor of this type does not store, if it is sparse.
///
/// Sparse code skips such an element, and so never makes the -0.0 or the NaN that a product with it may be. A float is
/// therefore a zero of either sign.
pub(super) fn implicit_zero(ty: &Type) -> Option<Scalar> {
    let Some(Attr::Opaque(encoding)) = &ty.shaped()?.space else { return None };
    encoding.starts_with("#sparse_tensor.encoding").then(|| match ty.element() {
        _ if encoding.contains("explicitVal") => Scalar::Unspecified,
        &Type::Float(kind) => Format::of(kind).map_or(Scalar::Unspecified, |format| Ball::ZERO.scalar(format)),
        Type::Int(..) | Type::Index => Scalar::Bits(0),
        _ => Scalar::Unspecified,
    })
}

/// The most positions or coordinates that the encoding's widths allow.
fn capacity(ty: &Type) -> Result<u64> {
    let words: Vec<&str> = ty.shaped().into_iter().flat_map(|ty| &ty.space).flat_map(Attr::keywords).collect();
    if words.iter().any(|word| ["explicitVal", "structured", "slice"].iter().any(|part| word.contains(part))) {
        return unsupported("an encoding that makes a promise about the elements");
    }
    let widths = words.windows(3).filter(|words| matches!(words[0], "posWidth" | "crdWidth"));
    let narrowest = widths.filter_map(|words| words[2].parse::<u32>().ok()).filter(|&width| width > 0).min();
    Ok(narrowest.and_then(|width| 1_u64.checked_shl(width - 1)).unwrap_or(u64::MAX))
}

/// Whether an element is stored depends on its value, so each must have one.
fn convert(m: &mut Machine, op: &Op) -> Result<()> {
    let source = tensor::source(m, op)?;
    let ty = m.result_type(op)?;
    let mut elements = source.elements.clone();
    if let Some(zero) = implicit_zero(ty) {
        if m.reserve(&source.shape)? as u64 >= capacity(ty)? {
            return unsupported("more elements than the encoding's widths are sure to count");
        }
        for (position, element) in source.elements.iter().enumerate() {
            match (element, ty.element()) {
                (Scalar::Poison(_), _) => return m.indefinite(element, "an element to be stored or left out"),
                (Scalar::Bits(bits), Type::Float(kind)) if kind.decode(bits) == 0.0 => elements.set(position, zero),
                (_, Type::Complex(_)) => return unsupported("a sparse tensor of complex numbers"),
                _ => {}
            }
        }
    }
    tensor::define(m, op, source.shape.clone(), elements)
}

fn field(m: &Machine, op: &Op) -> Result<usize> {
    let name = op.keyword("specifierKind");
    let mut level = op.attr("level").and_then(Attr::as_i64).unwrap_or(0) as usize;
    if name == Some("crd_mem_sz") {
        level = owner_of_coordinates(m, m.type_of(operands::<1>(op)?[0]), level)?;
    }
    match KINDS.iter().position(|&kind| name == Some(kind)) {
        Some(kind) if level < MAX_LEVELS => Ok(kind * MAX_LEVELS + level),
        _ => unsupported("this field of a storage specifier"),
    }
}

/// The level whose buffer has this level's coordinates. A `singleton` shares that of the level before it, unless it is
/// `soa`.
fn owner_of_coordinates(m: &Machine, specifier: &Type, level: usize) -> Result<usize> {
    let text = specifier.to_string();
    let encoding = text.split_once('<').map_or("", |parts| parts.1.trim_end_matches('>'));
    let encoding = m.module.alias(encoding).unwrap_or(encoding);
    let formats: Vec<&str> = encoding.split(" : ").skip(1).collect();
    let has_its_own = |format: &&str| !format.starts_with("singleton") || format.contains("soa");
    let owner = formats.get(..=level).and_then(|formats| formats.iter().rposition(has_its_own));
    owner.map_or_else(|| unsupported(format!("level {level} of {text}")), Ok)
}

fn new_specifier(m: &mut Machine, op: &Op) -> Result<()> {
    if !op.operands.is_empty() {
        return unsupported("the storage specifier of a slice");
    }
    let unset = m.poison(op, PoisonReason::UninitializedMemory);
    let count = KINDS.len() * MAX_LEVELS;
    let elements = (0..count).map(|field| if field < MAX_LEVELS { unset } else { Scalar::Bits(0) }).collect();
    m.define(op, Array { shape: vec![count as i64], elements })
}

fn set_field(m: &mut Machine, op: &Op) -> Result<()> {
    let [specifier, value] = operands(op)?;
    let mut fields = (*m.array(specifier)?).clone();
    fields.elements.set(field(m, op)?, m.scalar(value)?);
    m.define(op, fields)
}
