//! `bench`: how fast a toolchain lowers, stage by stage, and how each stage's time grows.

pub(crate) mod statistics;
pub(crate) mod workload;

use crate::Error;
use plumb_check::Checker;
use plumb_lowering::Cost;
use plumb_reports::{Measured, Size, Stage};
use sha2::{Digest, Sha256};
use workload::Workload;

pub(crate) const TOTAL: &str = "total";

const SIZES: [usize; 7] = [100, 300, 1_000, 3_000, 10_000, 30_000, 100_000];

/// The exponent is fitted to this many of the greatest sizes. At the others, a pass's time is mostly that of starting.
const FITTED_SIZES: usize = 3;

/// Caches alone give a linear pass an exponent of up to 1.2.
const WORSE_THAN_LINEAR: f64 = 1.35;

/// Of a stage that is quicker than this at the greatest size, too little is known to fit its growth.
const LEAST_SECONDS_TO_FIT: f64 = 0.002;

/// A size is not tried if it would take longer than this, going by the two before it.
const MOST_SECONDS_FOR_A_SIZE: f64 = 300.0;

/// A size is measured again, and the least time counts, until it has had this long.
const SECONDS_FOR_REPEATS: f64 = 0.5;

pub struct Bench<'a> {
    pub checker: &'a mut Checker,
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
        let pieces = workload.pieces(self.checker, false);
        // The first round only warms the compiler up.
        let rounds =
            (0..=self.samples).map(|_| self.cost(workload, &pieces)).collect::<Result<Vec<_>, _>>()?.split_off(1);
        let (growth, growth_ended) = self.grow(workload);
        let digest = format!("{:.16x}", Sha256::digest(workload.texts.concat() + &workload.passes.to_string()));
        let stage = |name: &str| {
            let samples: Vec<f64> = rounds.iter().filter_map(|round| round.of(name)).collect();
            let (seconds, exponent) = (statistics::geometric_mean(&samples, 1), exponent(&growth, name));
            let earlier = baseline
                .filter(|own| own.digest == digest)
                .and_then(|own| own.stages.iter().find(|own| own.name == name));
            Stage {
                name: name.into(),
                seconds,
                exponent,
                superlinear: name != TOTAL && exponent.is_some_and(|exponent| exponent > WORSE_THAN_LINEAR),
                against_baseline: earlier
                    .map(|own| statistics::ratio(seconds, own.seconds))
                    .filter(|own| own.high.is_finite()),
            }
        };
        let stages: Vec<Stage> = rounds[0].stages.iter().map(|own| stage(&own.0)).collect();
        let (total, programs, ops) = (stages[stages.len() - 1].seconds, workload.programs.len(), workload.ops());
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

    /// That of all of these texts, with the total as the last stage.
    fn cost(&mut self, workload: &Workload, texts: &[String]) -> Result<Cost, Error> {
        let mut all = workload.cost(self.checker, texts)?;
        all.add(TOTAL, all.total());
        Ok(all)
    }

    /// The sizes that were measured, and why there are no more.
    fn grow(&mut self, workload: &Workload) -> (Vec<Size>, Option<String>) {
        let (mut sizes, most) = (Vec::<Size>::new(), self.most_ops);
        for wanted in SIZES.into_iter().filter(|&size| size <= most) {
            if sizes.last().is_some_and(|last| last.ops >= wanted) {
                continue;
            }
            if let [.., earlier, last] = &sizes[..] {
                let power = statistics::exponent(&[earlier, last].map(|size| [size.ops as f64, size.seconds[TOTAL]]));
                let seconds =
                    last.seconds[TOTAL] * (wanted as f64 / last.ops as f64).powf(power.unwrap_or(1.0).clamp(1.0, 3.0));
                if seconds > MOST_SECONDS_FOR_A_SIZE {
                    return (sizes, Some(format!("{wanted} ops would take about {seconds:.0} s, and were not tried")));
                }
            }
            (self.progress)(&format!("{}, with {wanted} ops", workload.name));
            match self.size(workload, wanted) {
                Ok(size) => sizes.push(size),
                Err(error) => return (sizes, Some(format!("with {wanted} ops, {error}"))),
            }
        }
        (sizes, None)
    }

    fn size(&mut self, workload: &Workload, wanted: usize) -> Result<Size, Error> {
        let (ops, text) = workload.grown(self.checker, wanted);
        let (mut size, mut spent) = (Size { ops, peak_memory: 0, seconds: Default::default() }, 0.0);
        // A worker keeps the memory that an earlier module has made it take.
        self.checker.restart(false);
        for _ in 0..self.samples.min(5) {
            let Cost { stages, peak_memory, .. } = self.cost(workload, std::slice::from_ref(&text))?;
            size.peak_memory = size.peak_memory.max(peak_memory);
            for (name, seconds) in stages {
                spent += if name == TOTAL { seconds } else { 0.0 };
                size.seconds.entry(name).and_modify(|least| *least = seconds.min(*least)).or_insert(seconds);
            }
            if spent > SECONDS_FOR_REPEATS {
                break;
            }
        }
        self.checker.restart(false);
        Ok(size)
    }
}

fn exponent(growth: &[Size], stage: &str) -> Option<f64> {
    let greatest = growth.iter().rev().take(FITTED_SIZES);
    let points = greatest.map(|size| Some([size.ops as f64, *size.seconds.get(stage)?])).collect::<Option<Vec<_>>>()?;
    statistics::exponent(&points).filter(|_| points[0][1] >= LEAST_SECONDS_TO_FIT)
}
