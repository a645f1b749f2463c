//! The reference interpreter: what a program means.
//!
//! One interpreter runs tensors, memrefs, `cf`, the `llvm` dialect and any mix of them, so it can judge the IR after
//! any pass. It tracks poison, uninitialized memory and provenance. What it does not model stops the run as
//! unsupported: it never guesses. Each op's meaning is a row in `dialects/`, and `docs/semantics.md` has the rulings.
#![forbid(unsafe_code)]

mod aliasing;
mod bounds;
mod bytes;
mod data_layout;
mod dialects;
mod effects;
mod elements;
mod entry;
mod float;
mod input;
mod int;
mod layout;
mod machine;
mod marks;
mod memory;
mod observation;
mod operands;
mod pace;
mod prepared;
mod races;
mod reason;
mod run;
mod sandbox;
mod simt;
mod stand_ins;
mod stop;
mod store;
mod tasks;
mod tolerance;
mod value;
mod view;

pub use bounds::Near;
pub use dialects::{
    APFLOAT_PREFIX, ASYNC_RUNTIME_PREFIX, Declared, OpaqueOp, apfloat_functions, evaluate, is_provided, libm_functions,
    modelled_ops, remove_flag,
};
pub use elements::Elements;
pub use entry::{ArgumentBuffer, bufferized, follows_convention, signature};
pub use input::{Input, InputValue};
pub use int::{Flag, Int};
pub use observation::{Call, Datum, Number, PROBE, Probe};
pub use reason::{PoisonReason, Undefined};
pub use run::{EntryError, Options, Run, VSCALES, call, find_entry, run};
pub use sandbox::Sandbox;
pub use simt::{Argument, Bound, Buffer, Contents, Gpu, Grid, Launch};
pub use stop::{Cause, Dispute, Limit, Poison, Site, Stop};
pub use value::{Array, Scalar, Value};
pub use view::View;
