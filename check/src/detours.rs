//! Stepping around faults, so that a known one does not hide the next.

use plumb_ir::{Attr, Module, Op};
use plumb_lowering::PATTERN_MARK;
use plumb_oracle::Flag;

/// With the default, a check ends at its first fault.
#[derive(Clone, Debug, Default)]
pub struct Detours {
    /// After a fault in an optimization, go on from the IR before that pass.
    pub skip_faulty_passes: bool,
    /// A rewrite pattern that is kept from matching.
    pub disabled: Option<String>,
    pub forgiven: Vec<Forgiven>,
}

/// A flag whose broken promise no longer gives poison, since that fault is recorded.
#[derive(Clone, Debug)]
pub struct Forgiven {
    /// That of the finding.
    pub id: String,
    pub owner: FlagOwner,
    pub flag: Flag,
}

/// The ops that a flag is forgiven on.
#[derive(Clone, Debug, PartialEq)]
pub enum FlagOwner {
    /// Those that this pattern makes.
    Pattern(String),
    /// All of this name.
    Op(String),
}

impl Forgiven {
    /// The id, the pattern or the op, and the flag, as files have them.
    pub fn to_words(&self) -> [String; 3] {
        let (FlagOwner::Pattern(owner) | FlagOwner::Op(owner)) = &self.owner;
        [self.id.clone(), owner.clone(), self.flag.to_string()]
    }

    pub fn from_words(id: &str, owner: &str, flag: &str) -> Option<Self> {
        // No C++ class has a dot in its name.
        let owner = if owner.contains('.') { FlagOwner::Op(owner.into()) } else { FlagOwner::Pattern(owner.into()) };
        Some(Self { id: id.into(), owner, flag: Flag::ALL.into_iter().find(|own| own.to_string() == flag)? })
    }
}

impl Detours {
    /// The detours of a campaign that has recorded nothing yet.
    pub fn skipping_faulty_passes() -> Self {
        Self { skip_faulty_passes: true, ..Self::default() }
    }

    /// Says whether that is new.
    pub fn forgive(&mut self, new: Forgiven) -> bool {
        let is_new = self.forgiven.iter().all(|known| known.owner != new.owner || known.flag != new.flag);
        if is_new {
            self.forgiven.push(new);
        }
        is_new
    }

    /// The same flags forgiven, less those of one fault, and no pass skipped.
    pub fn to_reach(&self, id: &str) -> Self {
        let others = self.forgiven.iter().filter(|forgiven| forgiven.id != id);
        Self { forgiven: others.cloned().collect(), ..Self::default() }
    }

    /// Those whose ops the compiler has to mark.
    pub(crate) fn patterns(&self) -> Vec<String> {
        let pattern = |forgiven: &Forgiven| match &forgiven.owner {
            FlagOwner::Pattern(pattern) => Some(pattern.clone()),
            FlagOwner::Op(_) => None,
        };
        self.forgiven.iter().filter_map(pattern).collect()
    }

    /// The module without the flags that are forgiven in it, which LLVM would otherwise make use of.
    pub(crate) fn mended(&self, mut module: Module, is_marked: bool) -> Module {
        module.walk_mut(&mut |op: &mut Op| {
            for flag in Flag::ALL {
                if self.excuse(op, flag, is_marked).is_some() {
                    plumb_oracle::remove_flag(op, flag);
                }
            }
        });
        module
    }

    /// The id of the fault for whose sake this flag is forgiven on this op.
    ///
    /// Where ops are not marked with the pattern that made them, it is forgiven on every op of the `llvm` dialect.
    pub(crate) fn excuse(&self, op: &Op, flag: Flag, is_marked: bool) -> Option<&str> {
        let owns = |owner: &FlagOwner| match owner {
            FlagOwner::Op(name) => *op.name == **name,
            FlagOwner::Pattern(name) if is_marked => {
                op.attributes.get(PATTERN_MARK).and_then(Attr::as_str) == Some(name)
            }
            FlagOwner::Pattern(_) => op.dialect() == "llvm",
        };
        self.forgiven
            .iter()
            .find(|forgiven| forgiven.flag == flag && owns(&forgiven.owner))
            .map(|forgiven| &*forgiven.id)
    }
}
