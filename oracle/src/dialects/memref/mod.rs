//! The `memref` dialect, for strided layouts.

pub(super) mod access;
pub(super) mod allocation;
pub(super) mod views;
