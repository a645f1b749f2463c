//! All that is known of a pass: its options, its preconditions, its nesting and its properties.
//!
//! No other code goes by the name of a pass. One that has no row is taken to have no property.

mod optimizations;
mod other_dialects;
mod steps;
mod test_passes;
mod twins;
mod undrawn;

use crate::traits::Traits;
use std::collections::HashMap;
use std::sync::LazyLock;
pub use twins::{repeated_by, twin_of};
pub(crate) use undrawn::UNDRAWN;

pub(crate) const INTERPRETER: &str = "transform-interpreter";

/// The pass that makes PTX, AMDGCN or a SPIR-V binary of a lowered GPU module.
pub const TO_BINARY: &str = "gpu-module-to-binary";

const BOOL: &[&str] = &["true", "false"];

/// Each option with the values to try. It is left out as often as not, and always where a value is empty. One with `!`
/// before its name is never left out. One with no name is a choice between whole options.
pub(crate) type Options = &'static [(&'static str, &'static [&'static str])];

pub(crate) struct Row {
    pub name: &'static str,
    /// How often it is drawn as an optimization. A step that only a lowering has is never drawn.
    pub weight: u32,
    /// Whether the pass may be given the program, and has something to work on there.
    pub suits: fn(&Traits) -> bool,
    pub options: Options,
    /// The ops that it may bring into the program, which the lowering must then take.
    pub makes: &'static [&'static str],
    /// The passes that make what it works on. They are run just before it.
    pub prerequisites: &'static [&'static str],
    pub nesting: Nesting,
    pub properties: &'static [Property],
}

/// The op that a pass runs on.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Nesting {
    /// The module, or whatever op the toolchain says.
    Module,
    /// `func.func`. A flag is nested there by itself, and a textual pipeline has to say so.
    Func,
    /// Any function. Not even a flag is nested by itself.
    AnyFunction,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Property {
    /// It works within kernels, and leaves what every GPU target converts.
    WorksInKernels,
    /// It may run between a schedule and the lowering of its packs, since it leaves the schedule as it is.
    WorksOnPacks,
    /// Its precondition holds only of the program as it was written.
    ComesFirst,
    /// It keeps a program's meaning only with its options, so a toolchain that lacks one of them does not get it.
    NeedsItsOptions,
    /// Building its patterns costs more than running them, and it remembers nothing of a module, so a worker keeps it.
    Reusable,
    /// After it, the program frees every buffer that it allocates.
    FreesBuffers,
    /// It allocates buffers, and leaves it to a later pass to free them.
    AddsBuffers,
    /// It packs narrow elements into words, and reads a whole word to write some of its bits.
    PacksElements,
    /// Its work is done by code that other passes run too, and that its faults go by.
    Runs { library: &'static str },
    /// It takes each vector of two dimensions to belong to a whole subgroup, whose threads write it as one.
    SharesMatrices,
    /// Its patterns are plain functions that expand an op, and have no names.
    Expands,
    /// It is meant to make a product and a sum of `math.fma`, though that rounds twice.
    Unfuses,
    /// It has no code for any op, so the ops of a program say nothing about which of its faults that shows.
    KnowsNoOp,
    /// Many passes include its work, so a reduction tries it in their place.
    Basic,
    /// It runs this option's pipeline, `canonicalize` by default, as it goes.
    RunsPipeline { option: &'static str },
    /// It does nothing but run that pipeline again and again.
    OnlyRepeats,
    /// It takes a dialect down. Within a lowering, the passes after it count on that.
    Lowers,
    /// It turns regions into blocks, which are far harder to reduce.
    MakesBlocks,
    /// It is part of the last stretch down to the `llvm` dialect, which is of no use unless all of it is there.
    TargetsLlvm,
    /// It makes a binary of the kernels, which the oracle cannot read.
    LeavesGpuDialect,
    /// It takes a GPU's dialect to code for the CPU.
    ReturnsToTheCpu,
    /// It trusts the integer range analysis.
    UsesRanges,
    /// With this option it runs other code, which has faults of its own. An option with a value is `name=value`.
    Switches { option: &'static str },
    /// It fails on a module that has no schedule.
    NeedsSchedule,
}

impl Row {
    const fn making(self, makes: &'static [&'static str]) -> Self {
        Self { makes, ..self }
    }

    const fn after(self, prerequisites: &'static [&'static str]) -> Self {
        Self { prerequisites, ..self }
    }

    const fn on(self, nesting: Nesting) -> Self {
        Self { nesting, ..self }
    }

    const fn with(self, properties: &'static [Property]) -> Self {
        Self { properties, ..self }
    }
}

const fn pass(name: &'static str, weight: u32, suits: fn(&Traits) -> bool, options: Options) -> Row {
    Row { name, weight, suits, options, makes: &[], prerequisites: &[], nesting: Nesting::Module, properties: &[] }
}

const fn step(name: &'static str, options: Options) -> Row {
    pass(name, 0, |_| false, options)
}

/// The passes that a plan draws from.
pub(crate) fn optimizations(with_test_passes: bool) -> impl Iterator<Item = &'static Row> {
    let test_passes = test_passes::TEST_PASSES.iter().filter(move |_| with_test_passes);
    optimizations::PASSES.iter().chain(other_dialects::PASSES).chain(test_passes)
}

/// Whether a pass is one of MLIR's own tests, which no release of a compiler runs.
pub fn is_test_pass(name: &str) -> bool {
    name.starts_with("test-")
}

/// The name of each optimization pass that a plan may hold.
pub fn optimization_passes() -> impl Iterator<Item = &'static str> {
    optimizations(true).map(|row| row.name).chain([INTERPRETER])
}

/// The names of the passes that have a property, in the order of the tables.
pub fn passes_with(property: Property) -> impl Iterator<Item = &'static str> {
    optimizations(true).chain(steps::STEPS).filter(move |row| row.properties.contains(&property)).map(|row| row.name)
}

pub(crate) fn row(name: &str) -> &'static Row {
    static UNKNOWN: Row = step("", &[]);
    static ROWS: LazyLock<HashMap<&str, &Row>> =
        LazyLock::new(|| optimizations(true).chain(steps::STEPS).map(|row| (row.name, row)).collect());
    ROWS.get(name).copied().unwrap_or(&UNKNOWN)
}
