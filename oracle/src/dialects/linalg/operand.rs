//! An operand of a structured op, with the element that each point of the loop nest stands for.

use crate::dialects::affine::evaluate;
use crate::dialects::container::Container;
use crate::layout::extent;
use crate::machine::Machine;
use crate::memory::{Pointer, is_word};
use crate::stop::Result;
use crate::view::ensure_in_bounds;
use crate::{Scalar, Value, View};
use plumb_ir::{AffineMap, Strided};
use std::rc::Rc;

pub(super) struct Operand<'a, 'm> {
    pub container: Container<'m>,
    pub map: &'a AffineMap,
    addressing: Addressing,
}

enum Addressing {
    /// The map is evaluated and its results are checked, at each point.
    ByMap,
    Scalar(Scalar),
    Tensor(Walk),
    /// In bytes from `base`.
    Memory {
        walk: Walk,
        base: Pointer,
        size: u64,
    },
}

/// A position that is linear in the loops' indices.
#[derive(Clone)]
pub(super) struct Walk {
    start: i64,
    /// One for each loop.
    pub steps: Vec<i64>,
}

impl Walk {
    /// Through an operand of this shape and these strides. `None` unless the map is linear and stays in bounds.
    fn of(map: &AffineMap, loops: &[i64], shape: &[i64], strides: &[i64]) -> Option<Self> {
        let mut walk = Self { start: 0, steps: vec![0; loops.len()] };
        if map.results.len() != shape.len() || map.dims != loops.len() || map.symbols > 0 {
            return None;
        }
        for ((expr, &size), &stride) in map.results.iter().zip(shape).zip(strides) {
            let mut factors = expr.coefficients(loops.len())?;
            let constant = factors.pop()?;
            let mut least = constant;
            let mut greatest = constant;
            for ((step, factor), &trips) in walk.steps.iter_mut().zip(factors).zip(loops) {
                let span = factor.checked_mul(trips - 1)?;
                least = least.checked_add(span.min(0))?;
                greatest = greatest.checked_add(span.max(0))?;
                *step = step.wrapping_add(factor.wrapping_mul(stride));
            }
            if least < 0 || greatest >= size {
                return None;
            }
            walk.start = walk.start.wrapping_add(constant.wrapping_mul(stride));
        }
        Some(walk)
    }

    /// Through the row-major elements of a shape.
    pub fn through(map: &AffineMap, loops: &[i64], shape: &[i64]) -> Option<Self> {
        Self::of(map, loops, shape, &Strided::row_major(shape).strides)
    }

    #[inline]
    pub fn position(&self, point: &[i64]) -> i64 {
        point
            .iter()
            .zip(&self.steps)
            .fold(self.start, |sum, (&index, &step)| sum.wrapping_add(index.wrapping_mul(step)))
    }
}

impl<'a, 'm> Operand<'a, 'm> {
    /// No loop is empty.
    pub fn new(container: Container<'m>, map: &'a AffineMap, loops: &[i64]) -> Self {
        let addressing = match &container.value {
            &Value::Scalar(scalar) if map.results.is_empty() => Some(Addressing::Scalar(scalar)),
            Value::Array(_) => Walk::through(map, loops, &container.shape).map(Addressing::Tensor),
            Value::MemRef(view) => in_memory(&container, view, map, loops),
            _ => None,
        };
        Self { container, map, addressing: addressing.unwrap_or(Addressing::ByMap) }
    }

    pub fn view(&self) -> Option<&View> {
        if let Value::MemRef(view) = &self.container.value { Some(view) } else { None }
    }

    #[inline]
    pub fn get(&self, m: &mut Machine, point: &[i64]) -> Result<Scalar> {
        match (&self.addressing, &self.container.value) {
            (&Addressing::Scalar(scalar), _) => Ok(scalar),
            (Addressing::Tensor(walk), Value::Array(array)) => Ok(array.elements.at(walk.position(point) as usize)),
            (Addressing::Memory { walk, base, size }, _) => {
                m.state.memory.load_scalar(base.offset(walk.position(point)), self.container.element, *size)
            }
            _ => self.container.get(m, &evaluate(self.map, point)?),
        }
    }

    #[inline]
    pub fn set(&mut self, m: &mut Machine, point: &[i64], scalar: Scalar) -> Result<()> {
        match (&self.addressing, &mut self.container.value) {
            (Addressing::Tensor(walk), Value::Array(array)) => {
                Rc::make_mut(array).elements.set(walk.position(point) as usize, scalar);
                Ok(())
            }
            (Addressing::Memory { walk, base, size }, _) => {
                m.state.memory.store_scalar(base.offset(walk.position(point)), self.container.element, *size, scalar)
            }
            _ => self.container.set(m, &evaluate(self.map, point)?, scalar),
        }
    }

    /// For an operand that is neither read nor written. Its map must stay within its shape all the same.
    pub fn skip(&self, point: &[i64]) -> Result<()> {
        match self.addressing {
            Addressing::ByMap => ensure_in_bounds(&evaluate(self.map, point)?, &self.container.shape),
            _ => Ok(()),
        }
    }
}

/// `None` where an access may be undefined or disputed on account of the view alone.
fn in_memory(container: &Container, view: &View, map: &AffineMap, loops: &[i64]) -> Option<Addressing> {
    let element = extent(container.element).ok().filter(|_| is_word(container.element))?;
    let strides: Vec<i64> = view.strides.iter().map(|stride| stride.wrapping_mul(element.stride() as i64)).collect();
    let base = view.pointer(&[], element.stride());
    let walk = Walk::of(map, loops, &view.sizes, &strides)?;
    let is_ordinary = base.address.is_multiple_of(element.align) && !view.aliases_itself().ok()?;
    is_ordinary.then_some(Addressing::Memory { walk, base, size: element.stored })
}
