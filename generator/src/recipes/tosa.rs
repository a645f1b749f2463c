//! Chains of `tosa` ops on tensors whose elements are known. The oracle refuses a step that overflows.

use super::scalars::is_float;
use crate::builder::{Builder, Domain};
use crate::config::MAX_MODEL_ELEMENTS;
use plumb_ir::{Attr, Dense, FloatKind, Op, Type, ValueId};
use plumb_oracle::Int;
use std::rc::Rc;

const MAX_ELEMENTS: i64 = 48;
const F32: Type = Type::Float(FloatKind::F32);
const I8: Type = Type::int(8);

/// The element types that a chain can begin with, the commoner ones twice.
pub(super) const ELEMENTS: [Type; 6] = [Type::I32, I8, F32, Type::I32, I8, Type::int(16)];

type Step = fn(&mut Builder, ValueId) -> Option<ValueId>;

const STEPS: [Step; 16] = [
    binary, binary, binary, unary, unary, select, cast, rescale, reshape, transpose, transpose, along_axis, along_axis,
    resize, matmul, window,
];

fn named(name: &str, operands: &[ValueId]) -> Op {
    Op::new(format!("tosa.{name}")).with_operands(operands)
}

fn dense(ty: &Type, numbers: &[i64]) -> Attr {
    let bits = |&number: &i64| match ty.element() {
        Type::Float(kind) => kind.encode(number as f64),
        other => Int::from_signed(number.into(), other.width().unwrap_or(64)).unsigned(),
    };
    Attr::Dense(Rc::new(Dense { ty: ty.clone(), elements: numbers.iter().map(bits).collect() }))
}

impl Builder<'_> {
    fn parts(&self, tensor: ValueId) -> (Vec<i64>, Type) {
        (self.ty(tensor).shape().unwrap_or_default().into(), self.ty(tensor).element().clone())
    }

    fn tosa(&mut self, op: Op, shape: Vec<i64>, element: &Type) -> Option<ValueId> {
        let most = if self.is_model() { MAX_MODEL_ELEMENTS } else { MAX_ELEMENTS };
        (shape.iter().product::<i64>() <= most)
            .then(|| self.pure(op, Type::tensor(shape, element.clone()), Domain::Partial, None))?
    }

    /// A constant with one number everywhere.
    fn filled(&mut self, shape: &[i64], element: &Type, number: i64) -> Option<ValueId> {
        let ty = Type::tensor(shape.into(), element.clone());
        self.emit(named("const", &[]).with("values", dense(&ty, &[number])), ty)
    }

    /// A constant that the folders see, or a tensor that they do not.
    fn tosa_operand(&mut self, shape: &[i64], element: &Type) -> Option<ValueId> {
        let (ty, number) = (Type::tensor(shape.into(), element.clone()), self.one_of(&[0, 1, 2, -1, 7, 127, -128]));
        match self.below(4) {
            0 => self.filled(shape, element, number),
            1 => {
                let values = if is_float(element) { self.small_numbers(&ty) } else { self.dense(shape, element) };
                self.emit(named("const", &[]).with("values", values), ty)
            }
            _ => {
                let constant = Op::new("arith.constant").with("value", self.small_numbers(&ty));
                self.unseen_tensor(constant, ty)
            }
        }
    }

    fn tosa_shape(&mut self, numbers: &[i64]) -> Option<ValueId> {
        let values = dense(&Type::tensor(vec![numbers.len() as i64], Type::Index), numbers);
        self.emit(
            named("const_shape", &[]).with("values", values),
            Type::Opaque(format!("!tosa.shape<{}>", numbers.len()).into()),
        )
    }

    /// Only `i8` may have one that is not 0.
    fn zero_point(&mut self, element: &Type) -> Option<ValueId> {
        let number = if *element == I8 { self.one_of(&[0, 3, -128, 127, -5]) } else { 0 };
        self.filled(&[1], element, number)
    }

    fn reshaped_to(&mut self, tensor: ValueId, shape: Vec<i64>) -> Option<ValueId> {
        let op = named("reshape", &[tensor, self.tosa_shape(&shape)?]);
        self.tosa(op, shape, &self.parts(tensor).1)
    }

    /// The tensor with dimensions joined or added at its ends.
    fn with_rank(&mut self, tensor: ValueId, rank: usize) -> Option<ValueId> {
        let mut shape = self.parts(tensor).0;
        if shape.len() == rank {
            return Some(tensor);
        }
        while shape.len() > rank {
            shape[0] *= shape.remove(1);
        }
        while shape.len() < rank {
            shape.insert(if shape.len() == 1 || shape[0] == 1 { shape.len() } else { 0 }, 1);
        }
        self.reshaped_to(tensor, shape)
    }

    /// A tensor that stretches to the shape of this one.
    fn partner(&mut self, tensor: ValueId) -> Option<ValueId> {
        let (shape, element) = self.parts(tensor);
        let shape: Vec<i64> = shape.into_iter().map(|size| if self.one_in(4) { 1 } else { size }).collect();
        if self.one_in(8) { Some(tensor) } else { self.tosa_operand(&shape, &element) }
    }
}

fn binary(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    const NAMES: [&str; 12] = [
        "add",
        "sub",
        "maximum",
        "minimum",
        "mul",
        "bitwise_and",
        "bitwise_or",
        "bitwise_xor",
        "logical_left_shift",
        "logical_right_shift",
        "arithmetic_right_shift",
        "intdiv",
    ];
    let (shape, mut element) = b.parts(tensor);
    let name = b.one_of(match element {
        Type::Float(_) => &NAMES[..5],
        Type::I32 => &NAMES,
        _ => &NAMES[4..11],
    });
    let mut op = named(name, &[tensor, b.partner(tensor)?]);
    if name.ends_with("shift") {
        let amount = b.between(0..=i64::from(element.width()?) - 1);
        op.operands[1] = b.filled(&vec![1; shape.len()], &element, amount)?;
    } else if b.one_in(3) {
        op.operands.reverse();
    }
    if name == "mul" {
        let shift = if element == Type::I32 { b.one_of(&[0, 0, 1, 3]) } else { 0 };
        op.operands.push(b.filled(&[1], &I8, shift)?);
        element = if is_float(&element) { element } else { Type::I32 };
    } else if name.starts_with("arithmetic") {
        op = op.with("round", Attr::int(b.between(0..=1).into(), Type::I1));
    }
    b.tosa(op, shape, &element)
}

fn unary(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let (shape, element) = b.parts(tensor);
    let name = b.one_of(match element {
        Type::Float(_) => &["abs", "ceil", "floor", "negate", "clamp", "identity"][..],
        Type::I32 => &["abs", "clz", "bitwise_not", "negate"],
        _ => &["bitwise_not", "negate", "clamp", "clamp"],
    });
    let mut op = named(name, &[tensor]);
    if name == "negate" {
        op.operands.extend([b.zero_point(&element)?, b.zero_point(&element)?]);
    }
    let least = b.between(-6..=3);
    for (attr, bound) in
        [("min_val", least), ("max_val", least + b.between(0..=6))].into_iter().filter(|_| name == "clamp")
    {
        op = op.with(
            attr,
            if let Type::Float(kind) = element {
                Attr::Number(kind.encode(bound as f64), F32)
            } else {
                Attr::int(bound.into(), element.clone())
            },
        );
    }
    b.tosa(op, shape, &element)
}

fn select(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let (shape, element) = Some(b.parts(tensor)).filter(|parts| parts.1.width() == Some(32))?;
    let compare = |b: &mut Builder| {
        let op = named(b.one_of(&["equal", "greater", "greater_equal"]), &[tensor, b.partner(tensor)?]);
        b.tosa(op, shape.clone(), &Type::I1)
    };
    let mut condition = compare(b)?;
    if b.one_in(2) {
        let name = b.one_of(&["logical_not", "logical_and", "logical_or", "logical_xor"]);
        let op = if name.ends_with("not") { named(name, &[condition]) } else { named(name, &[condition, compare(b)?]) };
        condition = b.tosa(op, shape.clone(), &Type::I1)?;
    }
    let op = named("select", &[condition, tensor, b.partner(tensor)?]);
    b.tosa(op, shape, &element)
}

fn cast(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let to = b.one_of(&[Type::I32, I8, F32, Type::int(16)]);
    b.tosa(named("cast", &[tensor]), b.parts(tensor).0, &to)
}

fn rescale(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let ((shape, from), to) =
        (Some(b.parts(tensor)).filter(|parts| !is_float(&parts.1))?, b.one_of(&[I8, Type::int(16), Type::I32]));
    let (is_wide, per_channel, rounds_twice) = (!b.one_in(3), b.one_in(3), b.one_in(2));
    let (width, channels) = (if is_wide { 32 } else { 16 }, [if per_channel { *shape.last()? } else { 1 }]);
    let (multiplier, shift) =
        ((1 << (width - 2)) + b.between(0..=999) * (1 << (width - 12)), i64::from(width) + b.between(-4..=3));
    let scale = [b.filled(&channels, &Type::int(width), multiplier)?, b.filled(&channels, &I8, shift)?];
    let mut op = named("rescale", &[tensor, scale[0], scale[1], b.zero_point(&from)?, b.zero_point(&to)?]);
    for (name, is_set) in
        [("scale32", is_wide), ("per_channel", per_channel), ("input_unsigned", false), ("output_unsigned", false)]
    {
        op = op.with(name, Attr::int(is_set.into(), Type::I1));
    }
    let mode = if is_wide && rounds_twice { "DOUBLE_ROUND" } else { "SINGLE_ROUND" };
    b.tosa(op.with("rounding_mode", Attr::opaque(&format!("#tosa.rounding_mode<{mode}>"))), shape, &to)
}

fn reshape(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let mut shape = b.parts(tensor).0;
    if b.one_in(2) {
        let rank = 1 + b.below(4);
        return b.with_rank(tensor, rank);
    }
    shape.rotate_left(1);
    b.reshaped_to(tensor, shape)
}

fn transpose(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let (shape, element) = b.parts(tensor);
    let order = b.permutation(shape.len());
    let op = named("transpose", &[tensor]).with("perms", Attr::Ints(32, order.iter().map(|&dim| dim as i64).collect()));
    b.tosa(op, order.iter().map(|&dim| shape[dim]).collect(), &element)
}

fn along_axis(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    const NAMES: [&str; 7] =
        ["reverse", "concat", "reduce_max", "reduce_min", "argmax", "reduce_sum", "reduce_product"];
    let (mut shape, mut element) = b.parts(tensor);
    let known = 5 + usize::from(element.width() == Some(32)) + usize::from(is_float(&element));
    let (name, axis) = (b.one_of(&NAMES[..known]), b.below(shape.len()));
    let mut op = named(name, &[tensor]).with("axis", Attr::int(axis as i128, Type::I32));
    match name {
        "reverse" => {}
        "concat" => {
            let own = std::mem::replace(&mut shape[axis], b.between(1..=2));
            let other = b.tosa_operand(&shape, &element)?;
            op.operands.insert(b.below(2), other);
            shape[axis] += own;
        }
        "argmax" if shape.len() > 1 => (_, element) = (shape.remove(axis), Type::I32),
        "argmax" => return None,
        _ => shape[axis] = 1,
    }
    b.tosa(op, shape, &element)
}

/// A slice, a tiling or a padding.
fn resize(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let ((mut shape, element), name, mut numbers) =
        (b.parts(tensor), b.one_of(&["slice", "slice", "tile", "pad"]), Vec::new());
    for size in &mut shape {
        let (first, second) = (b.between(0..=1), b.between(0..=1));
        let (own, new) = match name {
            "slice" => (vec![first.min(*size - 1)], (*size - first - second).max(1)),
            "tile" => (vec![1 + first], *size * (1 + first)),
            _ => (vec![first, second], *size + first + second),
        };
        numbers.extend(own);
        *size = new;
    }
    let mut op = named(name, &[tensor, b.tosa_shape(&numbers)?]);
    match name {
        "slice" => op.operands.push(b.tosa_shape(&shape)?),
        "pad" => {
            let padding = b.one_of(&[0, 0, 5]);
            op.operands.push(b.filled(&[1], &element, padding)?);
        }
        _ => {}
    }
    b.tosa(op, shape, &element)
}

/// The type that sums of these elements have.
fn accumulator(element: &Type) -> Option<Type> {
    [(I8, Type::I32), (F32, F32)].into_iter().find(|pair| pair.0 == *element).map(|pair| pair.1)
}

fn matmul(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let sum = accumulator(&b.parts(tensor).1)?;
    let (lhs, columns) = (b.with_rank(tensor, 3)?, b.between(1..=3));
    let (shape, element) = b.parts(lhs);
    let operands = [
        lhs,
        b.tosa_operand(&[shape[0], shape[2], columns], &element)?,
        b.zero_point(&element)?,
        b.zero_point(&element)?,
    ];
    b.tosa(named("matmul", &operands), vec![shape[0], shape[1], columns], &sum)
}

/// A convolution or a pooling.
fn window(b: &mut Builder, tensor: ValueId) -> Option<ValueId> {
    let (sum, name) =
        (accumulator(&b.parts(tensor).1)?, b.one_of(&["conv2d", "depthwise_conv2d", "max_pool2d", "avg_pool2d"]));
    let (input, is_pool) = (b.with_rank(tensor, 4)?, name.contains("pool"));
    let ((mut shape, element), [mut kernel, mut pad, mut stride, mut dilation]) =
        (b.parts(input), [const { Vec::new() }; 4]);
    for size in &mut shape[1..3] {
        let (length, spread) = (b.between(1..=(*size).min(3)), if is_pool { 1 } else { b.one_of(&[1, 1, 2]) });
        let padding = [(); 2].map(|()| b.between(0..=(length - 1).min(1)));
        let way = Some(*size - 1 + padding[0] + padding[1] - (length - 1) * spread).filter(|&way| way >= 0)?;
        let step = if way % 2 == 0 { b.between(1..=2) } else { 1 };
        pad.extend(padding);
        [(&mut kernel, length), (&mut stride, step), (&mut dilation, spread)]
            .into_iter()
            .for_each(|(all, own)| all.push(own));
        *size = way / step + 1;
    }
    let mut op = named(name, &[input]).with("pad", Attr::i64s(&pad)).with("stride", Attr::i64s(&stride));
    op = if is_pool { op.with("kernel", Attr::i64s(&kernel)) } else { op.with("dilation", Attr::i64s(&dilation)) };
    if !is_pool {
        let (channels, count) = (shape[3], b.between(1..=2));
        let weights = if name == "conv2d" {
            [count, kernel[0], kernel[1], channels]
        } else {
            [kernel[0], kernel[1], channels, count]
        };
        shape[3] = if name == "conv2d" { count } else { channels * count };
        let biases = b.one_of(&[shape[3], shape[3], 1]);
        op.operands.extend([b.tosa_operand(&weights, &element)?, b.tosa_operand(&[biases], &sum)?]);
    }
    if name != "max_pool2d" {
        op.operands.extend([b.zero_point(&element)?, b.zero_point(&element)?]);
        op = op.with("acc_type", Attr::Type(sum.clone()));
    }
    b.tosa(op, shape, if is_pool { &element } else { &sum })
}

pub(super) fn chain(b: &mut Builder) -> Option<()> {
    b.lanes().len().le(&3).then_some(())?;
    let shape: Vec<i64> = (0..b.one_of(&[2, 1, 2, 3])).map(|_| b.one_of(&[2, 3, 1, 3])).collect();
    let element = b.one_of(&ELEMENTS);
    let first = b.tosa_operand(&shape, &element)?;
    let last = chain_from(b, first);
    b.show(last);
    Some(())
}

/// Takes a few steps from a tensor of rank 1 to 4, and gives where they end.
pub(super) fn chain_from(b: &mut Builder, first: ValueId) -> ValueId {
    (0..b.between(1..=5)).fold(first, |tensor, _| b.one_of(&STEPS)(b, tensor).unwrap_or(tensor))
}
