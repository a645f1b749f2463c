//! The tests need `z3`, and MLIR to verify their programs.

mod encodings;
mod identities;
mod pairs;
mod samples;
mod scalar_ops;

use crate::Solver;
use plumb_ir::Module;
use plumb_lowering::{Settings, Toolchain, Wish};
use std::time::Duration;

/// Far more than any test needs.
const LIMIT: Duration = Duration::from_secs(60);

fn solver() -> Solver {
    Solver::locate().expect("there is no z3 on the PATH; `scripts/setup` installs it")
}

/// Has MLIR read and verify a program in custom syntax.
fn parse(text: &str) -> Module {
    let toolchain = Toolchain::open(Wish { wants_tools: true, ..Wish::default() }).unwrap();
    let parsed = toolchain.compiler(None).unwrap().parse(text.as_bytes(), "test", Settings::default().limits);
    parsed.unwrap_or_else(|failure| panic!("{failure:?}")).module().unwrap().clone()
}
