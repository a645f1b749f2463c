//! Reductions, products, convolutions and pooling. An accumulator that overflows is undefined.

use super::Number::{self, Float, Int};
use super::pointwise::scaled;
use super::{bounded, extreme, fitting, input, range, with_numbers, zero_point};
use crate::bounds::Ball;
use crate::dialects::combiner::{Combiner, exact_sum};
use crate::dialects::tensor::tabulate;
use crate::dialects::{Rule, op};
use crate::machine::Machine;
use crate::operands::{attr, float_kind, int_width};
use crate::stop::{Result, undefined, unsupported};
use crate::value::for_each_index;
use crate::view::ensure_in_bounds;
use crate::{Scalar, Undefined};
use plumb_ir::{Attr, Op, Type};

/// The errors of more terms than this may add up to more than the tolerance of an approximate result.
const MOST_APPROXIMATE_TERMS: usize = 64;

const AXIS: &[&str] = &["axis", "nan_mode"];
const WINDOW: &[&str] = &["pad", "stride", "dilation", "kernel", "acc_type", "local_bound", "nan_mode"];

pub(in crate::dialects) const OPS: &[Rule] = &[
    op("tosa.reduce_sum", AXIS, |m, op| reduce(m, op, |m, terms| total(m, op, "add", terms))),
    op("tosa.reduce_product", AXIS, |m, op| reduce(m, op, |m, terms| total(m, op, "mul", terms))),
    op("tosa.reduce_max", AXIS, |m, op| reduce(m, op, |m, terms| best(m, op, terms, true))),
    op("tosa.reduce_any", AXIS, |m, op| reduce(m, op, |m, terms| best(m, op, terms, true))),
    op("tosa.reduce_min", AXIS, |m, op| reduce(m, op, |m, terms| best(m, op, terms, false))),
    op("tosa.reduce_all", AXIS, |m, op| reduce(m, op, |m, terms| best(m, op, terms, false))),
    op("tosa.argmax", AXIS, |m, op| reduce(m, op, |m, terms| first_greatest(m, op, terms))),
    op("tosa.matmul", &[], matmul),
    op("tosa.conv2d", WINDOW, convolve),
    op("tosa.conv3d", WINDOW, convolve),
    op("tosa.depthwise_conv2d", WINDOW, convolve),
    op("tosa.transpose_conv2d", &["out_pad", "stride", "acc_type", "local_bound"], convolve_transposed),
    op("tosa.max_pool2d", WINDOW, |m, op| pool(m, op, |m, terms| best(m, op, terms, true))),
    op("tosa.avg_pool2d", WINDOW, |m, op| pool(m, op, |m, terms| average(m, op, terms))),
];

fn best(m: &mut Machine, op: &Op, terms: &[Number], is_greatest: bool) -> Result<Scalar> {
    extreme(op, terms, is_greatest).map_or(Ok(Scalar::Unspecified), |number| number.scalar(m.result_type(op)?))
}

/// A NaN that is not ignored is the greatest.
fn first_greatest(m: &mut Machine, op: &Op, terms: &[Number]) -> Result<Scalar> {
    let is_same = |own: Number, other: Number| own == other || (own.float().is_nan() && other.float().is_nan());
    let position = extreme(op, terms, true).and_then(|greatest| terms.iter().position(|&own| is_same(own, greatest)));
    position.map_or(Ok(Scalar::Unspecified), |position| Int(position as i128).scalar(m.result_type(op)?))
}

/// The type that the op sums in: its `acc_type`, or else that of its result.
fn accumulator<'t>(m: &Machine<'t>, op: &'t Op) -> Result<&'t Type> {
    op.attr("acc_type").and_then(Attr::as_type).map_or_else(|| Ok(m.result_type(op)?.element()), Ok)
}

/// Combines in the type of the accumulator, and gives a value of that type.
///
/// Integers are combined in order. Floats are approximate or bounded, unless no order rounds them.
fn total(m: &mut Machine, op: &Op, kind: &str, terms: &[Number]) -> Result<Scalar> {
    let ty = accumulator(m, op)?;
    let adds = kind == "add";
    let &Type::Float(float) = ty else {
        let width = int_width(ty)?.min(64);
        let step = |sum: i128, term: &Number| fitting(if adds { sum + term.int()? } else { sum * term.int()? }, width);
        return Int(terms.iter().try_fold((!adds).into(), step)?).scalar(ty);
    };
    let floats = || terms.iter().map(|term| term.float());
    let scalars: Vec<Scalar> = floats().map(|term| Scalar::Bits(float.encode(term))).collect();
    let is_whole = floats().all(|term| float.decode(float.encode(term)) == term);
    // What cancels may leave an error that is large beside the sum.
    let cancels = adds && floats().map(f64::abs).sum::<f64>() > 16.0 * floats().sum::<f64>().abs().max(1.0);
    let is_beyond_tolerance = cancels || (adds && terms.len() > MOST_APPROXIMATE_TERMS);
    if floats().any(|term| !term.is_finite()) {
        return Ok(Scalar::Unspecified);
    }
    Ok(match (Combiner::named(kind, ty)?.scalars(ty, &scalars)?, bounded::format_of(m, op)) {
        (exact @ Scalar::Bits(_), _) if is_whole => exact,
        // Each term is a product that has not been rounded yet.
        (_, Some(format)) if is_beyond_tolerance => {
            bounded::sum(floats().map(|term| Ball::exact(term).widened(format.rounding_error(term.abs()))), format)
        }
        _ if cancels => Scalar::Unspecified,
        _ => m.approximately(if adds { floats().sum() } else { floats().product() }, float),
    })
}

/// A sum of these terms in the accumulator, as a value of the result's type.
///
/// The specification converts it before it adds the bias, and lowerings after. So a float that is converted is exact
/// only if the result's type would have made the sum exactly too.
fn converted(m: &mut Machine, op: &Op, sum: Scalar, terms: &[Number]) -> Result<Scalar> {
    let from = accumulator(m, op)?;
    let to = m.result_type(op)?.element();
    let (Scalar::Bits(bits), true) = (sum, from != to) else { return Ok(sum) };
    match (Number::of(bits, from)?, to) {
        (Float(sum), &Type::Float(kind)) => {
            let floats: Vec<f64> = terms.iter().map(|term| term.float()).collect();
            let is_exact = exact_sum(&floats, kind) == Scalar::Bits(kind.encode(sum));
            Ok(if is_exact { Scalar::Bits(kind.encode(sum)) } else { m.approximately(sum, kind) })
        }
        (sum, _) => Int(fitting(sum.int()?, int_width(to)?.min(64))?).scalar(to),
    }
}

/// The axis keeps a size of 1, except in `argmax`.
fn reduce(m: &mut Machine, op: &Op, combine: impl Fn(&mut Machine, &[Number]) -> Result<Scalar>) -> Result<()> {
    let source = input(m, op, 0)?;
    let axis = attr(op, "axis", Attr::as_i64)? as usize;
    let kept = usize::from(&*op.name != "tosa.argmax");
    let Some(&length) = source.shape.get(axis) else { return unsupported("this axis") };
    m.reserve(&source.shape)?;
    let shape = [&source.shape[..axis], &[1][..kept], &source.shape[axis + 1..]].concat();
    tabulate(m, op, shape, |m, index| {
        let element =
            |own: i64| Ok((source.get(m, &[&index[..axis], &[own], &index[axis + kept..]].concat())?, op.operands[0]));
        let elements = (0..length).map(element).collect::<Result<Vec<_>>>()?;
        with_numbers(m, op, &elements, &combine)
    })
}

/// `elements` has one of each factor by turns, and then perhaps a bias. The zero points are the last two operands.
fn sum_of_products(m: &mut Machine, op: &Op, elements: &[(Scalar, plumb_ir::ValueId)]) -> Result<Scalar> {
    let points = [zero_point(m, op, op.operands.len().max(4) - 2)?, zero_point(m, op, op.operands.len().max(4) - 1)?];
    m.spend(elements.len() as u64)?;
    with_numbers(m, op, elements, |m, numbers| {
        let term = |factors: &[Number]| match *factors {
            [Int(lhs), Int(rhs)] => Int((lhs - points[0]).saturating_mul(rhs - points[1])),
            [lhs, rhs] => Float(lhs.float() * rhs.float() + 0.0),
            _ => factors[0],
        };
        let terms: Vec<Number> = numbers.chunks(2).map(term).collect();
        let sum = total(m, op, "add", &terms)?;
        converted(m, op, sum, &terms)
    })
}

fn matmul(m: &mut Machine, op: &Op) -> Result<()> {
    let (lhs, rhs) = (input(m, op, 0)?, input(m, op, 1)?);
    let (&[batch, rows, inner], &[_, _, columns]) = (&lhs.shape[..], &rhs.shape[..]) else {
        return unsupported("these ranks");
    };
    if rhs.shape[..2] != [batch, inner] {
        return undefined(Undefined::MatrixShapesDiffer { lhs: lhs.shape, rhs: rhs.shape });
    }
    tabulate(m, op, vec![batch, rows, columns], |m, index| {
        let mut elements = Vec::new();
        for k in 0..inner {
            elements.push((lhs.get(m, &[index[0], index[1], k])?, op.operands[0]));
            elements.push((rhs.get(m, &[index[0], k, index[2]])?, op.operands[1]));
        }
        sum_of_products(m, op, &elements)
    })
}

/// A window that slides over all dimensions of the input but its first and its last.
struct Window {
    sizes: Vec<i64>,
    input: Vec<i64>,
    /// Each has an entry for each of those dimensions, and `pad` two.
    pad: Vec<i64>,
    stride: Vec<i64>,
    dilation: Vec<i64>,
}

impl Window {
    fn of(op: &Op, sizes: &[i64], input: &[i64]) -> Result<Self> {
        let rank = sizes.len();
        let dilation = op.attr("dilation").and_then(Attr::integers).unwrap_or(vec![1; sizes.len()]);
        let pad = attr(op, "pad", Attr::integers)?;
        let stride = attr(op, "stride", Attr::integers)?;
        let are_sane =
            [sizes, &stride, &dilation].concat().iter().chain(&pad).all(|number| (0..1 << 20).contains(number));
        if [input.len(), pad.len(), stride.len(), dilation.len()] != [rank + 2, 2 * rank, rank, rank]
            || !are_sane
            || stride.contains(&0)
        {
            return unsupported("this window");
        }
        Ok(Self { sizes: sizes.into(), input: input.into(), pad, stride, dilation })
    }

    /// The stride must divide what the window travels.
    fn result_shape(&self, channels: i64) -> Result<Vec<i64>> {
        let mut shape = vec![self.input[0]];
        for dim in 0..self.sizes.len() {
            let way = self.input[dim + 1] - 1 + self.pad[2 * dim] + self.pad[2 * dim + 1]
                - (self.sizes[dim] - 1) * self.dilation[dim];
            if way < 0 || way % self.stride[dim] != 0 {
                return undefined(Undefined::InexactStride { stride: self.stride[dim], distance: way });
            }
            shape.push(way / self.stride[dim] + 1);
        }
        Ok([shape, vec![channels]].concat())
    }

    /// For an index of the result, visits each offset in the window with its index in the input, short of the channel.
    fn for_each(&self, index: &[i64], mut visit: impl FnMut(&[i64], &[i64]) -> Result<()>) -> Result<()> {
        for_each_index(&self.sizes, |offsets| {
            let own =
                |dim: usize| index[dim + 1] * self.stride[dim] - self.pad[2 * dim] + offsets[dim] * self.dilation[dim];
            let place: Vec<i64> = [index[0]].into_iter().chain((0..offsets.len()).map(own)).collect();
            if ensure_in_bounds(&place, &self.input[..place.len()]).is_ok() { visit(offsets, &place) } else { Ok(()) }
        })
    }
}

/// A convolution may multiply its weights by padding, which shows only if one of them is not finite.
fn has_non_finite_element(m: &mut Machine, op: &Op, operand: usize) -> Result<bool> {
    let &Type::Float(kind) = m.type_of(op.operands[operand]).element() else { return Ok(false) };
    let weights = input(m, op, operand)?;
    let mut found = false;
    m.reserve(&weights.shape)?;
    for_each_index(&weights.shape, |index| {
        found |= matches!(weights.get(m, index)?, Scalar::Bits(bits) if !kind.decode(bits).is_finite());
        Result::Ok(())
    })?;
    Ok(found)
}

fn convolve(m: &mut Machine, op: &Op) -> Result<()> {
    let source = input(m, op, 0)?;
    let weights = input(m, op, 1)?;
    let bias = input(m, op, 2)?;
    let is_depthwise = op.name.contains("depthwise");
    let (sizes, channels, outputs, multiplier) = match (&weights.shape[..], is_depthwise) {
        (&[ref sizes @ .., channels, multiplier], true) => (sizes, channels, channels * multiplier, multiplier),
        (&[outputs, ref sizes @ .., channels], false) => (sizes, channels, outputs, 1),
        _ => return unsupported("these ranks"),
    };
    let window = Window::of(op, sizes, &source.shape)?;
    if source.shape.last() != Some(&channels) || (bias.shape != [1] && bias.shape != [outputs]) {
        return undefined(Undefined::ChannelsDiffer);
    }
    let taps = sizes.iter().product::<i64>() * if is_depthwise { 1 } else { channels };
    let is_open_at_the_edge = has_non_finite_element(m, op, 1)?;
    tabulate(m, op, window.result_shape(outputs)?, |m, index| {
        let output = index[index.len() - 1];
        let mut elements = Vec::new();
        m.reserve(sizes)?;
        window.for_each(index, |offsets, place| {
            let read_channels = if is_depthwise { output / multiplier..output / multiplier + 1 } else { 0..channels };
            for channel in read_channels {
                let weight = if is_depthwise {
                    [offsets, &[channel, output % multiplier]].concat()
                } else {
                    [&[output], offsets, &[channel]].concat()
                };
                elements.push((source.get(m, &[place, &[channel]].concat())?, op.operands[0]));
                elements.push((weights.get(m, &weight)?, op.operands[1]));
            }
            Ok(())
        })?;
        if is_open_at_the_edge && (elements.len() as i64) < 2 * taps {
            return Ok(Scalar::Unspecified);
        }
        elements.push((bias.get(m, &[output % bias.shape[0]])?, op.operands[2]));
        sum_of_products(m, op, &elements)
    })
}

/// Each element of the input adds the weights to the result, at its own position times the stride.
fn convolve_transposed(m: &mut Machine, op: &Op) -> Result<()> {
    let source = input(m, op, 0)?;
    let weights = input(m, op, 1)?;
    let bias = input(m, op, 2)?;
    let pad = attr(op, "out_pad", Attr::integers)?;
    let stride = attr(op, "stride", Attr::integers)?;
    let are_sane = [pad.len(), stride.len()] == [4, 2]
        && pad.iter().all(|amount| amount.unsigned_abs() < 1 << 20)
        && stride.iter().all(|step| (1..1 << 20).contains(step));
    let (&[batch, _, _, channels], &[outputs, rows, columns, own_channels], true) =
        (&source.shape[..], &weights.shape[..], are_sane)
    else {
        return unsupported("this window");
    };
    if own_channels != channels || (bias.shape != [1] && bias.shape != [outputs]) {
        return undefined(Undefined::ChannelsDiffer);
    }
    let size = |dim: usize| {
        (source.shape[dim + 1] - 1) * stride[dim] + pad[2 * dim] + pad[2 * dim + 1] + weights.shape[dim + 1]
    };
    if size(0) < 0 || size(1) < 0 {
        return undefined(Undefined::InvalidPadding { amounts: pad });
    }
    // The index in the input that reaches one of the result through an offset in the weights.
    let origin = |dim: usize, index: i64, offset: i64| {
        let distance = index - pad[2 * dim] - offset;
        let own = distance / stride[dim];
        (distance >= 0 && distance % stride[dim] == 0 && own < source.shape[dim + 1]).then_some(own)
    };
    let is_open_at_the_edge = has_non_finite_element(m, op, 1)?;
    tabulate(m, op, vec![batch, size(0), size(1), outputs], |m, index| {
        let mut elements = Vec::new();
        m.reserve(&weights.shape[1..])?;
        for_each_index(&[rows, columns, channels], |weight| {
            if let Some((row, column)) = origin(0, index[1], weight[0]).zip(origin(1, index[2], weight[1])) {
                elements.push((source.get(m, &[index[0], row, column, weight[2]])?, op.operands[0]));
                elements.push((weights.get(m, &[&index[3..], weight].concat())?, op.operands[1]));
            }
            Result::Ok(())
        })?;
        if is_open_at_the_edge && (elements.len() as i64) < 2 * rows * columns * channels {
            return Ok(Scalar::Unspecified);
        }
        elements.push((bias.get(m, &[index[3] % bias.shape[0]])?, op.operands[2]));
        sum_of_products(m, op, &elements)
    })
}

fn pool(m: &mut Machine, op: &Op, combine: impl Fn(&mut Machine, &[Number]) -> Result<Scalar>) -> Result<()> {
    let source = input(m, op, 0)?;
    let window = Window::of(op, &attr(op, "kernel", Attr::integers)?, &source.shape)?;
    tabulate(m, op, window.result_shape(source.shape[source.shape.len() - 1])?, |m, index| {
        let mut elements = Vec::new();
        m.reserve(&window.sizes)?;
        window.for_each(index, |_, place| {
            let element = source.get(m, &[place, &index[place.len()..]].concat())?;
            elements.push((element, op.operands[0]));
            Ok(())
        })?;
        with_numbers(m, op, &elements, &combine)
    })
}

/// Integers are divided by multiplying with a reciprocal of 31 bits.
fn average(m: &mut Machine, op: &Op, terms: &[Number]) -> Result<Scalar> {
    let ty = m.result_type(op)?.element();
    let count = terms.len().max(1) as i128;
    if let &Type::Float(kind) = ty {
        let sum = total(m, op, "add", terms)?;
        let Scalar::Bits(sum) = sum else {
            return Ok(
                bounded::format_of(m, op).map_or(Scalar::Unspecified, |format| bounded::mean(sum, terms.len(), format))
            );
        };
        return Ok(m.approximately(float_kind(accumulator(m, op)?)?.decode(sum) / count as f64, kind));
    }
    let before = zero_point(m, op, 1)?;
    let after = zero_point(m, op, 2)?;
    let (least, greatest) = range(int_width(ty)?.min(64), false);
    let width = int_width(accumulator(m, op)?)?.min(64);
    let sum = terms.iter().try_fold(0, |sum, term| fitting(sum + term.int()? - before, width))?;
    // This is `reciprocal_scale` of the specification.
    let bits = i128::from(128 - (count - 1).leading_zeros());
    let multiplier = (((1 << 30) + 1) << bits) / count;
    let mean = scaled(op, [sum, multiplier, 30 + bits], true)?;
    Int((mean + after).clamp(least, greatest)).scalar(ty)
}
