//! The arguments of a model, and what each holds on each input.

use crate::builder::Builder;
use crate::config::{MAX_MODEL_ELEMENTS, MODEL_INPUTS};
use plumb_ir::{Op, Type, ValueId};
use plumb_oracle::{Array, Input, InputValue, Scalar, Value};

/// Around the widths of vectors and tiles, so that there are whole ones and remainders.
const SIZES: [i64; 12] = [2, 3, 4, 1, 2, 3, 5, 7, 8, 16, 17, 33];

/// No denormal is among them: the runtimes of ML compilers flush those to zero on purpose.
const SPECIAL_FLOATS: [f64; 4] = [-0.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];

/// What the elements of one argument are like on one input.
#[derive(Clone, Copy)]
enum Numbers {
    /// Whole and near zero, so that few ops overflow or round.
    Small,
    /// Integers at the edges of their type, and floats in quarters.
    Varied,
    /// The same, with some floats that are special.
    Extreme,
}

impl Builder<'_> {
    /// A tensor that the compiler cannot see: an argument of a model, or else this constant in `@main`.
    pub(in crate::recipes) fn unseen_tensor(&mut self, constant: Op, ty: Type) -> Option<ValueId> {
        if self.is_model() { Some(self.argument(ty)) } else { self.in_main(|b| b.emit(constant, ty)) }
    }

    /// An argument that a chain of ops can begin with.
    pub(super) fn first_argument(&mut self) -> ValueId {
        let mut shape = Vec::new();
        let mut room = MAX_MODEL_ELEMENTS / 4;
        for _ in 0..self.one_of(&[2, 1, 2, 3, 3, 4]) {
            let size = self.one_of(&SIZES).min(room);
            room /= size;
            shape.insert(0, size);
        }
        let ty = Type::tensor(shape, self.scalar_type());
        let argument = self.argument(ty);
        self.offer(argument)
    }

    /// Adds an argument to the model. Only on the last input may it hold numbers that are not small.
    pub(in crate::recipes) fn argument(&mut self, ty: Type) -> ValueId {
        let mut numbers = [Numbers::Small; MODEL_INPUTS];
        numbers[MODEL_INPUTS - 1] = self.one_of(&[Numbers::Small, Numbers::Varied, Numbers::Extreme]);
        let facts = numbers.map(|numbers| self.contents(&ty, numbers));
        let argument = self.new_value(ty, facts.into());
        self.arguments.get_or_insert_default().push(argument);
        argument
    }

    fn contents(&mut self, ty: &Type, numbers: Numbers) -> Value {
        let shape = ty.shape().unwrap_or_default().to_vec();
        let count: i64 = shape.iter().product();
        let elements = (0..count).map(|_| Scalar::Bits(self.element(ty.element(), numbers))).collect();
        Array { shape, elements }.into()
    }

    fn element(&mut self, ty: &Type, numbers: Numbers) -> u128 {
        match (numbers, ty) {
            (Numbers::Small, Type::Float(kind)) => kind.encode(self.between(-6..=6) as f64),
            (Numbers::Small, _) => {
                let number = self.between(-6..=6);
                self.fitted(number as u128, ty)
            }
            (Numbers::Extreme, Type::Float(kind)) if self.one_in(8) => kind.encode(self.one_of(&SPECIAL_FLOATS)),
            _ => self.bits(ty),
        }
    }

    /// What these arguments hold on one lane.
    pub(super) fn input_on(&self, lane: usize, arguments: &[ValueId]) -> Input {
        let value = |&argument: &ValueId| {
            let ty = self.ty(argument);
            let bits = |scalar: Scalar| if let Scalar::Bits(bits) = scalar { bits } else { 0 };
            InputValue {
                element: ty.element().clone(),
                shape: ty.shape().map(<[i64]>::to_vec),
                layout: None,
                elements: self.elements_on(lane, argument).into_iter().map(bits).collect(),
                same_as: None,
                alignment: None,
            }
        };
        Input(arguments.iter().map(value).collect())
    }

    /// The elements of a tensor on one lane.
    pub(super) fn elements_on(&self, lane: usize, tensor: ValueId) -> Vec<Scalar> {
        if let Value::Array(array) = self.fact(tensor, lane) { array.elements.to_vec() } else { Vec::new() }
    }
}

/// Begins another branch of the model.
pub(super) fn another(b: &mut Builder) -> Option<()> {
    b.first_argument();
    Some(())
}
