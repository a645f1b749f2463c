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
const GRAPH_ONLY_OPS: [(&str, usize); 7] = [
    ("AvgPool2D", 3),
    ("Conv2D", 5),
    ("Conv3D", 5),
    ("DepthwiseConv2D", 5),
    ("MatMul", 4),
    ("ReduceSum", 1),
    ("TransposeConv2D", 5),
];

/// One op that is undefined for its operands, and the lines that define those.
#[derive(Clone, Copy)]
struct Seed<'a> {
    prelude: &'a str,
    line: &'a str,
}

/// The region that keeps an op from running. `affine.for` is not among them, since its hoisting does not consult the
/// op's traits, and so would say nothing about the op.
#[derive(Clone, Copy)]
enum Guard {
    Loop,
    Branch,
}

impl Guard {
    /// The pass that could move an op out of the region.
    fn pass(self) -> Pass {
        match self {
            Self::Loop => Pass::new(HOISTING, ""),
            Self::Branch => Pass::new("canonicalize", ""),
        }
    }

    /// A function with an empty region, which its argument can keep from running.
    fn text(self) -> String {
        let opening = match self {
            Self::Loop => "scf.for %i = %c0 to %never step %c1",
            Self::Branch => "%is = arith.cmpi eq, %never, %c1 : index\nscf.if %is",
        };
        format!(
            "func.func @sheltered(%never: index) {{\n%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index\n{opening} {{\n}}\nreturn\n}}"
        )
    }
}

/// The ops of the prelude that a seed's op depends on, and the op itself.
fn taken_apart(seed: &Module) -> Option<(Vec<Op>, Op)> {
    let [prelude @ .., op, _return] = &seed.body().first()?.blocks().next()?.ops[..] else { return None };
    let mut wanted: BTreeSet<ValueId> = op.free_values().into_iter().collect();
    let mut needed = Vec::new();
    for earlier in prelude.iter().rev() {
        if earlier.results.iter().any(|result| wanted.contains(result)) {
            wanted.extend(&earlier.operands);
            needed.insert(0, earlier.clone());
        }
    }
    Some((needed, op.clone()))
}

/// A program in which the guard keeps the op from running. With `shows_operands`, the operands are computed in the
/// op's own function. Otherwise they are arguments, whose values the compiler cannot see.
fn program(
    compiler: &mut dyn Compiler,
    Seed { prelude, line }: Seed,
    guard: Guard,
    shows_operands: bool,
) -> Result<Module, String> {
    let text = format!("func.func @main() {{\n{prelude}%result = {line}\nreturn\n}}\n{}", guard.text());
    let mut module = read(compiler, &text)?;
    if run_source(&module, &[], "main").is_ok_and(|run| !run.end.is_err_and(|stop| stop.is_undefined())) {
        return Err("the oracle does not find it undefined".into());
    }
    let (mut main_ops, mut op) = taken_apart(&module).ok_or("it is no op")?;
    let mut guarded = module.body()[1].clone();
    let never = module.new_value(Type::Index);
    let body = guarded.blocks_mut().next().ok_or("it has no body")?;
    let mut passed = Vec::new();
    if !shows_operands {
        for operand in &mut op.operands {
            passed.push(*operand);
            *operand = module.new_value(module.type_of(*operand).clone());
            body.arguments.push(*operand);
        }
    }
    let printable = op.results.first().filter(|&&result| module.type_of(result).width().is_some());
    let print = printable.map(|&result| Op::new("vector.print").with_operands(&[result]));
    let inner = body.ops.iter_mut().flat_map(|op| op.blocks_mut()).next().ok_or("it has no region")?;
    inner.ops.splice(0..0, [op].into_iter().chain(print));
    if shows_operands {
        body.ops.splice(0..0, std::mem::take(&mut main_ops));
    }
    let inputs = body.arguments.iter().map(|&argument| module.type_of(argument).clone()).collect();
    guarded.properties.set("function_type", Attr::Type(Type::function(inputs, Vec::new())));

    let zero = Op { results: vec![never], ..Op::new("arith.constant").with("value", Attr::int(0, Type::Index)) };
    let call = Op::new("func.call").with_operands(&[never]).with_operands(&passed);
    main_ops.extend([zero, call.with("callee", Attr::Symbol("sheltered".into())), Op::new("func.return")]);
    let main = module.body()[0].clone().with_regions(vec![Block { arguments: Vec::new(), ops: main_ops }.into()]);
    // Reading it again gives each op a line of its own.
    read(compiler, &module.with_body(vec![guarded, main]).to_string())
}

fn read(compiler: &mut dyn Compiler, text: &str) -> Result<Module, String> {
    let ir = compiler.parse(text.as_bytes(), "seed", Limits::default()).map_err(|failure| failure.to_string())?;
    ir.module().cloned().map_err(ToString::to_string)
}

/// A seed gives four cases: under each guard, one with its operands hidden and one with them shown.
impl CaseSource for Seed<'_> {
    fn case(&mut self, number: u64, compiler: &mut dyn Compiler) -> Option<Result<TestCase, NoCase>> {
        let guard = *[Guard::Loop, Guard::Branch].get(number as usize / 2)?;
        let shows_operands = number % 2 == 1;
        let program = program(compiler, *self, guard, shows_operands);
        Some(program.map(|program| TestCase::new(program, &[guard.pass()])).map_err(NoCase::Unsupported))
    }
}

impl Audit<'_> {
    /// With no `ops`, it takes all. `progress` is told of each op as it is begun, and of each new finding.
    pub fn speculation(
        &self,
        ops: &[String],
        progress: &(impl Fn(&str, Option<&Finding>) + Sync),
    ) -> Result<Audited, Error> {
        let started = cpu_time();
        let mut tools = Tools::new(self.toolchain)?;
        let store = Store::open(self.out)?;
        let recorded = Mutex::default();
        let mut audited = Audited::default();
        let (prelude, lines) = SEEDS.split_once("// -----\n").unwrap_or_default();
        let mut count = |op: &str, examined: Result<Vec<Reproducer>, String>, tools: &mut Tools| {
            audited.note(op, &examined);
            let Ok(cases) = examined else { return Ok(()) };
            audited.count(&cases);
            cases.into_iter().try_for_each(|case| self.record(tools, &store, &recorded, case, progress))
        };
        let is_wanted = |op: &str| ops.is_empty() || ops.iter().any(|own| own == op);
        for line in lines.lines() {
            let op = line.split([' ', '(']).next().unwrap_or_default();
            if is_wanted(op) {
                progress(op, None);
                count(op, examine(&mut tools, Seed { prelude, line }), &mut tools)?;
            }
        }
        for (name, operands) in GRAPH_ONLY_OPS {
            let op = format!("spirv.Tosa.{name}");
            if is_wanted(&op) {
                progress(&op, None);
                count(&op, self.examine_traits(&mut tools, &op, operands), &mut tools)?;
            }
        }
        if let Some(op) = ops.iter().find(|&op| !audited.ops.contains_key(op)) {
            return Err(Error::NeverUndefined(op.clone()));
        }
        audited.findings = recorded.into_inner().unwrap_or_else(PoisonError::into_inner).findings;
        audited.counters.cpu_seconds = (cpu_time() - started).as_secs_f64();
        Ok(audited)
    }

    /// Examines one of [`GRAPH_ONLY_OPS`]. It verifies only in a graph, which has no loops, so it is put in a loop with
    /// the verifier off. If it is hoisted from there, it is declared speculatable.
    fn examine_traits(&self, tools: &mut Tools, op: &str, operands: usize) -> Result<Vec<Reproducer>, String> {
        const TENSOR: &str = "!spirv.arm.tensor<1x1x1xi8>";
        let instance = format!(
            "%result = \"{op}\"({}) : ({}) -> {TENSOR}",
            vec!["%a"; operands].join(", "),
            vec![TENSOR; operands].join(", ")
        );
        let text = Guard::Loop
            .text()
            .replace("%never: index", &format!("%never: index, %a: {TENSOR}"))
            .replace("{\n}", &format!("{{\n{instance}\n}}"));
        // The dialect allows unknown ops, so the text verifies only if the toolchain lacks this one.
        if tools.read(text.as_bytes(), "seed").is_ok() {
            return Err("the toolchain lacks it".into());
        }
        let before = self.unverified(&text, &[])?;
        let after = self.unverified(&text, &[&format!("--{HOISTING}")])?;
        let module = plumb_ir::read(&before).map_err(|error| error.message)?;
        let is_hoisted = after.find(op).zip(after.find("scf.for")).is_some_and(|(own, start)| own < start);
        if !is_hoisted {
            return Ok(Vec::new());
        }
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
            ..Diagnosis::of_audit(op, ["speculation", op], &Pipeline(vec![Guard::Loop.pass()]), message)
        };
        Ok(vec![Reproducer::unconfirmed(tools, &module, fault)])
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

/// The first case in which a pass makes the op run, if any. One is enough, since the passes consult the same traits.
fn examine(tools: &mut Tools, mut seed: Seed) -> Result<Vec<Reproducer>, String> {
    let detours = &Detours::default();
    let options = Options { depth: Depth::Passes, ..Options::thorough(detours) };
    let mut doubt = None;
    for number in 0.. {
        let Some(case) = seed.case(number, &mut *tools.compiler) else { break };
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
