//! Which of the passes that we would choose a toolchain has.

use crate::compiler::Compiler;
use crate::draw::variants;
use crate::passes::{INTERPRETER, Property, optimizations};
use crate::pipeline::Pass;
use crate::{gpu, routes};
use std::collections::BTreeSet;

/// With the default, it has them all, but for the `test-` ones.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Offer {
    /// Each is a pass, and one of its options or none.
    lacking: BTreeSet<(String, String)>,
    pub(crate) converts_vectors_apart: bool,
    pub(crate) has_test_passes: bool,
}

impl Offer {
    /// Asks about every optimization and every step of a lowering.
    pub fn of(compiler: &mut dyn Compiler, has_test_passes: bool) -> Self {
        let optimizations = optimizations(has_test_passes).flat_map(variants).chain([Pass::new(INTERPRETER, "")]);
        let passes = optimizations.chain(routes::all_steps()).chain(gpu::optional_steps());
        Self { has_test_passes, ..Self::among(passes, compiler) }
    }

    /// Asks only about these, and about whether it can lower to `llvm`.
    pub fn among(passes: impl Iterator<Item = Pass>, compiler: &mut dyn Compiler) -> Self {
        let questions = |pass: Pass| {
            [""].into_iter()
                .chain(pass.options.split_whitespace())
                .map(|option| (pass.name.clone(), option.into()))
                .collect::<Vec<_>>()
        };
        let mut lacking: BTreeSet<(String, String)> =
            passes.chain([Pass::new(routes::TO_LLVM_AT_ONCE, "")]).flat_map(questions).collect();
        lacking.retain(|(name, option)| !compiler.offers(&Pass::new(name, option)));
        Self {
            lacking,
            has_test_passes: false,
            converts_vectors_apart: !compiler.version().converts_vectors_with_the_rest(),
        }
    }

    /// What both have.
    pub fn and(mut self, other: &Self) -> Self {
        self.lacking.extend(other.lacking.iter().cloned());
        Self { converts_vectors_apart: self.converts_vectors_apart || other.converts_vectors_apart, ..self }
    }

    pub(crate) fn has(&self, pass: &str, option: &str) -> bool {
        self.lacking.is_empty() || !self.lacking.contains(&(pass.into(), option.into()))
    }

    pub(crate) fn has_all_of(&self, pass: &Pass) -> bool {
        pass.options.split_whitespace().all(|option| self.has(&pass.name, option))
    }

    pub fn lacks_nothing(&self) -> bool {
        self.lacking.is_empty()
    }

    pub fn lowers_to_llvm(&self) -> bool {
        self.has(routes::TO_LLVM_AT_ONCE, "")
    }

    pub fn lacks_the_lowering_of(&self, op: &str) -> bool {
        let mut of_lacking_passes = routes::ONLY_LOWERED_BY.iter().filter(|(pass, _)| !self.has(pass, ""));
        of_lacking_passes.any(|(_, starts)| starts.iter().any(|start| op.starts_with(start)))
    }

    pub fn lowers_byte_floats(&self) -> bool {
        self.has(routes::TO_APFLOAT, "")
    }

    /// Whether a plan can have a pass that packs the elements of buffers into words.
    pub fn packs_elements(&self) -> bool {
        let mut packing =
            optimizations(self.has_test_passes).filter(|row| row.properties.contains(&Property::PacksElements));
        packing.any(|row| self.has(row.name, ""))
    }

    pub fn interprets_schedules(&self) -> bool {
        self.has(INTERPRETER, "")
    }

    /// The names of the passes that it lacks.
    pub fn lacking_passes(&self) -> impl Iterator<Item = &str> {
        self.lacking.iter().filter(|(_, option)| option.is_empty()).map(|(name, _)| &**name)
    }

    /// Leaves out the passes and the options that it lacks. If it cannot finish a lowering to `llvm`, none is begun.
    pub fn trim(&self, passes: &mut Vec<Pass>) {
        passes.retain(|pass| self.has(&pass.name, "") && (self.lowers_to_llvm() || !pass.has(Property::TargetsLlvm)));
        for Pass { name, options, .. } in passes.iter_mut().filter(|_| !self.lacking.is_empty()) {
            *options = options.split_whitespace().filter(|option| self.has(name, option)).collect::<Vec<_>>().join(" ");
        }
    }
}
