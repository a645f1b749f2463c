//! Other real builds of MLIR, which `scripts/toolchains` installs.

mod common;
mod worked_example;
use common::{corpus, from_hex, plumb, plumb_on};
use serde_json::Value;
use std::process::Command;

fn toolchain(name: &str) -> String {
    let done = Command::new("scripts/toolchains").arg(name).output().unwrap();
    assert!(done.status.success(), "{done:?}");
    String::from_utf8(done.stdout).unwrap().split_once(": ").unwrap().1.trim().trim_start_matches("--mlir ").into()
}

#[test]
fn each_build_takes_its_programs_and_has_just_the_faults_that_it_is_known_for() {
    for (name, driver, claims_nuw) in
        [("mlir-21", "library", true), ("flydsl-0.5.0", "library", false), ("iree-3.11.0", "tools", false)]
    {
        let (folder, mlir) = (tempfile::tempdir().unwrap(), toolchain(name));
        let summary =
            plumb(folder.path(), &["fuzz", "--json", "--mlir", &mlir, "--seed", "1", "--cases", "200", "--no-reduce"])
                .json();
        let count = |verdict: &str| summary["verdicts"][verdict].as_u64().unwrap_or(0);
        assert!(
            summary["driver"] == driver && count("error") + count("declined") + count("unsupported") <= 10,
            "{summary}"
        );
        assert_eq!(summary["executed"].as_u64() > Some(180), driver == "library", "{summary}");
        let has =
            |pattern: &str| summary["findings"].as_array().unwrap().iter().any(|finding| finding["pattern"] == pattern);
        assert_eq!(has("LoadOpLowering"), claims_nuw, "{summary}");
        let line = plumb_on(
            corpus("faults/for-cast-fold-ignores-growing-tensor"),
            &["check", "--json", "a.mlir", "--mlir", &mlir],
        )
        .json();
        assert_eq!(line["pattern"], "ForOpTensorCastFolder", "{name}: {line}");
    }
}

#[test]
fn a_build_that_lacks_some_steps_of_a_schedule_still_gets_the_others() {
    let folder = tempfile::tempdir().unwrap();
    let mlir = toolchain("flydsl-0.5.0");
    let arguments = ["fuzz", "--json", "--mlir", &mlir, "--dialects", "transform", "--seed", "1", "--cases", "100"];
    let summary = plumb(folder.path(), &[&arguments[..], &["--no-reduce"]].concat()).json();
    assert!(summary["by_pass"]["transform-interpreter"]["cases"].as_u64() > Some(50), "{summary}");
    assert!(summary["verdicts"]["error"].is_null(), "{summary}");
}

#[test]
fn the_audit_under_memcheck_names_the_omitted_attribute_on_21_and_not_on_22() {
    let misreads = |flags: &[&str]| -> Vec<Value> {
        let folder = tempfile::tempdir().unwrap();
        let summary = plumb(
            folder.path(),
            &[&["audit", "attributes", "--json", "--memcheck", "--op", "nvvm.mma.sync"], flags].concat(),
        )
        .json();
        let is_written_up =
            |finding: &&Value| folder.path().join(finding["dir"].as_str().unwrap()).join("reproduce.sh").is_file();
        let misreads =
            summary["findings"].as_array().unwrap().iter().filter(|finding| finding["verdict"] == "uninit-read");
        misreads.inspect(|finding| assert!(is_written_up(finding))).map(|finding| finding["message"].clone()).collect()
    };
    let found = misreads(&["--mlir", &toolchain("mlir-21")]);
    let is_it = |message: &str| {
        message.starts_with("without `intOverflowBehavior`") && message.contains("MmaOp::getIntrinsicID")
    };
    assert!(found.iter().filter_map(Value::as_str).any(is_it), "{found:?}");
    assert_eq!(misreads(&[]), [] as [Value; 0]);
}

#[test]
fn the_false_flag_of_a_transposing_load_is_found_on_24() {
    let (folder, mlir) = (tempfile::tempdir().unwrap(), toolchain("flydsl-0.5.0"));
    let program = corpus("device/transpose-load-claims-nuw-on-negative-stride");
    let line = plumb_on(program, &["check", "--json", "a.mlir", "--mlir", &mlir]).json();
    assert!(line["verdict"] == "new-ub" && line["op"] == "amdgpu.global_transpose_load", "{line}");
    let flags =
        ["fuzz", "--json", "--mlir", &mlir, "--target", "rocdl", "--seed", "1", "--cases", "200", "--no-reduce"];
    let summary = plumb(folder.path(), &flags).json();
    let findings = summary["findings"].as_array().unwrap();
    assert!(findings.iter().any(|finding| finding["pattern"] == line["pattern"]), "{summary}");
}

#[test]
fn ptxas_takes_the_exported_ptx() {
    let (folder, ptxas) = (tempfile::tempdir().unwrap(), toolchain("ptxas-12.9.86"));
    assert_eq!(plumb(folder.path(), &["export", "--target", "nvvm", "--count", "60"]).code, 0);
    let text = std::fs::read_to_string(folder.path().join("kernels.jsonl")).unwrap();
    let cases = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let modules = cases.flat_map(|case| case["code"].as_object().unwrap().values().cloned().collect::<Vec<_>>());
    let sources: Vec<String> =
        modules.map(|code| String::from_utf8(from_hex(code.as_str().unwrap())).unwrap()).collect();
    assert!(sources.len() >= 50 && sources.iter().any(|source| source.contains("mma.sync")));
    for source in sources {
        std::fs::write(folder.path().join("a.ptx"), &source).unwrap();
        let done = Command::new(&ptxas).current_dir(&folder).args(["-arch=sm_80", "a.ptx"]).output().unwrap();
        assert!(done.status.success(), "{}\n{source}", String::from_utf8_lossy(&done.stderr));
    }
}

#[test]
fn an_op_that_no_valid_program_can_hoist_is_reported_by_its_traits() {
    let folder = tempfile::tempdir().unwrap();
    let summary = plumb(
        folder.path(),
        &["audit", "speculation", "--json", "--op", "spirv.Tosa.MatMul", "--mlir", &toolchain("iree-3.11.0")],
    )
    .json();
    assert!(summary["findings"][0]["message"].as_str().unwrap().contains("declared traits only"), "{summary}");
}

#[test]
fn compare_says_which_of_two_builds_has_a_fault_and_reduces_a_harmless_difference() {
    let (folder, flydsl) = (tempfile::tempdir().unwrap(), toolchain("flydsl-0.5.0"));
    let run = |tested: &str, baseline: &str, more: &[&str]| {
        let builds = ["compare", "--json", "--no-speed", "--mlir", tested, "--against", baseline];
        let answer = plumb(folder.path(), &[&builds, more].concat());
        (answer.code, answer.json())
    };
    let has_false_flag = |findings: &Value| findings.as_array().unwrap().iter().any(|own| own["false_flag"] == "nuw");
    let (code, summary) = run("mlir-opt-22", &flydsl, &["--workload", "views", "--cases", "25"]);
    assert!(code == 1 && has_false_flag(&summary["findings"]) && !has_false_flag(&summary["fixed"]), "{summary}");
    assert!(summary["different_meaning"].as_u64() > Some(0) && summary["unconfirmed"] == 0, "{summary}");
    let example = folder.path().join(summary["example"].as_str().unwrap());
    let [tested, baseline] = ["tested.mlir", "baseline.mlir"].map(|name| std::fs::read(example.join(name)).unwrap());
    assert_ne!(tested, baseline);
    assert_eq!(plumb(&example, &["run", "reduced.mlir"]).code, 0);

    let (code, summary) = run(&flydsl, "mlir-opt-22", &["--workload", "descriptors"]);
    assert!(code == 0 && summary["cases"].as_u64() > Some(20) && summary["not_comparable"] == 0, "{summary}");
}

#[test]
fn a_product_in_a_spirv_graph_is_that_of_tosa_and_is_undefined_if_it_overflows() {
    let folder = tempfile::tempdir().unwrap();
    let run = |program: String| {
        std::fs::write(folder.path().join("a.mlir"), program).unwrap();
        plumb(folder.path(), &["run", "--json", "a.mlir", "--mlir", &toolchain("iree-3.11.0")]).json()
    };
    // Each term is (127 + 128)², so 33,026 of them do not fit into an `i32`.
    let in_tosa = |terms: usize| {
        let [row, column] = [format!("tensor<1x1x{terms}xi8>"), format!("tensor<1x{terms}x1xi8>")];
        format!(
            "func.func @main() -> (tensor<1x1x1xi32>) {{
               %row = arith.constant dense<127> : {row}
               %column = arith.constant dense<127> : {column}
               %zero = arith.constant dense<-128> : tensor<1xi8>
               %sum = \"tosa.matmul\"(%row, %column, %zero, %zero)
                   : ({row}, {column}, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x1xi32>
               return %sum : tensor<1x1x1xi32>
             }}"
        )
    };
    let in_a_graph = |terms| {
        let names = [
            ("func.func", "spirv.ARM.Graph"),
            ("arith.constant", "spirv.Constant"),
            ("tosa.matmul", "spirv.Tosa.MatMul"),
            ("return", "spirv.ARM.GraphOutputs"),
            ("tensor<", "!spirv.arm.tensor<"),
        ];
        names.iter().fold(in_tosa(terms), |text, (old, new)| text.replace(old, new))
    };
    let greatest = run(in_a_graph(33_025));
    assert_eq!(greatest["results"], serde_json::json!([[[[2_147_450_625]]]]), "{greatest}");
    assert_eq!(greatest["results"], run(in_tosa(33_025))["results"]);
    let beyond = run(in_a_graph(33_026));
    assert!(
        beyond["verdict"] == "undefined" && beyond["message"].to_string().contains("spirv.Tosa.MatMul"),
        "{beyond}"
    );
}

#[test]
fn the_manuals_example_of_comparing_builds_runs_as_shown() {
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(toolchain("mlir-21"), folder.path().join("old-build")).unwrap();
    worked_example::run("comparing", folder.path());
}
