//! One of LLVM's JITs, kept for many modules, since setting a target up costs as much as compiling a program.

use crate::sections::{CODE_MODEL, Sections};
use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::execution_engine::ExecutionEngine;
use inkwell::module::{Linkage, Module};

/// An engine frees the code of its modules only when it is dropped.
const MODULES_PER_ENGINE: usize = 64;

pub(crate) struct Engine {
    context: &'static Context,
    level: OptimizationLevel,
    jit: Option<ExecutionEngine<'static>>,
    modules: usize,
}

impl Engine {
    pub fn new(context: &'static Context, level: OptimizationLevel) -> Self {
        Self { context, level, jit: None, modules: 0 }
    }

    /// Compiles a module, and gives the address of its function `entry`, which is valid until the next call.
    pub fn load(&mut self, module: &Module<'static>, entry: &str) -> Result<usize, String> {
        if self.modules.is_multiple_of(MODULES_PER_ENGINE) {
            self.jit = None;
        }
        let jit = match self.jit.take() {
            Some(jit) => jit,
            None => self.create_jit()?,
        };
        let jit = self.jit.insert(jit);
        self.modules += 1;
        internalize(module);
        let entry = module.get_function(entry).ok_or_else(|| format!("@{entry} is gone"))?.as_global_value();
        entry.set_linkage(Linkage::External);
        entry.set_name(&format!("plumb.entry.{}", self.modules));
        jit.add_module(module).map_err(|()| "the module belongs to another JIT")?;
        let address = jit.get_function_address(&entry.get_name().to_string_lossy()).map_err(|error| error.to_string());
        jit.remove_module(module).map_err(|error| error.to_string())?;
        address
    }

    fn create_jit(&self) -> Result<ExecutionEngine<'static>, String> {
        let empty = self.context.create_module("");
        let jit = match CODE_MODEL {
            Some(model) => {
                let no_frame_pointer_elimination = false;
                let fast_isel = self.level == OptimizationLevel::None;
                empty.create_mcjit_execution_engine_with_memory_manager(
                    Sections::default(),
                    self.level,
                    model,
                    no_frame_pointer_elimination,
                    fast_isel,
                )
            }
            None => empty.create_jit_execution_engine(self.level),
        };
        jit.map_err(|error| error.to_string())
    }
}

/// Gives a module's definitions internal linkage, so that no other module of the engine sees them.
fn internalize(module: &Module) {
    let functions = module.get_functions().map(|function| function.as_global_value());
    for symbol in functions.chain(module.get_globals()) {
        if !symbol.is_declaration() && symbol.get_linkage() != Linkage::Appending {
            symbol.set_linkage(Linkage::Internal);
        }
    }
}
