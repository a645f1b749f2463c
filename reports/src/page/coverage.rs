//! What has been reached of the compiler, and the largest parts that have not.

use super::{grouped, share};
use crate::Merged;
use maud::{Markup, html};
use plumb_coverage::Part;

/// The page lists so many files and functions, and all libraries.
pub(crate) const LARGEST: usize = 100;

pub(super) fn section(merged: &Merged) -> Markup {
    let totals = merged.reached.totals();
    html! {
        section #coverage {
            h2 { "Coverage" }
            p {
                (grouped(totals.blocks)) " of the compiler's " (grouped(totals.blocks_in_all)) " basic blocks have run. "
                (grouped(totals.patterns_tried)) " patterns were tried and " (grouped(totals.patterns_applied))
                " applied, and " (grouped(totals.folders_applied)) " ops were folded."
            }
            @match &merged.map {
                Some(Ok(map)) => {
                    p { "The tables count the code that transforms IR. Each begins with the parts that have most blocks left." }
                    (table("Libraries", &map.libraries))
                    (table("Files", &map.files[..map.files.len().min(LARGEST)]))
                    (table("Functions", &map.functions))
                }
                Some(Err(why)) => { p.warning { "There is no map: " (why) } }
                None => { p { code { "mlir-plumb coverage" } " on the folder lists them by library, file and function." } }
            }
        }
    }
}

fn table(name: &str, parts: &[Part]) -> Markup {
    html! {
        h3 { (name) }
        div.scrolling tabindex="0" {
            table {
                tr { th { "Name" } th { "Not reached" } th { "Reached" } }
                @for part in parts {
                    tr {
                        td { code { (part.name) } }
                        td { (grouped(part.blocks_in_all - part.blocks)) }
                        td { (share(part.blocks, part.blocks_in_all)) }
                    }
                }
            }
        }
    }
}
