//! Running regions and functions.
//!
//! Each branch leaves an edge waiting at the blocks that it may go to. The earliest such block runs next, once for all
//! the edges that wait there. So the arms of a branch are merged where they meet, and a loop is unrolled until its
//! condition folds to false.

use crate::dialects::{self, Action};
use crate::encoder::{Encoder, Values};
use crate::term::Term;
use crate::value::{Value, lane_count};
use crate::why::{Result, Why};
use plumb_ir::{Block, Op, Region};
use std::collections::BTreeMap;

/// Of regions and calls within each other.
const MAX_DEPTH: usize = 32;
/// How often one block may run while its region does.
pub(crate) const MAX_TRIPS: usize = 256;

/// A way into a block, or out of the region.
struct Edge {
    path: Term,
    arguments: Vec<Value>,
    values: Values,
}

impl Edge {
    /// No input takes both.
    fn merge(self, other: Self) -> Result<Self> {
        let merge_value = |(id, own)| Some((id, Value::select(self.path, &own, other.values.get(&id)?).ok()?));
        Ok(Self {
            path: self.path | other.path,
            arguments: Value::select_each(self.path, &self.arguments, &other.arguments)?,
            values: self.values.into_iter().filter_map(merge_value).collect(),
        })
    }
}

impl Encoder<'_> {
    pub fn call(&mut self, function: &Op, arguments: Vec<Value>) -> Result<Vec<Value>> {
        dialects::action(function)?;
        if !function.defines_function() {
            return Err(Why::UnsupportedUse("a call of a function with no body"));
        }
        let of_caller = std::mem::take(&mut self.values);
        let results = self.allocation_scope(|e| e.run_region(function, 0, arguments));
        self.values = of_caller;
        results
    }

    /// Runs one of an op's regions, and gives the operands of the terminator that leaves it.
    pub fn run_region(&mut self, op: &Op, index: usize, arguments: Vec<Value>) -> Result<Vec<Value>> {
        let region = op.regions.get(index).ok_or(Why::UnsupportedUse("this number of regions"))?;
        if self.depth == MAX_DEPTH {
            return Err(Why::TooLarge);
        }
        self.depth += 1;
        let path = self.path;
        let results = match &region.blocks[..] {
            [] => Vec::new(),
            [block] if block.ops.last().is_some_and(is_exit) => {
                let exit = self.run_block(block, arguments)?;
                self.values(&exit.operands)?
            }
            _ => self.run_graph(region, arguments)?,
        };
        // A path that has not come to an exit is undefined, so it may as well go on.
        self.path = path;
        self.depth -= 1;
        Ok(results)
    }

    /// Gives the terminator.
    fn run_block<'b>(&mut self, block: &'b Block, arguments: Vec<Value>) -> Result<&'b Op> {
        let (terminator, ops) = block.ops.split_last().ok_or(Why::UnsupportedUse("an empty block"))?;
        self.spend(block.ops.len())?;
        self.bind(&block.arguments, arguments)?;
        for op in ops {
            let action = dialects::action(op)?;
            for &result in &op.results {
                lane_count(self.type_of(result))?;
            }
            action.run(self, op)?;
        }
        Ok(terminator)
    }

    fn run_graph(&mut self, region: &Region, arguments: Vec<Value>) -> Result<Vec<Value>> {
        let ranks = ranks(region);
        let outer_values = self.values.clone();
        let entry = Edge { path: self.path, arguments, values: outer_values.clone() };
        let mut waiting = BTreeMap::from([((ranks[0], 0), vec![entry])]);
        let mut exits = Vec::new();
        let mut trips = vec![0; region.blocks.len()];
        while let Some(((_, block), edges)) = waiting.pop_first() {
            trips[block] += 1;
            if trips[block] > MAX_TRIPS + 1 {
                return Err(Why::UnboundedLoop);
            }
            let edge = merge_all(edges)?;
            self.path = edge.path;
            self.values = edge.values;
            let terminator = self.run_block(&region.blocks[block], edge.arguments)?;
            if is_exit(terminator) {
                let arguments = self.values(&terminator.operands)?;
                exits.push(Edge { path: self.path, arguments, values: Values::new() });
                continue;
            }
            for (successor, edge) in self.branch(terminator)? {
                waiting.entry((ranks[successor], successor)).or_default().push(edge);
            }
        }
        self.values = outer_values;
        Ok(merge_all(exits)?.arguments)
    }

    /// The blocks that a terminator may go to, with the edge to each.
    fn branch(&mut self, terminator: &Op) -> Result<Vec<(usize, Edge)>> {
        let Action::Branch(ways) = dialects::action(terminator)? else {
            return Err(Why::UnsupportedUse("a block with no terminator"));
        };
        let mut edges = Vec::new();
        for (&successor, (condition, operands)) in terminator.successors.iter().zip(ways(self, terminator)?) {
            let path = self.path & condition;
            if !path.is_never() {
                self.spend(self.values.len())?;
                edges.push((successor, Edge { path, arguments: self.values(operands)?, values: self.values.clone() }));
            }
        }
        Ok(edges)
    }
}

fn is_exit(op: &Op) -> bool {
    matches!(dialects::action(op), Ok(Action::Exit))
}

fn merge_all(edges: Vec<Edge>) -> Result<Edge> {
    let mut edges = edges.into_iter();
    let first = edges.next().ok_or(Why::NeverLeaves)?;
    edges.try_fold(first, Edge::merge)
}

/// The position of each block in reverse post-order. Any order would be right, but in this one paths meet soonest.
fn ranks(region: &Region) -> Vec<usize> {
    let successors = |block: usize| region.blocks[block].ops.last().into_iter().flat_map(|op| &op.successors).rev();
    let mut ranks = vec![0; region.blocks.len()];
    let mut next_rank = ranks.len();
    let mut is_seen = vec![false; ranks.len()];
    is_seen[0] = true;
    let mut stack = vec![0];
    while let Some(&block) = stack.last() {
        if let Some(&successor) = successors(block).find(|&&successor| !is_seen[successor]) {
            is_seen[successor] = true;
            stack.push(successor);
        } else {
            next_rank -= 1;
            ranks[block] = next_rank;
            stack.pop();
        }
    }
    ranks
}
