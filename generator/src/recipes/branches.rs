//! Branches, in `scf` and in `cf`, and regions that run once.

use super::buffers::is_memref;
use super::views::erased;
use crate::builder::{Builder, Facts};
use plumb_ir::{Attr, Block, Dense, Op, Region, Type, ValueId};
use plumb_lowering::Target;
use plumb_oracle::{Int, Scalar};
use std::rc::Rc;

/// The ops of one arm of a branch, and the values that it yields.
#[derive(Default)]
pub(super) struct Arm {
    pub ops: Vec<Op>,
    pub results: Vec<ValueId>,
    dead: bool,
}

impl Builder<'_> {
    /// Whether a value may leave the innermost scope. A local view of stack memory may not, since its `memref.alloca`
    /// could end with the scope.
    pub(super) fn can_escape(&self, value: ValueId) -> bool {
        !self.is_local(value) || self.views(value).all(|view| !self.sandbox.is_on_stack(view))
    }

    /// Up to `most` of the innermost scope's values that nothing uses, to be its results.
    pub(super) fn leftovers(&mut self, most: usize) -> Vec<ValueId> {
        let count = self.below(most + 1);
        let pool = self.scope().pool.iter().rev().copied();
        pool.filter(|&value| self.unused.contains(&value) && self.can_escape(value)).take(count).collect()
    }

    /// A value of this type that may leave the innermost scope. For a shaped type, `fallback` is one that casts to it.
    pub(super) fn result_like(&mut self, ty: &Type, fallback: ValueId) -> ValueId {
        if ty.shape().is_none() {
            return self.scalar(ty);
        }
        let value = self.pick(|b, value, own| erased(own) == *ty && b.can_escape(value)).unwrap_or(fallback);
        self.cast(value, ty).unwrap_or(value)
    }

    /// The ops, ended by a terminator with these operands.
    pub(super) fn terminated(&mut self, mut ops: Vec<Op>, terminator: Op, operands: &[ValueId]) -> Block {
        ops.push(self.detached(terminator.with_operands(operands), &[]));
        Block { arguments: Vec::new(), ops }
    }

    /// Writes `count` arms. `taken` says which one runs on each lane, or is `None` if any might.
    fn arms(&mut self, count: usize, taken: Option<Vec<usize>>) -> (Vec<Arm>, Vec<Type>, Vec<Facts>) {
        // Each result takes its type from a value in scope. Its shape must be known, which needs a known condition.
        let may_be_shaped = taken.is_some() && !self.in_kernel();
        let mut models = Vec::new();
        for _ in 0..self.below(3) {
            models.extend(self.pick(|_, _, ty| ty.shape().is_none() || may_be_shaped));
        }
        let types: Vec<Type> = models.iter().map(|&model| erased(&self.ty(model))).collect();
        let mut arms = Vec::new();
        let mut facts = vec![self.unknown(); types.len()];
        for arm in 0..count {
            let lanes: Vec<usize> =
                self.lanes().filter(|&lane| taken.as_ref().is_none_or(|taken| taken[lane] == arm)).collect();
            // An arm that does not run must leave no trace in the memory that the other sees.
            let memory = self.sandbox.clone();
            let runs_on_some_lanes_only = !lanes.is_empty() && lanes.len() < self.lanes().len();
            let diverges = taken.is_none() || runs_on_some_lanes_only;
            self.open(lanes.clone(), taken.is_some());
            self.scope_mut().divergent |= diverges;
            if types.is_empty() || !self.one_in(4) {
                self.body(3);
            }
            let results: Vec<ValueId> =
                types.iter().zip(&models).map(|(ty, &model)| self.result_like(ty, model)).collect();
            self.end_scope(&results);
            if taken.is_some() {
                for (facts, &result) in facts.iter_mut().zip(&results) {
                    for (inner, &outer) in lanes.iter().enumerate() {
                        facts[outer] = self.fact(result, inner).clone();
                    }
                }
            }
            arms.push(Arm { ops: self.close(), results, dead: lanes.is_empty() });
            if self.scope().exact {
                self.sandbox = memory;
            }
        }
        (arms, types, facts)
    }

    fn yielding(&mut self, arm: Arm) -> Region {
        self.terminated(arm.ops, Op::new("scf.yield"), &arm.results).into()
    }

    /// Whether to write blocks and `cf` branches instead of an `scf` op.
    pub(super) fn prefers_blocks(&mut self) -> bool {
        self.takes_blocks() && self.one_in(3)
    }

    pub(super) fn takes_blocks(&self) -> bool {
        !self.tensors && self.kernel.as_ref().is_none_or(|kernel| kernel.platform.target != Target::Spirv)
    }

    /// The blocks of a branch: `dispatch`, which goes to the arms in order, then the arms, then where they join.
    fn diamond(&mut self, mut dispatch: Op, arms: Vec<Arm>, types: &[Type]) -> Op {
        let join = arms.len() + 1;
        dispatch.successors = (1..join).collect();
        let mut blocks = vec![self.terminated(Vec::new(), dispatch, &[])];
        for arm in arms {
            blocks.push(if arm.dead && self.one_in(4) {
                self.terminated(arm.ops, Op::new("ub.unreachable"), &[])
            } else {
                self.terminated(arm.ops, Op { successors: vec![join], ..Op::new("cf.br") }, &arm.results)
            });
        }
        let results = types.iter().map(|ty| self.module.new_value(ty.clone())).collect();
        self.enclose(blocks, results)
    }

    /// An op that runs these blocks and then a last one, which takes the results as its arguments.
    pub(super) fn enclose(&mut self, mut blocks: Vec<Block>, results: Vec<ValueId>) -> Op {
        let in_function = self.one_in(2) && !self.in_kernel();
        let terminator = Op::new(if in_function { "func.return" } else { "scf.yield" });
        let exit = self.terminated(Vec::new(), terminator, &results);
        let types = results.iter().map(|&result| self.ty(result)).collect();
        blocks.push(Block { arguments: results, ..exit });
        if in_function {
            self.outline(Region { blocks }, types, None)
        } else {
            Op::new("scf.execute_region").with_regions(vec![Region { blocks }])
        }
    }

    /// Writes an op whose regions hold statements, and offers its results.
    pub(super) fn offer_compound(
        &mut self,
        build: impl FnOnce(&mut Self) -> (Op, Vec<Type>, Vec<Facts>),
    ) -> Option<()> {
        for result in self.compound(build) {
            self.offer(result);
        }
        Some(())
    }

    /// Closes a scope that ran on each lane of the enclosing one, with some of its values as its results.
    pub(super) fn close_with_results(&mut self, terminator: &str) -> (Block, Vec<Type>, Vec<Facts>) {
        let results = self.leftovers(3);
        self.end_scope(&results);
        let facts = results.iter().map(|&result| self.facts(result).cloned().collect()).collect();
        let types = results.iter().map(|&result| self.ty(result)).collect();
        let ops = self.close();
        (self.terminated(ops, Op::new(terminator), &results), types, facts)
    }
}

pub(super) fn two_way(b: &mut Builder) -> Option<()> {
    let condition = b.condition();
    b.unused.remove(&condition);
    // Arm 0 is the `then` region, and arm 1 the `else` region.
    let taken = b.ints(condition).map(|all| all.into_iter().map(|bit| usize::from(bit == 0)).collect::<Vec<_>>());
    b.offer_compound(|b| {
        let (arms, types, facts) = b.arms(2, taken);
        if b.prefers_blocks() {
            let mut branch = Op::new("cf.cond_br").with_segments(&[&[condition], &[], &[]]);
            if b.one_in(3) {
                branch = branch.with("branch_weights", Attr::Ints(32, [b.between(0..=9), b.between(1..=9)].into()));
            }
            return (b.diamond(branch, arms, &types), types, facts);
        }
        let regions = arms.into_iter().map(|arm| b.yielding(arm)).collect();
        (Op::new("scf.if").with_operands(&[condition]).with_regions(regions), types, facts)
    })
}

/// One or two distinct cases: values that the key takes, their neighbours, and numbers that share their low bits.
fn switch_cases(b: &mut Builder, keys: Option<&[i128]>, width: u32) -> Vec<i128> {
    let mut cases = Vec::new();
    for _ in 0..=b.below(2) {
        let near = keys.map_or(0, |keys| b.one_of(keys));
        let case = if b.one_in(16) {
            near ^ (1 << (width / 2))
        } else {
            b.one_of(&[near, near, near + 1, near - 1, near & 0xFF])
        };
        let case = Int::from_signed(case, width).signed();
        // The verifier keeps the cases in a hash set that reserves the extremes, and calls those duplicates.
        let case = case.clamp(i128::from(i64::MIN) + 2, i128::from(i64::MAX) - 2);
        if !cases.contains(&case) {
            cases.push(case);
        }
    }
    cases
}

/// A `cf.switch` or an `scf.index_switch`.
pub(super) fn switch(b: &mut Builder) -> Option<()> {
    let as_blocks = b.prefers_blocks();
    let ty = if as_blocks { Type::int(b.one_of(&[32, 8, 64])) } else { Type::Index };
    let key = b.scalar(&ty);
    let width = b.width_of(&ty);
    b.unused.remove(&key);
    let keys = b.ints(key);
    let cases = switch_cases(b, keys.as_deref(), width);
    // Arm 0 is the default, and the arms of the cases follow it.
    let arm_of = |key: &i128| cases.iter().position(|case| case == key).map_or(0, |position| position + 1);
    let taken = keys.map(|keys| keys.iter().map(arm_of).collect());
    b.offer_compound(|b| {
        let (arms, types, facts) = b.arms(cases.len() + 1, taken);
        if as_blocks {
            let elements = cases.iter().map(|&case| Int::from_signed(case, width).unsigned()).collect();
            let values = Attr::Dense(Rc::new(Dense { ty: Type::vector(vec![cases.len() as i64], ty), elements }));
            let switch = Op::new("cf.switch").with_segments(&[&[key], &[], &[]]).with("case_values", values);
            let switch = switch.with("case_operand_segments", Attr::Ints(32, vec![0; cases.len()].into()));
            return (b.diamond(switch, arms, &types), types, facts);
        }
        let cases = Attr::Ints(64, cases.iter().map(|&case| case as i64).collect());
        let regions = arms.into_iter().map(|arm| b.yielding(arm)).collect();
        (Op::new("scf.index_switch").with_operands(&[key]).with("cases", cases).with_regions(regions), types, facts)
    })
}

pub(super) fn execute_region(b: &mut Builder) -> Option<()> {
    b.offer_compound(|b| {
        b.open(b.lanes().collect(), true);
        b.body(4);
        let (block, types, facts) = b.close_with_results("scf.yield");
        let op = Op::new("scf.execute_region").with_regions(vec![block.into()]);
        (if b.one_in(3) { op.with("no_inline", Attr::Unit) } else { op }, types, facts)
    })
}

/// Its region must stay one block, and bufferization does not know the op, so no tensor comes out of it.
pub(super) fn alloca_scope(b: &mut Builder) -> Option<()> {
    if b.tensors {
        return None;
    }
    b.offer_compound(|b| {
        b.open(b.lanes().collect(), true);
        b.scope_mut().flat = true;
        b.body(4);
        for value in b.scope().pool.clone() {
            if is_memref(b.module.type_of(value)) && b.unused.contains(&value) {
                b.observe(value);
            }
        }
        let (block, types, facts) = b.close_with_results("memref.alloca_scope.return");
        (Op::new("memref.alloca_scope").with_regions(vec![block.into()]), types, facts)
    })
}

/// A `cf.assert` of a condition that is true. In a block that does not run, any condition will do.
pub(super) fn assertion(b: &mut Builder) -> Option<()> {
    let holds = |b: &Builder, value| b.scope().dead || b.facts(value).all(|fact| *fact == Scalar::from(true).into());
    let condition = b.pick(|b, value, ty| *ty == Type::I1 && holds(b, value)).unwrap_or_else(|| b.input(&Type::I1, 1));
    b.assume(Op::new("cf.assert").with_operands(&[condition]).with("msg", Attr::string("holds")), &[], Vec::new());
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use plumb_ir::FloatKind;

    #[test]
    fn a_region_with_an_approximate_op_is_run_for_its_results() {
        let mut b = Builder::new(&[], Default::default());
        let ty = Type::Float(FloatKind::F32);
        let one = b.with_bits(&ty, FloatKind::F32.encode(1.0));
        let results = b.compound(|b| {
            b.open(vec![0], true);
            b.roughly(|b| b.emit(Op::new("math.exp").with_operands(&[one]), ty.clone())).unwrap();
            let ops = b.close();
            let body = b.terminated(ops, Op::new("scf.yield"), &[one]);
            (Op::new("scf.execute_region").with_regions(vec![body.into()]), vec![ty.clone()], vec![b.unknown()])
        });
        assert!(crate::builder::is_definite(b.fact(results[0], 0)));
    }
}
