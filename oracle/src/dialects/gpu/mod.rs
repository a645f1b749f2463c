//! The `gpu` dialect, and the dialects of NVIDIA and AMD that it is lowered to.

pub(super) mod amdgpu;
pub(super) mod buffers;
pub(super) mod byte_floats;
pub(super) mod collectives;
pub(super) mod copies;
pub(super) mod ids;
pub(super) mod kernel;
pub(super) mod launch;
pub(super) mod mfma;
pub(super) mod mma;
pub(super) mod nvvm;
pub(super) mod permutes;
mod products;
pub(super) mod rocdl;
pub(super) mod runtime;
pub(super) mod sparse;
pub(super) mod streams;
pub(super) mod tiles;
pub(super) mod wave_products;
pub(super) mod wmma;
