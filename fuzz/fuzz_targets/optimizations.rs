//! Optimizes a program, and has the oracle alone judge the result.
#![no_main]

plumb_fuzz::target!(plumb_fuzz::FuzzTarget::Optimizations);
