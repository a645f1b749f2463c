//! The host's side of a program with kernels as native code, once the passes have lowered that too.

use super::compilation::Compilation;
use super::execution::Execution;
use super::native;
use crate::error::Error;
use crate::reference::Reference;
use crate::tools::Tools;
use plumb_ir::{Attr, Module, Op};
use plumb_lowering::Ir;
use plumb_oracle::Launch;

pub(super) fn is_lowered(reference: &Reference, module: &Module) -> bool {
    module.symbol(&reference.entry).is_some_and(|entry| entry.dialect() == "llvm")
}

/// The translation takes a launch only of a binary. Our runtime does not look into it.
fn with_empty_binaries(lowered: &Module) -> Module {
    let emptied = |op: &Op| match op.attr("sym_name").filter(|_| &*op.name == "gpu.module") {
        Some(name) => Op::new("gpu.binary")
            .with("sym_name", name.clone())
            .with("offloadingHandler", Attr::opaque("#gpu.select_object"))
            .with("objects", Attr::Array([Attr::opaque(r#"#gpu.object<#nvvm.target, "none">"#)].into())),
        None => op.clone(),
    };
    lowered.with_body(lowered.body().iter().map(emptied).collect())
}

/// `launches` are those of the oracle's run of `module`.
pub(super) fn run(
    tools: &mut Tools,
    reference: &Reference,
    lowered: &Compilation,
    module: &Module,
    launches: &[Launch],
) -> Result<Execution, Error> {
    // The oracle has no one value that a launch could leave in place of such a float.
    if launches.iter().flat_map(|launch| &launch.buffers).any(|buffer| !buffer.bounds.is_empty()) {
        return Ok(Execution::default());
    }
    native::run_host(tools, reference, lowered, &Ir::of(&with_empty_binaries(module)), launches)
}
