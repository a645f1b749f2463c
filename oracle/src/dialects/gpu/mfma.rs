//! AMD's matrix products, with the layouts of the CDNA manuals. One instruction may do several blocks side by side.

use super::products::{Overflow, Product, element_named, fragment, held_by, meet_all, shape_in_name, unpacked};
use crate::dialects::attributes::ensure_understood;
use crate::dialects::elementwise::of_elements;
use crate::dialects::{Rule, op};
use crate::machine::Machine;
use crate::operands::operands;
use crate::stop::{Result, unsupported};
use plumb_ir::{Attr, FloatKind, Op, Type};

/// There is an op for each shape and type, such as `rocdl.mfma.f32.32x32x8f16`.
pub(in crate::dialects) const PREFIX: &str = "rocdl.mfma.";

pub(super) const WAVE: usize = 64;

/// They permute the lanes of A and B unless they are 0.
const PERMUTATIONS: [&str; 3] = ["cbsz", "abid", "blgp"];

pub(in crate::dialects) const OPS: &[Rule] =
    &[op("amdgpu.mfma", &["m", "n", "k", "blocks", "cbsz", "abid", "blgp"], |m, op| {
        let shape = ["m", "n", "k"].map(|name| op.attr(name).and_then(Attr::as_i64).unwrap_or(0) as usize);
        multiply(m, op, shape, operands(op)?.map(|matrix| m.type_of(matrix).element().clone()))
    })];

pub(in crate::dialects) fn intrinsic(m: &mut Machine, op: &Op) -> Result<()> {
    ensure_understood(op, &PERMUTATIONS)?;
    let parts = || {
        let (sum, shape, factor) = shape_in_name(op.name.strip_prefix(PREFIX)?)?;
        let factor = element_named(factor.trim_end_matches(".1k"))?;
        Some((shape, [factor.clone(), factor, element_named(sum)?]))
    };
    let Some((shape, types)) = parts() else { return unsupported("this op") };
    multiply(m, op, shape, types)
}

fn permutes_lanes(m: &Machine, op: &Op) -> Result<bool> {
    let is_off = |attr: &Attr| attr.as_i64() == Some(0) || attr.keywords().last() == Some("none");
    let as_operands = m.indices(op.operands.get(3..).unwrap_or_default(), "a permutation")?;
    Ok(as_operands.iter().any(|&number| number != 0)
        || !PERMUTATIONS.iter().filter_map(|name| op.attr(name)).all(is_off))
}

/// The row of a lane's element of C, where it has `run` neighbouring ones at a time. Blocks count as lying one below the other.
pub(super) fn row_of_sum(position: usize, lane: usize, size: usize, run: usize) -> usize {
    (position / run * (WAVE / size) + lane / size) * run + position % run
}

/// Neighbouring lanes have the rows of A, and the columns of B and C. Further lanes have the other blocks of A and B,
/// and then what follows along `k`. A lane has four neighbouring rows of C at a time, or one of `f64`.
fn multiply(m: &mut Machine, op: &Op, [rows, columns, depth]: [usize; 3], types: [Type; 3]) -> Result<()> {
    let matrices = operands::<3>(op)?;
    let [a, b, c] = [0, 1, 2].map(|matrix| unpacked(m, &[matrices[matrix]], &types[matrix]));
    let (a, b, accumulators) = (a?, b?, c?);
    let size = rows;
    let held = a.len();
    let is_double = types[2] == Type::Float(FloatKind::F64);
    let blocks = accumulators.len() * WAVE / (size * size).max(1);
    let is_modelled = [4, 16, 32].contains(&size) && columns == size && !(is_double && size == 4);
    if !is_modelled || blocks * size * depth != held * WAVE || permutes_lanes(m, op)? {
        return unsupported("this shape of `mfma`, or one that permutes its lanes");
    }
    let meeting = meet_all(m, op, WAVE, vec![fragment(a), fragment(b)])?;
    let lane = m.lane()?.0;
    m.spend((depth * accumulators.len() / 4) as u64)?;
    let product = Product { types, overflow: Overflow::Open, is_tf32: false };
    let dot = |(position, &accumulator)| {
        let row_of_all = row_of_sum(position, lane, size, if is_double { 1 } else { 4 });
        let block = row_of_all / size;
        let row = row_of_all % size;
        let factor = |matrix, line, k| held_by(&meeting, line + size * (block + blocks * (k / held)), matrix, k % held);
        product.dot(accumulator, (0..depth).map(|k| [factor(0, row, k), factor(1, lane % size, k)]))
    };
    let result = accumulators.iter().enumerate().map(dot).collect::<Result<_>>()?;
    m.define(op, of_elements(m.result_type(op)?, result))
}
