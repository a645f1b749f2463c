//! The ops that interpolate between elements, `table` and `resize`, and the Fourier transforms.

use super::Number::{self, Float, Int};
use super::{constants, fitting, input, sizes, with_numbers};
use crate::dialects::tensor::tabulate;
use crate::dialects::{Rule, op};
use crate::machine::Machine;
use crate::operands::{attr, float_kind, int_width};
use crate::stop::{Result, undefined, unsupported};
use crate::value::for_each_index;
use crate::view::{ensure_in_bounds, ensure_shape};
use crate::{Array, Elements, Scalar, Undefined};
use plumb_ir::{Attr, Op};
use std::f64::consts::TAU;

/// The magnitudes of a sum's terms may add up to this many times that of the sum, or of 1, before their rounding
/// errors could exceed the tolerance of an approximate result.
const MOST_CANCELLATION: f64 = 32.0;

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("tosa.table", &[], table),
    op("tosa.resize", &["mode"], resize),
    op("tosa.fft2d", &["inverse", "local_bound"], fourier),
    op("tosa.rfft2d", &["local_bound"], fourier),
];

/// An `i8` indexes the table. An `i16` does so with its upper 9 bits, and its lower 7 interpolate towards the next entry.
fn table(m: &mut Machine, op: &Op) -> Result<()> {
    let source = input(m, op, 0)?;
    let entries = constants(m, op, 1)?;
    let width = int_width(source.element)?;
    let ty = m.result_type(op)?;
    let entry = |position: i128| {
        ensure_in_bounds(&[position as i64], &[entries.len() as i64])?;
        entries[position as usize].int()
    };
    tabulate(m, op, source.shape.clone(), |m, index| {
        let element = source.get(m, index)?;
        with_numbers(m, op, &[(element, op.operands[0])], |_, numbers| {
            let value = numbers[0].int()?;
            let result = match width {
                8 => entry(value + 128)?,
                16 => {
                    let position = (value + 32768) >> 7;
                    let slope = fitting(entry(position + 1)? - entry(position)?, 16)?;
                    (entry(position)? << 7) + slope * (value & 0x7f)
                }
                _ => return unsupported("a table for this type"),
            };
            Int(result).scalar(ty)
        })
    })
}

fn approximate_sum(m: &mut Machine, op: &Op, terms: &[f64]) -> Result<Scalar> {
    let kind = float_kind(m.type_of(op.results[0]))?;
    let sum: f64 = terms.iter().sum();
    let magnitude: f64 = terms.iter().map(|term| term.abs()).sum();
    let is_tolerable = magnitude.is_finite() && magnitude <= MOST_CANCELLATION * sum.abs().max(1.0);
    Ok(if is_tolerable { m.approximately(sum, kind) } else { Scalar::Unspecified })
}

/// How `resize` maps one dimension. Positions count in `unit`s to an element of the input.
struct Axis {
    size: i64,
    unit: i64,
    step: i64,
    offset: i64,
    border: i64,
}

impl Axis {
    fn result_size(&self) -> Result<i64> {
        let distance = (self.size - 1) * self.unit - self.offset + self.border;
        if distance < 0 || distance % self.step != 0 {
            return undefined(Undefined::InexactStride { stride: self.step, distance });
        }
        Ok(distance / self.step + 1)
    }

    /// The two elements that an index of the result lies between, each with its weight.
    fn neighbours(&self, index: i64) -> [(i64, i64); 2] {
        let position = index * self.step + self.offset;
        let before = position.div_euclid(self.unit);
        let past = position.rem_euclid(self.unit);
        [(before.max(0), self.unit - past), ((before + 1).min(self.size - 1), past)]
    }

    /// Halfway between two, it is the later.
    fn nearest(&self, index: i64) -> i64 {
        let [before, after] = self.neighbours(index);
        if after.1 >= before.1 { after.0 } else { before.0 }
    }
}

/// Integers are not divided by the sum of their weights.
fn resize(m: &mut Machine, op: &Op) -> Result<()> {
    let source = input(m, op, 0)?;
    let numbers = [sizes(m, op, 1)?, sizes(m, op, 2)?, sizes(m, op, 3)?].concat();
    let are_sane = numbers.len() == 8
        && numbers.iter().all(|number| number.unsigned_abs() < 1 << 20)
        && numbers[..4].iter().all(|&scale| scale > 0);
    let (&[batch, height, width, channels], true) = (&source.shape[..], are_sane) else {
        return unsupported("this scale");
    };
    let axis = |dim: usize, size: i64| Axis {
        size,
        unit: numbers[2 * dim],
        step: numbers[2 * dim + 1],
        offset: numbers[4 + dim],
        border: numbers[6 + dim],
    };
    let [rows, columns] = [axis(0, height), axis(1, width)];
    let is_bilinear = attr(op, "mode", Some)?.to_string().contains("BILINEAR");
    let ty = m.result_type(op)?;
    tabulate(m, op, vec![batch, rows.result_size()?, columns.result_size()?, channels], |m, index| {
        if !is_bilinear {
            let element = source.get(m, &[index[0], rows.nearest(index[1]), columns.nearest(index[2]), index[3]])?;
            return with_numbers(m, op, &[(element, op.operands[0])], |_, numbers| numbers[0].scalar(ty));
        }
        let mut elements = Vec::new();
        let mut weights = Vec::new();
        for (row, row_weight) in rows.neighbours(index[1]) {
            for (column, column_weight) in columns.neighbours(index[2]) {
                elements.push((source.get(m, &[index[0], row, column, index[3]])?, op.operands[0]));
                weights.push(row_weight * column_weight);
            }
        }
        with_numbers(m, op, &elements, |m, numbers| {
            let pairs = numbers.iter().zip(&weights);
            if let Float(_) = numbers[0] {
                let whole = (rows.unit * columns.unit) as f64;
                let terms: Vec<f64> = pairs.map(|(number, &weight)| number.float() * weight as f64 / whole).collect();
                return approximate_sum(m, op, &terms);
            }
            let sum = pairs.map(|(number, &weight)| Ok(number.int()? * i128::from(weight))).sum::<Result<i128>>()?;
            Int(fitting(sum, int_width(ty)?.min(64))?).scalar(ty)
        })
    })
}

/// The terms of the real and of the imaginary part of one frequency. `numbers` has both parts of each element, if it has
/// an imaginary one.
fn fourier_terms(numbers: &[Number], [height, width]: [i64; 2], frequency: &[i64], sign: f64) -> [Vec<f64>; 2] {
    let mut terms = [Vec::new(), Vec::new()];
    for (position, parts) in (0..).zip(numbers.chunks(numbers.len() / (height * width) as usize)) {
        let down = (position / width * frequency[0] % height) as f64 / height as f64;
        let across = (position % width * frequency[1] % width) as f64 / width as f64;
        let (sine, cosine) = libm::sincos(sign * TAU * (down + across));
        let real = parts[0].float();
        let imaginary = parts.get(1).map_or(0.0, |part| part.float());
        terms[0].extend([real * cosine, imaginary * sine]);
        terms[1].extend([-real * sine, imaginary * cosine]);
        // An error in the angle counts even where its sine or its cosine is 0.
        for terms in &mut terms {
            terms.extend([real, -real, imaginary, -imaginary].map(|part| part / 2.0));
        }
    }
    terms
}

/// The transform of each matrix of a batch, with no normalization. That of real numbers has only the first half of each row.
fn fourier(m: &mut Machine, op: &Op) -> Result<()> {
    let parts = (0..op.operands.len()).map(|operand| input(m, op, operand)).collect::<Result<Vec<_>>>()?;
    let Some(&[batch, height @ (1..), width @ (1..)]) = parts.first().map(|part| &part.shape[..]) else {
        return unsupported("this shape");
    };
    let sign = if op.attr("inverse").and_then(Attr::as_i64) == Some(1) { -1.0 } else { 1.0 };
    let shape = vec![batch, height, if parts.len() == 1 { width / 2 + 1 } else { width }];
    op.results.iter().try_for_each(|&result| ensure_shape(&shape, m.type_of(result)))?;
    let count = m.reserve(&shape)?;
    let mut results = [Elements::with_capacity(count), Elements::with_capacity(count)];
    for_each_index(&shape, |index| {
        let mut elements = Vec::with_capacity(m.reserve(&[height, width])?);
        for_each_index(&[height, width], |place| {
            for (part, &id) in parts.iter().zip(&op.operands) {
                elements.push((part.get(m, &[index[0], place[0], place[1]])?, id));
            }
            Result::Ok(())
        })?;
        for (part, result) in results.iter_mut().enumerate() {
            result.push(with_numbers(m, op, &elements, |m, numbers| {
                approximate_sum(m, op, &fourier_terms(numbers, [height, width], &index[1..], sign)[part])
            })?);
        }
        Result::Ok(())
    })?;
    m.bind(&op.results, results.map(|elements| Array { shape: shape.clone(), elements }.into()).into())
}
