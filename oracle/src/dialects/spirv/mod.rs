//! The `spirv` dialect, as the SPIR-V specification defines it for Vulkan.
//!
//! What that calls an undefined value is poison here.

pub(super) mod arithmetic;
pub(super) mod control;
pub(super) mod floats;
pub(super) mod groups;
pub(super) mod interface;
pub(super) mod memory;
mod pointee;
pub(super) mod tosa;

pub(crate) use pointee::Pointee;
