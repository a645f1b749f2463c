//! Buffers, with a scalar for each element.

use crate::term::{self, Term};
use crate::value::Scalar;
use crate::why::Result;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Storage {
    Heap,
    Stack,
    /// If arguments may overlap, `start` is where it lies among them, counted in elements.
    Argument {
        start: Option<Term>,
    },
}

#[derive(Clone)]
pub(crate) struct Buffer {
    pub elements: Vec<Scalar>,
    pub storage: Storage,
    pub is_live: Term,
}

#[derive(Clone, Default)]
pub(crate) struct Memory {
    pub buffers: Vec<Buffer>,
    /// Whether any path writes to an argument.
    pub writes_arguments: bool,
}

impl Memory {
    pub fn allocate(&mut self, elements: Vec<Scalar>, storage: Storage) -> usize {
        self.buffers.push(Buffer { elements, storage, is_live: Term::truth(true) });
        self.buffers.len() - 1
    }

    /// How many elements after the start of `from` that of `to` lies. `None` if they cannot overlap.
    pub fn distance(&self, from: usize, to: usize) -> Option<Term> {
        match (self.buffers[from].storage, self.buffers[to].storage) {
            _ if from == to => Some(Term::index(0)),
            (Storage::Argument { start: first }, Storage::Argument { start: second }) => Some(second? - first?),
            _ => None,
        }
    }

    pub fn overlap(&self, first: usize, second: usize) -> Term {
        let Some(distance) = self.distance(first, second) else { return Term::truth(false) };
        let length = |buffer: usize| Term::index(self.buffers[buffer].elements.len() as i64);
        distance.slt(length(first)) & (-length(second)).slt(distance)
    }

    /// Where `condition` holds, writes to an element, and to that of any other buffer in the same place.
    pub fn write(&mut self, condition: Term, buffer: usize, position: usize, value: Scalar) -> Result<()> {
        if condition.is_never() {
            return Ok(());
        }
        self.writes_arguments |= matches!(self.buffers[buffer].storage, Storage::Argument { .. });
        for other in 0..self.buffers.len() {
            let Some(distance) = self.distance(buffer, other) else { continue };
            for (own, element) in self.buffers[other].elements.iter_mut().enumerate() {
                let is_same_place = distance.equals(Term::index(position as i64 - own as i64));
                *element = Scalar::select(condition & is_same_place, value, *element);
            }
        }
        term::ensure_room()
    }

    /// Ends the life of each buffer on the stack, from this position on.
    pub fn release_stack_from(&mut self, first: usize) {
        for buffer in self.buffers[first..].iter_mut().filter(|buffer| buffer.storage == Storage::Stack) {
            buffer.is_live = Term::truth(false);
        }
    }
}
