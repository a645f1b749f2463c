//! What a check takes: a program, its inputs and its passes.

use crate::config::{self, Config, Profile};
use crate::{Feature, inputs, recipes};
use arbitrary::Unstructured;
use plumb_ir::Module;
use plumb_lowering::{Pass, Plan, Platform, Trial};
use plumb_oracle::Input;
use std::collections::BTreeSet;
use std::fmt;

/// The entry of every program that we write.
pub const ENTRY: &str = "main";

#[derive(Clone)]
pub struct TestCase {
    pub program: Module,
    /// The function that is run.
    pub entry: String,
    /// The program is compiled once, and run on each. With none, it is only compiled.
    pub inputs: Vec<Input>,
    pub plan: Plan,
    /// What another compiler has made of the program. It stands in for the plan's optimizations.
    pub compiled: Option<Module>,
    /// What the generator has written it for.
    pub platform: Option<Platform>,
    /// Whether a campaign runs its native code at -O2 as well as at -O0.
    pub optimize_natively: bool,
    pub scrutiny: Scrutiny,
    /// What a first compile has shown, if the plan's optimizations are a user's own.
    pub trial: Option<Trial>,
    /// The generator's features that the program has.
    pub features: BTreeSet<Feature>,
    /// The bytes that a generated case is made from, without the tail that the generator did not read.
    pub bytes: Vec<u8>,
}

/// How hard a campaign looks for further inputs on which a function is miscompiled.
#[derive(Clone, Copy, PartialEq)]
pub enum Scrutiny {
    Brief,
    /// With the solver and with the boundaries of comparisons, for one case among many.
    Close,
    /// As `check` does, for a function that the user has written.
    Full,
}

impl TestCase {
    /// A program whose [`ENTRY`] takes nothing, with these passes.
    pub fn new(program: Module, passes: &[Pass]) -> Self {
        Self {
            program,
            entry: ENTRY.into(),
            inputs: vec![Input::default()],
            plan: Plan::of(passes),
            compiled: None,
            platform: None,
            optimize_natively: false,
            scrutiny: Scrutiny::Brief,
            trial: None,
            features: BTreeSet::new(),
            bytes: Vec::new(),
        }
    }

    /// Any bytes make a case. The first few choose the passes, so that changing them keeps the program.
    pub fn from_bytes(bytes: &[u8], config: &Config) -> Self {
        let (head, rest) = bytes.split_at(bytes.len().min(config::PLAN_BYTES));
        if config.profile == Some(Profile::Tensors) {
            let model = recipes::model::write(rest, config, config.lacking.clone());
            return Self {
                entry: recipes::model::FUNCTION.into(),
                inputs: model.inputs,
                bytes: bytes[..bytes.len() - model.unused_bytes].into(),
                ..Self::planned(model.module, head, config, Platform::default())
            };
        }
        // The last two bytes of the head choose the target and its chip.
        let [first, second] = head.last_chunk().copied().unwrap_or_default();
        let (target, unconverted) = &config.targets[usize::from(first) % config.targets.len()];
        let platform = Platform::numbered(*target, second.into());
        let lacking = config.lacking.and(unconverted);
        let write = |bytes: &[u8]| recipes::program(bytes, config, lacking.clone(), &platform);
        let mut written = write(rest);
        let mut rest = rest.to_vec();
        // While the program has an op that the toolchain lacks, scramble the bytes and write another.
        for turn in 1..=config::REWRITES {
            if !lacking.rules_out_any(&written.0) {
                break;
            }
            for byte in &mut rest {
                *byte = byte.wrapping_mul(5).wrapping_add(turn as u8);
            }
            written = write(&rest);
        }
        let (program, features, unused) = written;
        Self { features, bytes: bytes[..bytes.len() - unused].into(), ..Self::planned(program, head, config, platform) }
    }

    /// A program with the passes that the first bytes choose for it.
    fn planned(program: Module, head: &[u8], config: &Config, platform: Platform) -> Self {
        let mut case = Self { platform: Some(platform), bytes: head.into(), ..Self::new(program, &[]) };
        case.replan(config);
        case
    }

    /// Chooses the passes from the first of its bytes.
    pub(crate) fn replan(&mut self, config: &Config) {
        let mut head = Unstructured::new(&self.bytes[..self.bytes.len().min(config::PLAN_BYTES)]);
        self.optimize_natively = head.choose_index(config::ONE_IN_OPTIMIZED) == Ok(1);
        self.plan = match &config.aim[..] {
            [] => Plan::choose(&mut head, &self.program, &config.offer, &self.platform.clone().unwrap_or_default()),
            passes => Plan::of(passes),
        };
    }

    /// Case `number` of an unguided campaign. It depends on the seed, the number and the config alone.
    pub fn numbered(seed: u64, number: u64, config: &Config) -> Self {
        Self::from_bytes(&inputs::numbered(seed, number, config), config)
    }

    /// Whether its entry takes arguments.
    pub fn has_arguments(&self) -> bool {
        self.inputs.iter().any(|input| !input.0.is_empty())
    }
}

/// The passes and the program, as a file.
impl fmt::Debug for TestCase {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "// passes: {}\n{}", self.plan.pipeline(), self.program)
    }
}
