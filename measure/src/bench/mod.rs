//! `bench`: how fast a toolchain lowers, stage by stage, and how each stage's time grows.

mod growth;
pub(crate) mod statistics;
pub(crate) mod workload;

use crate::{Build, Error};
use plumb_lowering::Cost;
use plumb_reports::{Measured, Stage};
use sha2::{Digest, Sha256};
use workload::Workload;

pub(crate) const TOTAL: &str = "total";

pub struct Bench<'a> {
    pub build: &'a mut Build,
    /// How often all programs are timed.
    pub samples: usize,
    /// The greatest size to grow to.
    pub most_ops: usize,
    /// Is told what comes next.
    pub progress: &'a dyn Fn(&str),
}

impl Bench<'_> {
    pub fn measure(&mut self, workload: &Workload, baseline: Option<&Measured>) -> Result<Measured, Error> {
        (self.progress)(&workload.name);
        let pieces = workload.pieces(self.build, false);
        // The first round only warms the compiler up.
        self.cost(workload, &pieces)?;
        let mut rounds = Vec::new();
        for _ in 0..self.samples {
            rounds.push(self.cost(workload, &pieces)?);
        }
        let (growth, growth_ended) = self.grow(workload);
        let digest = format!("{:.16x}", Sha256::digest(workload.texts.concat() + &workload.passes.to_string()));
        // A baseline counts only if it has timed the same programs and passes.
        let baseline = baseline.filter(|baseline| baseline.digest == digest);
        let stage = |name: &str| {
            let samples: Vec<f64> = rounds.iter().filter_map(|round| round.of(name)).collect();
            let seconds = statistics::geometric_mean(&samples, 1);
            let earlier = baseline.and_then(|baseline| baseline.stages.iter().find(|stage| stage.name == name));
            let ratio = earlier.map(|earlier| statistics::ratio(seconds, earlier.seconds));
            Stage {
                name: name.into(),
                seconds,
                exponent: growth::exponent(&growth, name),
                superlinear: growth::is_superlinear(&growth, name),
                against_baseline: ratio.filter(|ratio| ratio.high.is_finite()),
            }
        };
        let stages: Vec<Stage> = rounds[0].stages.iter().map(|(name, _)| stage(name)).collect();
        let total = stages[stages.len() - 1].seconds;
        let programs = workload.programs.len();
        let ops = workload.ops();
        Ok(Measured {
            name: workload.name.clone(),
            passes: workload.passes.to_string(),
            programs,
            ops,
            digest,
            peak_memory: rounds.iter().map(|round| round.peak_memory).max().unwrap_or(0),
            programs_per_second: total.map(|seconds| programs as f64 / seconds),
            ops_per_second: total.map(|seconds| ops as f64 / seconds),
            stages,
            growth,
            growth_ended,
        })
    }

    /// The cost of all of these texts, with the total as the last stage.
    fn cost(&mut self, workload: &Workload, texts: &[String]) -> Result<Cost, Error> {
        let mut all = workload.cost(self.build, texts)?;
        all.add(TOTAL, all.total());
        Ok(all)
    }
}
