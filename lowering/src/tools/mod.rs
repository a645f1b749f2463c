//! The `tools` driver: any `*-opt` binary.
//!
//! A process keeps no module, so the driver keeps the source and the passes so far, and runs them all anew. What
//! [`Driver::prepare`] is told of runs in one process, each part with its own pipeline, and the answers are kept.

mod output;
mod tool;

use crate::cost::Cost;
use crate::driver::Driver;
use crate::failure::{Attempt, Failure, complaint};
use crate::ir::{Form, has_resources};
use crate::layout::{Layout, default_place};
use crate::pipeline::{Pass, Pipeline};
use crate::version::Version;
use output::{diagnostics, without_locations};
use plumb_coverage::{Hit, Probe};
use plumb_sandbox::{Limits, Memcheck, MemoryError, Writes};
use sha2::{Digest, Sha256};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use tool::{LOCAL_SCOPE, LOCATED, Tool};

/// Starting a process costs as much as some ten cases.
const CASES_IN_A_BATCH: usize = 48;
const RECENT_ANSWERS: usize = 64;
const TRANSLATION: &str = "--mlir-to-llvmir";

type Key = ([u8; 32], Vec<Pass>);

pub(crate) struct ToolsDriver {
    tool: Tool,
    version: Version,
    translator: Option<PathBuf>,
    source: Vec<u8>,
    name: String,
    applied: Vec<Pass>,
    /// The IR with its locations, from the last batch of cases and from the latest other runs.
    batch: HashMap<Key, String>,
    recent: HashMap<Key, String>,
    translations: HashMap<Key, String>,
    /// By the hash of a source, what a batch has reached with it. That counts once the source is loaded.
    early_hits: HashMap<[u8; 32], Vec<Hit>>,
    hits: Vec<Hit>,
}

fn key(source: impl AsRef<[u8]>, passes: &[Pass]) -> Key {
    (Sha256::digest(source).into(), passes.into())
}

fn words(flags: &[&str]) -> Vec<String> {
    flags.iter().map(|&flag| flag.into()).collect()
}

impl ToolsDriver {
    pub fn new(
        layout: &Layout,
        opt: &Path,
        plugin_flags: &[String],
        writes: Writes,
        memcheck: Option<&Memcheck>,
    ) -> Result<Self, String> {
        // Another build's translation is not under test.
        let borrowed = || Layout::at(&default_place()).ok()?.tool("mlir-translate").filter(|_| memcheck.is_none());
        Ok(Self {
            tool: Tool::new(opt, plugin_flags, writes, memcheck)?,
            version: layout.version.clone(),
            translator: layout.tool("mlir-translate").or_else(borrowed),
            source: Vec::new(),
            name: String::new(),
            applied: Vec::new(),
            batch: HashMap::new(),
            recent: HashMap::new(),
            translations: HashMap::new(),
            early_hits: HashMap::new(),
            hits: Vec::new(),
        })
    }

    pub fn with_probe(mut self, probe: Option<Probe>) -> Self {
        self.tool.probe = probe;
        self
    }

    fn known(&self, key: &Key) -> Option<&String> {
        self.batch.get(key).or_else(|| self.recent.get(key))
    }

    fn remember(&mut self, key: Key, ir: String) {
        if self.recent.len() >= RECENT_ANSWERS {
            self.recent.clear();
        }
        self.recent.insert(key, ir);
    }

    /// Runs passes on the source, with these flags.
    fn run(&mut self, passes: &[Pass], flags: &[&str]) -> Result<String, Failure> {
        let arguments = [self.tool.arguments(passes), words(flags)].concat();
        let done = self.tool.opt(&arguments, &self.source)?;
        if done.end.map_err(|death| Failure::of_death(*death))? {
            if flags.contains(&LOCAL_SCOPE) && has_resources(&done.stdout) {
                let others: Vec<&str> = flags.iter().copied().filter(|&flag| flag != LOCAL_SCOPE).collect();
                return self.run(passes, &others);
            }
            return Ok(done.stdout.trim_end().into());
        }
        // A pass's own complaint and the verifier's look alike.
        let unverified = [arguments, words(&["--verify-each=0", "--mlir-print-assume-verified"])].concat();
        let is_invalid =
            !passes.is_empty() && self.tool.unwatched(|tool| tool.opt(&unverified, &self.source))?.end.unwrap_or(true);
        Err(if is_invalid { Failure::Invalid } else { Failure::Refused }(diagnostics(&done.stderr, &self.name)))
    }

    /// The module as it is now.
    fn located(&mut self) -> Result<String, Failure> {
        let key = key(&self.source, &self.applied);
        if let Some(ir) = self.known(&key) {
            return Ok(ir.clone());
        }
        let ir = self.run(&key.1, &LOCATED)?;
        self.remember(key, ir.clone());
        Ok(ir)
    }

    fn in_form(&self, ir: &str, form: Form) -> String {
        self.version.with_kinds_marked(match form {
            Form::Located => ir.replace("\"<stdin>\":", &format!("{}:", plumb_ir::Attr::string(&self.name))),
            _ => without_locations(ir),
        })
    }

    /// Makes the module as it is now the source, so that only the next pass runs.
    fn settle(&mut self) -> Result<(), Failure> {
        if !self.applied.is_empty() {
            (self.source, self.applied) = (self.located()?.into(), Vec::new());
        }
        Ok(())
    }

    fn translate_all(&mut self, translator: &Path) {
        let is_lowered = |ir: &&String| ir.contains("\"llvm.func\"") && !ir.contains("\"func.func\"");
        let modules: Vec<String> = self.batch.values().filter(is_lowered).map(|ir| without_locations(ir)).collect();
        let translated = self.tool.batch(Some(translator), &[TRANSLATION], &modules);
        self.translations =
            modules.iter().zip(translated).filter_map(|(module, ir)| Some((key(module, &[]), ir?))).collect();
    }
}

impl Driver for ToolsDriver {
    fn version(&self) -> &Version {
        &self.version
    }

    fn load(&mut self, source: &[u8], name: &str) -> Result<(), Failure> {
        (self.source, self.name, self.applied) = (source.into(), name.into(), Vec::new());
        let hash = key(source, &[]).0;
        self.hits.extend(self.early_hits.remove(&hash).unwrap_or_default());
        let has_verified = self.batch.keys().chain(self.recent.keys()).any(|key| key.0 == hash);
        if has_verified { Ok(()) } else { self.located().map(drop) }
    }

    fn has_dialect(&mut self, name: &str) -> bool {
        let listed = self.tool.unwatched(|tool| tool.opt(&words(&["--show-dialects"]), b""));
        listed.is_ok_and(|done| done.stdout.split([',', ' ', '\n']).any(|word| word == name))
    }

    fn validate(&mut self, pass: &Pass) -> Result<(), Failure> {
        if pass.anchors.is_empty() && self.tool.lists(pass) == Some(true) {
            return Ok(());
        }
        // Not every flag is a pass. `--help` and `-o` must not get through as one.
        let nested = if self.tool.lists(&Pass::new(&pass.name, "")) == Some(true) {
            self.tool.nested(std::slice::from_ref(pass))
        } else {
            vec![pass.clone()]
        };
        let flag = Pipeline(nested).as_one_argument();
        let done = self.tool.unwatched(|tool| tool.opt(&[flag], b""))?;
        // A pass may well fail on an empty module.
        let is_unknown = ["Parser", "option"].iter().any(|sign| done.stderr.contains(sign));
        match done.end {
            Ok(false) if is_unknown && !done.stderr.contains("restricted to") => {
                Err(Failure::Refused(complaint(&done.stderr)))
            }
            _ => Ok(()),
        }
    }

    fn offers(&mut self, pass: &Pass) -> bool {
        self.tool.lists(pass).unwrap_or_else(|| self.validate(pass).is_ok())
    }

    fn arguments(&mut self, passes: &[Pass]) -> Vec<String> {
        self.tool.arguments(passes)
    }

    fn batch_size(&self) -> usize {
        CASES_IN_A_BATCH
    }

    fn prepare(&mut self, jobs: &[(&str, &[Pass])]) {
        let is_batch_of_cases = jobs.iter().any(|job| job.0 != jobs[0].0);
        let is_wanted = |job: &&(&str, &[Pass])| {
            (is_batch_of_cases || self.known(&key(job.0, job.1)).is_none()) && !job.0.contains("{-#")
        };
        let jobs: Vec<_> = jobs.iter().filter(is_wanted).collect();
        self.tool.nested(&jobs.iter().flat_map(|job| job.1).cloned().collect::<Vec<_>>());
        let mut with_pipeline = |(source, passes): &&(&str, &[Pass])| {
            let passes: Vec<String> = self.tool.nested(passes).iter().map(Pass::textual).collect();
            let pipeline = plumb_ir::Attr::string(&format!("builtin.module({})", passes.join(",")));
            format!(
                "{source}\n{{-# external_resources: {{mlir_reproducer: {{pipeline: {pipeline}, disable_threading: true, verify_each: true}}}} #-}}"
            )
        };
        let inputs: Vec<String> = jobs.iter().map(&mut with_pipeline).collect();
        let outputs = self.tool.batch(None, &[&LOCATED[..], &["--run-reproducer"]].concat(), &inputs);
        if is_batch_of_cases {
            self.hits.extend(self.early_hits.drain().flat_map(|(_, hits)| hits));
        }
        for (job, hits) in jobs.iter().zip(std::mem::take(&mut self.tool.batch_hits)) {
            match is_batch_of_cases {
                true => self.early_hits.entry(key(job.0, &[]).0).or_default().extend(hits),
                false => self.hits.extend(hits),
            }
        }
        let answers = jobs
            .iter()
            .zip(outputs)
            .filter_map(|(job, ir)| Some((key(job.0, job.1), ir.filter(|ir| !has_resources(ir))?)));
        if is_batch_of_cases {
            self.batch = answers.collect();
            self.translator.clone().into_iter().for_each(|translator| self.translate_all(&translator));
        } else {
            answers.for_each(|(key, ir)| self.remember(key, ir));
        }
    }

    fn apply(&mut self, passes: &[Pass]) -> Result<(), Failure> {
        self.applied.extend_from_slice(passes);
        self.located().map(drop)
    }

    fn trace(&mut self, pass: &Pass) -> Result<Vec<Attempt>, Failure> {
        self.settle()?;
        let arguments = [
            self.tool.arguments(std::slice::from_ref(pass)),
            words(&LOCATED),
            words(&["--log-actions-to=-", "-o", "/dev/null"]),
        ]
        .concat();
        let done = self.tool.opt(&arguments, &self.source)?;
        done.end.map_err(|death| Failure::of_death(*death))?;
        Ok(output::attempts(&done.stdout, self.version.announces_conversions()))
    }

    /// A tool cannot stop in a pass, only leave out its later patterns. The folds that follow a pattern count as its own.
    fn snapshot(&mut self, pass: &Pass, moment: usize, form: Form) -> Result<Option<String>, Failure> {
        self.settle()?;
        let counter = format!("--mlir-debug-counter=apply-pattern-skip=0,apply-pattern-count={}", moment.div_ceil(2));
        let key = key(&self.source, &[pass.clone(), Pass::new(&counter, "")]);
        let ir = match self.known(&key) {
            Some(ir) => ir.clone(),
            None => self.run(std::slice::from_ref(pass), &[&LOCATED[..], &[&counter]].concat())?,
        };
        self.remember(key, ir.clone());
        Ok(Some(self.in_form(&ir, form)))
    }

    fn print(&mut self, form: Form) -> Result<String, Failure> {
        match form {
            Form::Custom => self.run(&self.applied.clone(), &[LOCAL_SCOPE]),
            _ => self.located().map(|ir| self.in_form(&ir, form)),
        }
    }

    fn translate(&mut self) -> Result<String, Failure> {
        let translator =
            self.translator.clone().ok_or_else(|| Failure::Refused("there is no `mlir-translate`".into()))?;
        let module = self.print(Form::Generic)?;
        let ir = match self.translations.get(&key(&module, &[])) {
            Some(ir) => ir.clone(),
            None => {
                let done = self.tool.run(&translator, &words(&[TRANSLATION]), module.as_bytes())?;
                match done.end.map_err(|death| Failure::of_death(*death))? {
                    true => done.stdout,
                    false => return Err(Failure::Refused(diagnostics(&done.stderr, "lowered"))),
                }
            }
        };
        Ok(self.version.respelled(ir))
    }

    /// The stages are those of the tool's own timer, and the translation is another program's.
    fn measure(&mut self, source: &str, passes: &[Pass], _translates: bool) -> Result<Cost, Failure> {
        let arguments = [self.tool.arguments(passes), words(&["--mlir-timing", "--verify-each=0", "-o", "/dev/null"])];
        let done = self.tool.opt(&arguments.concat(), source.as_bytes())?;
        if !done.end.map_err(|death| Failure::of_death(*death))? {
            return Err(Failure::Refused(diagnostics(&done.stderr, "workload")));
        }
        let mut cost = Cost { peak_memory: done.peak_memory, ..output::timing(&done.stderr) };
        cost.add("rest of the process", (done.cpu_time.as_secs_f64() - cost.total()).max(0.0));
        Ok(cost)
    }

    fn take_memory_errors(&mut self) -> Vec<MemoryError> {
        let errors = std::mem::take(&mut self.tool.memory_errors);
        // An answer that is kept would not raise them again.
        self.recent.retain(|_, _| errors.is_empty());
        errors
    }

    fn take_hits(&mut self) -> Vec<Hit> {
        self.hits.extend(self.tool.probe.iter_mut().flat_map(Probe::take));
        std::mem::take(&mut self.hits)
    }

    fn limit(&mut self, limits: Limits) {
        self.tool.limits = limits;
    }

    fn restart(&mut self) {
        self.recent.clear();
    }
}
