//! What it costs a compiler to take a module through its passes.

/// The stages that are no pass.
pub const PARSING: &str = "parse";
pub(crate) const VERIFYING: &str = "verify";
pub(crate) const TRANSLATING: &str = "translation";

#[derive(Clone, Debug, Default)]
pub struct Cost {
    /// In order, each with its seconds, or under callgrind its instructions. A pass that runs twice is one stage.
    pub stages: Vec<(String, f64)>,
    /// The most that the compiler's process had resident, in bytes.
    pub peak_memory: u64,
    /// The translation, if there was one.
    pub llvm_ir: Option<String>,
}

impl Cost {
    pub fn add(&mut self, stage: &str, amount: f64) {
        match self.stages.iter_mut().find(|own| own.0 == stage) {
            Some(own) => own.1 += amount,
            None => self.stages.push((stage.into(), amount)),
        }
    }

    pub fn add_all(&mut self, other: &Self) {
        other.stages.iter().for_each(|(stage, amount)| self.add(stage, *amount));
        self.peak_memory = self.peak_memory.max(other.peak_memory);
    }

    pub fn of(&self, stage: &str) -> Option<f64> {
        self.stages.iter().find(|own| own.0 == stage).map(|own| own.1)
    }

    pub fn total(&self) -> f64 {
        self.stages.iter().map(|stage| stage.1).sum()
    }
}
