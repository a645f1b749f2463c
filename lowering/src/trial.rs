//! One compile that only asks whether some passes do anything with a program.

use crate::compiler::{Compiler, Settings};
use crate::ir::Ir;
use crate::patterns::PatternCounts;
use crate::pipeline::Pass;
use plumb_ir::Module;

const MOST_OPS_ALWAYS_COUNTED: usize = 64;
const ONE_IN_COUNTED: u64 = 15;

#[derive(Clone, Debug, Default)]
pub struct Trial {
    /// The passes have changed the IR, or have failed on it. Either takes a check.
    pub has_an_effect: bool,
    /// `None` unless they were counted.
    pub patterns: Option<PatternCounts>,
}

impl Trial {
    /// Counting the patterns looks at the whole module twice for each attempt, so large modules are only sampled.
    pub fn is_counted(module: &Module, number: u64) -> bool {
        module.op_count() <= MOST_OPS_ALWAYS_COUNTED || number.is_multiple_of(ONE_IN_COUNTED)
    }

    pub fn run(
        compiler: &mut dyn Compiler,
        ir: &Ir,
        passes: &[Pass],
        counts_patterns: bool,
        settings: &Settings,
    ) -> Self {
        let outputs = compiler.compile(ir, &[], settings).and_then(|before| {
            let (after, patterns) = match counts_patterns {
                true => compiler.compile_counting(ir, passes, settings)?,
                false => (compiler.compile(ir, passes, settings)?, None),
            };
            Ok(Self { has_an_effect: after.text() != before.text(), patterns })
        });
        outputs.unwrap_or(Self { has_an_effect: true, patterns: None })
    }

    /// `None` unless the patterns were counted.
    pub fn has_applied_a_pattern(&self) -> Option<bool> {
        Some(self.patterns.as_ref()?.values().any(|count| count.applied > 0))
    }
}
