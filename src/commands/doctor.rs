//! `mlir-plumb doctor`.

use crate::{Common, output};
use anyhow::{Result, ensure};
use plumb_check::{Detours, Devices, Options, Tools, Verdict, check};
use plumb_generator::{TestCase, config_for};
use plumb_lowering::{Pipeline, Target, Toolchain};
use serde::Serialize;
use std::process::Command;

const SAMPLE: &str = "func.func @main() {\n  %0 = arith.constant 7 : i32\n  vector.print %0 : i32\n  return\n}";

#[derive(Serialize)]
struct Item {
    name: &'static str,
    /// Whether `fuzz` and `check` cannot work without it.
    required: bool,
    found: bool,
    /// What was found, or what is missing and how to get it.
    detail: String,
}

fn item(name: &'static str, required: bool, result: Result<String, String>) -> Item {
    Item { name, required, found: result.is_ok(), detail: result.unwrap_or_else(|missing| missing) }
}

pub fn main(common: &Common) -> Result<u8> {
    let toolchain = common.toolchain();
    let described = toolchain.as_ref().map(|found| format!("{} in {}", found.version(), found.place().display()));
    let mut items = vec![item("MLIR", true, described.map_err(|error| format!("{error:#}")))];
    if let Ok(toolchain) = &toolchain {
        items.push(item("driver", true, try_out(toolchain).map_err(|error| format!("{error:#}"))));
        let config = Tools::new(toolchain)
            .ok()
            .and_then(|mut tools| config_for(toolchain, &mut *tools.compiler, &Default::default()).ok())
            .unwrap_or_default();
        let lacking = [
            ("generated ops", config.lacking.names()),
            ("passes", config.offer.lacking_passes().map(Into::into).collect()),
        ];
        for (name, lacking) in lacking {
            items.push(item(
                name,
                false,
                if lacking.is_empty() { Ok("all".into()) } else { Err(format!("left out: {}", lacking.join(", "))) },
            ));
        }
        let missing = |purpose| format!("needed {purpose}; on Debian, `apt-get install mlir-22-tools llvm-22`");
        let runner = toolchain.tool("mlir-runner").or_else(|| toolchain.tool("mlir-cpu-runner"));
        for (name, path, purpose) in [
            ("*-opt", toolchain.opt().map(Into::into), "to reproduce findings with the stock tools"),
            ("mlir-runner", runner, "to reproduce wrong results with the stock tools"),
            ("llvm-tblgen", toolchain.tool("llvm-tblgen"), "for `audit attributes`"),
        ] {
            items.push(item(name, false, path.map(|path| path.display().to_string()).ok_or_else(|| missing(purpose))));
        }
    }
    items.push(item(
        "valgrind",
        false,
        version_of("valgrind").ok_or_else(|| "needed for `--memcheck`; on Debian, `apt-get install valgrind`".into()),
    ));
    for (name, target) in [("Vulkan", Target::Spirv), ("CUDA", Target::Nvvm)] {
        let device = Devices::default().description(target);
        items.push(item(
            name,
            false,
            device.map(|device| device.to_string()).map_err(|why| format!("needed to execute {target}: {why}")),
        ));
    }
    let sanitizer = version_of("compute-sanitizer").map(|version| version.lines().last().unwrap_or_default().into());
    items.push(item(
        "initcheck",
        false,
        sanitizer
            .ok_or_else(|| "needed for `--memcheck` on CUDA; `compute-sanitizer` is in NVIDIA's CUDA toolkit".into()),
    ));
    let confinement = plumb_sandbox::can_confine().then(|| "a user's file can write only in a scratch folder".into());
    let missing = "needed to keep a user's file from writing outside a scratch folder; Linux has it since 5.13";
    items.push(item("Landlock", false, confinement.ok_or_else(|| missing.into())));
    items.push(item("JIT", true, Ok(format!("LLVM {}", plumb_execute::llvm_version()))));
    items.push(item(
        "cargo-fuzz",
        false,
        version_of("cargo-fuzz").ok_or_else(|| "needed for `cargo fuzz`; `cargo install cargo-fuzz`".into()),
    ));
    let ready = items.iter().all(|item| item.found || !item.required);
    if common.json {
        output::json(&serde_json::json!({"ready": ready, "items": items}));
    } else {
        for Item { name, found, detail, .. } in &items {
            output::line(format_args!("{:<8} {name:<15} {detail}", if *found { "ok" } else { "missing" }));
        }
    }
    Ok(if ready { 0 } else { Verdict::Error.exit_code() })
}

fn try_out(toolchain: &Toolchain) -> Result<String> {
    let mut tools = Tools::new(toolchain)?;
    let case = TestCase::new(tools.read(SAMPLE.as_bytes(), "sample")?, &"--cse".parse::<Pipeline>()?.0);
    let outcome = check(&mut tools, &case, Options::thorough(&Detours::default()))?;
    let verdict = outcome.verdict();
    ensure!(verdict == Verdict::Agree, "a small program came out as {verdict}: {}", outcome.message());
    Ok(format!(
        "{}; it has {} a small program",
        output::driver(toolchain.why_tools()),
        if outcome.executed() { "lowered and run" } else { "compiled" }
    ))
}

fn version_of(program: &str) -> Option<String> {
    let done = Command::new(program).arg("--version").output().ok().filter(|done| done.status.success())?;
    Some(String::from_utf8_lossy(&done.stdout).trim().into())
}
