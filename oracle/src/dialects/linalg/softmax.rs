//! `linalg.softmax`.

use crate::Scalar;
use crate::bounds::{Ball, Format};
use crate::dialects::container::Container;
use crate::dialects::elementwise::{all_bits, is_near};
use crate::machine::Machine;
use crate::operands::{attr, float_kind, operands};
use crate::stop::Result;
use crate::tolerance::share;
use crate::value::for_each_index;
use plumb_ir::{Attr, FloatKind, Op};

pub(super) fn softmax(m: &mut Machine, op: &Op) -> Result<()> {
    let [input, output] = operands(op)?;
    let dim = attr(op, "dimension", Attr::as_i64)? as usize;
    let kind = float_kind(m.type_of(input))?;
    let input = Container::new(m, input)?;
    let mut output = Container::new(m, output)?;
    let mut lines = input.shape.clone();
    m.reserve(&lines)?;
    let length = std::mem::replace(&mut lines[dim], 1);
    for_each_index(&lines, |line| {
        let place = |index: i64| [&line[..dim], &[index], &line[dim + 1..]].concat();
        let scalars = (0..length).map(|index| input.get(m, &place(index))).collect::<Result<Vec<_>>>()?;
        for (index, result) in (0..).zip(of_line(m, &scalars, kind)) {
            output.set(m, &place(index), result)?;
        }
        Result::Ok(())
    })?;
    output.finish(m, op)
}

fn of_line(m: &mut Machine, line: &[Scalar], kind: FloatKind) -> Vec<Scalar> {
    match all_bits(line) {
        Ok(bits) => {
            let values: Vec<f64> = bits.into_iter().map(|bits| kind.decode(bits)).collect();
            shares(&values).into_iter().map(|share| m.approximately(share, kind)).collect()
        }
        Err(indefinite) => {
            let bounded = if line.iter().any(is_near) { bounded(line, kind) } else { None };
            bounded.unwrap_or_else(|| vec![indefinite; line.len()])
        }
    }
}

fn shares(values: &[f64]) -> Vec<f64> {
    let greatest = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let powers: Vec<f64> = values.iter().map(|value| libm::exp(value - greatest)).collect();
    let sum: f64 = powers.iter().sum();
    powers.into_iter().map(|power| power / sum).collect()
}

/// Moving each input by up to `r` changes no result by more than a factor of `exp(2r)`.
fn bounded(line: &[Scalar], kind: FloatKind) -> Option<Vec<Scalar>> {
    let format = Format::of(kind)?;
    let balls: Vec<Ball> = line.iter().map(|&scalar| Ball::of(scalar, kind)).collect::<Option<_>>()?;
    let factor = libm::exp(2.0 * balls.iter().map(|ball| ball.radius).fold(0.0, f64::max));
    let tolerance = 2.0 * share(kind) + format.growth(line.len() as f64)?;
    let centers: Vec<f64> = balls.iter().map(|ball| ball.center).collect();
    let bound =
        |share: f64| Ball::spanning(share / factor, (share * factor).min(1.0)).widened(tolerance).scalar(format);
    Some(shares(&centers).into_iter().map(bound).collect())
}
