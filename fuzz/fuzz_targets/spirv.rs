//! Compiles a kernel to SPIR-V, and runs it on Vulkan.
#![no_main]

plumb_fuzz::target!(plumb_fuzz::FuzzTarget::Lowering(plumb_fuzz::Target::Spirv));
