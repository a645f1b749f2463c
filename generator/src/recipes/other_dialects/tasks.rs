//! `async` tasks that hand values to each other.
//!
//! Only the first of a batch may print or touch memory, and all are awaited before the block goes on, so none races.

use crate::builder::{Builder, Facts};
use plumb_ir::{Block, Op, Type, ValueId};

#[derive(Clone)]
struct Task {
    token: ValueId,
    /// Its `!async.value`, the type of what that holds, and what is known of that.
    value: ValueId,
    ty: Type,
    facts: Facts,
}

fn is_number(ty: &Type) -> bool {
    matches!(ty, Type::Int(..=64, _) | Type::Index)
}

/// Starts a task, which may wait for one of the earlier ones and take the value of another.
fn start(b: &mut Builder, earlier: &[Task]) -> Task {
    let mut any_earlier = || (!earlier.is_empty() && !b.one_in(3)).then(|| b.one_of(earlier));
    let dependency = any_earlier();
    let operand = any_earlier();
    let mut yielded_type = Type::I32;
    let mut yielded_facts = Facts::new();
    let results = b.compound(|b| {
        b.open(b.lanes().collect(), true);
        b.scope_mut().pure |= !earlier.is_empty();
        let mut arguments = Vec::new();
        if let Some(task) = &operand {
            let argument = b.new_value(task.ty.clone(), task.facts.clone());
            arguments.push(b.offer(argument));
        }
        b.body(3);
        let result = b.scalar_where(is_number).unwrap_or_else(|| b.fresh(&Type::I32));
        b.end_scope(&[result]);
        yielded_type = b.ty(result);
        yielded_facts = b.facts(result).cloned().collect();
        b.unrun_statement(Op::new("async.yield").with_operands(&[result]));
        let body = Block { arguments, ops: b.close() };

        let dependencies = Vec::from_iter(dependency.map(|task| task.token));
        let operands = Vec::from_iter(operand.map(|task| task.value));
        let op = Op::new("async.execute").with_segments(&[&dependencies, &operands]).with_regions(vec![body.into()]);
        let types = ["!async.token".to_owned(), format!("!async.value<{yielded_type}>")];
        (op, types.map(|text| Type::Opaque(text.into())).into(), vec![b.unknown(); 2])
    });
    Task { token: results[0], value: results[1], ty: yielded_type, facts: yielded_facts }
}

fn await_as_group(b: &mut Builder, tasks: &[Task]) {
    let size = b.index(tasks.len() as i64);
    let group =
        b.stateful(Op::new("async.create_group").with_operands(&[size]), &[Type::Opaque("!async.group".into())]);
    for task in tasks {
        b.stateful(Op::new("async.add_to_group").with_operands(&[task.token, group[0]]), &[Type::Index]);
    }
    b.stateful(Op::new("async.await_all").with_operands(&group), &[]);
}

pub(super) fn batch(b: &mut Builder) -> Option<()> {
    let mut tasks = Vec::new();
    for _ in 0..=b.below(3) {
        let task = start(b, &tasks);
        tasks.push(task);
    }
    if b.one_in(3) {
        await_as_group(b, &tasks);
    } else {
        for task in &tasks {
            b.stateful(Op::new("async.await").with_operands(&[task.token]), &[]);
        }
    }
    for Task { value, ty, facts, .. } in tasks {
        if !b.one_in(4) {
            let held = b.compound(|_| (Op::new("async.await").with_operands(&[value]), vec![ty], vec![facts]))[0];
            b.offer(held);
        }
    }
    Some(())
}
