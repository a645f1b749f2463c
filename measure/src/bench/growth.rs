//! Growing a workload, and telling which stages are worse than linear.

use super::workload::Workload;
use super::{Bench, TOTAL, statistics};
use crate::Error;
use plumb_lowering::Cost;
use plumb_reports::Size;

const SIZES: [usize; 7] = [100, 300, 1_000, 3_000, 10_000, 30_000, 100_000];

/// The exponent is fitted to this many of the greatest sizes. At the others, a pass's time is mostly that of starting.
const FITTED_SIZES: usize = 3;

/// Passes whose instructions grow linearly have been timed at exponents of up to 1.47, on a busy machine.
const WORSE_THAN_LINEAR: f64 = 1.5;

/// A stage with a smaller share of the time does little but walk the IR, so its growth only shows cache misses.
const LEAST_SHARE_TO_NAME: f64 = 0.01;

/// One slow moment of the machine looks like growth. So before a stage is called superlinear, the fitted sizes are
/// timed again, up to this many times.
const SECOND_LOOKS: usize = 2;

/// Of a stage that is quicker than this at the greatest size, too little is known to fit its growth.
const LEAST_SECONDS_TO_FIT: f64 = 0.002;

/// A size is not tried if it would take longer than this, going by the two before it.
const MOST_SECONDS_FOR_A_SIZE: f64 = 300.0;

/// A size is timed repeatedly, up to either of these limits, and its least time counts.
const SECONDS_FOR_REPEATS: f64 = 0.5;
const MOST_REPEATS: usize = 5;

impl Bench<'_> {
    /// The sizes that were measured, and why there are no more.
    pub(super) fn grow(&mut self, workload: &Workload) -> (Vec<Size>, Option<String>) {
        let mut texts = Vec::new();
        let (mut sizes, ended) = self.first_look(workload, &mut texts);
        for _ in 0..SECOND_LOOKS {
            let Some(greatest) = sizes.last() else { break };
            let is_affordable = SECOND_LOOKS as f64 * greatest.seconds[TOTAL] <= MOST_SECONDS_FOR_A_SIZE;
            if !is_affordable || !greatest.seconds.keys().any(|stage| is_superlinear(&sizes, stage)) {
                break;
            }
            for (size, text) in sizes.iter_mut().zip(&texts).rev().take(FITTED_SIZES) {
                (self.progress)(&format!("{}, with {} ops again", workload.name, size.ops));
                // A size that fails this time still has its first times.
                let _ = self.time(workload, text, size);
            }
        }
        (sizes, ended)
    }

    /// `texts` gets the module of each size.
    fn first_look(&mut self, workload: &Workload, texts: &mut Vec<String>) -> (Vec<Size>, Option<String>) {
        let mut sizes: Vec<Size> = Vec::new();
        let most = self.most_ops;
        for wanted in SIZES.into_iter().filter(|&size| size <= most) {
            if sizes.last().is_some_and(|last| last.ops >= wanted) {
                continue;
            }
            if let [.., earlier, last] = &sizes[..] {
                let seconds = predicted_seconds(earlier, last, wanted);
                if seconds > MOST_SECONDS_FOR_A_SIZE {
                    return (sizes, Some(format!("{wanted} ops would take about {seconds:.0} s, and were not tried")));
                }
            }
            (self.progress)(&format!("{}, with {wanted} ops", workload.name));
            let (ops, text) = workload.grown(self.build, wanted);
            let mut size = Size { ops, peak_memory: 0, seconds: Default::default() };
            if let Err(error) = self.time(workload, &text, &mut size) {
                return (sizes, Some(format!("with {wanted} ops, {error}")));
            }
            sizes.push(size);
            texts.push(text);
        }
        (sizes, None)
    }

    /// Keeps in `size` the least time that each stage has taken.
    fn time(&mut self, workload: &Workload, text: &String, size: &mut Size) -> Result<(), Error> {
        let mut spent = 0.0;
        // A worker keeps the memory that an earlier module has made it take.
        self.build.restart();
        for _ in 0..self.samples.min(MOST_REPEATS) {
            let Cost { stages, peak_memory, .. } = self.cost(workload, std::slice::from_ref(text))?;
            size.peak_memory = size.peak_memory.max(peak_memory);
            for (name, seconds) in stages {
                if name == TOTAL {
                    spent += seconds;
                }
                size.seconds.entry(name).and_modify(|least| *least = seconds.min(*least)).or_insert(seconds);
            }
            if spent > SECONDS_FOR_REPEATS {
                break;
            }
        }
        self.build.restart();
        Ok(())
    }
}

/// How long `ops` ops would take, going by two smaller sizes. The growth is taken to lie between linear and cubic.
fn predicted_seconds(earlier: &Size, last: &Size, ops: usize) -> f64 {
    let points = [earlier, last].map(|size| [size.ops as f64, size.seconds[TOTAL]]);
    let power = statistics::exponent(&points).unwrap_or(1.0).clamp(1.0, 3.0);
    last.seconds[TOTAL] * (ops as f64 / last.ops as f64).powf(power)
}

pub(super) fn exponent(growth: &[Size], stage: &str) -> Option<f64> {
    let greatest = growth.iter().rev().take(FITTED_SIZES);
    let points = greatest.map(|size| Some([size.ops as f64, *size.seconds.get(stage)?])).collect::<Option<Vec<_>>>()?;
    statistics::exponent(&points).filter(|_| points[0][1] >= LEAST_SECONDS_TO_FIT)
}

pub(super) fn is_superlinear(growth: &[Size], stage: &str) -> bool {
    let share = growth.last().and_then(|last| Some(last.seconds.get(stage)? / last.seconds.get(TOTAL)?));
    stage != TOTAL
        && share.is_some_and(|share| share >= LEAST_SHARE_TO_NAME)
        && exponent(growth, stage).is_some_and(|exponent| exponent > WORSE_THAN_LINEAR)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stage_is_named_if_it_grows_fast_and_takes_a_share_of_the_time() {
        let stages = [("uncached", 5.0, 1.4), ("quadratic", 5.0, 2.0), ("walk", 0.01, 1.6), (TOTAL, 10.01, 1.5)];
        let growth = [10_000, 30_000, 100_000].map(|ops| {
            let seconds = stages.map(|(name, last, power)| (name.into(), last * (ops as f64 / 1e5).powf(power)));
            Size { ops, peak_memory: 0, seconds: seconds.into() }
        });
        assert_eq!(stages.map(|stage| is_superlinear(&growth, stage.0)), [false, true, false, false]);
    }
}
