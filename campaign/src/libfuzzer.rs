//! The harness of a cargo-fuzz target, which has environment variables in place of arguments.

use crate::{Error, Exam, Harness};
use plumb_check::Checker;
use plumb_generator::{Case, Config};
use plumb_lowering::Toolchain;
use std::cell::RefCell;
use std::path::PathBuf;

thread_local!(static SESSION: RefCell<Option<(Harness, Checker, Config)>> = const { RefCell::new(None) });

/// libFuzzer's bytes. Which case they make depends on what the toolchain has.
pub struct FuzzerInput<'a>(&'a [u8]);

impl<'a> arbitrary::Arbitrary<'a> for FuzzerInput<'a> {
    fn arbitrary(bytes: &mut arbitrary::Unstructured<'a>) -> arbitrary::Result<Self> {
        bytes.bytes(bytes.len()).map(Self)
    }
}

/// What `cargo fuzz fmt` shows: the case on the default toolchain.
impl std::fmt::Debug for FuzzerInput<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        Case::from_bytes(self.0, &Config::default()).fmt(f)
    }
}

/// Examines a case. A finding goes into the folder `MLIR_PLUMB_OUT`, and the run goes on.
///
/// If the toolchain `MLIR_PLUMB_MLIR` or the folder cannot be used, this says why and ends the process.
pub fn examine_for_libfuzzer(input: &FuzzerInput) {
    if let Err(error) = SESSION.with_borrow_mut(|session| examine(session, input)) {
        eprintln!("error: {error}");
        std::process::exit(2);
    }
}

fn examine(session: &mut Option<(Harness, Checker, Config)>, input: &FuzzerInput) -> Result<(), Error> {
    let (harness, checker, config) = match session {
        Some(session) => session,
        None => {
            let path = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
            let toolchain = Toolchain::locate(path("MLIR_PLUMB_MLIR").as_deref())?;
            let folder = path("MLIR_PLUMB_OUT").unwrap_or_else(|| "plumb-out".into());
            let mut checker = Checker::new(&toolchain)?;
            let config = checker.config(&Default::default())?;
            session.insert((Harness::open(&folder, &toolchain, Default::default(), true)?, checker, config))
        }
    };
    let case = &Case::from_bytes(input.0, config);
    let examined = harness.examine(checker, &Exam { case, origin: None, is_stopped: &|| false })?;
    for finding in &examined.new_findings {
        eprintln!("found {}: {}", finding.verdict, finding.dir);
    }
    // libFuzzer ends the process without notice. Writing each hit at once would cost more than its case did.
    if !examined.new_findings.is_empty() || fastrand::u8(..) == 0 { harness.flush() } else { Ok(()) }
}
