//! A GPU as an executor. Each launch starts from memory of its own, and so has an observation of its own.

use super::{Executor, NotRun};
use crate::devices::Devices;
use crate::observation::Observation;
use plumb_device::{Failure, Memory, Work};
use plumb_oracle::{ArgumentBuffer, Contents, Datum, Input, Number};

impl Executor<Work> for Devices {
    /// The inputs are in the launches already.
    fn run(&mut self, work: &Work, _: &[Input]) -> Result<Vec<Observation>, NotRun> {
        match self.launch(work) {
            Ok(memory) => Ok(memory.iter().map(|buffers| observation(buffers.iter())).collect()),
            Err(Failure::Refused(why)) => Err(NotRun::Refused(why)),
            Err(failure @ (Failure::Died(_) | Failure::Rejected(_))) => Err(NotRun::DeviceLost(failure.to_string())),
        }
    }

    fn restart(&mut self) {
        Devices::restart(self);
    }
}

/// What the oracle has seen each launch leave.
pub(crate) fn expected_memory(work: &Work) -> Vec<Observation> {
    work.launches.iter().map(|launch| observation(launch.buffers.iter().map(|buffer| &buffer.after))).collect()
}

/// Each byte is a number.
fn observation<'c>(buffers: impl Iterator<Item = &'c Contents>) -> Observation {
    let buffer = |(argument, bytes): (usize, &Contents)| {
        let elements = bytes.0.iter().map(|byte| byte.map_or(Number::Unspecified, |byte| Number::Int(byte.into())));
        ArgumentBuffer { argument, contents: Some(Datum { shape: None, elements: elements.collect() }) }
    };
    Observation { buffers: buffers.enumerate().map(buffer).collect(), ..Observation::default() }
}

/// The bytes of such observations.
pub(crate) fn memory_in(observations: &[Observation]) -> Memory {
    let byte = |number: &Number| if let Number::Int(byte) = *number { u8::try_from(byte).ok() } else { None };
    let bytes =
        |buffer: &ArgumentBuffer| Contents(buffer.contents.iter().flat_map(|own| &own.elements).map(byte).collect());
    observations.iter().map(|observation| observation.buffers.iter().map(bytes).collect()).collect()
}
