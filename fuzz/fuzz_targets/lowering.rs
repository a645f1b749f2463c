//! Checks the case that libFuzzer's bytes make, as `mlir-plumb fuzz` checks a numbered one.
#![no_main]

use plumb_generator::Case;

libfuzzer_sys::fuzz_target!(|case: Case| plumb_campaign::examine_for_libfuzzer(&case));
