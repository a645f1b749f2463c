//! Sorting all of a toolchain's passes into those that a campaign draws and those that it does not.

use crate::draw::variants;
use crate::gpu::{Platform, Target};
use crate::passes::{INTERPRETER, TO_BINARY, UNDRAWN, optimizations};
use crate::routes;
use crate::toolchain::Toolchain;
use plumb_ir::{Module, Op};
use plumb_sandbox::{Limits, run_tool};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

/// Each pass of a toolchain is in just one of these lists.
#[derive(Debug, Serialize)]
pub struct Inventory {
    /// Those that are drawn for a program that suits them.
    pub optimizations: Vec<Drawn>,
    /// Those that only a lowering has.
    pub lowerings: Vec<Drawn>,
    pub undrawn: Vec<Undrawn>,
    /// Those that nothing is known of, such as a plugin's or a newer release's.
    pub unlisted: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Drawn {
    pub name: String,
    /// The names of the options that it may get.
    pub options: BTreeSet<String>,
}

#[derive(Debug, Serialize)]
pub struct Undrawn {
    /// A name for the reason, which stays the same.
    pub kind: &'static str,
    pub reason: &'static str,
    pub passes: Vec<String>,
}

impl Inventory {
    /// Asks the toolchain's `*-opt` binary for its passes and pipelines.
    pub fn of(toolchain: &Toolchain) -> Result<Self, String> {
        let opt = toolchain.opt().ok_or("the toolchain has no `*-opt` binary")?;
        let mut command = Command::new(opt);
        command.args(toolchain.plugin_flags()).arg("--help");
        let done = run_tool(&mut command, b"", Limits::default(), toolchain.writes());
        let names = names_in_help(&done.map_err(|error| format!("cannot run {}: {error}", opt.display()))?.stdout);
        if names.is_empty() {
            return Err(format!("`{} --help` lists no passes", opt.display()));
        }
        Ok(Self::among(names))
    }

    fn among(mut names: BTreeSet<String>) -> Self {
        let schedule = crate::Pass::new(INTERPRETER, "");
        let optimizations = take_drawn(&mut names, optimizations(true).flat_map(variants).chain([schedule]));
        let lowerings = take_drawn(&mut names, routes::all_steps().chain(gpu_steps()));
        let mut undrawn = Vec::new();
        for group in UNDRAWN {
            let passes: Vec<String> = group.passes.split_whitespace().filter_map(|name| names.take(name)).collect();
            if !passes.is_empty() {
                undrawn.push(Undrawn { kind: group.kind, reason: group.reason, passes });
            }
        }
        Self { optimizations, lowerings, undrawn, unlisted: names.into_iter().collect() }
    }
}

/// Takes the names of these passes out of `names`, and gives those that were there.
fn take_drawn(names: &mut BTreeSet<String>, passes: impl Iterator<Item = crate::Pass>) -> Vec<Drawn> {
    let mut options = BTreeMap::<String, BTreeSet<String>>::new();
    for pass in passes {
        let own = pass.options.split_whitespace().filter_map(|option| option.split('=').next());
        options.entry(pass.name.clone()).or_default().extend(own.map(String::from));
    }
    options.retain(|name, _| names.remove(name));
    options.into_iter().map(|(name, options)| Drawn { name, options }).collect()
}

/// The steps of each GPU target, for a program that needs them all.
fn gpu_steps() -> impl Iterator<Item = crate::Pass> {
    let program = Module::default().with_body(vec![Op::new("scf.parallel"), Op::new("nvgpu.mma.sync")]);
    let route = move |target| Platform::numbered(target, 0).default_route(&program);
    let later = ["gpu-async-region", "gpu-to-llvm", TO_BINARY].map(routes::plain);
    [Target::Nvvm, Target::Rocdl, Target::Spirv]
        .into_iter()
        .flat_map(route)
        .chain(later)
        .chain(crate::gpu::optional_steps())
}

/// The passes and the pipelines are the flags that are indented by six spaces. Their options are by eight.
fn names_in_help(help: &str) -> BTreeSet<String> {
    let listing = help.lines().skip_while(|line| line.trim() != "Passes:");
    let flags = listing.take_while(|line| !line.is_empty()).filter_map(|line| line.strip_prefix("      --"));
    flags.filter_map(|flag| flag.split_whitespace().next()).map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_that_no_table_has_is_unlisted() {
        let help = "  --color - Use colors\n    Passes:\n      --cse - Merge\n      --mine - Mine\n        --level=<int> - How far\n      --print-ir - Print\n      --convert-to-llvm - Lower\n";
        let inventory = Inventory::among(names_in_help(help));
        assert_eq!(inventory.optimizations[0].name, "cse");
        assert_eq!(inventory.lowerings[0].name, "convert-to-llvm");
        assert_eq!(inventory.undrawn[0].passes, ["print-ir"]);
        assert_eq!(inventory.unlisted, ["mine"]);
    }

    #[test]
    fn no_pass_has_two_reasons_or_a_reason_and_a_row() {
        let drawn = optimizations(true).map(|row| row.name.to_owned());
        let mut seen: BTreeSet<String> = drawn.chain(routes::all_steps().map(|pass| pass.name)).collect();
        let listed = UNDRAWN.iter().flat_map(|group| group.passes.split_whitespace());
        let twice: Vec<&str> = listed.filter(|&name| !seen.insert(name.into())).collect();
        assert!(twice.is_empty(), "{twice:?}");
    }
}
