//! The JIT as an executor.

use super::{Executor, NotRun};
use crate::observation::{End, Observation};
use plumb_execute::{Failure, Jit, LlvmProgram, Output};
use plumb_oracle::Input;
use plumb_sandbox::{Death, Fate};

impl Executor<LlvmProgram> for Jit {
    fn run(&mut self, program: &LlvmProgram, inputs: &[Input]) -> Result<Vec<Observation>, NotRun> {
        let outputs = match Jit::run(self, program, inputs) {
            Ok(outputs) => outputs,
            Err(Failure::Refused(why)) => return Err(NotRun::Refused(why)),
            Err(Failure::Compiling(death)) => return Err(NotRun::CodeGeneration(of_the_code(death)?)),
            Err(Failure::Unavailable(error)) => {
                return Err(NotRun::Unavailable(format!("no worker for the JIT: {error}")));
            }
        };
        let observation = |output| match output {
            Ok(Output { printed, results, buffers }) => {
                Ok(Observation { printed, end: End::Returned(results), buffers, ..Observation::default() })
            }
            Err(death) => Ok(Observation { end: End::Died(of_the_code(death)?), ..Observation::default() }),
        };
        outputs.into_iter().map(observation).collect()
    }

    fn restart(&mut self) {
        Jit::restart(self);
    }
}

/// Gives a death back, unless it is our own doing.
fn of_the_code(death: Death) -> Result<Box<Death>, NotRun> {
    match death.fate {
        Fate::Cancelled => Err(NotRun::Unavailable("it was interrupted".into())),
        Fate::Panicked => Err(NotRun::Internal(format!("the JIT's worker {death}"))),
        _ => Ok(Box::new(death)),
    }
}
