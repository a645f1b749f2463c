//! The oracle as an executor.

use super::{Executor, NotRun};
use crate::observation::Observation;
use plumb_ir::Module;
use plumb_lowering::{Pass, Platform};
use plumb_oracle::{EntryError, Gpu, Input, Options, Run};

pub(crate) struct Oracle<'a> {
    pub entry: &'a str,
    pub options: Options<'a>,
}

impl Executor<Module> for Oracle<'_> {
    fn run(&mut self, module: &Module, inputs: &[Input]) -> Result<Vec<Observation>, NotRun> {
        let run = |input| plumb_oracle::call(module, self.entry, input, self.options).map(Observation::from);
        inputs.iter().map(run).collect::<Result<_, _>>().map_err(NotRun::Entry)
    }
}

pub(crate) fn gpu_of(platform: &Platform) -> Gpu {
    Gpu {
        subgroup_size: platform.subgroup_size(),
        has_narrow_index: platform.has_narrow_index,
        has_fnuz_floats: platform.has_fnuz_floats(),
        shares_matrices: platform.shares_matrices,
    }
}

/// Runs a program in the oracle, as it is meant for the target that it and its passes speak of.
pub fn run_source(module: &Module, passes: &[Pass], entry: &str) -> Result<Run, EntryError> {
    plumb_oracle::run(module, entry, Options { gpu: gpu_of(&Platform::of(module, passes, None)), ..Options::default() })
}
