//! The contents of a finding's folder.

use crate::{Finding, Known, writeup};
use plumb_check::Tools;
use plumb_diagnose::Reproducer;
use plumb_lowering::{Toolchain, readable_syntax};

/// The names and the contents of the files beside `finding.json`.
pub type Files = Vec<(String, Vec<u8>)>;

pub(crate) type Texts = Vec<(&'static str, String)>;

/// Whether a draft says which of the other builds on this machine have the fault.
#[derive(Clone, Copy, PartialEq)]
pub enum OtherBuilds {
    Asked,
    LeftAlone,
}

pub struct Folder {
    pub finding: Finding,
    pub files: Files,
}

impl Folder {
    /// With the original and the two sides of the pass, and no write-up.
    pub fn plain(tools: &mut Tools, known: &Known, original: &Reproducer, reduced: Option<&Reproducer>) -> Self {
        let (finding, texts) = plain_texts(tools, known, original, reduced);
        Self::of_texts(finding, texts)
    }

    /// With a draft of the report, and with a script and a lit test if the stock tools can show the fault.
    pub fn written_up(
        tools: &mut Tools,
        toolchain: &Toolchain,
        known: &Known,
        original: &Reproducer,
        reduced: Option<&Reproducer>,
        other_builds: OtherBuilds,
    ) -> Self {
        let (finding, mut files) = plain_texts(tools, known, original, reduced);
        let side = |name| files.iter().find(|file| file.0 == name).map(|file| file.1.clone());
        let sides = ["before.mlir", "after.mlir"].map(side);
        let subject = writeup::Subject::new(tools, &finding, reduced.unwrap_or(original), &sides, toolchain);
        files.extend(writeup::files(tools, &subject, other_builds));
        Self::of_texts(finding, files)
    }

    fn of_texts(finding: Finding, texts: Texts) -> Self {
        Self { finding, files: texts.into_iter().map(|(name, text)| (name.into(), text.into())).collect() }
    }
}

fn plain_texts(
    tools: &mut Tools,
    known: &Known,
    original: &Reproducer,
    reduced: Option<&Reproducer>,
) -> (Finding, Texts) {
    let shown = reduced.unwrap_or(original);
    let mut finding = Finding::from(shown);
    known.label(&mut finding);
    let mut files = vec![("original.mlir", original.text())];
    files.extend(reduced.map(|reduced| ("reduced.mlir", reduced.text())));
    for (name, ir) in [("before.mlir", &shown.diagnosis.before), ("after.mlir", &shown.diagnosis.after)] {
        files.extend(ir.as_ref().map(|ir| (name, readable_syntax(&mut *tools.compiler, ir.text()))));
    }
    (finding, files)
}
