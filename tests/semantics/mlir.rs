//! What the tests of meaning need of MLIR: to parse a program, and to compare it with native code.
#![allow(dead_code)]

use plumb_check::{Checker, Depth, Detours, Job, Patience, Program, Verdict};
use plumb_ir::Module;
use plumb_lowering::{Pipeline, Toolchain};

pub struct Mlir {
    pub checker: Checker,
    /// The known faults of the lowering that generated programs have met.
    detours: Detours,
}

impl Mlir {
    pub fn new() -> Self {
        Self { checker: Checker::new(&Toolchain::locate(None).unwrap()).unwrap(), detours: Detours::default() }
    }

    /// Parses and verifies a program.
    pub fn read(&mut self, source: &str) -> Result<Module, String> {
        self.checker.read(source.as_bytes(), "test").map_err(|error| error.to_string())
    }

    /// The custom form of a module, unless MLIR cannot read back what it prints.
    pub fn custom(&mut self, module: &Module) -> Option<String> {
        self.checker.custom(&module.to_string())
    }

    /// Whether `@main` means the same after these passes and lowering, in the oracle and as native code.
    pub fn compare(&mut self, source: &str, passes: &str) -> Result<(), String> {
        let passes: Pipeline = passes.parse().unwrap();
        let job = Job::file(source.as_bytes(), "test", &passes, "main");
        let outcome = self.checker.check(job, &Detours::default()).map_err(|error| error.to_string())?;
        // Native code cannot call a function that has no body.
        let has_run = outcome.executed || outcome.message.ends_with("has no body");
        match outcome.verdict {
            Verdict::Agree if has_run => Ok(()),
            verdict => Err(format!("{verdict}: {}", outcome.message)),
        }
    }

    /// The same for a generated program. It steps around the faults that earlier ones have met.
    pub fn agrees_on_generated(&mut self, module: &Module, passes: &str) -> bool {
        let passes = &passes.parse().unwrap();
        let job = Job {
            blames: self.detours.forgiven().count() < 2,
            depth: Depth::Native,
            patience: Patience::Little,
            ..Job::of(Program::Module { module, passes }, "main")
        };
        let outcome = self.checker.check(job, &self.detours).unwrap();
        for fault in &outcome.faults {
            self.detours.learn(fault);
        }
        outcome.verdict == Verdict::Agree && outcome.executed
    }
}
