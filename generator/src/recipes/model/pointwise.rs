//! Layers that work on each element by itself.

use super::{ELEMENTS, F32};
use crate::builder::Builder;
use crate::recipes::affine::map_attr;
use crate::recipes::{math, scalars};
use plumb_ir::{AffineExpr, Attr, Block, FloatKind, Op, Type, ValueId};
use plumb_oracle::{Scalar, Value};

/// The recipes of scalars that a body is written with.
const SCALAR_OPS: [fn(&mut Builder) -> Option<()>; 12] = [
    scalars::int_binary,
    scalars::int_binary,
    scalars::int_binary,
    scalars::float_arithmetic,
    scalars::float_arithmetic,
    scalars::compare,
    scalars::select,
    scalars::convert,
    scalars::convert,
    scalars::extended,
    math::of_floats,
    math::of_integers,
];

/// The ops whose results the oracle only bounds.
const ACTIVATIONS: [&str; 6] = ["math.exp", "math.tanh", "math.erf", "math.sin", "math.cos", "linalg.softmax"];

/// The greatest magnitude that an activation gets. Up to it, an approximation has no reason to lose precision.
const GREATEST_ACTIVATED: f64 = 32.0;

fn is_usual(ty: &Type) -> bool {
    *ty == Type::I1 || ELEMENTS.contains(ty)
}

/// A `linalg.generic` with a body of scalar ops. Each element of each input is a lane of that body.
pub(super) fn generic(b: &mut Builder) -> Option<()> {
    let first = b.activations(|_, _| true)?;
    let shape = b.least_sizes(first);
    let mut inputs = vec![first];
    for _ in 0..b.below(3) {
        inputs.push(second_input(b, first, &shape));
    }
    if !inputs.iter().all(|&input| b.is_known(input)) {
        return None;
    }
    let mut body = write_body(b, &inputs)?;
    let element = b.ty(body.ops.last()?.operands[0]);
    body.arguments.push(b.module.new_value(element.clone()));

    let ty = Type::tensor(shape.clone(), element);
    let output = b.emit(Op::new("tensor.empty"), ty.clone())?;
    let identity = map_attr(shape.len(), 0, (0..shape.len()).map(AffineExpr::Dim).collect());
    let parallel = Attr::opaque("#linalg.iterator_type<parallel>");
    let op = Op::new("linalg.generic")
        .with_segments(&[&inputs, &[output]])
        .with("indexing_maps", Attr::Array(vec![identity; inputs.len() + 1].into()))
        .with("iterator_types", Attr::Array(vec![parallel; shape.len()].into()))
        .with_regions(vec![body.into()]);
    b.derive(op, ty)
}

/// Another tensor of the same shape: an earlier one, as in a residual connection, or a new argument.
fn second_input(b: &mut Builder, first: ValueId, shape: &[i64]) -> ValueId {
    let earlier = b.pick(|_, other, ty| other != first && ty.shape() == Some(shape));
    earlier.unwrap_or_else(|| {
        let element = match b.below(6) {
            0 => Type::I1,
            1 => b.scalar_type(),
            _ => b.ty(first).element().clone(),
        };
        b.argument(Type::tensor(shape.into(), element))
    })
}

/// A block with an argument for each input, which yields the last value that it computes.
fn write_body(b: &mut Builder, inputs: &[ValueId]) -> Option<Block> {
    let elements_of = |input| b.lanes().flat_map(|lane| b.elements_on(lane, input)).map(Value::from).collect();
    let facts: Vec<Vec<Value>> = inputs.iter().map(|&input| elements_of(input)).collect();
    let count = facts[0].len() / b.lanes().len();
    b.open(b.lanes().flat_map(|lane| std::iter::repeat_n(lane, count)).collect(), false);
    b.scope_mut().pure = true;
    let mut arguments = Vec::new();
    for (&input, facts) in inputs.iter().zip(facts) {
        let argument = b.new_value(b.ty(input).element().clone(), facts);
        arguments.push(b.offer(argument));
    }
    // A recipe that finds no operand of its kind would compute with constants of the palette alone.
    let palette = arguments.iter().map(|&argument| b.ty(argument)).collect();
    let outer_palette = std::mem::replace(&mut b.palette, palette);
    for _ in 0..b.between(2..=8) {
        b.one_of(&SCALAR_OPS)(b);
        b.keep_in_pool(is_usual);
    }
    b.palette = outer_palette;

    let pool = b.scope().pool.clone();
    let ops = b.close();
    let mut dependent = arguments.clone();
    for op in &ops {
        if op.operands.iter().any(|operand| dependent.contains(operand)) {
            dependent.extend(&op.results);
        }
    }
    let result = dependent[arguments.len()..].iter().copied().rfind(|value| pool.contains(value))?;
    let mut body = Block { arguments, ..b.terminated(ops, Op::new("linalg.yield"), &[result]) };
    body.remove_unused_ops();
    // Some recipes bring a constant of a type of their own.
    let has_usual_types = body.ops.iter().flat_map(|op| &op.results).all(|&value| is_usual(&b.ty(value)));
    has_usual_types.then_some(body)
}

/// Its result is approximate, so it is returned, and no other layer takes it.
pub(super) fn activation(b: &mut Builder) -> Option<()> {
    let input = b.activations(|shape, element| *element == F32 && !shape.is_empty())?;
    let is_moderate =
        |scalar| matches!(scalar, Scalar::Bits(bits) if FloatKind::F32.decode(bits).abs() <= GREATEST_ACTIVATED);
    if !b.lanes().flat_map(|lane| b.elements_on(lane, input)).all(is_moderate) {
        return None;
    }
    let ty = b.ty(input);
    let mut op = Op::new(b.one_of(&ACTIVATIONS)).with_operands(&[input]);
    if op.dialect() == "linalg" {
        let dimension = b.below(ty.shape()?.len());
        op.operands.push(b.emit(Op::new("tensor.empty"), ty.clone())?);
        op = op.with("dimension", Attr::i64(dimension as i64));
    }
    let result = b.roughly(|b| b.emit(op, ty))?;
    b.unused.insert(result);
    Some(())
}
