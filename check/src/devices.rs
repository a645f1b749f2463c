//! Where kernels run.

use plumb_device::{Answer, Description, Device, Failure, Memory, Opener, Work};
use plumb_lowering::{Card, Target};
use plumb_sandbox::on_path;
use std::collections::BTreeMap;

/// The program that validates SPIR-V.
pub(crate) const VALIDATOR: &str = "spirv-val";
pub(crate) const NO_VALIDATOR: &str = "there is no `spirv-val`; on Debian, `apt-get install spirv-tools`";

pub enum Devices {
    /// On this machine.
    Local(BTreeMap<Target, Opener>),
    /// Nowhere. The outcome has the work, for a Vulkan device with subgroups of this size, or for this card.
    Later { subgroup_size: u32, card: Option<Card> },
    /// Another machine has done this work, and has given this answer.
    Elsewhere(Box<(Work, Answer)>),
}

impl Default for Devices {
    fn default() -> Self {
        Self::Local(BTreeMap::new())
    }
}

fn local(devices: &mut BTreeMap<Target, Opener>, target: Target) -> Result<&Device, String> {
    // A driver may do anything with SPIR-V that is not valid.
    if target == Target::Spirv && on_path(VALIDATOR).is_none() {
        return Err(NO_VALIDATOR.into());
    }
    devices.entry(target).or_insert_with(|| Opener::for_this_thread(target)).device()
}

impl Devices {
    pub(crate) fn restart(&mut self) {
        if let Self::Local(devices) = self {
            devices.values().for_each(Opener::restart);
        }
    }

    /// The device for a target, or why there is none.
    pub fn description(&mut self, target: Target) -> Result<Description, String> {
        match self {
            Self::Local(devices) => local(devices, target).map(|device| device.description().clone()),
            Self::Later { .. } => Err("it is exported".into()),
            Self::Elsewhere(record) => Ok(record.1.device.clone()),
        }
    }

    /// The one that PTX is to be made for.
    pub(crate) fn card(&mut self) -> Option<Card> {
        match self {
            Self::Local(devices) => local(devices, Target::Nvvm).ok()?.description().card,
            Self::Later { card, .. } => *card,
            Self::Elsewhere(record) => record.0.card(),
        }
    }

    pub(crate) fn launch(&mut self, work: &Work) -> Result<Memory, Failure> {
        match self {
            Self::Local(devices) => local(devices, work.target).map_err(Failure::Refused)?.run(work),
            Self::Elsewhere(record) if record.0.gives_the_same_as(work) => record.1.memory.clone(),
            _ => Err(Failure::Refused("the device has run other code than this toolchain makes".into())),
        }
    }
}
