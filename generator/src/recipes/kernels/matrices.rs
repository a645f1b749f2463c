//! Products of whole matrices that one warp works on: in `gpu.subgroup_mma_*`, or on vectors for a pass to convert.

use super::fragments::small_bits;
use super::{F16, F32};
use crate::builder::Builder;
use crate::pool::Mixed;
use plumb_ir::{AffineExpr, AffineMap, Attr, Block, Dense, Op, Type, ValueId};
use std::rc::Rc;

/// Where a matrix is in memory.
struct Tile {
    /// The memref and the indices of the first element.
    place: Vec<ValueId>,
    pitch: i64,
}

impl Builder<'_> {
    /// The rows and their pitch in a buffer, or a view of them. The first is aligned to 32 bytes.
    fn rows_of(&mut self, base: ValueId, shape: [i64; 2], pitch: i64, is_reversed: bool) -> Option<ValueId> {
        let (offset, stride) = if is_reversed { ((shape[0] - 1) * pitch, -pitch) } else { (0, pitch) };
        let slice = [&[offset][..], &shape, &[stride, 1]].map(|part| part.iter().copied().map(Mixed::Static).collect());
        self.private_reinterpretation(base, slice)
    }

    /// A matrix of small numbers, or one that the host prints, which may have rows before it and columns after it.
    fn tile(&mut self, element: &Type, [rows, columns]: [i64; 2], is_result: bool, may_reverse: bool) -> Option<Tile> {
        let before = self.one_of(&[0, 0, 2]);
        let pitch = columns.max(16) + self.one_of(&[0, 0, 16]);
        let length = (before + rows) * pitch;
        let is_reversed = may_reverse && self.one_in(3);
        let view = self.kernel_input(element, |b| {
            let base = if is_result { b.result_buffer(length, element) } else { b.tile_contents(length, element) };
            b.rows_of(base?, [before + rows, pitch], pitch, is_reversed)
        })?;
        Some(Tile { place: vec![view, self.index(before), self.index(0)], pitch })
    }

    /// On the host, a global whose numbers are in no pattern that a transposition or a shift would keep.
    fn tile_contents(&mut self, length: i64, element: &Type) -> Option<ValueId> {
        let mut random = fastrand::Rng::with_seed(self.below(256) as u64);
        let elements = (0..length).map(|_| small_bits(element, random.i64(-3..=3))).collect();
        self.global_of(Dense { ty: Type::tensor(vec![length], element.clone()), elements }, false, Some(32))
    }

    /// Succeeds once for a kernel that is one warp. A pass converts all products in one way, so a kernel gets only one.
    fn claim_matrices(&mut self) -> Option<()> {
        let kernel = self.kernel.as_mut()?;
        if kernel.sizes != [[1; 3], [32, 1, 1]] || kernel.has_matrices {
            return None;
        }
        kernel.has_matrices = true;
        Some(())
    }
}

/// m, n and k.
fn any_shape(b: &mut Builder) -> [i64; 3] {
    b.one_of(&[[16, 16, 16], [16, 16, 16], [32, 8, 16], [8, 32, 16]])
}

fn any_types(b: &mut Builder) -> (Type, Type) {
    b.one_of(&[(F16, F16), (F16, F32), (F16, F16), (Type::int(8), Type::I32)])
}

fn flipped([rows, columns]: [i64; 2], is_transposed: bool) -> [i64; 2] {
    if is_transposed { [columns, rows] } else { [rows, columns] }
}

fn flagged(op: Op, name: &str, is_set: bool) -> Op {
    if is_set { op.with(name, Attr::Unit) } else { op }
}

pub(super) fn subgroup_mma(b: &mut Builder) -> Option<()> {
    b.claim_matrices()?;
    let [m, n, k] = any_shape(b);
    let (factor, sum) = any_types(b);
    let spelled = if sum == Type::I32 { b.one_of(&["si8", "ui8"]).into() } else { factor.to_string() };
    let matrix = |[rows, columns]: [i64; 2], element: &str, role: &str| {
        Type::Opaque(format!("!gpu.mma_matrix<{rows}x{columns}x{element}, \"{role}Op\">").into())
    };
    let access = |name: &str, leading: &[ValueId], tile: Tile, is_transposed| {
        let op = Op::new(format!("gpu.subgroup_mma_{name}_matrix")).with_operands(leading).with_operands(&tile.place);
        flagged(op.with("leadDimension", Attr::int(tile.pitch.into(), Type::Index)), "transpose", is_transposed)
    };
    let load = |b: &mut Builder, element: &Type, shape, ty, is_transposed| {
        let tile = b.tile(element, flipped(shape, is_transposed), false, false)?;
        b.assume_unknown(access("load", &[], tile, is_transposed), ty)
    };
    let [transposes_a, transposes_b, transposes_c, transposes_result] = [(); 4].map(|()| b.one_in(3));
    let result = matrix([m, n], &sum.to_string(), "C");
    let lhs = load(b, &factor, [m, k], matrix([m, k], &spelled, "A"), transposes_a)?;
    let rhs = load(b, &factor, [k, n], matrix([k, n], &spelled, "B"), transposes_b)?;
    let constant = |b: &mut Builder| {
        let small = small_bits(&sum, b.one_of(&[1, 2, -2]));
        let value = b.constant(&sum, small);
        b.assume_unknown(Op::new("gpu.subgroup_mma_constant_matrix").with_operands(&[value]), result.clone())
    };
    let start = if b.one_in(2) { constant(b)? } else { load(b, &sum, [m, n], result.clone(), transposes_c)? };
    let compute = Op::new("gpu.subgroup_mma_compute").with_operands(&[lhs, rhs, start]);
    let compute = flagged(flagged(compute, "a_transpose", transposes_a), "b_transpose", transposes_b);
    let mut product = b.assume_unknown(compute, result.clone())?;
    if sum != Type::I32 && b.one_in(2) {
        let kind = format!("#gpu<mma_element_wise {}>", b.one_of(&["addf", "mulf", "divf", "maxf", "minf"]));
        let op = Op::new("gpu.subgroup_mma_elementwise").with_operands(&[product, constant(b)?]);
        product = b.assume_unknown(op.with("opType", Attr::opaque(&kind)), result.clone())?;
    }
    let tile = b.tile(&sum, flipped([m, n], transposes_result), true, false)?;
    b.effect(access("store", &[product], tile, transposes_result));
    Some(())
}

fn map(rank: usize, dims: [usize; 2]) -> Attr {
    Attr::Map(Rc::new(AffineMap { dims: rank, symbols: 0, results: dims.map(AffineExpr::Dim).into() }))
}

fn transfer(op: Op, is_transposed: bool) -> Op {
    let in_bounds = Attr::Array([(); 2].map(|()| Attr::int(1, Type::I1)).into());
    op.with("permutation_map", map(2, if is_transposed { [1, 0] } else { [0, 1] })).with("in_bounds", in_bounds)
}

/// A vector that is read from a new tile, transposed by the read or after it, or not at all.
fn read(b: &mut Builder, element: &Type, shape: [i64; 2], is_for_nvgpu: bool, may_transpose: bool) -> Option<ValueId> {
    let is_transposed = may_transpose && b.one_in(3);
    let stored = flipped(shape, is_transposed);
    let place = match is_for_nvgpu && *element == F16 && b.one_in(2) {
        true => vec![b.shared_rows(element, stored[1])?, b.index(0), b.index(0)],
        false => b.tile(element, stored, false, is_for_nvgpu)?.place,
    };
    let padding = b.constant(element, 0);
    let has_own_op = is_transposed && b.one_in(2);
    let op = Op::new("vector.transfer_read").with_segments(&[&place[..1], &place[1..], &[padding], &[]]);
    let ty = |shape: [i64; 2]| Type::vector(shape.into(), element.clone());
    if !has_own_op {
        return b.assume_unknown(transfer(op, is_transposed), ty(shape));
    }
    let as_stored = b.assume_unknown(transfer(op, false), ty(stored))?;
    let transpose = Op::new("vector.transpose").with_operands(&[as_stored]).with("permutation", Attr::i64s(&[1, 0]));
    b.assume_unknown(transpose, ty(shape))
}

fn splat(b: &mut Builder, ty: &Type, may_broadcast: bool) -> Option<ValueId> {
    let bits = small_bits(ty.element(), b.one_of(&[0, 1, -2]));
    let op = match may_broadcast && b.one_in(2) {
        true => Op::new("vector.broadcast").with_operands(&[b.input(ty.element(), bits)]),
        false => Op::new("arith.constant")
            .with("value", Attr::Dense(Rc::new(Dense { ty: ty.clone(), elements: vec![bits] }))),
    };
    b.assume_unknown(op, ty.clone())
}

/// The op as the body of a loop of two iterations, which carries its last operand.
fn accumulated(b: &mut Builder, mut op: Op, ty: &Type) -> Option<ValueId> {
    let arguments = [Type::Index, ty.clone()].map(|ty| b.module.new_value(ty));
    let bounds = [0, 2, 1].map(|number| b.index(number));
    let start = std::mem::replace(op.operands.last_mut()?, arguments[1]);
    let op = b.detached(op, std::slice::from_ref(ty));
    let body =
        Block { arguments: arguments.into(), ..b.terminated(vec![op.clone()], Op::new("scf.yield"), &op.results) };
    let repeated = Op::new("scf.for").with_operands(&bounds).with_operands(&[start]);
    b.assume_unknown(repeated.with_regions(vec![body.into()]), ty.clone())
}

/// A `vector.contract` of two matrices, of which the indexing maps take each as it is or transposed.
fn contraction(factors: &[ValueId], start: ValueId, [transposes_lhs, transposes_rhs]: [bool; 2]) -> Op {
    let [m, n, k] = [0, 1, 2];
    let maps = [
        map(3, if transposes_lhs { [k, m] } else { [m, k] }),
        map(3, if transposes_rhs { [n, k] } else { [k, n] }),
        map(3, [m, n]),
    ];
    let iterators =
        ["parallel", "parallel", "reduction"].map(|kind| Attr::opaque(&format!("#vector.iterator_type<{kind}>")));
    Op::new("vector.contract")
        .with_operands(factors)
        .with_operands(&[start])
        .with("indexing_maps", Attr::Array(maps.into()))
        .with("iterator_types", Attr::Array(iterators.into()))
        .with("kind", Attr::opaque("#vector.kind<add>"))
}

/// Each thread reads, multiplies and writes the whole matrices. Their shape decides whether the pipeline converts them
/// to `nvgpu` or to `gpu.subgroup_mma_*`.
pub(super) fn vector_product(b: &mut Builder) -> Option<()> {
    b.claim_matrices()?;
    let is_for_nvgpu = b.one_in(2);
    let ([m, n, k], (factor, sum)) =
        if is_for_nvgpu { ([16, 8, 16], (F16, b.one_of(&[F16, F32]))) } else { (any_shape(b), any_types(b)) };
    // Each says whether an operand is given transposed, and its indexing map makes up for it.
    let given = [!is_for_nvgpu && b.one_in(4), b.one_in(2)];
    let mut factors = Vec::new();
    let extension = b.one_of(&["arith.extsi", "arith.extui"]);
    for (shape, is_transposed) in [[m, k], [k, n]].into_iter().zip(given) {
        let shape = flipped(shape, is_transposed);
        // The conversion folds only one transposition into a read.
        let wants_transposed = is_for_nvgpu && factors.len() == 1;
        let value = read(b, &factor, shape, is_for_nvgpu, is_transposed == wants_transposed)?;
        factors.push(match sum {
            Type::I32 => {
                b.assume_unknown(Op::new(extension).with_operands(&[value]), Type::vector(shape.into(), Type::I32))?
            }
            _ => value,
        });
    }
    let result = Type::vector(vec![m, n], sum.clone());
    let start = if b.one_in(2) { splat(b, &result, !is_for_nvgpu)? } else { read(b, &sum, [m, n], false, false)? };
    let contraction = contraction(&factors, start, given);
    let mut product = if b.one_in(3) {
        accumulated(b, contraction, &result)?
    } else {
        b.assume_unknown(contraction, result.clone())?
    };
    if !is_for_nvgpu && sum != Type::I32 && b.one_in(2) {
        let op = Op::new(b.one_of(&["arith.addf", "arith.mulf", "arith.maximumf", "arith.minimumf"]));
        let op = op.with_operands(&[product, splat(b, &result, true)?]);
        product = b.assume_unknown(op, result)?;
    }
    let place = b.tile(&sum, [m, n], true, is_for_nvgpu)?.place;
    let write = Op::new("vector.transfer_write").with_segments(&[&[product], &place[..1], &place[1..], &[]]);
    b.effect(transfer(write, false));
    b.end_of_sharing();
    Some(())
}
