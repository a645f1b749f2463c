//! The plainest way from some IR to native code, for what is not part of a case's own passes.

use crate::executor::Executor;
use crate::observation::Observation;
use crate::reference::Reference;
use crate::tools::Tools;
use plumb_execute::{LlvmProgram, OptLevel};
use plumb_ir::{Module, Op};
use plumb_lowering::{Compiler, Ir, Offer, Pass, Platform, Target, default_lowering, has_kernels, is_for_a_gpu};
use plumb_oracle::ASYNC_RUNTIME_PREFIX;
use plumb_sandbox::Limits;
use std::time::Duration;

/// As much of the default lowering of a module as the compiler has.
pub fn default_route(compiler: &mut dyn Compiler, module: &Module, platform: &Platform) -> Vec<Pass> {
    let mut passes = match platform.target != Target::Cpu && is_for_a_gpu(module) {
        true if has_kernels(module) => platform.default_route(module),
        true => Vec::new(),
        false => default_lowering(&[module]),
    };
    Offer::among(passes.iter().cloned(), compiler).trim(&mut passes);
    passes
}

/// How to run the text of LLVM IR as the reference's entry.
pub(super) fn llvm_program(reference: &Reference, ir: String, level: OptLevel) -> Option<LlvmProgram> {
    let signature = plumb_oracle::signature(&reference.program, reference.program.symbol(&reference.entry)?);
    // Native code is far faster than the oracle, which takes some tens of nanoseconds for a step.
    let time = Duration::from_millis(200) + Duration::from_nanos(20 * reference.steps());
    let compiling = reference.settings.limits;
    let running = Limits { time, ..compiling };
    Some(LlvmProgram { ir, entry: reference.entry.clone(), signature, level, compiling, running, launches: Vec::new() })
}

pub(super) fn calls_the_async_runtime(module: &Module) -> bool {
    module.body().iter().filter_map(Op::symbol_name).any(|name| name.starts_with(ASYNC_RUNTIME_PREFIX))
}

/// Lowers IR the rest of the way by the default route, and translates it.
pub(super) fn lowered(
    compiler: &mut dyn Compiler,
    reference: &Reference,
    ir: &Ir,
    level: OptLevel,
) -> Option<LlvmProgram> {
    let ir = &reference.meaning.of(ir).ok()?;
    let module = ir.module().ok().filter(|module| !is_for_a_gpu(module))?;
    let passes = default_route(compiler, module, &reference.platform);
    let lowered = compiler.compile(ir, &passes, &reference.settings).ok()?;
    let runs_here = |module: &Module| !module.has_scalable_vectors() && !calls_the_async_runtime(module);
    let depends_on_vscale = reference.observations.iter().any(|source| source.details.vscale.is_some());
    if depends_on_vscale || !lowered.module().is_ok_and(runs_here) {
        return None;
    }
    llvm_program(reference, compiler.translate(&lowered, &reference.settings).ok()?, level)
}

/// What the native code of some IR does on the reference's first input, if it can be lowered and run.
pub fn run_natively(tools: &mut Tools, reference: &Reference, ir: &Ir, level: OptLevel) -> Option<Observation> {
    let program = lowered(&mut *tools.compiler, reference, ir, level)?;
    Executor::run(&mut *tools.native, &program, reference.inputs.get(..1)?).ok()?.pop()
}
