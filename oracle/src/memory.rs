//! Memory as bytes with provenance, bounds, liveness and an initialized bit.

use crate::aliasing::Aliasing;
use crate::bytes::{decode, decode_word, encode, encode_word};
use crate::effects::Effects;
use crate::layout::extent;
use crate::marks::Mark;
use crate::races::Races;
use crate::stop::{Cause, Limit, Result, stop, undefined};
use crate::store::{Byte, Span, Store};
use crate::value::PoisonId;
use crate::{Scalar, Undefined, Value};
use plumb_ir::Type;
use std::ops::Range;

/// The limit on allocations and tensors together.
pub(crate) const MAX_LIVE_BYTES: u64 = 512 << 20;
/// How many bytes are unpacked at a time.
const CHUNK: u64 = 1 << 12;
/// The limit on one load or store, whose value is unpacked as a whole.
const MAX_ACCESSED_BYTES: u64 = 16 << 20;
/// Addresses begin here, so that none fits in 32 bits.
const FIRST_ADDRESS: u64 = 1 << 32;
/// The least number of bytes between two allocations, so that the end of one is never the start of the next.
const GAP: u64 = 64;

/// What `malloc` guarantees.
pub(crate) const HEAP_ALIGNMENT: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer {
    pub(crate) address: u64,
    /// The only allocation that may be reached through it.
    pub(crate) provenance: Option<AllocationId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct AllocationId(pub u32);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Storage {
    Heap,
    Stack,
    Global,
    Constant,
    /// What the threads of one workgroup share.
    Workgroup,
}

#[derive(Clone)]
pub(crate) struct Allocation {
    pub base: u64,
    pub size: u64,
    pub alignment: u64,
    pub storage: Storage,
    /// `None` once it is released.
    bytes: Option<Store>,
    exposed: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Memory {
    /// In order of address. No address is used twice.
    allocations: Vec<Allocation>,
    pub live_bytes: u64,
    /// The live bytes that are on the stack, and the most that ever were.
    stack_bytes: u64,
    pub most_stack_bytes: u64,
    /// Moves every allocation, so that a second run can show what depends on addresses.
    pub displacement: u64,
    pub is_zeroed: bool,
    pub races: Races,
    /// The addresses that the threads of a launch have read, while that is being recorded.
    pub reads: Option<Vec<Range<u64>>>,
    pub aliasing: Aliasing,
    /// The memory effects of each running function that has declared any, outermost first.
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
        if storage == Storage::Stack {
            self.stack_bytes += size;
            self.most_stack_bytes = self.most_stack_bytes.max(self.stack_bytes);
        }
        let free = self.allocations.last().map_or(FIRST_ADDRESS, |last| last.base + last.size) + self.displacement;
        let base = (free + GAP).next_multiple_of(2 * alignment) + alignment;
        let bytes = Some(Store::new(size as usize, (!self.is_zeroed).then_some(Mark::Poison(fill))));
        self.allocations.push(Allocation { base, size, alignment, storage, bytes, exposed: false });
        Ok(Pointer { address: base, provenance: Some(AllocationId(self.allocations.len() as u32 - 1)) })
    }

    /// The allocation that a pointer may reach, whichever arguments it has been passed as.
    pub fn origin(&self, pointer: Pointer) -> Option<AllocationId> {
        pointer.provenance.map(|id| self.aliasing.origin(id))
    }

    pub fn allocation(&self, pointer: Pointer) -> Option<&Allocation> {
        self.origin(pointer).map(|id| &self.allocations[id.0 as usize])
    }

    fn allocation_mut(&mut self, pointer: Pointer) -> Option<&mut Allocation> {
        self.origin(pointer).map(|id| &mut self.allocations[id.0 as usize])
    }

    pub fn make_constant(&mut self, pointer: Pointer) {
        if let Some(allocation) = self.allocation_mut(pointer) {
            allocation.storage = Storage::Constant;
        }
    }

    /// Makes an allocation a whole number of words, with zeros where it is uninitialized and after its end.
    ///
    /// Poison is kept by the byte, and would spread to the whole word where code loads one to get at a part of it.
    pub fn fill_words(&mut self, pointer: Pointer, word: u64) {
        let Some(mut contents) = self.contents(pointer) else { return };
        let size = contents.len().next_multiple_of(word as usize);
        self.live_bytes += (size - contents.len()) as u64;
        contents.resize(size, Byte::plain(0));
        for byte in contents.iter_mut().filter(|byte| matches!(byte.mark, Some(Mark::Poison(_)))) {
            *byte = Byte::plain(0);
        }
        let mut bytes = Store::new(size, None);
        bytes.span(0..size).write(&contents);
        if let Some(allocation) = self.allocation_mut(pointer) {
            allocation.size = size as u64;
            allocation.bytes = Some(bytes);
        }
    }

    /// Ends an allocation's life without asking who may.
    pub fn release(&mut self, pointer: Pointer) {
        if let Some(allocation) = self.allocation_mut(pointer)
            && allocation.bytes.take().is_some()
        {
            let Allocation { size, storage, .. } = *allocation;
            self.live_bytes -= size;
            if storage == Storage::Stack {
                self.stack_bytes -= size;
            }
        }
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

    /// As [`ensure_aligned`], but from the start of the allocation. A device aligns those far more than MLIR asks for.
    pub fn ensure_aligned_within(&self, pointer: Pointer, alignment: u64) -> Result<()> {
        let base = self.allocation(pointer).map_or(0, |allocation| allocation.base);
        ensure_aligned(Pointer { address: pointer.address.wrapping_sub(base), ..pointer }, alignment)
    }

    /// Whether it points into its allocation or just past the end, live or not.
    pub fn in_bounds(&self, pointer: Pointer) -> bool {
        self.allocation(pointer).is_some_and(|each| pointer.address.wrapping_sub(each.base) <= each.size)
    }

    /// The bytes of one access, if it is allowed.
    pub fn access(&mut self, pointer: Pointer, length: u64, writes: bool) -> Result<Span<'_>> {
        let refused = |on_read, on_write| undefined(if writes { on_write } else { on_read });
        let Pointer { address, provenance } = pointer;
        let Some(provenance) = provenance else {
            return refused(
                Undefined::ReadWithoutProvenance { address },
                Undefined::WriteWithoutProvenance { address },
            );
        };
        let id = self.aliasing.origin(provenance);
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
        if self.aliasing.has_promises() {
            self.aliasing.record(provenance, address..address + length, writes)?;
        }
        if self.races.is_concurrent() {
            self.races.record(pointer.address, length, writes, *storage)?;
            if let Some(reads) = self.reads.as_mut().filter(|_| !writes || self.races.atomic.is_some()) {
                reads.push(address..address + length);
            }
        }
        Ok(bytes.span(start as usize..(start + length) as usize))
    }

    pub fn load(&mut self, pointer: Pointer, ty: &Type) -> Result<Value> {
        let size = accessed_size(ty)?;
        if is_word(ty) {
            return self.load_scalar(pointer, ty, size).map(Value::from);
        }
        decode(&self.access(pointer, size, false)?.bytes(), ty)
    }

    /// For a type that [`is_word`], and takes `size` bytes.
    #[inline]
    pub fn load_scalar(&mut self, pointer: Pointer, ty: &Type, size: u64) -> Result<Scalar> {
        let span = self.access(pointer, size, false)?;
        match span.word() {
            Some((word, mark)) => Ok(decode_word(word, mark, ty)),
            None => crate::operands::as_scalar(&decode(&span.bytes(), ty)?),
        }
    }

    pub fn store(&mut self, pointer: Pointer, ty: &Type, value: &Value) -> Result<()> {
        let size = accessed_size(ty)?;
        if let (&Value::Scalar(scalar), true) = (value, is_word(ty)) {
            return self.store_scalar(pointer, ty, size, scalar);
        }
        let mut span = self.access(pointer, size, true)?;
        // Padding keeps what it held.
        let mut bytes = span.bytes();
        encode(&mut bytes, ty, value)?;
        span.write(&bytes);
        Ok(())
    }

    /// For a type that [`is_word`], and takes `size` bytes.
    #[inline]
    pub fn store_scalar(&mut self, pointer: Pointer, ty: &Type, size: u64, scalar: Scalar) -> Result<()> {
        let (word, mark) = encode_word(scalar, ty);
        self.access(pointer, size, true)?.write_word(word, mark);
        Ok(())
    }

    pub fn is_live(&self, pointer: Pointer) -> bool {
        self.allocation(pointer).is_some_and(|allocation| allocation.bytes.is_some())
    }

    /// What the live allocation that `pointer` belongs to holds. Looking is no access.
    pub fn contents(&self, pointer: Pointer) -> Option<Vec<Byte>> {
        let allocation = self.allocation(pointer)?;
        Some(allocation.bytes.as_ref()?.bytes(0..allocation.size as usize))
    }

    /// Copies bytes as they are, poison and provenance included. The ranges may overlap.
    pub fn copy(&mut self, from: Pointer, to: Pointer, length: u64) -> Result<()> {
        if length == 0 {
            return Ok(());
        }
        if let Some(data) = self.access(from, length, false)?.plain().map(<[u8]>::to_vec) {
            self.access(to, length, true)?.write_plain(&data);
            return Ok(());
        }
        self.access(to, length, true)?;
        let chunks = length.div_ceil(CHUNK);
        // As in `memmove`, a copy to a higher address begins at the end, so that no byte is overwritten unread.
        let goes_backwards = to.address > from.address;
        for chunk in 0..chunks {
            let start = CHUNK * if goes_backwards { chunks - 1 - chunk } else { chunk };
            let size = CHUNK.min(length - start);
            let mut bytes = self.access(from.offset(start as i64), size, false)?.bytes();
            for byte in &mut bytes {
                // A bound is one on a whole float, and says nothing of a part.
                if let Some(Mark::Near(kind, _)) = byte.mark
                    && !(from.address | to.address | length).is_multiple_of((kind.width() / 8).into())
                {
                    *byte = Byte::UNSPECIFIED;
                }
            }
            self.access(to.offset(start as i64), size, true)?.write(&bytes);
        }
        Ok(())
    }
}

/// Whether it is an integer, a float or a pointer.
pub(crate) fn is_word(ty: &Type) -> bool {
    matches!(ty, Type::Int(1..=128, _) | Type::Index | Type::Float(_) | Type::Pointer(_))
}

fn accessed_size(ty: &Type) -> Result<u64> {
    let size = extent(ty)?.stored;
    if size > MAX_ACCESSED_BYTES { stop(Cause::Limit(Limit::Access(MAX_ACCESSED_BYTES))) } else { Ok(size) }
}

pub(crate) fn ensure_aligned(pointer: Pointer, alignment: u64) -> Result<()> {
    if pointer.address.is_multiple_of(alignment) {
        return Ok(());
    }
    undefined(Undefined::Misaligned { required: alignment, actual: 1 << pointer.address.trailing_zeros().min(63) })
}
