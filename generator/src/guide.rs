//! Keeping the cases that have made the compiler do something new, and mutating them.

use crate::{Config, inputs};

/// Until then nearly every case is new, and a mutant is no better than a fresh one.
const UNGUIDED_CASES: u64 = 2_000;

/// The oldest make way. What they were first to reach is common by then.
const MOST_BYTES: usize = 4 << 20;

pub struct Guide {
    /// The oldest first.
    pub kept: Vec<Vec<u8>>,
    pub has_changed: bool,
}

impl Guide {
    /// Every other case is the one that an unguided campaign has. Later inputs are likelier to be mutated.
    pub fn bytes(&self, seed: u64, number: u64, config: &Config) -> Vec<u8> {
        let fresh = inputs::numbered(seed, number, config);
        if number < UNGUIDED_CASES || number.is_multiple_of(2) || self.kept.is_empty() {
            return fresh;
        }
        let random = &mut inputs::random_for(!seed, number);
        let age = (random.f64().powi(3) * self.kept.len() as f64) as usize;
        let mut bytes = self.kept[self.kept.len() - 1 - age].clone();
        inputs::mutate(&mut bytes, fresh.len(), random);
        bytes
    }

    pub fn keep(&mut self, bytes: &[u8]) {
        self.kept.extend((!bytes.is_empty()).then(|| bytes.into()));
        let mut total: usize = self.kept.iter().map(Vec::len).sum();
        while total > MOST_BYTES {
            total -= self.kept.remove(0).len();
        }
        self.has_changed = true;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_other_later_case_is_a_mutant_of_a_kept_one() {
        let (config, mut guide) = (Config::default(), Guide { kept: Vec::new(), has_changed: false });
        guide.keep(&vec![7; inputs::numbered(1, 0, &config).len()]);
        for (number, is_mutant) in [(1, false), (UNGUIDED_CASES, false), (UNGUIDED_CASES + 1, true)] {
            let bytes = guide.bytes(1, number, &config);
            assert_eq!(bytes != inputs::numbered(1, number, &config), is_mutant);
            assert_eq!(2 * bytes.iter().filter(|&&byte| byte == 7).count() > bytes.len(), is_mutant);
        }
    }
}
