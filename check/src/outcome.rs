//! What a check concludes, and how to say it.

use crate::effects::Effects;
use crate::evidence::{Evidence, Observer, Proof, Reason, Searched, Testimony};
use crate::fault::Fault;
use crate::observation::Observation;
use crate::verdict::{Judgement, Verdict, verdict};
use plumb_device::Work;
use plumb_generator::NoCase;
use plumb_lowering::Pass;
use plumb_oracle::{Run, Site};

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// All that is known of the passes under test, less the faults.
    pub(crate) testimonies: Vec<Testimony>,
    pub(crate) searched: Searched,
    /// More than one only where the check stepped around a fault and went on.
    pub faults: Vec<Fault>,
    /// What the source does on each input on which it is defined.
    pub expected: Vec<Observation>,
    /// What the compiled program does on those: as native code if that ran on all, and else in the oracle.
    pub actual: Vec<Observation>,
    /// Those of the plan's optimizations that ran, and those that were left out since the oracle cannot follow them.
    pub ran: Vec<Pass>,
    pub left_out: Vec<Pass>,
    pub effects: Effects,
    /// Whether something was compared after all of the plan's optimizations, whatever came of the lowering.
    pub(crate) judged_optimizations: bool,
    /// The ids of the faults whose flags were forgiven.
    pub forgiven: Vec<String>,
    /// What it ran on besides the oracle, such as "the CPU".
    pub ran_on: Option<String>,
    /// Whether its kernels were compiled to PTX, AMDGCN or valid SPIR-V, from IR that the oracle finds right.
    pub compiled: bool,
    /// Whether the host's side of a program with kernels has run as native code.
    pub has_run_the_host: bool,
    /// What a device has been given, or is to be.
    pub work: Option<Work>,
}

impl Outcome {
    /// That of a case that is not checked at all.
    pub fn unknown(reason: Reason) -> Self {
        Self { testimonies: vec![Testimony::unknown(Observer::Oracle, reason)], ..Self::default() }
    }

    /// That of a case which a first compile has shown these passes to leave as it is.
    pub fn of_unchanged(passes: &[Pass]) -> Self {
        let mut outcome = Self::unknown(Reason::NotChecked("the passes leave the program as it is".into()));
        outcome.effects.passes.extend(passes.iter().map(|pass| (pass.name.clone(), Some(false))));
        outcome
    }

    /// The outcome for a source whose run has stopped early, if it has.
    pub fn of_stopped(source: &Run) -> Option<Self> {
        source.end.as_ref().err().map(|stop| Self::unknown(Reason::of_source(stop, &source.calls)))
    }

    pub fn of_no_case(why: &NoCase) -> Self {
        let stopped = if let NoCase::NoInput { run, .. } = why { Self::of_stopped(run) } else { None };
        stopped.unwrap_or_else(|| Self::unknown(Reason::NoInput(why.to_string())))
    }

    pub fn judgement(&self) -> Judgement {
        let faults = self.faults.iter().map(Fault::testimony);
        verdict(&faults.chain(self.testimonies.iter().cloned()).collect::<Vec<_>>()).strengthened(self.searched)
    }

    pub fn verdict(&self) -> Verdict {
        self.judgement().verdict
    }

    /// Whether the program was lowered fully, and ran natively or on a device.
    pub fn executed(&self) -> bool {
        self.ran_on.is_some()
    }

    /// Whether something that the compiled program does was compared with its source.
    pub fn is_judged(&self) -> bool {
        let is_compared = |fault: &Fault| fault.testimony().observer != Observer::Compiler;
        self.judged_optimizations || self.judgement().compared > 0 || self.faults.iter().any(is_compared)
    }

    /// Whether a pass has changed how the entry is called, so that the compiled program could not be run.
    pub fn lost_the_entry(&self) -> bool {
        matches!(self.judgement().reason, Some(Reason::Entry(_)))
    }

    /// The op of the source that is undefined or unsupported.
    pub fn site(&self) -> Option<Site> {
        if let Reason::Source { stop, .. } = self.judgement().reason? { stop.site } else { None }
    }

    /// The names of the passes that have changed the IR, in order.
    pub fn changed(&self) -> Vec<String> {
        let mut names = Vec::new();
        for pass in self.ran.iter().filter(|pass| self.effects.passes.get(&pass.name) == Some(&Some(true))) {
            if !names.contains(&pass.name) {
                names.push(pass.name.clone());
            }
        }
        names
    }

    /// One sentence on the verdict. For a fault, it is the symptom.
    pub fn message(&self) -> String {
        if let Some(fault) = self.faults.first() {
            return fault.to_string();
        }
        let judgement = self.judgement();
        let mut message = match &judgement.reason {
            None => self.agreement(&judgement),
            Some(reason @ (Reason::LessDefinite(_) | Reason::Target(_) | Reason::Unreadable(_) | Reason::Entry(_))) => {
                format!("after the passes, {reason}")
            }
            Some(Reason::NotExecuted(why)) => return format!("nothing was compared: {why}"),
            Some(reason) => reason.to_string(),
        };
        message += match self.searched.proof.filter(|_| judgement.reason.is_none()) {
            Some(Proof::ByTheSolver) => "; Z3 proves it for all inputs",
            Some(Proof::ByExhaustion) => "; the source is defined on no other input",
            None => "",
        };
        for testimony in &self.testimonies {
            if let Some(Reason::NotExecuted(why)) = testimony.evidence.reason() {
                message += &format!("; {}not executed, since {why}", if self.compiled { "compiled, and " } else { "" });
            }
        }
        if let Some(first) = self.left_out.first() {
            message +=
                &format!("; the passes from `{}` on were not run, since the oracle cannot follow them", first.name);
        }
        message
    }

    fn agreement(&self, judgement: &Judgement) -> String {
        if judgement.compared == 0 {
            return "the program stays defined, and has nothing to observe".into();
        }
        let by = |observer| self.testimonies.iter().filter(move |testimony| testimony.observer == observer);
        let holds = |testimony: &Testimony| matches!(testimony.evidence, Evidence::Holds { .. });
        let mut doubts = by(Observer::Oracle).filter_map(|testimony| testimony.evidence.reason());
        match (&self.ran_on, doubts.rfind(|reason| !matches!(reason, Reason::NothingDefinite))) {
            (Some(device), _) if by(Observer::Device).any(holds) => format!("the oracle and {device} agree"),
            (Some(command), _) if by(Observer::External).any(holds) => format!("the oracle and {command} agree"),
            _ if !by(Observer::Native).any(holds) => "the oracle finds the meaning kept".into(),
            _ if by(Observer::Oracle).next().is_none() => {
                "native code does the same before and after the passes; it is too large for the oracle".into()
            }
            (_, Some(doubt)) => format!("native code agrees; in the lowered IR, {doubt}"),
            (_, None) => "the oracle and native code agree".into(),
        }
    }
}
