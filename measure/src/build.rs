//! What a build of MLIR makes of a module and at what cost, with no judgement of it.

use crate::Error;
use plumb_check::{KERNEL_ALLOWANCE, Patience, Tools};
use plumb_execute::Jit;
use plumb_generator::{Config, Focus, config_for};
use plumb_ir::Module;
use plumb_lowering::{Cost, Failure, Ir, Pass, Settings, Toolchain};
use std::path::Path;

/// A toolchain, with its workers.
pub struct Build {
    toolchain: Toolchain,
    pub tools: Tools,
    /// It only times code generation.
    jit: Jit,
}

impl Build {
    pub fn new(toolchain: &Toolchain) -> Result<Self, Error> {
        Ok(Self { toolchain: toolchain.clone(), tools: Tools::new(toolchain)?, jit: Jit::default() })
    }

    /// A build whose costs are counts of instructions. `program` serves as a worker under callgrind.
    pub(crate) fn counting(toolchain: &Toolchain, program: &Path) -> Result<Self, Error> {
        let mut build = Self::new(toolchain)?;
        build.tools.compiler = toolchain.counting_compiler(program)?;
        Ok(build)
    }

    pub(crate) fn config(&mut self, focus: &Focus) -> Result<Config, Error> {
        Ok(config_for(&self.toolchain, &mut *self.tools.compiler, focus)?)
    }

    pub(crate) fn restart(&mut self) {
        self.tools.restart();
        self.jit.restart();
    }

    pub(crate) fn measure(&mut self, text: &str, passes: &[Pass], translates: bool) -> Result<Cost, Error> {
        let limits = Patience::Ample.limits(text.len() + KERNEL_ALLOWANCE);
        let cost = self.tools.compiler.measure(text, passes, translates, limits);
        Ok(cost.map_err(|failure| plumb_check::Error::of_source("workload", failure))?)
    }

    /// The seconds that our own LLVM takes to read LLVM IR and make machine code of it at -O0.
    pub(crate) fn code_generation(&mut self, ir: &str) -> Option<f64> {
        self.jit.time_to_compile(ir, Patience::Ample.limits(ir.len())).map(|time| time.as_secs_f64())
    }

    /// The module as it is read, after each pass, and as LLVM IR if it is lowered. The last may say how the compiler failed.
    pub(crate) fn outputs(&mut self, module: &Module, passes: &[Pass]) -> Result<Vec<String>, Error> {
        let mut outputs = Vec::new();
        let failure = match self.print_each(Ir::of(module), passes, &mut outputs) {
            Ok(()) => return Ok(outputs),
            Err(failure @ (Failure::Unavailable(_) | Failure::Internal(_))) => {
                return Err(plumb_check::Error::of_source("", failure).into());
            }
            Err(Failure::Refused(_) | Failure::Unreadable(_)) => "// It is refused.",
            Err(Failure::Invalid(_)) => "// It does not verify.",
            Err(Failure::Died { .. }) => "// The compiler has died.",
        };
        outputs.push(failure.into());
        Ok(outputs)
    }

    fn print_each(&mut self, mut ir: Ir, passes: &[Pass], outputs: &mut Vec<String>) -> Result<(), Failure> {
        let compiler = &mut *self.tools.compiler;
        let settings = &Settings { limits: Patience::Enough.limits(ir.text().len()), ..Settings::default() };
        let prefixes: Vec<_> = (0..=passes.len()).map(|length| (ir.text(), &passes[..length])).collect();
        compiler.prepare(&prefixes, settings.limits);
        outputs.push(compiler.compile(&ir, &[], settings)?.text().into());
        for pass in passes {
            ir = compiler.compile(&ir, std::slice::from_ref(pass), settings)?;
            outputs.push(ir.text().into());
        }
        if ir.text().contains("\"llvm.func\"") && !ir.text().contains("\"func.func\"") {
            outputs.push(compiler.translate(&ir, settings)?);
        }
        Ok(())
    }
}
