//! The `library` driver, with a fuller compiler for the passes and dialects that it lacks.
//!
//! That is the library with MLIR's `test` dialect and passes, which falls back on the `*-opt` binary in its turn.

use crate::compiler::{Compiler, Phase, Settings};
use crate::cost::Cost;
use crate::driven::Driven;
use crate::failure::{Attempt, Failure};
use crate::ir::Ir;
use crate::library::LibraryDriver;
use crate::patterns::PatternCounts;
use crate::pipeline::Pass;
use crate::version::Version;
use plumb_coverage::Hit;
use plumb_sandbox::{Limits, MemoryError};
use std::collections::{BTreeSet, HashMap};

pub(crate) const LACKS_A_PASS: &str = "its library lacks a pass that its `mlir-opt` has";

pub(crate) type Start = Box<dyn FnOnce() -> Option<Box<dyn Compiler>>>;

pub(crate) struct Fallback {
    library: Driven<LibraryDriver>,
    /// Starting it may take a link, so that waits until it is needed.
    start_fuller: Option<Start>,
    fuller: Option<Box<dyn Compiler>>,
    /// For each pass that has been validated, whether only the fuller compiler has it.
    passes: HashMap<Pass, bool>,
    /// The same for each dialect that a parsed module has had.
    dialects: HashMap<String, bool>,
}

impl Fallback {
    pub fn new(library: LibraryDriver, start_fuller: Start) -> Self {
        Self {
            library: Driven::new(library),
            start_fuller: Some(start_fuller),
            fuller: None,
            passes: HashMap::new(),
            dialects: HashMap::new(),
        }
    }

    fn fuller(&mut self) -> Option<&mut Box<dyn Compiler>> {
        if let Some(start) = self.start_fuller.take() {
            self.fuller = start();
        }
        self.fuller.as_mut()
    }

    fn lacks_a_pass(&mut self, passes: &[Pass]) -> bool {
        passes.iter().any(|pass| self.validate(pass).is_ok() && self.passes[pass])
    }

    /// Whether a text has an op, a type or an attribute of a dialect that only the fuller compiler has.
    fn lacks_a_dialect(&self, text: &str) -> bool {
        let mut lacking = self.dialects.iter().filter(|entry| *entry.1).map(|entry| entry.0);
        lacking.any(|dialect| ["\"", "!", "#", " "].iter().any(|start| text.contains(&format!("{start}{dialect}."))))
    }

    /// The compiler that can take this text through these passes.
    fn able_to(&mut self, text: &str, passes: &[Pass]) -> &mut dyn Compiler {
        let needs_more = self.lacks_a_pass(passes) || self.lacks_a_dialect(text);
        match &mut self.fuller {
            Some(fuller) if needs_more => &mut **fuller,
            _ => &mut self.library,
        }
    }

    /// The library lets the ops of a dialect that it lacks pass, and a pass may then crash on one.
    fn learn_dialects(&mut self, ir: &Ir) {
        let mut names = BTreeSet::new();
        if let Ok(module) = ir.module() {
            module.walk(&mut |op| names.extend((!self.dialects.contains_key(op.dialect())).then(|| op.dialect())));
        }
        for name in names {
            let lacks = !self.library.has_dialect(name);
            let only_fuller_has = lacks && self.fuller().is_some_and(|fuller| fuller.has_dialect(name));
            self.dialects.insert(name.into(), only_fuller_has);
        }
    }
}

impl Compiler for Fallback {
    fn version(&self) -> &Version {
        self.library.version()
    }

    fn parse(&mut self, source: &[u8], name: &str, limits: Limits) -> Result<Ir, Failure> {
        let ir = match self.library.parse(source, name, limits) {
            Err(refusal @ Failure::Unreadable(_)) if refusal.to_string().to_lowercase().contains("dialect") => {
                self.fuller().ok_or(refusal)?.parse(source, name, limits)?
            }
            parsed => parsed?,
        };
        self.learn_dialects(&ir);
        Ok(ir)
    }

    fn verify(&mut self, ir: &Ir, settings: &Settings) -> Result<(), Failure> {
        self.able_to(ir.text(), &[]).verify(ir, settings)
    }

    fn compile(&mut self, ir: &Ir, passes: &[Pass], settings: &Settings) -> Result<Ir, Failure> {
        self.able_to(ir.text(), passes).compile(ir, passes, settings)
    }

    fn compile_counting(
        &mut self,
        ir: &Ir,
        passes: &[Pass],
        settings: &Settings,
    ) -> Result<(Ir, Option<PatternCounts>), Failure> {
        self.able_to(ir.text(), passes).compile_counting(ir, passes, settings)
    }

    fn translate(&mut self, ir: &Ir, settings: &Settings) -> Result<String, Failure> {
        self.able_to(ir.text(), &[]).translate(ir, settings)
    }

    fn trace(&mut self, ir: &Ir, pass: &Pass, settings: &Settings) -> Result<Vec<Attempt>, Failure> {
        self.able_to(ir.text(), std::slice::from_ref(pass)).trace(ir, pass, settings)
    }

    fn snapshot(&mut self, ir: &Ir, pass: &Pass, moment: usize, settings: &Settings) -> Result<Option<Ir>, Failure> {
        self.able_to(ir.text(), std::slice::from_ref(pass)).snapshot(ir, pass, moment, settings)
    }

    fn validate(&mut self, pass: &Pass) -> Result<(), Failure> {
        if self.passes.contains_key(pass) {
            return Ok(());
        }
        let only_fuller_has = match self.library.validate(pass) {
            Ok(()) => false,
            Err(Failure::Refused(_)) if self.fuller().is_some_and(|fuller| fuller.validate(pass).is_ok()) => true,
            Err(failure) => return Err(failure),
        };
        self.passes.insert(pass.clone(), only_fuller_has);
        Ok(())
    }

    /// We choose only among the passes that the library has.
    fn offers(&mut self, pass: &Pass) -> bool {
        self.passes.get(pass) == Some(&false) || self.library.offers(pass)
    }

    fn has_dialect(&mut self, name: &str) -> bool {
        self.library.has_dialect(name) || self.fuller().is_some_and(|fuller| fuller.has_dialect(name))
    }

    fn arguments(&mut self, passes: &[Pass]) -> Vec<String> {
        self.able_to("", passes).arguments(passes)
    }

    fn can_mark(&mut self) -> bool {
        self.library.can_mark()
    }

    fn why_tools(&mut self, passes: &[Pass]) -> Option<&'static str> {
        let lacks_a_pass = self.lacks_a_pass(passes);
        let fuller = self.fuller.as_mut().filter(|_| lacks_a_pass)?;
        if fuller.batch_size() > 1 { Some(LACKS_A_PASS) } else { fuller.why_tools(passes) }
    }

    fn measure(&mut self, text: &str, passes: &[Pass], translates: bool, limits: Limits) -> Result<Cost, Failure> {
        self.able_to(text, passes).measure(text, passes, translates, limits)
    }

    fn memory_errors(
        &mut self,
        ir: &Ir,
        stages: &[&[Pass]],
        translates: bool,
        limits: Limits,
    ) -> Result<Vec<(Phase, MemoryError)>, Failure> {
        self.able_to(ir.text(), &stages.concat()).memory_errors(ir, stages, translates, limits)
    }

    fn take_hits(&mut self) -> Vec<Hit> {
        let mut hits = self.library.take_hits();
        hits.extend(self.fuller.iter_mut().flat_map(|fuller| fuller.take_hits()));
        hits
    }

    fn restart(&mut self) {
        self.library.restart();
        if let Some(fuller) = &mut self.fuller {
            fuller.restart();
        }
    }
}
