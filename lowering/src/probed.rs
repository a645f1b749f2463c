//! A toolchain whose compilers tell which of its code they run.

use crate::toolchain::Toolchain;
use plumb_coverage::{Breakpoints, Hit, Reached};
use plumb_sandbox::{Limits, cache_folder};
use std::path::PathBuf;
use std::sync::Arc;

impl Toolchain {
    /// With a breakpoint on each block that is not among those `reached`. Where there can be none, as on another
    /// architecture, its compilers tell only of patterns, or of nothing.
    pub fn probed(&self, reached: &mut Reached) -> Self {
        let breakpoints = match Breakpoints::new() {
            Ok(breakpoints) => Arc::new(breakpoints),
            Err(error) => {
                tracing::warn!("coverage is not measured: {error}");
                return self.clone();
            }
        };
        let probed = self.with_breakpoints(breakpoints.clone());
        let path = |hit| if let Hit::Loaded(path) = hit { Some(path) } else { None };
        let mut loaded: Vec<_> = probed.hits_of_a_start().into_iter().filter_map(path).collect();
        loaded.sort();
        loaded.dedup();
        // Beside a shared MLIR, the library that we have linked has only the C API and the passes that test MLIR.
        let is_ours = |path: &PathBuf| cache_folder().canonicalize().is_ok_and(|cache| path.parent() == Some(&cache));
        if self.is_shared() {
            loaded.retain(|path| !is_ours(path));
        }
        if let Err(error) = breakpoints.arm(&loaded, reached) {
            tracing::warn!("blocks are not counted: {error}");
            return self.clone();
        }
        // No case is to get the credit for these.
        reached.insert(&probed.hits_of_a_start());
        probed
    }

    fn hits_of_a_start(&self) -> Vec<Hit> {
        let Ok(mut compiler) = self.compiler(None) else { return Vec::new() };
        compiler.parse(b"", "", Limits::default()).map(|_| compiler.take_hits()).unwrap_or_default()
    }
}
