//! Functions. A body is written as a region that sees the caller's values, which then become its arguments.

use crate::builder::Builder;
use plumb_ir::{Attr, Op, Region, Type, ValueId};

pub(super) fn function(name: &str, inputs: Vec<Type>, results: Vec<Type>, body: Region) -> Op {
    let signature = Attr::Type(Type::function(inputs, results));
    Op::new("func.func").with("sym_name", Attr::string(name)).with("function_type", signature).with_regions(vec![body])
}

pub(super) fn direct_call(name: &str, operands: &[ValueId]) -> Op {
    Op::new("func.call").with_operands(operands).with("callee", Attr::Symbol(name.into()))
}

impl Builder<'_> {
    /// Isolates a body from above: each value that it captures becomes a further argument, which its recursive calls of
    /// `name` pass on. Gives the new body and the captured values.
    pub(super) fn closed(&mut self, body: Region, name: &str) -> (Region, Vec<ValueId>) {
        let mut holder = Op::new("func.func").with_regions(vec![body]);
        let captured = holder.free_values();
        let arguments: Vec<ValueId> = captured.iter().map(|&value| self.module.new_value(self.ty(value))).collect();
        holder.walk_mut(&mut |op| {
            for operand in &mut op.operands {
                if let Some(position) = captured.iter().position(|value| value == operand) {
                    *operand = arguments[position];
                }
            }
            if op.attr("callee").and_then(Attr::as_str) == Some(name) {
                op.operands.extend(&arguments);
            }
        });
        let mut body = holder.regions.remove(0);
        body.blocks[0].arguments.extend(arguments);
        (body, captured)
    }

    /// Makes a function of `body`, and gives a call of it.
    ///
    /// The values that the body takes from outside follow its own arguments. For a body that has such arguments, and
    /// calls itself, `recursion` gives the function's name and the arguments of the first call.
    pub(super) fn outline(&mut self, body: Region, results: Vec<Type>, recursion: Option<(&str, &[ValueId])>) -> Op {
        let (name, leading) = match recursion {
            Some((name, leading)) => (name.to_owned(), leading),
            None => (self.symbol("f"), &[][..]),
        };
        let (body, captured) = self.closed(body, &name);
        let operands = [leading, &captured].concat();
        let inputs: Vec<Type> = operands.iter().map(|&operand| self.ty(operand)).collect();
        let mut definition = function(&name, inputs.clone(), results.clone(), body);
        if self.one_in(2) {
            definition = definition.with("sym_visibility", Attr::string("private"));
        }
        if self.one_in(16) {
            definition = definition.with("no_inline", Attr::Unit);
        }
        let mut call = direct_call(&name, &operands);
        if self.one_in(16) {
            call = call.with("no_inline", Attr::Unit);
        }
        let definition = self.detached(definition, &[]);
        self.module.body_mut().push(definition);
        // Bufferization refuses indirect calls.
        if self.tensors || !self.one_in(12) {
            return call;
        }
        let constant = Op::new("func.constant").with("value", Attr::Symbol(name.into()));
        let callee = self.emit(constant, Type::function(inputs, results));
        callee.map_or(call, |callee| Op::new("func.call_indirect").with_operands(&[callee]).with_operands(&operands))
    }

    fn call_of(&mut self, write_body: fn(&mut Self)) -> Option<()> {
        self.offer_compound(|b| {
            b.open(b.lanes().collect(), true);
            write_body(b);
            let (block, types, facts) = b.close_with_results("func.return");
            (b.outline(block.into(), types.clone(), None), types, facts)
        })
    }
}

pub(super) fn call(b: &mut Builder) -> Option<()> {
    b.call_of(|b| b.body(5))
}

/// A function with all the ops that are left.
pub(super) fn call_with_the_rest(b: &mut Builder) {
    b.call_of(Builder::statements);
}
