//! Where kernels run.

use plumb_device::{Answer, Description, Device, Failure, Memory, Work};
use plumb_lowering::Target;
use plumb_sandbox::on_path;
use std::collections::BTreeMap;

/// The program that validates SPIR-V.
pub(crate) const VALIDATOR: &str = "spirv-val";
pub(crate) const NO_VALIDATOR: &str = "there is no `spirv-val`; on Debian, `apt-get install spirv-tools`";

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
        // A driver may do anything with SPIR-V that is not valid.
        let open = || match target {
            Target::Spirv if on_path(VALIDATOR).is_none() => Err(NO_VALIDATOR.into()),
            _ => Device::open(target),
        };
        match self {
            Self::Local(devices) => {
                let device = devices.entry(target).or_insert_with(open);
                device.as_ref().map(|device| device.description().clone()).map_err(String::clone)
            }
            Self::Later(_) => Err("it is exported".into()),
            Self::Elsewhere(record) => Ok(record.1.device.clone()),
        }
    }

    pub(crate) fn launch(&mut self, work: &Work) -> Result<Memory, Failure> {
        let device = match self {
            Self::Elsewhere(record) if record.0 == *work => return record.1.memory.clone(),
            Self::Local(devices) => devices.get_mut(&work.target).and_then(|device| device.as_mut().ok()),
            _ => None,
        };
        device
            .ok_or_else(|| Failure::Refused("the device has run other code than this toolchain makes".into()))?
            .run(work)
    }
}
