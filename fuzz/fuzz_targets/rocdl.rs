//! Compiles a kernel to AMDGCN.
#![no_main]

plumb_fuzz::target!(plumb_fuzz::FuzzTarget::Lowering(plumb_fuzz::Target::Rocdl));
