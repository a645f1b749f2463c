//! What a device needs to repeat a launch, and what it must leave in memory.

use super::Grid;
use crate::bytes::{decode, encode};
use crate::layout::extent;
use crate::machine::Machine;
use crate::marks::Mark;
use crate::memory::Pointer;
use crate::stop::Result;
use crate::store::Byte;
use crate::{Scalar, Value};
use plumb_ir::Type;
use serde::{Deserialize, Serialize};
use std::ops::Range;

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
    /// The memory that each workgroup has to itself.
    #[serde(default)]
    pub workgroup_bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Argument {
    Bytes(Contents),
    Address { buffer: usize, offset: u64 },
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Buffer {
    pub before: Contents,
    pub after: Contents,
    /// The floats of `after` that are only bounded.
    #[serde(default)]
    pub bounds: Vec<Bound>,
    /// The bytes of `after` that are part of a NaN, each with its offset, as the oracle has left them.
    #[serde(default)]
    pub nans: Vec<(usize, u8)>,
    /// The bytes that are uninitialized and that no thread reads, in order. A defined kernel may read such bytes, to copy them.
    #[serde(default)]
    pub unread: Vec<Range<usize>>,
}

/// Each end is a float of the same kind.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bound {
    pub offset: u64,
    pub low: Contents,
    pub high: Contents,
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
        for (own, other) in self.buffers.iter_mut().zip(&other.buffers) {
            for (byte, other_byte) in own.after.0.iter_mut().zip(&other.after.0) {
                if byte != other_byte {
                    *byte = None;
                }
            }
            own.bounds.retain(|bound| other.bounds.contains(bound));
            own.unread.retain(|gap| other.unread.contains(gap));
        }
    }
}

/// `None` if they hold an address, which means nothing on a device. A NaN or a bounded float is given as it is, and may
/// come back as another.
fn contents(bytes: &[Byte], is_given: bool) -> Option<Contents> {
    let plain = |byte: &Byte| match byte.mark {
        None => Some(Some(byte.data)),
        Some(Mark::Nan | Mark::Near(..)) => Some(is_given.then_some(byte.data)),
        Some(Mark::Unspecified | Mark::Poison(_)) => Some(None),
        Some(Mark::Pointer(_)) => None,
    };
    bytes.iter().map(plain).collect::<Option<_>>().map(Contents)
}

fn bounds(bytes: &[Byte]) -> Vec<Bound> {
    let bound_at = |offset: usize| {
        let Some(Mark::Near(kind, _)) = bytes[offset].mark else { return None };
        let size = kind.width() as usize / 8;
        let float = bytes.get(offset..offset + size).filter(|_| offset.is_multiple_of(size))?;
        let Ok(Value::Scalar(Scalar::Near(near))) = decode(float, &Type::Float(kind)) else { return None };
        let as_bytes = |end| Contents(kind.encode(end).to_le_bytes()[..size].iter().copied().map(Some).collect());
        let [low, high] = near.enclosure().map(as_bytes);
        Some(Bound { offset: offset as u64, low, high })
    };
    (0..bytes.len()).filter_map(bound_at).collect()
}

fn nans(bytes: &[Byte]) -> Vec<(usize, u8)> {
    let marked = bytes.iter().enumerate().filter(|(_, byte)| matches!(byte.mark, Some(Mark::Nan)));
    marked.map(|(offset, byte)| (offset, byte.data)).collect()
}

/// `base` is the address of the first byte.
fn unread(bytes: &[Byte], base: u64, reads: &[Range<u64>]) -> Vec<Range<usize>> {
    let mut is_unread: Vec<bool> = bytes.iter().map(|byte| matches!(byte.mark, Some(Mark::Poison(_)))).collect();
    for read in reads.iter().filter(|read| read.start >= base) {
        if let Some(flags) = is_unread.get_mut((read.start - base) as usize..(read.end - base) as usize) {
            flags.fill(false);
        }
    }
    let mut gaps = Vec::new();
    let mut offset = 0;
    for run in is_unread.chunk_by(bool::eq) {
        if run[0] {
            gaps.push(offset..offset + run.len());
        }
        offset += run.len();
    }
    gaps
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
        let is_small = self.state.memory.live_bytes <= MAX_RECORDED_BYTES;
        let snapshot = |&pointer: &Pointer| if is_small { self.state.memory.contents(pointer) } else { None };
        let before: Vec<Option<Vec<Byte>>> = allocations.iter().map(snapshot).collect();
        self.state.simt.depends_on_subgroups = false;
        self.state.simt.workgroup_bytes = 0;
        self.state.memory.reads = Some(Vec::new());
        run(self)?;
        let reads = self.state.memory.reads.take().unwrap_or_default();
        let buffer = |(&pointer, before): (&Pointer, Option<Vec<Byte>>)| {
            let before = before?;
            let after = self.state.memory.contents(pointer)?;
            Some(Buffer {
                before: contents(&before, true)?,
                after: contents(&after, false)?,
                bounds: bounds(&after),
                nans: nans(&after),
                unread: unread(&before, self.state.memory.allocation(pointer)?.base, &reads),
            })
        };
        let buffers: Option<Vec<Buffer>> = allocations.iter().zip(before).map(buffer).collect();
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
                workgroup_bytes: simt.workgroup_bytes,
            }),
            _ => simt.launches = None,
        }
        Ok(())
    }

    fn argument(&self, (value, ty): &Parameter, allocations: &mut Vec<Pointer>) -> Option<Argument> {
        let pointer = match *value {
            Value::Scalar(Scalar::Pointer(pointer @ Pointer { provenance: Some(_), .. })) => pointer,
            // A lowered host passes a pointer without provenance for a buffer that cannot be freed.
            Value::Scalar(Scalar::Pointer(Pointer { address, .. })) => {
                return Some(Argument::Bytes(Contents(address.to_le_bytes().map(Some).into())));
            }
            // Native code could give the kernel another value.
            Value::Scalar(Scalar::Near(_)) => return None,
            _ => {
                let padding = Byte { data: 0, mark: Some(Mark::Unspecified) };
                let mut bytes = vec![padding; extent(ty).ok()?.stride() as usize];
                encode(&mut bytes, ty, value).ok()?;
                return contents(&bytes, true).map(Argument::Bytes);
            }
        };
        let known = allocations.iter().position(|other| other.provenance == pointer.provenance);
        let buffer = known.unwrap_or(allocations.len());
        if known.is_none() {
            allocations.push(pointer);
        }
        Some(Argument::Address {
            buffer,
            offset: pointer.address.checked_sub(self.state.memory.allocation(pointer)?.base)?,
        })
    }
}
