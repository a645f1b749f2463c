//! What `bench` measures, and stores as a baseline.

use crate::StoreError;
use crate::files::{at, json, read, replace};
use serde::{Deserialize, Serialize};
use std::path::Path;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Measurements {
    /// The version of MLIR.
    pub toolchain: String,
    pub driver: String,
    pub workloads: Vec<Measured>,
}

/// An estimate, and its confidence interval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Measured {
    pub name: String,
    pub passes: String,
    pub programs: usize,
    pub ops: usize,
    /// Tells these programs and passes from others.
    pub digest: String,
    /// In bytes.
    pub peak_memory: u64,
    pub programs_per_second: Interval,
    pub ops_per_second: Interval,
    /// In order. The last is the total.
    pub stages: Vec<Stage>,
    pub growth: Vec<Size>,
    /// Why it was not grown all the way.
    pub growth_ended: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stage {
    pub name: String,
    /// For all of the programs.
    pub seconds: Interval,
    /// Its time grows as the number of ops to this power.
    pub exponent: Option<f64>,
    pub superlinear: bool,
    /// Its time over that in a baseline.
    pub against_baseline: Option<Interval>,
}

/// A workload as one module of some size.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Size {
    pub ops: usize,
    pub peak_memory: u64,
    /// The seconds of each stage, by its name.
    pub seconds: std::collections::BTreeMap<String, f64>,
}

impl Interval {
    /// By a function that keeps the order of numbers or reverses it.
    pub fn map(self, function: impl Fn(f64) -> f64) -> Self {
        let [low, high] = [self.low, self.high].map(&function);
        Self { value: function(self.value), low: low.min(high), high: low.max(high) }
    }
}

/// Such as "1.02 (0.98 to 1.07)", with two decimals unless others are asked for.
impl std::fmt::Display for Interval {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (Self { value, low, high }, digits) = (self, f.precision().unwrap_or(2));
        write!(f, "{value:.digits$}")?;
        if low == high { Ok(()) } else { write!(f, " ({low:.digits$} to {high:.digits$})") }
    }
}

impl Measurements {
    pub fn read(path: &Path) -> Result<Self, StoreError> {
        read(path)
    }

    /// Writes `name.json`, and the tables and the plots as `name.html`.
    pub fn save(&self, folder: &Path, name: &str) -> Result<(), StoreError> {
        at(folder, std::fs::create_dir_all(folder))?;
        replace(&folder.join(format!("{name}.json")), json(self))?;
        replace(&folder.join(format!("{name}.html")), crate::page::bench::text(self))
    }
}
