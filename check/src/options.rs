//! How a check is to be made.

use crate::detours::Detours;
use plumb_generator::{Scrutiny, TestCase};
use plumb_ir::Module;
use plumb_sandbox::Limits;
use std::time::Duration;

/// Converting a kernel begins with building some hundreds of patterns, and a reduction becomes hundreds of ops. That
/// is as much work as this many bytes of IR.
pub const KERNEL_ALLOWANCE: usize = 40_000;

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub detours: &'a Detours,
    pub depth: Depth,
    pub skips: Skips<'a>,
    pub pace: Pace,
    pub patience: Patience,
    pub search: Search,
    /// The oracle's budget for the source.
    pub steps: u64,
    /// Whether a source that is beyond the oracle's limits is run natively instead.
    pub goes_beyond_the_oracle: bool,
    /// Whether memcheck has a say, if the tools have it.
    pub uses_memcheck: bool,
    /// Whether IR keeps its locations, so that messages give lines of the source. Printing and reading it is slower.
    pub keeps_locations: bool,
    /// Whether the compiler has to read back what each pass makes. It does anyway where there is cause for doubt.
    pub reads_back: bool,
    /// Whether to note what each of the plan's optimizations changes.
    pub notes_effects: bool,
    /// Whether a fault of the lowering that we add after the user's passes is reported. On inputs of our own it says
    /// nothing about their program or their passes.
    pub reports_own_lowering: bool,
}

/// How far a check goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// The passes run, and nothing else does. Only a crash, a hang or invalid IR shows.
    Compiler,
    /// The oracle judges the plan's optimizations, and no more is done.
    Passes,
    /// The same, unless they lower the program or the oracle cannot settle what they make. Then it is as `Native`.
    AsNeeded,
    /// Native code runs at -O0.
    Native,
    /// And at -O2.
    OptimizedNative,
}

/// Says whether a check ends before a stage, given the IR that would go into it. It is asked only where the oracle has
/// found that IR right on every input, so that the verdict has its evidence either way.
pub type Skips<'a> = &'a dyn Fn(Stage, &Module) -> bool;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    Lowering,
    NativeCode,
}

/// How hard to look for an input that shows a fault, beyond those of the case.
#[derive(Clone, Copy, PartialEq)]
pub struct Search {
    /// That many for a cheap function. If it has no more inputs than a few times this, all are tried.
    pub tries: usize,
    pub solver_time: Option<Duration>,
}

impl Search {
    pub const NONE: Self = Self { tries: 0, solver_time: None };
    pub const FULL: Self = Self { tries: 2_000, solver_time: Some(Duration::from_secs(1)) };

    fn of(scrutiny: Scrutiny) -> Self {
        match scrutiny {
            Scrutiny::Brief => Self { tries: 16, solver_time: None },
            Scrutiny::Close => Self { tries: 500, solver_time: Some(Duration::from_millis(100)) },
            Scrutiny::Full => Self::FULL,
        }
    }
}

/// When the oracle judges the IR, and what is under test.
#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    /// For a user's passes: after each. The lowering that we add is there only to get native code.
    EachPass,
    /// For a campaign: after the optimizations and after the lowering, and pass by pass only if either is wrong.
    EachStage,
}

/// How much time and memory the compiler gets before it is said to hang.
#[derive(Clone, Copy)]
pub enum Patience {
    /// Some tens of times what a generated case needs. A campaign cannot wait longer for each repeat of a hang.
    Little,
    /// To confirm that a generated case hangs.
    Enough,
    /// For programs and passes that we know nothing about.
    Ample,
}

impl<'a> Options<'a> {
    /// The most thorough check.
    pub fn thorough(detours: &'a Detours) -> Self {
        Self {
            detours,
            depth: Depth::OptimizedNative,
            skips: &|_, _| false,
            pace: Pace::EachPass,
            patience: Patience::Ample,
            search: Search::NONE,
            steps: plumb_oracle::Options::default().steps,
            goes_beyond_the_oracle: false,
            uses_memcheck: true,
            keeps_locations: true,
            reads_back: true,
            notes_effects: true,
            reports_own_lowering: true,
        }
    }

    /// That of one program among the many that a reduction tries. Nobody reads its messages.
    pub fn of_a_candidate(detours: &'a Detours) -> Self {
        Self {
            patience: Patience::Enough,
            keeps_locations: false,
            reads_back: false,
            notes_effects: false,
            ..Self::thorough(detours)
        }
    }

    /// That of one case among a campaign's many.
    pub fn in_campaign(case: &TestCase, detours: &'a Detours) -> Self {
        Self {
            depth: match case.optimize_natively {
                _ if case.inputs.is_empty() => Depth::Compiler,
                true => Depth::OptimizedNative,
                false => Depth::Native,
            },
            search: Search::of(case.scrutiny),
            pace: Pace::EachStage,
            patience: Patience::Little,
            keeps_locations: false,
            reads_back: false,
            ..Self::thorough(detours)
        }
    }
}

impl Patience {
    /// A pass takes about a microsecond for a byte of IR, and a lowering makes several times as much.
    pub fn limits(self, bytes: usize) -> Limits {
        let (factor, memory) = match self {
            Self::Little => (1, Limits::default().memory / 8),
            Self::Enough => (5, Limits::default().memory),
            Self::Ample => (50, Limits::default().memory),
        };
        let time = Duration::from_millis(60) + Duration::from_micros(5 * bytes as u64);
        Limits { time: time * factor, memory: memory + 200 * bytes as u64 }
    }
}
