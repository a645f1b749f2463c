//! `nvgpu.mma.sync` and `nvvm.mma.sync`, with the layouts of fragments that the PTX manual gives.

use super::collectives::first_lanes;
use crate::dialects::combiner::{exact_sum, with_bits};
use crate::dialects::elementwise::{elements, of_elements, regrouped};
use crate::dialects::{Rule, op};
use crate::float::Float;
use crate::machine::Machine;
use crate::operands::{attr, operands, segment};
use crate::simt::Company;
use crate::stop::{Result, undefined, unsupported};
use crate::{Array, Int, Scalar, Undefined, Value};
use plumb_ir::{Attr, FloatKind, Op, Signedness, Type, ValueId};

const NVVM: &[&str] =
    &["shape", "layoutA", "layoutB", "multiplicandAPtxType", "multiplicandBPtxType", "intOverflowBehavior"];

pub(in crate::dialects) const OPS: &[Rule] =
    &[op("nvgpu.mma.sync", &["mmaShape"], nvgpu), op("nvvm.mma.sync", NVVM, nvvm)];

const WARP: usize = 32;

/// What becomes of an integer result that does not fit.
#[derive(Clone, Copy)]
enum Overflow {
    Wraps,
    Saturates,
    Open,
}

/// D = A × B + C, where A has `k` columns.
struct Product {
    k: usize,
    /// The elements of A, B and C. D has those of C.
    types: [Type; 3],
    overflow: Overflow,
}

/// Its documentation does not say what an overflow does.
fn nvgpu(m: &mut Machine, op: &Op) -> Result<()> {
    let (matrices, k) = (operands::<3>(op)?, attr(op, "mmaShape", |shape| shape.as_array()?.get(2)?.as_i64())?);
    let product = Product {
        k: k as usize,
        types: matrices.map(|matrix| m.type_of(matrix).element().clone()),
        overflow: Overflow::Open,
    };
    let result = product.run(m, op, m.values(&matrices)?)?;
    m.define(op, of_elements(m.result_type(op)?, result))
}

fn nvvm(m: &mut Machine, op: &Op) -> Result<()> {
    let (groups, Type::Struct(fields)) = ([segment(op, 0)?, segment(op, 1)?, segment(op, 2)?], m.result_type(op)?)
    else {
        return unsupported("this result");
    };
    let own = |group: &[ValueId]| group.first().map_or(Type::I1, |&first| m.type_of(first).element().clone());
    let named = |name, group| match op.keyword(name) {
        Some("s8") => Type::int(8),
        Some("s4") => Type::int(4),
        Some("u8") => Type::Int(8, Signedness::Unsigned),
        Some("u4") => Type::Int(4, Signedness::Unsigned),
        Some("bf16") => Type::Float(FloatKind::BF16),
        _ => own(group),
    };
    let types = [named("multiplicandAPtxType", groups[0]), named("multiplicandBPtxType", groups[1]), own(groups[2])];
    if [op.keyword("layoutA"), op.keyword("layoutB")] != [Some("row"), Some("col")] || *fields[0].element() != types[2]
    {
        return unsupported("these layouts, or a result of another type than the accumulator");
    }
    let fragment = |(registers, element): (&[ValueId], &Type)| {
        let mut all = Vec::new();
        for &register in registers {
            let (from, width) = (m.type_of(register), element.width().unwrap_or(32));
            all.extend(match from.element().width() == Some(width) {
                true => elements(m.value(register)?)?,
                false => elements(&regrouped(
                    m.value(register)?,
                    from.element(),
                    &Type::vector(vec![(32 / width).into()], element.clone()),
                )?)?,
            });
        }
        Ok(Array { shape: vec![all.len() as i64], elements: all.into() }.into())
    };
    let fragments = groups.into_iter().zip(&types).map(fragment).collect::<Result<_>>()?;
    let overflow =
        if op.keyword("intOverflowBehavior") == Some("satfinite") { Overflow::Saturates } else { Overflow::Wraps };
    let k = attr(op, "shape", |shape| Attr::numbers(shape).pop())? as usize;
    let result = Product { k, types, overflow }.run(m, op, fragments)?;
    let registers = fields.iter().zip(result.chunks(result.len() / fields.len()));
    m.define(op, Value::Aggregate(registers.map(|(ty, part)| of_elements(ty, part.to_vec())).collect()))
}

impl Product {
    /// Gives the running lane's part of D.
    ///
    /// Lane `4g + t` has row `g` of A and C, and with 16 rows also row `g + 8`. It has column `g` of B. Along `k` it
    /// has one register's worth of elements in each four, the `t`th. Of C it has columns `2t` and `2t + 1`.
    fn run(&self, m: &mut Machine, op: &Op, fragments: Vec<Value>) -> Result<Vec<Scalar>> {
        let (packed, (lane, size)) = (32 / self.types[0].width().unwrap_or(32) as usize, m.lane()?);
        let (accumulators, lengths) =
            (elements(&fragments[2])?, [elements(&fragments[0])?.len(), elements(&fragments[1])?.len()]);
        let halves = accumulators.len() / 2;
        if !matches!(packed, 2 | 4 | 8)
            || size != WARP
            || !self.k.is_multiple_of(4 * packed)
            || lengths != [halves * self.k / 4, self.k / 4]
        {
            return unsupported("this shape or type of `mma.sync`");
        }
        let meeting = m.meet(op, Company::Lanes(first_lanes(WARP)), fragments)?;
        if meeting.len() < WARP {
            return undefined(Undefined::PartialWarp { lanes: meeting.len() });
        }
        m.spend(self.k as u64)?;
        let element = |lane: usize, matrix: usize, position: usize| match meeting[lane]
            .as_ref()
            .map(|brought| &brought[matrix])
        {
            Some(Value::Array(fragment)) => fragment.elements.at(position),
            _ => Scalar::Unspecified,
        };
        let dot = |(position, accumulator): (usize, Scalar)| {
            let (half, column) = (position / 2, 2 * (lane % 4) + position % 2);
            let factors = (0..self.k).flat_map(|k| {
                let (register, owner, within) = (k / (4 * packed), k / packed % 4, k % packed);
                [
                    element(lane / 4 * 4 + owner, 0, (register * halves + half) * packed + within),
                    element(4 * column + owner, 1, register * packed + within),
                ]
            });
            with_bits(&[accumulator].into_iter().chain(factors).collect::<Vec<_>>(), |bits| {
                self.sum(bits[0], &bits[1..])
            })
        };
        accumulators.into_iter().enumerate().map(dot).collect()
    }

    /// `factors` has an element of A and one of B by turns. The order of the sum is open, and so is its rounding.
    fn sum(&self, accumulator: u128, factors: &[u128]) -> Scalar {
        let number = |bits, ty: &Type| match *ty {
            Type::Float(kind) if (Float { bits, kind }).is_ordinary() => kind.decode(bits),
            Type::Int(_, Signedness::Unsigned) => bits as f64,
            Type::Int(width, _) => Int::new(bits, width).signed() as f64,
            _ => f64::NAN,
        };
        // A product's sign of zero is lost in the sum, since the accumulator's is positive.
        let product = |pair: &[u128]| number(pair[0], &self.types[0]) * number(pair[1], &self.types[1]) + 0.0;
        let terms: Vec<f64> =
            [number(accumulator, &self.types[2])].into_iter().chain(factors.chunks(2).map(product)).collect();
        if let Type::Float(kind) = self.types[2] {
            return exact_sum(&terms, kind);
        }
        let [total, least, greatest] = [|term| term, |term| f64::min(term, 0.0), |term| f64::max(term, 0.0)]
            .map(|part: fn(f64) -> f64| (terms[0] + terms[1..].iter().copied().map(part).sum::<f64>()) as i128);
        let result = match self.overflow {
            Overflow::Wraps => total,
            _ if Int::fits_signed(least, 32) && Int::fits_signed(greatest, 32) => total,
            // With products of both signs, it would matter whether partial sums saturate.
            Overflow::Saturates if total == least || total == greatest => total.clamp(i32::MIN.into(), i32::MAX.into()),
            _ => return Scalar::Unspecified,
        };
        Int::from_signed(result, 32).into()
    }
}
