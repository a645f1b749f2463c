//! `mlir-plumb doctor --ops`: which of a toolchain's ops are interpreted, and which are generated.

use crate::{Common, output};
use anyhow::{Result, ensure};
use plumb_generator::{Focus, TestCase, config_for};
use plumb_lowering::Target;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// The rarest op is in about one of a thousand programs for the CPU.
const SAMPLED_CASES: u64 = 8_000;

#[derive(Default, Serialize)]
struct Dialect {
    /// These are interpreted too.
    generated: Vec<String>,
    interpreted: Vec<String>,
    neither: Vec<String>,
}

/// The C API does not list ops. The headers that TableGen has written name each one.
fn declared(folder: &Path, names: &mut BTreeSet<String>) {
    for path in folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
        if !path.to_string_lossy().ends_with(".h.inc") {
            declared(&path, names);
            continue;
        }
        let text = std::fs::read_to_string(&path).unwrap_or_default();
        let bodies = text.split("static constexpr ::llvm::StringLiteral getOperationName() {").skip(1);
        names.extend(bodies.filter_map(|body| body.split('"').nth(1)).map(String::from));
    }
}

pub fn main(common: &Common) -> Result<u8> {
    let (toolchain, mut names) = (common.toolchain()?, BTreeSet::new());
    toolchain.includes().iter().for_each(|folder| declared(&folder.join("mlir/Dialect"), &mut names));
    ensure!(
        !names.is_empty(),
        "the toolchain has no headers that list its ops\n  help: on Debian they are in libmlir-22-dev"
    );
    let compiler = &mut *toolchain.compiler(None)?;
    let mut generated = BTreeSet::new();
    for target in [Target::Cpu, Target::Nvvm, Target::Rocdl, Target::Spirv] {
        let Ok(config) = config_for(&toolchain, compiler, &Focus::on(target)) else { continue };
        for number in 0..if target == Target::Cpu { SAMPLED_CASES } else { SAMPLED_CASES / 20 } {
            TestCase::numbered(0, number, &config).program.walk(&mut |op| _ = generated.insert(op.name.clone()));
        }
    }
    let (interpreted, mut dialects) =
        (BTreeSet::from_iter(plumb_oracle::modelled_ops()), BTreeMap::<&str, Dialect>::new());
    for name in &names {
        let (dialect, op) = name.split_once('.').unwrap_or_default();
        let own = dialects.entry(dialect).or_default();
        match (generated.contains(&**name), interpreted.contains(&**name)) {
            (true, _) => own.generated.push(op.into()),
            (_, true) => own.interpreted.push(op.into()),
            _ => own.neither.push(op.into()),
        }
    }
    if common.json {
        output::json(&dialects);
        return Ok(0);
    }
    let (others, known): (Vec<_>, Vec<_>) =
        dialects.iter().partition(|(_, own)| own.generated.is_empty() && own.interpreted.is_empty());
    for (dialect, Dialect { generated, interpreted, neither }) in known {
        let (written, run) = (generated.len(), generated.len() + interpreted.len());
        output::line(format_args!("{dialect}: {} ops, {run} interpreted, {written} generated", run + neither.len()));
        for (what, ops) in [("generated", generated), ("only interpreted", interpreted), ("neither", neither)] {
            ops.first().inspect(|_| output::line(format_args!("  {what}: {}", ops.join(" "))));
        }
    }
    output::line(format_args!("not modelled: {}", others.iter().map(|other| *other.0).collect::<Vec<_>>().join(" ")));
    Ok(0)
}
