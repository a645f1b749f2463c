//! Compiling the kernels of a lowered module.

use crate::compiler::{Compiler, Settings};
use crate::failure::Failure;
use crate::gpu::to_binary;
use crate::ir::{Ir, PATTERN_MARK};
use plumb_ir::{Attr, Block, Module, Op};
use std::collections::BTreeMap;

/// The PTX, the AMDGCN or the SPIR-V binary of each GPU module.
pub type Binaries = BTreeMap<String, Vec<u8>>;

pub fn kernel_binaries(compiler: &mut dyn Compiler, lowered: &Module) -> Result<Binaries, Failure> {
    let kernels = Ir::new(kernels_alone(lowered).to_string(), "kernels");
    let compiled = compiler.compile(&kernels, &[to_binary(lowered)], &Settings::default())?;
    let binaries =
        compiled.module().map_err(|error| Failure::Internal(format!("cannot read the binaries: {error}")))?;
    let code = binaries.body().iter().map(|binary| Some((binary.symbol_name()?.to_owned(), object(binary)?)));
    code.collect::<Option<_>>().ok_or_else(|| Failure::Refused("it has made no binary".into()))
}

/// A module with just the GPU modules, as the pass that makes binaries takes them.
fn kernels_alone(lowered: &Module) -> Module {
    let for_binary = |op: &Op| {
        let name = op.symbol_name().filter(|_| &*op.name == "gpu.module")?;
        let Some(converted) = lowered.symbol(&format!("__spv__{name}")) else { return Some(op.clone()) };
        let target = Attr::opaque("#spirv.target_env<#spirv.vce<v1.0, [Shader], []>, #spirv.resource_limits<>>");
        let end = op.blocks().filter_map(|block| block.ops.last()).filter(|last| &*last.name == "gpu.module_end");
        let body = Block { arguments: Vec::new(), ops: [converted].into_iter().chain(end).cloned().collect() };
        let wrapper = Op::new("gpu.module").with_regions(vec![body.into()]);
        let attributes = [("sym_name".into(), Attr::string(name)), ("targets".into(), Attr::Array([target].into()))];
        Some(Op { attributes: attributes.into_iter().collect(), ..wrapper })
    };
    let mut kernels = lowered.with_body(lowered.body().iter().filter_map(for_binary).collect());
    // To SPIR-V every attribute is a decoration.
    kernels.walk_mut(&mut |op| {
        op.attributes = op.attributes.entries().iter().filter(|entry| &*entry.0 != PATTERN_MARK).cloned().collect()
    });
    kernels
}

/// The bytes of the first object of a `gpu.binary`. They are the last string in its attribute.
fn object(binary: &Op) -> Option<Vec<u8>> {
    let text = binary.attr("objects")?.as_array()?.first()?.to_string();
    let literal = text.rsplit('"').nth(1)?;
    let holder = plumb_ir::read(&format!("\"holder.op\"() {{bytes = \"{literal}\"}} : () -> ()")).ok()?;
    let Attr::String(bytes) = holder.body().first()?.attr("bytes")? else { return None };
    Some(bytes.strip_suffix(b"\n\0").unwrap_or(bytes).into())
}
