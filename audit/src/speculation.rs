//! `audit speculation`: whether a pass moves an op that can be undefined out of a loop or a branch that does not run.

use crate::{Audit, Audited, Error};
use plumb_check::{Depth, Detours, Options, Tools, Verdict, run_source};
use plumb_diagnose::{Diagnosis, Effort, Reproducer};
use plumb_generator::{CaseSource, NoCase, TestCase};
use plumb_ir::{Attr, Block, Module, Op, Type, ValueId};
use plumb_lowering::{Compiler, Ir, Pass, Pipeline};
use plumb_reports::{Finding, Store};
use plumb_sandbox::{Limits, cpu_time, run_tool};
use std::collections::BTreeSet;
use std::process::Command;
use std::sync::{Mutex, PoisonError};

const SEEDS: &str = include_str!("../../corpus/audit/undefined.mlir");

const HOISTING: &str = "loop-invariant-code-motion";

/// The SPIR-V TOSA ops that an overflowing accumulator makes undefined, with their numbers of operands.
const IN_GRAPHS_ALONE: [(&str, usize); 7] = [
    ("AvgPool2D", 3),
    ("Conv2D", 5),
    ("Conv3D", 5),
    ("DepthwiseConv2D", 5),
    ("MatMul", 4),
    ("ReduceSum", 1),
    ("TransposeConv2D", 5),
];

/// What an op stands in, with the pass that could take it out of there. The hoisting of `affine` asks no op whether it
/// may, so it would say nothing about the op.
#[derive(Clone, Copy)]
enum Shelter {
    Loop,
    Branch,
}

impl Shelter {
    fn pass(self) -> Pass {
        Pass::new([HOISTING, "canonicalize"][self as usize], "")
    }

    /// A function with an empty region, which its argument can keep from running.
    fn text(self) -> String {
        let opening = ["scf.for %i = %c0 to %never step %c1", "%is = arith.cmpi eq, %never, %c1 : index\nscf.if %is"];
        format!(
            "func.func @sheltered(%never: index) {{\n%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index\n{} {{\n}}\nreturn\n}}",
            opening[self as usize]
        )
    }
}

/// The op of a seed, with its regions, and the ops before it that it needs.
fn taken_apart(seed: &Module) -> Option<(Vec<Op>, Op)> {
    let mut ops = seed.body().first()?.blocks().next()?.ops.clone();
    let op = ops.drain(ops.len().checked_sub(2)?..).next()?;
    let (mut wanted, mut needed): (BTreeSet<ValueId>, Vec<Op>) = (op.free_values().into_iter().collect(), Vec::new());
    for earlier in ops.into_iter().rev() {
        if earlier.results.iter().any(|result| wanted.contains(result)) {
            wanted.extend(&earlier.operands);
            needed.insert(0, earlier);
        }
    }
    Some((needed, op))
}

/// A program in which the op does not run. Its operands are arguments, unless the compiler is to see them.
fn program(
    compiler: &mut dyn Compiler,
    [prelude, line]: [&str; 2],
    shelter: Shelter,
    shows_operands: bool,
) -> Result<Module, String> {
    let text = format!("func.func @main() {{\n{prelude}%result = {line}\nreturn\n}}\n{}", shelter.text());
    let mut module = read(compiler, &text)?;
    if run_source(&module, &[], "main").is_ok_and(|run| !run.end.is_err_and(|stop| stop.is_undefined())) {
        return Err("the oracle does not find it undefined".into());
    }
    let ((mut needed, mut op), mut passed) = (taken_apart(&module).ok_or("it is no op")?, Vec::new());
    let (mut sheltered, never) = (module.body()[1].clone(), module.new_value(Type::Index));
    let body = sheltered.blocks_mut().next().ok_or("it has no body")?;
    for operand in op.operands.iter_mut().filter(|_| !shows_operands) {
        passed.push(*operand);
        *operand = module.new_value(module.type_of(*operand).clone());
        body.arguments.push(*operand);
    }
    let shown = op.results.first().filter(|&&result| module.type_of(result).width().is_some());
    let print = shown.map(|&result| Op::new("vector.print").with_operands(&[result]));
    let inner = body.ops.iter_mut().flat_map(|op| op.blocks_mut()).next().ok_or("it has no region")?;
    inner.ops.splice(0..0, [op].into_iter().chain(print));
    body.ops.splice(0..0, needed.extract_if(.., |_| shows_operands));
    let inputs = body.arguments.iter().map(|&argument| module.type_of(argument).clone()).collect();
    sheltered.properties.set("function_type", Attr::Type(Type::function(inputs, Vec::new())));
    needed.push(Op { results: vec![never], ..Op::new("arith.constant").with("value", Attr::int(0, Type::Index)) });
    needed.push(
        Op::new("func.call")
            .with_operands(&[never])
            .with_operands(&passed)
            .with("callee", Attr::Symbol("sheltered".into())),
    );
    needed.push(Op::new("func.return"));
    let main = module.body()[0].clone().with_regions(vec![Block { arguments: Vec::new(), ops: needed }.into()]);
    // Reading it again gives each op a line of its own.
    read(compiler, &module.with_body(vec![sheltered, main]).to_string())
}

fn read(compiler: &mut dyn Compiler, text: &str) -> Result<Module, String> {
    let ir = compiler.parse(text.as_bytes(), "seed", Limits::default()).map_err(|failure| failure.to_string())?;
    ir.module().cloned().map_err(ToString::to_string)
}

/// One seed in each shelter, with its operands hidden and shown.
struct Sheltered<'a>([&'a str; 2]);

impl CaseSource for Sheltered<'_> {
    fn case(&mut self, number: u64, compiler: &mut dyn Compiler) -> Option<Result<TestCase, NoCase>> {
        let shelter = *[Shelter::Loop, Shelter::Branch].get(number as usize / 2)?;
        let program = program(compiler, self.0, shelter, number % 2 == 1);
        Some(program.map(|program| TestCase::new(program, &[shelter.pass()])).map_err(NoCase::Unsupported))
    }
}

impl Audit<'_> {
    /// With no `ops`, it takes all. `progress` is told of each op as it is begun, and of each new finding.
    pub fn speculation(
        &self,
        ops: &[String],
        progress: &(impl Fn(&str, Option<&Finding>) + Sync),
    ) -> Result<Audited, Error> {
        let (started, mut tools) = (cpu_time(), Tools::new(self.toolchain)?);
        let (store, shared, mut audited) = (Store::open(self.out)?, Mutex::default(), Audited::default());
        let (prelude, lines) = SEEDS.split_once("// -----\n").unwrap_or_default();
        let mut count = |op: &str, examined: Result<Vec<Reproducer>, String>, tools: &mut Tools| {
            audited.note(op, &examined);
            let Ok(cases) = examined else { return Ok(()) };
            audited.count(&cases);
            cases.into_iter().try_for_each(|case| self.record(tools, &store, &shared, case, progress))
        };
        let is_wanted = |op: &str| ops.is_empty() || ops.iter().any(|own| own == op);
        for (op, line) in
            lines.lines().filter_map(|line| Some((line.split([' ', '(']).next().filter(|op| is_wanted(op))?, line)))
        {
            progress(op, None);
            count(op, examine(&mut tools, [prelude, line]), &mut tools)?;
        }
        for (op, operands) in IN_GRAPHS_ALONE
            .map(|(name, count)| (format!("spirv.Tosa.{name}"), count))
            .into_iter()
            .filter(|row| is_wanted(&row.0))
        {
            progress(&op, None);
            count(&op, self.examine_traits(&mut tools, &op, operands), &mut tools)?;
        }
        if let Some(op) = ops.iter().find(|&op| !audited.ops.contains_key(op)) {
            return Err(Error::NeverUndefined(op.clone()));
        }
        audited.findings = shared.into_inner().unwrap_or_else(PoisonError::into_inner).findings;
        audited.counters.cpu_seconds = (cpu_time() - started).as_secs_f64();
        Ok(audited)
    }

    /// Such an op verifies only in a graph, which has no loops. With the verifier off, hoisting shows its traits.
    fn examine_traits(&self, tools: &mut Tools, op: &str, operands: usize) -> Result<Vec<Reproducer>, String> {
        const TENSOR: &str = "!spirv.arm.tensor<1x1x1xi8>";
        let instance = format!(
            "%result = \"{op}\"({}) : ({}) -> {TENSOR}",
            vec!["%a"; operands].join(", "),
            vec![TENSOR; operands].join(", ")
        );
        let text = Shelter::Loop
            .text()
            .replace("%never: index", &format!("%never: index, %a: {TENSOR}"))
            .replace("{\n}", &format!("{{\n{instance}\n}}"));
        // The dialect lets any op through that it does not know.
        if tools.read(text.as_bytes(), "seed").is_ok() {
            return Err("the toolchain lacks it".into());
        }
        let (before, after) = (self.unverified(&text, &[])?, self.unverified(&text, &[&format!("--{HOISTING}")])?);
        let module = plumb_ir::read(&before).map_err(|error| error.message)?;
        let is_hoisted = after.find(op).zip(after.find("scf.for")).is_some_and(|(own, start)| own < start);
        let message = format!(
            "`{op}` is undefined if its accumulator overflows, and is declared speculatable. This is about the op's declared \
             traits only: no valid program can show it, and with the verifier off `{HOISTING}` takes it out of a loop"
        );
        let fault = Diagnosis {
            verdict: Verdict::NewUb,
            pass: Some(HOISTING.into()),
            position: 0,
            before: Some(Ir::new(before, "before")),
            after: Some(Ir::new(after, "after")),
            ..Diagnosis::of_audit(op, ["speculation", op], &Pipeline(vec![Shelter::Loop.pass()]), message)
        };
        Ok(Vec::from_iter(is_hoisted.then(|| Reproducer::unconfirmed(tools, &module, fault))))
    }

    /// What the toolchain's `*-opt` makes of a few lines that need not verify.
    fn unverified(&self, text: &str, flags: &[&str]) -> Result<String, String> {
        let mut command = Command::new(self.toolchain.opt().ok_or("there is no `*-opt` to run without the verifier")?);
        command
            .args(["--mlir-very-unsafe-disable-verifier-on-parsing", "--verify-each=0", "--mlir-print-op-generic"])
            .args(flags);
        let done = run_tool(&mut command, text.as_bytes(), Limits::default(), self.toolchain.writes());
        let done = done.map_err(|error| error.to_string())?;
        match done.end {
            Ok(true) => Ok(done.stdout),
            _ => Err(done.stderr.lines().next().unwrap_or("the tool fails").into()),
        }
    }
}

/// The first way in which a pass makes the op run, if there is one. All go by the same traits of the op.
fn examine(tools: &mut Tools, seed: [&str; 2]) -> Result<Vec<Reproducer>, String> {
    let mut source = Sheltered(seed);
    let detours = &Detours::default();
    let options = Options { depth: Depth::Passes, ..Options::thorough(detours) };
    let mut doubt = None;
    for number in 0.. {
        let Some(case) = source.case(number, &mut *tools.compiler) else { break };
        let case = case.map_err(|why| why.to_string())?;
        if tools.validate(&case.plan.optimizations).is_err() {
            continue;
        }
        let examination =
            plumb_diagnose::examine(tools, &case, options, Effort::Culprit).map_err(|error| error.to_string())?;
        if examination.outcome.judgement().reason.is_some() {
            doubt = Some(examination.message());
        }
        if let Some(fault) = examination.diagnoses.into_iter().find(|fault| fault.verdict == Verdict::NewUb) {
            return Ok(vec![Reproducer::unconfirmed(tools, &case.program, fault)]);
        }
    }
    doubt.map_or(Ok(Vec::new()), Err)
}
