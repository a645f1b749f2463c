//! The attributes that no row accounts for. All but a few make an op unsupported.

use crate::why::{Result, Why};
use plumb_ir::{Attr, Op};

pub(crate) fn ensure_understood(op: &Op, accounted: &[&str]) -> Result<()> {
    let mut all = op.properties.entries().iter().chain(op.attributes.entries());
    match all.find(|(name, attr)| !accounted.contains(&&**name) && !is_inert(name, attr)) {
        Some((name, _)) => Err(Why::attribute(op, name)),
        None => Ok(()),
    }
}

/// Those that can stand on any op without changing its meaning.
fn is_inert(name: &str, attr: &Attr) -> bool {
    match name {
        "operandSegmentSizes" | "llvm.emit_c_interface" => true,
        // The name of the pattern that made the op, which our own compiler driver adds.
        "plumb_pattern" => true,
        "fastmath" | "fastmathFlags" | "TailCallKind" => attr.keywords().eq(["none"]),
        "CConv" => attr.keywords().eq(["ccc"]),
        "op_bundle_sizes" => attr.as_ints().is_some_and(<[i64]>::is_empty),
        _ => false,
    }
}
