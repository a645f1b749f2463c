//! What one request to a worker, or one run of a tool, may use.

use serde::{Deserialize, Serialize};
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// CPU time, so that a busy machine causes no false hangs.
    pub time: Duration,
    /// Bytes, on top of what the worker had when it started.
    pub memory: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { time: Duration::from_secs(10), memory: 512 << 20 }
    }
}
