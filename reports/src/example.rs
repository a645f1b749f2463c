//! A small program on which two builds differ with the same meaning.

use crate::StoreError;
use crate::files::{at, replace};
use plumb_lowering::Pipeline;
use std::path::{Path, PathBuf};

pub struct Example {
    pub program: String,
    pub passes: Pipeline,
    /// What the tested build and the baseline print where they first differ.
    pub outputs: [String; 2],
}

impl Example {
    /// Writes it into a folder of its own within this one, and gives that.
    pub fn save(&self, parent: &Path) -> Result<PathBuf, StoreError> {
        let (folder, [tested, baseline]) = (parent.join("same-meaning"), self.outputs.clone().map(|ir| ir + "\n"));
        let diff =
            similar::TextDiff::from_lines(&baseline, &tested).unified_diff().header("baseline", "tested").to_string();
        let program = format!("// passes: {}\n{}", self.passes, self.program);
        at(&folder, std::fs::create_dir_all(&folder))?;
        let files =
            [("reduced.mlir", program), ("tested.mlir", tested), ("baseline.mlir", baseline), ("output.diff", diff)];
        files.iter().try_for_each(|(name, text)| replace(&folder.join(name), text)).map(|()| folder)
    }
}
