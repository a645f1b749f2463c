//! The ops and the attributes that a toolchain lacks.

use plumb_ir::{Attr, Module, Op};
use std::collections::{BTreeMap, BTreeSet};

/// For an op, its attributes that are lacking. The empty name stands for the op itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Lacking(BTreeMap<String, BTreeSet<String>>);

impl Lacking {
    /// A pseudo-attribute of `arith.extf`. It is lacking where no pass lowers 8-bit floats.
    pub const FROM_EIGHT_BITS: &str = "from 8 bits";

    /// A pseudo-attribute of `linalg.map`. It is lacking where the op's region has no argument for the output.
    pub const OUTPUT_ARGUMENT: &str = "an argument for its output";

    /// A pseudo-attribute of `memref.subview`. It is lacking where the verifier takes the inner of two unit dimensions
    /// to be the dropped one, unless a static stride tells them apart.
    pub const DROPPING_THE_OUTER: &str = "dropping the outer of two unit dimensions";

    /// A pseudo-attribute of `transform.structured.lower_unpack`. It is lacking where the op gives its copy too.
    pub const FOUR_RESULTS: &str = "four results";

    /// The empty name, and that of each attribute of the op.
    pub fn words(op: &Op) -> impl Iterator<Item = &str> {
        [""].into_iter().chain(op.properties.entries().iter().map(|entry| &*entry.0))
    }

    pub fn add(&mut self, op: String, attr: String) {
        self.0.entry(op).or_default().insert(attr);
    }

    /// Notes how a toolchain has printed a GPU module with a kernel, and a `gpu.launch`.
    pub fn learn_forms(&mut self, printed: &Module) {
        printed.walk(&mut |op| {
            let segments = op.attr("operandSegmentSizes").and_then(Attr::as_ints).map_or(0, <[_]>::len);
            match &*op.name {
                "gpu.module_end" => self.add("gpu.module".into(), "no terminator".into()),
                "gpu.func" if op.attr("gpu.kernel").is_none() => self.add("gpu.func".into(), "gpu.kernel".into()),
                "gpu.launch" if segments > 11 => self.add("gpu.launch".into(), "eleven segments".into()),
                _ => {}
            }
        });
    }

    /// What either lacks.
    pub(crate) fn and(&self, other: &Self) -> Self {
        let mut both = self.clone();
        for (op, attrs) in &other.0 {
            both.0.entry(op.clone()).or_default().extend(attrs.iter().cloned());
        }
        both
    }

    pub fn has(&self, op: &str, attr: &str) -> bool {
        self.0.get(op).is_some_and(|attrs| attrs.contains(attr))
    }

    /// Such as `ub.unreachable` and `arith.divsi {isExact}`.
    pub fn names(&self) -> Vec<String> {
        let name = |op: &str, attr: &String| if attr.is_empty() { op.into() } else { format!("{op} {{{attr}}}") };
        self.0.iter().flat_map(|(op, attrs)| attrs.iter().map(move |attr| name(op, attr))).collect()
    }

    /// The ops that are lacking as a whole.
    pub fn ops(&self) -> Vec<&str> {
        self.0.keys().map(String::as_str).filter(|op| self.has(op, "")).collect()
    }

    pub(crate) fn rules_out(&self, op: &Op) -> bool {
        self.0.get(&*op.name).is_some_and(|attrs| Self::words(op).any(|word| attrs.contains(word)))
    }

    pub(crate) fn rules_out_any(&self, module: &Module) -> bool {
        module.has(|op| self.rules_out(op))
    }
}
