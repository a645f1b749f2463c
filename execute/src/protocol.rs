//! What the JIT's worker is asked, and what it answers.

use crate::call::{Call, RawOutput};
use plumb_oracle::Launch;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum OptLevel {
    O0,
    O2,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Request {
    Compile {
        ir: String,
        entry: String,
        level: OptLevel,
    },
    /// Calls the entry that was compiled last, which is expected to make these launches.
    Run(Call, Vec<Launch>),
    /// Makes machine code at -O0 and throws it away, so that the compilation can be timed.
    Emit(String),
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Reply {
    /// The compiled module has globals that one call can change for the next.
    pub has_state: bool,
    pub output: RawOutput,
}
