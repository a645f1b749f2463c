//! A failure of our own costs one case, which is saved.

use plumb_campaign::{Exam, Harness, Origin, Workers};
use plumb_check::fake::{self, Behaviour};
use plumb_lowering::{Failure, Toolchain};
use plumb_reports::{Known, Store};

#[test]
fn a_panic_and_an_internal_error_each_save_the_case_its_number_and_the_message() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path()).unwrap();
    let harness = Harness::open(store, &Toolchain::locate(None).unwrap(), Known::default(), false).unwrap();
    let workers = &mut Workers::from(fake::tools(&[
        ("panics", Behaviour::Panics),
        ("fails", Behaviour::Fails(Failure::Internal("the worker has lost its way".into()))),
    ]));
    for (number, pass, message) in [(7, "panics", "told to panic"), (8, "fails", "lost its way")] {
        let exam = Exam {
            case: &fake::case("", &[pass]),
            depth: plumb_check::Depth::OptimizedNative,
            origin: Origin::Numbered { seed: 3, number },
        };
        let examined = harness.examine(workers, &exam).unwrap();
        assert!(examined.counters.internal_errors == 1 && examined.new_findings.is_empty());
        let saved = folder.path().join(format!("errors/seed-3-case-{number}"));
        let read = |name| std::fs::read_to_string(saved.join(name)).unwrap();
        assert!(read("error.txt").contains(message) && read("case.mlir").contains(&format!("--{pass}")));
    }
}

#[test]
fn a_worker_that_an_earlier_case_has_damaged_makes_no_error() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path()).unwrap();
    let harness = Harness::open(store, &Toolchain::locate(None).unwrap(), Known::default(), false).unwrap();
    let workers = &mut Workers::from(fake::tools(&[("damages", Behaviour::Damages)]));
    for (number, passes) in [(1, &["damages"][..]), (2, &[])] {
        let exam = Exam {
            case: &fake::case("", passes),
            depth: plumb_check::Depth::OptimizedNative,
            origin: Origin::Numbered { seed: 3, number },
        };
        assert_eq!(harness.examine(workers, &exam).unwrap().counters.internal_errors, 0);
    }
}
