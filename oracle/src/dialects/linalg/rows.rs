//! Sums of floats, a row of terms at a time: each op of the body runs on many points before the next one does.
//!
//! This is what makes matmuls and convolutions affordable. It does the arithmetic of [`Ball`], as the ops' rules do. An
//! element of the result that meets poison, an infinity or a NaN is left to those rules.

use super::operand::{Operand, Walk};
use super::reduction::Terms;
use crate::bounds::{Ball, Format, Sum};
use crate::dialects::fast_math::FastMath;
use crate::dialects::{Action, action};
use crate::float::FloatOp;
use crate::machine::Machine;
use crate::marks::Mark;
use crate::value::for_each_index;
use crate::{Array, Value};
use plumb_ir::{Block, FloatKind, Op, Type, ValueId};
use std::rc::Rc;

/// Long enough to hide the cost of choosing an op, and short enough for the rows to stay in the cache.
const ROW_LENGTH: usize = 256;

/// The terms of one sum, as a program on rows.
pub(super) struct Rows {
    /// Each makes one row, of those before it.
    sources: Vec<Source>,
    /// The rows that are added, each with whether it is subtracted instead.
    terms: Vec<(usize, bool)>,
    rows: Vec<[Ball; ROW_LENGTH]>,
    /// The loop that a row runs along, and its size.
    along: (usize, i64),
    /// The other loops of the reduction, and their sizes.
    across: (Vec<usize>, Vec<i64>),
}

enum Source {
    Input { array: Rc<Array>, kind: FloatKind, walk: Walk },
    Constant(Ball),
    Negation(usize),
    Sum(usize, usize, Format),
    Difference(usize, usize, Format),
    Product(usize, usize, Format),
}

/// Turns the values of a body into [`Source`]s.
struct Planner<'p, 'a, 'm> {
    body: &'p Block,
    inputs: &'p [Operand<'a, 'm>],
    sizes: &'p [i64],
    sources: Vec<Source>,
    /// The row of each value so far.
    planned: Vec<(ValueId, usize)>,
}

impl Rows {
    /// `None` unless the body does nothing but compute these terms, by sums, products and extensions without flags.
    pub fn plan(
        m: &mut Machine,
        body: &Block,
        terms: &Terms,
        inputs: &[Operand],
        sizes: &[i64],
        reduced: &[usize],
    ) -> Option<Self> {
        let mut planner = Planner { body, inputs, sizes, sources: Vec::new(), planned: Vec::new() };
        let (_, ops) = body.ops.split_last()?;
        for op in ops {
            let [result] = op.results[..] else { return None };
            if !terms.partial_sums.contains(&result) {
                let row = planner.of_op(m, op)?;
                planner.planned.push((result, row));
            }
        }
        let rows = terms.values.iter().map(|&(value, is_negated)| Some((planner.of_value(m, value)?, is_negated)));
        let terms = rows.collect::<Option<_>>()?;
        let along = reduced.iter().copied().max_by_key(|&dim| sizes[dim])?;
        let across = reduced.iter().filter(|&&dim| dim != along).map(|&dim| (dim, sizes[dim])).unzip();
        let rows = vec![[Ball::default(); ROW_LENGTH]; planner.sources.len()];
        Some(Self { sources: planner.sources, terms, rows, along: (along, sizes[along]), across })
    }

    /// The sum with all terms at this point of the parallel loops added. `None` if one of them is no finite number.
    pub fn added_to(&mut self, mut sum: Sum, point: &mut [i64]) -> Option<Sum> {
        let Self { sources, terms, rows, along: (along, size), across: (dims, sizes) } = self;
        let added = for_each_index(sizes, |indices| {
            for (&dim, &index) in dims.iter().zip(indices) {
                point[dim] = index;
            }
            for start in (0..*size).step_by(ROW_LENGTH) {
                point[*along] = start;
                let length = ROW_LENGTH.min((*size - start) as usize);
                for (position, source) in sources.iter().enumerate() {
                    let (earlier, rest) = rows.split_at_mut(position);
                    source.fill(&mut rest[0][..length], earlier, point, *along).ok_or(())?;
                }
                for &(row, is_negated) in terms.iter() {
                    sum.add_all(&rows[row][..length], is_negated);
                }
            }
            if sum.is_finite() { Ok(()) } else { Err(()) }
        });
        added.ok().map(|()| sum)
    }
}

impl Planner<'_, '_, '_> {
    fn add(&mut self, source: Source) -> usize {
        self.sources.push(source);
        self.sources.len() - 1
    }

    fn of_op(&mut self, m: &mut Machine, op: &Op) -> Option<usize> {
        let &Type::Float(kind) = m.result_type(op).ok()? else { return None };
        let format = Format::of(kind).filter(|_| FastMath::of(op).is_none())?;
        let operands: Vec<usize> = op.operands.iter().map(|&id| self.of_value(m, id)).collect::<Option<_>>()?;
        let source = match (action(op).ok()?, &*op.name, &operands[..]) {
            (Action::Float(FloatOp::Add), _, &[lhs, rhs]) => Source::Sum(lhs, rhs, format),
            (Action::Float(FloatOp::Sub), _, &[lhs, rhs]) => Source::Difference(lhs, rhs, format),
            (Action::Float(FloatOp::Mul), _, &[lhs, rhs]) => Source::Product(lhs, rhs, format),
            (_, "arith.negf", &[only]) => Source::Negation(only),
            (_, "arith.extf", &[only]) => return Some(only),
            _ => return None,
        };
        Some(self.add(source))
    }

    fn of_value(&mut self, m: &mut Machine, value: ValueId) -> Option<usize> {
        if let Some(&(_, row)) = self.planned.iter().find(|planned| planned.0 == value) {
            return Some(row);
        }
        let &Type::Float(kind) = m.type_of(value) else { return None };
        let source = match self.body.arguments.iter().position(|&argument| argument == value) {
            Some(position) => self.of_input(m, self.inputs.get(position)?, kind)?,
            None => Source::Constant(Ball::of(m.scalar(value).ok()?, kind)?),
        };
        let row = self.add(source);
        self.planned.push((value, row));
        Some(row)
    }

    fn of_input(&self, m: &mut Machine, input: &Operand, kind: FloatKind) -> Option<Source> {
        let container = &input.container;
        let array = match &container.value {
            &Value::Scalar(scalar) => return Ball::of(scalar, kind).map(Source::Constant),
            Value::Array(array) => array.clone(),
            // The op may not read all of it, so that reading it all must not be able to race.
            Value::MemRef(view) if !m.state.memory.races.is_concurrent() => {
                Rc::new(m.read_all(view, container.element).ok()?)
            }
            _ => return None,
        };
        Some(Source::Input { array, kind, walk: Walk::through(input.map, self.sizes, &container.shape)? })
    }
}

impl Source {
    /// `None` if an element of an input is poison or unspecified.
    fn fill(&self, row: &mut [Ball], earlier: &[[Ball; ROW_LENGTH]], point: &[i64], along: usize) -> Option<()> {
        match *self {
            Self::Input { ref array, kind, ref walk } => {
                return gather(row, array, kind, walk.position(point), walk.steps[along]);
            }
            Self::Constant(ball) => row.fill(ball),
            Self::Negation(only) => combine(row, &earlier[only], &earlier[only], |ball, _| ball.negated()),
            Self::Sum(lhs, rhs, format) => combine(row, &earlier[lhs], &earlier[rhs], |a, b| a.plus(b, format)),
            Self::Difference(lhs, rhs, format) => {
                combine(row, &earlier[lhs], &earlier[rhs], |a, b| a.plus(b.negated(), format));
            }
            Self::Product(lhs, rhs, format) => {
                combine(row, &earlier[lhs], &earlier[rhs], |a, b| a.times_maybe_fused(b, format));
            }
        }
        Some(())
    }
}

#[inline]
fn combine(row: &mut [Ball], lhs: &[Ball], rhs: &[Ball], compute: impl Fn(Ball, Ball) -> Ball) {
    for ((result, &lhs), &rhs) in row.iter_mut().zip(lhs).zip(rhs) {
        *result = compute(lhs, rhs);
    }
}

fn gather(row: &mut [Ball], array: &Array, kind: FloatKind, start: i64, step: i64) -> Option<()> {
    let elements = &array.elements;
    for (lane, ball) in (0..).zip(row) {
        let position = (start + lane * step) as usize;
        let radius = match elements.marks().get(position) {
            None => 0.0,
            Some(Mark::Near(_, radius)) => radius.value(),
            Some(_) => return None,
        };
        *ball = Ball { center: kind.decode(elements.word(position)), radius };
    }
    Some(())
}
