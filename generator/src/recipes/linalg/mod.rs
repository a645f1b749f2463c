//! `linalg` ops on tensors and on strided memrefs: named ones, generic ones, and generic ones that are almost named.

mod definitions;
mod elementwise;
mod generic;
mod moving;
mod operands;
mod packing;
mod products;
mod structure;

use super::payload::Payload;
use super::producers::Source;
use super::scalars::is_float;
use super::tensor_chains;
use super::tensors::is_tensor;
use crate::builder::Builder;
use crate::pool::sizes_of;
use crate::schedule::Structured;
pub(super) use elementwise::{approximate, softmax};
use plumb_ir::{ShapedType, Type, ValueId};
use std::rc::Rc;
use structure::Structure;

/// A `linalg` op is written only in a block that runs at most this often, since the oracle runs it for each execution.
const MAX_LANES: usize = 6;

/// The named ops that come from tables. There are so many that a sample of programs lacks some of them.
pub(crate) fn named_ops() -> impl Iterator<Item = String> {
    let products = [definitions::PRODUCTS, definitions::CONVOLUTIONS, definitions::POOLINGS].into_iter().flatten();
    products.map(|definition| definition.name).chain(elementwise::names()).map(|name| format!("linalg.{name}"))
}

/// Adds an op to the chain, or gives `None` if the chain does not suit it.
type Step = fn(&mut Builder, &mut Chain) -> Option<()>;

const STEPS: [Step; 20] = [
    generic::any,
    generic::any,
    generic::any,
    generic::almost_named,
    generic::almost_named,
    elementwise::named,
    elementwise::by_kind,
    moving::layout,
    moving::layout,
    products::named,
    products::named,
    products::named,
    elementwise::named,
    products::named,
    products::named,
    packing::pack,
    packing::unpack,
    reshape,
    generic::on_one_element,
    reshape,
];

/// The ops of one chain work on tensors or else on memrefs.
struct Chain {
    /// The element type of the last output.
    element: Type,
    on_tensors: bool,
    /// The output of the last op.
    last: Option<ValueId>,
}

impl Chain {
    /// The loops of a consumer mostly begin with the sizes of its producer. Now and then some are empty.
    fn loops(&self, b: &mut Builder) -> Vec<i64> {
        let mut loops = self.last.filter(|_| !b.one_in(6)).map(|last| b.least_sizes(last)).unwrap_or_default();
        let count = if loops.is_empty() { b.one_of(&[2, 1, 2, 3]) } else { loops.len() + b.one_of(&[0, 0, 0, 1]) };
        let sizes = if count > 3 { &[2, 1, 2][..] } else { &[2, 3, 1, 2, 4] };
        let has_empty_loops = b.one_in(32) && !b.is_model();
        loops.resize_with(count.min(5), || if has_empty_loops && !b.one_in(3) { 0 } else { b.one_of(sizes) });
        loops
    }

    /// A new operand. A tame one holds small whole numbers, the only floats whose sum is the same in every order.
    fn fresh(&self, b: &mut Builder, shape: &[i64], element: &Type, must_be_tame: bool) -> Option<ValueId> {
        let source: Source = match (self.on_tensors, must_be_tame) {
            (true, true) => |b, shape, element| b.small_tensor(shape, element),
            (true, false) => |b, shape, element| b.tensor_like(shape, element),
            (false, true) => |b, shape, element| b.small_buffer(shape, element),
            (false, false) if b.one_in(2) => return b.strided_view(shape, element),
            (false, false) => |b, shape, element| b.buffer(shape, element),
        };
        match b.below(8) {
            0 if self.on_tensors => {
                let value = b.small_scalar(element);
                b.filled_tensor(shape, value)
            }
            1 if b.has_room() => b.derived(shape, element, source),
            _ => source(b, shape, element),
        }
    }

    /// An output that is not the last result.
    fn fresh_output(&self, b: &mut Builder, shape: &[i64], element: &Type, is_read: bool) -> Option<ValueId> {
        if !self.on_tensors {
            return None;
        }
        if !is_read && !b.one_in(3) {
            let sizes = b.mostly_static(shape);
            return b.empty_tensor(&sizes, element);
        }
        if b.one_in(3) {
            let value = b.small_scalar(element);
            return b.filled_tensor(shape, value);
        }
        // Models seldom accumulate into a constant, and IREE often refuses one that does.
        (b.is_model() && !b.one_in(4)).then(|| b.argument(Type::tensor(shape.into(), element.clone())))
    }

    /// The operands of an op: the last result where it fits, and else new values. `is_read` says which the body reads.
    fn operands(&self, b: &mut Builder, structure: &Structure, is_read: &[bool]) -> Option<Vec<ValueId>> {
        // Every element of a model is known, so the oracle itself refuses a sum that rounds.
        let must_be_tame = structure.reduces() && structure.elements.iter().any(is_float) && !b.is_model();
        if must_be_tame && !self.on_tensors && !b.scope().exact {
            return None;
        }
        let mut producer = self.last.filter(|&last| !must_be_tame || b.is_tame(last));
        let mut operands: Vec<ValueId> = Vec::new();
        for (position, element) in structure.elements.iter().enumerate() {
            if structure.scalars.contains(&position) {
                operands.push(if must_be_tame { b.small_scalar(element) } else { b.scalar(element) });
                continue;
            }
            let shape = structure.shape(position);
            let fits = |b: &Builder, value: ValueId| {
                let ty = b.module.type_of(value);
                ty.shaped().is_some() && ty.element() == element && b.facts(value).all(|fact| sizes_of(fact) == shape)
            };
            let is_output = position >= structure.inputs();
            let inputs = &operands[..position.min(structure.inputs())];
            let repeated = inputs.iter().copied().find(|&input| fits(b, input) && (self.on_tensors || !is_output));
            let mut operand = producer.take_if(|&mut last| fits(b, last));
            if operand.is_none() && repeated.is_some() && b.one_in(6) {
                operand = repeated;
            }
            if operand.is_none() && is_output {
                operand = self.fresh_output(b, &shape, element, is_read[position]);
            }
            operands.push(operand.or_else(|| self.fresh(b, &shape, element, must_be_tame))?);
        }
        if !structure.is_plain() {
            return Some(operands);
        }
        // The verifiers of these ops compare the types of the operands, so each is cast to its static shape.
        for (position, operand) in operands.iter_mut().enumerate() {
            let ty = b.ty(*operand);
            let shaped = Rc::new(ShapedType { shape: Some(structure.shape(position)), ..ty.shaped()?.clone() });
            *operand = b.cast(*operand, &if is_tensor(&ty) { Type::Tensor(shaped) } else { Type::MemRef(shaped) })?;
        }
        Some(operands)
    }

    /// Writes the op. `body` gets an element of each operand, and gives one for each output.
    fn write(
        &mut self,
        b: &mut Builder,
        structure: Structure,
        body: impl FnOnce(&mut Builder, &mut Payload, &[ValueId]) -> Vec<ValueId>,
    ) -> Option<()> {
        let arguments: Vec<ValueId> = structure.elements.iter().map(|ty| b.module.new_value(ty.clone())).collect();
        let mut payload = Payload::default();
        let yielded = body(b, &mut payload, &arguments);
        let is_read = |argument: &ValueId| {
            structure.loops.contains(&0)
                || yielded.contains(argument)
                || payload.0.iter().any(|op| op.operands.contains(argument))
        };
        let operands = self.operands(b, &structure, &arguments.iter().map(is_read).collect::<Vec<_>>())?;
        let (inputs, outputs) = operands.split_at(structure.inputs());
        if (structure.reduces() || structure.outputs > 1) && has_aliased_output(b, &operands, inputs.len()) {
            return None;
        }

        let taken = arguments[..arguments.len() - usize::from(structure.lacks_output_argument)].to_vec();
        let block = payload.block(b, taken, "linalg.yield", &yielded);
        let loops = (0..structure.loops.len()).map(|dim| (structure.loops[dim], structure.is_reduced(dim))).collect();
        let op = if structure.is_plain() {
            structure.op.with_operands(&operands)
        } else {
            structure.op.with_segments(&[inputs, outputs])
        };
        let types: Vec<Type> = outputs.iter().map(|&output| b.ty(output)).filter(is_tensor).collect();
        let results = b.attempt(op.with_regions(vec![block.into()]), &types)?;
        if !structure.is_partial {
            b.structured.push(Structured {
                argument: arguments[0],
                loops,
                operands: operands.len(),
                on_tensors: self.on_tensors,
            });
        }

        let (&written, others) = if self.on_tensors { results.split_last()? } else { outputs.split_last()? };
        // Some patterns look for a result that nothing uses.
        for &other in others {
            if !b.one_in(3) {
                b.offer(other);
            }
        }
        self.go_on_from(b, written, &operands);
        Some(())
    }

    /// Makes `result` the last. The one before is observed, unless it is among the operands that `result` is made of.
    fn go_on_from(&mut self, b: &mut Builder, result: ValueId, operands: &[ValueId]) {
        self.element = b.ty(result).element().clone();
        if let Some(before) = self.last.replace(result)
            && (!operands.contains(&before) || (b.one_in(8) && !b.is_model()))
        {
            b.offer(before);
        }
    }
}

/// Whether an output shares its allocation with an input or an earlier output. The first `inputs` operands are inputs.
fn has_aliased_output(b: &Builder, operands: &[ValueId], inputs: usize) -> bool {
    let overlap = |earlier: ValueId, output: ValueId| {
        b.views(earlier).zip(b.views(output)).any(|(earlier, output)| earlier.shares_allocation(output))
    };
    (inputs..operands.len()).any(|output| operands[..output].iter().any(|&earlier| overlap(earlier, operands[output])))
}

/// A slice, a padding or a change of shape between two ops, which fusion and propagation have to get across.
fn reshape(b: &mut Builder, chain: &mut Chain) -> Option<()> {
    let last = chain.last.filter(|_| chain.on_tensors && !b.is_model())?;
    chain.last = Some(tensor_chains::step(b, last)?);
    Some(())
}

/// A few ops, each of which mostly consumes what the one before has produced.
pub(super) fn chain(b: &mut Builder) -> Option<()> {
    if b.lanes().len() > MAX_LANES {
        return None;
    }
    let mut chain = Chain { element: b.plain_type(), on_tensors: b.tensors && !(b.memrefs && b.one_in(3)), last: None };
    extend(b, &mut chain);
    b.show(chain.last?);
    b.share(chain.last?);
    Some(())
}

/// A chain that begins with a given tensor. Gives the last result, unless no op was written.
pub(super) fn chain_from(b: &mut Builder, first: ValueId) -> Option<ValueId> {
    let mut chain = Chain { element: b.ty(first).element().clone(), on_tensors: true, last: Some(first) };
    extend(b, &mut chain);
    chain.last.filter(|&last| last != first)
}

fn extend(b: &mut Builder, chain: &mut Chain) {
    let mut step = b.one_of(&STEPS);
    for _ in 0..b.one_of(&[3, 2, 2, 4]) {
        step(b, chain);
        if !b.has_room() {
            break;
        }
        // Many patterns merge two ops of a kind.
        if !b.one_in(6) {
            step = b.one_of(&STEPS);
        }
    }
}
