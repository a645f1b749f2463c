//! What the source does on each input, and judging compiled IR against that.

use crate::detours::Detours;
use crate::evidence::{Evidence, Reason, Symptom, Witness};
use crate::executor::{Executor, NotRun, Oracle, gpu_of};
use crate::observation::Observation;
use crate::opaque::OpaqueOps;
use crate::refine::refine;
use plumb_ir::Module;
use plumb_lowering::{Ir, Meaning, Pass, Platform, Property, Settings};
use plumb_oracle::{Input, Options, VSCALES};
use std::cell::RefCell;
use std::rc::Rc;

/// Lowering turns one op on a tensor into loops over it, and one access into a dozen ops.
const STEPS_PER_SOURCE_STEP: u64 = 200;
const STEPS_FOR_ANY_PROGRAM: u64 = 100_000;
/// The lowered form of a source that takes more is left to native code.
const MOST_SOURCE_STEPS_ONCE_LOWERED: u64 = 1_000_000;
/// IR with a probe on each value takes this many times as long.
const STEPS_PER_INSTRUMENTED_STEP: u64 = 20;

/// All that it takes to compile and to judge a case's IR. It never changes.
#[derive(Clone, Debug)]
pub struct Reference {
    pub program: Rc<Module>,
    /// The same after the reference passes, which is what the oracle has run.
    pub meant: Rc<Module>,
    pub meaning: Meaning,
    pub(crate) opaque_ops: OpaqueOps,
    pub entry: String,
    pub platform: Platform,
    pub settings: Settings,
    pub detours: Detours,
    /// Whether the compiler marks the ops that a pattern has made.
    pub is_marked: bool,
    /// The inputs on which the source is defined. With none, nothing is run, and all IR is taken to be right.
    pub inputs: Vec<Input>,
    /// That of the source on each of those.
    pub observations: Vec<Observation>,
}

/// What compiled IR is held to, besides refinement.
#[derive(Clone, Copy, Debug, Default)]
pub struct Demands {
    /// A pass has promised that every buffer is freed.
    pub frees_buffers: bool,
    /// A pass has packed elements into words. Poison is kept by the byte, so writing part of an uninitialized word would
    /// leave all of it poison. New memory holds zeros instead.
    pub has_packed_elements: bool,
    /// It has probes, and gets more steps.
    pub is_instrumented: bool,
}

impl Demands {
    pub fn after(passes: &[Pass]) -> Self {
        let any_has = |property| passes.iter().any(|pass| pass.has(property));
        let mut since_the_last_addition = passes.iter().rev().take_while(|pass| !pass.has(Property::AddsBuffers));
        Self {
            frees_buffers: since_the_last_addition.any(|pass| pass.has(Property::FreesBuffers)),
            has_packed_elements: any_has(Property::PacksElements),
            is_instrumented: false,
        }
    }
}

/// Compiled IR, and what the oracle makes of it.
#[derive(Clone, Debug)]
pub struct Judged {
    pub ir: Ir,
    /// One for each input, up to the first that shows a fault.
    pub evidence: Vec<Evidence>,
    /// The runs behind that evidence. There are none if the IR cannot be read or its entry cannot be called.
    pub observations: Vec<Observation>,
    /// The ids of the faults whose flags the runs had to forgive.
    pub forgiven: Vec<String>,
}

impl Judged {
    /// IR that is taken to be right, without a run.
    pub(crate) fn taken_as_right(ir: Ir) -> Self {
        Self { ir, evidence: Vec::new(), observations: Vec::new(), forgiven: Vec::new() }
    }

    /// The position of the input that shows a fault, and the witness.
    pub fn violation(&self) -> Option<(usize, &Witness)> {
        self.evidence.iter().enumerate().find_map(|(input, evidence)| match evidence {
            Evidence::Violated(witness) => Some((input, witness)),
            _ => None,
        })
    }

    /// Whether it shows a fault, or runs far longer than its source.
    pub fn looks_wrong(&self) -> bool {
        self.violation().is_some() || self.evidence.iter().any(|evidence| evidence.runaway().is_some())
    }

    /// Why the oracle could not follow it to its end, if it could not on some input.
    pub fn why_unjudged(&self) -> Option<&Reason> {
        self.evidence.iter().find_map(Evidence::why_unjudged)
    }
}

impl Reference {
    /// The oracle's budget for one run of compiled IR.
    pub fn steps(&self) -> u64 {
        let source_steps = self.observations.iter().map(|observation| observation.details.steps).max().unwrap_or(0);
        (STEPS_FOR_ANY_PROGRAM + STEPS_PER_SOURCE_STEP * source_steps).min(10 * Options::default().steps)
    }

    /// The same with only the input at this position.
    pub(crate) fn on_input(&self, input: usize) -> Self {
        Self {
            program: self.program.clone(),
            meant: self.meant.clone(),
            meaning: self.meaning.clone(),
            opaque_ops: self.opaque_ops.clone(),
            entry: self.entry.clone(),
            platform: self.platform.clone(),
            settings: self.settings.clone(),
            detours: self.detours.clone(),
            is_marked: self.is_marked,
            inputs: self.inputs.get(input).cloned().into_iter().collect(),
            observations: self.observations.get(input).cloned().into_iter().collect(),
        }
    }

    /// The module without the flags that are forgiven in it, which LLVM would otherwise make use of.
    pub fn mended(&self, module: &Module) -> Module {
        self.detours.mended(module.clone(), self.is_marked)
    }

    /// What the oracle is to run for some IR, if it is to.
    fn runnable(&self, ir: &Ir) -> Result<Ir, Reason> {
        let meant = self.meaning.of(ir).map_err(|failure| Reason::NoMeaning(failure.to_string()))?;
        let is_lowered = |module: &Module| module.symbol(&self.entry).is_some_and(|entry| entry.dialect() == "llvm");
        let is_large = self.observations.iter().any(|source| source.details.steps > MOST_SOURCE_STEPS_ONCE_LOWERED);
        if is_large && !is_lowered(&self.meant) && meant.module().is_ok_and(is_lowered) {
            Err(Reason::TooCostly)
        } else {
            Ok(meant)
        }
    }

    pub fn judge(&self, ir: Ir, demands: Demands) -> Judged {
        let forgiven = RefCell::new(Vec::<String>::new());
        let forgives = |op: &_, flag| {
            let excuse = self.detours.excuse(op, flag, self.is_marked);
            let mut forgiven = forgiven.borrow_mut();
            if let Some(id) = excuse.filter(|&id| forgiven.iter().all(|known| known != id)) {
                forgiven.push(id.into());
            }
            excuse.is_some()
        };
        let options = Options {
            steps: self.steps() * if demands.is_instrumented { STEPS_PER_INSTRUMENTED_STEP } else { 1 },
            forgives: &forgives,
            source: Some(&self.meant),
            declared: &|name| self.opaque_ops.declared(name),
            gpu: gpu_of(&self.platform),
            zeroes_memory: demands.has_packed_elements,
            ..Options::default()
        };
        let mut oracle = Oracle { entry: &self.entry, options };
        let meant = if self.inputs.is_empty() { Ok(ir.clone()) } else { self.runnable(&ir) };
        let mut judged = Judged::taken_as_right(ir);
        for (input, source) in self.inputs.iter().zip(&self.observations) {
            let evidence = match meant.clone().and_then(|ir| observe_like(&mut oracle, &ir, input, source)) {
                Ok(target) => {
                    let evidence = with_demands(refine(source, &target), &target, demands);
                    let evidence = self.opaque_ops.discounted(evidence, source, &target);
                    judged.observations.push(target);
                    evidence
                }
                Err(reason) => Evidence::Unknown(reason),
            };
            let is_violated = matches!(evidence, Evidence::Violated(_));
            judged.evidence.push(evidence);
            if is_violated || plumb_sandbox::is_cancelled() {
                break;
            }
        }
        Judged { forgiven: forgiven.take(), ..judged }
    }
}

/// Runs IR with the `vscale` of its source. If only the passes have brought in scalable vectors, it must be right with
/// each, and the run is the first that is not.
fn observe_like(oracle: &mut Oracle, ir: &Ir, input: &Input, source: &Observation) -> Result<Observation, Reason> {
    oracle.options.vscale = source.details.vscale.unwrap_or(VSCALES[0]);
    let mut target = observe(oracle, ir, input)?;
    if source.details.vscale.is_none() && target.details.vscale.is_some() {
        for &vscale in &VSCALES[1..] {
            if !matches!(refine(source, &target), Evidence::Holds { .. }) {
                break;
            }
            oracle.options.vscale = vscale;
            target = observe(oracle, ir, input)?;
        }
    }
    Ok(target)
}

fn observe(oracle: &mut Oracle, ir: &Ir, input: &Input) -> Result<Observation, Reason> {
    let module = ir.module().map_err(|error| Reason::Unreadable(error.to_string()))?;
    match oracle.run(module, std::slice::from_ref(input)) {
        Ok(mut observations) => Ok(observations.remove(0)),
        Err(NotRun::Entry(error)) => Err(Reason::Entry(error)),
        Err(other) => Err(Reason::NotExecuted(format!("{other:?}"))),
    }
}

/// A buffer that is returned is the caller's to free.
fn with_demands(evidence: Evidence, target: &Observation, demands: Demands) -> Evidence {
    let returns_no_buffer = target.has_returned() && target.results().iter().all(|result| result.shape.is_none());
    let leaks = demands.frees_buffers && target.details.leaked > 0 && returns_no_buffer;
    let leak = |compared| Evidence::Violated(Witness { symptom: Symptom::Leaks(target.details.leaked), compared });
    match evidence {
        Evidence::Holds { compared } if leaks => leak(compared),
        Evidence::Unknown(_) if leaks => leak(0),
        other => other,
    }
}
