//! The IR reader and the printer never panic, whatever the text.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(module) = plumb_ir::read(text) {
        let _ = plumb_ir::read(&module.to_string());
    }
});
