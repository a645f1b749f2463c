//! Stepping around faults, so that a known one does not hide the next.

use crate::Fault;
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
    forgiven: Vec<Forgiven>,
}

#[derive(Clone, Debug)]
struct Forgiven {
    id: String,
    pattern: String,
    flag: String,
}

impl Forgiven {
    /// No C++ class has a dot in its name.
    fn is_of_an_op(&self) -> bool {
        self.pattern.contains('.')
    }
}

impl Detours {
    /// The detours of a campaign that has recorded nothing yet.
    pub fn skipping_faulty_passes() -> Self {
        Self { skip_faulty_passes: true, ..Self::default() }
    }

    /// On the ops that `pattern` makes, or else those that it is the name of, a broken promise of `flag` no longer gives poison.
    pub fn forgive(&mut self, id: &str, pattern: &str, flag: &str) {
        self.forgiven.push(Forgiven { id: id.into(), pattern: pattern.into(), flag: flag.into() });
    }

    /// Forgives the false flag of a fault, if it has one. Says whether that is new.
    pub fn learn(&mut self, fault: &Fault) -> bool {
        let excuse = fault
            .promiser
            .as_ref()
            .or(fault.pattern.as_ref())
            .zip(fault.false_flag)
            .map(|(pattern, flag)| (pattern, flag.to_string()));
        let new = excuse.filter(|(pattern, flag)| self.forgiven().all(|known| known[1..] != [pattern, flag]));
        new.map(|(pattern, flag)| self.forgive(&fault.id, pattern, &flag)).is_some()
    }

    /// The id, the pattern and the flag of each.
    pub fn forgiven(&self) -> impl Iterator<Item = [&str; 3]> {
        self.forgiven.iter().map(|forgiven| [&*forgiven.id, &forgiven.pattern, &forgiven.flag])
    }

    /// The same flags forgiven, less those of one fault, and no pass skipped.
    pub fn to_reach(&self, id: &str) -> Self {
        let others = self.forgiven.iter().filter(|forgiven| forgiven.id != id);
        Self { forgiven: others.cloned().collect(), ..Self::default() }
    }

    pub(crate) fn patterns(&self) -> Vec<String> {
        self.forgiven
            .iter()
            .filter(|forgiven| !forgiven.is_of_an_op())
            .map(|forgiven| forgiven.pattern.clone())
            .collect()
    }

    /// The module without the flags that are forgiven in it, which LLVM would otherwise make use of.
    pub(crate) fn mended(&self, mut module: Module, is_marked: bool) -> Module {
        let mend = &mut |op: &mut Op| {
            for flag in Flag::ALL {
                if self.excuse(op, flag, is_marked).is_some() {
                    plumb_oracle::remove_flag(op, flag);
                }
            }
        };
        module.walk_mut(mend);
        module
    }

    /// The id of the fault for whose sake this flag is forgiven on this op.
    ///
    /// Where ops are not marked with the pattern that made them, it is forgiven on every op of the `llvm` dialect.
    pub(crate) fn excuse(&self, op: &Op, flag: Flag, is_marked: bool) -> Option<&str> {
        let (pattern, flag) = (op.attributes.get(PATTERN_MARK).and_then(Attr::as_str), flag.to_string());
        let made_it = |forgiven: &Forgiven| match forgiven.is_of_an_op() {
            true => *op.name == *forgiven.pattern,
            false if is_marked => pattern == Some(&forgiven.pattern),
            false => op.dialect() == "llvm",
        };
        self.forgiven.iter().find(|forgiven| made_it(forgiven) && forgiven.flag == flag).map(|forgiven| &*forgiven.id)
    }
}
