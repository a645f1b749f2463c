//! The loop nest of a structured op.
//!
//! The region runs at each point. It reads an element of each operand, and yields one for each of the last few. The
//! iterations of the parallel loops must not race. The order of all loops is open.

use super::operand::Operand;
use super::reduction::{Accumulation, Terms};
use super::rows::Rows;
use crate::bounds::Sum;
use crate::dialects::affine::evaluate;
use crate::dialects::container::Container;
use crate::machine::{Machine, region};
use crate::operands::discounted;
use crate::races::Parallelism;
use crate::stop::{Result, undefined, unsupported};
use crate::tolerance::Reduction;
use crate::value::{element_count, for_each_index};
use crate::{Scalar, Undefined, Value};
use plumb_ir::{AffineExpr, AffineMap, Attr, Block, Op};
use rustc_hash::FxHashMap;

/// Planning [`Rows`] is not worth it for fewer points.
const LEAST_POINTS_IN_ROWS: u64 = 1 << 10;
/// How many ops of a body count as one step when they run in [`Rows`].
const OPS_PER_STEP_IN_ROWS: u64 = 16;

/// The size of each loop, from the operand dimensions that it indexes directly. They must agree.
pub(in crate::dialects) fn loop_sizes(maps: &[&AffineMap], operands: &[Container]) -> Result<Vec<i64>> {
    let mut sizes = vec![None; maps.first().map_or(0, |map| map.dims)];
    for (expr, &size) in maps.iter().zip(operands).flat_map(|(map, operand)| map.results.iter().zip(&operand.shape)) {
        if let AffineExpr::Dim(dim) = *expr
            && let Some(other) = sizes[dim].replace(size).filter(|&other| other != size)
        {
            return undefined(Undefined::LoopSizesDiffer { first: other, other: size, dim });
        }
    }
    sizes.into_iter().collect::<Option<_>>().map_or_else(|| unsupported("a loop that indexes no operand directly"), Ok)
}

pub(super) fn run(m: &mut Machine, op: &Op, maps: &[&AffineMap], mut containers: Vec<Container>) -> Result<()> {
    let (Some(body), true) = (op.blocks().next(), maps.len() == containers.len()) else {
        return unsupported("this form");
    };
    let sizes = loop_sizes(maps, &containers)?;
    if !sizes.contains(&0) {
        let operands = containers.into_iter().zip(maps).map(|(container, map)| Operand::new(container, map, &sizes));
        let mut nest = Nest::new(op, body, operands.collect(), sizes);
        nest.run(m)?;
        containers = nest.operands.into_iter().map(|operand| operand.container).collect();
    }
    let results = containers.split_off(containers.len().saturating_sub(op.results.len()));
    m.bind(&op.results, results.into_iter().map(|result| result.value).collect())
}

struct Nest<'a, 'm> {
    op: &'a Op,
    body: &'a Block,
    operands: Vec<Operand<'a, 'm>>,
    first_output: usize,
    /// For each argument of the body, whether an op uses it.
    is_used: Vec<bool>,
    /// The trip count of each loop. No loop is empty.
    sizes: Vec<i64>,
    parallel: Vec<usize>,
    reduced: Vec<usize>,
    /// The outputs that are sums of floats, by their position among the operands. The body only gives their terms.
    sums: Vec<(usize, Terms)>,
    /// The tensors that two parallel iterations may write one element of. They are not in memory, where races are seen.
    racy: Vec<usize>,
    /// The parallel iteration that has written each element of those.
    writers: FxHashMap<(usize, Vec<i64>), u64>,
    iteration: u64,
}

impl<'a, 'm> Nest<'a, 'm> {
    fn new(op: &'a Op, body: &'a Block, operands: Vec<Operand<'a, 'm>>, sizes: Vec<i64>) -> Self {
        let mut is_used = vec![false; body.arguments.len()];
        op.walk(&mut |inner| {
            for (is_used, argument) in is_used.iter_mut().zip(&body.arguments) {
                *is_used |= inner.operands.contains(argument);
            }
        });
        let is_parallel = |&dim: &usize| match op.attr("iterator_types").and_then(Attr::as_array) {
            Some(iterators) => iterators.get(dim).is_some_and(|iterator| iterator.keywords().eq(["parallel"])),
            None => indexes(operands[operands.len() - 1].map, dim),
        };
        let (parallel, reduced): (Vec<usize>, Vec<usize>) = (0..sizes.len()).partition(is_parallel);
        let may_race = |&result: &usize| parallel.iter().any(|&dim| !indexes(operands[result].map, dim));
        let racy = (operands.len().saturating_sub(op.results.len())..operands.len()).filter(may_race).collect();
        let first_output = operands.len().saturating_sub(body.ops.last().map_or(0, |exit| exit.operands.len()));
        let writers = FxHashMap::default();
        Self {
            op,
            body,
            operands,
            first_output,
            is_used,
            sizes,
            parallel,
            reduced,
            sums: Vec::new(),
            racy,
            writers,
            iteration: 0,
        }
    }

    fn run(&mut self, m: &mut Machine) -> Result<()> {
        let is_self_contained = self.is_self_contained();
        let reduction = self.classify(m, is_self_contained);
        m.state.simt.depends_on_order |= reduction == Reduction::Unknown;
        let outer = std::mem::replace(&mut m.state.tolerance.reduction, reduction);
        let mut rows = self.rows(m);
        let steps = element_count(&self.sizes).saturating_mul(self.body.ops.len() as u64);
        match rows {
            Some(_) => m.spend(discounted(steps, OPS_PER_STEP_IN_ROWS))?,
            None => m.ensure_affordable(steps)?,
        }
        if !is_self_contained {
            m.state.memory.races.enter(Parallelism::Loop);
        }
        m.state.linalg_indices.push(self.sizes.clone());
        let mut point = vec![0; self.sizes.len()];
        let mut sums = Vec::new();
        let [parallel, reduced] =
            [&self.parallel, &self.reduced].map(|dims| dims.iter().map(|&dim| self.sizes[dim]).collect::<Vec<_>>());
        for_each_index(&parallel, |trips| {
            self.place(m, &self.parallel, trips, &mut point);
            self.iteration += 1;
            if !is_self_contained {
                m.state.memory.races.next_group();
            }
            self.begin_sums(m, &point, &mut sums)?;
            match rows.as_mut().and_then(|rows| rows.added_to(sums[0], &mut point)) {
                Some(sum) => sums[0] = sum,
                None => for_each_index(&reduced, |trips| {
                    self.place(m, &self.reduced, trips, &mut point);
                    self.run_body(m, &point, &mut sums)
                })?,
            }
            self.finish_sums(m, &point, &sums)
        })?;
        m.state.linalg_indices.pop();
        if !is_self_contained {
            m.state.memory.races.leave();
        }
        m.state.tolerance.reduction = outer;
        Ok(())
    }

    /// Whether each parallel iteration writes elements of its own, which only it can read. Then none can race.
    fn is_self_contained(&self) -> bool {
        let only_computes = |op: &Op| {
            op.regions.is_empty()
                && (matches!(op.dialect(), "arith" | "math" | "index" | "complex" | "linalg")
                    || matches!(&*op.name, "affine.apply" | "tensor.extract" | "tosa.apply_scale"))
        };
        let is_apart = |position: usize| {
            let output = &self.operands[position];
            // An input may be the very elements that the iteration writes.
            let conflicts = |(other, operand): (usize, &Operand)| {
                let is_same = other < self.first_output
                    && self.reduced.is_empty()
                    && operand.map == output.map
                    && operand.view() == output.view();
                let shares = output.view().zip(operand.view()).is_some_and(|(own, other)| own.shares_allocation(other));
                other != position && shares && !is_same
            };
            self.parallel.iter().all(|&dim| indexes(output.map, dim))
                && !self.operands.iter().enumerate().any(conflicts)
        };
        self.body.ops.iter().all(only_computes) && (self.first_output..self.operands.len()).all(is_apart)
    }

    /// Says what kind of reduction it is, and finds its sums.
    fn classify(&mut self, m: &Machine, is_self_contained: bool) -> Reduction {
        let Some(last) = self.operands.last() else { return Reduction::None };
        if (0..self.sizes.len()).all(|dim| self.sizes[dim] == 1 || indexes(last.map, dim)) {
            return Reduction::None;
        }
        let Some(sums) = self.find_sums(m).filter(|_| is_self_contained) else { return Reduction::Unknown };
        self.sums = sums;
        if self.sums.is_empty() { Reduction::None } else { Reduction::Sum }
    }

    /// `None` unless each output is an [`Accumulation`] into one element for each parallel iteration.
    fn find_sums(&self, m: &Machine) -> Option<Vec<(usize, Terms)>> {
        let mut sums = Vec::new();
        for (position, &yielded) in (self.first_output..).zip(&self.body.ops.last()?.operands) {
            let stays = |expr: &AffineExpr| match expr {
                AffineExpr::Dim(dim) => self.parallel.contains(dim),
                other => matches!(other, AffineExpr::Constant(_)),
            };
            if !self.operands.get(position)?.map.results.iter().all(stays) {
                return None;
            }
            match Accumulation::of(m, self.body, *self.body.arguments.get(position)?, yielded)? {
                Accumulation::Sum(terms) => sums.push((position, terms)),
                Accumulation::InAnyOrder => {}
            }
        }
        Some(sums)
    }

    fn rows(&self, m: &mut Machine) -> Option<Rows> {
        let [(_, terms)] = &self.sums[..] else { return None };
        let has_one_output = self.first_output + 1 == self.operands.len();
        if !has_one_output || m.on_op.is_some() || element_count(&self.sizes) < LEAST_POINTS_IN_ROWS {
            return None;
        }
        Rows::plan(m, self.body, terms, &self.operands[..self.first_output], &self.sizes, &self.reduced)
    }

    /// Sets the indices of some loops, from how many of their iterations have run.
    fn place(&self, m: &Machine, dims: &[usize], trips: &[i64], point: &mut [i64]) {
        for (&dim, &index) in dims.iter().zip(trips) {
            point[dim] = if m.state.simt.is_reversed { self.sizes[dim] - 1 - index } else { index };
        }
    }

    fn begin_sums(&self, m: &mut Machine, point: &[i64], sums: &mut Vec<Sum>) -> Result<()> {
        sums.clear();
        for (position, terms) in &self.sums {
            let initial = self.operands[*position].get(m, point)?;
            m.state.computes_with_poison |= matches!(initial, Scalar::Poison(_));
            let mut sum = Sum::new(terms.format);
            sum.add(initial, false);
            sums.push(sum);
        }
        Ok(())
    }

    fn finish_sums(&mut self, m: &mut Machine, point: &[i64], sums: &[Sum]) -> Result<()> {
        for ((position, _), sum) in self.sums.iter().zip(sums) {
            let result = sum.result();
            m.state.tolerance.has_bounded_sums |=
                !matches!(result, Scalar::Bits(_) | Scalar::Poison(_)) && sum.has_only_numbers();
            self.operands[*position].set(m, point, result)?;
        }
        Ok(())
    }

    fn is_sum(&self, position: usize) -> bool {
        self.sums.iter().any(|sum| sum.0 == position)
    }

    fn run_body(&mut self, m: &mut Machine, point: &[i64], sums: &mut [Sum]) -> Result<()> {
        for &result in &self.racy {
            let element = (result, evaluate(self.operands[result].map, point)?);
            if *self.writers.entry(element).or_insert(self.iteration) != self.iteration {
                return undefined(Undefined::RaceOnResult);
            }
        }
        let mut arguments = Vec::with_capacity(self.is_used.len());
        for (position, (operand, &is_used)) in self.operands.iter().zip(&self.is_used).enumerate() {
            arguments.push(Value::from(match is_used {
                // The sum is made from its terms, so the result that the body computes from this is ignored.
                true if self.is_sum(position) => Scalar::Bits(0),
                true => operand.get(m, point)?,
                false => {
                    operand.skip(point)?;
                    Scalar::Unspecified
                }
            }));
        }
        if let Some(indices) = m.state.linalg_indices.last_mut() {
            indices.copy_from_slice(point);
        }
        let events = m.events();
        let exit = m.enter(region(self.op, 0)?, arguments)?;
        if m.events() > events {
            return unsupported("a region that prints or calls out, in an op that runs it in no fixed order");
        }
        for ((_, terms), sum) in self.sums.iter().zip(sums) {
            for &(value, is_negated) in &terms.values {
                sum.add(m.scalar(value)?, is_negated);
            }
        }
        for (position, &yielded) in (self.first_output..self.operands.len()).zip(&exit.operands) {
            if !self.is_sum(position) {
                let scalar = m.scalar(yielded)?;
                self.operands[position].set(m, point, scalar)?;
            }
        }
        Ok(())
    }
}

/// Whether the loop is by itself one of the map's results.
fn indexes(map: &AffineMap, dim: usize) -> bool {
    map.results.contains(&AffineExpr::Dim(dim))
}
