//! The symbolic arguments that both sides are called with, and the input that a model makes of them.

use crate::memory::{Memory, Storage};
use crate::term::{Assignment, Term};
use crate::value::{Scalar, Value, lane_count, width};
use crate::why::{Result, Why};
use plumb_ir::Type;
use plumb_oracle::{Input, InputValue};

const MAX_OVERLAPPING: usize = 16;
/// Enough for that many buffers of the largest size to lie in any way, or all apart.
const START_WIDTH: u32 = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Placement {
    Apart,
    /// The memrefs may be the same, overlap in part, or be apart.
    Anywhere,
}

pub(crate) struct Arguments {
    types: Vec<Type>,
    pub values: Vec<Value>,
    /// It has the buffers of the memrefs, and no others.
    pub memory: Memory,
}

impl Arguments {
    pub fn new(types: &[Type], placement: Placement) -> Result<Self> {
        if placement == Placement::Anywhere {
            ensure_placeable(types)?;
        }
        let mut memory = Memory::default();
        let mut values = Vec::new();
        for ty in types {
            let (count, width) = (lane_count(ty)?, width(ty)?);
            let lanes = (0..count).map(|_| Scalar::from(Term::variable(width)));
            values.push(match ty {
                Type::MemRef(_) => Value::MemRef(place(&mut memory, lanes.collect(), placement)?),
                _ => lanes.collect(),
            });
        }
        memory.writes_arguments = false;
        Ok(Self { types: types.into(), values, memory })
    }

    /// The position, the type and the buffer of each memref.
    pub fn memrefs(&self) -> impl Iterator<Item = (usize, &Type, usize)> {
        self.values.iter().enumerate().filter_map(|(position, value)| match value {
            Value::MemRef(buffer) => Some((position, &self.types[position], *buffer)),
            Value::Lanes(_) => None,
        })
    }

    /// Whether an [`Input`] can describe them. Its memrefs are either one and the same, or apart.
    pub fn are_expressible(&self) -> Term {
        let mut conditions = Vec::new();
        for (_, ty, buffer) in self.memrefs() {
            for (_, earlier_type, earlier) in self.memrefs().take(buffer) {
                let is_same = Term::truth(ty == earlier_type) & self.start_alike(earlier, buffer);
                conditions.push(is_same | !self.memory.overlap(earlier, buffer));
            }
        }
        Term::all(conditions)
    }

    fn start_alike(&self, first: usize, second: usize) -> Term {
        self.memory.distance(first, second).map_or(Term::truth(false), |distance| distance.is(0))
    }

    /// The scalars of an argument, or of its buffer.
    pub fn lanes(&self, position: usize) -> &[Scalar] {
        match &self.values[position] {
            Value::Lanes(lanes) => lanes,
            Value::MemRef(buffer) => &self.memory.buffers[*buffer].elements,
        }
    }

    /// The model must make them [expressible](Self::are_expressible).
    pub fn input(&self, model: &Assignment) -> Input {
        let argument = |(position, ty): (usize, &Type)| InputValue {
            element: ty.element().clone(),
            shape: ty.shape().map(Vec::from),
            layout: None,
            elements: self.lanes(position).iter().map(|lane| model.value_of(lane.bits)).collect(),
            same_as: self.twin(position, model),
            alignment: None,
        };
        Input(self.types.iter().enumerate().map(argument).collect())
    }

    /// The first earlier argument that is the same buffer.
    fn twin(&self, position: usize, model: &Assignment) -> Option<usize> {
        let Value::MemRef(buffer) = self.values[position] else { return None };
        let mut earlier = self.memrefs().take(buffer);
        earlier.find(|&(.., other)| model.satisfies(self.start_alike(other, buffer))).map(|(twin, ..)| twin)
    }
}

/// Buffers of one element type overlap in whole elements, since each is aligned. Others could share parts of one.
fn ensure_placeable(types: &[Type]) -> Result<()> {
    let elements: Vec<&Type> = types.iter().filter(|ty| matches!(ty, Type::MemRef(_))).map(Type::element).collect();
    if elements.len() > MAX_OVERLAPPING {
        return Err(Why::TooLarge);
    }
    if elements.iter().all(|&element| element == elements[0]) { Ok(()) } else { Err(Why::MayAlias) }
}

/// Writes the contents as a caller would, so that buffers agree where they overlap.
fn place(memory: &mut Memory, contents: Vec<Scalar>, placement: Placement) -> Result<usize> {
    let start = (placement == Placement::Anywhere).then(|| Term::variable(START_WIDTH).resize(64, false));
    let buffer = memory.allocate(contents.clone(), Storage::Argument { start });
    if start.is_some() {
        for (position, element) in contents.into_iter().enumerate() {
            memory.write(Term::truth(true), buffer, position, element)?;
        }
    }
    Ok(buffer)
}
