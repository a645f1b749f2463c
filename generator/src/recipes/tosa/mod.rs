//! Chains of `tosa` ops on tensors whose elements are known. The oracle refuses a step that overflows.

mod control;
mod movement;
mod pointwise;
mod sums;

use super::expressions::element_count;
use super::scalars::is_float;
use crate::builder::{Builder, Domain};
use crate::config::MAX_MODEL_ELEMENTS;
use plumb_ir::{Attr, DYNAMIC, Dense, FloatKind, Op, Type, ValueId};
use plumb_oracle::{Int, Value};
use std::rc::Rc;

const MAX_ELEMENTS: i64 = 64;
/// A chain is written only in a block that runs at most this often, since the oracle runs it for each execution.
const MAX_LANES: usize = 3;
const F16: Type = Type::Float(FloatKind::F16);
const F32: Type = Type::Float(FloatKind::F32);
const I8: Type = Type::int(8);

/// The element types that a chain can begin with, the commoner ones twice.
pub(super) const ELEMENTS: [Type; 7] = [Type::I32, I8, F32, Type::I32, I8, Type::int(16), F32];

/// The element types that only programs other than models begin with.
const RARE_ELEMENTS: [Type; 4] = [Type::I1, F16, Type::I1, Type::I64];

/// Gives `None` if the tensor does not suit it.
type Step = fn(&mut Builder, ValueId) -> Option<ValueId>;

const STEPS: [Step; 25] = [
    pointwise::binary,
    pointwise::binary,
    pointwise::binary,
    pointwise::unary,
    pointwise::clamp,
    pointwise::compare,
    pointwise::select,
    pointwise::cast,
    pointwise::rescale,
    movement::reshape,
    movement::transpose,
    movement::transpose,
    movement::reverse,
    movement::concat,
    movement::slice,
    movement::tile,
    movement::pad,
    sums::reduce,
    sums::reduce,
    sums::reduce,
    sums::matmul,
    sums::convolve,
    sums::convolve,
    sums::max_pool,
    sums::average_pool,
];

/// The steps that models leave out, since an ML compiler need not take them.
const RARE_STEPS: [Step; 10] = [
    pointwise::table,
    movement::by_rows,
    movement::hide_sizes,
    movement::hide_sizes,
    sums::convolve_transposed,
    sums::convolve_transposed,
    sums::resize,
    sums::resize,
    control::conditional,
    control::while_loop,
];

const FUNCTIONS: [&str; 10] = ["exp", "log", "pow", "sin", "cos", "tanh", "erf", "sigmoid", "rsqrt", "reciprocal"];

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
    /// The shape and the element type of a tensor.
    fn parts(&self, tensor: ValueId) -> (Vec<i64>, Type) {
        (self.least_sizes(tensor), self.ty(tensor).element().clone())
    }

    /// Writes an op if it is defined. A size of its result is dynamic where that of an operand of the same rank is.
    fn tosa(&mut self, op: Op, mut shape: Vec<i64>, element: &Type) -> Option<ValueId> {
        let most = if self.is_model() { MAX_MODEL_ELEMENTS } else { MAX_ELEMENTS };
        if shape.iter().product::<i64>() > most {
            return None;
        }
        let keeps_order = !matches!(&*op.name, "tosa.reshape" | "tosa.transpose");
        if keeps_order {
            for &operand in &op.operands {
                let operand_shape = self.module.type_of(operand).shape().unwrap_or_default();
                if operand_shape.len() != shape.len() {
                    continue;
                }
                for (size, &operand_size) in shape.iter_mut().zip(operand_shape) {
                    if operand_size == DYNAMIC {
                        *size = DYNAMIC;
                    }
                }
            }
        }
        self.pure(op, Type::tensor(shape, element.clone()), Domain::Partial, None)
    }

    fn tosa_constant(&mut self, ty: Type, elements: Vec<u128>) -> Option<ValueId> {
        let values = Attr::Dense(Rc::new(Dense { ty: ty.clone(), elements }));
        self.emit(named("const", &[]).with("values", values), ty)
    }

    fn listed(&mut self, shape: &[i64], element: &Type, numbers: &[i64]) -> Option<ValueId> {
        let ty = Type::tensor(shape.into(), element.clone());
        self.emit(named("const", &[]).with("values", dense(&ty, numbers)), ty)
    }

    fn with_nan_mode(&mut self, op: Op, element: &Type) -> Op {
        let ignores = is_float(element) && !self.is_model() && self.one_in(3);
        if ignores { op.with("nan_mode", Attr::opaque("#tosa.nan_mode<IGNORE>")) } else { op }
    }

    /// A tensor in which many elements are the same infinity or NaN, so that a whole row of a reduction may be.
    fn extreme_floats(&mut self, ty: &Type, kind: FloatKind) -> Option<ValueId> {
        let special = self.one_of(&[f64::NEG_INFINITY, f64::INFINITY, f64::NAN]);
        let odds = self.one_of(&[8, 2]);
        let mut element = || if self.one_in(odds) { self.between(-3..=3) as f64 } else { special };
        let elements = (0..element_count(ty)).map(|_| kind.encode(element())).collect();
        self.literal(ty, elements, false)
    }

    /// A constant with one number everywhere.
    fn filled(&mut self, shape: &[i64], element: &Type, number: i64) -> Option<ValueId> {
        self.listed(shape, element, &[number])
    }

    /// A constant that the folders see, or a tensor that they do not.
    fn tosa_operand(&mut self, shape: &[i64], element: &Type) -> Option<ValueId> {
        let ty = Type::tensor(shape.into(), element.clone());
        let number = self.one_of(&[0, 1, 2, -1, 7, 127, -128]);
        if let Type::Float(kind) = *element
            && !self.is_model()
            && self.one_in(8)
        {
            return self.extreme_floats(&ty, kind);
        }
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

    /// The specification allows a zero point other than 0 only for `i8`.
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
            let is_at_the_end = shape.len() == 1 || shape[0] == 1;
            shape.insert(if is_at_the_end { shape.len() } else { 0 }, 1);
        }
        self.reshaped_to(tensor, shape)
    }

    /// A second operand that can be broadcast to the shape of this tensor.
    fn partner(&mut self, tensor: ValueId) -> Option<ValueId> {
        let (shape, element) = self.parts(tensor);
        let shape: Vec<i64> = shape.into_iter().map(|size| if self.one_in(4) { 1 } else { size }).collect();
        // Most folders take only two splats.
        let is_splat = |fact: &Value| {
            let Value::Array(array) = fact else { return false };
            array.elements.iter().all(|each| each == array.elements.at(0))
        };
        match self.below(8) {
            0 => Some(tensor),
            1..=4 if self.facts(tensor).all(is_splat) => {
                let number = self.between(-3..=3);
                self.filled(&shape, &element, number)
            }
            _ => self.tosa_operand(&shape, &element),
        }
    }
}

pub(super) fn chain(b: &mut Builder) -> Option<()> {
    if b.lanes().len() > MAX_LANES {
        return None;
    }
    let shape: Vec<i64> = (0..b.one_of(&[2, 1, 2, 3])).map(|_| b.one_of(&[2, 3, 1, 3])).collect();
    let element = if b.one_in(5) { b.one_of(&RARE_ELEMENTS) } else { b.one_of(&ELEMENTS) };
    let first = b.tosa_operand(&shape, &element)?;
    let last = chain_from(b, first);
    b.show(last);
    Some(())
}

fn draw_step(b: &mut Builder) -> Step {
    if !b.is_model() && b.one_in(4) { b.one_of(&RARE_STEPS) } else { b.one_of(&STEPS) }
}

/// Takes a few steps from a tensor of rank 1 to 4, and gives where they end.
pub(super) fn chain_from(b: &mut Builder, first: ValueId) -> ValueId {
    let mut tensor = first;
    let mut step = draw_step(b);
    for _ in 0..b.between(2..=5) {
        tensor = step(b, tensor).unwrap_or(tensor);
        if !b.has_room() {
            break;
        }
        // Many patterns merge two ops of a kind.
        if !b.one_in(5) {
            step = draw_step(b);
        }
    }
    tensor
}

/// An op on small floats whose result is approximate. One element of that is compared with bounds.
pub(super) fn approximate(b: &mut Builder) -> Option<()> {
    if b.lanes().len() > MAX_LANES {
        return None;
    }
    let shape = vec![1, b.one_of(&[2, 1, 4]), b.one_of(&[2, 1])];
    let operand = |b: &mut Builder, least: i64| {
        let ty = Type::tensor(shape.clone(), F32);
        let count = if b.one_in(4) { 1 } else { element_count(&ty) };
        let elements = (0..count).map(|_| FloatKind::F32.encode(b.between(least..=12) as f64 / 4.0)).collect();
        if b.one_in(3) { b.tosa_constant(ty, elements) } else { b.literal(&ty, elements, false) }
    };
    let results = match b.below(8) {
        0 => {
            let input = operand(b, -12)?;
            let step = b.one_of(&[sums::resize, sums::average_pool]);
            vec![b.roughly(|b| step(b, input))?]
        }
        1 => {
            let is_inverse = Attr::int(b.one_in(2).into(), Type::I1);
            let op = named("fft2d", &[operand(b, -4)?, operand(b, -4)?]).with("inverse", is_inverse);
            b.roughly(|b| b.emit_all(op, &vec![Type::tensor(shape, F32); 2]))?
        }
        2 => {
            let op = named("rfft2d", &[operand(b, -4)?]);
            b.roughly(|b| b.emit_all(op, &vec![Type::tensor(vec![1, shape[1], shape[2] / 2 + 1], F32); 2]))?
        }
        _ => {
            let name = b.one_of(&FUNCTIONS);
            let is_positive = ["log", "pow", "rsqrt", "reciprocal"].contains(&name);
            let mut op = named(name, &[operand(b, if is_positive { 1 } else { -12 })?]);
            if name == "pow" {
                op.operands.push(operand(b, -4)?);
            }
            vec![b.roughly(|b| b.tosa(op, shape, &F32))?]
        }
    };
    results.into_iter().try_for_each(|result| b.observe_element_roughly(result))
}
