//! A GPU as the second witness: compiling the kernels, and repeating on a device the launches that the oracle has run.

use super::compilation::Compilation;
use super::execution::Execution;
use super::host;
use crate::devices::{Devices, NO_VALIDATOR, VALIDATOR};
use crate::difference::Difference;
use crate::error::Error;
use crate::evidence::{Evidence, Observer, Reason, Symptom, Testimony, Witness};
use crate::executor::{Executor, NotRun, expected_memory, gpu_of, memory_in};
use crate::fault::{Fault, Step};
use crate::options::Options;
use crate::reference::Reference;
use crate::refine::refine;
use crate::tools::Tools;
use plumb_device::Work;
use plumb_ir::Module;
use plumb_lowering::{Binaries, Card, Failure, Platform, TO_BINARY, Target, kernel_binaries};
use plumb_oracle::{Contents, Gpu, Launch};
use plumb_sandbox::{Limits, Writes, on_path, run_tool};
use std::process::Command;

pub(super) fn run(
    tools: &mut Tools,
    reference: &Reference,
    options: Options,
    lowered: &Compilation,
) -> Result<Execution, Error> {
    let nothing = Execution::default();
    let Ok(module) = lowered.current.ir.module().map(|module| reference.mended(module)) else { return Ok(nothing) };
    let code = match kernel_binaries(&mut *tools.compiler, &module).map_err(Error::unless_about_the_ir) {
        Ok(code) => code,
        Err(Err(error)) => return Err(error),
        Err(Ok(Failure::Died { death, .. })) => {
            let fault = lowered.compiler_fault(reference, Step::KernelBinaries, Symptom::CompilerDied(death));
            return Ok(nothing.with_fault(Fault { before: None, ..fault }));
        }
        Err(Ok(refusal)) => return Ok(nothing.declined(TO_BINARY, format!("the kernels do not compile: {refusal}"))),
    };
    let target = reference.platform.target;
    for binary in code.values().filter(|_| target == Target::Spirv) {
        match validate(binary) {
            Ok(None) => {}
            Ok(Some(complaint)) => {
                let fault = lowered.compiler_fault(reference, Step::SpirvValidation, Symptom::InvalidSpirv(complaint));
                return Ok(nothing.with_fault(fault));
            }
            Err(reason) => return Ok(nothing.with_reason(reason)),
        }
    }
    if lowered.unjudged_since.is_some() {
        return Ok(nothing);
    }
    let mut compiled = Execution { compiled: true, ..nothing };
    let has_a_host = host::is_lowered(reference, &module);
    let subgroup_size = match subgroup_size(&mut tools.devices, &reference.platform) {
        Ok(size) => size,
        Err(_) if has_a_host => reference.platform.subgroup_size(),
        Err(why) => return Ok(compiled.not_executed(why)),
    };
    let launches = match record_launches(reference, &module, subgroup_size) {
        Ok(launches) => launches,
        Err(why) => return Ok(compiled.not_executed(why)),
    };
    if has_a_host {
        compiled = Execution { compiled: true, ..host::run(tools, reference, lowered, &module, &launches)? };
    }
    let code = match target {
        Target::Nvvm => for_the_card(tools, &module, code),
        _ => code,
    };
    let code = code.into_iter().map(|(name, bytes)| (name, Contents(bytes.into_iter().map(Some).collect()))).collect();
    let work = Work { target, code, launches };
    let execution = launch(tools, reference, options, lowered, &work, compiled)?;
    Ok(Execution { work: Some(work), ..execution })
}

/// The PTX for the card that is there. If LLVM cannot make that, as for an instruction that the card lacks, it is the
/// PTX that the passes have asked for, and the driver says whether it runs.
fn for_the_card(tools: &mut Tools, module: &Module, asked: Binaries) -> Binaries {
    let needed = asked.values().next().and_then(|ptx| Card::needed_by(&String::from_utf8_lossy(ptx)));
    match tools.devices.card().zip(needed).map(|(card, needed)| card.in_place_of(needed)) {
        Some(card) if Some(card) != needed => {
            kernel_binaries(&mut *tools.compiler, &card.as_target_of(module)).unwrap_or(asked)
        }
        _ => asked,
    }
}

/// What `spirv-val` has against a binary, or why it has no answer.
fn validate(binary: &[u8]) -> Result<Option<String>, Reason> {
    let program = on_path(VALIDATOR).ok_or_else(|| Reason::NotExecuted(NO_VALIDATOR.into()))?;
    let failed = |how| Reason::ToolFailed { tool: VALIDATOR, how };
    let mut command = Command::new(program);
    command.args(["--target-env", "vulkan1.2", "-"]);
    let done = run_tool(&mut command, binary, Limits::default(), Writes::Anywhere)
        .map_err(|error| failed(error.to_string()))?;
    let is_valid = done.end.map_err(|death| failed(format!("it {death}")))?;
    // As in "error: line 12: The complaint".
    let first = done.stderr.lines().next().unwrap_or_default();
    Ok((!is_valid).then(|| first.splitn(3, ": ").last().unwrap_or(first).into()))
}

/// That of the device, or why there is none.
fn subgroup_size(devices: &mut Devices, platform: &Platform) -> Result<u32, String> {
    Ok(match devices {
        Devices::Later { subgroup_size, .. } if platform.target == Target::Spirv => *subgroup_size,
        Devices::Later { .. } => platform.subgroup_size(),
        _ => devices.description(platform.target)?.subgroup_size,
    })
}

/// Runs the lowered IR, or says why there is nothing for a device to do.
fn record_launches(reference: &Reference, module: &Module, subgroup_size: u32) -> Result<Vec<Launch>, String> {
    let options = plumb_oracle::Options {
        steps: reference.steps(),
        // What is left of a forgiven promise is one that a device cannot be told to ignore.
        forgives: &|_, _| true,
        gpu: Gpu { subgroup_size, ..gpu_of(&reference.platform) },
        source: Some(&reference.meant),
        records_launches: true,
        ..Default::default()
    };
    let run = plumb_oracle::run(module, &reference.entry, options).map_err(|error| error.to_string())?;
    match (run.launches.filter(|launches| !launches.is_empty()), run.end) {
        (Some(launches), _) => Ok(launches),
        (None, Err(stop)) => Err(format!("with subgroups of {subgroup_size} lanes, {stop}")),
        (None, Ok(_)) => Err("no launch can be repeated on a device".into()),
    }
}

fn launch(
    tools: &mut Tools,
    reference: &Reference,
    options: Options,
    lowered: &Compilation,
    work: &Work,
    mut execution: Execution,
) -> Result<Execution, Error> {
    let device = match tools.devices.description(work.target) {
        Ok(device) => device.to_string(),
        Err(why) => return Ok(execution.not_executed(why)),
    };
    let (difference, compared) = match tools.devices.run(work, &[]) {
        Ok(observations) => {
            let expected = expected_memory(work);
            let evidence = expected.iter().zip(&observations).map(|(expected, actual)| refine(expected, actual));
            let count = |evidence| match evidence {
                Evidence::Holds { compared } | Evidence::Violated(Witness { compared, .. }) => compared,
                Evidence::Unknown(_) => 0,
            };
            (work.mismatch(&memory_in(&observations)), evidence.map(count).sum())
        }
        Err(NotRun::DeviceLost(how)) => (Some(how), 0),
        Err(NotRun::Refused(why)) => return Ok(execution.not_executed(why)),
        Err(NotRun::Unavailable(cause)) => return Err(Error::Unavailable(cause)),
        Err(other) => return Err(Error::Internal(format!("{other:?}"))),
    };
    execution.ran_on = Some(device.clone());
    let uninitialized_read = match initcheck(tools, options, work) {
        Ok(report) => report,
        Err(reason) => {
            execution = execution.with_reason(reason);
            None
        }
    };
    let symptom = match (uninitialized_read, difference) {
        (Some(report), _) => Symptom::KernelMemoryError(report),
        (None, Some(account)) => Symptom::BackendDiffers(Difference::OnDevice(account)),
        (None, None) => {
            // With no pass between them, the lowered IR is the source.
            let observer = if lowered.current.evidence.is_empty() { Observer::Native } else { Observer::Device };
            execution.testimonies.push(Testimony { observer, input: Some(0), evidence: Evidence::Holds { compared } });
            return Ok(execution);
        }
    };
    Ok(execution.with_fault(lowered.fault(reference, Step::Device(device), 0, Witness { symptom, compared })))
}

/// The first read of uninitialized memory that NVIDIA's sanitizer reports, where it is asked for and installed.
fn initcheck(tools: &Tools, options: Options, work: &Work) -> Result<Option<String>, Reason> {
    let Some(memcheck) = tools.memcheck.as_ref().filter(|_| options.uses_memcheck && work.target == Target::Nvvm)
    else {
        return Ok(None);
    };
    match plumb_device::initcheck(memcheck.valgrind.program(), work) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        result => result.map_err(|error| Reason::ToolFailed { tool: "compute-sanitizer", how: error.to_string() }),
    }
}
