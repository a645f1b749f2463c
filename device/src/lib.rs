//! Running compiled kernels on Vulkan or CUDA, in a worker process. It links no LLVM.
//!
//! The drivers are loaded at run time, so a machine without them only has no device. The worker keeps its context from
//! case to case. A kernel that hangs or faults costs that context, and the next case gets a new one.

mod bundle;
#[allow(unsafe_code)]
mod cuda;
mod initcheck;
#[allow(unsafe_code)]
mod vulkan;

pub use bundle::{Answer, BundleError, Exported, read_bundle};
pub use initcheck::{initcheck, serve_initcheck};
use plumb_lowering::Target;
use plumb_oracle::{Argument, Contents, Launch};
use plumb_sandbox::{Limits, Worker, Writes};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::time::Duration;

/// How long the launches of one case may take. The oracle has run them in a fraction of this.
const PATIENCE: Duration = Duration::from_secs(10);

/// A driver keeps a little from each kernel, so a context is replaced after this many cases.
const CASES_PER_CONTEXT: usize = 2_000;

/// What a device is to do for one case.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Work {
    pub target: Target,
    /// The PTX or the SPIR-V binary of each GPU module.
    pub code: BTreeMap<String, Contents>,
    /// Each starts from the memory that the oracle had before it.
    pub launches: Vec<Launch>,
}

/// For each launch, what each of its buffers holds afterwards.
pub type Memory = Vec<Vec<Contents>>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Failure {
    /// The work was not run, for this reason.
    Refused(String),
    /// The driver died, or the kernel faulted or hung.
    Died(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Description {
    pub name: String,
    /// It runs on the CPU.
    pub is_software: bool,
    pub subgroup_size: u32,
}

trait Driver {
    fn description(&self) -> Description;
    fn run(&self, work: &Work) -> Result<Memory, Failure>;
}

/// A worker is asked for its description, or to do some work.
type Reply = Result<(Description, Memory), Failure>;

pub struct Device {
    target: Target,
    description: Description,
    worker: Worker<Option<Work>, Reply>,
    cases: usize,
}

fn open(target: Target) -> Result<Box<dyn Driver>, Failure> {
    match target {
        Target::Spirv => Ok(Box::new(vulkan::Vulkan::open()?)),
        Target::Nvvm => Ok(Box::new(cuda::Cuda::open()?)),
        _ => Err(Failure::Refused(format!("{target} is judged by the oracle alone"))),
    }
}

impl Device {
    /// The best device for a target, or why there is none and what to install.
    pub fn open(target: Target) -> Result<Self, String> {
        // A driver does not survive a fork, so each fork opens its own.
        let serve = move || {
            let mut driver = None;
            move |work: Option<Work>| {
                let driver = driver.get_or_insert_with(|| open(target)).as_ref().map_err(Failure::clone)?;
                Ok((driver.description(), work.map_or(Ok(Memory::new()), |work| driver.run(&work))?))
            }
        };
        // It writes to its device and to its own caches. A kernel has no way to name a file.
        let mut worker =
            Worker::spawn(Writes::Anywhere, serve).map_err(|error| format!("cannot start a worker: {error}"))?;
        let (description, _) = call(&mut worker, None).map_err(|failure| failure.to_string())?;
        Ok(Self { target, description, worker, cases: 0 })
    }

    pub fn description(&self) -> &Description {
        &self.description
    }

    pub fn run(&mut self, work: &Work) -> Result<Memory, Failure> {
        let own = self.description.subgroup_size;
        if let Some(size) = work.launches.iter().find_map(|launch| launch.subgroup_size.filter(|&size| size != own)) {
            return Err(Failure::Refused(format!("it is for subgroups of {size} lanes, and the device has {own}")));
        }
        if self.worker.is_lost() {
            *self = Self::open(self.target).map_err(Failure::Refused)?;
        }
        let reply = call(&mut self.worker, Some(work.clone()));
        self.cases += 1;
        if matches!(reply, Err(Failure::Died(_))) || self.cases >= CASES_PER_CONTEXT {
            self.restart();
        }
        reply.map(|reply| reply.1)
    }

    /// Makes the next work start in a new context.
    pub fn restart(&mut self) {
        if std::mem::take(&mut self.cases) > 0 {
            self.worker.refresh();
        }
    }
}

/// Drivers reserve far more memory than they use, so there is no limit on that.
fn call(worker: &mut Worker<Option<Work>, Reply>, work: Option<Work>) -> Reply {
    let reply = worker.call(&work, Limits { time: 3 * PATIENCE, memory: u64::MAX });
    reply.map_err(|death| Failure::Died(format!("the driver {death}")))?
}

impl Work {
    fn code_of(&self, launch: &Launch) -> Result<Vec<u8>, Failure> {
        let is_whole = |argument: &Argument| match *argument {
            Argument::Address { buffer, offset } => {
                launch.buffers.get(buffer).is_some_and(|buffer| offset <= buffer.before.0.len() as u64)
            }
            Argument::Bytes(_) => true,
        };
        let code = self.code.get(&launch.module).filter(|_| launch.arguments.iter().all(is_whole));
        code.map(plain)
            .ok_or_else(|| Failure::Refused(format!("the launch of @{} lacks its code or a buffer", launch.kernel)))
    }

    /// Says where the memory is not what the oracle expects, if it is anywhere.
    pub fn mismatch(&self, memory: &Memory) -> Option<String> {
        self.launches.iter().zip(memory).find_map(|(launch, buffers)| {
            let mut pairs = launch.buffers.iter().zip(buffers).enumerate();
            pairs.find_map(|(number, (expected, actual))| {
                let (expected, actual) = (&expected.after.0, &actual.0);
                let wrong = expected
                    .iter()
                    .zip(actual)
                    .position(|(expected, actual)| expected.is_some() && expected != actual)?
                    / 4
                    * 4;
                let word = |bytes: &[Option<u8>]| {
                    String::from(Contents(bytes[wrong..].iter().take(4).rev().copied().collect()))
                };
                let (kernel, actual, expected) = (&launch.kernel, word(actual), word(expected));
                Some(format!("@{kernel} leaves 0x{actual} at byte {wrong} of its buffer {number}, not 0x{expected}"))
            })
        })
    }
}

/// What may be anything is a pattern that no program is likely to compute.
fn plain(contents: &Contents) -> Vec<u8> {
    contents.0.iter().map(|byte| byte.unwrap_or(0xA5)).collect()
}

fn definite(bytes: &[u8]) -> Contents {
    Contents(bytes.iter().copied().map(Some).collect())
}

impl Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", if self.is_software { "the software device" } else { "the GPU" }, self.name)
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (Self::Refused(why) | Self::Died(why)) = self;
        f.write_str(why)
    }
}
