//! What a few thousand seeded cases must hold between them.

use plumb_generator::{Config, Feature, Lacking, TestCase};
use plumb_ir::{Attr, DYNAMIC, Op, Type};
use plumb_lowering::{Ir, Settings};
use plumb_lowering::{Target, Toolchain};
use plumb_oracle::{Gpu, Number, Options};
use std::cmp::Ordering::{Equal, Greater, Less};
use std::collections::BTreeSet;

fn cases(count: u64) -> impl Iterator<Item = TestCase> {
    (0..count).map(|number| TestCase::numbered(7, number, &Config::default()))
}

/// So many for each GPU target.
fn kernels(count: u64, config: Config) -> impl Iterator<Item = TestCase> {
    [Target::Nvvm, Target::Rocdl, Target::Spirv].into_iter().flat_map(move |target| {
        let config = Config { targets: vec![(target, Lacking::default())], ..config.clone() };
        (0..count).map(move |number| TestCase::numbered(7, number, &config))
    })
}

/// All that `describe` says of any op in the cases.
fn census(describe: impl Fn(&TestCase, &Op) -> Vec<String>) -> BTreeSet<String> {
    let mut seen = BTreeSet::new();
    cases(12_000).for_each(|case| case.program.walk(&mut |op| seen.extend(describe(&case, op))));
    seen
}

fn assert_reached<T: Ord + std::fmt::Debug>(seen: &BTreeSet<T>, wanted: impl IntoIterator<Item = T>) {
    let missing: Vec<T> = wanted.into_iter().filter(|wanted| !seen.contains(wanted)).collect();
    assert!(missing.is_empty(), "never generated: {missing:?}");
}

fn assert_defined(case: &TestCase) {
    let run = plumb_oracle::run(&case.program, "main", Options::default()).unwrap();
    assert!(run.end.is_ok() && run.disputes.is_empty(), "{:?} {:?} in\n{case:?}", run.end, run.disputes);
    assert!(run.printed.iter().all(|number| matches!(number, Number::Int(_))), "{:?} in\n{case:?}", run.printed);
}

#[test]
fn programs_are_defined_and_of_the_stated_size() {
    for case in cases(6_000) {
        assert_defined(&case);
        // A schedule is among the passes.
        let mut ops = case.program.op_count();
        case.program.walk(&mut |op| ops -= usize::from(op.dialect() == "transform"));
        assert!(Config::default().ops.contains(&ops), "{ops} ops");
    }
}

#[test]
fn any_bytes_make_a_defined_program() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..3_000 {
        let (length, alphabet) = (random.usize(..1_500), [random.u8(..), random.u8(..), 0, 255]);
        let bytes: Vec<u8> = (0..length).map(|_| alphabet[random.usize(..1 + length % 4)]).collect();
        assert_defined(&TestCase::from_bytes(&bytes, &Config::default()));
    }
}

#[test]
fn mlir_verifies_every_program_and_takes_every_pass() {
    let mut compiler = Toolchain::locate(None).unwrap().compiler(None).unwrap();
    for case in cases(4_000) {
        compiler
            .verify(&Ir::of(&case.program), &Settings::default())
            .unwrap_or_else(|error| panic!("{error} in\n{case:?}"));
        case.plan.pipeline().0.iter().for_each(|pass| compiler.validate(pass).unwrap());
    }
}

#[test]
fn a_case_depends_on_its_seed_and_number_alone() {
    let text = |seed, number| format!("{:?}", TestCase::numbered(seed, number, &Config::default()));
    assert_eq!(text(1, 5), text(1, 5));
    assert_eq!(BTreeSet::from([text(1, 5), text(1, 6), text(2, 5), text(2, 4)]).len(), 4);
}

#[test]
fn a_small_change_to_the_bytes_is_a_small_change_to_the_program() {
    let names = |bytes: &[u8]| {
        let mut names = Vec::new();
        TestCase::from_bytes(bytes, &Config::default()).program.walk(&mut |op| names.push(op.name.clone()));
        names
    };
    let (mut random, mut shares) = (fastrand::Rng::with_seed(1), Vec::new());
    for number in 0..400 {
        let mut bytes = plumb_generator::inputs::numbered(7, number, &Config::default());
        let (before, used) = (names(&bytes), TestCase::from_bytes(&bytes, &Config::default()).bytes.len());
        bytes[random.usize(..used)] ^= random.u8(1..);
        let mut after = names(&bytes);
        let kept = before
            .iter()
            .filter_map(|name| after.iter().position(|own| own == name).map(|at| after.swap_remove(at)))
            .count();
        shares.push(100 * kept / before.len());
    }
    shares.sort();
    assert!(shares[20] < 100 && shares[40] >= 70, "{shares:?}");
}

#[test]
fn programs_are_built_around_the_dialects_that_are_asked_for() {
    let larger = ["affine", "complex", "linalg", "tosa", "transform"];
    for asked in plumb_generator::dialects() {
        let config = Config { dialects: vec![asked.into()], ..Config::default() };
        let cases: Vec<TestCase> = (0..100).map(|number| TestCase::numbered(7, number, &config)).collect();
        // Any loop may have an `affine.min` for its bound.
        let has = |case: &TestCase, dialect: &str| match dialect {
            "scalable-vector" => case.program.has_scalable_vectors(),
            _ => case.program.has(|op| op.dialect() == dialect && &*op.name != "affine.min"),
        };
        let count = |dialect: &str| cases.iter().filter(|case| has(case, dialect)).count();
        cases.iter().for_each(assert_defined);
        assert!(count(asked) >= 25, "{} have {asked}", count(asked));
        // Schedules and sparse tensors need the ops of others to work on.
        let stands_alone = !["transform", "sparse_tensor"].contains(&asked);
        assert!(!stands_alone || larger.iter().all(|&other| other == asked || count(other) == 0), "{asked}");
    }
}

#[test]
fn most_ops_feed_something_that_is_observed() {
    let (mut live, mut all) = (0, 0);
    for case in cases(500) {
        // A use by an op without results is a print, a store, or a value handed to the enclosing op.
        let (mut ops, mut needed) = (Vec::new(), BTreeSet::new());
        case.program.walk(&mut |op| ops.push(op));
        for op in ops.iter().rev() {
            if op.results.is_empty() || op.results.iter().any(|result| needed.contains(result)) {
                needed.extend(op.operands.iter().copied());
                live += 1;
            }
        }
        all += ops.len();
    }
    assert!(live * 10 > all * 8, "{live} of {all}");
}

#[test]
fn reaches_every_kind_of_view_and_loop() {
    use Feature::*;
    let seen: BTreeSet<Feature> = cases(6_000).flat_map(|case| case.features).collect();
    assert_reached(&seen, (0..=4).map(Rank));
    assert_reached(&seen, [NegativeStride, DynamicStride, DynamicNegativeStride, PermutedStrides, PaddedStrides]);
    assert_reached(&seen, [StaticOffset, DynamicOffset, EmptyDimension, AliasingViews]);
    assert_reached(&seen, [Trips(0), Trips(1), Trips(2), NegativeBound, UnevenStep, NestedShapeChange]);
    assert_reached(&seen, [DeadHazard, UnobservedPoison, Swapped { tensor: true }, Swapped { tensor: false }]);
    for (op, tensor) in [("scf.for", true), ("scf.for", false), ("scf.while", true), ("scf.while", false)] {
        assert_reached(&seen, [Less, Equal, Greater].map(|change| Carried { op, tensor, change }));
    }
}

#[test]
fn views_and_casts_meet_calls_loops_and_branches() {
    let seen = census(|case, op| {
        let mut edges = Vec::new();
        case.program.walk(&mut |user| {
            if op
                .results
                .iter()
                .any(|result| user.operands.contains(result) && case.program.type_of(*result).shaped().is_some())
            {
                let is_dynamic =
                    |&value| case.program.type_of(value).shape().is_some_and(|shape| shape.contains(&DYNAMIC));
                let static_result = !user.results.is_empty() && !user.results.iter().any(is_dynamic);
                edges.push(format!("{} into {}", op.name, user.name));
                edges.extend(static_result.then(|| format!("{} into static {}", op.name, user.name)));
            }
        });
        edges
    });
    let wanted = [
        "memref.subview into memref.subview",
        "memref.reinterpret_cast into memref.subview",
        "memref.subview into memref.transpose",
        "memref.subview into func.call",
        "memref.subview into func.return",
        "memref.cast into scf.for",
        "memref.cast into scf.while",
        "memref.cast into cf.br",
        "scf.if into memref.load",
        "tensor.cast into scf.for",
        "tensor.cast into scf.while",
        "tensor.cast into scf.yield",
        "scf.for into static tensor.cast",
        "scf.while into static tensor.cast",
        "scf.for into static memref.cast",
    ];
    assert_reached(&seen, wanted.map(String::from));
}

#[test]
fn writes_every_op_that_the_oracle_models_in_its_dialects() {
    let mut seen = census(|_, op| vec![op.name.to_string()]);
    kernels(100, Config::default()).for_each(|case| case.program.walk(&mut |op| _ = seen.insert(op.name.to_string())));
    let dialects = ["arith.", "index.", "cf.", "func.", "ub.", "scf.", "memref.", "tensor."];
    // Lowerings make these two. Neither gives anything that a program could observe.
    let unobservable = ["memref.extract_aligned_pointer_as_index", "memref.prefetch"];
    // No pass of MLIR 22 lowers the first four. The result of `generic_atomic_rmw` is unspecified, and no pass reads the last.
    let left_out = [
        "tensor.gather",
        "tensor.scatter",
        "tensor.pack",
        "tensor.unpack",
        "memref.generic_atomic_rmw",
        "memref.atomic_yield",
        "memref.distinct_objects",
    ];
    let wanted = plumb_oracle::modelled_ops().filter(|op| {
        dialects.iter().any(|dialect| op.starts_with(dialect)) && !unobservable.contains(op) && !left_out.contains(op)
    });
    assert_reached(&seen, wanted.map(String::from));
}

#[test]
fn reaches_every_scalar_type() {
    let seen =
        census(|case, op| op.results.iter().map(|&result| case.program.type_of(result)).map(Type::to_string).collect());
    assert_reached(&seen, (1..=64).chain([65, 100, 127, 128]).map(|width| format!("i{width}")));
    assert_reached(
        &seen,
        ["index", "f16", "bf16", "f32", "f64", "f8E5M2", "f8E4M3FNUZ", "complex<f32>"].map(String::from),
    );
}

#[test]
fn optional_attributes_are_absent_at_their_default_and_at_other_values() {
    let overflow: &[&str] =
        &["#arith.overflow<none>", "#arith.overflow<nsw>", "#arith.overflow<nuw>", "#arith.overflow<nsw, nuw>"];
    let table: &[(&[&str], &str, &[&str])] = &[
        (&["arith.addi", "arith.subi", "arith.muli", "arith.shli", "arith.trunci"], "overflowFlags", overflow),
        (&["arith.divsi", "arith.divui", "arith.shrsi", "arith.shrui"], "isExact", &["unit"]),
        (
            &["arith.addf", "arith.cmpf", "arith.extf"],
            "fastmath",
            &["#arith.fastmath<none>", "#arith.fastmath<nnan>", "#arith.fastmath<ninf>"],
        ),
        (&["arith.truncf"], "roundingmode", &["0 : i32", "1 : i32", "2 : i32", "3 : i32", "4 : i32"]),
        (&["memref.load", "memref.store"], "nontemporal", &["false", "true"]),
        (&["memref.load", "memref.store"], "alignment", &["1 : i64", "4 : i64", "16 : i64"]),
        (
            &["memref.alloc", "memref.alloca", "memref.global", "memref.realloc"],
            "alignment",
            &["16 : i64", "256 : i64"],
        ),
        (&["scf.for"], "unsignedCmp", &["unit"]),
        (&["tensor.pad"], "nofold", &["unit"]),
        (&["func.func", "func.call", "scf.execute_region"], "no_inline", &["unit"]),
    ];
    let seen = census(|_, op| {
        let rows = table.iter().filter(|row| row.0.contains(&&*op.name));
        rows.map(|(_, name, _)| {
            format!("{} {name} {}", op.name, op.attr(name).map_or("absent".into(), Attr::to_string))
        })
        .collect()
    });
    for (ops, name, values) in table {
        assert_reached(
            &seen,
            ops.iter().flat_map(|op| values.iter().chain(&["absent"]).map(move |value| format!("{op} {name} {value}"))),
        );
    }
}

#[test]
fn every_optimization_and_both_levels_are_chosen() {
    let mut compiler = Toolchain::locate(None).unwrap().with_test_passes().compiler(None).unwrap();
    let config = Config { offer: plumb_lowering::Offer::of(&mut *compiler, true), ..Config::default() };
    let with_test_passes = (0..8_000).map(|number| TestCase::numbered(7, number, &config));
    assert!(cases(500).all(|case| case.plan.optimizations.iter().all(|pass| !pass.name.starts_with("test-"))));
    let seen = with_test_passes
        .chain(kernels(1_000, config.clone()))
        .flat_map(|case| case.plan.optimizations)
        .map(|pass| pass.name)
        .collect();
    assert_reached(&seen, plumb_lowering::optimization_passes().map(String::from));
    assert_reached(&cases(200).map(|case| case.optimize_natively).collect(), [false, true]);
}

#[test]
fn kernels_are_defined_and_have_each_kind_of_op() {
    let (mut seen, mut compiler) = (BTreeSet::new(), Toolchain::locate(None).unwrap().compiler(None).unwrap());
    for case in kernels(1_000, Config::default()) {
        let platform = case.platform.as_ref().unwrap();
        let (subgroup_size, has_narrow_index) = (platform.subgroup_size(), platform.has_narrow_index);
        let options = Options {
            gpu: Gpu {
                subgroup_size,
                has_narrow_index,
                has_fnuz_floats: platform.has_fnuz_floats(),
                shares_matrices: true,
            },
            ..Options::default()
        };
        let run = plumb_oracle::run(&case.program, "main", options).unwrap();
        assert!(run.end.is_ok() && run.disputes.is_empty(), "{:?} {:?} in\n{case:?}", run.end, run.disputes);
        // MLIR 22 lacks these, or some of their forms.
        if !case.program.has(|op| op.name.ends_with("transpose_load") || op.name.ends_with("prefetch")) {
            compiler
                .verify(&Ir::of(&case.program), &Settings::default())
                .unwrap_or_else(|error| panic!("{error} in\n{case:?}"));
        }
        case.program.walk(&mut |op| _ = seen.insert(op.name.to_string()));
    }
    let wanted = "gpu.launch gpu.launch_func scf.parallel gpu.barrier gpu.shuffle gpu.subgroup_reduce gpu.all_reduce \
        memref.atomic_rmw nvgpu.mma.sync nvvm.mma.sync amdgpu.raw_buffer_load amdgpu.raw_buffer_store \
        amdgpu.transpose_load amdgpu.global_transpose_load amdgpu.global_prefetch gpu.subgroup_mma_compute \
        vector.contract nvgpu.ldmatrix nvgpu.device_async_copy amdgpu.mfma amdgpu.fat_raw_buffer_cast amdgpu.dpp \
        amdgpu.gather_to_lds amdgpu.raw_buffer_atomic_smax";
    assert_reached(&seen, wanted.split(' ').map(String::from));
}
