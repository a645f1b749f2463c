//! Matrix products in which A has two elements of each four along `k`, and metadata of two bits says where each belongs.

use super::byte_floats::element_on_the_chip;
use super::mfma::{WAVE, row_of_sum};
use super::mma::{factor_of_a, factor_of_b};
use super::products::{
    Overflow, Product, WARP, element_named, fragment, held_by, in_registers, meet_all, shape_in_name, unpacked,
};
use crate::Scalar;
use crate::dialects::attributes::ensure_understood;
use crate::dialects::elementwise::of_elements;
use crate::dialects::{Rule, op};
use crate::machine::Machine;
use crate::operands::{attr, operands};
use crate::simt::Meeting;
use crate::stop::{Result, unsupported};
use plumb_ir::{Attr, Op, Type, ValueId};

/// There is an op for each shape and type, such as `rocdl.smfmac.f32.16x16x64.bf8.fp8`.
pub(in crate::dialects) const AMD_PREFIX: &str = "rocdl.smfmac.";

/// What `nvgpu.mma.sp.sync` is lowered to. It is in no table, since any other assembly must never be run.
pub(in crate::dialects) const ASSEMBLY: &str = "llvm.inline_asm";

/// The position of the metadata among what each lane brings, after A and B.
const METADATA: usize = 2;

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("amdgpu.sparse_mfma", &["m", "n", "k", "cbsz", "abid"], |m, op| {
        let number = |name| op.attr(name).and_then(Attr::as_i64).unwrap_or(0);
        let types = operands(op)?.map(|matrix| m.type_of(matrix).element().clone());
        on_amd(m, op, ["m", "n", "k"].map(|name| number(name) as usize), types, [number("cbsz"), number("abid")])
    }),
    op("nvgpu.mma.sp.sync", &["mmaShape", "sparsitySelector"], nvgpu),
];

/// Brings A, B and the metadata to a meeting of the subgroup. Gives that, and the elements of C.
fn meet(
    m: &mut Machine,
    op: &Op,
    lanes: usize,
    [a, b, c, metadata]: [&[ValueId]; 4],
    types: &[Type; 3],
) -> Result<(Meeting, Vec<Scalar>)> {
    let brought = [unpacked(m, a, &types[0])?, unpacked(m, b, &types[1])?, unpacked(m, metadata, &Type::int(2))?];
    Ok((meet_all(m, op, lanes, brought.map(fragment).into())?, unpacked(m, c, &types[2])?))
}

/// The place along `k` of the `stored`th element of a row, given its entry of the metadata and that of its neighbour.
fn place_of(stored: usize, entry: impl Fn(usize) -> Scalar) -> Option<usize> {
    match [stored & !1, stored | 1].map(entry) {
        [Scalar::Bits(first), Scalar::Bits(second)] if first < second => {
            Some(stored / 2 * 4 + [first, second][stored % 2] as usize)
        }
        _ => None,
    }
}

pub(in crate::dialects) fn amd_intrinsic(m: &mut Machine, op: &Op) -> Result<()> {
    ensure_understood(op, &[])?;
    let parts = || {
        let (sum, shape, factors) = shape_in_name(op.name.strip_prefix(AMD_PREFIX)?)?;
        let (a, b) = factors.split_once('.').unwrap_or((factors, factors));
        Some((shape, [element_on_the_chip(m, a)?, element_on_the_chip(m, b)?, element_on_the_chip(m, sum)?]))
    };
    let (Some((shape, types)), [_, _, _, _, cbsz, abid]) = (parts(), &op.operands[..]) else {
        return unsupported("this op");
    };
    let selection = [m.index(*cbsz, "`cbsz`")?, m.index(*abid, "`abid`")?];
    on_amd(m, op, shape, types, selection)
}

/// The layouts are those of `mfma`. A fragment of B that fills more than four registers is two such, one after the other.
fn on_amd(m: &mut Machine, op: &Op, shape: [usize; 3], types: [Type; 3], [cbsz, abid]: [i64; 2]) -> Result<()> {
    let ([size @ (16 | 32), columns, depth], registers) = (shape, operands::<4>(op)?) else {
        return unsupported("this shape of a sparse `mfma`");
    };
    let (meeting, accumulators) = meet(m, op, WAVE, registers.each_ref().map(std::slice::from_ref), &types)?;
    let groups = WAVE / size;
    let lane = m.lane()?.0;
    let held = depth / 2 / groups;
    let lengths = [0, 1].map(|matrix| unpacked(m, &[registers[matrix]], &types[matrix]).map(|own| own.len()).ok());
    if columns != size || ![4, 8, 16].contains(&held) || lengths != [Some(held), Some(2 * held)] {
        return unsupported("this shape of a sparse `mfma`");
    }
    m.spend((depth * accumulators.len() / 8) as u64)?;
    let first_entry = if cbsz == 0 { abid as usize % (16 / held) * held } else { 0 };
    let run = (2 * held).min(128 / types[1].width().unwrap_or(8) as usize);
    let product = Product { types, overflow: Overflow::Open, is_tf32: false };
    let dot = |(position, &accumulator)| {
        let row = row_of_sum(position, lane, size, 4);
        let pair = |stored: usize| {
            let owner = row + size * (stored / held);
            let Some(k) = place_of(stored, |own| held_by(&meeting, owner, METADATA, first_entry + own % held)) else {
                return [Scalar::Unspecified; 2];
            };
            let of_b = held_by(&meeting, lane % size + size * (k / run % groups), 1, k / run / groups * run + k % run);
            [held_by(&meeting, owner, 0, stored % held), of_b]
        };
        product.dot(accumulator, (0..depth / 2).map(pair))
    };
    let result = accumulators.iter().enumerate().map(dot).collect::<Result<_>>()?;
    m.define(op, of_elements(m.result_type(op)?, result))
}

fn nvgpu(m: &mut Machine, op: &Op) -> Result<()> {
    let registers = operands::<4>(op)?;
    let k = attr(op, "mmaShape", |shape| shape.as_array()?.get(2)?.as_i64())?;
    let types = [0, 1, 2].map(|matrix| m.type_of(registers[matrix]).element().clone());
    let product = Product { types, overflow: Overflow::Open, is_tf32: false };
    let selector = op.attr("sparsitySelector").and_then(Attr::as_i64).unwrap_or(0);
    let groups = registers.each_ref().map(std::slice::from_ref);
    let result = on_nvidia(m, op, &product, groups, k as usize, selector as usize)?;
    m.define(op, of_elements(m.result_type(op)?, result))
}

/// As in `mma.sp.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {$0,$1,$2,$3},{$4,$5},{$6,$7},{$8,$9,$10,$11},$12,0x0;`.
pub(in crate::dialects) fn assembly(m: &mut Machine, op: &Op) -> Result<()> {
    let parts = || {
        let fields = m.result_type(op).ok()?;
        let text = op.attr("asm_string")?.as_str()?;
        let Type::Struct(fields) = fields else { return None };
        let (name, lists) = text.strip_prefix("mma.sp.sync.aligned.m16n8k")?.strip_suffix(';')?.split_once(" {")?;
        let (k, types) = name.split_once(".row.col.")?;
        let overflow = if types.starts_with("satfinite.") { Overflow::Saturates } else { Overflow::Wraps };
        let types: Vec<Type> =
            types.trim_start_matches("satfinite.").split('.').map(element_named).collect::<Option<_>>()?;
        let [d, a, b, c] = types.try_into().ok()?;
        let (lists, selector) = lists.rsplit_once(",0x")?;
        // The results are numbered first.
        let operand = |name: &str| {
            op.operands.get(name.strip_prefix('$')?.parse::<usize>().ok()?.checked_sub(fields.len())?).copied()
        };
        let list = |list: &str| list.trim_start_matches('{').split(',').map(operand).collect::<Option<Vec<_>>>();
        let (results, lists) = lists.split_once("},")?;
        let groups: [Vec<ValueId>; 4] = lists.split("},").map(list).collect::<Option<Vec<_>>>()?.try_into().ok()?;
        let is_in_order = results.split(',').map(String::from).eq((0..fields.len()).map(|own| format!("${own}")));
        let product = (is_in_order && d == c).then_some(Product { types: [a, b, c], overflow, is_tf32: false })?;
        Some((fields, product, groups, k.parse().ok()?, selector.parse().ok()?))
    };
    let Some((fields, product, groups, k, selector)) = parts() else { return unsupported("this op") };
    let result = on_nvidia(m, op, &product, groups.each_ref().map(Vec::as_slice), k, selector)?;
    m.define(op, in_registers(fields, &result))
}

/// What is stored of A has the layout of a dense matrix. Of each four lanes, the selector chooses as many as have the
/// metadata of their two rows: for 16 bits each has eight entries of both rows, and for 8 bits sixteen of one.
fn on_nvidia(
    m: &mut Machine,
    op: &Op,
    product: &Product,
    groups: [&[ValueId]; 4],
    k: usize,
    selector: usize,
) -> Result<Vec<Scalar>> {
    let packed = 32 / product.types[0].width().unwrap_or(1).max(1) as usize;
    let owners = k / 16;
    let (meeting, accumulators) = meet(m, op, WARP, groups, &product.types)?;
    let is_modelled = matches!((packed, k), (2, 16 | 32) | (4, 32 | 64)) && accumulators.len() == 4;
    if !is_modelled || (selector + 1) * owners > 4 {
        return unsupported("this shape, type or selector of `mma.sp.sync`");
    }
    m.spend(k as u64 / 2)?;
    let lane = m.lane()?.0;
    let dot = |(position, &accumulator): (usize, &Scalar)| {
        let half = position / 2;
        let column = 2 * (lane % 4) + position % 2;
        let entry = |stored: usize| {
            let (owner, within) =
                if packed == 2 { (stored / 8, 8 * half + stored % 8) } else { (stored / 16 * 2 + half, stored % 16) };
            held_by(&meeting, lane / 4 * 4 + selector * owners + owner, METADATA, within)
        };
        let pair = |stored| {
            let of_b = place_of(stored, entry).map(|k| factor_of_b(&meeting, packed, column, k));
            [factor_of_a(&meeting, packed, 2, lane / 4 + 8 * half, stored), of_b.unwrap_or(Scalar::Unspecified)]
        };
        product.dot(accumulator, (0..k / 2).map(pair))
    };
    accumulators.iter().enumerate().map(dot).collect()
}
