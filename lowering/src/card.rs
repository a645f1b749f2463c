//! Which PTX an NVIDIA GPU and its driver take.

use plumb_ir::{Attr, Module};
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};

/// Every supported LLVM knows this chip and this version, and later cards take their PTX.
const NEWEST_KNOWN: Card = Card { capability: 90, ptx_version: 80 };

/// Each number is ten times its major version, plus its minor one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Card {
    pub capability: u32,
    /// The newest that the driver reads.
    pub ptx_version: u32,
}

fn directive<'p>(ptx: &'p str, name: &str) -> Option<&'p str> {
    ptx.lines().find_map(|line| line.strip_prefix(name))?.split([' ', ',']).find(|word| !word.is_empty())
}

impl Card {
    /// The least that some PTX needs.
    pub fn needed_by(ptx: &str) -> Option<Self> {
        let capability = directive(ptx, ".target")?.trim_matches(|c: char| !c.is_ascii_digit()).parse().ok()?;
        Some(Self { capability, ptx_version: directive(ptx, ".version")?.replace('.', "").parse().ok()? })
    }

    /// Why it cannot run this PTX, if it cannot.
    pub fn objection_to(self, ptx: &str) -> Option<String> {
        let needed = Self::needed_by(ptx)?;
        // PTX for a chip such as `sm_90a` runs on no other.
        let is_for_one_chip = directive(ptx, ".target")?.ends_with('a');
        let suits = needed.capability == self.capability || (needed.capability < self.capability && !is_for_one_chip);
        (!suits || needed.ptx_version > self.ptx_version)
            .then(|| format!("the kernel is for {needed}, and the GPU and its driver take {self}"))
    }

    /// What to compile for, in place of what the passes have asked for.
    pub fn in_place_of(self, asked: Self) -> Self {
        Self {
            capability: self.capability.min(asked.capability.max(NEWEST_KNOWN.capability)),
            ptx_version: self.ptx_version.min(asked.ptx_version.max(NEWEST_KNOWN.ptx_version)),
        }
    }

    /// The lowered module with this as the target of each GPU module.
    pub fn as_target_of(self, lowered: &Module) -> Module {
        let Self { capability, ptx_version } = self;
        let target =
            Attr::opaque(&format!(r#"#nvvm.target<chip = "sm_{capability}", features = "+ptx{ptx_version}">"#));
        let mut targeted = lowered.clone();
        for module in targeted.body_mut().iter_mut().filter(|op| &*op.name == "gpu.module") {
            let is_inherent = module.properties.entries().iter().any(|entry| &*entry.0 == "targets");
            let attributes = if is_inherent { &mut module.properties } else { &mut module.attributes };
            attributes.set("targets", Attr::Array([target.clone()].into()));
        }
        targeted
    }
}

impl Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "sm_{} with PTX {}.{}", self.capability, self.ptx_version / 10, self.ptx_version % 10)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_card_takes_older_ptx_unless_that_is_for_one_chip() {
        let card = Card { capability: 100, ptx_version: 87 };
        let takes =
            |version, target| card.objection_to(&format!("//\n.version {version}\n.target {target}\n")).is_none();
        assert!(takes("8.0", "sm_80") && takes("8.7", "sm_100a") && takes("7.8", "sm_90, debug"));
        assert!(!takes("8.8", "sm_80") && !takes("8.0", "sm_90a") && !takes("8.7", "sm_120"));
    }
}
