//! Which findings are one cause, which are known, and what is blamed at the root, on the real MLIR.

mod common;
use common::{corpus, finding_file, plumb, plumb_on, triage};
use serde_json::json;

/// A loop from `%from` to 0, which `main` gives 3.
fn idle_loop(ty: &str, step: &str, passes: &str) -> String {
    format!(
        "// passes: {passes}
         func.func @count(%from: {ty}) {{
           %zero = arith.constant 0 : {ty}
           %one = arith.constant 1 : {ty}
           scf.for %i = %from to %zero step {step} : {ty} {{ vector.print %one : {ty} }} {{chosen}}
           return
         }}
         func.func @main() {{
           %three = arith.constant 3 : {ty}
           call @count(%three) : ({ty}) -> ()
           return
         }}"
    )
}

#[test]
fn sibling_patterns_are_one_cause_and_the_summary_counts_that() {
    let folder = tempfile::tempdir().unwrap();
    let through = |access: &str| {
        let program = format!(
            "// passes: --finalize-memref-to-llvm
             func.func @f(%m: memref<2xi8, strided<[-1], offset: 1>>, %x: i8) -> i8 {{
               %last = arith.constant 1 : index
               {access} : memref<2xi8, strided<[-1], offset: 1>>
               return {} : i8
             }}",
            if access.starts_with('%') { "%y" } else { "%x" }
        );
        triage(folder.path(), &program)
    };
    let [load, store] = ["%y = memref.load %m[%last]", "memref.store %x, %m[%last]"].map(through);
    assert!(load["id"] != store["id"] && load["cause"] == store["cause"], "{load} {store}");
    assert!(plumb(folder.path(), &["report", "plumb-out"]).stdout.contains("1 cause in 2 findings: 1 known"));
}

#[test]
fn a_second_fault_of_a_known_pattern_gets_its_own_finding_and_only_may_be_known() {
    let folder = tempfile::tempdir().unwrap();
    let known = triage(folder.path(), &idle_loop("index", "%one", "--scf-for-loop-peeling=peel-front"));
    let other = triage(folder.path(), &idle_loop("i16", "%from", "--scf-for-loop-peeling"));
    assert_eq!([&known["pattern"], &known["known"]], [&other["pattern"], &other["may_be"]]);
    assert!(known["known"].is_string() && other["known"].is_null() && known["cause"] != other["cause"], "{other}");
    assert!(known["dir"] != other["dir"] && other["verdict"] == "invalid-ir", "{other}");

    // A user's own list goes on matching both, and is told of what means nothing.
    let list =
        json!([{"id": known["id"], "link": "ours", "note": "", "reason": ""}, {"id": "gone-000000", "link": ""}]);
    std::fs::write(folder.path().join("list.json"), list.to_string()).unwrap();
    let report = plumb(folder.path(), &["report", "plumb-out", "--known", "list.json", "--fail-on", "new"]);
    assert_eq!(report.code, 0, "{}", report.stdout);
    assert!(report.stderr.contains("entry 1 has the key `reason`") && !report.stderr.contains("the key `note`"));
    assert!(report.stderr.contains("no fault has matched `gone-000000`\n"), "{}", report.stderr);
}

#[test]
fn a_schedule_gives_way_to_the_pass_of_the_step_that_did_it() {
    let folder = tempfile::tempdir().unwrap();
    let schedule = "module attributes {transform.with_named_sequence} {
      transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
        %loop = transform.structured.match attributes {chosen} in %root : (!transform.any_op) -> !transform.op<\"scf.for\">
        %first, %rest = transform.loop.peel %loop {peel_front = true} : (!transform.op<\"scf.for\">) -> (!transform.any_op, !transform.any_op)
        transform.loop.unroll %rest {factor = 2} : !transform.any_op
        transform.yield
      }
    }";
    let scheduled = triage(folder.path(), &(idle_loop("index", "%one", "--transform-interpreter") + schedule));
    let plain = triage(folder.path(), &idle_loop("index", "%one", "--scf-for-loop-peeling=peel-front"));
    assert_eq!(scheduled["cause"], plain["cause"]);
    assert!(!finding_file(folder.path(), &scheduled, "reduced.mlir").contains("transform."));
}

#[test]
fn the_first_steps_of_a_schedule_give_way_to_the_op_that_the_last_one_mishandles() {
    let folder = tempfile::tempdir().unwrap();
    // Decomposing leaves a slice that adds a dimension, which the vectorizer writes along the wrong ones.
    let program = r#"// passes: --transform-interpreter
        func.func @f(%image: tensor<1x2x1x2xi8>, %filter: tensor<2x2x1x1xi8>, %out: tensor<1x2x1x2xi8>) -> tensor<1x2x1x2xi8> {
          %r = linalg.conv_2d_nchw_fchw ins(%image, %filter : tensor<1x2x1x2xi8>, tensor<2x2x1x1xi8>)
                                        outs(%out : tensor<1x2x1x2xi8>) -> tensor<1x2x1x2xi8>
          return %r : tensor<1x2x1x2xi8>
        }
        module attributes {transform.with_named_sequence} {
          transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
            %conv = transform.structured.match ops{["linalg.conv_2d_nchw_fchw"]} in %root : (!transform.any_op) -> !transform.any_op
            %narrow = transform.structured.decompose %conv : (!transform.any_op) -> !transform.any_op
            %f = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
            %g = transform.structured.vectorize_children_and_apply_patterns %f : (!transform.any_op) -> !transform.any_op
            transform.yield
          }
        }"#;
    let triaged = triage(folder.path(), program);
    let reduced = finding_file(folder.path(), &triaged, "reduced.mlir");
    assert!(!reduced.contains("decompose") && reduced.contains("tensor.insert_slice"), "{reduced}");
    // The listed fault of that pattern is on strides.
    for line in [triaged, plumb_on(program, &["check", "--json", "a.mlir"]).json()] {
        assert!(line["known"].is_null() && line["may_be"].is_string(), "{line}");
    }
}

#[test]
fn a_pass_that_only_repeats_others_gives_way_to_the_one_that_did_it() {
    let folder = tempfile::tempdir().unwrap();
    let direct = std::fs::read_to_string("reports/found/sccp-c09152/reduced.mlir").unwrap();
    let wrapped = direct.replace("--sccp", "--composite-fixed-point-pass=pipeline=cse,sccp");
    assert_eq!(triage(folder.path(), &wrapped)["cause"], triage(folder.path(), &direct)["cause"]);
}

#[test]
fn a_draft_leads_with_a_function_and_quotes_the_rule() {
    let folder = tempfile::tempdir().unwrap();
    let line = triage(folder.path(), &corpus("faults/canonicalize-keeps-nsw-on-wrapped-constant"));
    let draft = finding_file(folder.path(), &line, "issue.md");
    let (lead, rest) = draft.split_once("## To reproduce").unwrap();
    assert!(lead.starts_with("# [mlir][arith] ") && lead.contains("the flag `nsw` where that does not hold"), "{lead}");
    assert!(lead.contains("%arg0") && !lead.contains("@main") && lead.contains("the result is poison"), "{lead}");
    assert!(rest.contains("@main") && rest.contains("main branch"), "{rest}");
    assert_eq!(triage(folder.path(), &draft)["cause"], line["cause"]);
}

#[test]
fn a_fault_that_needs_two_handles_to_one_global_is_disputed() {
    let folder = tempfile::tempdir().unwrap();
    let line = triage(folder.path(), &corpus("faults/affine-fusion-two-handles-to-one-global"));
    assert!(line["disputed"].as_str().is_some_and(|reading| reading.contains("memref.get_global")), "{line}");
}

#[test]
fn a_change_of_rounding_that_upstream_intends_is_disputed() {
    let quantized = "!quant.uniform<i8<-8:7>:f32, 0.25:5>";
    let round_trip = format!("%q = quant.qcast %x : f32 to {quantized}\n%r = quant.dcast %q : {quantized} to f32");
    let fused = "%c = arith.constant -17.25 : f32\n%r = math.fma %x, %x, %c : f32";
    for (pass, body, x, reading) in
        [("canonicalize", &*round_trip, "1.0", "quantized"), ("math-expand-ops", fused, "4.8153038", "rounds once")]
    {
        let program = format!(
            "// passes: --{pass}\nfunc.func @main() {{\n%x = arith.constant {x} : f32\n{body}\nvector.print %r : f32\nreturn\n}}"
        );
        let line = triage(tempfile::tempdir().unwrap().path(), &program);
        assert!(line["disputed"].as_str().is_some_and(|own| own.contains(reading)), "{line}");
    }
}

#[test]
fn an_option_that_keeps_a_pass_within_its_preconditions_is_not_reduced_away() {
    let folder = tempfile::tempdir().unwrap();
    // The check of validity overlooks a store that is not affine.
    let line = triage(
        folder.path(),
        r#"// passes: --test-loop-permutation="permutation-map=1,0 check-validity=true"
        func.func @f(%m: memref<3xi32>) {
          %one = arith.constant 1 : index
          affine.for %i = 0 to 2 {
            affine.for %j = 0 to 2 {
              %x = affine.load %m[%i - %j + 1] : memref<3xi32>
              memref.store %x, %m[%one] : memref<3xi32>
            }
          }
          return
        }"#,
    );
    assert!(finding_file(folder.path(), &line, "reduced.mlir").contains("check-validity"), "{line}");
}

#[test]
fn the_pass_that_leaves_malformed_ir_is_blamed_and_not_the_one_that_fails_on_it() {
    let program = "// passes: --canonicalize --one-shot-bufferize
        func.func @main() {
          return
        }
        func.func @nothing(%t: tensor<?xi8>) -> tensor<?xi8> {
          %r = arith.xori %t, %t : tensor<?xi8>
          return %r : tensor<?xi8>
        }";
    let line = plumb_on(program, &["check", "--json", "a.mlir"]).json();
    assert_eq!(json!([line["verdict"], line["pass"]]), json!(["invalid-ir", "canonicalize"]));
}

#[test]
fn the_pass_that_piles_up_the_stack_is_blamed_for_the_death_of_native_code() {
    // The body of a loop is a scope of its own, which its blocks no longer are.
    let program = "// passes: --cse --convert-scf-to-cf
        func.func @main() {
          %zero = arith.constant 0 : index
          %one = arith.constant 1 : index
          %end = arith.constant 100 : index
          %sum = scf.for %i = %zero to %end step %one iter_args(%so_far = %zero) -> index {
            %scratch = memref.alloca() : memref<32768xindex>
            memref.store %i, %scratch[%i] : memref<32768xindex>
            %own = memref.load %scratch[%i] : memref<32768xindex>
            %next = arith.addi %so_far, %own : index
            scf.yield %next : index
          }
          vector.print %sum : index
          return
        }";
    let line = plumb_on(program, &["check", "--json", "a.mlir"]).json();
    assert!(
        line["pass"] == "convert-scf-to-cf" && line["message"].as_str().unwrap().contains("KiB of stack"),
        "{line}"
    );
}

#[test]
fn a_wrong_value_from_the_runtime_library_is_put_down_to_that() {
    let program = "func.func @main() {
          %x = arith.constant 3.5 : f8E5M2
          %i = arith.fptoui %x : f8E5M2 to i16
          vector.print %i : i16
          return
        }";
    let line = plumb_on(program, &["check", "--json", "a.mlir"]).json();
    assert!(line["message"].as_str().unwrap().contains("in MLIR's runtime library"), "{line}");
}
