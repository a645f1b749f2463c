//! The `linalg` dialect.

pub(super) mod packing;
pub(super) mod structured;

pub(super) use structured::loop_sizes;
