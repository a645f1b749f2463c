//! What differs between versions of MLIR, apart from their passes and ops, which they are asked for.

use crate::llvm_text;
use std::fmt::{self, Display};

/// Such as `22.1.8` or `24.0.0git`. One that is not known is taken to be the newest.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Version(String);

fn major_of(version: &str) -> u32 {
    version.split(|c: char| !c.is_ascii_digit()).next().and_then(|major| major.parse().ok()).unwrap_or(u32::MAX)
}

impl Version {
    /// Older ones differ in the syntax of half of what is generated.
    pub(crate) const OLDEST: u32 = 19;

    fn major(&self) -> u32 {
        major_of(&self.0)
    }

    /// Whether a version that is spelled so is of the same major release.
    pub fn is_of_the_release_of(&self, other: &str) -> bool {
        self.major() == major_of(other)
    }

    pub(crate) fn is_too_old(&self) -> bool {
        self.major() < Self::OLDEST
    }

    /// Whether a dialect conversion is an action of its own, around those of its patterns.
    pub(crate) fn announces_conversions(&self) -> bool {
        self.major() >= 21
    }

    /// Whether `convert-to-llvm` takes the `vector` dialect too.
    pub(crate) fn converts_vectors_with_the_rest(&self) -> bool {
        self.major() >= 21
    }

    /// The ops that it has, and that no pass of it lowers.
    pub fn ops_without_a_lowering(&self) -> &'static [&'static str] {
        if self.major() < 21 { &["tensor.concat"] } else { &[] }
    }

    /// Whether the region of `linalg.map` takes an element of its output too.
    pub fn gives_map_its_output(&self) -> bool {
        self.major() >= 22
    }

    /// Whether `memref.atomic_rmw` numbers its kinds as the oracle and the generator do.
    pub fn sorts_atomic_kinds(&self) -> bool {
        self.major() >= 22
    }

    /// Its generic IR, with a mark on each op whose kinds have been numbered anew since. The parser drops that mark.
    pub(crate) fn with_kinds_marked(&self, ir: String) -> String {
        let has_kinds =
            |text: &str| ["\"memref.atomic_rmw\"", "\"affine.parallel\""].iter().any(|op| text.contains(op));
        if self.sorts_atomic_kinds() || !has_kinds(&ir) {
            return ir;
        }
        let marked = |line: &str| match has_kinds(line) {
            true => line.replacen(") <{", ") <{plumb.older_kinds, ", 1),
            false => line.into(),
        };
        ir.split_inclusive('\n').map(marked).collect()
    }

    /// Its LLVM IR, as the LLVM of our JIT reads it.
    pub(crate) fn respelled(&self, ir: String) -> String {
        match self.major() {
            ..21 => llvm_text::with_products_folded(ir),
            21..23 => ir,
            23.. => llvm_text::with_floats_as_bits(&ir),
        }
    }
}

impl From<String> for Version {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if self.0.is_empty() { "unknown" } else { &self.0 })
    }
}
