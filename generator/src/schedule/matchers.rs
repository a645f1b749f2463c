//! The steps that let a round go on only if its `linalg` op has some property.

use super::script::{Script, any_op, any_value, parameter, transform};
use super::structured::Target;
use plumb_ir::{Attr, Block, Op, Type, ValueId};

fn predicate(name: &str, op: ValueId) -> Op {
    transform(&format!("match.structured.{name}"), &[op])
}

impl Script<'_, '_> {
    /// Another handle to the op. The round ends here if the op lacks what the matcher asks for.
    pub(super) fn matched(&mut self, target: &Target) -> ValueId {
        let op = self.b.module.new_value(any_op());
        let mut predicates = self.nested(|script| {
            for _ in 0..script.b.between(1..=2) {
                script.ask_about(op, target);
            }
        });
        predicates.push(predicate("yield", op));
        let body = Block { arguments: vec![op], ops: predicates };
        self.giving(transform("match.structured", &[target.handle]).with_regions(vec![body.into()]), 1)[0]
    }

    /// Adds one predicate. Most are chosen to hold for the op, so that the round goes on.
    fn ask_about(&mut self, op: ValueId, target: &Target) {
        let first = Attr::i64s(&[0]);
        let (question, results): (Op, Vec<Type>) = match self.b.below(8) {
            0 => (predicate(self.b.one_of(&["rank", "num_inputs", "num_inits"]), op), vec![parameter()]),
            1 => {
                let dim = self.b.below(target.loops.len());
                let kind = if target.loops[dim].reduces { "reduction" } else { "parallel" };
                let question = predicate("dim", op).with("raw_dim_list", Attr::i64s(&[dim as i64]));
                (question.with(kind, Attr::Unit), vec![parameter()])
            }
            2 | 3 => {
                let question = predicate(self.b.one_of(&["input", "init"]), op).with("raw_position_list", first);
                (self.with_some_of(question, &["projected_permutation"]), vec![any_value()])
            }
            4 if target.on_tensors => (predicate("result", op).with("position", Attr::i64(0)), vec![any_value()]),
            _ if target.name.contains("conv") => (predicate("classify_convolution_dims", op), vec![parameter(); 8]),
            5 if target.reduces() => (predicate("classify_contraction_dims", op), vec![parameter(); 4]),
            _ if target.reduces() => (predicate("body", op).with("reduction_position", Attr::i64(0)), Vec::new()),
            _ => (predicate("body", op).with("elementwise", Attr::Unit), Vec::new()),
        };
        self.step(question, &results);
    }
}
