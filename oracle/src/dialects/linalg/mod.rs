//! The `linalg` dialect.

mod nest;
mod operand;
pub(super) mod packing;
mod reduction;
mod rows;
mod softmax;
pub(super) mod structured;

pub(super) use nest::loop_sizes;
