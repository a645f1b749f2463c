//! A compiler and a JIT that do as a test tells them, for failures that a real one cannot be made to have.

use crate::executor::{Executor, NotRun};
use crate::observation::Observation;
use crate::tools::Tools;
use plumb_execute::LlvmProgram;
use plumb_generator::TestCase;
use plumb_lowering::{Attempt, Compiler, Failure, Ir, Pass, Settings, Version};
use plumb_oracle::Input;
use plumb_sandbox::{Death, Fate, Limits};
use std::collections::BTreeMap;

/// The only step of a lowering that the fake has. It changes nothing.
const LOWERING: &str = "convert-to-llvm";

/// What a pass does.
#[derive(Clone)]
pub enum Behaviour {
    /// Its patterns run in this order.
    Rewrites(Vec<Rewrite>),
    Fails(Failure),
    /// Our own code panics while it waits for the pass.
    Panics,
    /// It changes nothing, and the compiler then refuses every program until it is restarted.
    Damages,
}

/// A pattern that replaces some text of the IR, wherever that stands.
#[derive(Clone)]
pub struct Rewrite {
    pub pattern: &'static str,
    pub from: &'static str,
    pub to: &'static str,
}

/// It reads and prints generic form alone, and its "LLVM IR" is that form too.
pub struct FakeCompiler {
    version: Version,
    passes: BTreeMap<String, Behaviour>,
    is_damaged: bool,
}

/// It runs the fake's "LLVM IR" in the oracle, and lets a test falsify what that shows.
pub struct FakeJit(pub fn(Observation) -> Result<Observation, NotRun>);

/// Tools with these passes, whose native code is right.
pub fn tools(passes: &[(&str, Behaviour)]) -> Tools {
    let lowering = (LOWERING, Behaviour::Rewrites(Vec::new()));
    let passes = [&lowering].into_iter().chain(passes).map(|(name, does)| (name.to_string(), does.clone())).collect();
    Tools::with(
        Box::new(FakeCompiler { version: "22.1.0".to_owned().into(), passes, is_damaged: false }),
        Box::new(FakeJit(Ok)),
    )
}

/// A case whose `@main` has this body, in generic form.
pub fn case(body: &str, passes: &[&str]) -> TestCase {
    let text = format!(
        "\"builtin.module\"() ({{\n\"func.func\"() <{{function_type = () -> (), sym_name = \"main\"}}> ({{\n\
         {body}\n\"func.return\"() : () -> ()\n}}) : () -> ()\n}}) : () -> ()"
    );
    let passes: Vec<Pass> = passes.iter().map(|name| Pass::new(name, "")).collect();
    TestCase::new(plumb_ir::read(&text).expect("the body is in generic form"), &passes)
}

/// With the innermost function first.
pub fn death(fate: Fate, frames: &[&str]) -> Box<Death> {
    let frames = frames.iter().map(ToString::to_string).collect();
    Box::new(Death { fate, complaint: None, frames, recurses: false, output: String::new() })
}

impl Behaviour {
    /// A pass with one pattern.
    pub fn replacing(from: &'static str, to: &'static str) -> Self {
        Self::Rewrites(vec![Rewrite { pattern: "Replace", from, to }])
    }

    pub fn dying(fate: Fate, frames: &[&str]) -> Self {
        Self::Fails(Failure::Died { death: death(fate, frames), pass: None, attempt: None })
    }
}

impl FakeCompiler {
    fn rewrites(&self, pass: &Pass, settings: &Settings) -> Result<Vec<Rewrite>, Failure> {
        let is_enabled = |rewrite: &&Rewrite| settings.disabled.as_deref() != Some(rewrite.pattern);
        match self.passes.get(&pass.name) {
            Some(Behaviour::Rewrites(rewrites)) => Ok(rewrites.iter().filter(is_enabled).cloned().collect()),
            Some(Behaviour::Damages) => Ok(Vec::new()),
            Some(Behaviour::Fails(failure)) => Err(failure.clone()),
            Some(Behaviour::Panics) => panic!("the fake was told to panic"),
            None => Err(Failure::Refused(format!("there is no pass `{}`", pass.name))),
        }
    }

    /// Those of a pass that find their text.
    fn matching(&self, ir: &Ir, pass: &Pass, settings: &Settings) -> Result<Vec<Rewrite>, Failure> {
        Ok(self.rewrites(pass, settings)?.into_iter().filter(|rewrite| ir.text().contains(rewrite.from)).collect())
    }
}

fn rewritten(ir: &Ir, rewrites: &[Rewrite]) -> Ir {
    let text = rewrites.iter().fold(ir.text().to_owned(), |text, rewrite| text.replace(rewrite.from, rewrite.to));
    Ir::new(text, ir.name())
}

impl Compiler for FakeCompiler {
    fn version(&self) -> &Version {
        &self.version
    }

    fn parse(&mut self, source: &[u8], name: &str, _: Limits) -> Result<Ir, Failure> {
        let ir = Ir::new(String::from_utf8_lossy(source).into(), name);
        self.verify(&ir, &Settings::default()).map(|()| ir)
    }

    fn verify(&mut self, ir: &Ir, _: &Settings) -> Result<(), Failure> {
        if self.is_damaged {
            return Err(Failure::Unreadable("invalid properties".into()));
        }
        ir.module().map(drop).map_err(|error| Failure::Unreadable(error.to_string()))
    }

    fn compile(&mut self, ir: &Ir, passes: &[Pass], settings: &Settings) -> Result<Ir, Failure> {
        self.is_damaged |= passes.iter().any(|pass| matches!(self.passes.get(&pass.name), Some(Behaviour::Damages)));
        passes.iter().try_fold(ir.clone(), |ir, pass| Ok(rewritten(&ir, &self.rewrites(pass, settings)?)))
    }

    fn restart(&mut self) {
        self.is_damaged = false;
    }

    fn translate(&mut self, ir: &Ir, _: &Settings) -> Result<String, Failure> {
        Ok(ir.text().into())
    }

    fn trace(&mut self, ir: &Ir, pass: &Pass, settings: &Settings) -> Result<Vec<Attempt>, Failure> {
        let attempt = |rewrite: Rewrite| {
            let (line, text) = (1..).zip(ir.text().lines()).find(|(_, text)| text.contains(rewrite.from))?;
            let op = text.split('"').nth(1)?.into();
            Some(Attempt { pattern: rewrite.pattern.into(), op, line, self_contained: true })
        };
        Ok(self.matching(ir, pass, settings)?.into_iter().filter_map(attempt).collect())
    }

    fn snapshot(&mut self, ir: &Ir, pass: &Pass, moment: usize, settings: &Settings) -> Result<Option<Ir>, Failure> {
        let rewrites = self.matching(ir, pass, settings)?;
        Ok((moment < 2 * rewrites.len()).then(|| rewritten(ir, &rewrites[..moment.div_ceil(2)])))
    }

    fn validate(&mut self, pass: &Pass) -> Result<(), Failure> {
        if self.passes.contains_key(&pass.name) { Ok(()) } else { self.rewrites(pass, &Settings::default()).map(drop) }
    }
}

impl Executor<LlvmProgram> for FakeJit {
    fn run(&mut self, program: &LlvmProgram, inputs: &[Input]) -> Result<Vec<Observation>, NotRun> {
        let module = plumb_ir::read(&program.ir).map_err(|error| NotRun::Refused(error.to_string()))?;
        let mut oracle = crate::executor::Oracle { entry: &program.entry, options: Default::default() };
        oracle.run(&module, inputs)?.into_iter().map(self.0).collect()
    }
}
