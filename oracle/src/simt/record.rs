//! What a device needs to repeat a launch, and what it must leave in memory.

use super::Grid;
use crate::bytes::encode;
use crate::layout::extent;
use crate::machine::Machine;
use crate::marks::Mark;
use crate::memory::Pointer;
use crate::stop::Result;
use crate::store::Byte;
use crate::{Scalar, Value};
use plumb_ir::Type;
use serde::{Deserialize, Serialize};

/// A launch is not recorded while more memory than this is live.
const MAX_RECORDED_BYTES: u64 = 32 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Launch {
    /// The names of the GPU module and of the kernel in it.
    pub module: String,
    pub kernel: String,
    pub grid: Grid,
    /// The parameters of the lowered kernel, or its bindings, in order.
    pub arguments: Vec<Argument>,
    pub buffers: Vec<Buffer>,
    /// The size of a subgroup that the results hold for, if they depend on it.
    pub subgroup_size: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Argument {
    Bytes(Contents),
    Address { buffer: usize, offset: u64 },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Buffer {
    pub before: Contents,
    pub after: Contents,
}

/// Bytes, with `None` for those that may be anything. As text they are pairs of hexadecimal digits, or `??`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Contents(pub Vec<Option<u8>>);

/// What a lowered kernel is given, with its type.
pub(crate) type Parameter = (Value, Type);

impl From<Contents> for String {
    fn from(contents: Contents) -> Self {
        contents.0.into_iter().map(|byte| byte.map_or_else(|| "??".into(), |byte| format!("{byte:02x}"))).collect()
    }
}

impl TryFrom<String> for Contents {
    type Error = &'static str;

    fn try_from(text: String) -> std::result::Result<Self, Self::Error> {
        let digit = |byte: u8| char::from(byte).to_digit(16);
        let byte = |pair: &[u8]| match *pair {
            [b'?', b'?'] => Some(None),
            [high, low] => Some(Some((digit(high)? << 4 | digit(low)?) as u8)),
            _ => None,
        };
        text.as_bytes()
            .chunks(2)
            .map(byte)
            .collect::<Option<_>>()
            .map(Self)
            .ok_or("bytes are pairs of hexadecimal digits, or `??`")
    }
}

impl Launch {
    pub(crate) fn keep_what_is_alike(&mut self, other: &Self) {
        let bytes = self
            .buffers
            .iter_mut()
            .zip(&other.buffers)
            .flat_map(|(own, other)| own.after.0.iter_mut().zip(&other.after.0));
        bytes.filter(|(own, other)| own != other).for_each(|(own, _)| *own = None);
    }
}

/// `None` if they hold an address, which means nothing on a device. A NaN is given as it is, and may come back as any.
fn contents(bytes: &[Byte], is_given: bool) -> Option<Contents> {
    let plain = |byte: &Byte| match byte.mark {
        None => Some(Some(byte.data)),
        Some(Mark::Nan) => Some(is_given.then_some(byte.data)),
        Some(Mark::Unspecified | Mark::Near(..) | Mark::Poison(_)) => Some(None),
        Some(Mark::Pointer(_)) => None,
    };
    bytes.iter().map(plain).collect::<Option<_>>().map(Contents)
}

impl Machine<'_> {
    /// Runs a launch of a lowered kernel, and records it if launches are recorded.
    pub(crate) fn recorded(
        &mut self,
        [module, kernel]: [&str; 2],
        grid: Grid,
        parameters: &[Parameter],
        run: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if self.state.simt.launches.is_none() || grid.blocks.contains(&0) || grid.threads.contains(&0) {
            return run(self);
        }
        let mut allocations: Vec<Pointer> = Vec::new();
        let arguments: Option<Vec<_>> =
            parameters.iter().map(|parameter| self.argument(parameter, &mut allocations)).collect();
        let snapshot = |m: &Self, is_given| -> Option<Vec<Contents>> {
            (m.state.memory.live_bytes <= MAX_RECORDED_BYTES).then_some(())?;
            allocations.iter().map(|&pointer| contents(&m.state.memory.contents(pointer)?, is_given)).collect()
        };
        let before = snapshot(self, true);
        self.state.simt.depends_on_subgroups = false;
        run(self)?;
        let buffers = before.zip(snapshot(self, false)).map(|(before, after)| {
            before.into_iter().zip(after).map(|(before, after)| Buffer { before, after }).collect()
        });
        let simt = &mut self.state.simt;
        let subgroup_size = simt.depends_on_subgroups.then_some(simt.gpu.subgroup_size);
        match (arguments.zip(buffers), &mut simt.launches) {
            (Some((arguments, buffers)), Some(launches)) => launches.push(Launch {
                module: module.into(),
                kernel: kernel.into(),
                grid,
                arguments,
                buffers,
                subgroup_size,
            }),
            _ => simt.launches = None,
        }
        Ok(())
    }

    fn argument(&self, (value, ty): &Parameter, allocations: &mut Vec<Pointer>) -> Option<Argument> {
        let Value::Scalar(Scalar::Pointer(pointer)) = *value else {
            let mut bytes = vec![Byte::plain(0); extent(ty).ok()?.stride() as usize];
            encode(&mut bytes, ty, value).ok()?;
            return contents(&bytes, true).map(Argument::Bytes);
        };
        let known = allocations.iter().position(|other| other.provenance == pointer.provenance);
        let buffer = known.unwrap_or(allocations.len());
        allocations.extend(known.is_none().then_some(pointer));
        Some(Argument::Address {
            buffer,
            offset: pointer.address.checked_sub(self.state.memory.allocation(pointer)?.base)?,
        })
    }
}
