//! What a compiler makes of a module and at what cost, with no judgement of it.

use crate::checker::{KERNEL_ALLOWANCE, source_error};
use crate::{Checker, Error, Patience};
use plumb_ir::Module;
use plumb_lowering::{Cost, Driver, Failure, Form, Pass, Platform, Toolchain, ToolchainError};
use std::path::Path;

impl Checker {
    /// One whose costs are instructions. `program` serves as a worker under callgrind.
    pub fn counting(toolchain: &Toolchain, program: &Path) -> Result<Self, ToolchainError> {
        Ok(Self { driver: toolchain.counting_driver(program)?, ..Self::new(toolchain)? })
    }

    /// The plainest lowering of a module that the toolchain has.
    pub fn default_route(&mut self, module: &Module) -> Vec<Pass> {
        self.lowering(module, &Platform::of(module, &[], self.target))
    }

    pub fn measure(
        &mut self,
        text: &str,
        passes: &[Pass],
        translates: bool,
        patience: Patience,
    ) -> Result<Cost, Error> {
        self.driver.limit(patience.limits(text.len() + KERNEL_ALLOWANCE));
        self.driver.measure(text, passes, translates).map_err(|failure| source_error("workload", failure))
    }

    /// The seconds that our own LLVM takes to read LLVM IR and make machine code of it at -O0.
    pub fn code_generation(&mut self, ir: &str) -> Option<f64> {
        self.jit.time_to_compile(ir, Patience::Ample.limits(ir.len())).map(|time| time.as_secs_f64())
    }

    /// The module as it is read, after each pass, and as LLVM IR if it is lowered. The last may say how the compiler failed.
    pub fn outputs(&mut self, module: &Module, passes: &[Pass]) -> Result<Vec<String>, Error> {
        let (text, driver, mut outputs) = (module.to_string(), &mut *self.driver, Vec::new());
        driver.mark(&[]);
        driver.disable(None);
        driver.limit(Patience::Enough.limits(text.len()));
        driver.prepare(&(0..=passes.len()).map(|length| (&*text, &passes[..length])).collect::<Vec<_>>());
        let failure = match print_each(driver, &text, passes, &mut outputs) {
            Ok(()) => return Ok(outputs),
            Err(Failure::Unavailable(cause)) => return Err(Error::Unavailable(cause)),
            Err(Failure::Refused(_)) => "// It is refused.",
            Err(Failure::Invalid(_)) => "// It does not verify.",
            Err(Failure::Died { .. }) => "// The compiler has died.",
        };
        outputs.push(failure.into());
        Ok(outputs)
    }
}

fn print_each(driver: &mut dyn Driver, text: &str, passes: &[Pass], outputs: &mut Vec<String>) -> Result<(), Failure> {
    outputs.push(driver.load(text.as_bytes(), "").and_then(|()| driver.print(Form::Generic))?);
    for pass in passes {
        outputs.push(driver.apply(std::slice::from_ref(pass)).and_then(|()| driver.print(Form::Generic))?);
    }
    if outputs.last().is_some_and(|ir| ir.contains("\"llvm.func\"") && !ir.contains("\"func.func\"")) {
        outputs.push(driver.translate()?);
    }
    Ok(())
}
