//! Whether one function refines another on all inputs, by Z3.
//!
//! Both functions are run on symbolic arguments, with the oracle's poison and undefined behaviour. Each op's encoding
//! is a row in `dialects/`, and whatever has no row makes the answer unknown. `docs/solver.md` says what a proof means.
#![forbid(unsafe_code)]

mod arguments;
mod choices;
mod dialects;
mod encoder;
mod float;
mod int;
mod memory;
mod outcome;
mod refinement;
mod regions;
mod term;
#[cfg(test)]
mod tests;
mod value;
mod why;
mod z3;

use plumb_ir::Module;
use plumb_oracle::Input;
use std::path::PathBuf;
use std::time::Duration;
pub use why::Why;

#[derive(Clone, Debug)]
pub struct Solver {
    program: PathBuf,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    /// The target refines the source on every input, and the source is defined on some.
    Proved,
    /// The caller is to replay it in the oracle.
    Counterexample(Input),
    Unknown(Why),
}

impl Solver {
    /// `None` if there is no z3 on the PATH.
    pub fn locate() -> Option<Self> {
        plumb_sandbox::on_path("z3").map(|program| Self { program })
    }

    /// Is there an input of `entry` on which `source` is defined and `target` fails to refine it?
    ///
    /// MLIR must have verified both modules. `limit` is the CPU time of all runs of Z3 together.
    pub fn refines(&self, source: &Module, target: &Module, entry: &str, limit: Duration) -> Answer {
        let mut z3 = z3::Z3 { program: &self.program, time_left: limit };
        term::scope(|| refinement::decide(&mut z3, source, target, entry)).unwrap_or_else(Answer::Unknown)
    }
}
