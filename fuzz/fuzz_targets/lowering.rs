//! Optimizes a program, lowers it for the CPU, and runs it.
#![no_main]

plumb_fuzz::target!(plumb_fuzz::FuzzTarget::Lowering(plumb_fuzz::Target::Cpu));
