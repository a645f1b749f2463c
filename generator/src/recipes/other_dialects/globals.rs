//! Loads and stores of `ml_program` globals. They hold tensors, since only bufferization lowers them.

use crate::builder::Builder;
use plumb_ir::{Attr, Dense, Op, Type};
use plumb_oracle::{Array, Elements, Scalar, Value};
use std::rc::Rc;

const MAX_GLOBALS: usize = 2;

fn define(b: &mut Builder) -> Op {
    let element = Type::int(b.one_of(&[32, 64, 8]));
    let length = b.between(1..=3);
    let elements = (0..length).map(|_| b.bits(&element)).collect();
    let ty = Type::tensor(vec![length], element);
    let mut global = Op::new("ml_program.global")
        .with("sym_name", Attr::string(&b.symbol("state")))
        .with("sym_visibility", Attr::string("private"))
        .with("type", Attr::Type(ty.clone()))
        .with("value", Attr::Dense(Rc::new(Dense { ty, elements })));
    if !b.one_in(6) {
        global = global.with("is_mutable", Attr::Unit);
    }
    let global = b.detached(global, &[]);
    b.module.body_mut().push(global.clone());
    global
}

pub(super) fn access(b: &mut Builder) -> Option<()> {
    let globals: Vec<Op> = b.module.body().iter().filter(|op| &*op.name == "ml_program.global").cloned().collect();
    let is_new = globals.is_empty() || (globals.len() < MAX_GLOBALS && b.one_in(6));
    let global = if is_new { define(b) } else { b.one_of(&globals) };
    let name = Attr::Symbol(global.symbol_name()?.into());
    let ty = global.attr("type")?.as_type()?.clone();
    let length = *ty.shape()?.first()?;

    if global.attr("is_mutable").is_some() && b.one_in(2) {
        let stored = match b.pick(|_, _, own| *own == ty).filter(|_| b.one_in(2)) {
            Some(tensor) => tensor,
            None => {
                let elements: Vec<_> = (0..length).map(|_| b.scalar(ty.element())).collect();
                b.emit(Op::new("tensor.from_elements").with_operands(&elements), ty)?
            }
        };
        b.stateful(Op::new("ml_program.global_store").with_operands(&[stored]).with("global", name), &[]);
        return Some(());
    }
    let unknown = Array { shape: vec![length], elements: Elements::splat(Scalar::Unspecified, length as usize) };
    let facts = vec![Value::from(unknown); b.lanes().len()];
    let load = Op::new("ml_program.global_load").with("global", name);
    let loaded = b.compound(|_| (load, vec![ty], vec![facts]))[0];
    if b.one_in(3) {
        b.offer(loaded);
    } else {
        let indices = b.indices(loaded);
        let element = b.read(loaded, &indices)?;
        b.offer(element);
    }
    Some(())
}
