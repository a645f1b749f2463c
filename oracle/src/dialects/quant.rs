//! The `quant` dialect. A quantized value is the integer that stores it.
//!
//! The casts leave every rounding to the pipeline, so a result is specified only if no step rounds.

use super::elementwise::{definite, elements};
use super::{Rule, op};
use crate::float::holds;
use crate::machine::Machine;
use crate::operands::{float_kind, operands};
use crate::stop::{Result, undefined, unsupported};
use crate::value::element_count;
use crate::{Array, Int, PoisonReason, Scalar, Undefined, Value};
use plumb_ir::{Op, Type};
use std::ops::RangeInclusive;

pub(super) const OPS: &[Rule] = &[
    op("quant.qcast", &[], quantize),
    op("quant.dcast", &[], dequantize),
    op("quant.scast", &[], |m, op| m.define(op, m.value(operands::<1>(op)?[0])?.clone())),
];

/// `!quant.uniform`, for a whole tensor or for each channel along one axis.
struct Uniform {
    width: u32,
    is_signed: bool,
    /// What `quant.qcast` clamps to, if that is less than the storage type holds.
    bounds: Option<(f64, f64)>,
    axis: Option<usize>,
    channels: Vec<Channel>,
}

#[derive(Clone, Copy)]
struct Channel {
    scale: f64,
    zero_point: f64,
}

impl Uniform {
    fn of(ty: &Type) -> Result<Self> {
        let parsed = if let Type::Opaque(text) = ty.element() { Self::parse(text) } else { None };
        parsed.map_or_else(|| unsupported(format!("the type {}", ty.element())), Ok)
    }

    /// As in `!quant.uniform<i8<-8:7>:f32, 2.0:1>` or `!quant.uniform<u8:f32:1, {2.0:1, 0.5}>`.
    fn parse(text: &str) -> Option<Self> {
        let (types, channels) = text.strip_prefix("!quant.uniform<")?.strip_suffix('>')?.split_once(',')?;
        let (storage, rest) = types.split_at(types.find(['<', ':'])?);
        let (bounds, rest) = match rest.strip_prefix('<') {
            Some(rest) => {
                let (bounds, rest) = rest.split_once('>')?;
                let (least, greatest) = bounds.split_once(':')?;
                (Some((least.parse().ok()?, greatest.parse().ok()?)), rest)
            }
            None => (None, rest),
        };
        let channel = |text: &str| {
            let (scale, zero_point) = text.split_once(':').unwrap_or((text, "0"));
            Some(Channel { scale: scale.trim().parse().ok()?, zero_point: zero_point.trim().parse().ok()? })
        };
        Some(Self {
            width: storage.trim_start_matches(['u', 'i']).parse().ok().filter(|width| (1..=32).contains(width))?,
            is_signed: storage.starts_with('i'),
            bounds,
            axis: rest.split(':').nth(2).map(str::parse).transpose().ok()?,
            channels: channels.trim_matches([' ', '{', '}']).split(',').map(channel).collect::<Option<_>>()?,
        })
    }

    /// What the storage type holds.
    fn range(&self) -> RangeInclusive<f64> {
        let count = 2_f64.powi(self.width as i32);
        if self.is_signed { -count / 2.0..=count / 2.0 - 1.0 } else { 0.0..=count - 1.0 }
    }

    /// Applies `cast` to each element of the op's operand, with the channel that it is in.
    fn map(&self, m: &mut Machine, op: &Op, cast: impl Fn(&mut Machine, u128, Channel) -> Scalar) -> Result<()> {
        let source = m.value(operands::<1>(op)?[0])?.clone();
        let shape = if let Value::Array(tensor) = &source { Some(tensor.shape.clone()) } else { None };
        let sizes = shape.as_deref().unwrap_or_default();
        let run_length = match self.axis {
            Some(axis) if sizes.get(axis) == Some(&(self.channels.len() as i64)) => element_count(&sizes[axis + 1..]),
            Some(_) => return undefined(Undefined::ChannelsDiffer),
            None => 1,
        };
        m.reserve(sizes)?;
        let mut results = Vec::new();
        for (position, element) in elements(&source)?.into_iter().enumerate() {
            let channel = self.channels[position / run_length as usize % self.channels.len()];
            results.push(definite([element], |[bits]| Ok(cast(m, bits, channel)))?);
        }
        match shape {
            Some(shape) => m.define(op, Array { shape, elements: results.into() }),
            None => m.define(op, results[0]),
        }
    }
}

/// `value / scale + zero_point`, converted to the storage type and then clamped. As for `arith.fptosi`, a number that
/// the storage type does not hold gives poison.
fn quantize(m: &mut Machine, op: &Op) -> Result<()> {
    let uniform = Uniform::of(m.result_type(op)?)?;
    let kind = float_kind(m.type_of(operands::<1>(op)?[0]))?;
    uniform.map(m, op, |m, bits, Channel { scale, zero_point }| {
        let value = kind.decode(bits);
        let scaled = value / scale;
        let stored = scaled + zero_point;
        if !uniform.range().contains(&stored) {
            return m.poison(op, PoisonReason::FloatOutOfRange { value: stored, width: uniform.width });
        }
        let is_exact = scaled.fract() == 0.0
            && scaled.mul_add(scale, -value) == 0.0
            && [scale, scaled, zero_point, stored].iter().all(|&step| holds(step, kind));
        let clamped = uniform.bounds.map_or(stored, |(least, greatest)| stored.max(least).min(greatest));
        if is_exact { Int::from_signed(clamped as i128, uniform.width).into() } else { Scalar::Unspecified }
    })
}

/// `(stored - zero_point) * scale`.
fn dequantize(m: &mut Machine, op: &Op) -> Result<()> {
    let uniform = Uniform::of(m.type_of(operands::<1>(op)?[0]))?;
    let kind = float_kind(m.result_type(op)?)?;
    uniform.map(m, op, |_, bits, Channel { scale, zero_point }| {
        let int = Int::new(bits, uniform.width);
        let stored = if uniform.is_signed { int.signed() as f64 } else { int.unsigned() as f64 };
        let centered = stored - zero_point;
        let value = centered * scale;
        let is_exact = centered.mul_add(scale, -value) == 0.0
            && [stored, zero_point, centered, scale, value].iter().all(|&step| holds(step, kind));
        if is_exact { Scalar::Bits(kind.encode(value)) } else { Scalar::Unspecified }
    })
}
