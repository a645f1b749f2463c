//! memcheck as a further witness, on the compiler and on the compiled program. It sees only what has run without it.

use super::compilation::Compilation;
use super::execution::Execution;
use super::lower;
use crate::error::Error;
use crate::evidence::{Reason, Symptom, Witness};
use crate::executor::{Executor, NotRun};
use crate::fault::{Fault, Step};
use crate::observation::End;
use crate::reference::Reference;
use crate::tools::Tools;
use plumb_execute::{Jit, LlvmProgram, OptLevel};
use plumb_lowering::{Failure, Ir, Pass, Phase};
use plumb_oracle::{Input, Options, modelled_ops};
use plumb_sandbox::MemoryError;
use std::collections::BTreeMap;

const VALGRIND: &str = "valgrind";

/// Under valgrind a call takes some milliseconds, whatever it does.
const MOST_INPUTS: usize = 16;

/// Takes the source through the passes that have run, and through the translation if that has.
pub(super) fn compiler(
    tools: &mut Tools,
    reference: &Reference,
    source: &Ir,
    compilation: &Compilation,
    translates: bool,
) -> Result<Execution, Error> {
    let Some(memcheck) = &mut tools.memcheck else { return Ok(Execution::default()) };
    let passes = &compilation.passes[..compilation.done];
    let mut errors_in =
        |stages: &[&[Pass]]| memcheck.compiler.memory_errors(source, stages, translates, reference.settings.limits);
    let errors = errors_in(&[passes]).and_then(|errors| {
        let is_in_a_pass = errors.iter().any(|(phase, _)| matches!(phase, Phase::Passes(_)));
        if is_in_a_pass && passes.len() > 1 { errors_in(&passes.chunks(1).collect::<Vec<_>>()) } else { Ok(errors) }
    });
    let errors = match errors {
        Ok(errors) => errors,
        Err(Failure::Unavailable(cause)) => return Err(Error::Unavailable(format!("under valgrind: {cause}"))),
        Err(failure) => {
            let how = Error::unless_about_the_ir(failure)?.to_string();
            return Ok(Execution::default().with_reason(Reason::ToolFailed { tool: VALGRIND, how }));
        }
    };
    let mut by_phase = BTreeMap::<Phase, Vec<MemoryError>>::new();
    for (phase, error) in errors {
        by_phase.entry(phase).or_default().push(error);
    }
    let fault = |(phase, errors)| {
        let (step, position) = match phase {
            Phase::Passes(position) if position < passes.len() => (Step::Pass(passes[position].clone()), position),
            Phase::Parsing | Phase::Passes(_) => (Step::Parsing, 0),
            Phase::Translation => (Step::Translation, passes.len()),
        };
        // One bad read sets off others wherever its value goes, so a step has one fault.
        let fault = compilation.compiler_fault(reference, step, Symptom::CompilerMemoryError(errors));
        Fault { position, before: None, ..fault }
    };
    Ok(Execution { faults: by_phase.into_iter().map(fault).collect(), ..Execution::default() })
}

/// What memcheck reports of running native code on an input, and whether the code came to its end.
fn errors_of_a_run(jit: &mut Jit, program: &LlvmProgram, input: &Input) -> Result<(Vec<MemoryError>, End), NotRun> {
    let observations = Executor::run(jit, program, std::slice::from_ref(input));
    let errors = jit.take_memory_errors();
    Ok((errors, observations?.remove(0).end))
}

/// Adds what memcheck says of native code that has run without it.
pub(super) fn program(
    tools: &mut Tools,
    reference: &Reference,
    lowered: &Compilation,
    program: &LlvmProgram,
    execution: Execution,
) -> Result<Execution, Error> {
    let Some(memcheck) = &mut tools.memcheck else { return Ok(execution) };
    for (input, source) in reference.observations.iter().enumerate().take(MOST_INPUTS) {
        let failed = |how| Reason::ToolFailed { tool: VALGRIND, how };
        let (errors, end) = match errors_of_a_run(&mut memcheck.jit, program, &reference.inputs[input]) {
            Ok(run) => run,
            Err(NotRun::Unavailable(cause)) => return Err(Error::Unavailable(format!("under valgrind: {cause}"))),
            Err(NotRun::CodeGeneration(death)) => return Ok(execution.with_reason(failed(format!("LLVM {death}")))),
            Err(other) => return Err(Error::Internal(format!("under valgrind: {other:?}"))),
        };
        // A defined program may compute with uninitialized data, and native code may branch to do so, as for a `select`.
        let runs = [Some(source), lowered.current.observations.get(input)];
        let may_branch = runs.into_iter().flatten().any(|run| run.details.computes_with_poison);
        if let Some(error) = errors.into_iter().find(|error| !(may_branch && error.is_branch())) {
            let symptom = Symptom::ProgramMemoryError(error);
            let doubt = lowered.doubt_about(input, &symptom);
            let fault = lowered.fault(reference, Step::Native(OptLevel::O0), input, Witness { symptom, compared: 0 });
            // It explains a wrong output better than that does itself.
            return Ok(Execution { faults: vec![Fault { doubt, ..fault }], ..execution });
        }
        if let End::Died(death) = end {
            return Ok(execution.with_reason(failed(format!("the program {death}"))));
        }
    }
    Ok(execution)
}

/// If the oracle has seen wrong IR use uninitialized memory, asks memcheck, and adds its word if it agrees.
pub(super) fn second_opinion(tools: &mut Tools, mut fault: Fault) -> Fault {
    let Symptom::Undefined(stop) = &fault.witness.symptom else { return fault };
    if stop.poison().is_some_and(|poison| poison.is_uninitialized())
        && let Some(error) = first_error_natively(tools, &fault)
    {
        fault.witness.symptom = Symptom::Uninitialized(stop.clone(), error);
    }
    fault
}

/// The IR after a fault runs natively only if it is defined but for that, and has no op that the oracle does not know.
fn first_error_natively(tools: &mut Tools, fault: &Fault) -> Option<MemoryError> {
    let memcheck = tools.memcheck.as_mut()?;
    let reference = &fault.reference;
    let after = fault.after.as_ref()?;
    let module = after.module().ok().filter(|module| !module.has(|op| modelled_ops().all(|name| name != &*op.name)))?;
    let options = Options {
        steps: reference.steps(),
        forgives: &|_, _| true,
        source: Some(&reference.program),
        zeroes_memory: true,
        ..Options::default()
    };
    let input = reference.inputs.first()?;
    plumb_oracle::call(module, &reference.entry, input, options)
        .ok()
        .filter(|run| run.end.is_ok() && run.calls.is_empty())?;
    let program = lower::lowered(&mut *tools.compiler, reference, after, OptLevel::O0)?;
    errors_of_a_run(&mut memcheck.jit, &program, input).ok()?.0.into_iter().next()
}
