//! Cutting a schedule before its last step, so that what the earlier steps make can take the place of the program.

use super::plainer::is_schedule;
use super::surgery;
use plumb_ir::{Attr, Module, Op};

const MATCH: &str = "transform.structured.match";
/// It marks the ops that the last step is given.
const MARK: &str = "given";

pub(super) struct Cut {
    /// The program, with a schedule that only marks the ops of its last step.
    pub first_steps: Module,
    /// A schedule alone, which finds the marked ops and takes that step.
    last_step: Module,
}

impl Cut {
    /// `None` unless there are two steps, of which the last takes one handle.
    pub fn of(module: &Module) -> Option<Self> {
        let mut ops = Vec::new();
        module.walk(&mut |op| ops.push(op));
        let mut earlier: Vec<usize> = (0..ops.len()).filter(|&position| takes_a_handle(ops[position])).collect();
        let position = earlier.pop()?;
        let step = ops[position];
        let [handle] = step.operands[..] else { return None };
        if earlier.iter().all(|&other| &*ops[other].name == MATCH) {
            return None;
        }
        let mut blocks = ops.iter().flat_map(|op| op.blocks());
        let root = *blocks.find(|block| block.ops.iter().any(|op| std::ptr::eq(op, step)))?.arguments.first()?;

        let mut first_steps = module.clone();
        let mark = Op::new("transform.annotate").with_operands(&[handle]).with("name", Attr::string(MARK));
        surgery::replace(&mut first_steps, position, vec![mark], &[]);

        let mut last_step = module.clone();
        let found = last_step.new_value(module.type_of(handle).clone());
        let marked = Attr::Dict([(MARK.into(), Attr::Unit)].into_iter().collect());
        let find = Op { results: vec![found], ..Op::new(MATCH).with_operands(&[root]).with("op_attrs", marked) };
        surgery::replace(&mut last_step, position, vec![find, Op { operands: vec![found], ..step.clone() }], &[]);
        let mut last_step = surgery::without(&last_step, &earlier);
        last_step.body_mut().retain(is_schedule);
        Some(Self { first_steps, last_step })
    }

    /// What the first steps have made, with the last step as its schedule.
    pub fn with_the_last_step(self, mut made: Module) -> Module {
        made.body_mut().retain(|op| !is_schedule(op));
        made.append(self.last_step);
        made
    }
}

fn takes_a_handle(op: &Op) -> bool {
    op.dialect() == "transform" && !op.operands.is_empty() && !op.name.ends_with("sequence")
}
