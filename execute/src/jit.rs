//! The worker's side: compiling LLVM IR and calling it.

use crate::aggregates::forward_fields;
use crate::call::{Call, ResultKind};
use crate::engine::Engine;
use crate::invoke::{Entry, invoke};
use crate::protocol::{OptLevel, Reply, Request};
use crate::runtime;
use crate::trampoline::{SlotCounts, TRAMPOLINE, add_trampoline};
use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{CodeModel, FileType, InitializationConfig, RelocMode, Target, TargetMachine};
use inkwell::values::{BasicValue, GlobalValue};
use plumb_sandbox::memcheck::{unwatched, watched};

/// The address of each function that compiled code may call.
type Provided = std::collections::HashMap<std::ffi::CString, *const ()>;

/// The code that the next call runs.
#[derive(Clone, Copy)]
struct Compiled {
    entry: Entry,
    slots: SlotCounts,
}

struct Server {
    context: &'static Context,
    o2_machine: TargetMachine,
    o0_machine: TargetMachine,
    provided: Provided,
    o0_engine: Engine,
    o2_engine: Engine,
    compiled: Option<Compiled>,
}

pub(crate) fn start() -> impl FnMut(Request) -> Result<Reply, String> {
    let mut server = Server::new();
    move |request| server.as_mut().map_err(|why| why.clone())?.serve(request)
}

impl Server {
    fn new() -> Result<Self, String> {
        let context = &*Box::leak(Box::new(Context::create()));
        let provided = runtime::functions();
        for (name, address) in &provided {
            // SAFETY: the name is a C string, and the address that of a function which lives as long as the process.
            unsafe { inkwell::llvm_sys::support::LLVMAddSymbol(name.as_ptr(), address.cast_mut().cast()) };
        }
        Ok(Self {
            context,
            o2_machine: host_machine(OptimizationLevel::Default)?,
            o0_machine: host_machine(OptimizationLevel::None)?,
            provided,
            o0_engine: Engine::new(context, OptimizationLevel::None),
            o2_engine: Engine::new(context, OptimizationLevel::Default),
            compiled: None,
        })
    }

    fn serve(&mut self, request: Request) -> Result<Reply, String> {
        match request {
            Request::Compile { ir, entry, level } => unwatched(|| self.compile(ir, &entry, level)),
            Request::Run(call, launches) => {
                crate::gpu_runtime::expect(launches);
                self.run(&call)
            }
            Request::Emit(ir) => {
                let module = read(self.context, &self.o0_machine, ir)?;
                let object = self.o0_machine.write_to_memory_buffer(&module, FileType::Object);
                object.map_err(|error| error.to_string())?;
                Ok(Reply::default())
            }
        }
    }

    fn compile(&mut self, ir: String, entry: &str, level: OptLevel) -> Result<Reply, String> {
        self.compiled = None;
        let module = read(self.context, &self.o2_machine, ir)?;
        ensure_self_contained(&module, &self.provided)?;
        let function = module.get_function(entry).ok_or_else(|| format!("the lowered module has no @{entry}"))?;
        function.set_linkage(inkwell::module::Linkage::External);
        let has_state = module.get_globals().any(|global| !global.is_constant());
        let (entry, slots) = if function.count_params() == 0 && function.get_type().get_return_type().is_none() {
            (entry, SlotCounts::default())
        } else {
            let slots = add_trampoline(self.context, &module, &self.o2_machine.get_target_data(), function);
            (TRAMPOLINE, slots.map_err(|error| error.to_string())?)
        };
        if level == OptLevel::O2 {
            let optimized = module.run_passes("default<O2>", &self.o2_machine, PassBuilderOptions::create());
            optimized.map_err(|error| error.to_string())?;
        } else {
            forward_fields(&module);
        }
        let engine = match level {
            OptLevel::O0 => &mut self.o0_engine,
            OptLevel::O2 => &mut self.o2_engine,
        };
        let address = engine.load(&module, entry)?;
        // SAFETY: it is the trampoline or takes nothing, and is dropped before anything else is loaded. Whatever else
        // it does is what is being tested, and can harm only this worker.
        self.compiled = Some(Compiled { entry: unsafe { std::mem::transmute::<usize, Entry>(address) }, slots });
        Ok(Reply { has_state, ..Reply::default() })
    }

    fn run(&self, call: &Call) -> Result<Reply, String> {
        let Compiled { entry, slots } = self.compiled.ok_or("nothing is compiled")?;
        let results = call.results.iter().map(ResultKind::slots).sum();
        if slots != (SlotCounts { arguments: call.arguments.len(), results }) {
            return Err("the entry has another calling convention than MLIR's default".into());
        }
        Ok(Reply { output: watched(|| invoke(entry, call)), ..Reply::default() })
    }
}

/// Like [`start`], but it first compiles and runs one module. valgrind translates code as it first runs, and each fork
/// then inherits those translations.
pub(crate) fn start_warm() -> impl FnMut(Request) -> Result<Reply, String> {
    let mut serve = unwatched(start);
    let ir = "declare void @printI64(i64)\ndefine void @f() {\ncall void @printI64(i64 1)\nret void\n}";
    let _ = serve(Request::Compile { ir: ir.into(), entry: "f".into(), level: OptLevel::O0 });
    let _ = serve(Request::Run(Call::default(), Vec::new()));
    serve
}

/// A baseline CPU, so that a finding is the same on every machine of an architecture.
fn host_machine(level: OptimizationLevel) -> Result<TargetMachine, String> {
    Target::initialize_native(&InitializationConfig::default())?;
    let triple = TargetMachine::get_default_triple();
    let target = Target::from_triple(&triple).map_err(|error| error.to_string())?;
    let machine = target.create_target_machine(&triple, "", "", level, RelocMode::Default, CodeModel::JITDefault);
    machine.ok_or_else(|| "LLVM cannot compile for this machine".into())
}

fn read(context: &'static Context, machine: &TargetMachine, mut ir: String) -> Result<Module<'static>, String> {
    let is_assembly = |line: &str| line.starts_with("module asm") || (line.starts_with(' ') && line.contains(" asm "));
    if ir.contains("asm ") && ir.lines().any(is_assembly) {
        return Err("the module holds assembly, which could read files or replace the runtime".into());
    }
    ir.push('\0');
    let module = context.create_module_from_ir(MemoryBuffer::create_from_memory_range_copy(ir.as_bytes(), "lowered"));
    let module = module.map_err(|error| format!("LLVM cannot read the translated module: {error}"))?;
    module.set_triple(&machine.get_triple());
    module.set_data_layout(&machine.get_target_data().get_data_layout());
    // No code generator takes the matrix intrinsics, and no default pipeline lowers them.
    if ir.contains("@llvm.matrix.") {
        let lowered = module.run_passes("lower-matrix-intrinsics", machine, PassBuilderOptions::create());
        lowered.map_err(|error| error.to_string())?;
    }
    Ok(module)
}

/// Refuses a module that uses a symbol which neither it nor our runtime defines.
fn ensure_self_contained(module: &Module, provided: &Provided) -> Result<(), String> {
    let functions = module.get_functions().filter(|function| function.get_intrinsic_id() == 0);
    let mut symbols = functions.map(|function| function.as_global_value()).chain(module.get_globals());
    let is_used = |symbol: &GlobalValue| symbol.as_pointer_value().get_first_use().is_some();
    let is_missing =
        |symbol: &GlobalValue| symbol.is_declaration() && is_used(symbol) && !provided.contains_key(symbol.get_name());
    match symbols.find(is_missing) {
        Some(symbol) => Err(format!("@{} is not part of the runtime", symbol.get_name().to_string_lossy())),
        None => Ok(()),
    }
}
