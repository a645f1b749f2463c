//! Each verdict, from a fake compiler that has one fault at a time.

use plumb_check::fake::{self, Behaviour, FakeJit};
use plumb_check::{Basis, Detours, End, Error, NotRun, Observation, Options, Outcome, Step, Tools, Verdict, check};
use plumb_lowering::Failure;
use plumb_oracle::Number;
use plumb_sandbox::Fate;
use std::time::Duration;

const SUM: &str = r#"%0 = "arith.constant"() <{value = 5 : i32}> : () -> i32
%1 = "arith.constant"() <{value = 3 : i32}> : () -> i32
%2 = "arith.addi"(%0, %1) : (i32, i32) -> i32
"vector.print"(%2) : (i32) -> ()"#;

const BUFFER: &str = r#"%9 = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<i32>"#;

fn outcome_with(mut tools: Tools, body: &str, passes: &[&str]) -> Result<Outcome, Error> {
    check(&mut tools, &fake::case(body, passes), Options::thorough(&Detours::default()))
}

/// Of one pass that behaves like this.
fn outcome(body: &str, behaviour: Behaviour) -> Outcome {
    outcome_with(fake::tools(&[("pass", behaviour)]), body, &["pass"]).unwrap()
}

fn natively(falsify: fn(Observation) -> Result<Observation, NotRun>, behaviour: Behaviour) -> Result<Outcome, Error> {
    let mut tools = fake::tools(&[("pass", behaviour)]);
    tools.native = Box::new(FakeJit(falsify));
    outcome_with(tools, SUM, &["pass"])
}

fn harmless() -> Behaviour {
    Behaviour::replacing("(%0, %1)", "(%1, %0)")
}

fn printing(number: i128) -> Result<Observation, NotRun> {
    Ok(Observation { printed: vec![Number::Int(number)], ..Observation::default() })
}

#[test]
fn agreement_says_what_was_compared_and_changed() {
    let tools = fake::tools(&[("idle", Behaviour::Rewrites(Vec::new())), ("commute", harmless())]);
    let outcome = outcome_with(tools, SUM, &["idle", "commute"]).unwrap();
    let judgement = outcome.judgement();
    assert_eq!((judgement.verdict, judgement.compared, judgement.inputs), (Verdict::Agree, 1, 1));
    assert_eq!((judgement.basis, outcome.executed()), (Some(Basis::Oracle), true));
    assert_eq!(outcome.changed(), ["commute"]);
}

#[test]
fn a_wrong_result_is_placed_in_its_pass() {
    let tools = fake::tools(&[("good", harmless()), ("bad", Behaviour::replacing("arith.addi", "arith.muli"))]);
    let outcome = outcome_with(tools, SUM, &["good", "bad", "good"]).unwrap();
    let fault = &outcome.faults[0];
    assert_eq!((outcome.verdict(), fault.step.name(), fault.position), (Verdict::WrongResult, Some("bad"), 1));
    assert_eq!(fault.observation.as_ref().unwrap().printed, [Number::Int(15)]);
}

#[test]
fn a_division_by_zero_that_the_source_lacks_is_new_ub() {
    let source = SUM.replace("arith.addi", "arith.divsi");
    assert_eq!(outcome(&source, Behaviour::replacing("3 : i32", "0 : i32")).verdict(), Verdict::NewUb);
}

#[test]
fn a_buffer_leaks_only_after_a_pass_that_promises_to_free_it() {
    let verdict = |pass| {
        let tools = fake::tools(&[(pass, harmless())]);
        outcome_with(tools, &format!("{SUM}\n{BUFFER}"), &[pass]).unwrap().verdict()
    };
    assert_eq!([verdict("buffer-deallocation-pipeline"), verdict("cse")], [Verdict::Leak, Verdict::Agree]);
}

#[test]
fn native_code_that_departs_from_right_ir_is_a_backend_mismatch() {
    let outcome = natively(|_| printing(9), harmless()).unwrap();
    assert_eq!((outcome.verdict(), outcome.judgement().basis), (Verdict::BackendMismatch, Some(Basis::Native)));
    let dies = |run| Ok(Observation { end: End::Died(fake::death(Fate::Signal(11), &[])), ..run });
    assert_eq!(natively(dies, harmless()).unwrap().verdict(), Verdict::BackendMismatch);
}

#[test]
fn the_compilers_own_failures_each_have_their_verdict() {
    for (behaviour, verdict) in [
        (Behaviour::Fails(Failure::Invalid("operand #0 does not dominate".into())), Verdict::InvalidIr),
        (Behaviour::Fails(Failure::Refused("failed to legalize".into())), Verdict::Declined),
        (Behaviour::dying(Fate::Signal(11), &[]), Verdict::CompilerCrash),
        (Behaviour::dying(Fate::OutOfTime(Duration::from_secs(1)), &[]), Verdict::CompilerHang),
    ] {
        let judgement = outcome(SUM, behaviour).judgement();
        assert_eq!((judgement.verdict, judgement.compared), (verdict, 0));
    }
}

#[test]
fn a_death_in_code_generation_is_a_crash_of_that_step() {
    let outcome = natively(|_| Err(NotRun::CodeGeneration(fake::death(Fate::Signal(6), &[]))), harmless()).unwrap();
    assert_eq!((outcome.verdict(), &outcome.faults[0].step), (Verdict::CompilerCrash, &Step::CodeGeneration));
}

#[test]
fn a_source_that_cannot_be_judged_says_nothing_of_a_wrong_pass() {
    let wrong = || Behaviour::replacing("5 : i32", "6 : i32");
    let undefined = SUM.replace("arith.addi", "arith.divsi").replace("3 : i32", "0 : i32");
    assert_eq!(outcome(&undefined, wrong()).verdict(), Verdict::Undefined);
    assert_eq!(outcome(&SUM.replace("arith.addi", "arith.unheard_of"), wrong()).verdict(), Verdict::Unsupported);
}

#[test]
fn ir_that_the_oracle_cannot_follow_is_settled_by_native_code_or_not_at_all() {
    let obscuring = || Behaviour::replacing("vector.print", "other.print");
    let right = natively(|_| printing(8), obscuring()).unwrap().judgement();
    assert_eq!((right.verdict, right.basis), (Verdict::Agree, Some(Basis::Native)));
    assert_eq!(natively(|_| printing(9), obscuring()).unwrap().verdict(), Verdict::WrongResult);
    let refused = natively(|_| Err(NotRun::Refused("no such symbol".into())), obscuring()).unwrap().judgement();
    assert_eq!((refused.verdict, refused.compared), (Verdict::Unsupported, 0));
}

#[test]
fn our_own_failures_are_errors_and_no_verdict_on_the_compiler() {
    let with = |failure| outcome_with(fake::tools(&[("pass", Behaviour::Fails(failure))]), SUM, &["pass"]);
    assert!(matches!(with(Failure::Internal("a panic".into())), Err(Error::Internal(_))));
    assert!(matches!(with(Failure::Unavailable("no fork".into())), Err(Error::Unavailable(_))));
    assert!(matches!(natively(|_| Err(NotRun::Internal("a panic".into())), harmless()), Err(Error::Internal(_))));
}

#[test]
fn a_campaign_goes_on_past_a_faulty_optimization_to_the_next_fault() {
    let mut tools = fake::tools(&[
        ("cse", Behaviour::replacing("arith.addi", "arith.muli")),
        ("sccp", Behaviour::dying(Fate::Signal(11), &[])),
    ]);
    let detours = &Detours::skipping_faulty_passes();
    let outcome = check(&mut tools, &fake::case(SUM, &["cse", "sccp"]), Options::thorough(detours)).unwrap();
    let verdicts: Vec<Verdict> = outcome.faults.iter().map(|fault| fault.verdict()).collect();
    assert_eq!(verdicts, [Verdict::WrongResult, Verdict::CompilerCrash]);
}
