//! A GPU as the second witness: compiling the kernels, and repeating on a device the launches that the oracle has run.

use crate::fault::{Cause, gist};
use crate::judge::Opinion;
use crate::session::Session;
use crate::{Checker, Error, Fault, Verdict};
use plumb_device::{Answer, Description, Device, Failure as DeviceFailure, Memory, Work};
use plumb_ir::{Attr, Block, Module, Op};
use plumb_lowering::worker::Limits;
use plumb_lowering::{Failure, Form, PATTERN_MARK, TO_BINARY, Target, to_binary};
use plumb_oracle::{Contents, Gpu, Options};
use std::collections::BTreeMap;
use std::io::Write;
use std::process::{Command, Stdio};

/// What stands for the pass in a finding about SPIR-V that is not valid.
pub const VALIDATION: &str = "spirv-val";

/// Where kernels run.
pub enum Devices {
    /// On this machine. Each target's device is opened when it is first needed.
    Local(BTreeMap<Target, Result<Device, String>>),
    /// Nowhere. The outcome has the work, for a device with subgroups of this size.
    Later(u32),
    /// Another machine has done this work, and has given this answer.
    Elsewhere(Box<(Work, Answer)>),
}

impl Default for Devices {
    fn default() -> Self {
        Self::Local(BTreeMap::new())
    }
}

impl Devices {
    pub(crate) fn restart(&mut self) {
        if let Self::Local(devices) = self {
            devices.values_mut().flatten().for_each(Device::restart);
        }
    }

    /// The device for a target, or why there is none.
    pub fn description(&mut self, target: Target) -> Result<Description, String> {
        match self {
            Self::Local(devices) => {
                let device = devices.entry(target).or_insert_with(|| {
                    (target == Target::Spirv).then(|| validate(&[])).transpose()?;
                    Device::open(target)
                });
                device.as_ref().map(|device| device.description().clone()).map_err(String::clone)
            }
            Self::Later(_) => Err("it is exported".into()),
            Self::Elsewhere(record) => Ok(record.1.device.clone()),
        }
    }

    fn run(&mut self, work: &Work) -> Result<Memory, DeviceFailure> {
        let device = match self {
            Self::Elsewhere(record) if record.0 == *work => return record.1.memory.clone(),
            Self::Local(devices) => devices.get_mut(&work.target).and_then(|device| device.as_mut().ok()),
            _ => None,
        };
        device
            .ok_or_else(|| DeviceFailure::Refused("the device has run other code than this toolchain makes".into()))?
            .run(work)
    }
}

/// What `spirv-val` has against a binary, or why it cannot be asked.
fn validate(binary: &[u8]) -> Result<Option<String>, String> {
    let mut command = Command::new(VALIDATION);
    command.args(["--target-env", "vulkan1.2", "-"]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
    let done = command.spawn().and_then(|mut child| {
        child.stdin.take().map(|mut input| input.write_all(binary));
        child.wait_with_output()
    });
    let done = done.map_err(|_| "there is no `spirv-val`; on Debian, `apt-get install spirv-tools`")?;
    let complaint = String::from_utf8_lossy(&done.stderr);
    let first = complaint.lines().next().unwrap_or_default();
    Ok((done.status.code() == Some(1)).then(|| first.splitn(3, ": ").last().unwrap_or(first).into()))
}

/// A module with just the GPU modules, as the pass that makes binaries takes them.
fn kernels_alone(lowered: &Module) -> Module {
    let for_binary = |op: &Op| {
        let name = op.symbol_name().filter(|_| &*op.name == "gpu.module")?;
        let Some(converted) = lowered.symbol(&format!("__spv__{name}")) else { return Some(op.clone()) };
        let target = Attr::opaque("#spirv.target_env<#spirv.vce<v1.0, [Shader], []>, #spirv.resource_limits<>>");
        let end = op.blocks().filter_map(|block| block.ops.last()).filter(|last| &*last.name == "gpu.module_end");
        let body = Block { arguments: Vec::new(), ops: [converted].into_iter().chain(end).cloned().collect() };
        let wrapper = Op::new("gpu.module").with_regions(vec![body.into()]);
        let attributes = [("sym_name".into(), Attr::string(name)), ("targets".into(), Attr::Array([target].into()))];
        Some(Op { attributes: attributes.into_iter().collect(), ..wrapper })
    };
    let mut kernels = lowered.with_body(lowered.body().iter().filter_map(for_binary).collect());
    // To SPIR-V every attribute is a decoration.
    kernels.walk_mut(&mut |op| {
        op.attributes = op.attributes.entries().iter().filter(|entry| &*entry.0 != PATTERN_MARK).cloned().collect()
    });
    kernels
}

/// The bytes of the first object of a `gpu.binary`. They are the last string in its attribute.
fn object(binary: &Op) -> Option<Contents> {
    let text = binary.attr("objects")?.as_array()?.first()?.to_string();
    let literal = text.rsplit('"').nth(1)?;
    let holder = plumb_ir::read(&format!("\"holder.op\"() {{bytes = \"{literal}\"}} : () -> ()")).ok()?;
    let Attr::String(bytes) = holder.body().first()?.attr("bytes")? else { return None };
    Some(Contents(bytes.strip_suffix(b"\n\0").unwrap_or(bytes).iter().copied().map(Some).collect()))
}

impl Checker {
    /// The PTX, the AMDGCN or the SPIR-V binary of each GPU module. The compiler holds some other module afterwards.
    pub(crate) fn binaries(&mut self, lowered: &Module) -> Result<BTreeMap<String, Contents>, Failure> {
        self.driver.limit(Limits::default());
        self.driver.load(kernels_alone(lowered).to_string().as_bytes(), "kernels")?;
        self.driver.apply(&[to_binary(lowered)])?;
        let compiled = plumb_ir::read(&self.driver.print(Form::Generic)?).unwrap_or_default();
        let code = compiled.body().iter().map(|binary| Some((binary.symbol_name()?.to_owned(), object(binary)?)));
        code.collect::<Option<_>>().ok_or_else(|| Failure::Refused("it has made no binary".into()))
    }
}

impl Session<'_> {
    /// Compiles the kernels of the current IR, runs them where there is a device, and compares.
    pub fn execute_kernels(&mut self) -> Result<(), Error> {
        (self.outcome.verdict, self.outcome.message) = self.verdict_of_the_oracle();
        let lowered = self.judge.detours.mended(self.current.module.clone(), self.judge.is_marked);
        let code = self.checker.binaries(&lowered);
        self.checker.driver.limit(self.limits);
        let code = match code {
            Ok(code) => code,
            Err(Failure::Unavailable(cause)) => return Err(Error::Unavailable(cause)),
            Err(Failure::Died { death, .. }) => {
                self.record_death(TO_BINARY, &death);
                return Ok(());
            }
            Err(failure) => {
                self.decline(format!("the kernels do not compile: {failure}"));
                return Ok(());
            }
        };
        let binaries = code.values().filter(|_| self.platform.target == Target::Spirv);
        let mut complaints =
            binaries.filter_map(|binary| validate(&binary.0.iter().flatten().copied().collect::<Vec<_>>()).ok()?);
        if let Some(complaint) = complaints.next() {
            let cause = Cause { detail: Some(gist(&complaint)), ..Cause::default() };
            let fault = Fault::new(
                Verdict::InvalidIr,
                Some(VALIDATION),
                cause,
                format!("the SPIR-V is not valid: {complaint}"),
            );
            self.record(Fault { before: Some(self.current.text.clone()), ..fault });
        } else if matches!(self.current.opinion, Opinion::Refines) {
            self.outcome.compiled = true;
            if let Err(why) = self.launch(&lowered, code) {
                self.outcome.message += &format!("; compiled, and not executed, since {why}");
            }
        }
        Ok(())
    }

    /// Or says why nothing ran.
    fn launch(&mut self, lowered: &Module, code: BTreeMap<String, Contents>) -> Result<(), String> {
        let target = self.platform.target;
        let device = self.checker.devices.description(target);
        let subgroup_size = match &self.checker.devices {
            Devices::Later(size) if target == Target::Spirv => *size,
            Devices::Later(_) => self.judge.gpu.subgroup_size,
            _ => device.clone()?.subgroup_size,
        };
        // What is left of a forgiven promise is one that a device cannot be told to ignore.
        let gpu = Gpu { subgroup_size, ..self.judge.gpu };
        let options = Options {
            steps: self.judge.steps(),
            forgives: &|_, _| true,
            gpu,
            records_launches: true,
            ..Options::default()
        };
        let run = plumb_oracle::run(lowered, self.judge.entry.unwrap_or_default(), options)
            .map_err(|error| error.to_string())?;
        let launches = match (run.launches.filter(|launches| !launches.is_empty()), run.end) {
            (Some(launches), _) => launches,
            (None, Err(stop)) => return Err(format!("with subgroups of {subgroup_size} lanes, {stop}")),
            (None, Ok(_)) => return Err("no launch can be repeated on a device".into()),
        };
        let work = self.outcome.work.insert(Work { target, code, launches });
        let (device, problem) = (
            device?,
            match self.checker.devices.run(work) {
                Ok(memory) => work.mismatch(&memory),
                Err(DeviceFailure::Died(how)) => Some(how),
                Err(DeviceFailure::Refused(why)) => return Err(why),
            },
        );
        (self.outcome.executed, self.outcome.ran_on) = (true, Some(device.to_string()));
        self.outcome.message = format!("the oracle and {device} agree");
        let program = self
            .checker
            .memcheck
            .as_ref()
            .filter(|_| self.watches && target == Target::Nvvm)
            .map(|memcheck| memcheck.program());
        // A defined program may load what is uninitialized, as long as it does not observe it.
        let has_gaps =
            || work.launches.iter().flat_map(|launch| &launch.buffers).any(|buffer| buffer.before.0.contains(&None));
        let misread = program
            .filter(|_| has_gaps() && !self.judge.source.computes_with_poison)
            .and_then(|program| plumb_device::initcheck(program, work));
        let (verdict, problem) = match (misread, problem) {
            (Some(report), _) => (Verdict::UninitRead, format!("initcheck reports \"{report}\"")),
            (None, Some(problem)) => (Verdict::BackendMismatch, problem),
            (None, None) => return Ok(()),
        };
        let cause = Cause { detail: Some(target.to_string()), is_on_device: true, ..Cause::default() };
        let fault = Fault::new(verdict, None, cause, format!("on {device}, {problem}"));
        self.record(Fault { needs_native_code: true, before: Some(self.current.text.clone()), ..fault });
        Ok(())
    }
}
