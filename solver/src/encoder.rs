//! The state of a symbolic run.
//!
//! All paths are run together. An op's effects take place only where the condition of its path holds.

use crate::choices::{Chooser, Question};
use crate::memory::Memory;
use crate::term::{self, Term};
use crate::value::{Scalar, Value, lane_count};
use crate::why::{Result, Why};
use plumb_ir::{Attr, Module, Op, Type, ValueId};
use std::collections::BTreeMap;
use std::rc::Rc;

/// An op is a step. So is each lane of its results, and each value that a branch carries along.
const MAX_STEPS: usize = 200_000;
const MAX_PRINTS: usize = 256;

pub(crate) type Values = BTreeMap<ValueId, Value>;

/// A number that some paths print.
pub(crate) struct Print {
    pub path: Term,
    pub bits: Term,
    pub ty: Type,
}

pub(crate) struct Encoder<'m> {
    pub module: &'m Module,
    chooser: &'m mut Chooser,
    /// Those of the function that is running.
    pub values: Values,
    /// The condition under which the current op runs.
    pub path: Term,
    pub memory: Memory,
    pub prints: Vec<Print>,
    pub is_undefined: Term,
    /// Whether an op that runs has a result that the IR leaves open.
    pub is_open: Term,
    /// How many regions have been entered and not left.
    pub depth: usize,
    steps: usize,
}

impl<'m> Encoder<'m> {
    pub fn new(module: &'m Module, memory: Memory, chooser: &'m mut Chooser) -> Self {
        Self {
            module,
            chooser,
            values: Values::new(),
            path: Term::truth(true),
            memory,
            prints: Vec::new(),
            is_undefined: Term::truth(false),
            is_open: Term::truth(false),
            depth: 0,
            steps: 0,
        }
    }

    pub fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps += steps;
        if self.steps > MAX_STEPS || self.prints.len() > MAX_PRINTS { Err(Why::TooLarge) } else { term::ensure_room() }
    }

    pub fn undefined_if(&mut self, condition: Term) {
        self.is_undefined |= self.path & condition;
    }

    /// A value that the IR leaves open where `applies` holds. Elsewhere it is `usual`.
    pub fn choose(&mut self, applies: Term, question: Question, operands: &[Term], usual: Term) -> Term {
        if applies.is_never() {
            return usual;
        }
        self.is_open |= self.path & applies;
        applies.select(self.chooser.choose(question, operands, usual), usual)
    }

    /// Runs `body` on the part of the current path where `condition` holds.
    pub fn on_path<T>(&mut self, condition: Term, body: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.path;
        self.path = outer & condition;
        let result = body(self);
        self.path = outer;
        result
    }

    /// Runs `body`, and then releases what it allocated on the stack.
    pub fn allocation_scope<T>(&mut self, body: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let first = self.memory.buffers.len();
        let result = body(self);
        self.memory.release_stack_from(first);
        result
    }

    pub fn type_of(&self, id: ValueId) -> &'m Type {
        self.module.type_of(id)
    }

    pub fn operand_type(&self, op: &Op) -> Result<&'m Type> {
        operands(op).map(|[first]| self.type_of(first))
    }

    pub fn result_type(&self, op: &Op) -> Result<&'m Type> {
        op.results.first().map(|&id| self.type_of(id)).ok_or(Why::UnsupportedUse("this op without a result"))
    }

    /// Where paths meet, a memref that differs between them is dropped, so it has no value here.
    pub fn value(&self, id: ValueId) -> Result<Value> {
        self.values.get(&id).cloned().ok_or(Why::UnsupportedUse("a value that depends on the path to it"))
    }

    pub fn values(&self, ids: &[ValueId]) -> Result<Vec<Value>> {
        ids.iter().map(|&id| self.value(id)).collect()
    }

    pub fn lanes(&self, id: ValueId) -> Result<Rc<[Scalar]>> {
        self.value(id)?.lanes()
    }

    pub fn scalar(&self, id: ValueId) -> Result<Scalar> {
        Ok(self.lanes(id)?[0])
    }

    pub fn scalars(&self, ids: &[ValueId]) -> Result<Vec<Scalar>> {
        ids.iter().map(|&id| self.scalar(id)).collect()
    }

    /// The bits of a condition, a bound or an index. It is undefined for one of those to be poison.
    pub fn definite(&mut self, id: ValueId) -> Result<Term> {
        let scalar = self.scalar(id)?;
        self.undefined_if(scalar.is_poison);
        Ok(scalar.bits)
    }

    pub fn all_definite(&mut self, ids: &[ValueId]) -> Result<Vec<Term>> {
        ids.iter().map(|&id| self.definite(id)).collect()
    }

    /// Refuses a value that does not have the lanes of its type.
    pub fn bind(&mut self, ids: &[ValueId], values: Vec<Value>) -> Result<()> {
        if ids.len() != values.len() {
            return Err(Why::UnsupportedUse("this number of values"));
        }
        for (&id, value) in ids.iter().zip(values) {
            let ty = self.type_of(id);
            let count = lane_count(ty)?;
            let fits = match (&value, ty) {
                (Value::MemRef(_), Type::MemRef(_)) => true,
                (Value::MemRef(_), _) | (_, Type::MemRef(_)) => false,
                (Value::Lanes(lanes), _) => lanes.len() == count,
            };
            if !fits {
                return Err(Why::UnsupportedType(ty.to_string()));
            }
            self.spend(count)?;
            self.values.insert(id, value);
        }
        Ok(())
    }

    /// Sets the op's only result.
    pub fn define(&mut self, op: &Op, value: impl Into<Value>) -> Result<()> {
        self.bind(&op.results, vec![value.into()])
    }

    pub fn define_lanes(&mut self, op: &Op, lanes: impl IntoIterator<Item = Scalar>) -> Result<()> {
        self.define(op, Value::from_iter(lanes))
    }
}

/// The first `N` operands.
pub(crate) fn operands<const N: usize>(op: &Op) -> Result<[ValueId; N]> {
    op.operands.first_chunk().copied().ok_or(Why::UnsupportedUse("this number of operands"))
}

pub(crate) fn segment(op: &Op, index: usize) -> Result<&[ValueId]> {
    op.segment(index).ok_or_else(|| Why::attribute(op, "operandSegmentSizes"))
}

/// An attribute that the op must have, in the form that `read` takes.
pub(crate) fn attr<'o, T>(op: &'o Op, name: &str, read: impl FnOnce(&'o Attr) -> Option<T>) -> Result<T> {
    op.attr(name).and_then(read).ok_or_else(|| Why::attribute(op, name))
}
