//! Programs as an ML compiler takes them: one public function from static tensors to static tensors.
//!
//! Each input is a lane of the function's body, so an op is written only if it is defined on all of them.

mod arguments;
mod pointwise;

use super::tensors::{self, is_tensor};
use super::{calls, linalg, slices, tosa};
use crate::builder::Builder;
use crate::config::{MAX_MODEL_ELEMENTS, MODEL_INPUTS};
use crate::{Config, Lacking};
use plumb_ir::{Block, FloatKind, Module, Op, Type, ValueId};
use plumb_oracle::Input;

/// The name of the function. A caller that is written for it is `main`.
pub(crate) const FUNCTION: &str = "model";

const F32: Type = Type::Float(FloatKind::F32);

/// The element types of arguments, the commoner ones more than once. Comparisons add `i1`.
const ELEMENTS: [Type; 9] = [F32, Type::I32, F32, Type::int(8), F32, Type::I32, Type::int(8), Type::int(16), Type::I64];

/// Ops that the recipes write for other programs. An ML compiler need not take them, and IREE does not lower the last
/// two.
const FOREIGN_OPS: [&str; 3] = ["index.constant", "tensor.generate", "math.ipowi"];

/// Gives `None` if the values in scope do not suit it.
type Layer = fn(&mut Builder) -> Option<()>;

/// The layers of a model, each with its weight.
const LAYERS: [(usize, Layer); 13] = [
    (10, linalg_ops),
    (10, tosa_ops),
    (8, pointwise::generic),
    (2, pointwise::activation),
    (2, tensors::elementwise),
    (1, tensors::insert),
    (2, tensors::concat),
    (2, tensors::pad),
    (2, slices::extract_slice),
    (2, slices::insert_slice),
    (2, slices::expand_tensor),
    (2, slices::collapse_tensor),
    (2, arguments::another),
];

pub(crate) struct Model {
    pub module: Module,
    pub inputs: Vec<Input>,
    /// How many of the bytes it does not depend on.
    pub unused_bytes: usize,
}

pub(crate) fn write(bytes: &[u8], config: &Config, mut lacking: Lacking) -> Model {
    for op in FOREIGN_OPS {
        lacking.add(op.into(), String::new());
    }
    let mut b = Builder::new(bytes, lacking);
    b.arguments = Some(Vec::new());
    b.tensors = true;
    b.scope_mut().lanes = (0..MODEL_INPUTS).collect();
    b.scope_mut().exact = false;
    b.palette = vec![b.one_of(&ELEMENTS), b.one_of(&ELEMENTS)];
    let weights = LAYERS.map(|(weight, _)| weight * b.one_of(&[1, 1, 2, 4, 0]));
    let size = b.between(*config.ops.start() as i64..=*config.ops.end() as i64) as usize;

    let first = b.first_argument();
    while b.ops < size && !b.bytes.is_empty() {
        let outer = b.bytes.begin();
        let layer = draw_layer(&mut b, &weights);
        layer(&mut b);
        b.bytes.resume(outer);
        // The scalars that a layer leaves in the pool would keep `pick` from reaching the tensors.
        b.keep_in_pool(is_tensor);
    }
    finish(b, first)
}

fn draw_layer(b: &mut Builder, weights: &[usize]) -> Layer {
    let mut ticket = b.below(weights.iter().sum());
    for (&weight, (_, layer)) in weights.iter().zip(LAYERS) {
        if ticket < weight {
            return layer;
        }
        ticket -= weight;
    }
    pointwise::generic
}

/// Returns each tensor that is computed and that nothing uses, or else the first argument.
fn finish(mut b: Builder, first: ValueId) -> Model {
    let computed = b.scope().ops.iter().filter(|op| !op.operands.is_empty()).flat_map(|op| &op.results);
    let mut results: Vec<ValueId> =
        computed.copied().filter(|&value| b.unused.contains(&value) && is_tensor(&b.ty(value))).collect();
    if results.is_empty() {
        results.push(first);
    }
    let mut body = Block { arguments: Vec::new(), ops: std::mem::take(&mut b.scope_mut().ops) };
    body.ops.push(Op::new("func.return").with_operands(&results));
    body.remove_unused_ops();
    let arguments = b.arguments.take().unwrap_or_default();
    body.arguments = arguments.into_iter().filter(|&argument| argument == first || body.uses(argument)).collect();

    let inputs = b.lanes().map(|lane| b.input_on(lane, &body.arguments)).collect();
    let types = |values: &[ValueId]| values.iter().map(|&value| b.ty(value)).collect();
    let function = calls::function(FUNCTION, types(&body.arguments), types(&results), body.into());
    b.module.body_mut().push(function);
    Model { unused_bytes: b.bytes.unused(), module: b.module, inputs }
}

impl Builder<'_> {
    /// Lets later ops use only those values of the innermost scope whose type is wanted.
    fn keep_in_pool(&mut self, wanted: fn(&Type) -> bool) {
        let mut pool = std::mem::take(&mut self.scope_mut().pool);
        pool.retain(|&value| wanted(self.module.type_of(value)));
        self.scope_mut().pool = pool;
    }

    /// A tensor in scope for the next layer to take, whose shape and element type are wanted.
    fn activations(&mut self, wanted: impl Fn(&[i64], &Type) -> bool) -> Option<ValueId> {
        self.pick(|_, _, ty| {
            let is_small = |shape: &[i64]| shape.iter().product::<i64>() <= MAX_MODEL_ELEMENTS;
            ty.shape().is_some_and(|shape| is_small(shape) && wanted(shape, ty.element()))
        })
    }
}

fn linalg_ops(b: &mut Builder) -> Option<()> {
    let first = b.activations(|_, element| *element != Type::I1)?;
    let last = linalg::chain_from(b, first)?;
    b.offer(last);
    Some(())
}

fn tosa_ops(b: &mut Builder) -> Option<()> {
    let first = b.activations(|shape, element| (1..=4).contains(&shape.len()) && tosa::ELEMENTS.contains(element))?;
    let last = tosa::chain_from(b, first);
    b.offer(last);
    Some(())
}
