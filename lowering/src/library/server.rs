//! The worker's side of the `library` driver.

use super::capi::{Action, Context, Module, PassManager};
use crate::actions::{Nesting, name_of_pattern, without_namespaces};
use crate::failure::{Attempt, required_anchor};
use crate::ir::Form;
use crate::passes::Property;
use crate::patterns::PatternCounts;
use crate::pipeline::Pass;
use plumb_coverage::Probe;
use plumb_sandbox::memcheck::{unwatched, watched};
use plumb_sandbox::{counted, print_at_hangs, print_line};
use serde::{Deserialize, Serialize};
use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::path::Path;

/// Which canonicalization patterns exist depends on which dialects are loaded. Loading these up front keeps a case
/// from depending on the cases before it.
const DIALECTS: [&str; 16] = [
    "affine",
    "arith",
    "bufferization",
    "cf",
    "complex",
    "func",
    "index",
    "linalg",
    "llvm",
    "math",
    "memref",
    "scf",
    "tensor",
    "transform",
    "ub",
    "vector",
];

/// The worker prints these lines before each pass and, while tracing, around each attempt, so that a crash can be placed.
const PASS: &str = "plumb-pass";
const BEGIN: &str = "plumb-attempt\t";
const END: &str = "plumb-attempt-done";
/// This one follows a series of passes, any of which may have left what the verifier dies of.
const AFTER_PASSES: &str = "plumb-passes-done";
/// And this one, with the verifier's complaint, if the IR does not verify at the moment of a snapshot.
const BROKEN: &str = "plumb-broken\t";

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    Ready,
    Load {
        #[serde(with = "bytes")]
        source: Vec<u8>,
        name: String,
        marked: Vec<String>,
        disabled: Option<String>,
    },
    Validate(Pass),
    /// With the form to print the result in, if it is wanted.
    Apply(Vec<Pass>, Option<Form>),
    /// The same, counting the patterns.
    Count(Vec<Pass>, Form),
    /// One pass that has been validated, and no verifier.
    Run(Pass),
    /// With whether conversions are actions.
    Trace(Pass, bool),
    Snapshot(Pass, usize, Form),
    Print(Form),
    Translate,
    LoadDialect(String),
}

/// Sends a `Vec<u8>` in one piece, not byte by byte.
mod bytes {
    pub fn serialize<S: serde::Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(bytes)
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        <&[u8] as serde::Deserialize>::deserialize(deserializer).map(<[u8]>::to_vec)
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Reply {
    pub text: String,
    pub attempts: Vec<Attempt>,
    pub patterns: PatternCounts,
    pub abilities: Abilities,
    /// The id of the fork that serves.
    pub process: u32,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Abilities {
    pub has_hooks: bool,
    /// Whether a module that cannot be translated gets a diagnostic. Otherwise that is a crash, and no fault.
    pub refuses_gracefully: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Refusal {
    Refused(String),
    BadPass(String),
    Invalid(String),
}

struct Server {
    context: &'static Context,
    module: Option<Module>,
    /// Those that are ready to run.
    managers: RefCell<HashMap<Pass, PassManager>>,
    marked: Vec<String>,
    disabled: Option<String>,
}

/// A pass builds its patterns when it first runs, so `passes` are run once on an empty module.
pub(super) fn start(
    library: &Path,
    passes: &BTreeSet<Pass>,
    probe: Option<&Probe>,
) -> impl FnMut(Request) -> Result<Reply, Refusal> + use<> {
    print_at_hangs();
    let context = Context::open(library, &DIALECTS);
    let mut server = context.map(|context| Server {
        context,
        module: None,
        managers: RefCell::default(),
        marked: Vec::new(),
        disabled: None,
    });
    if let Ok(server) = &mut server {
        if let Some(log) = probe.and_then(Probe::attach) {
            server.context.log_rewrites(log);
        }
        server.module = server.context.parse(Vec::new(), "");
        // The order decides which dialects are loaded when, so it must be the same in every run.
        passes.iter().for_each(|pass| drop(server.run(pass)));
    }
    move |request| watched(|| server.as_mut().map_err(|error| Refusal::Refused(error.clone()))?.serve(request))
}

/// valgrind translates code as it first runs, and a fork inherits that work, so one module goes all the way first.
pub(super) fn start_warm(library: &Path) -> impl FnMut(Request) -> Result<Reply, Refusal> + use<> {
    let source = b"func.func @f(%x: index) { %0 = memref.alloc(%x) : memref<?xi8> scf.for %i = %x to %x step %x { vector.print %i : index } return }";
    let passes = ["canonicalize", "convert-scf-to-cf", "convert-to-llvm", "reconcile-unrealized-casts"]
        .map(|name| Pass::new(name, ""));
    let mut serve = start(library, &BTreeSet::new(), None);
    let load = Request::Load { source: source.into(), name: String::new(), marked: Vec::new(), disabled: None };
    unwatched(|| {
        [load, Request::Apply(passes.into(), None), Request::Translate]
            .into_iter()
            .for_each(|request| drop(serve(request)))
    });
    move |request| counted(|| serve(request))
}

impl Server {
    fn serve(&mut self, request: Request) -> Result<Reply, Refusal> {
        let mut reply = Reply::default();
        self.context.take_diagnostics();
        match request {
            Request::Ready => {
                reply.abilities =
                    Abilities { has_hooks: self.context.has_hooks(), refuses_gracefully: self.context.has_llvm() };
                reply.process = std::process::id();
            }
            Request::Load { source, name, marked, disabled } => {
                (self.module, self.marked, self.disabled) = (None, marked, disabled);
                self.module = Some(self.context.parse(source, &name).ok_or_else(|| self.refused())?);
            }
            Request::Validate(pass) => self.prepare(&pass)?,
            Request::Apply(passes, form) => {
                passes.iter().try_for_each(|pass| self.prepare(pass))?;
                let run = || passes.iter().try_for_each(|pass| self.run(pass));
                let stamp = |action: &Action| {
                    self.stamp(action);
                    if self.disabled.is_none() || action.pattern().map(without_namespaces) != self.disabled {
                        action.perform();
                    }
                };
                if self.marked.is_empty() && self.disabled.is_none() {
                    run()
                } else {
                    self.context.with_hook(&stamp, run)
                }?;
                if passes.len() > 1 {
                    print_line(AFTER_PASSES);
                }
                self.verify()?;
                reply.text = form.map(|form| self.print(form)).transpose()?.unwrap_or_default();
            }
            Request::Count(passes, form) => {
                reply.patterns = self.count_patterns(&passes)?;
                self.verify()?;
                reply.text = self.print(form)?;
            }
            Request::Run(pass) => self.run(&pass)?,
            Request::LoadDialect(name) if self.context.load_dialect(&name) => {}
            Request::LoadDialect(name) => return Err(Refusal::Refused(format!("there is no dialect `{name}`"))),
            Request::Trace(pass, conversions) => {
                reply.attempts = self.prepare(&pass).and_then(|()| self.trace(&pass, conversions))?
            }
            Request::Snapshot(pass, moment, form) => {
                reply.text = self.prepare(&pass).and_then(|()| self.snapshot(&pass, moment, form))?.unwrap_or_default()
            }
            Request::Print(form) => reply.text = self.print(form)?,
            Request::Translate => reply.text = self.module()?.translate().ok_or_else(|| self.refused())?,
        }
        Ok(reply)
    }

    fn refused(&self) -> Refusal {
        Refusal::Refused(self.context.take_diagnostics())
    }

    fn module(&self) -> Result<&Module, Refusal> {
        self.module.as_ref().ok_or_else(|| Refusal::Refused("no module is loaded".into()))
    }

    fn verify(&self) -> Result<(), Refusal> {
        if self.module()?.verify() { Ok(()) } else { Err(Refusal::Invalid(self.context.take_diagnostics())) }
    }

    fn print(&self, form: Form) -> Result<String, Refusal> {
        Ok(self.module()?.print(form, !self.marked.is_empty()))
    }

    fn prepare(&self, pass: &Pass) -> Result<(), Refusal> {
        if !self.managers.borrow().contains_key(pass) {
            // We verify the IR after a pass ourselves. Within a pipeline that the pass runs, only its manager can.
            let manager_of = |pipeline: &str| self.context.pass_manager(pipeline, pass.pipeline_option().is_some());
            // `mlir-opt` nests a flag's pass under the op that it runs on. The C API only says which op that is.
            let nested = |error: String| match required_anchor(&error).filter(|_| pass.anchors.is_empty()) {
                Some(anchor) => manager_of(&format!("{anchor}({})", pass.textual())),
                None => Err(error),
            };
            let manager = manager_of(&pass.textual()).or_else(nested).map_err(Refusal::BadPass)?;
            self.managers.borrow_mut().insert(pass.clone(), manager);
        }
        Ok(())
    }

    fn run(&self, pass: &Pass) -> Result<(), Refusal> {
        self.prepare(pass)?;
        print_line(PASS);
        let has_succeeded = self.managers.borrow()[pass].run(self.module()?);
        // Any other pass runs once, as it does in `mlir-opt`: it may remember ops of its last module.
        if !pass.has(Property::Reusable) {
            self.managers.borrow_mut().remove(pass);
        }
        if has_succeeded {
            return Ok(());
        }
        let refusal = self.refused();
        if pass.pipeline_option().is_some() {
            self.verify()?;
        }
        Err(refusal)
    }

    fn stamp(&self, action: &Action) {
        let Some(pattern) = action.pattern() else { return };
        // Shortening every name would cost more than most attempts do.
        let may_be = |marked: &&String| pattern.contains(marked.split('<').next().unwrap_or_default());
        if let Some(marked) = self.marked.iter().filter(may_be).find(|marked| **marked == without_namespaces(pattern)) {
            self.context.stamp(action, marked);
        }
    }

    fn count_patterns(&self, passes: &[Pass]) -> Result<PatternCounts, Refusal> {
        let module = self.module()?;
        let counts = RefCell::new(PatternCounts::new());
        let hook = |action: &Action| {
            let Some(pattern) = action.pattern() else { return action.perform() };
            let name = name_of_pattern(pattern, action.op_name());
            let before = module.fingerprint();
            self.stamp(action);
            action.perform();
            let mut counts = counts.borrow_mut();
            let count = counts.entry(name).or_default();
            count.tried += 1;
            count.applied += u64::from(module.fingerprint() != before);
        };
        self.context.with_hook(&hook, || passes.iter().try_for_each(|pass| self.run(pass)))?;
        Ok(counts.into_inner())
    }

    fn trace(&self, pass: &Pass, announces_conversions: bool) -> Result<Vec<Attempt>, Refusal> {
        let (attempts, nesting) = (RefCell::new(Vec::new()), RefCell::new(Nesting::new(announces_conversions)));
        let hook = |action: &Action| {
            let self_contained = nesting.borrow_mut().enter(action.tag());
            if let Some(pattern) = action.pattern() {
                self.stamp(action);
                let (pattern, op, line) =
                    (without_namespaces(pattern), action.op_name().to_owned(), self.context.line(action));
                print_line(&format!("{BEGIN}{pattern}\t{op}\t{line}"));
                attempts.borrow_mut().push(Attempt { pattern, op, line, self_contained });
            }
            action.perform();
            action.pattern().iter().for_each(|_| print_line(END));
            nesting.borrow_mut().leave();
        };
        // A pass that fails has still tried its patterns.
        let _ = self.context.with_hook(&hook, || self.run(pass));
        Ok(attempts.into_inner())
    }

    fn snapshot(&self, pass: &Pass, moment: usize, form: Form) -> Result<Option<String>, Refusal> {
        let (module, attempts, text) = (self.module()?, Cell::new(0), Cell::new(None));
        let look = |now: usize| {
            if now == moment && module.verify() {
                text.set(Some(self.print(form)));
            } else if now == moment {
                let complaint = self.context.take_diagnostics();
                print_line(&format!("{BROKEN}{complaint}"));
                text.set(Some(Err(Refusal::Invalid(complaint))));
            }
        };
        let hook = |action: &Action| {
            if action.pattern().is_none() {
                return action.perform();
            }
            let number = attempts.replace(attempts.get() + 1);
            look(2 * number);
            // Later patterns make no difference to the snapshot, so they are taken not to match.
            if 2 * number < moment {
                self.stamp(action);
                action.perform();
            }
            look(2 * number + 1);
        };
        let _ = self.context.with_hook(&hook, || self.run(pass));
        text.take().transpose()
    }
}

/// From the output of a worker that died, the position of the pass that it was in, and the attempt.
pub(super) fn whereabouts(output: &str) -> (Option<usize>, Option<Attempt>) {
    let pass = output.lines().filter(|&line| line == PASS).count().checked_sub(1);
    (pass.filter(|_| !output.contains(AFTER_PASSES)), interrupted_attempt(output))
}

/// From the output of a worker that died after a snapshot, why the IR did not verify then.
pub(super) fn breakage(output: &str) -> Option<&str> {
    output.lines().find_map(|line| line.strip_prefix(BROKEN))
}

fn interrupted_attempt(output: &str) -> Option<Attempt> {
    let mut open = Vec::new();
    for line in output.lines() {
        if line == END {
            open.pop();
        }
        open.extend(line.strip_prefix(BEGIN));
    }
    let mut fields = open.pop()?.split('\t').map(str::to_owned);
    Some(Attempt {
        pattern: fields.next()?,
        op: fields.next()?,
        line: fields.next()?.parse().ok()?,
        self_contained: false,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_death_is_placed_in_the_last_pass_unless_the_verifier_has_begun() {
        let two = format!("{PASS}\n{PASS}\n");
        assert_eq!(whereabouts("").0, None);
        assert_eq!(whereabouts(&two).0, Some(1));
        assert_eq!(whereabouts(&format!("{two}{AFTER_PASSES}\n")).0, None);
    }
}
