//! Ops of dialects that the oracle does not know. MLIR would not verify these programs, so they are in generic form.

use plumb_ir::Module;
use plumb_oracle::{Declared, Number, Options, Run};

/// `%a` and `%b` are an `i32` each.
fn program(body: &str) -> Module {
    let text = format!(
        r#""func.func"() <{{sym_name = "main", function_type = () -> ()}}> ({{
             %a = "arith.constant"() <{{value = 3 : i32}}> : () -> i32
             %b = "arith.constant"() <{{value = 5 : i32}}> : () -> i32
             {body}
             "func.return"() : () -> ()
           }}) : () -> ()
           "acme.func"() <{{sym_name = "twice", function_type = (i32) -> i32, policy = "never"}}> ({{
           ^bb0(%x: i32):
             %y = "arith.addi"(%x, %x) : (i32, i32) -> i32
             "acme.give"(%y) : (i32) -> ()
           }}) : () -> ()
           "acme.func"() <{{sym_name = "never", function_type = () -> ()}}> ({{
             "acme.unreachable"() : () -> ()
           }}) : () -> ()"#
    );
    plumb_ir::read(&text).unwrap()
}

fn run(module: &Module, source: Option<&Module>) -> Run {
    let declared = |name: &str| if name == "acme.pure" { Declared::Pure } else { Declared::Unknown };
    plumb_oracle::run(module, "main", Options { declared: &declared, source, ..Options::default() }).unwrap()
}

fn stop_of(body: &str) -> String {
    run(&program(body), None).end.unwrap_err().to_string()
}

/// Applies `acme.pure` to each operand with each attribute, and prints the results.
fn applications(uses: &[(&str, i64)]) -> Module {
    let line = |(n, (operand, mode)): (usize, &(&str, i64))| {
        format!(
            r#"%r{n} = "acme.pure"({operand}) {{mode = {mode} : i64}} : (i32) -> vector<8xi32>
               "vector.print"(%r{n}) : (vector<8xi32>) -> ()
            "#
        )
    };
    program(&uses.iter().enumerate().map(line).collect::<String>())
}

#[test]
fn a_function_of_any_dialect_is_called() {
    let body = r#"%r = "acme.call"(%a) <{callee = @twice}> : (i32) -> i32
                  "vector.print"(%r) : (i32) -> ()"#;
    let run = run(&program(body), None);
    assert_eq!(run.printed, [Number::Int(6)]);
    assert!(run.end.is_ok() && run.opaque.is_empty());
    assert!(stop_of(r#""acme.call"() <{callee = @never}> : () -> ()"#).contains("`acme.unreachable`"));
}

#[test]
fn an_op_that_may_have_effects_is_an_event() {
    let source = program(r#""use"(%a) : (i32) -> () "acme.log"(%b) {level = 2 : i64} : (i32) -> ()"#);
    let events: Vec<String> = run(&source, None).calls.iter().map(ToString::to_string).collect();
    assert_eq!(events, ["@use(3)", "@acme.log{level = 2 : i64}(5)"]);
}

#[test]
fn a_buffer_that_it_was_given_may_hold_anything() {
    let body = r#"%m = "memref.alloca"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<i32>
                  "memref.store"(%a, %m) : (i32, memref<i32>) -> ()
                  "acme.touch"(%m) : (memref<i32>) -> ()
                  %r = "memref.load"(%m) : (memref<i32>) -> i32
                  "vector.print"(%r) : (i32) -> ()"#;
    let run = run(&program(body), None);
    assert_eq!(run.calls[0].to_string(), "@acme.touch(3)");
    assert_eq!(run.printed, [Number::Unspecified]);
}

#[test]
fn a_pure_op_is_a_function_of_its_attributes_and_operands() {
    let run = run(&applications(&[("%a", 0), ("%b", 0), ("%a", 1), ("%a", 0)]), None);
    let results: Vec<&[Number]> = run.printed.chunks(8).collect();
    assert_eq!(results[0], results[3]);
    assert_ne!(results[0], results[1]);
    assert_ne!(results[0], results[2]);
    assert!(run.calls.is_empty());
    assert_eq!(run.opaque.iter().map(|op| op.runs).collect::<Vec<_>>(), [3, 1]);
}

#[test]
fn merging_keeps_a_pure_op_and_folding_does_not() {
    let source = applications(&[("%a", 0), ("%b", 0), ("%a", 0)]);
    let op = &run(&source, None).opaque[0];
    assert!(op.is_kept_in(&run(&applications(&[("%b", 0), ("%a", 0)]), Some(&source)).opaque));
    assert!(!op.is_kept_in(&run(&applications(&[("%a", 0)]), Some(&source)).opaque));
}

#[test]
fn an_op_that_a_pass_has_made_is_not_opaque() {
    let stop = run(&applications(&[("%a", 1)]), Some(&applications(&[("%a", 0)]))).end.unwrap_err();
    assert!(stop.to_string().ends_with("does not model the acme dialect"), "{stop}");
}

#[test]
fn what_cannot_be_made_up_is_unsupported() {
    for body in [
        r#"%r = "acme.make"() : () -> !acme.handle"#,
        r#"%r = "acme.make"() : () -> tensor<?xi32>"#,
        r#"%r = "acme.make"() : () -> memref<4xi32>"#,
        r#""acme.loop"() ({ "acme.end"() : () -> () }) : () -> ()"#,
    ] {
        assert!(stop_of(body).ends_with("does not model the acme dialect"), "{body}");
    }
    assert!(stop_of(r#""arith.novel"(%a) : (i32) -> ()"#).ends_with("does not model this op"));
}

#[test]
fn a_source_that_is_undefined_with_a_stand_in_is_unsupported() {
    let body = r#"%r = "acme.pure"() : () -> i32
                  %zero = "arith.subi"(%r, %r) : (i32, i32) -> i32
                  %q = "arith.divui"(%a, %zero) : (i32, i32) -> i32"#;
    let stop = run(&program(body), None).end.unwrap_err();
    assert!(!stop.is_undefined() && stop.to_string().contains("with a stand-in `arith.divui`"), "{stop}");
}

#[test]
fn stand_ins_are_drawn_until_the_source_is_defined_and_compiled_ir_gets_the_same() {
    for mode in 0..20 {
        let get = format!(r#"%r = "acme.pure"() {{mode = {mode} : i64}} : () -> index"#);
        let divide = r#"%q = "arith.divui"(%r, %r) : (index, index) -> index"#;
        let print = r#""vector.print"(%r) : (index) -> ()"#;
        let source = program(&format!("{get}\n{divide}\n{print}"));
        let expected = run(&source, None);
        assert!(expected.end.is_ok(), "{:?}", expected.end);
        assert_eq!(run(&program(&format!("{get}\n{print}")), Some(&source)).printed, expected.printed);
    }
}

#[test]
fn without_a_launch_ids_and_sizes_keep_to_their_bounds() {
    for (name, only) in [("gpu.thread_id", 0), ("gpu.block_dim", 1)] {
        for dimension in ["x", "y", "z"] {
            let body = format!(
                r#"%r = "{name}"() <{{dimension = #gpu<dim {dimension}>, upper_bound = 1 : index}}> : () -> index
                   "vector.print"(%r) : (index) -> ()"#
            );
            assert_eq!(run(&program(&body), None).printed, [Number::Int(only)]);
        }
    }
}
