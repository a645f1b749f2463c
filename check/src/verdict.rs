//! From evidence to a verdict.

use crate::evidence::{Evidence, Observer, Reason, Searched, Symptom, Testimony};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt::{self, Display};

/// The faults come first, from the gravest down: a silent one ranks above a crash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    WrongResult,
    NewUb,
    Leak,
    BackendMismatch,
    InvalidIr,
    UninitRead,
    CompilerCrash,
    CompilerHang,
    Error,
    Undefined,
    Unsupported,
    Declined,
    Agree,
}

/// The kind of evidence that a verdict rests on, from the strongest down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    /// Refinement holds on all inputs, by the solver or since each has been run.
    Proof,
    /// The oracle has run both sides.
    Oracle,
    /// On some input, only native code or a device has shown what the compiled program does.
    Native,
}

/// A verdict, with what it rests on.
#[derive(Clone, Debug)]
pub struct Judgement {
    pub verdict: Verdict,
    /// How many definite values and events were compared, and on how many inputs.
    pub compared: usize,
    pub inputs: usize,
    pub basis: Option<Basis>,
    /// Why there is neither agreement nor a fault.
    pub reason: Option<Reason>,
}

/// The first violation decides. Without one, `agree` takes evidence that holds for every input on which there is
/// something to compare, and there must be such an input. What is unknown never counts for it.
pub fn verdict(testimonies: &[Testimony]) -> Judgement {
    for Testimony { observer, evidence, .. } in testimonies {
        if let Evidence::Violated(witness) = evidence {
            let basis = observer.basis();
            let inputs = usize::from(basis.is_some());
            return Judgement {
                verdict: witness.symptom.verdict(),
                compared: witness.compared,
                inputs,
                basis,
                reason: None,
            };
        }
    }
    let reasons = || testimonies.iter().filter_map(|testimony| testimony.evidence.reason());
    let is_decisive = |reason: &&Reason| matches!(reason, Reason::Declined { .. } | Reason::ToolFailed { .. });
    if let Some(reason) = reasons().find(is_decisive) {
        return Judgement::without_evidence(reason.clone());
    }
    let mut by_input = BTreeMap::<usize, Vec<&Testimony>>::new();
    for testimony in testimonies.iter().filter(|testimony| testimony.observer != Observer::Device) {
        if let Some(input) = testimony.input {
            by_input.entry(input).or_default().push(testimony);
        }
    }
    let mut agreement = Judgement { verdict: Verdict::Agree, compared: 0, inputs: 0, basis: None, reason: None };
    let mut has_indefinite_input = false;
    for testimonies in by_input.values() {
        let holding = testimonies.iter().filter_map(|testimony| match testimony.evidence {
            Evidence::Holds { compared } => Some((testimony.observer.basis()?, compared)),
            _ => None,
        });
        let mut reasons = testimonies.iter().filter_map(|testimony| testimony.evidence.reason());
        match holding.min() {
            Some((basis, compared)) => {
                agreement.compared += compared;
                agreement.inputs += 1;
                agreement.basis = agreement.basis.max(Some(basis));
            }
            None if reasons.clone().any(|reason| matches!(reason, Reason::NothingDefinite)) => {
                has_indefinite_input = true
            }
            None => return Judgement::without_evidence(reasons.next().cloned().unwrap_or_else(nothing_ran)),
        }
    }
    if has_indefinite_input && agreement.compared == 0 {
        Judgement::without_evidence(Reason::NothingDefinite)
    } else if agreement.inputs == 0 {
        Judgement::without_evidence(reasons().next().cloned().unwrap_or_else(nothing_ran))
    } else {
        agreement
    }
}

fn nothing_ran() -> Reason {
    Reason::NotExecuted("the program was only compiled".into())
}

impl Judgement {
    /// A search can only strengthen an agreement. What it finds wrong or cannot settle is checked as any input is.
    pub(crate) fn strengthened(mut self, searched: Searched) -> Self {
        if self.verdict == Verdict::Agree {
            self.inputs += searched.inputs;
            self.compared += searched.compared;
            self.basis = searched.proof.map(|_| Basis::Proof).or(self.basis);
        }
        self
    }

    fn without_evidence(reason: Reason) -> Self {
        let verdict = match &reason {
            Reason::Source { stop, stand_in: None } if stop.is_undefined() => Verdict::Undefined,
            Reason::Declined { .. } => Verdict::Declined,
            _ => Verdict::Unsupported,
        };
        Self { verdict, compared: 0, inputs: 0, basis: None, reason: Some(reason) }
    }
}

impl Observer {
    fn basis(self) -> Option<Basis> {
        match self {
            Self::Compiler => None,
            Self::Oracle => Some(Basis::Oracle),
            Self::Native | Self::Device | Self::External => Some(Basis::Native),
        }
    }
}

impl Symptom {
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::Differs(_) | Self::Runaway { .. } => Verdict::WrongResult,
            Self::Undefined(_) => Verdict::NewUb,
            Self::Leaks(_) => Verdict::Leak,
            Self::BackendDiffers(_) => Verdict::BackendMismatch,
            Self::InvalidIr(_) | Self::InvalidSpirv(_) => Verdict::InvalidIr,
            Self::Uninitialized(..)
            | Self::ProgramMemoryError(_)
            | Self::KernelMemoryError(_)
            | Self::CompilerMemoryError(_) => Verdict::UninitRead,
            Self::CompilerDied(death) if death.is_hang() => Verdict::CompilerHang,
            Self::CompilerDied(_) => Verdict::CompilerCrash,
        }
    }
}

impl Verdict {
    /// Whether the compiler is at fault.
    pub fn is_fault(self) -> bool {
        self.exit_code() == 1
    }

    /// Whether the compiler finished without a complaint, and the program is wrong.
    pub fn is_silent(self) -> bool {
        self < Self::InvalidIr
    }

    pub fn is_death(self) -> bool {
        matches!(self, Self::CompilerCrash | Self::CompilerHang)
    }

    pub fn exit_code(self) -> u8 {
        match self {
            Self::Agree => 0,
            Self::Error => 2,
            Self::Undefined => 3,
            Self::Unsupported | Self::Declined => 4,
            _ => 1,
        }
    }
}

impl Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}
