//! The worker's side of a call: putting the arguments in memory, and reading the results from there.

use crate::call::{Call, RawOutput, RawResult, ResultKind, Slot, bits_in};
use crate::runtime::{self, Unranked};
use std::ffi::c_void;
use valgrind_requests::memcheck;

/// The trampoline, or an entry that takes and returns nothing, and so ignores both pointers.
pub(crate) type Entry = extern "C" fn(arguments: *const u128, results: *mut u128);

pub(crate) fn invoke(entry: Entry, call: &Call) -> RawOutput {
    let mut output = RawOutput::default();
    output.printed = runtime::session(|| {
        let buffers: Vec<*mut c_void> = call.buffers.iter().map(|bytes| on_the_heap(bytes, call.alignment)).collect();
        let arguments: Vec<u128> = call.arguments.iter().map(|slot| slot_bits(slot, &buffers)).collect();
        let mut slots = vec![0_u128; call.results.iter().map(ResultKind::slots).sum()];
        entry(arguments.as_ptr(), slots.as_mut_ptr());
        // A function may return what it has not initialized. The oracle sees whether that matters.
        memcheck::make_mem_defined(slots.as_ptr().cast(), size_of_val(&slots[..]));
        let mut rest = &slots[..];
        for kind in &call.results {
            let (own, later) = rest.split_at(kind.slots());
            output.results.push(result(kind, own));
            rest = later;
        }
        for (&buffer, given) in buffers.iter().zip(&call.buffers) {
            output.buffers.push(runtime::is_allocated(buffer).then(|| copy_of(buffer.cast(), given.len())));
        }
    });
    output
}

/// Copies bytes to a buffer from the runtime's allocator, so that compiled code may free it.
fn on_the_heap(bytes: &[u8], alignment: usize) -> *mut c_void {
    let buffer = runtime::allocate(alignment, bytes.len());
    // SAFETY: the buffer has just been allocated with this length. If that has failed, the worker is out of memory.
    unsafe { buffer.copy_from(bytes.as_ptr().cast(), bytes.len()) };
    buffer
}

fn slot_bits(slot: &Slot, buffers: &[*mut c_void]) -> u128 {
    match slot {
        Slot::Bits(bits) => *bits,
        Slot::Buffer(position) => buffers[*position].expose_provenance() as u128,
        Slot::Descriptor(fields) => {
            let bytes = fields.iter().flat_map(|field| (slot_bits(field, buffers) as u64).to_le_bytes());
            on_the_heap(&bytes.collect::<Vec<u8>>(), align_of::<u64>()).expose_provenance() as u128
        }
    }
}

fn copy_of(address: *const u8, length: usize) -> Vec<u8> {
    // SAFETY: the oracle has found the memory live. If native code has made it otherwise, that is the fault that is
    // being looked for, and it can harm only this worker.
    let bytes = unsafe { std::slice::from_raw_parts(address, length) }.to_vec();
    memcheck::make_mem_defined(bytes.as_ptr().cast(), length);
    bytes
}

fn result(kind: &ResultKind, slots: &[u128]) -> RawResult {
    let &ResultKind::MemRef { rank, element_size } = kind else {
        return RawResult { shape: None, elements: slots.to_vec() };
    };
    let fields: Vec<usize> = slots.iter().map(|&slot| slot as usize).collect();
    let memref = match rank {
        Some(rank) => Unranked { rank, descriptor: fields.as_ptr().cast() },
        None => Unranked { rank: fields[0], descriptor: std::ptr::with_exposed_provenance(fields[1]) },
    };
    let addresses = runtime::addresses(&memref, element_size as isize);
    RawResult {
        shape: Some(memref.sizes_and_strides().0.iter().map(|&size| size as i64).collect()),
        elements: addresses.map(|address| bits_in(&copy_of(address, element_size))).collect(),
    }
}
