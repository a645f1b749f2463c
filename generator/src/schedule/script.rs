//! Writing the steps of a schedule, and the module that holds them.

use crate::builder::Builder;
use plumb_ir::{Attr, Block, Dict, Op, Type, ValueId};
use plumb_lowering::LOWER_PACKS;

/// The attribute by which a schedule finds an op. Each marked op has a number of its own in it.
pub(super) const MARK: &str = "scheduled";

/// What a `transform.sequence` does when one of its steps does not apply.
#[derive(Clone, Copy)]
enum OnFailure {
    Stop = 1,
    GoOn = 2,
}

pub(super) struct Script<'b, 'a> {
    pub b: &'b mut Builder<'a>,
    /// The rounds so far, and the handle to the whole program that they take.
    rounds: Vec<Op>,
    program: ValueId,
    /// The steps of the round that is being written, and its own handle to the program.
    steps: Vec<Op>,
    root: ValueId,
    /// The ops that the steps so far may bring into the program.
    made: Vec<&'static str>,
    marks: i64,
}

pub(super) fn any_op() -> Type {
    Type::Opaque("!transform.any_op".into())
}

pub(super) fn any_value() -> Type {
    Type::Opaque("!transform.any_value".into())
}

pub(super) fn parameter() -> Type {
    Type::Opaque("!transform.param<i64>".into())
}

pub(super) fn handle_to(op: &str) -> Type {
    Type::Opaque(format!("!transform.op<\"{op}\">").into())
}

pub(super) fn transform(name: &str, operands: &[ValueId]) -> Op {
    Op::new(format!("transform.{name}")).with_operands(operands)
}

/// Such as `[1, 2]`, where [`Attr::i64s`] gives `array<i64: 1, 2>`.
pub(super) fn numbers(values: &[i64]) -> Attr {
    Attr::Array(values.iter().copied().map(Attr::i64).collect())
}

pub(super) fn boolean(value: bool) -> Attr {
    Attr::int(value.into(), Type::I1)
}

pub(super) fn not_scalable(count: usize) -> Attr {
    Attr::Ints(1, vec![0; count].into())
}

impl<'b, 'a> Script<'b, 'a> {
    pub fn new(b: &'b mut Builder<'a>) -> Self {
        let program = b.module.new_value(any_op());
        Self { b, rounds: Vec::new(), program, steps: Vec::new(), root: program, made: Vec::new(), marks: 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.rounds.is_empty()
    }

    /// Adds the steps that `write` writes as one round, unless it gives up or the toolchain lacks one of them.
    pub fn round(&mut self, write: impl FnOnce(&mut Self) -> Option<()>) {
        self.root = self.b.module.new_value(any_op());
        let is_written = write(self).is_some();
        let steps = std::mem::take(&mut self.steps);
        let mut is_lacking = false;
        for step in &steps {
            step.walk(&mut |op| is_lacking |= self.b.lacking.rules_out(op));
        }
        if is_written && !is_lacking && !steps.is_empty() {
            self.rounds.push(sequence(self.program, self.root, steps, OnFailure::Stop));
        }
    }

    /// The steps that `write` writes, for the region of another step.
    pub fn nested(&mut self, write: impl FnOnce(&mut Self)) -> Vec<Op> {
        let outer = std::mem::take(&mut self.steps);
        write(self);
        std::mem::replace(&mut self.steps, outer)
    }

    pub fn step(&mut self, op: Op, results: &[Type]) -> Vec<ValueId> {
        let op = self.b.detached(op, results);
        let results = op.results.clone();
        self.steps.push(op);
        results
    }

    /// Adds a step that has `count` results, all of type `!transform.any_op`.
    pub fn giving(&mut self, op: Op, count: usize) -> Vec<ValueId> {
        self.step(op, &vec![any_op(); count])
    }

    /// Sets each of these unit attributes on the op, with a chance of one half.
    pub fn with_some_of(&mut self, mut op: Op, flags: &[&str]) -> Op {
        for flag in flags {
            if self.b.one_in(2) {
                op = op.with(flag, Attr::Unit);
            }
        }
        op
    }

    pub fn any_order(&mut self, length: usize) -> Vec<i64> {
        self.b.permutation(length).into_iter().map(|position| position as i64).collect()
    }

    pub fn makes(&mut self, ops: &[&'static str]) {
        self.made.extend(ops);
    }

    /// Whether the program has an op whose name begins with `start`, or may have one after the steps so far.
    pub fn may_have(&self, start: &str) -> bool {
        self.made.iter().any(|name| name.starts_with(start)) || self.b.module.has(|op| op.name.starts_with(start))
    }

    /// A handle to all ops of this name.
    pub fn all(&mut self, name: &str) -> ValueId {
        let names = Attr::Array([Attr::string(name)].into());
        self.step(transform("structured.match", &[self.root]).with("ops", names), &[handle_to(name)])[0]
    }

    /// A handle to the program that a step may consume. A sequence's own argument must not be consumed.
    pub fn whole_program(&mut self) -> ValueId {
        let functions = self.all("func.func");
        self.giving(transform("get_parent_op", &[functions]).with("deduplicate", Attr::Unit), 1)[0]
    }

    /// Marks one of the `wanted` ops that has no mark yet, and gives a copy of it and a handle to it.
    pub fn mark_any(&mut self, wanted: impl Fn(&Op) -> bool) -> Option<(Op, ValueId)> {
        let is_free = |op: &Op| wanted(op) && op.attr(MARK).is_none();
        let mut count = 0;
        self.b.module.walk(&mut |op| count += usize::from(is_free(op)));
        let chosen = self.b.below(count);
        let number = Attr::i64(self.marks);
        self.marks += 1;
        let mut position = 0;
        let mut marked = None;
        self.b.module.walk_mut(&mut |op| {
            if is_free(op) {
                if position == chosen {
                    op.attributes.set(MARK, number.clone());
                    marked = Some(op.clone());
                }
                position += 1;
            }
        });
        let marked = marked?;
        // Some steps take only a handle whose type names the op.
        let ty = if matches!(marked.dialect(), "scf" | "memref") || &*marked.name == "tensor.empty" {
            handle_to(&marked.name)
        } else {
            any_op()
        };
        let mark = Attr::Dict(Dict::from_iter([(MARK.into(), number)]));
        Some((marked, self.step(transform("structured.match", &[self.root]).with("op_attrs", mark), &[ty])[0]))
    }

    /// Puts the schedule into the program, unless it has nothing to do.
    ///
    /// Packs are lowered by a sequence of their own, so that passes can work on them before that.
    pub fn finish(mut self) {
        let mut body = vec![self.named_sequence("__transform_main")];
        if self.may_have("linalg.pack") || self.may_have("linalg.unpack") || self.has_products_of_tensors() {
            self.round(Self::lower_packs);
            self.round(Self::lower_unpacks);
            body.insert(0, module_of(vec![self.named_sequence(LOWER_PACKS)]));
        }
        let module =
            module_of(body).with("sym_name", Attr::string("schedule")).with("sym_visibility", Attr::string("private"));
        let mut has_steps = false;
        module.walk(&mut |op| has_steps |= &*op.name == "transform.structured.match");
        if has_steps {
            self.b.module.body_mut().push(module);
        }
    }

    /// Whether there is a matmul on tensors, for which a pass may introduce `linalg.pack`.
    fn has_products_of_tensors(&self) -> bool {
        self.b.module.has(|op| op.dialect() == "linalg" && op.name.ends_with("matmul") && !op.results.is_empty())
    }

    /// Takes the rounds so far. Those that follow are for another sequence.
    fn named_sequence(&mut self, name: &str) -> Op {
        let argument = self.b.module.new_value(any_op());
        let body = sequence(argument, self.program, std::mem::take(&mut self.rounds), OnFailure::GoOn);
        self.program = self.b.module.new_value(any_op());
        let read_only = Attr::Dict(Dict::from_iter([("transform.readonly".into(), Attr::Unit)]));
        transform("named_sequence", &[])
            .with("sym_name", Attr::string(name))
            .with("function_type", Attr::Type(Type::function(vec![any_op()], Vec::new())))
            .with("arg_attrs", Attr::Array([read_only].into()))
            .with_regions(vec![Block { arguments: vec![argument], ops: vec![body, transform("yield", &[])] }.into()])
    }
}

/// A `transform.sequence` on `operand`, which its steps refer to as the block argument `argument`.
fn sequence(operand: ValueId, argument: ValueId, mut steps: Vec<Op>, on_failure: OnFailure) -> Op {
    steps.push(transform("yield", &[]));
    transform("sequence", &[])
        .with_segments(&[&[operand], &[]])
        .with("failure_propagation_mode", Attr::int(on_failure as i128, Type::I32))
        .with_regions(vec![Block { arguments: vec![argument], ops: steps }.into()])
}

fn module_of(ops: Vec<Op>) -> Op {
    let mut module = Op::new("builtin.module").with_regions(vec![Block { arguments: Vec::new(), ops }.into()]);
    module.attributes.set("transform.with_named_sequence", Attr::Unit);
    module
}
