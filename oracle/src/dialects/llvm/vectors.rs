//! The intrinsics on whole vectors: masked accesses, reductions and matrices.

use crate::dialects::combiner::Combiner;
use crate::dialects::elementwise::{definite, elements};
use crate::dialects::fast_math::FastMath;
use crate::dialects::tensor::tabulate;
use crate::dialects::{Rule, op};
use crate::float::Float;
use crate::layout::extent;
use crate::machine::Machine;
use crate::memory::{Pointer, ensure_aligned};
use crate::operands::{alignment, as_scalar, attr, float_kind, operands, ranked};
use crate::stop::{Result, unsupported};
use crate::{Array, PoisonReason, Scalar, Value};
use plumb_ir::{Attr, Op, Type, ValueId};

const ACCESS: &[&str] = &["alignment", "nontemporal", "arg_attrs"];

macro_rules! reductions {
    ($($name:literal)*) => {
        &[$(
            op(concat!("llvm.intr.vector.reduce.", $name), &["fastmathFlags"], reduce),
            op(concat!("llvm.intr.vp.reduce.", $name), &[], reduce)
        ),*]
    };
}

pub(in crate::dialects) const REDUCTIONS: &[Rule] = reductions!(
    "add" "mul" "and" "or" "xor" "smax" "smin" "umax" "umin" "fadd" "fmul" "fmax" "fmin" "fmaximum" "fminimum");

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("llvm.intr.masked.load", ACCESS, load),
    op("llvm.intr.masked.expandload", ACCESS, load),
    op("llvm.intr.masked.gather", ACCESS, load),
    op("llvm.intr.masked.store", ACCESS, store),
    op("llvm.intr.masked.compressstore", ACCESS, store),
    op("llvm.intr.masked.scatter", ACCESS, store),
    op("llvm.intr.stepvector", &[], crate::dialects::vector::shapes::step),
    op("llvm.intr.matrix.transpose", &["rows", "columns"], transpose),
    op("llvm.intr.matrix.multiply", &["lhs_rows", "lhs_columns", "rhs_columns"], multiply),
];

/// `expandload` and `compressstore` have theirs as an attribute of the pointer argument.
fn promised_alignment(op: &Op) -> Result<u64> {
    let mut bytes = alignment(op);
    for argument in op.attr("arg_attrs").and_then(Attr::as_array).unwrap_or_default() {
        let Attr::Dict(attrs) = argument else { return unsupported("these argument attributes") };
        for (name, attr) in attrs.entries() {
            match (&**name, attr.as_i64()) {
                ("llvm.align", Some(own @ 1..)) => bytes = bytes.max(own as u64),
                _ => return unsupported(format!("the attribute `{name}`")),
            }
        }
    }
    Ok(bytes)
}

/// The address of each lane that is on.
fn addresses(m: &mut Machine, op: &Op, [base, mask]: [ValueId; 2], element: &Type) -> Result<Vec<Option<Pointer>>> {
    if element.width().is_some_and(|width| width < 8 || !width.is_power_of_two()) {
        return unsupported(format!("a masked access to elements of {element}"));
    }
    // MLIR's verifier does not compare the lengths of these vectors.
    let mut types = op.operands.iter().chain(&op.results).map(|&value| m.type_of(value));
    let lanes = ranked(m.type_of(mask))?;
    if types.any(|ty| ranked(ty).is_ok_and(|shape| shape != lanes)) {
        return unsupported("a masked access whose vectors differ in length");
    }
    let mask = m.array(mask)?;
    let size = extent(element)?.stride();
    let mut addresses = Vec::new();
    let is_compressed = op.name.contains("expand") || op.name.contains("compress");
    let alignment = promised_alignment(op)?;
    m.reserve(&mask.shape)?;
    for (lane, bit) in mask.elements.iter().enumerate() {
        if m.bits_of(&bit.into(), "the mask")? == 0 {
            addresses.push(None);
            continue;
        }
        let (start, step) = match m.value(base)? {
            Value::Array(pointers) => (m.pointer_of(&pointers.elements.at(lane).into())?, 0),
            start => (m.pointer_of(start)?, if is_compressed { addresses.iter().flatten().count() } else { lane }),
        };
        ensure_aligned(start, alignment)?;
        addresses.push(Some(start.offset(step as i64 * size as i64)));
    }
    Ok(addresses)
}

fn load(m: &mut Machine, op: &Op) -> Result<()> {
    let element = m.result_type(op)?.element();
    let passed = op.operands.get(2).map(|&id| m.array(id)).transpose()?;
    let mut lanes = Vec::new();
    for (lane, address) in addresses(m, op, operands(op)?, element)?.into_iter().enumerate() {
        lanes.push(match (address, &passed) {
            (Some(address), _) => as_scalar(&m.state.memory.load(address, element)?)?,
            (None, Some(passed)) => passed.elements.at(lane),
            (None, None) => m.poison(op, PoisonReason::OpenLane),
        });
    }
    m.define(op, Array { shape: vec![lanes.len() as i64], elements: lanes.into() })
}

fn store(m: &mut Machine, op: &Op) -> Result<()> {
    let [vector, base, mask] = operands(op)?;
    let element = m.type_of(vector).element();
    let vector = m.array(vector)?;
    for (address, lane) in addresses(m, op, [base, mask], element)?.into_iter().zip(vector.elements.iter()) {
        if let Some(address) = address {
            m.state.memory.store(address, element, &lane.into())?;
        }
    }
    Ok(())
}

/// The operands are perhaps a start, then the vector, and then perhaps a mask and a length. Without fast-math flags,
/// floats are combined in order.
fn reduce(m: &mut Machine, op: &Op) -> Result<()> {
    let ty = m.result_type(op)?;
    let mut terms = Vec::new();
    let combiner = Combiner::named(op.name.rsplit('.').next().unwrap_or_default(), ty)?;
    for &operand in op.operands.iter().take(2) {
        terms.extend(elements(m.value(operand)?)?);
    }
    if let [_, _, mask, length] = op.operands[..] {
        let mask = m.array(mask)?;
        let lanes = terms.split_off(1);
        for (lane, bit) in lanes.into_iter().zip(mask.elements.iter()).take(m.index(length, "the length")? as usize) {
            if bit != Scalar::Bits(0) {
                terms.push(definite([bit], |_| Ok(lane))?);
            }
        }
    }
    m.spend(terms.len() as u64 / 2)?;
    let result = match op.attr("fastmathFlags").into_iter().flat_map(Attr::keywords).collect::<Vec<_>>()[..] {
        [] | ["none"] => combiner.in_order(ty, &terms)?,
        ["reassoc"] => combiner.scalars(ty, &terms)?,
        _ => Scalar::Unspecified,
    };
    let Some((flags, kind)) = FastMath::of(op).zip(float_kind(ty).ok()) else { return m.define(op, result) };
    terms.push(combiner.in_order(ty, &terms)?);
    let floats: Vec<Float> = terms.iter().filter_map(|&term| Float::of(term, kind)).collect();
    let poison = terms.into_iter().find(|term| matches!(term, Scalar::Poison(_)));
    let result = poison.or_else(|| flags.breach(m, op, &floats)).unwrap_or(result);
    m.define(op, result)
}

/// A matrix is a vector of its columns.
fn transpose(m: &mut Machine, op: &Op) -> Result<()> {
    let matrix = m.array(operands::<1>(op)?[0])?;
    let rows = attr(op, "rows", Attr::as_i64)?;
    let columns = attr(op, "columns", Attr::as_i64)?;
    if rows < 1 || rows.checked_mul(columns) != Some(matrix.elements.len() as i64) {
        return unsupported("a matrix of another size than its vector");
    }
    tabulate(m, op, matrix.shape.clone(), |_, at| {
        Ok(matrix.elements.at((at[0] % columns * rows + at[0] / columns) as usize))
    })
}

fn multiply(m: &mut Machine, op: &Op) -> Result<()> {
    let [lhs, rhs] = operands(op)?;
    let ty = m.result_type(op)?;
    let rows = attr(op, "lhs_rows", Attr::as_i64)?.max(1);
    let inner = attr(op, "lhs_columns", Attr::as_i64)?;
    let lhs = m.array(lhs)?;
    let rhs = m.array(rhs)?;
    let element = ty.element();
    let (plus, times) = (Combiner::named("add", ty)?, Combiner::named("mul", ty)?);
    tabulate(m, op, ranked(ty)?.to_vec(), |m, at| {
        m.reserve(&[inner])?;
        let product = |k: i64| match (
            lhs.elements.get((k * rows + at[0] % rows) as usize),
            rhs.elements.get((at[0] / rows * inner + k) as usize),
        ) {
            (Some(lhs), Some(rhs)) => times.scalars(element, &[lhs, rhs]),
            _ => unsupported("a matrix of another size than its vector"),
        };
        plus.scalars(element, &(0..inner).map(product).collect::<Result<Vec<_>>>()?)
    })
}
