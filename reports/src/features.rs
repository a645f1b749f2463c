//! The features of the compiler that a campaign has reached.

use plumb_check::FEATURES;

/// One bit for each.
#[derive(Clone)]
pub struct Features(pub(crate) Vec<u8>);

impl Default for Features {
    fn default() -> Self {
        Self(vec![0; FEATURES / 8])
    }
}

impl Features {
    /// Says whether it is new.
    pub fn insert(&mut self, feature: u32) -> bool {
        let (byte, bit) = (&mut self.0[feature as usize / 8], 1 << (feature % 8));
        std::mem::replace(byte, *byte | bit) & bit == 0
    }

    pub fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own |= other);
    }

    pub fn count(&self) -> u64 {
        self.0.as_chunks().0.iter().map(|&word| u64::from(u64::from_le_bytes(word).count_ones())).sum()
    }
}
