//! `llvm.func`s that work on stack slots, branch, and pass those slots on with `byval`, `noalias` or `readonly`.
//!
//! They are defined for any arguments, so they are written without being run. Each takes an `i64`, and returns one that
//! depends on all that it has loaded.

use super::comparison;
use super::slots::{Slot, number, slot_type};
use crate::builder::Builder;
use plumb_ir::{Attr, Block, Dict, Op, Region, Type, ValueId};

const MAX_CALL_DEPTH: usize = 2;
/// No statement begins once the outermost function and its callees have this many ops.
const MAX_OPS: usize = 36;
/// The predicate `ne` of `llvm.icmp`.
const NOT_EQUAL: i64 = 1;

/// A function that is being written.
struct Function {
    /// The blocks that are finished.
    blocks: Vec<Block>,
    /// The arguments of the block that is being written.
    arguments: Vec<ValueId>,
    slots: Vec<Slot>,
    /// The `i64` that it would return now.
    digest: ValueId,
    depth: usize,
    /// The count of ops at which to stop.
    limit: usize,
}

/// A pointer argument, as the callee sees it.
struct Parameter {
    slot: Slot,
    attrs: Dict,
}

/// Calls a new function. It touches only its own memory, so it may stand in a parallel loop.
pub(in crate::recipes) fn call(b: &mut Builder) -> Option<()> {
    if b.scope().flat {
        return None;
    }
    let argument = b.scalar(&Type::I64);
    let name = define(b, Vec::new(), 0, b.ops + MAX_OPS);
    let result = b.compound(|b| (call_of(&name, &[argument]), vec![Type::I64], vec![b.unknown()]))[0];
    b.offer(result);
    Some(())
}

fn call_of(name: &str, operands: &[ValueId]) -> Op {
    let call = Op::new("llvm.call").with("callee", Attr::Symbol(name.into()));
    call.with_segments(&[operands, &[]]).with("op_bundle_sizes", Attr::Ints(32, [].into()))
}

/// Adds a function to the module, and gives its name.
fn define(b: &mut Builder, parameters: Vec<Parameter>, depth: usize, limit: usize) -> String {
    let digest = b.module.new_value(Type::I64);
    let (slots, attrs): (Vec<Slot>, Vec<Dict>) =
        parameters.into_iter().map(|parameter| (parameter.slot, parameter.attrs)).unzip();
    let arguments = [digest].into_iter().chain(slots.iter().map(|slot| slot.pointer)).collect();
    let mut function = Function { blocks: Vec::new(), arguments, slots, digest, depth, limit };
    b.open(b.lanes().collect(), false);
    function.write_body(b);
    b.close();

    let name = b.symbol("l");
    let signature = format!("!llvm.func<i64 (i64{})>", ", ptr".repeat(attrs.len()));
    let mut op = Op::new("llvm.func")
        .with("sym_name", Attr::string(&name))
        .with("function_type", Attr::Type(Type::Opaque(signature.into())))
        .with_regions(vec![Region { blocks: function.blocks }]);
    if !attrs.is_empty() {
        op = op.with("arg_attrs", Attr::Array([Dict::default()].into_iter().chain(attrs).map(Attr::Dict).collect()));
    }
    let op = b.detached(op, &[]);
    b.module.body_mut().push(op);
    name
}

/// A bit that stands for an allocation. Two may share one, which only makes `noalias` rarer.
fn new_origin(b: &Builder) -> u64 {
    1 << (b.module.value_count() % 64)
}

/// How a slot is passed. `others` are the origins of the call's other slots.
fn parameter(b: &mut Builder, passed: &Slot, others: u64) -> Parameter {
    let mut slot = Slot { pointer: b.module.new_value(Type::PTR), ..passed.clone() };
    let mut attrs = Dict::default();
    if b.one_in(3) {
        attrs.set("llvm.byval", Attr::Type(slot.ty.clone()));
        slot = Slot { is_writable: true, origins: new_origin(b), ..slot };
    } else if passed.origins & others == 0 && !b.one_in(3) {
        attrs.set("llvm.noalias", Attr::Unit);
    }
    // Without it the inliner aligns the copy of an `i64` to 4 bytes, as MLIR's default data layout has it.
    if slot.ty == Type::I64 || b.one_in(4) {
        attrs.set("llvm.align", Attr::i64(slot.alignment()));
    }
    if b.one_in(6) {
        attrs.set("llvm.readonly", Attr::Unit);
        slot.is_writable = false;
    }
    Parameter { slot, attrs }
}

impl Function {
    fn write_body(&mut self, b: &mut Builder) {
        // A function that is passed slots has one of its own only now and then.
        let own_slots = if self.slots.is_empty() { 1 + b.below(2) } else { usize::from(b.one_in(3)) };
        for _ in 0..own_slots {
            let ty = match self.slots.last() {
                Some(last) if b.one_in(2) => last.ty.clone(),
                _ => slot_type(b),
            };
            let origins = new_origin(b);
            self.slots.push(Slot::allocate(b, ty, origins, self.digest));
        }
        for _ in 0..2 + b.below(3) {
            match b.below(6) {
                _ if b.ops >= self.limit => break,
                0 => self.branch(b),
                1 | 2 if self.depth == 0 => self.call(b),
                _ => self.statement(b),
            }
        }
        let last = b.one_of(&self.slots);
        self.load(b, &last);
        self.end_block(b, Op::new("llvm.return").with_operands(&[self.digest]), &[]);
    }

    fn statement(&mut self, b: &mut Builder) {
        let slot = b.one_of(&self.slots);
        let other = b.one_of(&self.slots);
        match b.below(10) {
            0..3 if slot.is_writable => slot.store(b, self.digest),
            3 if slot.is_writable => slot.fill(b, self.digest),
            4 if slot.is_writable => slot.copy_from(b, &other),
            5 if slot.ty == other.ty => self.choose(b, slot, other),
            6 | 7 if self.depth < MAX_CALL_DEPTH => self.call(b),
            _ => self.load(b, &slot),
        }
    }

    /// Adds a loaded value to the digest. The digest is doubled first, so that the order of the loads matters.
    fn load(&mut self, b: &mut Builder, slot: &Slot) {
        let mut value = slot.load(b);
        if b.ty(value) != Type::I64 {
            value = b.unrun(Op::new("llvm.zext").with_operands(&[value]), Type::I64);
        }
        let doubled = b.unrun(Op::new("llvm.add").with_operands(&[self.digest; 2]), Type::I64);
        self.digest = b.unrun(Op::new("llvm.add").with_operands(&[doubled, value]), Type::I64);
    }

    fn any_condition(&self, b: &mut Builder) -> ValueId {
        let bound = b.between(-2..=9);
        let bound = number(b, &Type::I64, bound);
        let comparison = comparison(b, [self.digest, bound]);
        b.unrun(comparison, Type::I1)
    }

    /// Adds a slot that is one of two others.
    fn choose(&mut self, b: &mut Builder, first: Slot, second: Slot) {
        let operands = [self.any_condition(b), first.pointer, second.pointer];
        self.slots.push(Slot {
            pointer: b.unrun(Op::new("llvm.select").with_operands(&operands), Type::PTR),
            is_writable: first.is_writable && second.is_writable,
            origins: first.origins | second.origins,
            ty: first.ty,
        });
    }

    fn call(&mut self, b: &mut Builder) {
        let passed: Vec<Slot> = (0..=b.below(3)).map(|_| b.one_of(&self.slots)).collect();
        let mut parameters = Vec::new();
        for (position, slot) in passed.iter().enumerate() {
            let others = passed.iter().enumerate().filter(|&(index, _)| index != position);
            let other_origins = others.fold(0, |origins, (_, other)| origins | other.origins);
            parameters.push(parameter(b, slot, other_origins));
        }
        let name = define(b, parameters, self.depth + 1, self.limit);
        let operands: Vec<ValueId> = [self.digest].into_iter().chain(passed.iter().map(|slot| slot.pointer)).collect();
        self.digest = b.unrun(call_of(&name, &operands), Type::I64);
    }

    /// Ends the block. The next has arguments of these types.
    fn end_block(&mut self, b: &mut Builder, terminator: Op, next: &[Type]) {
        b.unrun_statement(terminator);
        let next = next.iter().map(|ty| b.module.new_value(ty.clone())).collect();
        let arguments = std::mem::replace(&mut self.arguments, next);
        self.blocks.push(Block { arguments, ops: std::mem::take(&mut b.scope_mut().ops) });
    }

    /// A block that may be skipped, or that runs a few times.
    fn branch(&mut self, b: &mut Builder) {
        let (body, after) = (self.blocks.len() + 1, self.blocks.len() + 2);
        let jump = |to, operands: &[ValueId]| Op { successors: vec![to], ..Op::new("llvm.br").with_operands(operands) };
        let either = |condition, to_body: &[ValueId], to_after: &[ValueId]| Op {
            successors: vec![body, after],
            ..Op::new("llvm.cond_br").with_segments(&[&[condition], to_body, to_after])
        };
        let is_loop = b.one_in(2);
        if is_loop {
            let trips = b.between(1..=3);
            let trips = number(b, &Type::I32, trips);
            self.end_block(b, jump(body, &[self.digest, trips]), &[Type::I64, Type::I32]);
        } else {
            let condition = self.any_condition(b);
            self.end_block(b, either(condition, &[self.digest], &[self.digest]), &[Type::I64]);
        }
        self.digest = self.arguments[0];
        let dominating = self.slots.len();
        for _ in 0..=b.below(2) {
            self.statement(b);
        }
        self.slots.truncate(dominating);
        let terminator = if is_loop {
            let left = self.arguments[1];
            let one = number(b, &Type::I32, 1);
            let fewer = b.unrun(Op::new("llvm.sub").with_operands(&[left, one]), Type::I32);
            let differ = Op::new("llvm.icmp").with_operands(&[left, one]).with("predicate", Attr::i64(NOT_EQUAL));
            either(b.unrun(differ, Type::I1), &[self.digest, fewer], &[self.digest])
        } else {
            jump(after, &[self.digest])
        };
        self.end_block(b, terminator, &[Type::I64]);
        self.digest = self.arguments[0];
    }
}
