//! Compiles a kernel to PTX, and runs it if there is a GPU.
#![no_main]

plumb_fuzz::target!(plumb_fuzz::FuzzTarget::Lowering(plumb_fuzz::Target::Nvvm));
