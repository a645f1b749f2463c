//! The TOSA ops of a SPIR-V graph. They have the operands and the meaning of those of `tosa`, and other attributes.

use crate::dialects::{action, modelled_ops};
use crate::machine::Machine;
use crate::stop::{Result, unsupported};
use plumb_ir::{Attr, FloatKind, Op, Type};

pub(in crate::dialects) const PREFIX: &str = "spirv.Tosa.";

/// Such as `tosa.avg_pool2d` for `AvgPool2D`.
fn counterpart(name: &str) -> Option<&'static str> {
    let is_it =
        |own: &&str| own.strip_prefix("tosa.").is_some_and(|rest| rest.replace('_', "").eq_ignore_ascii_case(name));
    modelled_ops().find(is_it)
}

/// The attribute as `tosa` spells it.
fn respelled(name: &str, attr: &Attr) -> Result<Attr> {
    Ok(match (name, attr.keywords().last()) {
        ("acc_type", Some("INT32")) => Attr::Type(Type::I32),
        ("acc_type", Some("INT48")) => Attr::Type(Type::int(48)),
        ("acc_type", Some("FP16")) => Attr::Type(Type::Float(FloatKind::F16)),
        ("acc_type", Some("FP32")) => Attr::Type(Type::Float(FloatKind::F32)),
        ("nan_mode", Some("Propagate")) => Attr::opaque("#tosa.nan_mode<PROPAGATE>"),
        ("nan_mode", Some("Ignore")) => Attr::opaque("#tosa.nan_mode<IGNORE>"),
        _ if matches!(attr, Attr::Opaque(_)) => return unsupported(format!("this form of the attribute `{name}`")),
        _ => attr.integers().map_or_else(|| attr.clone(), |numbers| Attr::i64s(&numbers)),
    })
}

pub(in crate::dialects) fn run(m: &mut Machine, op: &Op) -> Result<()> {
    let Some(name) = op.name.strip_prefix(PREFIX).and_then(counterpart) else { return unsupported("this op") };
    let mut twin = Op { name: name.into(), ..op.clone() };
    for (name, attr) in op.properties.entries() {
        twin.properties.set(name, respelled(name, attr)?);
    }
    action(&twin)?.run(m, &twin)
}
