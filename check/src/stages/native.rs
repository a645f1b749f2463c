//! Native code as the second witness.

use super::compilation::Compilation;
use super::execution::Execution;
use super::{lower, memcheck};
use crate::error::Error;
use crate::evidence::{Evidence, Observer, Reason, Symptom, Testimony, Witness};
use crate::executor::NotRun;
use crate::fault::{CODE_GENERATION, Fault, Step, TRANSLATION};
use crate::observation::Observation;
use crate::options::{Depth, Options};
use crate::reference::Reference;
use crate::refine::refine;
use crate::tools::Tools;
use plumb_execute::{LlvmProgram, OptLevel};
use plumb_ir::{Attr, Module, Op};
use plumb_lowering::{Failure, Ir, Offer, Target};
use plumb_oracle::{Input, Launch, VSCALES, modelled_ops};

/// Native code runs on this many inputs that the oracle has settled already, and on all that it has not.
const MOST_SETTLED_INPUTS: usize = 64;

/// This machine may have no scalable vectors, so native code gets vectors of the length that this gives them.
const VSCALE: u32 = VSCALES[1];

fn fixed_length(lowered: Ir) -> Ir {
    let reads_vscale = |op: &Op| &*op.name == "llvm.intr.vscale";
    let Some(module) = lowered.module().ok().filter(|own| own.has_scalable_vectors() || own.has(reads_vscale)) else {
        return lowered;
    };
    let mut fixed = module.at_vscale(VSCALE).into_owned();
    fixed.walk_mut(&mut |op| {
        if reads_vscale(op) {
            op.name = "llvm.mlir.constant".into();
            op.properties.set("value", Attr::int(VSCALE.into(), module.type_of(op.results[0]).clone()));
        }
    });
    Ir::of(&fixed)
}

fn lowers_to_llvm(tools: &mut Tools) -> bool {
    Offer::among(std::iter::empty(), &mut *tools.compiler).lowers_to_llvm()
}

/// The text of LLVM IR, or what there is to say instead.
fn translate(
    tools: &mut Tools,
    reference: &Reference,
    lowered: &Compilation,
    ir: &Ir,
) -> Result<Result<String, Execution>, Error> {
    let failure = match tools.compiler.translate(ir, &reference.settings) {
        Ok(text) => return Ok(Ok(text)),
        Err(failure) => Error::unless_about_the_ir(failure)?,
    };
    Ok(Err(match failure {
        Failure::Died { death, .. } => {
            let fault = lowered.compiler_fault(reference, Step::Translation, Symptom::CompilerDied(death));
            Execution::default().with_fault(Fault { before: None, ..fault })
        }
        refusal => Execution::default()
            .declined(TRANSLATION, format!("the lowered module does not translate to LLVM IR: {refusal}")),
    }))
}

/// For a program that is not run. The translation must not crash on it either.
pub(super) fn translate_only(
    tools: &mut Tools,
    reference: &Reference,
    lowered: &Compilation,
) -> Result<Execution, Error> {
    let ir = &lowered.current.ir;
    if ir.text().contains("\"func.func\"") || !lowers_to_llvm(tools) {
        return Ok(Execution::default());
    }
    let translated = translate(tools, reference, lowered, ir)?;
    Ok(translated.map_or_else(|execution| execution, |_| Execution { is_translated: true, ..Execution::default() }))
}

/// Translates the current IR, runs it, and compares.
pub(super) fn run(
    tools: &mut Tools,
    reference: &Reference,
    options: Options,
    lowered: &Compilation,
) -> Result<Execution, Error> {
    if let Some(obstacle) = obstacle(tools, reference, lowered) {
        return Ok(Execution::default().not_executed(obstacle));
    }
    let current = &lowered.current;
    // Where the oracle did not get to the end, it cannot say whether a forgiven flag was broken.
    let needs_mending = !current.forgiven.is_empty() || lowered.unjudged_since.is_some();
    let ir = match current.ir.module() {
        Ok(module) if needs_mending && !reference.detours.forgiven.is_empty() => Ir::of(&reference.mended(module)),
        _ => current.ir.clone(),
    };
    let text = match translate(tools, reference, lowered, &fixed_length(ir))? {
        Ok(text) => text,
        Err(execution) => return Ok(execution),
    };
    let mut program =
        lower::llvm_program(reference, text, OptLevel::O0).ok_or(Error::Internal("the entry is gone".into()))?;
    let is_settled = |input: usize| matches!(current.evidence.get(input), Some(Evidence::Holds { .. }));
    let has_its_vscale = |input: usize| reference.observations[input].details.vscale.is_none_or(|own| own == VSCALE);
    let is_chosen = |&input: &usize| has_its_vscale(input) && (input < MOST_SETTLED_INPUTS || !is_settled(input));
    let chosen: Vec<usize> = (0..reference.inputs.len()).filter(is_chosen).collect();
    let inputs: Vec<Input> = chosen.iter().map(|&input| reference.inputs[input].clone()).collect();

    let levels =
        if options.depth == Depth::OptimizedNative { &[OptLevel::O0, OptLevel::O2][..] } else { &[OptLevel::O0] };
    let mut execution = Execution { is_translated: true, ..Execution::default() };
    for &level in levels {
        program.level = level;
        execution = match tools.native.run(&program, &inputs) {
            Ok(observations) => compare(reference, lowered, level, &chosen, observations),
            Err(not_run) => return without_a_run(reference, lowered, execution, not_run),
        };
        if !execution.faults.is_empty() {
            break;
        }
    }
    if options.uses_memcheck {
        program.level = OptLevel::O0;
        execution = memcheck::program(tools, reference, lowered, &program, execution)?;
    }
    Ok(execution)
}

/// Runs the host's side of a program with kernels. It says nothing of those, so only a fault counts as evidence.
pub(super) fn run_host(
    tools: &mut Tools,
    reference: &Reference,
    lowered: &Compilation,
    host: &Ir,
    launches: &[Launch],
) -> Result<Execution, Error> {
    let Ok(text) = translate(tools, reference, lowered, host)? else { return Ok(Execution::default()) };
    let program =
        lower::llvm_program(reference, text, OptLevel::O0).ok_or(Error::Internal("the entry is gone".into()))?;
    let program = LlvmProgram { launches: launches.into(), ..program };
    let (faults, has_run_the_host) = match tools.native.run(&program, reference.inputs.get(..1).unwrap_or_default()) {
        Ok(observations) => (compare(reference, lowered, OptLevel::O0, &[0], observations).faults, true),
        Err(not_run) => (without_a_run(reference, lowered, Execution::default(), not_run)?.faults, false),
    };
    // What the oracle leaves open in a launch, our runtime makes up.
    let faults = faults.into_iter().filter(|fault| fault.doubt.is_none()).collect();
    Ok(Execution { faults, has_run_the_host, ..Execution::default() })
}

/// Why the current IR cannot become native code, if it cannot.
fn obstacle(tools: &mut Tools, reference: &Reference, lowered: &Compilation) -> Option<String> {
    let is_all_llvm = || lowered.current.ir.module().is_ok_and(|module| !module.has(|op| op.dialect() != "llvm"));
    if let Some(call) = reference.observations.iter().find_map(|observation| observation.calls.first()) {
        Some(format!("@{} has no body", call.callee))
    } else if lowered.current.ir.module().is_ok_and(lower::calls_the_async_runtime) {
        Some("it needs the async runtime".into())
    } else if reference.platform.target != Target::Cpu && !is_all_llvm() {
        Some("it is for a GPU and launches no kernel".into())
    } else if let Some(reason @ Reason::Entry(_)) = lowered.current.why_unjudged() {
        Some(reason.to_string())
    } else {
        (!lowers_to_llvm(tools)).then(|| "this compiler does not lower to LLVM".into())
    }
}

/// `inputs` are the positions of those that the observations are of.
fn compare(
    reference: &Reference,
    lowered: &Compilation,
    level: OptLevel,
    inputs: &[usize],
    observations: Vec<Observation>,
) -> Execution {
    let mut execution = Execution { is_translated: true, ran_on: Some("the CPU".into()), ..Execution::default() };
    for (&input, observation) in inputs.iter().zip(&observations) {
        let Witness { symptom, compared } = match refine(&reference.observations[input], observation) {
            Evidence::Violated(witness) => witness,
            evidence => {
                execution.testimonies.push(Testimony { observer: Observer::Native, input: Some(input), evidence });
                continue;
            }
        };
        let doubt = lowered.doubt_about(input, &symptom);
        let symptom = match symptom {
            Symptom::Differs(difference) if doubt.is_none() => Symptom::BackendDiffers(difference),
            other => other,
        };
        let fault = lowered.fault(reference, Step::Native(level), input, Witness { symptom, compared });
        return execution.with_fault(Fault { doubt, observation: Some(observation.clone()), ..fault });
    }
    Execution { observations, ..execution }
}

/// `so_far` is what a lower level of optimization has shown.
fn without_a_run(
    reference: &Reference,
    lowered: &Compilation,
    so_far: Execution,
    not_run: NotRun,
) -> Result<Execution, Error> {
    match not_run {
        NotRun::CodeGeneration(death) => Ok(match lowered.current.ir.module().ok().and_then(op_for_another_machine) {
            Some(op) => so_far.not_executed(format!("this machine cannot compile `{}`", op.name)),
            None => {
                let fault = lowered.compiler_fault(reference, Step::CodeGeneration, Symptom::CompilerDied(death));
                so_far.with_fault(Fault { before: None, ..fault })
            }
        }),
        NotRun::Refused(why) | NotRun::DeviceLost(why) | NotRun::NoAnswer(why) => {
            Ok(so_far.declined(CODE_GENERATION, why))
        }
        NotRun::Entry(error) => Ok(so_far.not_executed(error.to_string())),
        NotRun::Unavailable(cause) => Err(Error::Unavailable(cause)),
        NotRun::Internal(cause) => Err(Error::Internal(cause)),
    }
}

/// An op that may need another CPU, a feature of one, or a pass of LLVM's that we do not run. LLVM dies of those.
///
/// What the oracle models is portable, so only of that is a death in code generation a fault.
fn op_for_another_machine(module: &Module) -> Option<&Op> {
    let mut found = None;
    module.walk(&mut |op| {
        let has_scalable_vectors = op.results.iter().any(|&result| module.type_of(result).has_scalable_vector());
        if found.is_none() && (has_scalable_vectors || modelled_ops().all(|name| name != &*op.name)) {
            found = Some(op);
        }
    });
    found
}
