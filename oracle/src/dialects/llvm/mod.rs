//! The `llvm` dialect, as LLVM's language reference defines it.

pub(super) mod arguments;
pub(super) mod arithmetic;
pub(super) mod control;
pub(super) mod memory;
pub(super) mod values;
pub(super) mod vectors;
