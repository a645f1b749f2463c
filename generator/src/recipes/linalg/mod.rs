//! `linalg` ops on tensors and on strided memrefs: named ones, generic ones, and generic ones that are almost named.

mod generic;
mod named;
mod packing;

use super::affine::map_attr;
use super::payload::Payload;
use super::scalars::is_float;
use super::tensors::is_tensor;
use crate::builder::Builder;
use crate::pool::{Mixed, sizes_of};
use crate::schedule::Structured;
use plumb_ir::{AffineExpr, AffineMap, Attr, Layout, Op, ShapedType, Type, ValueId};
use std::rc::Rc;

/// An op before it has operands. Its last map is that of its output.
struct Structure {
    op: Op,
    loops: Vec<i64>,
    maps: Vec<Vec<AffineExpr>>,
    /// The input that is a scalar, if one is.
    scalar: Option<usize>,
    /// Its region takes nothing of the output.
    lacks_output_argument: bool,
}

impl Structure {
    fn new(name: &str, loops: Vec<i64>, maps: Vec<Vec<AffineExpr>>) -> Self {
        Self { op: Op::new(format!("linalg.{name}")), loops, maps, scalar: None, lacks_output_argument: false }
    }

    fn shape(&self, operand: usize) -> Vec<i64> {
        let map = AffineMap { dims: self.loops.len(), symbols: 0, results: self.maps[operand].clone() };
        let last: Vec<i64> = self.loops.iter().map(|size| size - 1).collect();
        plumb_oracle::evaluate(&map, &last).unwrap_or_default().into_iter().map(|index| index + 1).collect()
    }

    fn is_reduced(&self, dim: usize) -> bool {
        self.maps.last().is_some_and(|output| !output.contains(&AffineExpr::Dim(dim)))
    }

    fn reduces(&self) -> bool {
        (0..self.loops.len()).any(|dim| self.is_reduced(dim))
    }

    fn maps_attr(&self) -> Attr {
        Attr::Array(self.maps.iter().map(|map| map_attr(self.loops.len(), 0, map.clone())).collect())
    }
}

/// The ops of one chain have one element type, and work on tensors or else on memrefs.
struct Chain {
    element: Type,
    on_tensors: bool,
    /// The output of the last op.
    last: Option<ValueId>,
}

impl Builder<'_> {
    /// A new tensor of these sizes. The compiler mostly cannot see its elements.
    pub(super) fn tensor_like(&mut self, shape: &[i64], element: &Type) -> Option<ValueId> {
        let sizes =
            if self.one_in(4) { self.all_mixed(shape) } else { shape.iter().copied().map(Mixed::Static).collect() };
        if self.one_in(6) {
            return self.tensor_of(&sizes, element);
        }
        let tensor = self.small_tensor(shape, element)?;
        self.cast(tensor, &Type::tensor(Mixed::statics(&sizes), element.clone()))
    }

    pub(super) fn small_tensor(&mut self, shape: &[i64], element: &Type) -> Option<ValueId> {
        let ty = Type::tensor(shape.into(), element.clone());
        let (constant, is_seen) = (Op::new("arith.constant").with("value", self.small_numbers(&ty)), self.one_in(4));
        if is_seen { self.emit(constant, ty) } else { self.unseen_tensor(constant, ty) }
    }

    /// A new global of small numbers.
    fn small_buffer(&mut self, shape: &[i64], element: &Type) -> Option<ValueId> {
        let contents = self.small_numbers(&Type::tensor(shape.into(), element.clone()));
        let (name, ty) = (self.symbol("g"), Type::memref(shape.into(), element.clone(), Layout::Identity));
        let global =
            Op::new("memref.global").with("sym_name", Attr::string(&name)).with("type", Attr::Type(ty.clone()));
        let global =
            self.detached(global.with("initial_value", contents).with("sym_visibility", Attr::string("private")), &[]);
        self.module.body_mut().push(global);
        self.emit(Op::new("memref.get_global").with("name", Attr::Symbol(name.into())), ty)
    }
}

impl Chain {
    /// The loops of a consumer mostly begin with the sizes of its producer.
    fn loops(&self, b: &mut Builder, count: Option<usize>) -> Vec<i64> {
        let mut loops = self.last.filter(|_| !b.one_in(6)).map(|last| b.least_sizes(last)).unwrap_or_default();
        let count = count.unwrap_or_else(|| {
            if loops.is_empty() { b.one_of(&[2, 1, 2, 3]) } else { loops.len() + b.one_of(&[0, 0, 0, 1]) }.min(4)
        });
        loops.resize_with(count, || b.one_of(if count > 3 { &[2, 1, 2][..] } else { &[2, 3, 1, 2, 4] }));
        loops
    }

    /// In a sum of floats, only small whole numbers are the same in every order.
    fn operand(&self, b: &mut Builder, shape: &[i64], must_be_tame: bool) -> Option<ValueId> {
        match (self.on_tensors, must_be_tame) {
            (true, true) => b.small_tensor(shape, &self.element),
            (true, false) => b.tensor_like(shape, &self.element),
            (false, true) => b.small_buffer(shape, &self.element),
            (false, false) if b.one_in(2) => b.strided_view(shape, &self.element),
            (false, false) => b.buffer(shape, &self.element),
        }
    }

    /// `body` gets an element of each operand, and gives that of the output.
    fn write(
        &mut self,
        b: &mut Builder,
        own: Structure,
        body: impl FnOnce(&mut Builder, &mut Payload, &[ValueId]) -> ValueId,
    ) -> Option<()> {
        // Every element of a model is known, so the oracle itself refuses a sum that rounds.
        let must_be_tame = own.reduces() && is_float(&self.element) && !b.is_model();
        let count = own.maps.len();
        if must_be_tame && !self.on_tensors && !b.scope().exact {
            return None;
        }
        let (mut operands, mut producer) = (Vec::new(), self.last.filter(|&last| !must_be_tame || b.is_tame(last)));
        let arguments: Vec<ValueId> = (0..count).map(|_| b.module.new_value(self.element.clone())).collect();
        let mut payload = Payload::default();
        let result = body(b, &mut payload, &arguments);
        let reads_output =
            result == arguments[count - 1] || payload.0.iter().any(|op| op.operands.contains(&arguments[count - 1]));
        for position in 0..count {
            let (shape, is_output) = (own.shape(position), position + 1 == count);
            let fits = |&mut last: &mut ValueId| {
                own.scalar != Some(position) && b.facts(last).all(|fact| sizes_of(fact) == shape)
            };
            operands.push(match producer.take_if(fits) {
                Some(last) => last,
                None if own.scalar == Some(position) => {
                    Some(b.scalar(&self.element)).filter(|&own| !must_be_tame || b.is_tame(own))?
                }
                None if is_output && self.on_tensors && !reads_output && !own.loops.contains(&0) && !b.one_in(3) => {
                    b.emit(Op::new("tensor.empty"), Type::tensor(shape, self.element.clone()))?
                }
                // Models seldom accumulate into a constant, and IREE often refuses one that does.
                None if is_output && b.is_model() && !b.one_in(4) => {
                    b.argument(Type::tensor(shape, self.element.clone()))
                }
                None => self.operand(b, &shape, must_be_tame)?,
            });
        }
        let is_plain = ["map", "reduce", "transpose", "broadcast"].iter().any(|name| own.op.name.ends_with(name));
        // Their verifiers compare the types.
        for (position, operand) in operands.iter_mut().enumerate().filter(|_| is_plain) {
            let ty = b.ty(*operand);
            let shaped = Rc::new(ShapedType { shape: Some(own.shape(position)), ..ty.shaped()?.clone() });
            *operand = b.cast(*operand, &if is_tensor(&ty) { Type::Tensor(shaped) } else { Type::MemRef(shaped) })?;
        }
        let (output, inputs) = operands.split_last().map(|(&output, inputs)| (output, inputs))?;
        let overlaps = |&input: &ValueId| {
            b.views(input).zip(b.views(output)).any(|(input, output)| input.shares_allocation(output))
        };
        if own.reduces() && inputs.iter().any(overlaps) {
            return None;
        }
        let block = payload.block(
            b,
            arguments[..count - usize::from(own.lacks_output_argument)].to_vec(),
            "linalg.yield",
            &[result],
        );
        let loops = (0..own.loops.len()).map(|dim| (own.loops[dim], own.is_reduced(dim))).collect();
        let op = if is_plain { own.op.with_operands(&operands) } else { own.op.with_segments(&[inputs, &[output]]) };
        let results = Vec::from_iter(Some(b.ty(output)).filter(is_tensor));
        let written = b.attempt(op.with_regions(vec![block.into()]), &results)?.pop().unwrap_or(output);
        b.structured.push(Structured { argument: arguments[0], loops, operands: count, on_tensors: self.on_tensors });
        self.last.replace(written).into_iter().filter(|_| producer.is_some()).for_each(|unread| _ = b.offer(unread));
        Some(())
    }
}

/// A few ops, each of which mostly consumes what the one before has produced.
pub(super) fn chain(b: &mut Builder) -> Option<()> {
    b.lanes().len().le(&6).then_some(())?;
    let mut chain = Chain { element: b.plain_type(), on_tensors: b.tensors && !(b.memrefs && b.one_in(3)), last: None };
    extend(b, &mut chain);
    b.show(chain.last?);
    b.share(chain.last?);
    Some(())
}

/// The same, beginning with a tensor. Gives the last result, unless no op was written.
pub(super) fn chain_from(b: &mut Builder, first: ValueId) -> Option<ValueId> {
    let mut chain = Chain { element: b.ty(first).element().clone(), on_tensors: true, last: Some(first) };
    extend(b, &mut chain);
    chain.last.filter(|&last| last != first)
}

fn extend(b: &mut Builder, chain: &mut Chain) {
    for _ in 0..b.one_of(&[2, 1, 2, 3]) {
        b.one_of(&[
            generic::any,
            generic::any,
            generic::almost_named,
            named::elementwise,
            named::layout,
            named::product,
            packing::packed,
        ])(b, chain);
    }
}
