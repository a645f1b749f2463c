//! The named ops of `linalg`, beside the toolchain's own definitions of them.

use plumb_generator::{Config, TestCase};
use plumb_ir::{AffineExpr, AffineOp, Attr, Module, Op};
use plumb_lowering::{Form, Ir, Settings, Toolchain};
use std::collections::{BTreeMap, BTreeSet};

fn programs(count: u64) -> impl Iterator<Item = Module> {
    let config = Config { dialects: vec!["linalg".into()], ..Config::with_ops(60) };
    (0..count).map(move |number| TestCase::numbered(7, number, &config).program)
}

fn is_named(op: &Op) -> bool {
    op.dialect() == "linalg" && !matches!(&*op.name, "linalg.generic" | "linalg.yield" | "linalg.index")
}

/// For each named op in order: its name, the ops of its region, and the factor of each loop in each of its indices.
fn definitions(module: &Module) -> Vec<String> {
    let mut definitions = Vec::new();
    module.walk(&mut |op| {
        if !is_named(op) {
            return;
        }
        let maps = op.attr("linalg.memoized_indexing_maps").or(op.attr("indexing_maps")).and_then(Attr::as_array);
        let maps = maps.unwrap_or_default().iter().filter_map(Attr::as_map);
        let factors: Vec<Vec<_>> =
            maps.map(|map| map.results.iter().map(|index| index.coefficients(map.dims)).collect()).collect();
        let body: Vec<&str> = op.blocks().flat_map(|block| &block.ops).map(|inner| &*inner.name).collect();
        definitions.push(format!("{} {body:?} {factors:?}", op.name));
    });
    definitions
}

#[test]
fn each_named_op_is_written_as_mlir_builds_it() {
    const SAMPLES: usize = 2;
    let mut compiler = Toolchain::locate(None).unwrap().compiler(None).unwrap();
    let mut reprinted = |ir: &Ir, form| compiler.compile(ir, &[], &Settings { form, ..Settings::default() });
    let mut samples = BTreeMap::<String, usize>::new();
    for program in programs(2_500) {
        if !program.has(|op| is_named(op) && samples.get(&*op.name) < Some(&SAMPLES)) {
            continue;
        }
        // The custom form has neither the region nor the maps.
        let custom = reprinted(&Ir::of(&program), Form::Custom).unwrap_or_else(|error| panic!("{error} in\n{program}"));
        // MLIR cannot read back all that it prints.
        let Ok(rebuilt) = reprinted(&Ir::new(custom.text().into(), "custom"), Form::Generic) else { continue };
        assert_eq!(definitions(&program), definitions(rebuilt.module().unwrap()), "{}", custom.text());
        program.walk(&mut |op| *samples.entry(op.name.to_string()).or_default() += 1);
    }
    // Only older versions have those with `transpose_` and `elemwise_`. The packing ops need a schedule, and the others
    // have no conversion or a region longer than most programs.
    let left_out = ["transpose_", "elemwise_", "pack", "softmax", "fill_rng_2d"];
    let is_wanted = |name: &&str| name.starts_with("linalg.") && !left_out.iter().any(|part| name.contains(part));
    let missing: Vec<&str> =
        plumb_oracle::modelled_ops().filter(is_wanted).filter(|name| !samples.contains_key(*name)).collect();
    assert!(missing.is_empty(), "never generated: {missing:?}");
}

#[test]
fn generic_ops_have_maps_that_are_no_projections() {
    let mut seen = BTreeSet::new();
    for program in programs(400) {
        program.walk(&mut |op| {
            let maps = op.attr("indexing_maps").and_then(Attr::as_array).unwrap_or_default();
            for index in maps.iter().filter_map(Attr::as_map).flat_map(|map| &map.results) {
                seen.insert(match index {
                    AffineExpr::Binary(AffineOp::Mod, ..) => "remainder",
                    AffineExpr::Binary(AffineOp::FloorDiv, ..) => "quotient",
                    _ if index.coefficients(9).is_some_and(|factors| factors.contains(&-1)) => "reversal",
                    _ => "other",
                });
            }
        });
    }
    assert_eq!(seen, ["other", "quotient", "remainder", "reversal"].into());
}
