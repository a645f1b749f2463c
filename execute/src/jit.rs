//! The worker's side: compiling LLVM IR and calling it.

use crate::aggregates::forward_fields;
use crate::engine::Engine;
use crate::{OptLevel, Reply, Request, runtime};
use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{CodeModel, FileType, InitializationConfig, RelocMode, Target, TargetMachine};
use inkwell::values::{BasicValue, GlobalValue};

use plumb_lowering::memcheck::{unwatched, watched};

type Provided = std::collections::HashMap<std::ffi::CString, *const ()>;

pub(crate) fn start() -> impl FnMut(Request) -> Reply {
    let (machine, context) = (host_machine(OptimizationLevel::Default), &*Box::leak(Box::new(Context::create())));
    let (provided, quick_machine) = (runtime::functions(), host_machine(OptimizationLevel::None));
    for (name, address) in &provided {
        // SAFETY: the name is a C string, and the address that of a function which lives as long as the process.
        unsafe { inkwell::llvm_sys::support::LLVMAddSymbol(name.as_ptr(), address.cast_mut().cast()) };
    }
    let mut engines = [OptimizationLevel::None, OptimizationLevel::Default].map(|level| Engine::new(context, level));
    let mut compiled = None;
    move |request| match request {
        Request::Compile { ir, entry, level } => {
            compiled = None;
            compiled = Some(unwatched(|| {
                let machine = machine.as_ref()?;
                let module = read(context, machine, ir)?;
                ensure_callable(&module, &entry, &provided)?;
                if level == OptLevel::O2 {
                    let optimized = module.run_passes("default<O2>", machine, PassBuilderOptions::create());
                    optimized.map_err(|error| error.to_string())?;
                } else {
                    forward_fields(&module);
                }
                engines[usize::from(level == OptLevel::O2)].load(&module, &entry)
            })?);
            Ok(Vec::new())
        }
        Request::Emit(ir) => {
            let machine = quick_machine.as_ref()?;
            let object = machine.write_to_memory_buffer(&read(context, machine, ir)?, FileType::Object);
            object.map(|_| Vec::new()).map_err(|error| error.to_string())
        }
        Request::Run => {
            let address = compiled.take().ok_or("nothing is compiled")?;
            // SAFETY: the entry takes no arguments and returns in registers, and nothing has been loaded since. Whatever
            // else it does is what is being tested, and can harm only this worker.
            Ok(watched(|| runtime::session(|| unsafe { std::mem::transmute::<usize, extern "C" fn()>(address)() })))
        }
    }
}

/// valgrind translates code as it first runs, and a fork inherits that work, so one module goes all the way first.
pub(crate) fn start_warm() -> impl FnMut(Request) -> Reply {
    let (mut serve, ir) =
        (unwatched(start), "declare void @printI64(i64)\ndefine void @f() {\ncall void @printI64(i64 1)\nret void\n}");
    [Request::Compile { ir: ir.into(), entry: "f".into(), level: OptLevel::O0 }, Request::Run]
        .into_iter()
        .for_each(|request| drop(serve(request)));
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
    if ir.lines().any(|line| line.starts_with("module asm")) {
        return Err("the module holds assembly, which could replace the runtime".into());
    }
    ir.push('\0');
    let module = context.create_module_from_ir(MemoryBuffer::create_from_memory_range_copy(ir.as_bytes(), "lowered"));
    let module = module.map_err(|error| format!("LLVM cannot read the translated module: {error}"))?;
    module.set_triple(&machine.get_triple());
    module.set_data_layout(&machine.get_target_data().get_data_layout());
    Ok(module)
}

/// The entry can be called with no arguments, and the module needs nothing but our runtime.
fn ensure_callable(module: &Module, entry: &str, provided: &Provided) -> Result<(), String> {
    let function = module.get_function(entry).ok_or_else(|| format!("the lowered module has no @{entry}"))?;
    let returns_in_memory =
        function.get_type().get_return_type().is_some_and(|ty| !ty.is_int_type() && !ty.is_float_type());
    if function.count_params() > 0 || returns_in_memory {
        return Err(format!("@{entry} takes arguments or returns more than a scalar"));
    }
    function.set_linkage(inkwell::module::Linkage::External);
    let functions = module.get_functions().filter(|function| function.get_intrinsic_id() == 0);
    let mut symbols = functions.map(|function| function.as_global_value()).chain(module.get_globals());
    let is_used = |symbol: &GlobalValue| symbol.as_pointer_value().get_first_use().is_some();
    match symbols.find(|symbol| symbol.is_declaration() && is_used(symbol) && !provided.contains_key(symbol.get_name()))
    {
        Some(symbol) => Err(format!("@{} is not part of the runtime", symbol.get_name().to_string_lossy())),
        None => Ok(()),
    }
}
