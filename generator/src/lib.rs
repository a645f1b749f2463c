//! From `arbitrary` bytes to a program that is defined by construction, and the passes to try on it.
//!
//! The generator runs the oracle as it writes, so it knows the value of each SSA value on every execution of its
//! block. It can put an index in bounds, or a sum at the edge of overflow, with no guard code. `builder` has the
//! machinery, `recipes` the ops, and `config` every tuning number.
#![forbid(unsafe_code)]

mod builder;
pub mod caller;
mod choice;
mod config;
mod draws;
mod feature;
pub mod inputs;
mod kernel;
mod lacking;
mod mutants;
mod observe;
mod pool;
mod recipes;
mod schedule;

use arbitrary::Unstructured;
pub use config::{Config, Focus};
pub use feature::Feature;
pub use lacking::Lacking;
pub use mutants::Seed;
use plumb_ir::Module;
use plumb_lowering::{Plan, Platform};
pub use recipes::dialects;
use std::collections::BTreeSet;
use std::fmt;

#[derive(Clone)]
pub struct Case {
    /// Its entry is `@main`, which takes no arguments and prints integers.
    pub program: Module,
    pub plan: Plan,
    pub platform: Platform,
    /// Whether to run the native code at -O2 as well as at -O0.
    pub optimize_natively: bool,
    pub features: BTreeSet<Feature>,
    /// How many of its bytes it depends on.
    pub bytes_used: usize,
}

impl Case {
    /// Any bytes make a case. The first few choose the passes, so that changing them keeps the program.
    pub fn from_bytes(bytes: &[u8], config: &Config) -> Self {
        let (head, rest) = bytes.split_at(bytes.len().min(config::PLAN_BYTES));
        // The last two of those choose the target and its chip.
        let [first, second] = head.last_chunk().copied().unwrap_or_default();
        let (target, unconverted) = &config.targets[usize::from(first) % config.targets.len()];
        let (platform, lacking) = (Platform::numbered(*target, second.into()), config.lacking.and(unconverted));
        let write = |bytes: &[u8]| recipes::program(bytes, config, lacking.clone(), &platform);
        let (mut written, mut rest) = (write(rest), rest.to_vec());
        for turn in 1..=config::REWRITES {
            if !lacking.rules_out_any(&written.0) {
                break;
            }
            rest.iter_mut().for_each(|byte| *byte = byte.wrapping_mul(5).wrapping_add(turn as u8));
            written = write(&rest);
        }
        let (program, features, unused) = written;
        let bytes_used = bytes.len() - unused;
        let mut head = Unstructured::new(head);
        let optimize_natively = head.choose_index(config::ONE_IN_OPTIMIZED) == Ok(1);
        let plan = match &config.aim[..] {
            [] => Plan::choose(&mut head, &program, &config.offer, &platform),
            passes => Plan::aimed_at(passes, &mut head, &program, &config.offer),
        };
        Self { plan, program, platform, optimize_natively, features, bytes_used }
    }

    /// Case `number` of a campaign. It depends on the seed, the number and the config alone.
    pub fn numbered(seed: u64, number: u64, config: &Config) -> Self {
        Self::from_bytes(&inputs::numbered(seed, number, config), config)
    }
}

/// The passes and the program, as a file.
impl fmt::Debug for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "// passes: {}\n{}", self.plan.pipeline(), self.program)
    }
}
