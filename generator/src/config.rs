//! All tuning, apart from the weights in the table of recipes.

use crate::Lacking;
use plumb_lowering::{Offer, Pass, Target};
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

/// What a user asks to be generated.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Focus {
    /// About how many ops a program has.
    pub ops: Option<usize>,
    /// With none, it is for the CPU.
    pub targets: Vec<Target>,
    /// The dialects that programs for the CPU are built around. With none, any.
    pub dialects: Vec<String>,
    /// Whether the `test-` passes are drawn too.
    pub test_passes: bool,
    /// With none, a program is a `main` that prints.
    pub profile: Option<Profile>,
}

/// A form of program that some kind of compiler takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Profile {
    /// One function whose arguments and results are static tensors of usual types.
    Tensors,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Config {
    /// How many ops a program has. Small ones are more likely: they cost less, and most faults need few ops.
    pub ops: RangeInclusive<usize>,
    /// What the toolchain has. With the defaults it has all that MLIR 22 has.
    pub offer: Offer,
    pub lacking: Lacking,
    /// The passes under test. With none, each case draws its own.
    pub aim: Vec<Pass>,
    /// How many inputs a function gets, if the user has said.
    pub inputs: Option<usize>,
    pub dialects: Vec<String>,
    /// Each case is for one of these. Each comes with the ops that its lowering does not take.
    pub targets: Vec<(Target, Lacking)>,
    pub profile: Option<Profile>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            ops: 30..=200,
            offer: Offer::default(),
            lacking: Lacking::default(),
            aim: Vec::new(),
            inputs: None,
            dialects: Vec::new(),
            targets: vec![(Target::Cpu, Lacking::default())],
            profile: None,
        }
    }
}

impl Focus {
    /// With what `earlier` says wherever this says nothing.
    pub fn or(self, earlier: Self) -> Self {
        let targets = if self.targets.is_empty() { earlier.targets } else { self.targets };
        Self {
            ops: self.ops.or(earlier.ops),
            targets: if targets == [Target::Cpu] { Vec::new() } else { targets },
            dialects: if self.dialects.is_empty() { earlier.dialects } else { self.dialects },
            test_passes: self.test_passes || earlier.test_passes,
            profile: self.profile.or(earlier.profile),
        }
    }

    /// The `test-` passes work on programs in their usual form.
    pub fn suits_test_passes(&self) -> bool {
        self.profile.is_none()
    }

    pub fn on(target: Target) -> Self {
        Self { targets: vec![target], ..Self::default() }
    }
}

impl Config {
    /// Programs of about this many ops.
    pub fn with_ops(ops: usize) -> Self {
        Self { ops: ops - ops / 5..=ops + ops / 5, ..Self::default() }
    }

    /// Programs of this form, and of the size that suits it.
    pub fn of_profile(profile: Profile) -> Self {
        Self { ops: MODEL_OPS, profile: Some(profile), ..Self::default() }
    }

    /// What a second toolchain has too. Where the generic forms of kernels differ, they stay this one's.
    pub fn and(mut self, other: &Self) -> Self {
        let mut lacking = self.lacking.and(&other.lacking);
        if self.lacking.has("linalg.map", Lacking::OUTPUT_ARGUMENT)
            != other.lacking.has("linalg.map", Lacking::OUTPUT_ARGUMENT)
        {
            lacking.add("linalg.map".into(), String::new());
        }
        for ((_, own), (_, other)) in self.targets.iter_mut().zip(&other.targets) {
            for op in other.ops() {
                own.add(op.into(), String::new());
            }
        }
        Self { offer: self.offer.and(&other.offer), lacking, ..self }
    }
}

/// Enough for the longest series of passes with all their options.
pub(crate) const PLAN_BYTES: usize = 64;

/// A program with a region op that the toolchain lacks is written anew from other bytes, at most this often.
pub(crate) const REWRITES: usize = 30;

/// Several times what an op needs on average, so that a numbered case does not run dry.
pub(crate) const BYTES_PER_OP: usize = 48;

/// -O2 costs several times as much as everything else in a case together.
pub(crate) const ONE_IN_OPTIMIZED: usize = 32;

/// The inputs that a campaign's function gets before the compiler's output suggests others.
pub(crate) const INPUTS: usize = 4;

/// The solver and thousands of inputs cost as much as some tens of mutants.
pub(crate) const ONE_IN_SEARCHED_CLOSELY: usize = 256;

/// The most times that a block may run. Each op is evaluated once for each, here and in every later check.
pub(crate) const MAX_LANES: usize = 24;

/// The same in a kernel, where each thread counts.
pub(crate) const MAX_KERNEL_LANES: usize = 128;

/// With more, faults that cannot be stepped around would keep over a tenth of the kernels from being compiled.
pub(crate) const ONE_IN_RARE_FORMS: usize = 16;

/// Vulkan gives each argument of a kernel a binding, and some devices have only 16.
pub(crate) const MAX_KERNEL_BUFFERS: usize = 8;
pub(crate) const MAX_KERNEL_SCALARS: usize = 5;

/// Regions nest no deeper, since passes rarely look further out than a level or two.
pub(crate) const MAX_DEPTH: usize = 5;

pub(crate) const MAX_RANK: usize = 4;

/// A fresh tensor or view has at most this many elements. A fault that needs more is rare, and hard to read.
pub(crate) const MAX_ELEMENTS: i64 = 24;

/// An ML compiler takes a tenth of a second for each kernel that it makes, so a model has few.
const MODEL_OPS: RangeInclusive<usize> = 10..=50;

/// Two inputs of small numbers, and one that may have extreme ones. Each further one would rule out more ops.
pub(crate) const MODEL_INPUTS: usize = 3;

/// No layer of a model goes on from a larger tensor. This is room for several vectors in each of two dimensions.
pub(crate) const MAX_MODEL_ELEMENTS: i64 = 600;

/// A value is grown only if it then has at most this many elements.
pub(crate) const MAX_GROWN_ELEMENTS: i64 = 200;

/// The ops that it takes, on average, to observe a value that nothing uses.
pub(crate) const OPS_PER_OBSERVATION: usize = 3;
