//! A [`Compiler`] made of a driver, which loads a module only when the driver does not hold it already.

use crate::compiler::{Compiler, Phase, Settings};
use crate::cost::Cost;
use crate::driver::Driver;
use crate::failure::{Attempt, Failure};
use crate::ir::{Form, Ir};
use crate::patterns::PatternCounts;
use crate::pipeline::Pass;
use crate::version::Version;
use plumb_coverage::Hit;
use plumb_sandbox::{Limits, MemoryError};

pub(crate) struct Driven<D> {
    pub driver: D,
    held: Option<Held>,
}

/// The module that the driver holds, and the settings that it was loaded with.
struct Held {
    ir: Ir,
    marked: Vec<String>,
    disabled: Option<String>,
}

impl<D: Driver> Driven<D> {
    pub fn new(driver: D) -> Self {
        Self { driver, held: None }
    }

    /// Has the driver hold this IR. It counts as spent until [`Self::keep`] says otherwise.
    fn take(&mut self, ir: &Ir, settings: &Settings) -> Result<(), Failure> {
        self.driver.limit(settings.limits);
        let is_wanted =
            |held: Held| held.ir.is(ir) && held.marked == settings.marked && held.disabled == settings.disabled;
        if self.held.take().is_some_and(is_wanted) {
            return Ok(());
        }
        self.load(ir.text().as_bytes(), ir.name(), settings)
    }

    fn load(&mut self, source: &[u8], name: &str, settings: &Settings) -> Result<(), Failure> {
        self.held = None;
        self.driver.limit(settings.limits);
        self.driver.mark(&settings.marked);
        self.driver.disable(settings.disabled.as_deref());
        self.driver.load(source, name).map_err(|failure| match failure {
            Failure::Refused(diagnostic) => Failure::Unreadable(diagnostic),
            other => other,
        })
    }

    fn keep(&mut self, ir: Ir, settings: &Settings) -> Ir {
        self.held = Some(Held { ir: ir.clone(), marked: settings.marked.clone(), disabled: settings.disabled.clone() });
        ir
    }
}

impl<D: Driver> Compiler for Driven<D> {
    fn version(&self) -> &Version {
        self.driver.version()
    }

    fn parse(&mut self, source: &[u8], name: &str, limits: Limits) -> Result<Ir, Failure> {
        let settings = Settings { limits, ..Settings::default() };
        self.load(source, name, &settings)?;
        let text = self.driver.print(Form::Located)?;
        Ok(self.keep(Ir::new(text, name), &settings))
    }

    fn verify(&mut self, ir: &Ir, settings: &Settings) -> Result<(), Failure> {
        self.take(ir, settings)?;
        self.keep(ir.clone(), settings);
        Ok(())
    }

    fn compile(&mut self, ir: &Ir, passes: &[Pass], settings: &Settings) -> Result<Ir, Failure> {
        self.take(ir, settings)?;
        if passes.is_empty() {
            let text = self.driver.print(settings.form)?;
            self.keep(ir.clone(), settings);
            return Ok(Ir::new(text, "printed"));
        }
        let text = self.driver.apply_and_print(passes, settings.form)?;
        Ok(self.keep(Ir::new(text, "compiled"), settings))
    }

    fn compile_counting(
        &mut self,
        ir: &Ir,
        passes: &[Pass],
        settings: &Settings,
    ) -> Result<(Ir, Option<PatternCounts>), Failure> {
        self.take(ir, settings)?;
        let (text, counts) = self.driver.apply_counting(passes, settings.form)?;
        Ok((self.keep(Ir::new(text, "compiled"), settings), counts))
    }

    fn translate(&mut self, ir: &Ir, settings: &Settings) -> Result<String, Failure> {
        self.take(ir, settings)?;
        self.driver.translate()
    }

    fn trace(&mut self, ir: &Ir, pass: &Pass, settings: &Settings) -> Result<Vec<Attempt>, Failure> {
        // An attempt's line is one of the text, which a module that passes have just made does not know.
        self.load(ir.text().as_bytes(), ir.name(), settings)?;
        self.driver.trace(pass)
    }

    fn snapshot(&mut self, ir: &Ir, pass: &Pass, moment: usize, settings: &Settings) -> Result<Option<Ir>, Failure> {
        // The order of an op's uses, and so of the attempts, is to be the same as in a trace.
        self.load(ir.text().as_bytes(), ir.name(), settings)?;
        Ok(self.driver.snapshot(pass, moment, settings.form)?.map(|text| Ir::new(text, "snapshot")))
    }

    fn validate(&mut self, pass: &Pass) -> Result<(), Failure> {
        self.driver.limit(Limits::default());
        self.driver.validate(pass).inspect_err(|_| self.held = None)
    }

    fn has_dialect(&mut self, name: &str) -> bool {
        self.driver.has_dialect(name)
    }

    fn offers(&mut self, pass: &Pass) -> bool {
        self.driver.limit(Limits::default());
        let is_offered = self.driver.offers(pass);
        // A pass that is refused may have taken the worker with it.
        self.held.take_if(|_| !is_offered);
        is_offered
    }

    fn arguments(&mut self, passes: &[Pass]) -> Vec<String> {
        self.driver.arguments(passes)
    }

    fn can_mark(&mut self) -> bool {
        self.driver.can_mark()
    }

    fn batch_size(&self) -> usize {
        self.driver.batch_size()
    }

    fn prepare(&mut self, jobs: &[(&str, &[Pass])], limits: Limits) {
        // The driver knows an answer by its text and all passes since, so the next request starts from a text.
        self.held.take_if(|_| self.driver.batch_size() > 1);
        self.driver.limit(limits);
        self.driver.prepare(jobs);
    }

    fn measure(&mut self, text: &str, passes: &[Pass], translates: bool, limits: Limits) -> Result<Cost, Failure> {
        self.held = None;
        self.driver.limit(limits);
        self.driver.measure(text, passes, translates)
    }

    fn memory_errors(
        &mut self,
        ir: &Ir,
        stages: &[&[Pass]],
        translates: bool,
        limits: Limits,
    ) -> Result<Vec<(Phase, MemoryError)>, Failure> {
        let passes = (0..stages.len()).map(Phase::Passes);
        let phases = [Phase::Parsing].into_iter().chain(passes).chain(translates.then_some(Phase::Translation));
        let mut errors = Vec::new();
        for phase in phases {
            let done = match phase {
                Phase::Parsing => {
                    self.load(ir.text().as_bytes(), ir.name(), &Settings { limits, ..Settings::default() })
                }
                Phase::Passes(position) => self.driver.apply(stages[position]),
                Phase::Translation => self.driver.translate().map(drop),
            };
            errors.extend(self.driver.take_memory_errors().into_iter().map(|error| (phase, error)));
            match done {
                Ok(()) => {}
                // All of this has worked without memcheck. An error that it has seen explains why it does not now.
                Err(Failure::Died { .. } | Failure::Invalid(_) | Failure::Refused(_)) if !errors.is_empty() => break,
                Err(failure) => return Err(failure),
            }
        }
        Ok(errors)
    }

    fn take_hits(&mut self) -> Vec<Hit> {
        self.driver.take_hits()
    }

    fn restart(&mut self) {
        self.held = None;
        self.driver.restart();
    }
}
