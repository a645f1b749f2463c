//! Programs of real sizes: what they give, and how they are refused. `benches/matmul.rs` has their time and memory.

mod programs;

use plumb_ir::Module;
use plumb_oracle::{Cause, Limit, Number, Options, Run};

fn run(module: &Module, steps: u64) -> Run {
    plumb_oracle::run(module, "main", Options { steps, ..Options::default() }).unwrap()
}

fn limit_of(run: &Run) -> Limit {
    match run.end.as_ref().map_err(|stop| &stop.cause) {
        Err(&Cause::Limit(limit)) => limit,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_matmul_in_loops_is_exact_and_within_the_bound_of_the_op() {
    let expected = Number::Float(programs::plain_matmul(40)[41].into());
    assert_eq!(run(&programs::matmul_in_loops(40), u64::MAX).printed, [expected]);
    let [bounded @ Number::Near(_, radius)] = run(&programs::matmul(40), u64::MAX).printed[..] else { panic!() };
    assert!(bounded.allows(expected) && radius < 1e-4, "{bounded:?}");
}

#[test]
fn rows_give_the_bound_that_the_rules_give() {
    let module = programs::matmul(20);
    let by_rules = plumb_oracle::run(&module, "main", Options { on_op: Some(&|_| ()), ..Options::default() }).unwrap();
    let in_rows = run(&module, u64::MAX);
    assert!(in_rows.steps < by_rules.steps);
    let [Number::Near(center, radius)] = in_rows.printed[..] else { panic!() };
    let [Number::Near(expected_center, expected_radius)] = by_rules.printed[..] else { panic!() };
    assert!(center == expected_center && (radius / expected_radius - 1.0).abs() < 1e-3);
}

#[test]
fn a_nest_far_beyond_the_budget_is_refused_before_the_budget_is_spent() {
    let refused = run(&programs::matmul_in_loops(200), 5_000_000);
    assert_eq!(limit_of(&refused), Limit::Steps(5_000_000));
    assert!(refused.steps < 1_500_000, "{}", refused.steps);
}

#[test]
fn an_even_nest_is_refused_early_only_if_it_is_beyond_the_budget() {
    let module = programs::matmul_in_loops(50);
    let needed = run(&module, u64::MAX).steps;
    assert!(run(&module, needed).end.is_ok());
    let refused = run(&module, needed - 1_000);
    assert!(matches!(limit_of(&refused), Limit::Steps(_)) && refused.steps < needed / 2, "{}", refused.steps);
}

#[test]
fn a_value_that_is_too_large_is_refused() {
    let limit = |op: &str| {
        let text = format!(
            r#""func.func"() <{{sym_name = "main", function_type = () -> ()}}> ({{
                 %0 = {op}
                 "func.return"() : () -> ()
               }}) : () -> ()"#
        );
        limit_of(&run(&plumb_ir::read(&text).unwrap(), u64::MAX))
    };
    assert_eq!(limit(r#""tensor.empty"() : () -> tensor<100000x100000xf32>"#), Limit::Elements(1 << 26));
    assert_eq!(limit(r#""ub.poison"() : () -> vector<4096x4096xf32>"#), Limit::Elements(1 << 22));
    let buffer = r#""memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<100000x100000xf32>"#;
    assert_eq!(limit(buffer), Limit::Memory(512 << 20));
}
