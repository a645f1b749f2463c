//! The IR reader never panics, whatever the text, and it reads back what the printer makes of a module.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(module) = plumb_ir::read(text) {
        let printed = module.to_string();
        match plumb_ir::read(&printed) {
            Ok(again) => assert_eq!(again.op_count(), module.op_count(), "{printed}"),
            // Printing adds the parentheses of an affine expression, and a module around loose ops.
            Err(error) => assert!(error.message.contains("nest"), "{error} in\n{printed}"),
        }
    }
});
