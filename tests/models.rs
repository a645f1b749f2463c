//! Programs as a compiler engineer brings them: large, in dumps, with ops of their own and with their own inputs.

mod common;
use common::{Answer, plumb, plumb_on};
use serde_json::{Value, json};
use std::process::Command;

/// `--canonicalize` drops the truncation of MLIR 22's `@narrow`. `--cse` changes both functions, and is right.
const TWO_FUNCTIONS: &str = "func.func @twice(%x: i32) -> i32 {
  %0 = arith.muli %x, %x : i32
  %1 = arith.muli %x, %x : i32
  %2 = arith.addi %0, %1 : i32
  return %2 : i32
}
func.func @narrow(%x: index) -> index {
  %0 = arith.index_cast %x : index to i16
  %unused = arith.index_cast %x : index to i16
  %1 = arith.index_cast %0 : i16 to index
  return %1 : index
}";

const FOREACH_SUM: &str = "func.func @f(%x: i32, %y: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %both = tensor.from_elements %x, %y : tensor<2xi32>
  %r = sparse_tensor.foreach in %both init(%zero) : tensor<2xi32>, i32 -> i32 do {
  ^bb0(%i: index, %element: i32, %sum: i32):
    %next = arith.addi %sum, %element : i32
    sparse_tensor.yield %next : i32
  }
  return %r : i32
}";

const TO_LOOPS: &str = "--reference=--lower-sparse-foreach-to-scf";

fn in_folder(files: &[(&str, &[u8])], arguments: &[&str]) -> Answer {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    plumb(folder.path(), arguments)
}

fn against(source: &str, compiled: &str, flags: &[&str]) -> Value {
    let files = [("a.mlir", source.as_bytes()), ("b.mlir", compiled.as_bytes())];
    in_folder(&files, &[&["check", "--json", "a.mlir", "--after", "b.mlir"], flags].concat()).json()
}

/// `dtype` and `shape` are as NumPy writes them.
fn npy(dtype: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{:117}\n", format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': {shape}, }}"));
    [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), data].concat()
}

/// A dense layer of this size, whose bias is applied by this op.
fn layer(size: usize, op: &str) -> String {
    format!(
        "!t = tensor<{size}x{size}xf32>
        func.func @layer(%x: !t, %w: !t, %bias: !t) -> !t {{
          %zeros = arith.constant dense<0.0> : !t
          %product = linalg.matmul ins(%x, %w : !t, !t) outs(%zeros : !t) -> !t
          %sum = arith.{op} %product, %bias : !t
          return %sum : !t
        }}"
    )
}

#[test]
fn each_kind_of_dump_names_the_first_pass_that_is_wrong() {
    let pipelines =
        ["builtin.module(symbol-dce,cse,canonicalize,sccp)", "builtin.module(func.func(sccp,cse,canonicalize,cse))"];
    let kinds: [&[&str]; 3] = [
        &["--mlir-print-ir-after-all"],
        &["--mlir-print-ir-before-all"],
        &["--mlir-print-ir-after-all", "--mlir-print-ir-tree-dir=tree"],
    ];
    for (pipeline, flags) in pipelines.into_iter().flat_map(|pipeline| kinds.map(|flags| (pipeline, flags))) {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a.mlir"), TWO_FUNCTIONS).unwrap();
        let mut opt = Command::new("mlir-opt-22");
        opt.args(["a.mlir", "--mlir-disable-threading", "--pass-pipeline", pipeline]).args(flags);
        std::fs::write(folder.path().join("log.txt"), opt.current_dir(&folder).output().unwrap().stderr).unwrap();
        let line = plumb(folder.path(), &["check", "--json", if flags.len() > 1 { "tree" } else { "log.txt" }]).json();
        let blame = ["verdict", "pass", "function"].map(|key| &line[key]);
        assert_eq!(json!(blame), json!(["wrong-result", "canonicalize", "narrow"]), "{pipeline} {flags:?}: {line}");
    }
}

#[test]
fn a_flipped_bias_is_seen_behind_a_long_sum_and_its_op_is_named() {
    let line = against(&layer(64, "addf"), &layer(64, "subf"), &[]);
    assert_eq!(json!([line["verdict"], line["evidence"], line["op"]]), json!(["wrong-result", "oracle", "arith.addf"]));
}

#[test]
fn beyond_the_oracle_native_code_compares_and_smaller_shapes_confirm() {
    let source = layer(512, "addf");
    let passes = ["check", "--json", "a.mlir", "--passes", "--linalg-generalize-named-ops"];
    let line = plumb_on(&source, &passes).json();
    assert_eq!(json!([line["verdict"], line["evidence"], line["compared"]]), json!(["agree", "native", 512 * 512]));
    // Beside sums of 512 products, a flipped bias is as small as rounding might be.
    let line = against(&source, &layer(512, "subf"), &[]);
    assert_eq!(json!([line["verdict"], line["evidence"], line["op"]]), json!(["wrong-result", "oracle", "arith.addf"]));
    let line = against(&source, &layer(512, "mulf"), &[]);
    assert_eq!(json!([line["verdict"], line["evidence"], line["op"]]), json!(["wrong-result", "native", "arith.addf"]));
    assert!(line["message"].as_str().unwrap().contains("The oracle confirms it on smaller shapes"), "{line}");
}

#[test]
fn reference_passes_give_an_op_its_meaning() {
    let swapped = FOREACH_SUM.replace("%x, %y :", "%y, %x :");
    assert_eq!(against(FOREACH_SUM, &swapped, &[])["verdict"], "unsupported");
    assert_eq!(against(FOREACH_SUM, &swapped, &[TO_LOOPS])["verdict"], "agree");
    let line = against(FOREACH_SUM, &FOREACH_SUM.replace("addi", "subi"), &[TO_LOOPS]);
    assert_eq!(json!([line["verdict"], line["op"]]), json!(["wrong-result", "sparse_tensor.foreach"]));
}

#[test]
fn an_unknown_op_is_an_event_unless_it_is_declared_pure() {
    let events = "func.func @f(%x: i32, %y: i32) {
      \"acme.send\"(%x) : (i32) -> ()
      \"acme.send\"(%y) : (i32) -> ()
      return
    }";
    assert_eq!(against(events, events, &[])["verdict"], "agree");
    assert_eq!(against(events, &events.replace("(%y)", "(%x)"), &[])["verdict"], "wrong-result");
    let twice = "func.func @f(%x: vector<8xi8>) -> vector<8xi16> {
      %r = arm_neon.intr.smull %x, %x : vector<8xi8> to vector<8xi16>
      %again = arm_neon.intr.smull %x, %x : vector<8xi8> to vector<8xi16>
      %sum = arith.addi %r, %again : vector<8xi16>
      return %sum : vector<8xi16>
    }";
    let line = plumb_on(twice, &["check", "--json", "a.mlir", "--passes", "--cse"]).json();
    assert_eq!(json!([line["verdict"], line["changed"]]), json!(["agree", ["cse"]]), "{line}");
}

#[test]
fn a_global_of_an_unknown_dialect_is_a_constant_unless_something_stores_to_it() {
    let loads = "\"acme.global\"() {sym_name = \"weight\", value = 7 : i32} : () -> ()
    func.func @f() -> i32 {
      %w = \"acme.load\"() {global = @weight} : () -> i32
      return %w : i32
    }";
    let returning =
        |number| format!("func.func @f() -> i32 {{\n%w = arith.constant {number} : i32\nreturn %w : i32\n}}");
    assert_eq!(against(loads, &returning(7), &[])["verdict"], "agree");
    assert_eq!(against(loads, &returning(8), &[])["verdict"], "wrong-result");
    let store = "%c = arith.constant 8 : i32\n\"acme.store\"(%c) {global = @weight} : (i32) -> ()\n%w =";
    let stores = loads.replace("%w =", store);
    assert_eq!(against(&stores, &returning(8), &[])["verdict"], "unsupported");
}

#[test]
fn a_tolerance_allows_a_small_difference_and_no_more() {
    let scaled =
        |factor| format!("func.func @main() {{\n%c = arith.constant {factor} : f32\nvector.print %c : f32\nreturn\n}}");
    let verdict = |flags: &[&str]| against(&scaled("100.0"), &scaled("100.05"), flags)["verdict"].clone();
    assert_eq!([&[][..], &["--rtol", "1e-4"], &["--atol", "0.01"]].map(verdict), ["wrong-result"; 3]);
    assert_eq!([&["--rtol", "1e-3"][..], &["--atol", "0.1"]].map(verdict), ["agree"; 2]);
}

#[test]
fn the_users_own_arrays_are_the_arguments() {
    let doubling = "func.func @f(%x: tensor<?xi16>) -> tensor<?xi16> {
      %r = arith.addi %x, %x : tensor<?xi16>
      return %r : tensor<?xi16>
    }";
    let check = |array: &[u8]| {
        let files = [("a.mlir", doubling.as_bytes()), ("x.npy", array)];
        in_folder(&files, &["check", "--json", "a.mlir", "--passes", "--cse", "--input", "x.npy"])
    };
    let line = check(&npy("<i2", "(3,)", &[1, 0, 2, 0, 0xff, 0xff])).json();
    assert_eq!(json!([line["verdict"], line["inputs"], line["expected"]]), json!(["agree", 1, [2, 4, -2]]));
    for (array, cause) in [
        (npy("<f4", "(1,)", &[0; 4]), "x.npy holds [1] of `<f4`, and the argument is tensor<?xi16>"),
        (npy("<i2", "(3,)", &[0; 4]), "do not fill its shape"),
        (b"no array".into(), "cannot read x.npy"),
    ] {
        let answer = check(&array);
        assert!(answer.code == 2 && answer.stderr.contains(cause), "{}", answer.stderr);
    }
}

#[test]
fn as_many_inputs_are_tried_as_are_asked_for() {
    let arguments = ["check", "--json", "a.mlir", "--entry", "twice", "--passes", "--cse", "--inputs", "7"];
    assert_eq!(plumb_on(TWO_FUNCTIONS, &arguments).json()["inputs"], 7);
}

#[test]
fn a_known_list_can_mute_a_whole_pass() {
    let dump = |when: &str, number: &str| {
        format!(
            "// -----// IR Dump {when} Round (round) //----- //\nmodule {{\n  func.func @f() -> f32 {{
            %c = arith.constant {number} : f32\n    return %c : f32\n  }}\n}}\n"
        )
    };
    let dumps = dump("Before", "1.25") + &dump("After", "1.0");
    let exit_code = |pass: &str| {
        let list = json!([{"pass": pass, "link": "it is meant to"}]).to_string();
        let files = [("log.txt", dumps.as_bytes()), ("known.json", list.as_bytes())];
        in_folder(&files, &["check", "log.txt", "--known", "known.json", "--fail-on", "new"]).code
    };
    assert_eq!(["cse", "round"].map(exit_code), [1, 0]);
}

#[test]
fn the_blob_of_a_resource_is_read_with_either_driver() {
    let source = "func.func @main() {
      %t = arith.constant dense_resource<blob> : tensor<2xi32>
      %c = arith.constant 1 : index
      %e = tensor.extract %t[%c] : tensor<2xi32>
      vector.print %e : i32
      return
    }
    {-# dialect_resources: { builtin: { blob: \"0x040000000500000007000000\" } } #-}";
    for driver in ["auto", "tools"] {
        let line = plumb_on(source, &["check", "--json", "a.mlir", "--passes", "--cse", "--driver", driver]).json();
        assert_eq!(json!([line["verdict"], line["expected"]]), json!(["agree", [7]]), "{line}");
    }
}
