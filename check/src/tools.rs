//! The compiler and the executors that a check uses. They keep workers warm, and no state of any case.

use crate::devices::Devices;
use crate::error::Error;
use crate::executor::Executor;
use crate::opaque::OpaqueOps;
use crate::options::Patience;
use plumb_execute::{Jit, LlvmProgram};
use plumb_generator::TestCase;
use plumb_ir::Module;
use plumb_lowering::{Compiler, Ir, Meaning, Pass, Settings, Target, Toolchain, ToolchainError};
use plumb_sandbox::{Memcheck, Writes};
use plumb_solver::Solver;

/// A thread needs its own.
pub struct Tools {
    pub compiler: Box<dyn Compiler>,
    pub native: Box<dyn Executor<LlvmProgram>>,
    pub devices: Devices,
    /// What to lower kernels to, where the passes do not say.
    pub target: Option<Target>,
    pub meaning: Meaning,
    pub(crate) solver: Option<Solver>,
    /// Where a user's command may write.
    pub(crate) writes: Writes,
    pub(crate) opaque_ops: OpaqueOps,
    pub(crate) memcheck: Option<UnderMemcheck>,
}

/// A second compiler and a second JIT, under valgrind.
pub(crate) struct UnderMemcheck {
    pub valgrind: Memcheck,
    pub compiler: Box<dyn Compiler>,
    pub jit: Jit,
}

impl Tools {
    pub fn new(toolchain: &Toolchain) -> Result<Self, ToolchainError> {
        Self::under(toolchain, None)
    }

    /// With memcheck, if it is given.
    pub fn under(toolchain: &Toolchain, memcheck: Option<&Memcheck>) -> Result<Self, ToolchainError> {
        let mut tools = Self::with(toolchain.compiler(None)?, Box::new(Jit::default()));
        tools.meaning = toolchain.meaning()?;
        tools.solver = if tools.meaning.terms.forgoes_the_solver { None } else { Solver::locate() };
        tools.writes = toolchain.writes();
        if let Some(valgrind) = memcheck {
            let compiler = toolchain.compiler(memcheck)?;
            tools.memcheck = Some(UnderMemcheck { valgrind: valgrind.clone(), compiler, jit: Jit::under(valgrind) });
        }
        Ok(tools)
    }

    pub fn with(compiler: Box<dyn Compiler>, native: Box<dyn Executor<LlvmProgram>>) -> Self {
        Self {
            compiler,
            native,
            devices: Devices::default(),
            target: None,
            meaning: Meaning::default(),
            solver: None,
            writes: Writes::default(),
            opaque_ops: OpaqueOps::default(),
            memcheck: None,
        }
    }

    pub fn has_memcheck(&self) -> bool {
        self.memcheck.is_some()
    }

    /// Makes the next check start in fresh workers.
    pub fn restart(&mut self) {
        self.compiler.restart();
        self.native.restart();
        self.devices.restart();
    }

    /// The same for those under valgrind, which take seconds to get going again.
    pub fn restart_memcheck(&mut self) {
        if let Some(UnderMemcheck { compiler, jit, .. }) = &mut self.memcheck {
            compiler.restart();
            jit.restart();
        }
    }

    /// Reads and verifies a file in any syntax. Its ops keep their lines.
    pub fn read(&mut self, bytes: &[u8], name: &str) -> Result<Module, Error> {
        let parsed = self.compiler.parse(bytes, name, Patience::Ample.limits(bytes.len()));
        let ir = parsed.map_err(|failure| Error::of_source(name, failure))?;
        ir.module().cloned().map_err(|error| Error::Source(format!("{name}: {}", error.message)))
    }

    /// Fails unless the compiler's verifier accepts a module that has been built. Only then may the oracle run it.
    pub fn verify(&mut self, module: &Module) -> Result<(), Error> {
        let ir = Ir::located(module);
        self.compiler.verify(&ir, &ample(&ir)).map_err(|failure| Error::of_source(ir.name(), failure))
    }

    /// What a pass makes of a module, if that verifies.
    pub fn compile(&mut self, module: &Module, pass: &Pass) -> Option<Module> {
        let ir = Ir::located(module);
        self.compiler.compile(&ir, std::slice::from_ref(pass), &ample(&ir)).ok()?.module().ok().cloned()
    }

    /// Fails unless the compiler has each of these passes, with these options.
    pub fn validate(&mut self, passes: &[Pass]) -> Result<(), Error> {
        for pass in passes {
            if let Err(failure) = self.compiler.validate(pass) {
                let cause = Error::unless_about_the_ir(failure)?.to_string();
                return Err(Error::Pass { pass: pass.name.clone(), cause });
            }
        }
        Ok(())
    }

    /// Fails if one of these passes is nested under an op that it cannot run on. MLIR says so only once it is run, and
    /// would then refuse every program of a campaign.
    pub fn validate_nesting(&mut self, passes: &[Pass]) -> Result<(), Error> {
        let empty = Ir::of(&Module::default());
        for pass in passes {
            let compiled = self.compiler.compile(&empty, std::slice::from_ref(pass), &Settings::default());
            if compiled.is_err_and(|failure| failure.is_about_nesting()) {
                let name = &pass.name;
                let cause = format!(
                    "it does not run on a module\n  help: name the op that it runs on, as in \"builtin.module(func.func({name}))\""
                );
                return Err(Error::Pass { pass: name.clone(), cause });
            }
        }
        Ok(())
    }

    /// Lets a compiler that starts processes take these cases of a campaign through one.
    pub fn prepare(&mut self, cases: &[&TestCase]) {
        if cases.len() < 2 {
            return;
        }
        let texts: Vec<_> = cases.iter().map(|case| (case.program.to_string(), case.plan.pipeline().0)).collect();
        let whole: Vec<(&str, &[Pass])> = texts.iter().map(|(text, passes)| (&**text, &passes[..])).collect();
        let mut stages = Vec::new();
        for (&(text, passes), case) in whole.iter().zip(cases) {
            let optimizations = case.plan.optimizations.len();
            // What each of the user's passes changes is noted.
            let first = if case.plan.is_aimed { 0 } else { optimizations };
            stages.extend((first..=optimizations).map(|length| (text, &passes[..length])));
            stages.push((text, passes));
        }
        stages.dedup();
        let limits = Patience::Little.limits(whole.iter().map(|job| job.0.len()).max().unwrap_or(0));
        self.compiler.prepare(&stages, limits);
        if let Some(memcheck) = &mut self.memcheck {
            memcheck.compiler.prepare(&whole, limits);
        }
    }
}

fn ample(ir: &Ir) -> Settings {
    Settings { limits: Patience::Ample.limits(ir.text().len()), ..Settings::default() }
}
