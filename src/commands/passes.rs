//! `mlir-plumb doctor --passes`: which of a toolchain's passes are drawn, and why the others are not.

use crate::{Common, output};
use anyhow::{Result, anyhow};
use plumb_lowering::{Drawn, Inventory, Undrawn};

pub fn main(common: &Common) -> Result<u8> {
    let inventory = Inventory::of(&common.toolchain()?).map_err(|why| anyhow!("cannot list the passes: {why}"))?;
    if common.json {
        output::json(&inventory);
        return Ok(0);
    }
    show_drawn("drawn as optimizations", &inventory.optimizations);
    show_drawn("drawn as steps of a lowering", &inventory.lowerings);
    for Undrawn { kind, reason, passes } in &inventory.undrawn {
        output::line(format_args!("not drawn, {kind}: {}. {reason}", passes.len()));
        passes.iter().for_each(|name| output::line(format_args!("  {name}")));
    }
    output::line(format_args!("in no list: {}", inventory.unlisted.len()));
    inventory.unlisted.iter().for_each(|name| output::line(format_args!("  {name}")));
    Ok(0)
}

fn show_drawn(heading: &str, passes: &[Drawn]) {
    output::line(format_args!("{heading}: {}", passes.len()));
    for Drawn { name, options } in passes {
        let options: Vec<&str> = options.iter().map(String::as_str).collect();
        if options.is_empty() {
            output::line(format_args!("  {name}"));
        } else {
            output::line(format_args!("  {name} {{{}}}", options.join(" ")));
        }
    }
}
