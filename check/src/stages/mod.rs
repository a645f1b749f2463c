//! The stages of a check, in order: run the source, run the passes, lower, search for further inputs, execute, and run the compiler under memcheck.

mod beyond;
mod compilation;
mod execution;
mod external;
mod host;
mod kernels;
mod lower;
mod memcheck;
mod native;
mod passes;
mod search;
mod source;

use crate::error::Error;
use crate::evidence::{Evidence, Observer, Reason, Testimony};
use crate::fault::Fault;
use crate::options::{Depth, Options, Pace, Search, Stage};
use crate::outcome::Outcome;
use crate::reference::{Judged, Reference};
use crate::tools::Tools;
use beyond::Sides;
use compilation::{Compilation, Halt};
use execution::Execution;
pub use lower::{default_route, run_natively};
use passes::{Noting, Stride};
use plumb_generator::TestCase;
use plumb_ir::Module;
use plumb_lowering::{Ir, Target, has_kernels};
use search::Found;
use source::Source;

/// Do these passes keep this program's meaning?
pub fn check(tools: &mut Tools, case: &TestCase, options: Options) -> Result<Outcome, Error> {
    let outcome = match tools.meaning.terms.runner.clone() {
        Some(runner) => external::run(tools, case, options, &runner),
        None => run_stages(tools, case, options),
    };
    // A stage that was cut short may have taken that for an answer.
    if plumb_sandbox::is_cancelled() { Err(Error::Interrupted) } else { outcome }
}

fn run_stages(tools: &mut Tools, case: &TestCase, options: Options) -> Result<Outcome, Error> {
    let Source { reference, ir, passes, left_out } = match source::run(tools, case, options)? {
        Ok(source) => source,
        Err(limit) if limit.is_a_limit() && options.goes_beyond_the_oracle => {
            return natively(tools, case, options, limit);
        }
        Err(reason) => return Ok(Outcome::unknown(reason)),
    };
    let asked = case.plan.optimizations.len().min(passes.len());
    let optimized = optimize(tools, &reference, options, case, Compilation::new(ir.clone(), passes))?;
    let mut outcome = Outcome {
        ran: optimized.passes_that_ran(),
        left_out,
        judged_optimizations: optimized.halt.is_none() && optimized.current.evidence.iter().any(compares_something),
        ..Outcome::default()
    };
    // A user's passes are what is under test. With none, and in a campaign, the lowering is too.
    let is_lowering_under_test = options.pace == Pace::EachStage || (asked == 0 && case.compiled.is_none());
    let after_optimizations = optimized.halt.is_none().then(|| optimized.current.clone());
    // IR from a stranger becomes native code only if the oracle has seen all that it does.
    let is_safe = case.compiled.is_none() || optimized.unjudged_since.is_none();
    let asked_depth = options.depth;
    let options = Options { depth: depth_after(&optimized, &reference, options.depth), ..options };
    let options = ending_before(Stage::Lowering, &optimized, &reference, options);
    let goes_on = optimized.halt.is_none() && options.depth > Depth::Passes && is_safe;
    let searches_now = asked > 0 || case.compiled.is_some();
    let mut found =
        if searches_now { search_further(tools, &reference, options, &optimized) } else { Found::default() };
    let mut compilation = optimized;
    let mut execution = Execution::default();
    if goes_on && found.inputs.is_empty() {
        compilation = run_lowering(tools, &reference, options, case, compilation, is_lowering_under_test)?;
        if !searches_now {
            found = search_further(tools, &reference, options, &compilation);
        }
    }
    if !found.inputs.is_empty() {
        let case = TestCase { inputs: [found.inputs, case.inputs.clone()].concat(), ..case.clone() };
        let outcome = run_stages(tools, &case, Options { search: Search::NONE, depth: asked_depth, ..options })?;
        return Ok(Outcome { searched: found.searched, ..outcome });
    }
    if compilation.halt.is_none() && is_safe {
        let options = ending_before(Stage::NativeCode, &compilation, &reference, options);
        execution = execute(tools, &reference, options, &compilation)?;
    }
    let memcheck = match case.compiled {
        None if options.uses_memcheck => {
            memcheck::compiler(tools, &reference, &ir, &compilation, execution.is_translated)?
        }
        _ => Execution::default(),
    };

    outcome.testimonies = compilation.testimonies();
    outcome.testimonies.extend(execution.testimonies.into_iter().chain(memcheck.testimonies));
    outcome.faults = compilation.faults.into_iter().chain(execution.faults).chain(memcheck.faults).collect();
    outcome.actual = compilation.current.observations;
    if let Some(judged) = after_optimizations.filter(|_| goes_on && !is_lowering_under_test) {
        set_own_lowering_aside(&mut outcome, &judged, options);
        if compilation.halt.is_some() {
            outcome.actual = judged.observations;
        }
    }
    if execution.observations.len() == reference.inputs.len() && outcome.faults.is_empty() {
        outcome.actual = execution.observations;
    }
    let outcome = Outcome {
        searched: found.searched,
        expected: reference.observations,
        effects: compilation.effects,
        forgiven: compilation.current.forgiven,
        ran_on: execution.ran_on,
        compiled: execution.compiled,
        has_run_the_host: execution.has_run_the_host,
        work: execution.work,
        ..outcome
    };
    tracing::debug!(verdict = %outcome.verdict(), "{}", outcome.message());
    Ok(outcome)
}

/// Runs the plan's optimizations, or takes what another compiler has made in their place.
fn optimize(
    tools: &mut Tools,
    reference: &Reference,
    options: Options,
    case: &TestCase,
    start: Compilation,
) -> Result<Compilation, Error> {
    let count = case.plan.optimizations.len().min(start.passes.len());
    match &case.compiled {
        Some(compiled) => passes::adopt(tools, reference, options, start, Ir::located(compiled)),
        None => passes::run(tools, reference, options, start, Stride::of_optimizations(count, case, options)),
    }
}

/// How far to go, now that the optimizations have run.
fn depth_after(optimized: &Compilation, reference: &Reference, depth: Depth) -> Depth {
    let is_unsettled =
        |evidence: &Evidence| evidence.reason().is_some_and(|why| !matches!(why, Reason::NothingDefinite));
    let is_llvm = |module: &Module| module.symbol(&reference.entry).is_some_and(|entry| entry.dialect() == "llvm");
    let have_lowered = || !is_llvm(&reference.program) && optimized.current.ir.module().is_ok_and(is_llvm);
    match depth {
        Depth::AsNeeded if optimized.current.evidence.iter().any(is_unsettled) || have_lowered() => Depth::Native,
        Depth::AsNeeded => Depth::Passes,
        other => other,
    }
}

/// The options with no further depth, if the oracle has settled the IR so far and they skip the stage for it. A
/// kernel is there for its lowering, and the few cases that run at -O2 are a sample already.
fn ending_before<'a>(stage: Stage, so_far: &Compilation, reference: &Reference, options: Options<'a>) -> Options<'a> {
    let Judged { ir, evidence, .. } = &so_far.current;
    let is_settled = so_far.halt.is_none() && !evidence.is_empty() && evidence.iter().all(compares_something);
    let may_end = is_settled && options.depth == Depth::Native && reference.platform.target == Target::Cpu;
    let ends = may_end && ir.module().is_ok_and(|module| (options.skips)(stage, module));
    Options { depth: if ends { Depth::Passes } else { options.depth }, ..options }
}

/// For a function that takes arguments, which the passes have changed, and which the oracle finds right so far.
fn search_further(tools: &Tools, reference: &Reference, options: Options, compiled: &Compilation) -> Found {
    let takes_arguments = reference.inputs.first().is_some_and(|input| !input.0.is_empty());
    let is_right = compiled.halt.is_none() && compiled.faults.is_empty() && compiled.unjudged_since.is_none();
    let is_unchanged = compiled.done > 0
        && compiled.passes[..compiled.done]
            .iter()
            .all(|pass| compiled.effects.passes.get(&pass.name) == Some(&Some(false)));
    // A search has one `vscale`, and would take that for all.
    let mut runs = reference.observations.iter().chain(&compiled.current.observations);
    if options.search == Search::NONE
        || runs.any(|run| run.details.vscale.is_some())
        || !takes_arguments
        || !is_right
        || is_unchanged
        || reference.platform.target != Target::Cpu
    {
        return Found::default();
    }
    search::run(tools.solver.as_ref(), reference, &compiled.current.ir, compiled.demands_after(0), options.search)
}

/// The stages for a source that is beyond a limit of the oracle's.
fn natively(tools: &mut Tools, case: &TestCase, options: Options, limit: Reason) -> Result<Outcome, Error> {
    let options = Options { depth: Depth::Compiler, ..options };
    let has_two_sides = case.compiled.is_some() || !case.plan.optimizations.is_empty();
    let Some(Source { reference, ir, passes, left_out }) =
        source::run(tools, case, options)?.ok().filter(|_| has_two_sides)
    else {
        return Ok(Outcome::unknown(limit));
    };
    let compiled = optimize(tools, &reference, options, case, Compilation::new(ir.clone(), passes))?;
    let outcome = match compiled.halt {
        None => beyond::compare(
            tools,
            &Sides { reference: &reference, source: &ir, compiled: &compiled },
            &case.inputs,
            limit,
        ),
        Some(_) => {
            Outcome { testimonies: compiled.testimonies(), faults: compiled.faults.clone(), ..Outcome::default() }
        }
    };
    Ok(Outcome { ran: compiled.passes_that_ran(), left_out, effects: compiled.effects, ..outcome })
}

fn compares_something(evidence: &Evidence) -> bool {
    matches!(evidence, Evidence::Holds { compared: 1.. })
}

/// Runs the rest of the plan. If that has no lowering, it gets the default one for the IR as it is now.
fn run_lowering(
    tools: &mut Tools,
    reference: &Reference,
    options: Options,
    case: &TestCase,
    mut compilation: Compilation,
    is_under_test: bool,
) -> Result<Compilation, Error> {
    if let Ok(module) = compilation.current.ir.module() {
        if case.plan.is_aimed {
            let route = default_route(&mut *tools.compiler, &reference.meaning.of_module(module), &reference.platform);
            if !route.is_empty() {
                compilation.passes.extend(reference.meaning.terms.reference.iter().cloned().chain(route));
            }
        }
        if options.pace == Pace::EachStage {
            compilation.effects.note_lowering(module, &compilation.passes[compilation.done..]);
        }
    }
    let stride = Stride {
        count: compilation.passes.len() - compilation.done,
        is_joint: options.pace == Pace::EachStage || !is_under_test,
        noting: Noting::Nothing,
    };
    passes::run(tools, reference, options, compilation, stride)
}

/// The second witness, as far as the depth asks for one.
fn execute(
    tools: &mut Tools,
    reference: &Reference,
    options: Options,
    lowered: &Compilation,
) -> Result<Execution, Error> {
    let launches = || lowered.current.ir.module().is_ok_and(has_kernels);
    match options.depth {
        Depth::Compiler => native::translate_only(tools, reference, lowered),
        Depth::Passes => Ok(Execution::default()),
        _ if reference.platform.target != Target::Cpu && launches() => kernels::run(tools, reference, options, lowered),
        _ => native::run(tools, reference, options, lowered),
    }
}

/// Where the lowering is only our way to native code, its failures are nothing against the passes before it.
///
/// `judged` is the IR after those passes. The oracle's word on that stands, and what the lowering has refused or got
/// wrong only explains why there is no second witness.
fn set_own_lowering_aside(outcome: &mut Outcome, judged: &Judged, options: Options) {
    let not_executed = |why| Testimony::unknown(Observer::Native, Reason::NotExecuted(why));
    for testimony in &mut outcome.testimonies {
        if let Some(refusal @ Reason::Declined { .. }) = testimony.evidence.reason() {
            *testimony = not_executed(refusal.to_string());
        }
    }
    let asked = outcome.ran.len();
    let settles_a_doubt = |fault: &Fault| {
        fault.doubt.is_some() && judged.evidence.get(fault.input).is_some_and(|own| own.reason().is_some())
    };
    let is_ours =
        |fault: &mut Fault| !options.reports_own_lowering && fault.position >= asked && !settles_a_doubt(fault);
    let ours: Vec<Fault> = outcome.faults.extract_if(.., is_ours).collect();
    if let Some(fault) = ours.first() {
        outcome.testimonies.retain(|testimony| testimony.observer == Observer::Compiler);
        let step = fault.step.name().unwrap_or("native code");
        outcome.testimonies.push(not_executed(format!("{step} has a fault of its own here")));
    }
    outcome.testimonies.splice(0..0, compilation::oracle_testimonies(judged));
}

impl Compilation {
    /// What it says of all the passes that were to run.
    fn testimonies(&self) -> Vec<Testimony> {
        match &self.halt {
            None => compilation::oracle_testimonies(&self.current).collect(),
            Some(Halt::Declined(reason)) => vec![Testimony::unknown(Observer::Compiler, reason.clone())],
            Some(Halt::Fault) => Vec::new(),
        }
    }
}
