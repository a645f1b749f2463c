//! Loads in which the lanes of a subgroup read rows for each other: NVIDIA's `ldmatrix` and AMD's transposing loads.

use super::collectives::first_lanes;
use super::products::{WARP, fragment, held_by, meet_all, reinterpreted};
use crate::dialects::elementwise::{elements, of_elements};
use crate::dialects::{Rule, op};
use crate::layout::extent;
use crate::machine::Machine;
use crate::memory::Pointer;
use crate::operands::{attr, operands};
use crate::simt::Participants;
use crate::stop::{Result, unsupported};
use crate::{Scalar, Value};
use plumb_ir::{Attr, Op, Type};

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("nvgpu.ldmatrix", &["numTiles", "transpose"], nvgpu_ldmatrix),
    op("nvvm.ldmatrix", &["num", "layout", "shape", "eltType"], nvvm_ldmatrix),
    op("amdgpu.transpose_load", &[], amdgpu_transposing),
    op("amdgpu.global_transpose_load", &[], amdgpu_transposing),
    op("rocdl.global.load.tr.b64", &[], |m, op| rocdl_transposing(m, op, 8)),
    op("rocdl.global.load.tr.b128", &[], |m, op| rocdl_transposing(m, op, 16)),
    op("rocdl.ds.load.tr8.b64", &[], |m, op| rocdl_transposing(m, op, 8)),
    op("rocdl.ds.load.tr16.b128", &[], |m, op| rocdl_transposing(m, op, 16)),
    op("rocdl.ds.read.tr8.b64", &[], |m, op| rocdl_transposing(m, op, 8)),
    op("rocdl.ds.read.tr16.b64", &[], |m, op| rocdl_transposing(m, op, 16)),
];

const HALF: Type = Type::int(16);

/// The elements of a vector as a value of this type.
fn as_type(elements_of_one_type: Vec<Scalar>, from: &Type, to: &Type) -> Result<Value> {
    Ok(of_elements(to, elements(&reinterpreted(&fragment(elements_of_one_type), from, to.element())?)?))
}

/// Lanes `8t` to `8t + 7` give the rows of tile `t`, each of eight halves of a word. Lane `4g + c` gets halves `2c`
/// and `2c + 1` of row `g` of each tile, or of column `g` if the tiles are transposed.
fn load_tiles(
    m: &mut Machine,
    op: &Op,
    tiles: usize,
    is_transposed: bool,
    row: impl FnOnce(&mut Machine) -> Result<Pointer>,
) -> Result<Vec<Scalar>> {
    let lane = m.lane()?.0;
    let own = if lane < 8 * tiles {
        let pointer = row(m)?;
        m.state.memory.ensure_aligned_within(pointer, 16)?;
        m.state.memory.load(pointer, &Type::vector(vec![8], HALF))?
    } else {
        Scalar::Unspecified.into()
    };
    let meeting = meet_all(m, op, WARP, vec![own])?;
    let half = |position: usize| {
        let line = lane / 4;
        let place = 2 * (lane % 4) + position % 2;
        let (row, column) = if is_transposed { (place, line) } else { (line, place) };
        held_by(&meeting, 8 * (position / 2) + row, 0, column)
    };
    Ok((0..2 * tiles).map(half).collect())
}

fn tile_count(op: &Op, name: &str) -> Result<usize> {
    attr(op, name, |count| count.as_i64().filter(|count| [1, 2, 4].contains(count))).map(|count| count as usize)
}

fn nvgpu_ldmatrix(m: &mut Machine, op: &Op) -> Result<()> {
    let is_transposed = attr(op, "transpose", Attr::as_i64)? != 0;
    let halves = load_tiles(m, op, tile_count(op, "numTiles")?, is_transposed, |m| m.element_at(&op.operands))?;
    m.define(op, as_type(halves, &HALF, m.result_type(op)?)?)
}

fn nvvm_ldmatrix(m: &mut Machine, op: &Op) -> Result<()> {
    if op.keyword("eltType").is_some_and(|element| element != "b16") {
        return unsupported("tiles of other elements than `b16`");
    }
    let [pointer] = operands(op)?;
    let is_transposed = op.keyword("layout") == Some("col");
    let halves = load_tiles(m, op, tile_count(op, "num")?, is_transposed, |m| m.pointer(pointer))?;
    let words = halves.chunks(2).map(|pair| as_type(pair.into(), &HALF, &Type::I32)).collect::<Result<Vec<_>>>()?;
    m.define(op, if let [only] = &words[..] { only.clone() } else { Value::Aggregate(words.into()) })
}

fn amdgpu_transposing(m: &mut Machine, op: &Op) -> Result<()> {
    let pointer = m.element_at(&op.operands)?;
    match m.result_type(op)?.element().width() {
        Some(width @ (8 | 16)) => transposing_load(m, op, pointer, width),
        _ => unsupported("transposing elements of this width"),
    }
}

fn rocdl_transposing(m: &mut Machine, op: &Op, width: u32) -> Result<()> {
    transposing_load(m, op, m.pointer(operands::<1>(op)?[0])?, width)
}

/// The vectors that a group of lanes reads make a matrix with a column for each of them, and each gets its column.
/// A group has 16 lanes on CDNA, and else as many as a vector has elements.
fn transposing_load(m: &mut Machine, op: &Op, pointer: Pointer, width: u32) -> Result<()> {
    let ty = m.result_type(op)?;
    let element = Type::int(width);
    let length = (extent(ty)?.stored * 8 / u64::from(width)) as usize;
    let own = m.state.memory.load(pointer, &Type::vector(vec![length as i64], element.clone()))?;
    if m.state.simt.thread.is_none() {
        // A function by itself is one lane, and nothing is known of what the others read.
        return m.define(op, as_type(vec![Scalar::Unspecified; length], &element, ty)?);
    }
    let (lane, size) = m.lane()?;
    let meeting = m.meet(op, Participants::Lanes(first_lanes(size)), vec![own])?;
    let group = if size == 64 { 16 } else { length.max(1) };
    let of_row = |row: usize| {
        let position = row * group + lane % group;
        held_by(&meeting, lane / group * group + position / length, 0, position % length)
    };
    m.define(op, as_type((0..length).map(of_row).collect(), &element, ty)?)
}
