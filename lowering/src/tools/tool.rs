//! One `*-opt` binary, and how to start it.

use super::output::{Help, diagnostics};
use crate::failure::{Failure, required_anchor};
use crate::pipeline::{Pass, Pipeline};
use plumb_coverage::{Hit, Probe};
use plumb_sandbox::memcheck::errors_in;
use plumb_sandbox::{Done, Limits, Memcheck, MemoryError, Writes, run_tool};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

pub(super) const LOCAL_SCOPE: &str = "--mlir-print-local-scope";
pub(super) const LOCATED: [&str; 3] = ["--mlir-print-op-generic", "--mlir-print-debuginfo", LOCAL_SCOPE];
const MARKER: &str = "// -----";

pub(super) struct Tool {
    opt: PathBuf,
    plugin_flags: Vec<String>,
    writes: Writes,
    memcheck: Option<Memcheck>,
    pub memory_errors: Vec<MemoryError>,
    pub probe: Option<Probe>,
    /// For each input of the last batch, what it was the first to reach.
    pub batch_hits: Vec<Vec<Hit>>,
    pub limits: Limits,
    /// The CPU time that it may take to start.
    start_up: Duration,
    help: Option<Help>,
    /// For each pass, the ops that a flag nests it under.
    anchors: HashMap<String, Vec<String>>,
}

impl Tool {
    pub fn new(
        opt: &Path,
        plugin_flags: &[String],
        writes: Writes,
        memcheck: Option<&Memcheck>,
    ) -> Result<Self, String> {
        let mut tool = Self {
            opt: opt.into(),
            plugin_flags: plugin_flags.into(),
            writes,
            memcheck: None,
            memory_errors: Vec::new(),
            probe: None,
            batch_hits: Vec::new(),
            limits: Limits::default(),
            start_up: Duration::ZERO,
            help: None,
            anchors: HashMap::new(),
        };
        let done = tool.opt(&LOCATED.map(String::from), b"").map_err(|failure| failure.to_string())?;
        match done.end {
            // A plugin that does not load is no error to the tool.
            _ if done.stderr.contains("Failed to load") => Err(diagnostics(&done.stderr, "")),
            Ok(true) if done.stdout.contains("\"builtin.module\"") => Ok(Self {
                start_up: Duration::from_millis(200) + 3 * done.cpu_time,
                memcheck: memcheck.cloned(),
                ..tool
            }),
            Ok(true) => Err("it printed none".into()),
            Ok(false) => Err(diagnostics(&done.stderr, "")),
            Err(death) => Err(format!("it {death}")),
        }
    }

    pub fn run(&mut self, program: &Path, arguments: &[String], input: &[u8]) -> Result<Done, Failure> {
        // A tool maps far more than it uses.
        let limits =
            Limits { time: self.limits.time + self.start_up, memory: self.limits.memory.saturating_add(512 << 20) };
        let (mut command, limits) = match &self.memcheck {
            Some(memcheck) => (memcheck.command(program), Memcheck::stretched(limits)),
            None => (Command::new(program), limits),
        };
        if let Some(probe) = self.probe.as_ref().filter(|_| program == self.opt) {
            probe.preload(&mut command);
        }
        let done = run_tool(command.args(arguments), input, limits, self.writes);
        let done = done.map_err(|error| Failure::Unavailable(format!("{}: {error}", program.display())))?;
        self.memory_errors.extend(self.memcheck.iter().flat_map(|_| errors_in(&done.stderr)));
        Ok(done)
    }

    pub fn opt(&mut self, arguments: &[String], input: &[u8]) -> Result<Done, Failure> {
        let common = ["--allow-unregistered-dialect", "--mlir-disable-threading"].map(String::from);
        self.run(&self.opt.clone(), &[&self.plugin_flags, &common[..], arguments].concat(), input)
    }

    /// Whether `--help` lists the pass with these options, if it lists any.
    pub fn lists(&mut self, pass: &Pass) -> Option<bool> {
        if self.help.is_none() {
            self.help = Some(Help::read(&self.unwatched(|tool| tool.opt(&["--help".into()], b"")).ok()?.stdout));
        }
        self.help.as_ref()?.lists(pass)
    }

    pub fn unwatched<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (memcheck, limits) = (self.memcheck.take(), std::mem::take(&mut self.limits));
        let result = work(self);
        (self.memcheck, self.limits) = (memcheck, limits);
        result
    }

    /// The arguments that make it run these passes. A plugin's pass has no flag, though `--help` lists one.
    pub fn arguments(&mut self, passes: &[Pass]) -> Vec<String> {
        if self.plugin_flags.is_empty() && passes.iter().all(|pass| pass.anchors.is_empty()) {
            return Pipeline(passes.into()).arguments();
        }
        vec![Pipeline(self.nested(passes)).as_one_argument()]
    }

    /// The passes with the nesting that a textual pipeline must spell out.
    pub fn nested(&mut self, passes: &[Pass]) -> Vec<Pass> {
        let unseen = passes.iter().filter(|pass| !self.anchors.contains_key(&pass.name));
        let unseen: Vec<Pass> = unseen.map(|pass| Pass::new(&pass.name, "")).collect();
        let (new, flagless): (Vec<_>, Vec<_>) = unseen.into_iter().partition(|_| self.plugin_flags.is_empty());
        for pass in flagless {
            let done = self.unwatched(|tool| tool.opt(&[Pipeline(vec![pass.clone()]).as_one_argument()], b""));
            let anchor = done.ok().and_then(|done| required_anchor(&done.stderr).map(String::from));
            self.anchors.insert(pass.name, anchor.into_iter().collect());
        }
        if !new.is_empty() {
            let arguments = [Pipeline(new.clone()).arguments(), vec!["--dump-pass-pipeline".into()]].concat();
            let dump = self.unwatched(|tool| tool.opt(&arguments, b"")).map(|done| done.stderr).unwrap_or_default();
            let dumped = dump
                .find("builtin.module(")
                .and_then(|start| dump[start..=dump.rfind(')')?].parse::<Pipeline>().ok())
                .unwrap_or_default();
            for Pass { name, .. } in new {
                let anchors = dumped.0.iter().rfind(|pass| pass.name == name).map(|pass| pass.anchors.clone());
                self.anchors.insert(name, anchors.unwrap_or_default());
            }
        }
        let nest = |pass: &Pass| Pass {
            anchors: if pass.anchors.is_empty() { &self.anchors[&pass.name] } else { &pass.anchors }.clone(),
            ..pass.clone()
        };
        passes.iter().map(nest).collect()
    }

    /// Runs one process over many inputs, and gives the output for each that it took without a complaint.
    ///
    /// After a death, the first input without an output is left out, and the rest are tried again.
    pub fn batch(&mut self, program: Option<&Path>, arguments: &[&str], inputs: &[String]) -> Vec<Option<String>> {
        let split = [format!("--split-input-file={MARKER}"), format!("--output-split-marker={MARKER}")];
        let (arguments, mut outputs): (Vec<String>, _) =
            (arguments.iter().map(|&word| word.into()).chain(split).collect(), Vec::new());
        self.batch_hits = vec![Vec::new(); inputs.len()];
        while inputs.len() > outputs.len() + 1 {
            let (input, errors) = (inputs[outputs.len()..].join(&format!("\n{MARKER}\n")), self.memory_errors.len());
            let done = match program {
                Some(program) => self.run(program, &arguments, input.as_bytes()),
                None => self.opt(&arguments, input.as_bytes()),
            };
            // An error of memcheck's could be any input's.
            let (Ok(done), true) = (done, self.memory_errors.drain(errors..).len() == 0) else { break };
            self.share_out_hits(&done.stdout, outputs.len());
            let mut parts: Vec<Option<String>> = done
                .stdout
                .split(MARKER)
                .map(|part| Some(part.trim().to_owned()).filter(|part| !part.is_empty()))
                .collect();
            match done.end {
                Err(_) if parts.len() <= inputs.len() - outputs.len() => {
                    parts.last_mut().into_iter().for_each(|last| *last = None)
                }
                Ok(_) if parts.len() == inputs.len() - outputs.len() => {}
                _ => break,
            }
            outputs.append(&mut parts);
        }
        outputs.resize(inputs.len(), None);
        outputs
    }

    /// A tool's output lags by up to a page, so a hit is of the first part that had not begun to be printed.
    fn share_out_hits(&mut self, printed: &str, first_input: usize) {
        let ends = printed.match_indices(MARKER).map(|(start, _)| start + MARKER.len() + "\n".len());
        let starts: Vec<usize> = [0].into_iter().chain(ends).collect();
        for (hit, position) in self.probe.iter_mut().flat_map(Probe::take_with_positions) {
            let input = first_input + starts.partition_point(|&start| start < position);
            let last = self.batch_hits.len() - 1;
            self.batch_hits[input.min(last)].push(hit);
        }
    }
}
