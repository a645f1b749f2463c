//! Testing one pass of the user's own: further inputs, the solver, mutants of its lit test, and the gate.

mod common;
mod plugin;
use common::{Answer, command, plumb, plumb_on};
use serde_json::{Value, json};
use std::path::Path;
use std::sync::OnceLock;

/// It has the two builds of the plugin.
fn plugins() -> &'static Path {
    static BUILT: OnceLock<()> = OnceLock::new();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    BUILT.get_or_init(|| plugin::build_strength(folder, "-O0"));
    folder
}

fn build(name: &str) -> String {
    plugins().join(format!("{name}.so")).display().to_string()
}

/// A command on the pass, with its lit test as the corpus.
fn on_the_pass(folder: &Path, plugin: &str, arguments: &[&str]) -> Answer {
    let test = plugin::source("strength.mlir").display().to_string();
    let own = ["--load-pass-plugin", &build(plugin), "--passes", "--reduce-strength", "--corpus", &test, "--seed", "1"];
    plumb(folder, &[arguments, &own].concat())
}

fn fuzz(plugin: &str, flags: &[&str]) -> Answer {
    on_the_pass(
        tempfile::tempdir().unwrap().path(),
        plugin,
        &[&["fuzz", "--cases", "400", "--jobs", "1"], flags].concat(),
    )
}

fn function(parameters: &str, result: &str, body: &str) -> String {
    format!("func.func @f({parameters}) -> {result} {{\n{body}\nreturn %r : {result}\n}}")
}

fn check_pair(source: &str, compiled: &str, flags: &[&str]) -> Value {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.mlir"), source).unwrap();
    std::fs::write(folder.path().join("b.mlir"), compiled).unwrap();
    plumb(folder.path(), &[&["check", "--json", "a.mlir", "--after", "b.mlir"], flags].concat()).json()
}

fn with_constant(ty: &str, op: &str, constant: i64) -> String {
    function(&format!("%x: {ty}"), ty, &format!("%c = arith.constant {constant} : {ty}\n%r = {op} %x, %c : {ty}"))
}

/// It doubles `%x`, but not where `%test`, which is computed from that, is `special`.
fn doubling_but_for(ty: &str, test: &str, special: i64) -> String {
    let body = format!(
        "%c = arith.constant {special} : {ty}\n{test}\n%is = arith.cmpi eq, %test, %c : {ty}
         %twice = arith.addi %x, %x : {ty}\n%r = arith.select %is, %x, %twice : {ty}"
    );
    function(&format!("%x: {ty}"), ty, &body)
}

#[test]
fn a_small_space_of_inputs_is_tried_in_full() {
    let line =
        check_pair(&with_constant("i8", "arith.muli", 2), &with_constant("i8", "arith.shli", 1), &["--no-solver"]);
    assert_eq!(json!([line["verdict"], line["evidence"], line["inputs"]]), json!(["agree", "proof", 256]));

    let scrambled = "%square = arith.muli %x, %x : i16\n%test = arith.xori %square, %x : i16";
    let special = (12_345_i16.wrapping_mul(12_345) ^ 12_345).into();
    let line = check_pair(
        &with_constant("i16", "arith.muli", 2),
        &doubling_but_for("i16", scrambled, special),
        &["--no-solver"],
    );
    assert_eq!(line["verdict"], "wrong-result", "{line}");
}

#[test]
fn inputs_lean_on_the_constants_and_the_comparisons_of_the_compiled_side() {
    let source = with_constant("i64", "arith.muli", 2);
    for (test, input) in [
        ("%test = arith.andi %x, %x : i64", "@f(987654321)"),
        ("%k = arith.constant 1000003 : i64\n%test = arith.divui %x, %k : i64", "@f(98765728396"),
    ] {
        let line = check_pair(&source, &doubling_but_for("i64", test, 987_654_321), &["--no-solver"]);
        assert!(line["verdict"] == "wrong-result" && line["message"].as_str().unwrap().contains(input), "{line}");
    }
}

#[test]
fn the_solver_proves_or_refutes_and_its_absence_costs_only_that() {
    let source = with_constant("i64", "arith.muli", 2);
    let right = with_constant("i64", "arith.shli", 1);
    let mixed = "%k = arith.constant 6148914691236517205 : i64\n%high = arith.shli %x, %c : i64
                 %bits = arith.xori %x, %high : i64\n%test = arith.xori %bits, %k : i64";
    let wrong = doubling_but_for("i64", mixed, 17);
    let answer = |compiled: &str, flags: &[&str]| {
        let line = check_pair(&source, compiled, flags);
        json!([line["verdict"], line["evidence"]])
    };
    assert_eq!(answer(&right, &[]), json!(["agree", "proof"]));
    assert_eq!(answer(&wrong, &[]), json!(["wrong-result", "oracle"]));
    assert_eq!(answer(&right, &["--no-solver"]), json!(["agree", "oracle"]));

    // A solver that lies or dies.
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.mlir"), with_constant("i64", "arith.divui", 4)).unwrap();
    std::fs::write(folder.path().join("b.mlir"), with_constant("i64", "arith.shrui", 2)).unwrap();
    for z3 in ["echo sat; echo '()'", "kill -SEGV $$"] {
        common::script(folder.path().join("z3"), &format!("#!/bin/sh\n{z3}"));
        let path = format!("{}:{}", folder.path().display(), std::env::var("PATH").unwrap());
        let mut check = command(folder.path(), &["check", "--json", "a.mlir", "--after", "b.mlir"]);
        let line: Value = serde_json::from_slice(&check.env("PATH", path).output().unwrap().stdout).unwrap();
        assert!(
            line["verdict"] == "agree" && line["evidence"] == "oracle" && line["inputs"].as_u64() > Some(500),
            "{line}"
        );
    }
}

#[test]
fn buffers_come_aligned_and_misaligned() {
    let load = |attributes: &str| {
        let body = format!("%i = arith.constant 0 : index\n%r = memref.load %m[%i] {attributes} : memref<4xi8>");
        function("%m: memref<4xi8>", "i8", &body)
    };
    let aligned = load("{alignment = 128}");
    assert_eq!(plumb_on(&aligned, &["check", "--json", "a.mlir", "--passes=--cse"]).json()["verdict"], "agree");
    assert_eq!(check_pair(&load(""), &aligned, &[])["verdict"], "new-ub");
    assert_eq!(check_pair(&aligned, &load("{alignment = 256}"), &[])["verdict"], "new-ub");
}

#[test]
fn a_mutant_of_the_lit_test_shows_the_fault_and_the_mended_pass_is_clean() {
    let wrong = fuzz("wrong", &["--json"]);
    let summary = wrong.json();
    let [finding] = &summary["findings"].as_array().unwrap()[..] else { panic!("{summary}") };
    assert!(wrong.code == 1 && finding["pattern"].as_str().unwrap().starts_with("ShiftForDivision"), "{summary}");
    assert!(summary["driver"] == "library" && summary["executed"] == 0, "{summary}");

    let right = fuzz("right", &["--json"]);
    let summary = right.json();
    assert!(right.code == 0 && summary["judged"].as_u64() > Some(200) && summary["internal_errors"] == 0, "{summary}");
    let mask = &summary["patterns"]["MaskForRemainder"];
    assert!(mask["tried"].as_u64() > mask["applied"].as_u64() && mask["applied"].as_u64() > Some(100), "{summary}");
    assert!(fuzz("right", &[]).stdout.contains("MaskForRemainder"));
}

#[test]
fn the_tools_driver_finds_it_too() {
    let summary = fuzz("wrong", &["--json", "--driver", "tools", "--no-reduce"]).json();
    assert!(summary["driver"] == "tools" && summary["findings"][0]["pass"] == "reduce-strength", "{summary}");
}

#[test]
fn the_stock_lowering_runs_only_when_it_is_asked_for() {
    let flags = ["fuzz", "--json", "--seed", "1", "--cases", "40", "--no-reduce", "--passes", "--cse"];
    let alone = plumb_on("", &flags).json();
    assert!(alone["executed"] == 0 && alone["judged"].as_u64() > Some(20), "{alone}");
    assert_eq!(alone["by_pass"].as_object().unwrap().len(), 1, "{alone}");
    let lowered = plumb_on("", &[&flags[..], &["--lower"]].concat()).json();
    assert!(lowered["executed"].as_u64() > Some(20), "{lowered}");
}

#[test]
fn the_gate_fails_only_on_what_the_change_has_brought() {
    let against = |plugin, baseline| fuzz(plugin, &["--json", "--against", &build(baseline)]);
    let unchanged = against("wrong", "wrong");
    assert!(unchanged.code == 0 && unchanged.json()["in_baseline"].is_object(), "{}", unchanged.stdout);
    assert_eq!([against("wrong", "right").code, against("right", "wrong").code], [1, 0]);

    let lacks_a_plugin = plumb_on("", &["fuzz", "--against", &build("right")]);
    assert!(lacks_a_plugin.code == 2 && lacks_a_plugin.stderr.contains("is a plugin"), "{}", lacks_a_plugin.stderr);
}

#[test]
fn the_gate_replays_the_findings_of_earlier_runs() {
    let folder = tempfile::tempdir().unwrap();
    let run =
        |flags: &[&str]| on_the_pass(folder.path(), "wrong", &[&["fuzz", "--json", "--cases", "400"], flags].concat());
    assert_eq!(run(&[]).code, 1);
    let unchanged = run(&["--against", &build("wrong")]);
    assert!(unchanged.code == 0 && unchanged.json()["shared_findings"][0].is_object(), "{}", unchanged.stdout);
    assert_eq!(run(&["--against", &build("right")]).code, 1);
}

#[test]
fn a_folder_goes_from_build_to_build_and_keeps_its_mark() {
    let folder = tempfile::tempdir().unwrap();
    let own = folder.path().join("own.so").display().to_string();
    let test = plugin::source("strength.mlir").display().to_string();
    let night = |plugin: &str| {
        std::fs::copy(build(plugin), &own).unwrap();
        let flags = ["--load-pass-plugin", &own, "--passes", "--reduce-strength", "--corpus", &test, "--seed", "1"];
        let fuzz = ["fuzz", "--json", "--cases", "400", "--jobs", "1", "--fail-on", "new"];
        let answer = plumb(folder.path(), &[&fuzz[..], &flags].concat());
        let summary = answer.json();
        let [cause] = &summary["causes"].as_array().unwrap()[..] else { panic!("{summary}") };
        (json!([answer.code, cause["standing"], summary["findings"][0]["state"]]), summary)
    };
    let (first, summary) = night("wrong");
    assert_eq!(first, json!([1, "new", "open"]));
    let cause = summary["causes"][0]["cause"].as_str().unwrap();
    assert_eq!(plumb(folder.path(), &["mark", "plumb-out", cause, "filed", "our/compiler#7"]).code, 0);
    assert_eq!(plumb(folder.path(), &["report", "plumb-out", "--fail-on", "new"]).code, 0);

    let mark = json!({"state": "filed", "link": "our/compiler#7"});
    let (second, summary) = night("right");
    assert_eq!((second, &summary["findings"][0]["mark"]), (json!([0, "fixed", "fixed"]), &mark));
    let (third, summary) = night("wrong");
    let finding = &summary["findings"][0];
    assert_eq!((third, &finding["mark"]), (json!([1, "regressed", "regressed"]), &mark));

    let builds = summary["builds"].as_array().unwrap();
    assert_eq!([&finding["first_seen"], &finding["last_seen"]], [&builds[0]["name"], &builds[2]["name"]]);
    // The later builds have also had the corpus.
    assert!(builds[0]["cases"] == 400 && builds[1..].iter().all(|own| own["cases"].as_u64() > Some(400)), "{summary}");
    let page = std::fs::read_to_string(folder.path().join("plumb-out/report.html")).unwrap();
    assert!(page.contains("id=\"regressed\"") && page.contains("our/compiler#7"));

    let id = finding["id"].as_str().unwrap();
    assert!(plumb(folder.path(), &["mark", "plumb-out", id, "ignored"]).stdout.starts_with("ignored: "));
    assert_eq!(plumb(folder.path(), &["report", "plumb-out", "--fail-on", "any"]).code, 0);
    let unknown = plumb(folder.path(), &["mark", "plumb-out", "nothing", "filed"]);
    assert!(unknown.code == 2 && unknown.stderr.contains("no finding with the id or the cause"), "{}", unknown.stderr);
}

#[test]
fn compare_takes_a_corpus_and_two_builds_of_a_plugin() {
    let folder = tempfile::tempdir().unwrap();
    let compare = |plugin, limit: [&str; 2]| {
        on_the_pass(folder.path(), plugin, &[&["compare", "--json", "--against", &build("right")][..], &limit].concat())
    };
    let changed = compare("wrong", ["--cases", "300"]);
    assert!(changed.code == 1 && changed.json()["findings"][0]["pass"] == "reduce-strength", "{}", changed.stdout);
    let same = compare("right", ["--time", "8s"]).json();
    assert!(same["cases"].as_u64() > Some(0) && same["cases"] == same["identical"], "{same}");
}

#[test]
fn the_code_of_a_plugin_is_on_the_map_with_either_driver() {
    for driver in ["auto", "tools"] {
        let folder = tempfile::tempdir().unwrap();
        on_the_pass(folder.path(), "right", &["fuzz", "--cases", "4", "--jobs", "1", "--driver", driver]);
        let map = plumb(folder.path(), &["coverage", "--json", "--top", "9999", "plumb-out", "^right"]).json();
        let is_the_pattern =
            |part: &&Value| part["name"].as_str().unwrap().ends_with("MaskForRemainder::matchAndRewrite");
        let pattern = map["functions"].as_array().unwrap().iter().find(is_the_pattern);
        assert!(pattern.is_some_and(|part| part["blocks"] != 0), "with {driver}: {map}");
    }
}
