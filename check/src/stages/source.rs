//! The first stage: verifying the source, and running it in the oracle on each input.

use crate::error::Error;
use crate::evidence::Reason;
use crate::executor::{Executor, NotRun, Oracle, gpu_of};
use crate::observation::Observation;
use crate::options::{Depth, KERNEL_ALLOWANCE, Options, Pace, Patience};
use crate::reference::Reference;
use crate::tools::Tools;
use plumb_generator::TestCase;
use plumb_ir::Module;
use plumb_lowering::{Form, Ir, Pass, Platform, Property, Settings, Target};
use plumb_oracle::{Dispute, Gpu, Input, VSCALES};
use std::rc::Rc;

pub(super) struct Source {
    pub reference: Reference,
    pub ir: Ir,
    /// Those of the plan that are to run, and those that the oracle could not follow.
    pub passes: Vec<Pass>,
    pub left_out: Vec<Pass>,
}

/// Gives the reason instead, if the source is defined on none of its inputs.
pub(super) fn run(tools: &mut Tools, case: &TestCase, options: Options) -> Result<Result<Source, Reason>, Error> {
    let runs = options.depth > Depth::Compiler;
    let mut passes = case.plan.pipeline().0;
    let platform = match (&case.platform, &case.compiled) {
        // A lowering that was drawn says itself what it is for, and may have changed the width of `index`.
        (Some(platform), _) if case.plan.is_aimed => platform.clone(),
        (_, Some(compiled)) => Platform::of(compiled, &[], tools.target),
        _ => Platform::of(&case.program, &passes, tools.target),
    };
    let is_for_a_gpu = platform.target != Target::Cpu;
    // The check makes its own binaries, and launches them itself.
    let end = passes.iter().position(|pass| runs && is_for_a_gpu && pass.has(Property::LeavesGpuDialect));
    let left_out = passes.split_off(end.unwrap_or(passes.len()));

    let ir = if options.keeps_locations { Ir::located(&case.program) } else { Ir::of(&case.program) };
    let size = ir.text().len();
    let settings = Settings {
        limits: options.patience.limits(size + if is_for_a_gpu { KERNEL_ALLOWANCE } else { 0 }),
        form: if options.keeps_locations { Form::Located } else { Form::Generic },
        marked: options.detours.patterns(),
        disabled: options.detours.disabled.clone(),
    };
    if options.pace == Pace::EachPass && tools.compiler.batch_size() > 1 {
        let prefixes: Vec<_> = (0..=passes.len()).map(|length| (ir.text(), &passes[..length])).collect();
        tools.compiler.prepare(&prefixes, settings.limits);
    }
    let is_marked = tools.compiler.can_mark();
    let verified = tools.compiler.verify(&ir, &Settings { limits: Patience::Ample.limits(size), ..settings.clone() });
    verified.map_err(|failure| Error::of_source(ir.name(), failure))?;

    let program = Rc::new(case.program.clone());
    let meant = match tools.meaning.terms.reference[..] {
        [_, ..] if runs => match meant(tools, &ir)? {
            Ok(meant) => Rc::new(meant),
            Err(reason) => return Ok(Err(reason)),
        },
        _ => program.clone(),
    };
    let mut observations = if runs { observe(tools, &meant, case, &platform, options)? } else { Vec::new() };
    let has_opaque_ops = observations.iter().any(|(_, observation)| !observation.details.opaque.is_empty());
    if has_opaque_ops && tools.opaque_ops.learn(&mut *tools.compiler, &meant) {
        observations = observe(tools, &meant, case, &platform, options)?;
    }
    let mut reference = Reference {
        program,
        meant,
        meaning: tools.meaning.clone(),
        opaque_ops: tools.opaque_ops.clone(),
        entry: case.entry.clone(),
        platform,
        settings,
        detours: options.detours.clone(),
        is_marked,
        inputs: Vec::new(),
        observations: Vec::new(),
    };
    let mut first_stop = None;
    for (input, observation) in observations {
        if let Some(stop) = observation.stop() {
            first_stop.get_or_insert_with(|| Reason::of_source(stop, &observation.calls));
        } else {
            reference.inputs.push(input.clone());
            reference.observations.push(observation.within(tools.meaning.terms.tolerance));
        }
    }
    Ok(match first_stop {
        Some(reason) if reference.inputs.is_empty() => Err(reason),
        _ => Ok(Source { reference, ir, passes, left_out }),
    })
}

/// The source after the reference passes.
fn meant(tools: &Tools, ir: &Ir) -> Result<Result<Module, Reason>, Error> {
    Ok(match tools.meaning.of(ir) {
        Ok(meant) => meant.module().cloned().map_err(|error| Reason::NoMeaning(error.to_string())),
        Err(failure) => Err(Reason::NoMeaning(Error::unless_about_the_ir(failure)?.to_string())),
    })
}

/// Each input with what the source does on it. With scalable vectors, each is there once for each `vscale`.
fn observe<'c>(
    tools: &Tools,
    module: &Module,
    case: &'c TestCase,
    platform: &Platform,
    options: Options,
) -> Result<Vec<(&'c Input, Observation)>, Error> {
    let mut observed = Vec::new();
    for vscale in VSCALES {
        observed.extend(case.inputs.iter().zip(observe_at(tools, module, case, platform, options, vscale)?));
        if observed.iter().all(|(_, observation)| observation.details.vscale.is_none()) {
            break;
        }
    }
    Ok(observed)
}

fn observe_at(
    tools: &Tools,
    module: &Module,
    case: &TestCase,
    platform: &Platform,
    options: Options,
    vscale: u32,
) -> Result<Vec<Observation>, Error> {
    let run_on = |gpu| {
        let declared = &|name: &str| tools.opaque_ops.declared(name);
        let options = plumb_oracle::Options { steps: options.steps, gpu, declared, vscale, ..Default::default() };
        Oracle { entry: &case.entry, options }.run(module, &case.inputs).map_err(|not_run| match not_run {
            NotRun::Entry(error) => Error::Entry(error),
            other => Error::Internal(format!("{other:?}")),
        })
    };
    let gpu = gpu_of(platform);
    let mut observations = run_on(gpu)?;
    // The generator sees to it that its programs mean the same at either width.
    if gpu.has_narrow_index && options.pace == Pace::EachPass {
        for (narrow, wide) in observations.iter_mut().zip(run_on(Gpu { has_narrow_index: false, ..gpu })?) {
            if !wide.has_returned() || wide.printed != narrow.printed {
                narrow.details.disputes.push(Dispute::NarrowIndex);
            }
        }
    }
    Ok(observations)
}
