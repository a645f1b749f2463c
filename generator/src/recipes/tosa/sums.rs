//! Reductions, products, convolutions, poolings and resizing.

use super::movement::padded;
use super::{F16, F32, I8, named};
use crate::builder::Builder;
use plumb_ir::{Attr, Op, Type, ValueId};

pub(super) fn reduce(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    const NAMES: [&str; 5] = ["reduce_max", "reduce_min", "argmax", "reduce_sum", "reduce_product"];
    let (mut shape, mut element) = b.parts(tensor);
    let name = b.one_of(match element {
        Type::I1 => &["reduce_all", "reduce_any"],
        Type::Int(..32, _) => &NAMES[..3],
        _ => &NAMES,
    });
    let axis = b.below(shape.len());
    let mut op = named(name, &[tensor]).with("axis", Attr::int(axis as i128, Type::I32));
    if NAMES[..3].contains(&name) {
        op = b.with_nan_mode(op, &element);
    }
    match name {
        "argmax" if shape.len() > 1 => {
            shape.remove(axis);
            element = Type::I32;
        }
        "argmax" => return None,
        _ => shape[axis] = 1,
    }
    b.tosa(op, shape, &element)
}

/// The type that sums of these elements have.
fn accumulator(element: &Type) -> Option<Type> {
    match *element {
        I8 => Some(Type::I32),
        F32 | F16 => Some(element.clone()),
        _ => None,
    }
}

pub(super) fn matmul(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let sum = accumulator(&b.parts(tensor).1)?;
    let lhs = b.with_rank(tensor, 3)?;
    let columns = b.between(1..=3);
    let (shape, element) = b.parts(lhs);
    let operands = [
        lhs,
        b.tosa_operand(&[shape[0], shape[2], columns], &element)?,
        b.zero_point(&element)?,
        b.zero_point(&element)?,
    ];
    b.tosa(named("matmul", &operands), vec![shape[0], shape[1], columns], &sum)
}

/// How a window slides over the spatial dimensions. `pad` has two entries for each.
#[derive(Default)]
struct Window {
    kernel: Vec<i64>,
    pad: Vec<i64>,
    stride: Vec<i64>,
    dilation: Vec<i64>,
    /// The shape of the result, with the channels of the input.
    result: Vec<i64>,
}

impl Window {
    fn draw(b: &mut Builder, input: Vec<i64>, may_dilate: bool) -> Option<Self> {
        let mut window = Self::default();
        // A convolution with a window of one element is a product.
        let longest = if b.one_in(4) { 1 } else { 3 };
        for &size in &input[1..input.len() - 1] {
            let length = b.between(1..=size.min(longest));
            let dilation = if may_dilate { b.one_of(&[1, 1, 2]) } else { 1 };
            let padding = [(); 2].map(|()| b.between(0..=(length - 1 + i64::from(may_dilate)).min(1)));
            // How far the window can slide. The stride must divide that.
            let travel = size - 1 + padding[0] + padding[1] - (length - 1) * dilation;
            if travel < 0 {
                return None;
            }
            let stride = if travel % 2 == 0 { b.one_of(&[1, 2, 1]) } else { 1 };
            window.kernel.push(length);
            window.pad.extend(padding);
            window.stride.push(stride);
            window.dilation.push(dilation);
            window.result.push(travel / stride + 1);
        }
        window.result.insert(0, input[0]);
        window.result.extend(input.last());
        Some(window)
    }

    fn op(&self, name: &str, operands: &[ValueId]) -> Op {
        named(name, operands).with("pad", Attr::i64s(&self.pad)).with("stride", Attr::i64s(&self.stride))
    }
}

/// Now and then pads the rows and columns of an image. A pattern may fold that `pad` into the op that follows.
fn perhaps_padded(b: &mut Builder, image: ValueId, padding: ValueId) -> Option<ValueId> {
    if !b.one_in(3) || b.parts(image).0.len() != 4 {
        return Some(image);
    }
    let mut amounts = [0; 8];
    amounts[2..6].fill_with(|| b.between(0..=1));
    padded(b, image, &amounts, padding)
}

pub(super) fn convolve(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let element = b.parts(tensor).1;
    let sum = accumulator(&element)?;
    let name = b.one_of(&["conv2d", "depthwise_conv2d", "conv2d", "depthwise_conv2d", "conv3d"]);
    let input = b.with_rank(tensor, if name == "conv3d" { 5 } else { 4 })?;
    let points = [b.zero_point(&element)?, b.zero_point(&element)?];
    let padding = if b.one_in(4) { b.zero_point(&element)? } else { points[0] };
    let input = perhaps_padded(b, input, padding)?;
    let window = Window::draw(b, b.parts(input).0, true)?;
    let mut shape = window.result.clone();
    let channels = shape.pop()?;
    let count = b.between(1..=2);
    let (weights, outputs) = if name == "depthwise_conv2d" {
        ([&window.kernel[..], &[channels, count]].concat(), channels * count)
    } else {
        ([&[count], &window.kernel[..], &[channels]].concat(), count)
    };
    shape.push(outputs);
    let biases = b.one_of(&[outputs, outputs, 1]);
    let operands = [input, b.tosa_operand(&weights, &element)?, b.tosa_operand(&[biases], &sum)?, points[0], points[1]];
    let op = window.op(name, &operands).with("dilation", Attr::i64s(&window.dilation));
    b.tosa(op.with("acc_type", Attr::Type(sum.clone())), shape, &sum)
}

pub(super) fn convolve_transposed(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let element = b.parts(tensor).1;
    let sum = accumulator(&element)?;
    let input = b.with_rank(tensor, 4)?;
    let mut shape = b.parts(input).0;
    let outputs = b.between(1..=2);
    let weights = [outputs, b.between(1..=3), b.between(1..=2), shape[3]];
    let stride = if b.one_in(3) { [1, 1] } else { [b.between(1..=2), b.between(1..=2)] };
    let mut pad = Vec::new();
    for dim in 1..3 {
        let [before, after] = [(); 2].map(|()| b.one_of(&[0, 0, 1, -1]).max(1 - weights[dim]));
        shape[dim] = (shape[dim] - 1) * stride[dim - 1] + before + after + weights[dim];
        if shape[dim] <= 0 {
            return None;
        }
        pad.extend([before, after]);
    }
    shape[3] = outputs;
    let operands = [
        input,
        b.tosa_operand(&weights, &element)?,
        b.tosa_operand(&[outputs], &sum)?,
        b.zero_point(&element)?,
        b.zero_point(&element)?,
    ];
    let op = named("transpose_conv2d", &operands).with("out_pad", Attr::i64s(&pad)).with("stride", Attr::i64s(&stride));
    b.tosa(op.with("acc_type", Attr::Type(sum.clone())), shape, &sum)
}

pub(super) fn max_pool(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let element = b.parts(tensor).1;
    accumulator(&element)?;
    let input = b.with_rank(tensor, 4)?;
    // The padding is zero, or mostly the type's lowest value. One less than the bits of -inf is the lowest finite
    // float.
    let lowest = match element {
        _ if b.one_in(4) => 0,
        Type::Float(kind) => kind.encode(f64::NEG_INFINITY) - u128::from(!b.one_in(3)),
        _ => 0x80,
    };
    let padding = b.tosa_constant(Type::tensor(vec![1], element.clone()), vec![lowest])?;
    let input = perhaps_padded(b, input, padding)?;
    let window = Window::draw(b, b.parts(input).0, false)?;
    let op = window.op("max_pool2d", &[input]).with("kernel", Attr::i64s(&window.kernel));
    let op = b.with_nan_mode(op, &element);
    b.tosa(op, window.result, &element)
}

pub(super) fn average_pool(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let element = b.parts(tensor).1;
    let sum = accumulator(&element)?;
    let input = b.with_rank(tensor, 4)?;
    let window = Window::draw(b, b.parts(input).0, false)?;
    let op = window.op("avg_pool2d", &[input, b.zero_point(&element)?, b.zero_point(&element)?]);
    b.tosa(op.with("kernel", Attr::i64s(&window.kernel)).with("acc_type", Attr::Type(sum)), window.result, &element)
}

/// The scale, the offset and the border stay within the ranges that the specification allows.
pub(super) fn resize(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let element = b.parts(tensor).1;
    let sum = accumulator(&element)?;
    let input = b.with_rank(tensor, 4)?;
    let mut shape = b.parts(input).0;
    let [mut scales, mut offsets, mut borders] = [const { Vec::new() }; 3];
    for size in &mut shape[1..3] {
        let (numerator, denominator) = b.one_of(&[(1, 1), (2, 1), (4, 2), (3, 2), (1, 2), (2, 2), (3, 1)]);
        let offset = b.one_of(&[0, 0, -1, 1]);
        let reach = (*size - 1) * numerator - offset;
        let border = (numerator - denominator..numerator).find(|border| (reach + border) % denominator == 0)?;
        let border = if b.one_in(2) && reach % denominator == 0 { 0 } else { border };
        if reach + border < 0 {
            return None;
        }
        *size = (reach + border) / denominator + 1;
        scales.extend([numerator, denominator]);
        offsets.push(offset);
        borders.push(border);
    }
    let (mode, result) = if b.one_in(2) { ("BILINEAR", sum) } else { ("NEAREST_NEIGHBOR", element) };
    let op = named("resize", &[input, b.tosa_shape(&scales)?, b.tosa_shape(&offsets)?, b.tosa_shape(&borders)?]);
    b.tosa(op.with("mode", Attr::opaque(&format!("#tosa.resize_mode<{mode}>"))), shape, &result)
}
