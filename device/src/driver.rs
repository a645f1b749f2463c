//! What CUDA and Vulkan have in common.

use crate::{Memory, Work};
use plumb_lowering::Card;
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};
use std::time::Duration;

/// How long the launches of one case may take. The oracle has run them in a fraction of this.
pub(crate) const KERNEL_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Failure {
    /// The work was not run, for this reason.
    Refused(String),
    /// The driver died, or the kernel faulted or hung.
    Died(String),
    /// The driver's compiler does not take code that is meant for it. This has its log.
    Rejected(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Description {
    pub name: String,
    /// It runs on the CPU.
    pub is_software: bool,
    pub subgroup_size: u32,
    /// For CUDA.
    #[serde(default)]
    pub card: Option<Card>,
}

pub(crate) trait Driver {
    fn description(&self) -> Description;
    /// How many devices of its kind the machine has.
    fn device_count(&self) -> usize;
    fn run(&self, work: &Work) -> Result<Memory, Failure>;
}

impl Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", if self.is_software { "the software device" } else { "the GPU" }, self.name)
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Refused(why) | Self::Died(why) => f.write_str(why),
            Self::Rejected(log) => write!(f, "the driver refuses the code: {log}"),
        }
    }
}
