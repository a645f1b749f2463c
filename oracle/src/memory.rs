//! Memory as bytes with provenance, bounds, liveness and an initialized bit.

use crate::bytes::{decode, encode};
use crate::effects::Effects;
use crate::layout::extent;
use crate::races::Races;
use crate::stop::{Cause, Limit, Result, stop, undefined};
use crate::value::PoisonId;
use crate::{Undefined, Value};
use plumb_ir::Type;

const MAX_LIVE_BYTES: u64 = 32 << 20;

/// What `malloc` guarantees.
pub(crate) const HEAP_ALIGNMENT: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer {
    pub(crate) address: u64,
    /// The only allocation that may be reached through it.
    pub(crate) provenance: Option<AllocationId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct AllocationId(u32);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Storage {
    Heap,
    Stack,
    Global,
    Constant,
    /// What the threads of one workgroup share.
    Workgroup,
}

#[derive(Clone, Copy)]
pub(crate) enum Byte {
    Data(u8),
    /// Part of a NaN: a NaN when read as a float, and unspecified when read as an integer.
    Nan(u8),
    Pointer(u8, AllocationId),
    Unspecified,
    /// Uninitialized memory holds the poison of the op that allocated it.
    Poison(PoisonId),
}

#[derive(Clone)]
pub(crate) struct Allocation {
    pub base: u64,
    pub size: u64,
    pub alignment: u64,
    pub storage: Storage,
    /// `None` once it is released.
    bytes: Option<Vec<Byte>>,
    exposed: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Memory {
    /// In order of address. No address is used twice.
    allocations: Vec<Allocation>,
    live_bytes: u64,
    /// Moves every allocation, so that a second run can show what depends on addresses.
    pub displacement: u64,
    pub is_zeroed: bool,
    pub races: Races,
    /// Those of each running function that has declared any, outermost first.
    pub effects: Vec<Effects>,
}

impl Pointer {
    pub(crate) const NULL: Self = Self { address: 0, provenance: None };

    pub(crate) fn offset(self, bytes: i64) -> Self {
        Self { address: self.address.wrapping_add_signed(bytes), ..self }
    }
}

impl Memory {
    /// The address is a multiple of `alignment` and of no higher power of two, so that a false claim shows.
    pub fn allocate(&mut self, size: u64, alignment: u64, storage: Storage, fill: PoisonId) -> Result<Pointer> {
        if size.max(alignment) > MAX_LIVE_BYTES || self.live_bytes + size > MAX_LIVE_BYTES {
            return stop(Cause::Limit(Limit::Memory(MAX_LIVE_BYTES)));
        }
        self.live_bytes += size;
        let free = self.allocations.last().map_or(1 << 32, |last| last.base + last.size) + self.displacement;
        let base = (free + 64).next_multiple_of(2 * alignment) + alignment;
        let bytes = Some(vec![if self.is_zeroed { Byte::Data(0) } else { Byte::Poison(fill) }; size as usize]);
        self.allocations.push(Allocation { base, size, alignment, storage, bytes, exposed: false });
        Ok(Pointer { address: base, provenance: Some(AllocationId(self.allocations.len() as u32 - 1)) })
    }

    pub fn allocation(&self, pointer: Pointer) -> Option<&Allocation> {
        pointer.provenance.map(|id| &self.allocations[id.0 as usize])
    }

    fn allocation_mut(&mut self, pointer: Pointer) -> Option<&mut Allocation> {
        pointer.provenance.map(|id| &mut self.allocations[id.0 as usize])
    }

    pub fn make_constant(&mut self, pointer: Pointer) {
        if let Some(allocation) = self.allocation_mut(pointer) {
            allocation.storage = Storage::Constant;
        }
    }

    /// Ends an allocation's life without asking who may.
    pub fn release(&mut self, pointer: Pointer) {
        let bytes = self.allocation_mut(pointer).and_then(|allocation| allocation.bytes.take());
        self.live_bytes -= bytes.map_or(0, |bytes| bytes.len() as u64);
    }

    pub fn free(&mut self, pointer: Pointer) -> Result<()> {
        match self.allocation(pointer) {
            Some(Allocation { bytes: None, .. }) => undefined(Undefined::DoubleFree),
            Some(&Allocation { storage: Storage::Heap, base, size, .. }) if base == pointer.address => {
                // To other threads, and to a function's declared effects, it is a write.
                self.access(pointer, size, true)?;
                self.release(pointer);
                Ok(())
            }
            _ => undefined(Undefined::InvalidFree),
        }
    }

    /// The id that the next allocation will have.
    pub fn next_id(&self) -> AllocationId {
        AllocationId(self.allocations.len() as u32)
    }

    /// Whether this allocation or a later one was made on the heap.
    pub fn has_heap_allocation_from(&self, first: AllocationId) -> bool {
        self.allocations[first.0 as usize..].iter().any(|allocation| allocation.storage == Storage::Heap)
    }

    /// The number of heap allocations that are still live.
    pub fn leaked(&self) -> usize {
        self.allocations.iter().filter(|each| each.storage == Storage::Heap && each.bytes.is_some()).count()
    }

    /// Gives the address, and lets [`Self::pointer_at`] find the allocation again.
    pub fn expose(&mut self, pointer: Pointer) -> u64 {
        if let Some(allocation) = self.allocation_mut(pointer) {
            allocation.exposed = true;
        }
        pointer.address
    }

    pub fn has_exposed_addresses(&self) -> bool {
        self.allocations.iter().any(|allocation| allocation.exposed)
    }

    pub fn pointer_at(&self, address: u64) -> Pointer {
        let candidate = self.allocations.partition_point(|allocation| allocation.base <= address).checked_sub(1);
        let holds = |&index: &usize| {
            let allocation = &self.allocations[index];
            allocation.exposed && address - allocation.base <= allocation.size
        };
        Pointer { address, provenance: candidate.filter(holds).map(|index| AllocationId(index as u32)) }
    }

    /// Whether it points into its allocation or just past the end, live or not.
    pub fn in_bounds(&self, pointer: Pointer) -> bool {
        self.allocation(pointer).is_some_and(|each| pointer.address.wrapping_sub(each.base) <= each.size)
    }

    /// The bytes of one access, if it is allowed.
    pub fn access(&mut self, pointer: Pointer, length: u64, writes: bool) -> Result<&mut [Byte]> {
        let refused = |on_read, on_write| undefined(if writes { on_write } else { on_read });
        let Pointer { address, provenance } = pointer;
        let Some(id) = provenance else {
            return refused(
                Undefined::ReadWithoutProvenance { address },
                Undefined::WriteWithoutProvenance { address },
            );
        };
        let Allocation { base, size, storage, bytes, .. } = &mut self.allocations[id.0 as usize];
        let Some(bytes) = bytes else { return refused(Undefined::ReadAfterFree, Undefined::WriteAfterFree) };
        let size = *size;
        let start = address.wrapping_sub(*base);
        if start > size || length > size - start {
            let offset = start as i64;
            return refused(
                Undefined::ReadOutOfBounds { length, offset, size },
                Undefined::WriteOutOfBounds { length, offset, size },
            );
        }
        if writes && *storage == Storage::Constant {
            return undefined(Undefined::WriteToConstant);
        }
        for effects in &self.effects {
            effects.ensure_allowed(id, *storage, writes)?;
        }
        self.races.record(pointer.address, length, writes, *storage)?;
        Ok(&mut bytes[start as usize..(start + length) as usize])
    }

    pub fn load(&mut self, pointer: Pointer, ty: &Type) -> Result<Value> {
        decode(self.access(pointer, extent(ty)?.stored, false)?, ty)
    }

    pub fn store(&mut self, pointer: Pointer, ty: &Type, value: &Value) -> Result<()> {
        encode(self.access(pointer, extent(ty)?.stored, true)?, ty, value)
    }

    /// What the live allocation that `pointer` belongs to holds. Looking is no access.
    pub fn contents(&self, pointer: Pointer) -> Option<&[Byte]> {
        self.allocation(pointer)?.bytes.as_deref()
    }

    /// Copies bytes as they are, poison and provenance included.
    pub fn copy(&mut self, from: Pointer, to: Pointer, length: u64) -> Result<()> {
        if length > 0 {
            let bytes = self.access(from, length, false)?.to_vec();
            self.access(to, length, true)?.copy_from_slice(&bytes);
        }
        Ok(())
    }
}

pub(crate) fn ensure_aligned(pointer: Pointer, alignment: u64) -> Result<()> {
    if pointer.address.is_multiple_of(alignment) {
        return Ok(());
    }
    undefined(Undefined::Misaligned { required: alignment, actual: 1 << pointer.address.trailing_zeros().min(63) })
}
