//! What a witness other than the oracle has to say of a compilation.

use crate::evidence::{Observer, Reason, Testimony};
use crate::fault::Fault;
use crate::observation::Observation;
use plumb_device::Work;

#[derive(Default)]
pub(super) struct Execution {
    /// All but the faults.
    pub testimonies: Vec<Testimony>,
    pub faults: Vec<Fault>,
    /// Those of native code.
    pub observations: Vec<Observation>,
    pub is_translated: bool,
    pub ran_on: Option<String>,
    /// Whether the kernels were compiled, from IR that the oracle finds right.
    pub compiled: bool,
    /// Whether the host's side of a program with kernels has run as native code.
    pub has_run_the_host: bool,
    pub work: Option<Work>,
}

impl Execution {
    pub fn with_reason(mut self, reason: Reason) -> Self {
        self.testimonies.push(Testimony::unknown(Observer::Compiler, reason));
        self
    }

    pub fn not_executed(self, why: impl Into<String>) -> Self {
        self.with_reason(Reason::NotExecuted(why.into()))
    }

    pub fn declined(self, step: &str, diagnostic: impl ToString) -> Self {
        self.with_reason(Reason::Declined { step: step.into(), diagnostic: diagnostic.to_string() })
    }

    pub fn with_fault(mut self, fault: Fault) -> Self {
        self.faults.push(fault);
        self
    }
}
