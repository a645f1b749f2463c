//! A user's own functions, as one job holds them.

use plumb_check::Checker;
use plumb_generator::{Case, Config, Seed};
use plumb_lowering::Pipeline;

/// A [`Seed`] that threads can share.
pub struct SeedText {
    /// In generic form.
    pub module: String,
    pub function: String,
    pub passes: Pipeline,
}

impl SeedText {
    fn read(&self) -> Option<Seed> {
        let module = plumb_ir::read(&self.module).ok()?;
        Some(Seed { module, function: self.function.clone(), passes: self.passes.0.clone() })
    }
}

/// Each function comes once as it is. After that, the bytes choose one and say how to mutate it.
pub(crate) fn case(
    seeds: &[SeedText],
    number: u64,
    bytes: &[u8],
    config: &Config,
    checker: &mut Checker,
) -> Option<Case> {
    let case = match seeds.get(number as usize) {
        Some(seed) => seed.read()?.case(config),
        None => {
            let seed = seeds[plumb_generator::inputs::choice(bytes, seeds.len())].read()?;
            seed.mutant(bytes, config, &mut |module| checker.verify(module).is_ok()).or_else(|| seed.case(config))
        }
    }?;
    checker.validate(&case.plan.pipeline()).ok().map(|()| case)
}
