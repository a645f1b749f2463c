//! A violation, with the step that has shown it and all that it takes to look for its cause.

use crate::devices::VALIDATOR;
use crate::evidence::{Evidence, Observer, Reason, Symptom, Testimony, Witness};
use crate::executor::diagnostic;
use crate::observation::{Observation, Place};
use crate::reference::{Demands, Reference};
use crate::verdict::Verdict;
use plumb_execute::OptLevel;
use plumb_lowering::{Ir, Pass, Pipeline, TO_BINARY};
use plumb_oracle::Dispute;
use plumb_sandbox::Fate;
use std::fmt::{self, Display};
use std::rc::Rc;

/// What stands for the pass in a finding about a step that is none.
pub const TRANSLATION: &str = "mlir-to-llvmir";
pub const VALIDATION: &str = VALIDATOR;
pub(crate) const CODE_GENERATION: &str = "llvm-codegen";
const PARSER: &str = "parser";

#[derive(Clone, Debug)]
pub struct Fault {
    pub witness: Witness,
    pub step: Step,
    /// Why an earlier step may be the one at fault.
    pub doubt: Option<Doubt>,
    /// The passes of the case, less any that were stepped around before it, and how many had run before the step.
    pub passes: Pipeline,
    pub position: usize,
    /// The position of the input that shows it, among those on which the source is defined.
    pub input: usize,
    /// The IR that went into the step, and what came out if that verifies.
    pub before: Option<Ir>,
    pub after: Option<Ir>,
    /// What the compiled program does on that input.
    pub observation: Option<Observation>,
    /// A reading that the program relies on.
    pub dispute: Option<Dispute>,
    /// It has only that input.
    pub reference: Rc<Reference>,
    pub demands: Demands,
    /// Whether the case went on without the pass.
    pub is_stepped_around: bool,
}

/// What was being done when a fault showed.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Parsing,
    Pass(Pass),
    /// A compiler that is not ours to run has made the IR.
    OtherCompiler,
    Translation,
    CodeGeneration,
    Native(OptLevel),
    KernelBinaries,
    SpirvValidation,
    /// With the description of the device.
    Device(String),
    /// With the name of the user's command, which has compiled and run the source.
    External(String),
}

#[derive(Clone, Debug)]
pub enum Doubt {
    /// The oracle could not judge the IR from this earlier step on.
    Unjudged { since: Step, reason: Reason },
    /// The IR before the step left the wrong number open already. What has made it definite has broken no promise.
    Open(Place),
    /// Only native code has run the source, which so is not known to be defined. It first differs after these passes,
    /// which are one unless some IR between them does not lower.
    BeyondTheOracle { suspects: Vec<Pass> },
}

impl Step {
    /// What a finding gives as its pass.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Parsing => Some(PARSER),
            Self::Pass(pass) => Some(&pass.name),
            Self::Translation => Some(TRANSLATION),
            Self::CodeGeneration => Some(CODE_GENERATION),
            Self::KernelBinaries => Some(TO_BINARY),
            Self::SpirvValidation => Some(VALIDATION),
            Self::OtherCompiler | Self::Native(_) | Self::Device(_) | Self::External(_) => None,
        }
    }
}

impl Fault {
    pub fn verdict(&self) -> Verdict {
        self.witness.symptom.verdict()
    }

    /// The one with which it shows, if the source or the compiled program has scalable vectors.
    pub fn vscale(&self) -> Option<u32> {
        let compiled = self.observation.as_ref()?;
        compiled.details.vscale.or_else(|| self.reference.observations.first()?.details.vscale)
    }

    pub(crate) fn testimony(&self) -> Testimony {
        let observer = match (&self.step, &self.witness.symptom) {
            (Step::Native(_), _) | (_, Symptom::Runaway { .. }) => Observer::Native,
            (Step::Device(_), _) => Observer::Device,
            (Step::External(_), Symptom::Differs(_)) => Observer::External,
            _ if self.observation.is_some() => Observer::Oracle,
            _ => Observer::Compiler,
        };
        Testimony { observer, input: Some(self.input), evidence: Evidence::Violated(self.witness.clone()) }
    }
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(vscale) = self.vscale() {
            write!(f, "with a vscale of {vscale}, ")?;
        }
        match (&self.step, &self.witness.symptom) {
            (Step::Native(level), symptom @ (Symptom::Differs(_) | Symptom::BackendDiffers(_))) => {
                write!(f, "natively at -{level:?}, {symptom}")
            }
            (Step::Device(device), symptom) => write!(f, "on {device}, {symptom}"),
            (Step::External(name), Symptom::Differs(difference)) => {
                write!(f, "with `{name}`, {}", difference.closely())
            }
            (Step::External(name), Symptom::CompilerDied(death)) => match death.fate {
                Fate::Exit(_) if death.complaint.is_none() => {
                    write!(f, "`{name}` {death}: {}", diagnostic(&death.output))
                }
                _ => write!(f, "`{name}` {death}"),
            },
            (_, symptom) => symptom.fmt(f),
        }
    }
}
