//! Programs on which the real MLIR can be mistaken for wrong, and reports that could mislead.

mod common;
use common::{finding_file, plumb_on, triage};
use serde_json::Value;

fn check(program: &str) -> Value {
    plumb_on(program, &["check", "--json", "a.mlir"]).json()
}

/// The text of one of the files that `triage` writes for the program.
fn written_up(program: &str) -> impl Fn(&str) -> String + use<> {
    let folder = tempfile::tempdir().unwrap();
    let line = triage(folder.path(), program);
    move |name| finding_file(folder.path(), &line, name)
}

#[test]
fn ir_that_is_invalid_within_a_nested_pipeline_is_no_silent_fault() {
    let line = check(
        r#"// passes: --composite-fixed-point-pass="pipeline=sccp,canonicalize"
        func.func @main() {
          %one = arith.constant 1 : index
          %ones = arith.constant dense<1> : tensor<2xi32>
          %zero = arith.constant dense<0> : tensor<1xi32>
          %0 = scf.forall (%i) in (2) shared_outs(%out = %ones) -> (tensor<2xi32>) {
            scf.forall.in_parallel {
              tensor.parallel_insert_slice %zero into %out[%i] [1] [1] : tensor<1xi32> into tensor<2xi32>
            }
          }
          %last = tensor.extract %0[%one] : tensor<2xi32>
          vector.print %last : i32
          return
        }"#,
    );
    assert_eq!(line["verdict"], "invalid-ir", "{line}");
}

#[test]
fn writes_that_race_in_a_forall_are_disputed() {
    let line = check(
        "// passes: --one-shot-bufferize
        func.func @main() {
          %zero = arith.constant 0 : i64
          %empty = tensor.empty() : tensor<1xi64>
          scf.forall (%i) in (2) {
            %unused = linalg.fill ins(%zero : i64) outs(%empty : tensor<1xi64>) -> tensor<1xi64>
          }
          vector.print %zero : i64
          return
        }",
    );
    assert!(line["disputed"].as_str().is_some_and(|reading| reading.contains("scf.forall")), "{line}");
}

#[test]
fn a_scalar_op_of_spirv_does_not_make_index_narrow() {
    let line = check(
        "// passes: --canonicalize
        func.func @main() {
          %large = arith.constant 4294967296 : index
          %wide = arith.index_cast %large : index to i64
          %one = spirv.Constant 1 : i64
          %sum = spirv.IAdd %wide, %one : i64
          vector.print %sum : i64
          return
        }",
    );
    assert_eq!((&line["verdict"], &line["expected"][0]), (&"agree".into(), &4_294_967_297_u64.into()), "{line}");
}

#[test]
fn a_host_that_is_only_partly_lowered_shows_no_fault() {
    let line = check(
        "// passes: --gpu-to-llvm
        func.func @main() {
          %host = memref.alloc() : memref<4xi32>
          %backwards = memref.reinterpret_cast %host to offset: [3], sizes: [4], strides: [-1]
            : memref<4xi32> to memref<4xi32, strided<[-1], offset: 3>>
          %begun = gpu.wait async
          %device, %allocated = gpu.alloc async [%begun] () : memref<4xi32>
          %copied = gpu.memcpy async [%allocated] %device, %backwards
            : memref<4xi32>, memref<4xi32, strided<[-1], offset: 3>>
          %other, %done = gpu.alloc async [%copied] () : memref<1xi32>
          %joined = gpu.wait async [%copied, %done]
          gpu.wait [%joined]
          %one = arith.constant 1 : i32
          vector.print %one : i32
          return
        }",
    );
    assert!(["unsupported", "declined"].contains(&line["verdict"].as_str().unwrap()), "{line}");
}

#[test]
fn arguments_that_alias_by_way_of_a_select_are_disputed() {
    let file = written_up(
        r#"// passes: --pass-pipeline="builtin.module(func.func(affine-loop-unroll-jam))"
        memref.global "private" @data : memref<4x4xi16> =
          dense<[[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12], [13, 14, 15, 16]]>
        func.func @copy(%from: memref<4x4xi16>, %to: memref<4x4xi16>) {
          affine.for %i = -2 to 2 {
            affine.for %j = 0 to 3 {
              %0 = affine.load %from[(%i * 2) mod 5, 0] : memref<4x4xi16>
              affine.store %0, %to[%i + 2, %j] : memref<4x4xi16>
            }
          }
          return
        }
        func.func @main() {
          %false = arith.constant false
          %one = arith.constant 1 : index
          %buffer = memref.get_global @data : memref<4x4xi16>
          %same = arith.select %false, %buffer, %buffer : memref<4x4xi16>
          call @copy(%same, %buffer) : (memref<4x4xi16>, memref<4x4xi16>) -> ()
          %0 = memref.load %buffer[%one, %one] : memref<4x4xi16>
          vector.print %0 : i16
          return
        }"#,
    );
    assert!(file("finding.json").contains("may alias"), "{}", file("finding.json"));
}

#[test]
fn a_reduction_over_no_dimension_that_loses_its_accumulator_is_disputed() {
    let file = written_up(
        "// passes: --canonicalize
        func.func @f(%source: vector<2xi32>, %accumulator: vector<2xi32>) -> vector<2xi32> {
          %0 = vector.multi_reduction <add>, %source, %accumulator [] : vector<2xi32> to vector<2xi32>
          return %0 : vector<2xi32>
        }",
    );
    assert!(file("finding.json").contains("over no dimension"), "{}", file("finding.json"));
}

#[test]
fn a_scheduled_named_op_keeps_its_attributes_and_its_script_runs_the_program() {
    let file = written_up(
        r#"// passes: --transform-interpreter
        func.func @main() {
          %one = arith.constant dense<1> : tensor<1x1xi8>
          %high = arith.constant dense<-3> : tensor<1x1xi8>
          %zero = arith.constant dense<0> : tensor<1x1xi32>
          %product = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>}
            ins(%one, %high : tensor<1x1xi8>, tensor<1x1xi8>) outs(%zero : tensor<1x1xi32>) -> tensor<1x1xi32>
          %first = arith.constant 0 : index
          %element = tensor.extract %product[%first, %first] : tensor<1x1xi32>
          vector.print %element : i32
          return
        }
        module @schedule attributes {sym_visibility = "private", transform.with_named_sequence} {
          transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
            %0 = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
            %1 = transform.structured.transpose_matmul %0 : (!transform.any_op) -> !transform.any_op
            transform.yield
          }
        }"#,
    );
    assert!(file("reduced.mlir").contains("cast_unsigned"), "{}", file("reduced.mlir"));
    assert!(file("reproduce.sh").contains("mlir-runner"), "{}", file("reproduce.sh"));
}

#[test]
fn a_script_does_not_take_the_runners_death_on_scalable_vectors_for_the_fault() {
    let file = written_up(
        "// passes: --canonicalize
        func.func @main() {
          %lanes = vector.step : vector<[2]xindex>
          %two = arith.constant dense<2> : vector<[2]xindex>
          %is_low = arith.cmpi ult, %lanes, %two : vector<[2]xindex>
          %all = vector.reduction <and>, %is_low : vector<[2]xi1> into i1
          vector.print %all : i1
          return
        }",
    );
    assert!(!file("reproduce.sh").contains("mlir-runner"), "{}", file("reproduce.sh"));
}

#[test]
fn zeros_of_either_sign_break_a_promise_of_no_nans_when_divided() {
    let line = check(
        "// passes: --arith-expand
        func.func @main() {
          %zero = arith.constant 0.0 : f32
          %either = arith.minimumf %zero, %zero fastmath<nsz> : f32
          %nan = arith.divf %either, %either fastmath<nnan> : f32
          vector.print %nan : f32
          return
        }",
    );
    assert_eq!(line["verdict"], "undefined", "{line}");
}

#[test]
fn an_op_with_fixed_maps_ignores_others_that_are_left_on_it() {
    let line = check(
        "// passes: --linalg-generalize-named-ops
        // expect: 4
        func.func @main() {
          %first = arith.constant 0 : index
          %matrix = arith.constant dense<[[1, 3], [5, 7]]> : tensor<2x2xi32>
          %ones = arith.constant dense<1> : tensor<2xi32>
          %zeros = arith.constant dense<0> : tensor<2xi32>
          %sums = linalg.matvec
            {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i)>]}
            ins(%matrix, %ones : tensor<2x2xi32>, tensor<2xi32>) outs(%zeros : tensor<2xi32>) -> tensor<2xi32>
          %sum = tensor.extract %sums[%first] : tensor<2xi32>
          vector.print %sum : i32
          return
        }",
    );
    assert_eq!(line["verdict"], "agree", "{line}");
}

#[test]
fn a_long_nest_around_an_empty_loop_has_not_run_away() {
    let line = check(
        "// passes: --convert-scf-to-cf
        func.func @main() {
          %one = arith.constant 1 : index
          %many = arith.constant 1099511627776 : index
          scf.parallel (%i, %j) = (%one, %one) to (%many, %one) step (%one, %one) {
            scf.reduce
          }
          vector.print %one : index
          return
        }",
    );
    assert_eq!([&line["verdict"], &line["evidence"]], ["agree", "native"], "{line}");
}
