//! AMD's `wmma`: the products of 16 × 16 matrices that a wave of 32 lanes computes, with the layouts of the RDNA manuals.

use super::byte_floats::element_on_the_chip;
use super::products::{Overflow, Product, WARP, fragment, held_by, meet_all, shape_in_name, unpacked};
use crate::Scalar;
use crate::dialects::attributes::ensure_understood;
use crate::dialects::elementwise::of_elements;
use crate::dialects::{Rule, op};
use crate::machine::Machine;
use crate::operands::{attr, operands};
use crate::stop::{Result, unsupported};
use plumb_ir::{Attr, Op, Signedness, Type};

/// There is an op for each shape and type, such as `rocdl.wmma.f32.16x16x16.fp8_bf8`.
pub(in crate::dialects) const PREFIX: &str = "rocdl.wmma.";

const SIZE: usize = 16;

/// The elements of C that each lane has.
const SUMS: usize = SIZE * SIZE / WARP;

pub(in crate::dialects) const OPS: &[Rule] =
    &[op("amdgpu.wmma", &["m", "n", "k", "subwordOffset", "unsignedA", "unsignedB", "clamp"], wrapper)];

fn is_set(op: &Op, name: &str) -> bool {
    op.attr(name).is_some_and(|attr| attr.as_i64() != Some(0))
}

/// The flag speaks only for an integer whose type does not say.
fn with_sign(element: Type, is_unsigned: bool) -> Type {
    match element {
        Type::Int(width, Signedness::Signless) if is_unsigned => Type::Int(width, Signedness::Unsigned),
        other => other,
    }
}

fn wrapper(m: &mut Machine, op: &Op) -> Result<()> {
    let [a, b, c] = operands(op)?.map(|matrix| m.type_of(matrix).element().clone());
    let types = [with_sign(a, is_set(op, "unsignedA")), with_sign(b, is_set(op, "unsignedB")), c];
    multiply(m, op, attr(op, "k", Attr::as_i64)? as usize, types, is_set(op, "subwordOffset"))
}

pub(in crate::dialects) fn intrinsic(m: &mut Machine, op: &Op) -> Result<()> {
    // Those that allow reuse are only hints.
    ensure_understood(op, &["signA", "signB", "clamp", "opsel", "modC", "reuseA", "reuseB"])?;
    let parts = || {
        let (sum, [SIZE, SIZE, depth], factors) = shape_in_name(op.name.strip_prefix(PREFIX)?)? else { return None };
        let (a, b) = factors.split_once('_').unwrap_or((factors, factors));
        let factor = |name, sign| element_on_the_chip(m, name).map(|element| with_sign(element, !is_set(op, sign)));
        Some((depth, [factor(a, "signA")?, factor(b, "signB")?, element_on_the_chip(m, sum)?]))
    };
    let (Some((depth, types)), 3) = (parts(), op.operands.len()) else { return unsupported("this op") };
    // On a float, the sign negates it.
    let negates = matches!(types[0], Type::Float(_)) && (is_set(op, "signA") || is_set(op, "signB"));
    if negates || is_set(op, "modC") {
        return unsupported("a modifier on a matrix of floats");
    }
    multiply(m, op, depth, types, is_set(op, "opsel"))
}

/// Lane `l` has row `l % 16` of A, and that column of B and C. The two halves of the wave share what lies along `k`, and
/// have eight neighbouring rows of C each.
///
/// In RDNA 3 both halves must have all of A and B, and have the rows of C by turns. A sum of 16 bits takes up one half
/// of a register there, and the other half is left open.
fn multiply(m: &mut Machine, op: &Op, depth: usize, types: [Type; 3], is_in_high_halves: bool) -> Result<()> {
    let matrices = operands::<3>(op)?;
    let [a, b, c] = [0, 1, 2].map(|matrix| unpacked(m, &[matrices[matrix]], &types[matrix]));
    let (a, b, accumulators) = (a?, b?, c?);
    let held = a.len();
    let is_repeated = a.len() == depth;
    let spacing = if is_repeated && types[2].width() == Some(16) { 2 } else { 1 };
    if !(is_repeated || 2 * held == depth) || b.len() != held || accumulators.len() != SUMS * spacing {
        return unsupported("this shape of `wmma`");
    }
    let meeting = meet_all(m, op, WARP, vec![fragment(a), fragment(b)])?;
    let lane = m.lane()?.0;
    m.spend(2 * depth as u64)?;
    let overflow = if is_set(op, "clamp") { Overflow::Saturates } else { Overflow::Wraps };
    let product = Product { types, overflow, is_tf32: false };
    let factor = |matrix, line: usize, k: usize| {
        let own = held_by(&meeting, line + SIZE * (k / held), matrix, k % held);
        if is_repeated && own != held_by(&meeting, line + SIZE, matrix, k) { Scalar::Unspecified } else { own }
    };
    let mut result = vec![Scalar::Unspecified; accumulators.len()];
    for sum in 0..SUMS {
        let row = if is_repeated { 2 * sum + lane / SIZE } else { SUMS * (lane / SIZE) + sum };
        let position = sum * spacing + usize::from(is_in_high_halves) % spacing;
        let pairs = (0..depth).map(|k| [factor(0, row, k), factor(1, lane % SIZE, k)]);
        result[position] = product.dot(accumulators[position], pairs)?;
    }
    m.define(op, of_elements(m.result_type(op)?, result))
}
