//! The `vector` dialect, for vectors of fixed length.

pub(super) mod masks;
pub(super) mod memory;
pub(super) mod reductions;
pub(super) mod scalable;
pub(super) mod shapes;
