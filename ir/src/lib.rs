//! A small IR of our own, with a reader and a printer for MLIR's generic form.
//!
//! It links no MLIR, so it serves every version. Types and attributes that nothing here looks into are kept as
//! text, so any dialect survives a round trip.
#![forbid(unsafe_code)]

mod affine;
mod attr;
mod elements;
mod float;
mod op;
mod printer;
mod pruning;
mod reader;
mod scalable;
mod types;

pub use affine::{AffineExpr, AffineMap, AffineOp, AffineSet};
pub use attr::{Attr, Dense, Dict};
pub use float::{ByteFloat, FloatKind};
pub use op::{Block, Loc, Module, Op, Region, ValueId};
pub use reader::{MAX_NESTING, ReadError, read};
pub use types::{DYNAMIC, FunctionType, Layout, ShapedType, Signedness, Strided, Type};

/// The name of an op, an attribute or a symbol.
pub type Name = std::rc::Rc<str>;
