//! How often the rewrite patterns of some passes have been tried and applied.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PatternCount {
    pub tried: u64,
    pub applied: u64,
}

/// By the pattern's name.
pub type PatternCounts = BTreeMap<String, PatternCount>;
