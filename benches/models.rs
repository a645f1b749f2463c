//! Checking a large matmul through five passes, beside one run of it with `mlir-opt | mlir-runner`.

use plumb_lowering::Toolchain;
use plumb_sandbox::cpu_time;
use std::path::Path;
use std::process::{Command, Stdio};

const ROUNDS: usize = 3;

const PASSES: &str = "--linalg-generalize-named-ops --canonicalize --one-shot-bufferize=bufferize-function-boundaries \
                      --convert-linalg-to-loops --cse";

const LOWERING: &str = "--convert-scf-to-cf --expand-strided-metadata --convert-to-llvm --reconcile-unrealized-casts";

fn matmul(size: usize) -> String {
    let ty = format!("tensor<{size}x{size}xf32>");
    format!(
        "func.func @product(%a: {ty}, %b: {ty}) -> {ty} {{
          %zero = arith.constant 0.0 : f32
          %empty = tensor.empty() : {ty}
          %c = linalg.fill ins(%zero : f32) outs(%empty : {ty}) -> {ty}
          %r = linalg.matmul ins(%a, %b : {ty}, {ty}) outs(%c : {ty}) -> {ty}
          return %r : {ty}
        }}"
    )
}

/// The stock tools get constant inputs and read one element, which is the least that they can do.
fn caller(size: usize) -> String {
    let ty = format!("tensor<{size}x{size}xf32>");
    format!(
        "func.func @main() -> f32 {{
          %a = arith.constant dense<1.0> : {ty}
          %r = call @product(%a, %a) : ({ty}, {ty}) -> {ty}
          %i = arith.constant 0 : index
          %first = tensor.extract %r[%i, %i] : {ty}
          return %first : f32
        }}"
    )
}

fn run_stock(toolchain: &Toolchain, file: &Path) {
    let tool = |name| Command::new(toolchain.tool(name).unwrap());
    let flags = [PASSES, LOWERING].into_iter().flat_map(str::split_whitespace);
    let mut opt = tool("mlir-opt").arg(file).args(flags).stdout(Stdio::piped()).spawn().unwrap();
    let ran = tool("mlir-runner").stdin(opt.stdout.take().unwrap()).stdout(Stdio::null()).status().unwrap();
    assert!(ran.success() & opt.wait().unwrap().success());
}

/// Gives the kind of its evidence.
fn check(file: &Path, size: usize) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mlir-plumb"));
    let done = command.args(["check", "--json", "--passes", PASSES]).arg(file).output().unwrap();
    let line: serde_json::Value = serde_json::from_slice(&done.stdout).unwrap();
    assert!(
        line["verdict"] == "agree" && line["compared"].as_u64() >= Some((size * size) as u64),
        "{}",
        line["message"]
    );
    line["evidence"].as_str().unwrap().into()
}

fn cpu_seconds(work: impl FnOnce()) -> f64 {
    let before = cpu_time();
    work();
    (cpu_time() - before).as_secs_f64()
}

fn main() {
    let toolchain = Toolchain::locate(None).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let [function, program] = ["function.mlir", "program.mlir"].map(|name| folder.path().join(name));
    println!("size  stock tools     check  ratio  evidence");
    for size in [256, 512, 768] {
        std::fs::write(&function, matmul(size)).unwrap();
        std::fs::write(&program, matmul(size) + &caller(size)).unwrap();
        let mut stock = f64::INFINITY;
        let mut ours = f64::INFINITY;
        let mut evidence = String::new();
        for _ in 0..ROUNDS {
            stock = stock.min(cpu_seconds(|| run_stock(&toolchain, &program)));
            ours = ours.min(cpu_seconds(|| evidence = check(&function, size)));
        }
        println!("{size:4}  {stock:9.2} s  {ours:6.2} s  {:5.1}  {evidence}", ours / stock);
    }
}
