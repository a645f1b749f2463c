//! The ops and the shapes of programs that a few hundred cases of each dialect must hold between them.

use plumb_generator::{Config, TestCase};
use plumb_ir::{Module, Op, Type};
use plumb_lowering::{Ir, Settings, Toolchain};
use plumb_oracle::Options;
use std::cell::RefCell;
use std::collections::BTreeSet;

fn programs(dialect: &str, count: u64) -> impl Iterator<Item = Module> {
    let config = Config { dialects: vec![dialect.into()], ..Config::with_ops(80) };
    (0..count).map(move |number| TestCase::numbered(7, number, &config).program)
}

#[test]
fn writes_each_op_of_these_dialects_in_valid_programs() {
    let left_out = [
        // Only lowerings and older versions have these.
        "tosa.apply_scale",
        "vector.type_cast",
        "vector.splat",
        // No pass lowers it.
        "complex.bitcast",
        // Its branch cuts are not documented.
        "complex.atan2",
        // Only programs with scalable vectors have these.
        "vector.vscale",
        "vector.scalable.insert",
        "vector.scalable.extract",
        // Only a schedule lowers it.
        "vector.scan",
    ];
    let mut compiler = Toolchain::locate(None).unwrap().compiler(None).unwrap();
    for dialect in ["affine", "complex", "math", "tosa", "vector"] {
        let is_wanted = |name: &&str| name.split('.').next() == Some(dialect) && !left_out.contains(name);
        let mut missing: BTreeSet<&str> = plumb_oracle::modelled_ops().filter(is_wanted).collect();
        for program in programs(dialect, 1_500) {
            if missing.is_empty() {
                break;
            }
            if program.has(|op| missing.contains(&*op.name)) {
                let verified = compiler.verify(&Ir::of(&program), &Settings::default());
                verified.unwrap_or_else(|error| panic!("{error} in\n{program}"));
                program.walk(&mut |op| _ = missing.remove(&*op.name));
            }
        }
        assert!(missing.is_empty(), "never generated: {missing:?}");
    }
}

#[test]
fn some_parallel_loops_of_several_dimensions_never_run_their_body() {
    let is_skipped = |program: &Module| {
        let entered = RefCell::new(BTreeSet::new());
        let note = |op: &Op| _ = entered.borrow_mut().insert(std::ptr::from_ref(op));
        plumb_oracle::run(program, "main", Options { on_op: Some(&note), ..Options::default() }).unwrap();
        let has_run = |op: &Op| entered.borrow().contains(&std::ptr::from_ref(op));
        program.has(|op| {
            let is_skipped = |body: &plumb_ir::Block| body.arguments.len() > 1 && !body.ops.iter().any(has_run);
            &*op.name == "scf.parallel" && has_run(op) && op.blocks().any(is_skipped)
        })
    };
    assert!(programs("scf", 400).filter(is_skipped).count() >= 5);
}

#[test]
fn affine_loops_access_a_buffer_through_its_aliases() {
    let mut makers = BTreeSet::new();
    for program in programs("affine", 300) {
        program.walk(&mut |op| {
            let is_buffer = |&value| matches!(program.type_of(value), Type::MemRef(_));
            let is_stored_to = |value| program.has(|user| &*user.name == "affine.store" && user.operands[1] == value);
            if op.results.first().is_some_and(|result| is_buffer(result) && is_stored_to(*result)) {
                makers.insert(op.name.to_string());
            }
        });
    }
    for name in ["arith.select", "func.call", "scf.if", "memref.cast", "memref.subview"] {
        assert!(makers.contains(name), "{name} is not among {makers:?}");
    }
}
