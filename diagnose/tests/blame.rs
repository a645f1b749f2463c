//! Blame, ids and reduction, on a fake compiler.

use plumb_check::fake::{self, Behaviour, FakeJit, Rewrite};
use plumb_check::{Detours, Observation, Options, Patience, Tools, Verdict};
use plumb_diagnose::{Culprit, Diagnosis, Effort, Triage, examine};
use plumb_lowering::Failure;
use plumb_oracle::Number;
use plumb_sandbox::Fate;
use std::time::Duration;

const PROGRAM: &str = r#"%0 = "arith.constant"() <{value = 5 : i32}> : () -> i32
%1 = "arith.constant"() <{value = 3 : i32}> : () -> i32
%2 = "arith.xori"(%0, %1) : (i32, i32) -> i32
"vector.print"(%2) : (i32) -> ()
%3 = "arith.maxsi"(%2, %1) : (i32, i32) -> i32
%4 = "arith.andi"(%3, %0) : (i32, i32) -> i32
"vector.print"(%4) : (i32) -> ()"#;

fn diagnosis(tools: &mut Tools, body: &str, passes: &[&str]) -> Diagnosis {
    let case = fake::case(body, passes);
    examine(tools, &case, Options::thorough(&Detours::default()), Effort::Culprit).unwrap().diagnoses.remove(0)
}

fn of_one_pass(name: &str, behaviour: Behaviour) -> Diagnosis {
    diagnosis(&mut fake::tools(&[(name, behaviour)]), PROGRAM, &[name])
}

/// A right pattern on either side of a wrong one.
fn wrong_maximum() -> Behaviour {
    Behaviour::Rewrites(vec![
        Rewrite { pattern: "CommuteXor", from: "xori\"(%0, %1)", to: "xori\"(%1, %0)" },
        Rewrite { pattern: "MaxToMin", from: "arith.maxsi", to: "arith.minsi" },
        Rewrite { pattern: "CommuteAnd", from: "andi\"(%3, %0)", to: "andi\"(%0, %3)" },
    ])
}

#[test]
fn a_wrong_pattern_is_named_and_has_one_id_whichever_pass_runs_it() {
    let [first, second] = ["canonicalize", "inline"].map(|pass| of_one_pass(pass, wrong_maximum()));
    assert_eq!(first.verdict, Verdict::WrongResult);
    assert_eq!((first.culprit.pattern(), first.op.as_deref()), (Some("MaxToMin"), Some("arith.maxsi")));
    assert_eq!((first.id, second.pass.as_deref()), (second.id, Some("inline")));
}

#[test]
fn a_pattern_that_makes_the_program_undefined_is_named() {
    let rewrite = Rewrite { pattern: "ShiftTooFar", from: "arith.maxsi\"(%2, %1)", to: "arith.shli\"(%2, %1)" };
    let tools = &mut fake::tools(&[("pass", Behaviour::Rewrites(vec![rewrite]))]);
    let found = diagnosis(tools, &PROGRAM.replace("3 : i32", "40 : i32"), &["pass"]);
    assert_eq!((found.verdict, found.culprit.pattern()), (Verdict::NewUb, Some("ShiftTooFar")));
}

#[test]
fn crashes_are_told_apart_by_their_function_and_not_by_their_pass() {
    let crash = |pass, function| of_one_pass(pass, Behaviour::dying(Fate::Signal(11), &[function, "main"]));
    let fold = crash("cse", "mlir::arith::AddIOp::fold");
    assert_eq!(fold.verdict, Verdict::CompilerCrash);
    assert_eq!(fold.id, crash("sccp", "mlir::arith::AddIOp::fold").id);
    assert_ne!(fold.id, crash("cse", "mlir::arith::MulIOp::fold").id);
}

#[test]
fn a_hang_and_invalid_ir_belong_to_their_pass() {
    let hang = of_one_pass("cse", Behaviour::dying(Fate::OutOfTime(Duration::from_secs(1)), &[]));
    let invalid = of_one_pass("sccp", Behaviour::Fails(Failure::Invalid("'arith.xori' op requires one result".into())));
    assert_eq!((hang.verdict, hang.pass.as_deref()), (Verdict::CompilerHang, Some("cse")));
    assert_eq!((invalid.verdict, invalid.pass.as_deref()), (Verdict::InvalidIr, Some("sccp")));
}

#[test]
fn a_leak_belongs_to_the_pass_that_promised_to_free() {
    let pass = "buffer-deallocation-pipeline";
    let body = r#"%0 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<i32>"#;
    let found = diagnosis(&mut fake::tools(&[(pass, Behaviour::Rewrites(Vec::new()))]), body, &[pass]);
    assert_eq!((found.verdict, found.pass.as_deref()), (Verdict::Leak, Some(pass)));
}

#[test]
fn a_backend_mismatch_blames_no_pass() {
    let mut tools = fake::tools(&[]);
    tools.native = Box::new(FakeJit(|run| Ok(Observation { printed: vec![Number::Int(0); 2], ..run })));
    let found = diagnosis(&mut tools, PROGRAM, &[]);
    assert_eq!((found.verdict, found.pass), (Verdict::BackendMismatch, None));
    assert!(matches!(found.culprit, Culprit::Backend { .. }), "{:?}", found.culprit);
}

#[test]
fn reduction_drops_the_ops_and_passes_that_the_fault_does_not_need() {
    let tools = &mut fake::tools(&[("cse", Behaviour::Rewrites(Vec::new())), ("canonicalize", wrong_maximum())]);
    let passes = &["cse", "canonicalize", "cse"];
    let found = diagnosis(tools, PROGRAM, passes);
    let triage = Triage { detours: &Detours::default(), patience: Patience::Ample, has_time: &|| true };
    let original = triage.confirm(tools, &fake::case(PROGRAM, passes).program, &found).unwrap();
    let reduced = triage.reduce(tools, &original).unwrap();
    let text = reduced.text();
    assert!(text.contains("arith.maxsi") && !text.contains("arith.xori") && !text.contains("--cse"), "{text}");
    assert_eq!(reduced.diagnosis.id, found.id);
}
