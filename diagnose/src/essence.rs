//! The part of a reduced program that a maintainer needs to see: a function of arguments, with no `main`.

use crate::blame::Effort;
use crate::diagnosis::Diagnosis;
use crate::examine::examine;
use crate::probes::first_values;
use crate::reduce::is_constant;
use crate::reduce::surgery::{fresh_copy, rename_uses, sweep};
use crate::triage::Reproducer;
use plumb_check::{Detours, Options, Tools, Verdict};
use plumb_generator::TestCase;
use plumb_generator::caller::ENTRY;
use plumb_ir::{Attr, Block, Module, Op, Type, ValueId};
use plumb_lowering::{Pass, readable_syntax};
use std::collections::HashMap;

/// What the body of `main` is called once it is a function of its own.
const OUTLINED: &str = "example";

/// So many of its constants and buffers are tried as arguments.
const MOST_ARGUMENTS: usize = 8;

pub struct Essence {
    pub pass: Pass,
    pub before: String,
    /// What the pass makes of just that, if it verifies.
    pub after: Option<String>,
    /// Such as `@f(1, -2)`.
    pub call: Option<String>,
}

/// A fault, and the one pass that has it.
struct Witness<'a> {
    tools: &'a mut Tools,
    fault: &'a Diagnosis,
    pass: &'a Pass,
}

impl Essence {
    /// `None` unless one pass has the fault.
    pub fn of(tools: &mut Tools, reproducer: &Reproducer) -> Option<Self> {
        let fault = &reproducer.diagnosis;
        let pass = fault.faulty_pass()?;
        let whole = fault.before.as_ref()?.module().ok()?;
        let mut witness = Witness { tools, fault, pass };
        let may_try = reproducer.reduction.is_some() && fault.verdict.is_silent();
        let outlined = may_try.then(|| witness.outlined(whole)).flatten();
        let whole = outlined.as_ref().unwrap_or(whole);
        let part = may_try.then(|| witness.without_main(whole)).flatten();
        let shown = part.as_ref().unwrap_or(whole);
        let after = (!fault.verdict.is_death()).then(|| tools.compile(shown, pass)).flatten();
        let mut text_of = |module: &Module| readable_syntax(&mut *tools.compiler, &module.to_string());
        Some(Self {
            pass: pass.clone(),
            before: text_of(shown),
            // The schedule is the same on both sides.
            after: after
                .map(|after| text_of(&without(&after, |op| op.attr("transform.with_named_sequence").is_some()))),
            call: part.and_then(|_| only_call(whole)),
        })
    }
}

impl Witness<'_> {
    fn is_shown_by(&mut self, module: &Module) -> bool {
        let detours = &Detours::default();
        let options = Options { depth: self.fault.depth(), uses_memcheck: false, ..Options::of_a_candidate(detours) };
        let case = TestCase::new(module.clone(), std::slice::from_ref(self.pass));
        let diagnoses = examine(self.tools, &case, options, Effort::Pass).unwrap_or_default().diagnoses;
        diagnoses.first().is_some_and(|own| self.fault.resembles(own) && own.actual == self.fault.actual)
    }

    /// For a program that is all `main`: the same with its work in a function of as many arguments as the fault allows.
    fn outlined(&mut self, whole: &Module) -> Option<Module> {
        let mut functions = whole.body().iter().filter(|op| op.defines_function());
        let main = functions.next().filter(|_| functions.next().is_none() && !plumb_lowering::has_kernels(whole))?;
        let [body] = &main.regions[0].blocks[..] else { return None };
        let mut shows =
            |left: &[ValueId], returns_prints| self.is_shown_by(&outline(whole, body, left, returns_prints));
        let returns_prints = [true, false].into_iter().find(|&own| shows(&[], own))?;
        // The values that are left to `main`. An index reads better as a constant.
        let mut left = Vec::new();
        let is_input = |op: &&Op| match op.results[..] {
            [result] if is_constant(op) => *whole.type_of(result) != Type::Index,
            [result] => op.dialect() == "memref" && matches!(whole.type_of(result), Type::MemRef(_)),
            _ => false,
        };
        for op in body.ops.iter().filter(is_input).take(MOST_ARGUMENTS) {
            left.push(op.results[0]);
            if !shows(&left, returns_prints) {
                left.pop();
            }
        }
        Some(outline(whole, body, &left, returns_prints))
    }

    /// The rest of the program, if that is where the fault is, and if the pass does the same to it without its caller.
    fn without_main(&mut self, whole: &Module) -> Option<Module> {
        let is_main = |op: &Op| op.symbol_name() == Some(ENTRY);
        let mut part = without(whole, is_main);
        let has_the_op = |op: &Op| self.fault.op.as_deref().is_none_or(|name| *op.name == *name);
        if !part.has(Op::defines_function) || !part.has(has_the_op) || self.fault.verdict == Verdict::Leak {
            return None;
        }
        let functions = |module: &Module| {
            let mut names = Vec::new();
            for function in module.body().iter().filter(|op| !is_main(op) && !op.regions.is_empty()) {
                // A conversion declares what `main` calls.
                if function.blocks().next().is_some() && !function.name.contains("global") {
                    function.walk(&mut |op| names.push(op.name.clone()));
                }
            }
            names
        };
        let named: Vec<_> = part.body().iter().flat_map(Op::symbols_named).collect();
        part.body_mut()
            .retain(|op| &*op.name != "memref.global" || named.iter().any(|name| Some(&**name) == op.symbol_name()));
        let [with, alone] = [whole, &part].map(|module| self.tools.compile(module, self.pass));
        (functions(&with?) == functions(&alone?)).then_some(part)
    }
}

fn without(module: &Module, is_unwanted: impl Fn(&Op) -> bool) -> Module {
    module.with_body(module.body().iter().filter(|op| !is_unwanted(op)).cloned().collect())
}

/// `body` is that of `main`, which is `left` to make some values, to call the rest, and perhaps to print its results.
fn outline(whole: &Module, body: &Block, left: &[ValueId], returns_prints: bool) -> Module {
    let mut module = whole.clone();
    let mut inner = body.ops[..body.ops.len() - 1].to_vec();
    let mut outer: Vec<Op> =
        inner.extract_if(.., |op| op.results.first().is_some_and(|result| left.contains(result))).collect();
    // Both sides may need an index.
    let mut names = HashMap::new();
    let constants: Vec<Op> = inner.iter().filter(|op| is_constant(op)).cloned().collect();
    let constants = fresh_copy(&mut module, &constants, &mut names);
    rename_uses(&mut outer, &names);
    outer.splice(0..0, constants);
    let mut prints: Vec<Op> = inner.extract_if(.., |op| returns_prints && &*op.name == "vector.print").collect();
    let returned: Vec<ValueId> = prints.iter().flat_map(|print| print.operands.clone()).collect();
    inner.push(Op::new("func.return").with_operands(&returned));
    let is_used = |value: &&ValueId| inner.iter().any(|op| op.free_values().contains(value));
    let arguments = &left.iter().filter(is_used).copied().collect::<Vec<_>>();

    let types = |values: &[ValueId]| values.iter().map(|&value| whole.type_of(value).clone()).collect::<Vec<_>>();
    let mut copies = |values: &[ValueId]| types(values).into_iter().map(|ty| module.new_value(ty)).collect::<Vec<_>>();
    let parameters = copies(arguments);
    let results = copies(&returned);
    let renaming = |old: &[ValueId], new: &[ValueId]| HashMap::from_iter(old.iter().copied().zip(new.iter().copied()));
    rename_uses(&mut inner, &renaming(arguments, &parameters));
    rename_uses(&mut prints, &renaming(&returned, &results));
    let call = Op::new("func.call").with_operands(arguments).with("callee", Attr::Symbol(OUTLINED.into()));
    outer.extend([Op { results, ..call }].into_iter().chain(prints).chain([Op::new("func.return")]));

    let function = |name: &str, ty: Type, block: Block| {
        let op = Op::new("func.func").with("sym_name", Attr::string(name)).with("function_type", Attr::Type(ty));
        op.with_regions(vec![block.into()])
    };
    let signature = Type::function(types(arguments), types(&returned));
    let both = [
        function(OUTLINED, signature, Block { arguments: parameters, ops: inner }),
        function(ENTRY, Type::function(Vec::new(), Vec::new()), Block { arguments: Vec::new(), ops: outer }),
    ];
    let place = module.body().iter().position(|op| op.symbol_name() == Some(ENTRY)).unwrap_or(0);
    module.body_mut().splice(place..=place, both);
    sweep(&mut module, whole);
    module
}

/// The one call that `main` makes, with the values of its arguments.
fn only_call(whole: &Module) -> Option<String> {
    let mut calls = Vec::new();
    whole.symbol(ENTRY)?.walk(&mut |op| calls.extend(op.attr("callee").and_then(Attr::as_str).map(|name| (name, op))));
    let [(name, call)] = calls[..] else { return None };
    let values = first_values(whole, ENTRY);
    let arguments = call.operands.iter().map(|operand| Some(values.get(operand)?.to_string()));
    let arguments = arguments.collect::<Option<Vec<_>>>()?.join(", ");
    Some(format!("@{name}({arguments})"))
        .filter(|call| !arguments.is_empty() && call.len() <= 200 && !call.contains("poison"))
}
