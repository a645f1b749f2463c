//! Running passes, and having the oracle judge the IR on the way.

use super::compilation::{Compilation, Halt};
use super::{lower, memcheck};
use crate::effects::{Census, Effects};
use crate::error::Error;
use crate::evidence::{Evidence, Reason, Symptom, Witness};
use crate::fault::{Fault, Step};
use crate::options::{Options, Pace};
use crate::reference::{Demands, Judged, Reference};
use crate::tools::Tools;
use plumb_execute::OptLevel;
use plumb_generator::TestCase;
use plumb_lowering::{Failure, Form, Ir, Pass, Property, optimization_passes};
use plumb_sandbox::Death;

/// Some passes that come next, and how to run them.
#[derive(Clone, Copy)]
pub(super) struct Stride {
    pub count: usize,
    /// Whether they are judged together, and one by one only if that goes wrong.
    pub is_joint: bool,
    pub noting: Noting,
}

/// What is noted of the passes' effects.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Noting {
    Nothing,
    /// What each changes, unless that would start a process for each.
    IfCheap,
    EachPass,
}

impl Stride {
    pub fn of_optimizations(count: usize, case: &TestCase, options: Options) -> Self {
        let noting = match options.notes_effects {
            false => Noting::Nothing,
            true if case.plan.is_aimed => Noting::EachPass,
            true => Noting::IfCheap,
        };
        Self { count, is_joint: options.pace == Pace::EachStage, noting }
    }
}

/// What some passes have done, if it was not right.
enum Mishap {
    Declined(String),
    Invalid(String),
    /// With the position of the pass that it died in, if that is known.
    Died(Box<Death>, Option<usize>),
    Wrong(Box<Judged>),
}

pub(super) fn run(
    tools: &mut Tools,
    reference: &Reference,
    options: Options,
    mut compilation: Compilation,
    stride: Stride,
) -> Result<Compilation, Error> {
    // Waiting for it a second time would be slow.
    let mut seen_death = None;
    let mut reads_back = options.reads_back && !stride.is_joint;
    if stride.is_joint && stride.count > 0 {
        match attempt(tools, reference, &mut compilation, stride.count, stride.noting, false)? {
            Ok(next) if next.why_unjudged().is_none() => {
                compilation.done += stride.count;
                compilation.advance(next, Step::Pass(compilation.passes[compilation.done - 1].clone()));
                return Ok(compilation);
            }
            // One by one would cost more still.
            Ok(next) if matches!(next.why_unjudged(), Some(Reason::TooCostly)) => {
                compilation.advance(next, Step::Pass(compilation.passes[compilation.done].clone()));
                compilation.done += stride.count;
                return Ok(compilation);
            }
            // A pass may fail only on what an earlier one has left malformed.
            Err(Mishap::Died(death, position)) => {
                seen_death = position.map(|position| (position, death));
                reads_back = true;
            }
            Err(Mishap::Invalid(_)) => reads_back = true,
            _ => {}
        }
    }
    let is_last_stride = compilation.done + stride.count == compilation.passes.len();
    if stride.count > 1 && tools.compiler.batch_size() > 1 {
        let passes = &compilation.passes[compilation.done..];
        let prefixes: Vec<_> =
            (1..=stride.count).map(|length| (compilation.current.ir.text(), &passes[..length])).collect();
        tools.compiler.prepare(&prefixes, reference.settings.limits);
    }
    for position in 0..stride.count {
        let pass = compilation.passes[compilation.done].clone();
        let step = Step::Pass(pass.clone());
        let result = match seen_death.take_if(|death| death.0 == position) {
            Some((_, death)) => Err(Mishap::Died(death, None)),
            None => attempt(tools, reference, &mut compilation, 1, stride.noting, reads_back)?,
        };
        let fault = match result {
            Ok(next) => {
                compilation.done += 1;
                compilation.advance(next, step);
                continue;
            }
            Err(Mishap::Declined(diagnostic)) => {
                compilation.halt = Some(Halt::Declined(Reason::Declined { step: pass.name, diagnostic }));
                break;
            }
            Err(Mishap::Invalid(diagnostic)) => {
                let first = diagnostic.lines().next().unwrap_or_default().into();
                compilation.compiler_fault(reference, step, Symptom::InvalidIr(first))
            }
            Err(Mishap::Died(death, _)) => compilation.compiler_fault(reference, step, Symptom::CompilerDied(death)),
            Err(Mishap::Wrong(after)) => {
                let demands = compilation.demands_after(1);
                Fault { demands, ..wrong_ir(tools, reference, options, &compilation, step, *after) }
            }
        };
        tracing::debug!(pass = pass.name, verdict = %fault.verdict(), "{fault}");
        let is_stepped_around = options.detours.skip_faulty_passes && can_be_left_out(&pass, is_last_stride);
        compilation.faults.push(Fault { is_stepped_around, ..fault });
        if !is_stepped_around {
            compilation.halt = Some(Halt::Fault);
            break;
        }
        seen_death = None;
        compilation.passes.remove(compilation.done);
    }
    Ok(compilation)
}

/// Within a lowering, what follows a pass that lowers counts on it. So does all that follows one that packs elements.
fn can_be_left_out(pass: &Pass, is_in_the_lowering: bool) -> bool {
    let is_needed = (is_in_the_lowering && pass.has(Property::Lowers)) || pass.has(Property::PacksElements);
    optimization_passes().any(|name| name == pass.name) && !is_needed
}

/// Takes IR that another compiler has made of the source, in place of running passes.
pub(super) fn adopt(
    tools: &mut Tools,
    reference: &Reference,
    options: Options,
    mut compilation: Compilation,
    compiled: Ir,
) -> Result<Compilation, Error> {
    let verified = tools.compiler.verify(&compiled, &reference.settings);
    verified.map_err(|failure| Error::of_source("the compiled IR", failure))?;
    let judged = reference.judge(compiled, Demands::default());
    if judged.violation().is_some() {
        let fault = wrong_ir(tools, reference, options, &compilation, Step::OtherCompiler, judged);
        compilation.faults.push(fault);
        compilation.halt = Some(Halt::Fault);
    } else {
        compilation.advance(judged, Step::OtherCompiler);
    }
    Ok(compilation)
}

/// The fault of IR that shows a violation.
fn wrong_ir(
    tools: &mut Tools,
    reference: &Reference,
    options: Options,
    compilation: &Compilation,
    step: Step,
    mut after: Judged,
) -> Fault {
    let (input, witness) = after.violation().map(|(input, witness)| (input, witness.clone())).expect("the IR is wrong");
    let doubt = compilation.doubt_about(input, &witness.symptom);
    let observation = Some(after.observations.swap_remove(input));
    let fault =
        Fault { doubt, after: Some(after.ir), observation, ..compilation.fault(reference, step, input, witness) };
    if options.uses_memcheck && fault.doubt.is_none() { memcheck::second_opinion(tools, fault) } else { fault }
}

/// Runs the next `count` passes on the current IR, and judges the result. Of the compilation, only its effects change.
fn attempt(
    tools: &mut Tools,
    reference: &Reference,
    compilation: &mut Compilation,
    count: usize,
    noting: Noting,
    reads_back: bool,
) -> Result<Result<Judged, Mishap>, Error> {
    let passes = &compilation.passes[compilation.done..][..count];
    let current = &compilation.current.ir;
    let compiled = match noting {
        Noting::Nothing => tools.compiler.compile(current, passes, &reference.settings),
        _ => compile_noting(tools, reference, current, passes, noting, &mut compilation.effects),
    };
    let ir = match compiled {
        Ok(ir) => ir,
        Err(failure) => {
            return Ok(Err(match Error::unless_about_the_ir(failure)? {
                Failure::Invalid(diagnostic) => Mishap::Invalid(diagnostic),
                Failure::Died { death, pass, .. } => Mishap::Died(death, pass),
                Failure::Unreadable(why) => {
                    Mishap::Declined(format!("it cannot read the compiler's own output: {why}"))
                }
                refusal => Mishap::Declined(refusal.to_string()),
            }));
        }
    };
    let mut next = reference.judge(ir, compilation.demands_after(count));
    // MLIR's verifier lets some malformed attributes through, which its parser then refuses.
    let is_doubtful =
        reads_back || reference.inputs.is_empty() || (next.why_unjudged().is_some() && !next.looks_wrong());
    if is_doubtful && let Err(Failure::Unreadable(why)) = tools.compiler.verify(&next.ir.afresh(), &reference.settings)
    {
        return Ok(Err(Mishap::Invalid(why)));
    }
    confirm_runaway(tools, reference, &mut next);
    Ok(if next.violation().is_some() { Err(Mishap::Wrong(Box::new(next))) } else { Ok(next) })
}

/// IR that runs far longer than its source is wrong if native code does not come to the right end either.
fn confirm_runaway(tools: &mut Tools, reference: &Reference, judged: &mut Judged) {
    let mut runaways =
        judged.evidence.iter().enumerate().filter_map(|(input, own)| Some((input, own.runaway()?.clone())));
    let Some((input, stop)) = runaways.next() else { return };
    let source = &reference.observations[input];
    let Some(native) = lower::run_natively(tools, &reference.on_input(input), &judged.ir, OptLevel::O0) else { return };
    if let Evidence::Violated(Witness { symptom: Symptom::Differs(natively), compared }) =
        crate::refine::refine(source, &native)
    {
        let symptom = Symptom::Runaway { stop, source_steps: source.details.steps, natively };
        judged.evidence[input] = Evidence::Violated(Witness { symptom, compared });
    }
}

/// Compiles, and notes what the passes change.
fn compile_noting(
    tools: &mut Tools,
    reference: &Reference,
    ir: &Ir,
    passes: &[Pass],
    noting: Noting,
    effects: &mut Effects,
) -> Result<Ir, Failure> {
    let settings = &reference.settings;
    let census = |ir: &Ir| ir.module().map(Census::of).unwrap_or_default();
    let is_apart = noting == Noting::EachPass || tools.compiler.batch_size() == 1;
    // Our own printer spells a module in another way than the compiler does.
    let mut printed = if is_apart { tools.compiler.compile(ir, &[], settings)? } else { ir.clone() };
    let mut before = census(&printed);
    let mut current = ir.clone();
    for (position, step) in passes.chunks(if is_apart { 1 } else { usize::MAX }).enumerate() {
        current = tools.compiler.compile(&current, step, settings).map_err(|failure| match failure {
            Failure::Died { death, pass, attempt } => {
                Failure::Died { death, pass: pass.map(|pass| position + pass), attempt }
            }
            other => other,
        })?;
        let after = differ(&current, &printed, settings.form).then(|| census(&current));
        for pass in step {
            let changed = effects.passes.entry(pass.name.clone()).or_default();
            *changed = is_apart.then_some(after.is_some()).max(*changed);
            if let Some(after) = &after {
                effects.note(&pass.name, &before, after);
            }
        }
        if let Some(after) = after {
            printed = current.clone();
            before = after;
        }
    }
    Ok(current)
}

/// Locations do not count. A tool gives a block's arguments the line that they have in its batch.
fn differ(one: &Ir, other: &Ir, form: Form) -> bool {
    let plain = |ir: &Ir| ir.module().map_or_else(|_| ir.text().into(), ToString::to_string);
    one.text() != other.text() && (form != Form::Located || plain(one) != plain(other))
}
