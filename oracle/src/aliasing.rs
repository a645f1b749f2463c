//! LLVM's promises about aliasing: `noalias` and `readonly` on an argument, and the alias scopes of an access.
//!
//! A pointer that is passed as such an argument gets a provenance of its own, which is *derived* from the one that it
//! had. Every pointer that is based on the argument then has it too, even after a trip through memory.

use crate::Undefined;
use crate::machine::Machine;
use crate::memory::{AllocationId, Pointer};
use crate::stop::{Result, undefined};
use plumb_ir::{Attr, Name, Op};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::rc::Rc;

/// The ids from here on are derived. A run has too few steps to make this many allocations.
const FIRST_DERIVED: u32 = 1 << 28;

#[derive(Clone, Default)]
pub(crate) struct Aliasing {
    /// For each derived provenance, the one that it is derived from.
    parents: Vec<AllocationId>,
    pub promises: Promises,
    /// Indexed by the depth of the call.
    frames: Vec<Frame>,
}

/// The promises that each access is checked against at this point of the run.
#[derive(Clone, Default)]
pub(crate) struct Promises {
    arguments: Vec<Argument>,
    /// The scopes of the op that is running and of the calls around it, each with its call depth.
    scopes: Vec<(usize, Rc<Scopes>)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ArgumentPromise {
    /// Memory that is written during the call is not reached both through this pointer and through another.
    NoAlias,
    /// Nothing is written through this pointer.
    ReadOnly,
}

#[derive(Clone)]
struct Argument {
    promise: ArgumentPromise,
    provenance: AllocationId,
    /// By the address of each byte of its allocation that the call has touched.
    uses: FxHashMap<u64, Uses>,
}

#[derive(Clone, Copy, Default)]
struct Uses {
    through_argument: bool,
    through_another: bool,
    is_written: bool,
}

/// The scopes that an op is in, and those whose accesses it promises not to meet. Each is the text of its attribute.
#[derive(PartialEq)]
struct Scopes {
    own: Vec<Name>,
    avoided: Vec<Name>,
}

/// The accesses with scopes that one call has made.
#[derive(Clone, Default)]
struct Frame {
    /// Counts the declarations of scopes.
    time: u64,
    declared: FxHashMap<Name, u64>,
    accesses: FxHashMap<u64, Vec<ScopedAccess>>,
}

#[derive(Clone)]
struct ScopedAccess {
    scopes: Rc<Scopes>,
    writes: bool,
    time: u64,
}

impl Aliasing {
    /// A provenance, and then each that it is derived from.
    fn lineage(&self, id: AllocationId) -> impl Iterator<Item = AllocationId> {
        let parent = |id: &AllocationId| Some(self.parents[id.0.checked_sub(FIRST_DERIVED)? as usize]);
        std::iter::successors(Some(id), parent)
    }

    /// The allocation that a provenance reaches.
    #[inline]
    pub fn origin(&self, id: AllocationId) -> AllocationId {
        if id.0 < FIRST_DERIVED { id } else { self.lineage(id).last().unwrap_or(id) }
    }

    /// Gives the pointer that a function is to use for an argument with this promise.
    pub fn promise(&mut self, pointer: Pointer, promise: ArgumentPromise) -> Pointer {
        let Some(parent) = pointer.provenance else { return pointer };
        let provenance = AllocationId(FIRST_DERIVED + self.parents.len() as u32);
        self.parents.push(parent);
        self.promises.arguments.push(Argument { promise, provenance, uses: FxHashMap::default() });
        Pointer { provenance: Some(provenance), ..pointer }
    }

    pub fn promised_arguments(&self) -> usize {
        self.promises.arguments.len()
    }

    /// Ends the promises of all but the first `count` arguments.
    pub fn keep_arguments(&mut self, count: usize) {
        self.promises.arguments.truncate(count);
    }

    /// Whether a pointer is based on an argument whose promise still holds.
    pub fn is_promised(&self, pointer: Pointer) -> bool {
        let mut lineage = pointer.provenance.into_iter().flat_map(|id| self.lineage(id));
        lineage.any(|id| self.promises.arguments.iter().any(|argument| argument.provenance == id))
    }

    /// A scope holds anew from each of its declarations on.
    pub fn declare(&mut self, depth: usize, scope: Name) {
        let frame = frame(&mut self.frames, depth);
        frame.time += 1;
        frame.declared.insert(scope, frame.time);
    }

    /// Forgets the calls that are deeper than this.
    pub fn return_to(&mut self, depth: usize) {
        self.frames.truncate(depth + 1);
    }

    #[inline]
    pub fn has_promises(&self) -> bool {
        !self.promises.arguments.is_empty() || !self.promises.scopes.is_empty()
    }

    pub fn record(&mut self, provenance: AllocationId, bytes: Range<u64>, writes: bool) -> Result<()> {
        let lineage: Vec<AllocationId> = self.lineage(provenance).collect();
        for position in 0..self.promises.arguments.len() {
            let own = self.promises.arguments[position].provenance;
            if lineage.last() == Some(&self.origin(own)) {
                self.promises.arguments[position].record(lineage.contains(&own), bytes.clone(), writes)?;
            }
        }
        for (depth, scopes) in &self.promises.scopes {
            frame(&mut self.frames, *depth).record(scopes, bytes.clone(), writes)?;
        }
        Ok(())
    }
}

fn frame(frames: &mut Vec<Frame>, depth: usize) -> &mut Frame {
    if frames.len() <= depth {
        frames.resize(depth + 1, Frame::default());
    }
    &mut frames[depth]
}

impl Argument {
    fn record(&mut self, is_through_it: bool, bytes: Range<u64>, writes: bool) -> Result<()> {
        if self.promise == ArgumentPromise::ReadOnly {
            return if is_through_it && writes { undefined(Undefined::WriteThroughReadOnly) } else { Ok(()) };
        }
        for address in bytes {
            let uses = self.uses.entry(address).or_default();
            uses.through_argument |= is_through_it;
            uses.through_another |= !is_through_it;
            uses.is_written |= writes;
            if uses.through_argument && uses.through_another && uses.is_written {
                return undefined(Undefined::AliasedArgument);
            }
        }
        Ok(())
    }
}

impl Frame {
    fn record(&mut self, scopes: &Rc<Scopes>, bytes: Range<u64>, writes: bool) -> Result<()> {
        for address in bytes {
            let accesses = self.accesses.entry(address).or_default();
            for earlier in accesses.iter().filter(|earlier| earlier.writes || writes) {
                let still_holds = |scope: &Name| self.declared.get(scope).is_none_or(|&time| time <= earlier.time);
                if scopes.avoids(&earlier.scopes, still_holds) || earlier.scopes.avoids(scopes, still_holds) {
                    return undefined(Undefined::AliasedScopes);
                }
            }
            accesses.retain(|earlier| earlier.writes != writes || earlier.scopes != *scopes);
            accesses.push(ScopedAccess { scopes: scopes.clone(), writes, time: self.time });
        }
        Ok(())
    }
}

impl Scopes {
    /// Whether there is a domain in which it avoids every scope that `other` is in.
    fn avoids(&self, other: &Self, still_holds: impl Fn(&Name) -> bool) -> bool {
        other.own.iter().any(|first| {
            let mut in_domain = other.own.iter().filter(|scope| domain(scope) == domain(first));
            in_domain.all(|scope| self.avoided.contains(scope) && still_holds(scope))
        })
    }
}

/// As much of a scope's domain as tells it from others: its alias, or its text up to the end of its id.
fn domain(scope: &str) -> Option<&str> {
    scope.split_once("domain = ")?.1.split([',', '>']).next()
}

pub(crate) fn has_scopes(op: &Op) -> bool {
    op.attr("alias_scopes").is_some() || op.attr("noalias_scopes").is_some()
}

impl Machine<'_> {
    /// Runs an op, and holds all of its accesses to its `alias_scopes` and `noalias_scopes`.
    pub fn within_scopes(&mut self, op: &Op, run: impl FnOnce(&mut Self, &Op) -> Result<()>) -> Result<()> {
        if !has_scopes(op) {
            return run(self, op);
        }
        let list = |name| {
            let scopes = op.attr(name).and_then(Attr::as_array).unwrap_or_default();
            scopes.iter().map(|scope| scope.to_string().into()).collect()
        };
        let scopes = Scopes { own: list("alias_scopes"), avoided: list("noalias_scopes") };
        self.state.memory.aliasing.promises.scopes.push((self.state.frames.len(), Rc::new(scopes)));
        let result = run(self, op);
        self.state.memory.aliasing.promises.scopes.pop();
        result
    }
}
