//! The dialects that few programs have.

use plumb_generator::{Config, TestCase};
use plumb_oracle::{Options, VSCALES};
use std::collections::BTreeSet;

/// Each with some of what its programs must reach.
const DIALECTS: [(&str, &str); 7] = [
    ("llvm", "llvm.byval llvm.noalias llvm.readonly llvm.cond_br llvm.intr.memcpy llvm.insertvalue"),
    ("scalable-vector", "vector.vscale vector.maskedstore vector.scalable.insert vector.deinterleave"),
    ("sparse_tensor", "sparse_tensor.convert singleton loose_compressed floordiv posWidth"),
    ("async", "async.execute async.await_all"),
    ("ml_program", "ml_program.global_load ml_program.global_store"),
    ("shape", "shape.broadcast shape.assuming shape.split_at shape.reduce"),
    ("quant", "quant.qcast quant.dcast quant.scast"),
];

#[test]
fn their_programs_are_defined_with_each_vscale_and_reach_their_features() {
    for (dialect, features) in DIALECTS {
        let config = Config { dialects: vec![dialect.into()], ..Config::default() };
        let mut missing: BTreeSet<&str> = features.split(' ').collect();
        for number in 0..100 {
            let program = TestCase::numbered(0, number, &config).program;
            for vscale in VSCALES {
                let run = plumb_oracle::run(&program, "main", Options { vscale, ..Options::default() }).unwrap();
                assert!(run.end.is_ok(), "{}\n{program}", run.end.unwrap_err());
            }
            let text = program.to_string();
            missing.retain(|feature| !text.contains(feature));
        }
        assert!(missing.is_empty(), "no program of {dialect} has {missing:?}");
    }
}

#[test]
fn about_a_sixth_of_all_programs_have_one() {
    let prefixes = ["llvm.", "vector.vscale", "sparse_tensor.", "async.", "ml_program.", "shape.", "quant."];
    let has_one = |&number: &u64| {
        let program = TestCase::numbered(0, number, &Config::default()).program;
        program.has(|op| prefixes.iter().any(|prefix| op.name.starts_with(prefix)))
    };
    let count = (0..1000).filter(has_one).count();
    assert!((110..=210).contains(&count), "{count} of 1000");
}
