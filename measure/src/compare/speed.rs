//! The speed of two builds, from runs that take turns.

use crate::bench::statistics::geometric_mean;
use crate::bench::{TOTAL, workload::Workload};
use crate::{Build, Error};
use plumb_lowering::{Cost, PARSING};
use plumb_reports::Interval;
use serde::Serialize;

/// Two processes of one build differ by up to this much, because their memory lies at different addresses.
const NOISE_OF_TIME: f64 = 0.02;
const NOISE_OF_INSTRUCTIONS: f64 = 0.01;

/// Parsing is mostly looking things up in tables that are hashed by address, so even its instructions differ by this much.
const NOISE_OF_PARSING: f64 = 0.02;

/// A stage with less of the whole than this is shown, and not judged.
const LEAST_SHARE: f64 = 0.01;

/// Which side runs when. Each is as often first as last.
const TURNS: [usize; 6] = [0, 1, 1, 0, 0, 1];

/// A count of instructions varies little, so it takes only the first two turns of each side.
const TURNS_TO_COUNT: usize = 4;

#[derive(Serialize)]
pub struct Speed {
    pub workload: String,
    /// `seconds` or `instructions`.
    pub unit: &'static str,
    /// The last is the total.
    pub stages: Vec<Ratio>,
}

#[derive(Serialize)]
pub struct Ratio {
    pub name: String,
    pub tested: f64,
    pub baseline: f64,
    /// The first over the second. The intervals of all stages of all workloads hold together, with 95% confidence.
    pub ratio: Interval,
    /// Whether it is large enough to be judged.
    pub counts: bool,
    pub slower: bool,
    pub faster: bool,
}

/// The cost on each side, with the total as the last stage.
fn round(builds: &mut [Build; 2], workload: &Workload, pieces: &[String], turns: &[usize]) -> Result<[Cost; 2], Error> {
    let mut all = [Cost::default(), Cost::default()];
    for text in pieces {
        let mut least = [None::<Cost>, None];
        for &side in turns {
            let cost = workload.measure(&mut builds[side], text)?;
            // The least cost of each stage counts, since setting up the passes and any disturbance only add to it.
            let least = least[side].get_or_insert_with(|| cost.clone());
            for (name, amount) in &mut least.stages {
                *amount = amount.min(cost.of(name).unwrap_or(f64::MAX));
            }
        }
        for (sum, cost) in all.iter_mut().zip(least.iter().flatten()) {
            sum.add_all(cost);
        }
    }
    for sum in &mut all {
        sum.add(TOTAL, sum.total());
    }
    Ok(all)
}

/// Each round has new processes, which `start` gives. Instructions are the same each time, and need one round.
pub(super) fn compare(
    workloads: &[Workload],
    rounds: usize,
    counts_instructions: bool,
    start: &dyn Fn() -> Result<[Build; 2], Error>,
    progress: &dyn Fn(&str),
) -> Result<Vec<Speed>, Error> {
    let rounds = if counts_instructions { 1 } else { rounds };
    let turn_count = if counts_instructions { TURNS_TO_COUNT } else { TURNS.len() };
    let mut costs = vec![Vec::new(); workloads.len()];
    let mut pieces = Vec::new();
    for number in 0..rounds {
        let mut builds = start()?;
        let turns = TURNS.map(|side| (side + number) % 2);
        for (place, workload) in workloads.iter().enumerate() {
            progress(&format!("measuring {}, round {}", workload.name, number + 1));
            if number == 0 {
                pieces.push(workload.pieces(&mut builds[0], counts_instructions));
            }
            costs[place].push(round(&mut builds, workload, &pieces[place], &turns[..turn_count])?);
        }
    }
    let claims = costs.iter().flat_map(|rounds| rounds.first()).map(|[own, _]| own.stages.len()).sum();
    let (unit, noise) =
        if counts_instructions { ("instructions", NOISE_OF_INSTRUCTIONS) } else { ("seconds", NOISE_OF_TIME) };
    let speed = |(workload, rounds): (&Workload, &Vec<[Cost; 2]>)| {
        let names = rounds.iter().take(1).flat_map(|[own, _]| &own.stages).map(|stage| &stage.0);
        Speed {
            workload: workload.name.clone(),
            unit,
            stages: names.filter_map(|name| ratio(name, rounds, claims, noise)).collect(),
        }
    };
    Ok(workloads.iter().zip(&costs).map(speed).collect())
}

/// `None` if one side has no such stage, or took no time that could be measured.
fn ratio(name: &str, rounds: &[[Cost; 2]], claims: usize, noise: f64) -> Option<Ratio> {
    let side = |side: usize, name: &str| {
        rounds.iter().map(|round| round[side].of(name).filter(|&amount| amount > 0.0)).collect::<Option<Vec<f64>>>()
    };
    let own = side(0, name)?;
    let other = side(1, name)?;
    let totals = side(0, TOTAL)?;
    let ratio = geometric_mean(&own.iter().zip(&other).map(|(own, other)| own / other).collect::<Vec<_>>(), claims);
    let [tested, baseline, total] = [own, other, totals].map(|amounts| geometric_mean(&amounts, 1).value);
    let counts = tested.max(baseline) >= LEAST_SHARE * total;
    let noise = if name == PARSING { noise.max(NOISE_OF_PARSING) } else { noise };
    let slower = counts && ratio.low > 1.0 + noise;
    let faster = counts && ratio.high < 1.0 - noise;
    Some(Ratio { name: name.into(), tested, baseline, ratio, counts, slower, faster })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judged(seed: u64, factor: f64, others: f64) -> Ratio {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut cost = |factor: f64| {
            let own = factor * (1.0 + 0.04 * random.f64());
            Cost { stages: vec![("cse".into(), own), (TOTAL.into(), own + others)], ..Cost::default() }
        };
        ratio("cse", &[(); 10].map(|()| [cost(factor), cost(1.0)]), 50, NOISE_OF_TIME).unwrap()
    }

    #[test]
    fn a_tenth_shows_through_noise_and_noise_alone_does_not() {
        for seed in 0..100 {
            let [same, slower, faster, slight] =
                [(1.0, 1.0), (1.1, 1.0), (0.9, 1.0), (1.1, 500.0)].map(|row| judged(seed, row.0, row.1));
            assert!(!same.slower && !same.faster && slower.slower && faster.faster && !slight.slower, "{seed}");
        }
    }
}
