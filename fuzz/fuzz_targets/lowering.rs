//! Checks the case that libFuzzer's bytes make, as `mlir-plumb fuzz` checks a numbered one.
#![no_main]

use plumb_campaign::{FuzzerInput, examine_for_libfuzzer};

libfuzzer_sys::fuzz_target!(|input: FuzzerInput| examine_for_libfuzzer(&input));
