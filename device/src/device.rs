//! The worker of each device, which all jobs share.

use crate::driver::{Driver, KERNEL_TIMEOUT};
use crate::{Description, Failure, Memory, Work, cuda, vulkan};
use plumb_lowering::Target;
use plumb_sandbox::{Limits, Worker, Writes};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

/// A driver keeps a little from each kernel, so a context is replaced after this many cases.
const CASES_PER_CONTEXT: usize = 2_000;

/// A device that did not open is tried again with exponential backoff. At most so many requests lie between two tries.
const LONGEST_PAUSE: usize = 256;

#[derive(Serialize, Deserialize)]
struct Reply {
    description: Description,
    device_count: usize,
    memory: Memory,
}

/// A worker is asked for its description, or to do some work.
type DeviceWorker = Worker<Option<Work>, Result<Reply, Failure>>;

/// A handle to a device. Each context takes hundreds of megabytes there, so all handles share one.
#[derive(Clone)]
pub struct Device {
    description: Description,
    count: usize,
    context: Arc<Mutex<Context>>,
}

struct Context {
    target: Target,
    number: usize,
    worker: DeviceWorker,
    cases: usize,
}

/// A [`Device`] that does not keep its context alive.
struct WeakDevice {
    description: Description,
    count: usize,
    context: Weak<Mutex<Context>>,
}

/// The devices that have been opened, by their target and their number.
static OPEN: Mutex<BTreeMap<(Target, usize), WeakDevice>> = Mutex::new(BTreeMap::new());

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn open_driver(target: Target, number: usize) -> Result<Box<dyn Driver>, Failure> {
    match target {
        Target::Spirv => Ok(Box::new(vulkan::Vulkan::open(number)?)),
        Target::Nvvm => Ok(Box::new(cuda::Cuda::open(number)?)),
        _ => Err(Failure::Refused(format!("{target} is judged by the oracle alone"))),
    }
}

fn spawn(target: Target, number: usize) -> Result<DeviceWorker, Failure> {
    // A driver does not survive a fork, so each fork opens its own.
    let serve = move || {
        let mut driver = None;
        move |work: Option<Work>| {
            let driver = driver.get_or_insert_with(|| open_driver(target, number)).as_ref().map_err(Failure::clone)?;
            let memory = match work {
                Some(work) => driver.run(&work)?,
                None => Memory::new(),
            };
            Ok(Reply { description: driver.description(), device_count: driver.device_count(), memory })
        }
    };
    // The worker is not confined, since a driver writes to its device and its caches. A kernel cannot name a file.
    Worker::spawn(Writes::Anywhere, serve).map_err(|error| Failure::Refused(format!("cannot start a worker: {error}")))
}

/// Drivers reserve far more memory than they use, so there is no limit on that.
fn call(worker: &mut DeviceWorker, work: Option<Work>) -> Result<Reply, Failure> {
    let reply = worker.call(&work, Limits { time: 3 * KERNEL_TIMEOUT, memory: u64::MAX });
    reply.map_err(|death| Failure::Died(format!("the driver {death}")))?
}

impl Device {
    /// The first device for a target, or why there is none and what to install.
    pub fn open(target: Target) -> Result<Self, String> {
        Self::numbered(target, 0)
    }

    /// Picks among the target's devices round-robin, so `turn` may be any number.
    pub fn for_turn(target: Target, turn: usize) -> Result<Self, String> {
        let first = Self::open(target)?;
        match turn % first.count {
            0 => Ok(first),
            number => Self::numbered(target, number),
        }
    }

    fn numbered(target: Target, number: usize) -> Result<Self, String> {
        let mut open = locked(&OPEN);
        if let Some(WeakDevice { description, count, context }) = open.get(&(target, number))
            && let Some(context) = context.upgrade()
        {
            return Ok(Self { description: description.clone(), count: *count, context });
        }
        let mut worker = spawn(target, number).map_err(|failure| failure.to_string())?;
        let Reply { description, device_count, .. } = call(&mut worker, None).map_err(|failure| failure.to_string())?;
        let context = Arc::new(Mutex::new(Context { target, number, worker, cases: 0 }));
        // A software device computes in its worker, so one that is shared would keep the jobs to one core.
        if !description.is_software {
            let context = Arc::downgrade(&context);
            open.insert(
                (target, number),
                WeakDevice { description: description.clone(), count: device_count, context },
            );
        }
        Ok(Self { description, count: device_count, context })
    }

    pub fn description(&self) -> &Description {
        &self.description
    }

    /// How many devices of its kind the machine has.
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn run(&self, work: &Work) -> Result<Memory, Failure> {
        let own = self.description.subgroup_size;
        if let Some(size) = work.launches.iter().find_map(|launch| launch.subgroup_size.filter(|&size| size != own)) {
            return Err(Failure::Refused(format!("it is for subgroups of {size} lanes, and the device has {own}")));
        }
        locked(&self.context).run(work)
    }

    /// Makes the next work start in a new context.
    pub fn restart(&self) {
        locked(&self.context).restart();
    }
}

impl Context {
    fn run(&mut self, work: &Work) -> Result<Memory, Failure> {
        if self.worker.is_lost() {
            self.worker = spawn(self.target, self.number)?;
            self.cases = 0;
        }
        // A failure to open the driver is no fault of the kernel. It lasts as long as the process, so the fork is replaced.
        if self.cases == 0
            && let Err(failure) = call(&mut self.worker, None)
        {
            self.worker.refresh();
            return Err(Failure::Refused(failure.to_string()));
        }
        let reply = call(&mut self.worker, Some(work.clone()));
        self.cases += 1;
        if matches!(reply, Err(Failure::Died(_))) || self.cases >= CASES_PER_CONTEXT {
            self.restart();
        }
        reply.map(|reply| reply.memory)
    }

    fn restart(&mut self) {
        if self.cases > 0 {
            self.cases = 0;
            self.worker.refresh();
        }
    }
}

/// Opens a device when it is first needed. If that fails, as it does while the GPU's memory is full, it tries again later.
pub struct Opener {
    target: Target,
    turn: usize,
    device: Result<Device, String>,
    requests: usize,
}

impl Opener {
    pub fn new(target: Target, turn: usize) -> Self {
        Self { target, turn, device: Err(String::new()), requests: 0 }
    }

    /// Each thread keeps to one device, so that a fault is confirmed where it has shown.
    pub fn for_this_thread(target: Target) -> Self {
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        thread_local!(static TURN: usize = THREADS.fetch_add(1, Relaxed));
        Self::new(target, TURN.with(|turn| *turn))
    }

    pub fn device(&mut self) -> Result<&Device, String> {
        self.requests += 1;
        if self.device.is_err() && (self.requests.is_power_of_two() || self.requests.is_multiple_of(LONGEST_PAUSE)) {
            self.device = Device::for_turn(self.target, self.turn);
        }
        self.device.as_ref().map_err(String::clone)
    }

    pub fn restart(&self) {
        if let Ok(device) = &self.device {
            device.restart();
        }
    }
}
