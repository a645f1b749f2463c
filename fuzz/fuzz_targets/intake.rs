//! Reading a file never panics, whatever its bytes and its name, and gives either a program or an error.
#![no_main]

use plumb_intake::Document;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for name in ["a.mlir", "a.md"] {
        match Document::new(name, bytes, &["asserts", "target=x86_64-unknown-linux-gnu"]) {
            Ok(mut document) => {
                document.override_passes(&Default::default());
                assert!(!document.programs[0].source().is_empty());
            }
            Err(error) => assert!(error.to_string().starts_with(name), "{error}"),
        }
    }
});
