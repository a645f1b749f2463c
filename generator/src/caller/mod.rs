//! Test cases of somebody else's functions.
//!
//! An *open* case has the function as it is, with inputs that are made for it. A *closed* one has a `main` that makes
//! some of those inputs, calls the function, and prints its results and its buffers. That is what the stock tools can
//! run, and what a pass needs if it changes how the function is called.

mod boundaries;
mod further;
mod inputs;
mod isolate;
mod search;
mod writer;

pub use crate::case::ENTRY;
use crate::{CaseSource, NoCase, TestCase};
pub use further::{every_input, further_inputs};
pub use isolate::with_entry;
use plumb_ir::{Attr, Block, Module, Op, Type};
use plumb_lowering::{Compiler, Meaning, Pass};
use plumb_oracle::{Datum, Input, Options, signature};
pub use search::Effort;
use std::ops::Range;
use writer::Writer;

/// The calls of a closed case have about this many ops at most, which take a tenth of a second to check.
const MOST_OPS: usize = 1_200;

/// Some functions of a module, each as a case.
pub struct Functions<'a> {
    /// It must verify.
    pub module: &'a Module,
    pub functions: &'a [&'a Op],
    pub passes: &'a [Pass],
    /// What another compiler has made of the module.
    pub compiled: Option<&'a Module>,
    pub meaning: &'a Meaning,
    pub inputs: Inputs<'a>,
}

/// Where the inputs of a function come from.
#[derive(Clone, Copy)]
pub enum Inputs<'a> {
    Searched(Effort),
    /// It fits the function's parameters.
    Given(&'a Input),
}

impl CaseSource for Functions<'_> {
    fn case(&mut self, number: u64, _: &mut dyn Compiler) -> Option<Result<TestCase, NoCase>> {
        let function = self.functions.get(number as usize)?;
        let name = function.symbol_name().unwrap_or_default();
        let signature = signature(self.module, function);
        // One that takes nothing is a program by itself, unless there are results that a `main` could print.
        let is_program = signature.inputs.is_empty()
            && (signature.results.is_empty() || !signature.results.iter().all(inputs::is_plain));
        if is_program {
            let whole = TestCase::new(self.module.clone(), self.passes);
            return Some(Ok(TestCase { entry: name.into(), compiled: self.compiled.cloned(), ..whole }));
        }
        let case = open(self.module, function, self.passes, self.meaning, self.inputs);
        Some(case.map(|case| match self.compiled {
            Some(compiled) => TestCase { compiled: Some(isolate::isolated(compiled, name)), ..case },
            None => with_public_entry(case),
        }))
    }
}

/// A function with a body, with what it needs of its module, and with inputs on which it is defined.
pub(crate) fn open(
    module: &Module,
    function: &Op,
    passes: &[Pass],
    meaning: &Meaning,
    inputs: Inputs,
) -> Result<TestCase, NoCase> {
    let name = function.symbol_name().unwrap_or_default();
    let parameters = parameters(module, function)?;
    let (program, entry) = apart(module, name);
    let inputs = match inputs {
        Inputs::Given(input) => vec![input.clone()],
        Inputs::Searched(effort) => search::defined_inputs(&meaning.of_module(&program), &entry, &parameters, effort)
            .map_err(|run| NoCase::NoInput { function: name.into(), run })?,
    };
    Ok(TestCase { entry, inputs, ..TestCase::new(program, passes) })
}

/// The types of a function's arguments, if we can make those and show its results.
fn parameters(module: &Module, function: &Op) -> Result<Vec<Type>, NoCase> {
    let signature = signature(module, function);
    let unprintable = signature.results.iter().find(|ty| !inputs::is_plain(ty));
    if let Some(ty) = signature.inputs.iter().find(|ty| !inputs::can_make(ty)).or(unprintable) {
        let name = function.symbol_name().unwrap_or_default();
        return Err(NoCase::Unsupported(format!("cannot call @{name}, which takes or returns {ty}")));
    }
    Ok(signature.inputs)
}

/// Inputs on which a function is defined. There are none if it cannot be called, or if none is found.
pub(crate) fn inputs_for(module: &Module, function: &str, meaning: &Meaning, effort: Effort) -> Vec<Input> {
    let Some(Ok(parameters)) = module.symbol(function).map(|function| parameters(module, function)) else {
        return Vec::new();
    };
    search::defined_inputs(&meaning.of_module(module), function, &parameters, effort).unwrap_or_default()
}

/// Keeps a pass from taking a function that nothing calls to be dead.
pub(crate) fn make_public(module: &mut Module, function: &str) {
    if let Some(op) = module.body_mut().iter_mut().find(|op| op.symbol_name() == Some(function) && is_private(op)) {
        op.properties.remove("sym_visibility");
        op.attributes.remove("sym_visibility");
        op.properties.remove("linkage");
    }
}

fn is_private(function: &Op) -> bool {
    let is_local = |linkage| matches!(linkage, "private" | "internal");
    function.attr("sym_visibility").and_then(Attr::as_str).is_some_and(|visibility| visibility != "public")
        || function.keyword("linkage").is_some_and(is_local)
}

/// A pass may do what it likes with a private function that nothing calls, so one gets an [`ENTRY`] that forwards to it.
fn with_public_entry(mut case: TestCase) -> TestCase {
    let Some(function) = case.program.symbol(&case.entry).filter(|function| is_private(function)).cloned() else {
        return case;
    };
    let signature = signature(&case.program, &function);
    let mut values = |types: &[_]| types.iter().cloned().map(|ty| case.program.new_value(ty)).collect::<Vec<_>>();
    let arguments = values(&signature.inputs);
    let results = values(&signature.results);
    let exit = Op::new(format!("{}.return", function.dialect())).with_operands(&results);
    let call = Op { results, ..writer::call_of(&function, &arguments) };
    let mut entry = Op::new(function.name.clone()).with("sym_name", Attr::string(ENTRY));
    entry.properties.set("function_type", function.attr("function_type").cloned().unwrap_or(Attr::Unit));
    case.program.body_mut().push(entry.with_regions(vec![Block { arguments, ops: vec![call, exit] }.into()]));
    TestCase { entry: ENTRY.into(), ..case }
}

/// Whether the case's entry takes or returns something, so that it has to be [`closed`] to be a program.
pub fn is_open(case: &TestCase) -> bool {
    case.program.symbol(&case.entry).map(|entry| signature(&case.program, entry)).is_some_and(|signature| {
        let has_plain_results = !signature.results.is_empty() && signature.results.iter().all(inputs::is_plain);
        !signature.inputs.is_empty() || has_plain_results
    })
}

/// An open case with the first of these inputs written into it, and how many of them it has room for.
pub fn closed(case: &TestCase, inputs: Range<usize>, meaning: &Meaning) -> Result<(TestCase, usize), String> {
    let mut program = case.program.clone();
    // A function of the user's that was called `main` has been renamed, so this can only be our forwarding entry.
    let forwarder = program.body_mut().pop_if(|last| last.symbol_name() == Some(ENTRY));
    let forwarded_to = forwarder.and_then(|entry| entry.symbols_named().pop());
    let callee = forwarded_to.map_or(case.entry.clone(), |name| name.to_string());
    let declared = signature(&program, program.symbol(&callee).ok_or("the function is gone")?);
    let mut source = Writer::new(program.clone(), &callee, &declared)?;
    let mut compiled = case.compiled.clone().map(|compiled| Writer::new(compiled, &callee, &declared)).transpose()?;
    let meant = meaning.of_module(&program);
    let mut count = 0;
    for input in &case.inputs[inputs] {
        let seen = what_is_left(&meant, &callee, input);
        for writer in [&mut source].into_iter().chain(&mut compiled) {
            for (value, seen) in writer.call(&input.0)?.into_iter().zip(&seen) {
                if let Some(seen) = seen {
                    writer.print(value, seen);
                }
            }
        }
        count += 1;
        if source.op_count() > MOST_OPS {
            break;
        }
    }
    let closed =
        TestCase { plan: case.plan.clone(), platform: case.platform.clone(), ..TestCase::new(source.finish(), &[]) };
    Ok((TestCase { compiled: compiled.map(Writer::finish), ..closed }, count))
}

/// What each result and each buffer holds after a call, if it can be read.
fn what_is_left(module: &Module, function: &str, input: &Input) -> Vec<Option<Datum>> {
    let run = plumb_oracle::call(module, function, input, Options::default()).unwrap_or_default();
    let results = run.end.into_iter().flatten().map(Some);
    results.chain(run.buffers.into_iter().map(|buffer| buffer.contents)).collect()
}

/// The functions of a module that nothing in it calls, or that something outside it may.
pub fn roots(module: &Module) -> Vec<&Op> {
    let named: std::collections::HashSet<_> = module.body().iter().flat_map(Op::symbols_named).collect();
    let is_root =
        |function: &&Op| !is_private(function) || !function.symbol_name().is_some_and(|name| named.contains(name));
    module.body().iter().filter(|op| isolate::is_function(op) && op.defines_function()).filter(is_root).collect()
}

/// A module with only the function and what it needs, and the name that the function has in it.
pub(crate) fn apart(module: &Module, function: &str) -> (Module, String) {
    (isolate::isolated(module, function), isolate::new_name(module, function))
}
