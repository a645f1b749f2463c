//! The attributes that no row accounts for: which of them change nothing, and which make an op unsupported.

use crate::stop::{Result, unsupported};
use plumb_ir::{Attr, Op};

/// Lowerings and translations give a meaning to the discardable attributes in these namespaces.
const NAMESPACES: [&str; 4] = ["llvm.", "nvvm.", "rocdl.", "dlti."];

/// Of those, the ones that are checked where they apply.
const CHECKED: [&str; 8] = [
    "dlti.dl_spec",
    "llvm.data_layout",
    "llvm.readnone",
    "nvvm.maxntid",
    "nvvm.reqntid",
    "rocdl.flat_work_group_size",
    "rocdl.max_flat_work_group_size",
    "rocdl.reqd_work_group_size",
];

/// Of those, the ones that promise nothing, or nothing that a run could break.
const HARMLESS: [&str; 14] = [
    "dlti.target_system_spec",
    "llvm.bareptr",
    "llvm.emit_c_interface",
    "llvm.ident",
    "llvm.linkage",
    "llvm.loop_annotation",
    "llvm.mmra",
    "llvm.target_triple",
    "nvvm.kernel",
    "nvvm.maxnreg",
    "nvvm.minctasm",
    "rocdl.kernel",
    "rocdl.uniform_work_group_size",
    "rocdl.waves_per_eu",
];

/// Promises with no namespace: SPIR-V's decorations, and those that lowering to `llvm` turns into inherent attributes.
const UNMODELLED: [&str; 14] = [
    "access_groups",
    "alias_scopes",
    "dereferenceable",
    "fp_fast_math_mode",
    "fp_rounding_mode",
    "no_infs_fp_math",
    "no_nans_fp_math",
    "no_signed_zeros_fp_math",
    "noalias_scopes",
    "non_readable",
    "non_writable",
    "passthrough",
    "relaxed_precision",
    "tbaa",
];

/// Refuses an op with an inherent attribute that is not `accounted` for, or with a discardable one that may be a
/// promise.
pub(crate) fn ensure_understood(op: &Op, accounted: &[&str]) -> Result<()> {
    let inherent = op.properties.entries().iter();
    let inherent = inherent.filter(|(name, attr)| !accounted.contains(&&**name) && !is_inert(op, name, attr));
    let discardable =
        op.attributes.entries().iter().filter(|(name, attr)| may_be_a_promise(name) && !marks_a_coroutine(name, attr));
    match inherent.chain(discardable).next() {
        Some((name, _)) => unsupported(format!("the attribute `{name}`")),
        None => Ok(()),
    }
}

fn may_be_a_promise(discardable: &str) -> bool {
    match NAMESPACES.iter().any(|namespace| discardable.starts_with(namespace)) {
        true => !CHECKED.contains(&discardable) && !HARMLESS.contains(&discardable),
        false => UNMODELLED.contains(&discardable),
    }
}

/// `passthrough` can hold any of LLVM's attributes. This one promises nothing.
fn marks_a_coroutine(name: &str, attr: &Attr) -> bool {
    name == "passthrough" && matches!(attr.as_array(), Some([only]) if only.as_str() == Some("presplitcoroutine"))
}

/// Inherent attributes that can stand on any op without changing its meaning.
fn is_inert(op: &Op, name: &str, attr: &Attr) -> bool {
    let is_checked = |own: &str| name == "arg_attrs" && super::llvm::arguments::is_checked(op, own);
    let has_only_annotations = |argument: &Attr| match argument {
        Attr::Dict(dict) => dict.entries().iter().all(|(own, attr)| is_annotation(op, own, attr) || is_checked(own)),
        _ => false,
    };
    match name {
        "operandSegmentSizes" => true,
        // Newer versions have these on more ops, and print them even where they are off.
        "invariant" | "tls_mode" => attr.as_i64() == Some(0),
        "fastmath" | "fastmathFlags" => attr.keywords().eq(["none"]),
        "arg_attrs" | "res_attrs" => attr.as_array().is_some_and(|all| all.iter().all(has_only_annotations)),
        // `tail` promises that the callee leaves the caller's stack alone.
        "TailCallKind" => matches!(attr.keywords().last(), Some("none" | "notail")),
        // Of SPIR-V's hints, these promise that there are no effects, or no dependences between iterations.
        "function_control" => !attr.keywords().any(|word| word.contains("Pure") || word.contains("Const")),
        "loop_control" => !attr.keywords().any(|word| word.contains("Dependency")),
        _ => marks_a_coroutine(name, attr),
    }
}

/// Whether an attribute of an argument or a result promises nothing.
fn is_annotation(op: &Op, name: &str, attr: &Attr) -> bool {
    match (name, attr.as_str()) {
        ("bufferization.access", Some("read-write")) => true,
        // The callee that stands for a function with no body reads its tensors, and writes none.
        ("bufferization.access", access) => access == Some("read") && !op.defines_function(),
        _ => !name.starts_with("llvm.") && name != "spirv.decoration",
    }
}
