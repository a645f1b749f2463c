//! Keeping a worker or a tool from writing outside the scratch folder, with Landlock where the kernel has it.

use crate::janitor::scratch_folder;
use landlock::{ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr};
use std::io;
use std::path::Path;

/// The first version that also guards truncation. An older kernel enforces as much of it as it knows.
const LANDLOCK: ABI = ABI::V3;

/// Where a worker or a tool may write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Writes {
    /// For our own programs. A compiler that is built for coverage writes its counters somewhere.
    #[default]
    Anywhere,
    /// For programs from a user's file, which may be a stranger's.
    ScratchOnly,
}

/// Whether this kernel has Landlock.
pub fn can_confine() -> bool {
    let ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    ruleset.handle_access(AccessFs::from_write(ABI::V1)).and_then(Ruleset::create).is_ok()
}

/// The rules for one child. The parent makes them before the fork, and the child enters them after it.
pub(crate) struct Confinement {
    /// What the child is to have as its `TMPDIR`.
    pub scratch: Option<&'static Path>,
    ruleset: Option<RulesetCreated>,
}

impl Confinement {
    /// Without a scratch folder, a confined child can write nothing.
    pub fn new(writes: Writes) -> io::Result<Self> {
        let scratch = scratch_folder().ok();
        let writable = scratch.into_iter().chain([Path::new("/dev/null")]);
        let rights = AccessFs::from_write(LANDLOCK);
        let create = || {
            Ruleset::default()
                .handle_access(rights)?
                .create()?
                .add_rules(landlock::path_beneath_rules(writable, rights))
        };
        let ruleset = match writes {
            Writes::Anywhere => None,
            Writes::ScratchOnly => Some(create().map_err(io::Error::other)?),
        };
        Ok(Self { scratch, ruleset })
    }

    /// Restricts the calling process, and all that it starts.
    pub fn enter(&mut self) -> io::Result<()> {
        if let Some(ruleset) = self.ruleset.take() {
            ruleset.restrict_self().map_err(io::Error::other)?;
        }
        Ok(())
    }
}
