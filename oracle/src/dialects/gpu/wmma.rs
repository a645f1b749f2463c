//! Matrices that a warp holds together: `gpu.subgroup_mma_*`, and `nvvm.wmma.*`, which those become.
//!
//! Which lane has which element is left to the device. Here each has the next 32nd of the matrix, row by row. Where
//! the registers have room for more, its elements are repeated.

use super::products::{Overflow, Product, WARP, element_named, fragment, held_by, meet_all, reinterpreted, unpacked};
use crate::dialects::combiner::Combiner;
use crate::dialects::elementwise::{elements, of_elements};
use crate::dialects::{Rule, op};
use crate::float::FloatOp;
use crate::layout::extent;
use crate::machine::Machine;
use crate::memory::Pointer;
use crate::operands::{as_scalar, attr, operands};
use crate::stop::{Result, undefined, unsupported};
use crate::{Scalar, Undefined, Value};
use plumb_ir::{Attr, FloatKind, Op, Type, ValueId};

const ACCESS: &[&str] = &["leadDimension", "transpose"];
const NVVM_ACCESS: &[&str] = &["m", "n", "k", "layout", "eltype", "frag"];

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("gpu.subgroup_mma_load_matrix", ACCESS, |m, op| {
        let share = Tile::in_memref(m, op, &op.operands, m.result_type(op)?)?.load(m, op)?;
        m.define(op, fragment(share))
    }),
    op("gpu.subgroup_mma_store_matrix", ACCESS, |m, op| {
        let [matrix] = operands(op)?;
        Tile::in_memref(m, op, &op.operands[1..], m.type_of(matrix))?.store(m, op, &elements(m.value(matrix)?)?)
    }),
    op("gpu.subgroup_mma_constant_matrix", &[], |m, op| {
        let value = m.scalar(operands::<1>(op)?[0])?;
        let matrix = Matrix::of_type(m.result_type(op)?)?;
        m.define(op, fragment(vec![value; matrix.share()]))
    }),
    op("gpu.subgroup_mma_elementwise", &["opType"], elementwise),
    // The loads have transposed them already.
    op("gpu.subgroup_mma_compute", &["a_transpose", "b_transpose"], compute),
    op("nvvm.wmma.load", NVVM_ACCESS, nvvm_load),
    op("nvvm.wmma.store", NVVM_ACCESS, nvvm_store),
    op("nvvm.wmma.mma", &["m", "n", "k", "layoutA", "layoutB", "eltypeA", "eltypeB"], nvvm_compute),
];

struct Matrix {
    rows: usize,
    columns: usize,
    element: Type,
}

impl Matrix {
    fn new([rows, columns]: [usize; 2], element: Option<Type>) -> Result<Self> {
        let is_modelled = [rows, columns].iter().all(|size| (1..=64).contains(size)) && (rows * columns) % WARP == 0;
        let matrix = element.filter(|_| is_modelled).map(|element| Self { rows, columns, element });
        matrix.map_or_else(|| unsupported("this shape or type of matrix"), Ok)
    }

    /// From a type such as `!gpu.mma_matrix<16x8xf16, "AOp">`.
    fn of_type(ty: &Type) -> Result<Self> {
        let text = ty.to_string();
        let mut words = text.trim_start_matches("!gpu.mma_matrix<").split(['x', ',']);
        let mut next_size = || words.next().and_then(|size| size.parse().ok()).unwrap_or(0);
        let shape = [next_size(), next_size()];
        Self::new(shape, words.next().and_then(element_named))
    }

    /// Operand `a`, `b` or `c` of an op of `nvvm`, whose elements the attribute `element` names.
    fn of_operand(op: &Op, operand: &str, element: &str) -> Result<Self> {
        let [m, n, k] = ["m", "n", "k"].map(|name| op.attr(name).and_then(Attr::as_i64).unwrap_or(0) as usize);
        let shape = match operand {
            "a" => [m, k],
            "b" => [k, n],
            _ => [m, n],
        };
        Self::new(shape, op.keyword(element).and_then(element_named))
    }

    /// The number of elements that each lane has.
    fn share(&self) -> usize {
        self.rows * self.columns / WARP
    }

    /// A lane's share in the registers that a struct of this type has.
    fn packed(&self, share: &[Scalar], ty: &Type) -> Result<Value> {
        let Type::Struct(fields) = ty else { return Ok(of_elements(ty, share.into())) };
        let mut repeated = share.iter().copied().cycle();
        let register = |field: &Type| {
            let count = extent(field)?.stored / extent(&self.element)?.stored;
            let own = fragment(repeated.by_ref().take(count as usize).collect());
            let is_packed = field.element().width() != self.element.width();
            let own = if is_packed { reinterpreted(&own, &self.element, field.element())? } else { own };
            Ok(of_elements(field, elements(&own)?))
        };
        fields.iter().map(register).collect::<Result<_>>().map(Value::Aggregate)
    }
}

/// A matrix in memory.
struct Tile {
    matrix: Matrix,
    first: Pointer,
    /// The elements from one row to the next, or from one column to the next if it is transposed.
    pitch: i64,
    is_transposed: bool,
}

impl Tile {
    /// `place` is a memref and the indices of the first element.
    fn in_memref(m: &mut Machine, op: &Op, place: &[ValueId], ty: &Type) -> Result<Self> {
        let first = m.element_at(place)?;
        let pitch = attr(op, "leadDimension", Attr::as_i64)?;
        let is_transposed = op.attr("transpose").is_some();
        Ok(Self { matrix: Matrix::of_type(ty)?, first, pitch, is_transposed })
    }

    /// The first operand is the pointer, and the last is the pitch.
    fn at_pointer(m: &Machine, op: &Op) -> Result<Self> {
        let [pointer, .., pitch] = op.operands[..] else { return unsupported("this number of operands") };
        Ok(Self {
            matrix: Matrix::of_operand(op, op.keyword("frag").unwrap_or("c"), "eltype")?,
            first: m.pointer(pointer)?,
            pitch: m.index(pitch, "the stride")?,
            is_transposed: op.keyword("layout") == Some("col"),
        })
    }

    /// The addresses of the running lane's elements. The whole warp must come with the same pointer and pitch.
    fn addresses(&self, m: &mut Machine, op: &Op) -> Result<Vec<Pointer>> {
        if self.pitch < 0 {
            return unsupported("a matrix whose rows run backwards");
        }
        let Matrix { columns, .. } = &self.matrix;
        let share = self.matrix.share();
        let own: Vec<Value> = vec![Scalar::Pointer(self.first).into(), Scalar::index(self.pitch).into()];
        if meet_all(m, op, WARP, own.clone())?.iter().flatten().any(|other| *other != own) {
            return undefined(Undefined::MatricesDiffer);
        }
        let lane = m.lane()?.0;
        let size = extent(&self.matrix.element)?.stride() as i64;
        m.state.memory.ensure_aligned_within(self.first, 32)?;
        m.state.memory.ensure_aligned_within(self.first.offset(self.pitch.wrapping_mul(size)), 16)?;
        let address = |position: usize| {
            let (row, column) = ((position / columns) as i64, (position % columns) as i64);
            let (outer, inner) = if self.is_transposed { (column, row) } else { (row, column) };
            self.first.offset(outer.wrapping_mul(self.pitch).wrapping_add(inner).wrapping_mul(size))
        };
        Ok((lane * share..(lane + 1) * share).map(address).collect())
    }

    fn load(&self, m: &mut Machine, op: &Op) -> Result<Vec<Scalar>> {
        let addresses = self.addresses(m, op)?;
        addresses.into_iter().map(|address| as_scalar(&m.state.memory.load(address, &self.matrix.element)?)).collect()
    }

    fn store(&self, m: &mut Machine, op: &Op, share: &[Scalar]) -> Result<()> {
        for (address, &element) in self.addresses(m, op)?.into_iter().zip(share) {
            m.state.memory.store(address, &self.matrix.element, &element.into())?;
        }
        Ok(())
    }
}

fn elementwise(m: &mut Machine, op: &Op) -> Result<()> {
    let element = Matrix::of_type(m.result_type(op)?)?.element;
    let combiner = match attr(op, "opType", |kind| kind.keywords().last())? {
        "subf" => Combiner::Float(FloatOp::Sub),
        "divf" => Combiner::Float(FloatOp::Div),
        "maxf" => Combiner::Float(FloatOp::Maximum),
        "minf" => Combiner::Float(FloatOp::Minimum),
        other => Combiner::named(other, &element)?,
    };
    let [lhs, rhs] = operands(op)?;
    let pairs = elements(m.value(lhs)?)?.into_iter().zip(elements(m.value(rhs)?)?);
    let share = pairs.map(|(lhs, rhs)| combiner.in_order(&element, &[lhs, rhs])).collect::<Result<_>>()?;
    m.define(op, fragment(share))
}

/// The running lane's share of A × B + C.
fn multiply(m: &mut Machine, op: &Op, matrices: &[Matrix; 3], shares: Vec<Value>) -> Result<Vec<Scalar>> {
    let types = matrices.each_ref().map(|matrix| matrix.element.clone());
    let product = Product { is_tf32: types[0] == Type::Float(FloatKind::F32), types, overflow: Overflow::Open };
    let meeting = meet_all(m, op, WARP, shares)?;
    let lane = m.lane()?.0;
    let element = |matrix: usize, row: usize, column: usize| {
        let position = row * matrices[matrix].columns + column;
        let share = matrices[matrix].share();
        held_by(&meeting, position / share, matrix, position % share)
    };
    let depth = matrices[0].columns;
    let columns = matrices[2].columns;
    let share = matrices[2].share();
    m.spend((depth * share / 4) as u64)?;
    let dot = |position: usize| {
        let (row, column) = (position / columns, position % columns);
        product.dot(element(2, row, column), (0..depth).map(|k| [element(0, row, k), element(1, k, column)]))
    };
    (lane * share..(lane + 1) * share).map(dot).collect()
}

fn compute(m: &mut Machine, op: &Op) -> Result<()> {
    let [a, b, c] = operands(op)?.map(|matrix| Matrix::of_type(m.type_of(matrix)));
    let share = multiply(m, op, &[a?, b?, c?], m.values(&op.operands)?)?;
    m.define(op, fragment(share))
}

fn nvvm_load(m: &mut Machine, op: &Op) -> Result<()> {
    let tile = Tile::at_pointer(m, op)?;
    let share = tile.load(m, op)?;
    m.define(op, tile.matrix.packed(&share, m.result_type(op)?)?)
}

fn nvvm_store(m: &mut Machine, op: &Op) -> Result<()> {
    let tile = Tile::at_pointer(m, op)?;
    tile.store(m, op, &unpacked(m, &op.operands[1..op.operands.len() - 1], &tile.matrix.element)?)
}

/// Its operands are the registers of A, B and C in one list. A factor of `f16` has eight, whatever its shape.
fn nvvm_compute(m: &mut Machine, op: &Op) -> Result<()> {
    let [a, b, c] = [("a", "eltypeA"), ("b", "eltypeA"), ("c", "eltypeB")]
        .map(|(operand, element)| Matrix::of_operand(op, operand, element));
    let matrices = [a?, b?, c?];
    let mut rest = &op.operands[..];
    let mut shares = Vec::new();
    for (position, matrix) in matrices.iter().enumerate() {
        let count = match matrix.element.width() {
            _ if position == 2 => rest.len(),
            Some(16) if matrix.element == Type::Float(FloatKind::F16) => 8,
            width => matrix.share() * width.unwrap_or(32).min(32) as usize / 32,
        };
        let Some((own, others)) = rest.split_at_checked(count) else { return unsupported("this number of operands") };
        shares.push(fragment(unpacked(m, own, &matrix.element)?));
        rest = others;
    }
    let share = multiply(m, op, &matrices, shares)?;
    m.define(op, matrices[2].packed(&share, m.result_type(op)?)?)
}
