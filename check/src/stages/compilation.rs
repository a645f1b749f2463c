//! How far a program has come through its passes.

use crate::effects::Effects;
use crate::evidence::{Observer, Reason, Symptom, Testimony, Witness};
use crate::fault::{Doubt, Fault, Step};
use crate::reference::{Demands, Judged, Reference};
use plumb_lowering::{Ir, Pass, Pipeline, Property};
use plumb_oracle::Dispute;
use std::rc::Rc;

pub(super) struct Compilation {
    /// The passes of the case, less those that were stepped around, and how many of them have run.
    pub passes: Vec<Pass>,
    pub done: usize,
    /// The latest IR that is not known to be wrong.
    pub current: Judged,
    /// If the oracle cannot judge that IR, the first step after which it could not.
    pub unjudged_since: Option<Doubt>,
    pub faults: Vec<Fault>,
    pub effects: Effects,
    /// Why the next pass is not to run.
    pub halt: Option<Halt>,
}

pub(super) enum Halt {
    Declined(Reason),
    /// The last of the faults cannot be stepped around.
    Fault,
}

pub(super) fn oracle_testimonies(judged: &Judged) -> impl Iterator<Item = Testimony> {
    let evidence = judged.evidence.iter().cloned().enumerate();
    evidence.map(|(input, evidence)| Testimony { observer: Observer::Oracle, input: Some(input), evidence })
}

impl Compilation {
    pub fn new(source: Ir, passes: Vec<Pass>) -> Self {
        Self {
            passes,
            done: 0,
            current: Judged::taken_as_right(source),
            unjudged_since: None,
            faults: Vec::new(),
            effects: Effects::default(),
            halt: None,
        }
    }

    /// With the one that it has halted in.
    pub fn passes_that_ran(&self) -> Vec<Pass> {
        self.passes.iter().take(self.done + usize::from(self.halt.is_some())).cloned().collect()
    }

    /// What the IR is held to once the next `count` passes have run.
    pub fn demands_after(&self, count: usize) -> Demands {
        Demands::after(&self.passes[..self.done + count])
    }

    /// Goes on from IR that is not known to be wrong, which `step` has made.
    pub fn advance(&mut self, next: Judged, step: Step) {
        let earlier = self.unjudged_since.take();
        self.unjudged_since = next
            .why_unjudged()
            .map(|reason| earlier.unwrap_or(Doubt::Unjudged { since: step, reason: reason.clone() }));
        self.current = next;
    }

    /// Why an earlier step may be behind a symptom that the next one shows on an input.
    pub fn doubt_about(&self, input: usize, symptom: &Symptom) -> Option<Doubt> {
        let is_unjudged = self.current.evidence.get(input).is_some_and(|evidence| evidence.why_unjudged().is_some());
        self.unjudged_since.clone().filter(|_| is_unjudged).or_else(|| {
            let Symptom::Differs(difference) = symptom else { return None };
            let place = difference.place()?;
            self.current.observations.get(input)?.is_open_at(place).then_some(Doubt::Open(place))
        })
    }

    /// A fault that the next step shows on an input, in the current IR.
    pub fn fault(&self, reference: &Reference, step: Step, input: usize, witness: Witness) -> Fault {
        let runs = [reference.observations.get(input), self.current.observations.get(input)];
        let packs = self.passes.iter().any(|pass| pass.has(Property::PacksElements));
        let mut disputes = runs.into_iter().flatten().flat_map(|run| run.details.disputes.iter().copied());
        Fault {
            witness,
            step,
            doubt: None,
            passes: Pipeline(self.passes.clone()),
            position: self.done,
            input,
            before: Some(self.current.ir.clone()),
            after: None,
            observation: None,
            dispute: disputes.find(|&dispute| !(packs && dispute == Dispute::PackedElements)),
            reference: Rc::new(reference.on_input(input)),
            demands: self.demands_after(0),
            is_stepped_around: false,
        }
    }

    /// One that no run of the program is needed for.
    pub fn compiler_fault(&self, reference: &Reference, step: Step, symptom: Symptom) -> Fault {
        self.fault(reference, step, 0, Witness { symptom, compared: 0 })
    }
}
