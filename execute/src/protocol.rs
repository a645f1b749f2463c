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
    /// Of what was compiled last.
    Run(Call, Vec<Launch>),
    /// Machine code at -O0, which is thrown away.
    Emit(String),
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Reply {
    /// The compiled module has globals that one call can change for the next.
    pub has_state: bool,
    pub output: RawOutput,
}
