//! What the tests of meaning need of MLIR: to parse a program, and to compare it with native code.
#![allow(dead_code)]

use plumb_check::{Depth, Detours, Options, Patience, Tools, Verdict, check};
use plumb_diagnose::{Diagnosis, Effort, examine};
use plumb_generator::TestCase;
use plumb_ir::Module;
use plumb_lowering::{Pipeline, Toolchain, custom_syntax};

pub struct Mlir {
    pub tools: Tools,
    /// The known faults of the lowering that generated programs have met.
    detours: Detours,
}

impl Mlir {
    pub fn new() -> Self {
        Self { tools: Tools::new(&Toolchain::locate(None).unwrap()).unwrap(), detours: Detours::default() }
    }

    /// Parses and verifies a program.
    pub fn read(&mut self, source: &str) -> Result<Module, String> {
        self.tools.read(source.as_bytes(), "test").map_err(|error| error.to_string())
    }

    /// The custom form of a module, unless MLIR cannot read back what it prints.
    pub fn custom(&mut self, module: &Module) -> Option<String> {
        custom_syntax(&mut *self.tools.compiler, &module.to_string())
    }

    /// Whether `@main` means the same after these passes and lowering, in the oracle and as native code.
    pub fn compare(&mut self, source: &str, passes: &str) -> Result<(), String> {
        let passes: Pipeline = passes.parse().unwrap();
        let case = TestCase::new(self.read(source)?, &passes.0);
        let outcome = check(&mut self.tools, &case, Options::thorough(&Detours::default()));
        let outcome = outcome.map_err(|error| error.to_string())?;
        // Native code cannot call a function that has no body, nor the async runtime.
        let excuses = ["has no body", "it needs the async runtime"];
        let has_run = outcome.executed() || excuses.iter().any(|excuse| outcome.message().ends_with(excuse));
        match outcome.verdict() {
            Verdict::Agree if has_run => Ok(()),
            verdict => Err(format!("{verdict}: {}", outcome.message())),
        }
    }

    /// The same for a generated program. It steps around the faults that earlier ones have met.
    pub fn agrees_on_generated(&mut self, module: &Module, passes: &str) -> bool {
        let case = TestCase::new(module.clone(), &passes.parse::<Pipeline>().unwrap().0);
        let options = Options { depth: Depth::Native, patience: Patience::Little, ..Options::thorough(&self.detours) };
        let effort = if self.detours.forgiven.len() < 2 { Effort::Culprit } else { Effort::Pass };
        let examination = examine(&mut self.tools, &case, options, effort).unwrap();
        for flag in examination.diagnoses.iter().filter_map(Diagnosis::forgiven) {
            self.detours.forgive(flag);
        }
        examination.outcome.verdict() == Verdict::Agree && examination.outcome.executed()
    }
}
