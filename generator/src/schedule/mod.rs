//! A schedule in the `transform` dialect. It lies in a private module within the program, and finds its op by a mark.
//!
//! A step that does not apply is skipped. Steps whose soundness is left to their user, such as `unroll_and_jam` or
//! padding a reduction, are never written.

mod patterns;
mod structured;

use crate::builder::Builder;
use plumb_ir::{Attr, Block, Dict, Op, Type, ValueId};
pub(crate) use structured::Structured;

const MARK: &str = "scheduled";

/// The steps so far.
struct Script<'b, 'a> {
    b: &'b mut Builder<'a>,
    steps: Vec<Op>,
    root: ValueId,
}

fn any_op() -> Type {
    Type::Opaque("!transform.any_op".into())
}

fn handle_to(op: &str) -> Type {
    Type::Opaque(format!("!transform.op<\"{op}\">").into())
}

fn transform(name: &str, operands: &[ValueId]) -> Op {
    Op::new(format!("transform.{name}")).with_operands(operands)
}

impl Script<'_, '_> {
    fn step(&mut self, op: Op, results: &[Type]) -> Vec<ValueId> {
        let op = self.b.detached(op, results);
        let results = op.results.clone();
        self.steps.push(op);
        results
    }

    /// A step with so many handles to any op for its results.
    fn giving(&mut self, op: Op, count: usize) -> Vec<ValueId> {
        self.step(op, &vec![any_op(); count])
    }

    fn all(&mut self, name: &str) -> ValueId {
        let names = Attr::Array([Attr::string(name)].into());
        self.step(transform("structured.match", &[self.root]).with("ops", names), &[handle_to(name)])[0]
    }

    /// Marks the op whose region takes `argument`, and gives its name and a handle to it.
    fn marked(&mut self, argument: ValueId) -> Option<(plumb_ir::Name, ValueId)> {
        let mut name = None;
        self.b.module.walk_mut(&mut |op| {
            if op.blocks().next().is_some_and(|block| block.arguments.contains(&argument)) {
                op.attributes.set(MARK, Attr::Unit);
                name = Some(op.name.clone());
            }
        });
        let (name, mark) = (name?, Attr::Dict(Dict::from_iter([(MARK.into(), Attr::Unit)])));
        let ty = if &*name == "scf.for" { handle_to(&name) } else { any_op() };
        Some((name, self.step(transform("structured.match", &[self.root]).with("op_attrs", mark), &[ty])[0]))
    }

    fn on_any_loop(&mut self) -> Option<()> {
        let mut indices = Vec::new();
        self.b.module.walk(&mut |op| {
            let index = op.blocks().next().and_then(|body| body.arguments.first());
            indices.extend(index.filter(|_| matches!(&*op.name, "scf.for" | "affine.for")).copied());
        });
        let index = *indices.get(self.b.below(indices.len()))?;
        let (name, target) = self.marked(index)?;
        self.on_loop(target, &*name == "scf.for");
        Some(())
    }

    fn on_loop(&mut self, mut target: ValueId, can_be_peeled: bool) {
        if can_be_peeled && self.b.one_in(2) {
            let at_the_front = Attr::int(self.b.one_in(2).into(), Type::I1);
            target =
                self.giving(transform("loop.peel", &[target]).with("peel_front", at_the_front), 2)[self.b.below(2)];
            if !self.b.one_in(3) {
                return;
            }
        }
        match self.b.below(6) {
            0 => self.giving(transform("loop.promote_if_one_iteration", &[target]), 0),
            1 => self.giving(transform("loop.coalesce", &[target]), 1),
            _ => {
                let factor = Attr::i64(self.b.between(2..=4));
                self.giving(transform("loop.unroll", &[target]).with("factor", factor), 0)
            }
        };
    }

    /// No pass lowers these ops.
    fn lower_what_is_left(&mut self) {
        let made = |script: &Self, name: &str| script.steps.iter().any(|step| step.name.ends_with(name));
        let has = |script: &Self, name: &str| script.b.module.has(|op| &*op.name == name);
        if made(self, "structured.pack") || has(self, "linalg.pack") {
            let packs = self.all("linalg.pack");
            let results = ["tensor.pad", "tensor.expand_shape", "linalg.transpose"].map(handle_to);
            self.step(transform("structured.lower_pack", &[packs]), &results);
            let unpacks = self.all("linalg.unpack");
            let results = ["tensor.empty", "linalg.transpose", "tensor.collapse_shape", "tensor.extract_slice"];
            self.step(transform("structured.lower_unpack", &[unpacks]), &results.map(handle_to));
        }
        if has(self, "vector.scan") {
            self.apply_patterns(vec![transform("apply_patterns.vector.lower_scan", &[])]);
        }
    }

    fn into_module(self) -> Op {
        let Self { b, mut steps, root } = self;
        let (outer, end) = (b.module.new_value(any_op()), || transform("yield", &[]));
        steps.push(end());
        let suppresses_failures = Attr::int(2, Type::I32);
        let sequence = transform("sequence", &[])
            .with_segments(&[&[outer], &[]])
            .with("failure_propagation_mode", suppresses_failures)
            .with_regions(vec![Block { arguments: vec![root], ops: steps }.into()]);
        let read_only = Attr::Dict(Dict::from_iter([("transform.readonly".into(), Attr::Unit)]));
        let entry = transform("named_sequence", &[])
            .with("sym_name", Attr::string("__transform_main"))
            .with("function_type", Attr::Type(Type::function(vec![any_op()], Vec::new())))
            .with("arg_attrs", Attr::Array([read_only].into()))
            .with_regions(vec![Block { arguments: vec![outer], ops: vec![sequence, end()] }.into()]);
        let mut module = Op::new("builtin.module")
            .with("sym_name", Attr::string("schedule"))
            .with("sym_visibility", Attr::string("private"))
            .with_regions(vec![Block { arguments: Vec::new(), ops: vec![entry] }.into()]);
        module.attributes.set("transform.with_named_sequence", Attr::Unit);
        module
    }
}

/// Adds a schedule to the finished program, if there is anything in it to work on.
pub(crate) fn write(b: &mut Builder) {
    let root = b.module.new_value(any_op());
    let mut script = Script { b, steps: Vec::new(), root };
    let prefers_patterns = script.b.module.has(|op| op.dialect() == "vector" && &*op.name != "vector.print");
    let has_target = match script.b.below(8) {
        0 => script.on_any_loop(),
        1..=5 if prefers_patterns => None,
        1 => None,
        _ => script.on_any_structured_op().or_else(|| script.on_any_loop()),
    };
    if has_target.is_none() || script.b.one_in(3) {
        script.with_any_patterns();
    }
    script.lower_what_is_left();
    if !script.steps.is_empty() {
        let module = script.into_module();
        b.module.body_mut().push(module);
    }
}
