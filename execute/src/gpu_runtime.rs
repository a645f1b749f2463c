//! What a host's lowered code calls in place of MLIR's wrappers around CUDA. All its work is done at once, in host memory.
//!
//! The oracle has run each launch, and a device has repeated it where there is one. So a launch here runs no kernel.
//! It checks that its grid, arguments and memory are those that the oracle saw, and writes the oracle's results.

use crate::runtime::{allocate, free};
use plumb_oracle::{Argument, Buffer, Contents, Launch};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::ffi::{CStr, c_void};

thread_local!(static LAUNCHES: RefCell<VecDeque<Launch>> = RefCell::default());

/// What `cuMemAlloc` guarantees.
const DEVICE_ALIGNMENT: usize = 256;

/// Sets the launches that the next run is to make, in order.
pub(crate) fn expect(launches: Vec<Launch>) {
    LAUNCHES.set(launches.into());
}

pub(crate) fn functions() -> impl Iterator<Item = (&'static CStr, *const ())> {
    let giving_a_handle =
        [c"mgpuStreamCreate", c"mgpuEventCreate", c"mgpuModuleLoad", c"mgpuModuleLoadJIT", c"mgpuModuleGetFunction"];
    let doing_nothing = [
        c"mgpuStreamDestroy",
        c"mgpuStreamSynchronize",
        c"mgpuStreamWaitEvent",
        c"mgpuEventDestroy",
        c"mgpuEventRecord",
        c"mgpuEventSynchronize",
        c"mgpuModuleUnload",
        c"mgpuMemHostRegisterMemRef",
        c"mgpuMemHostUnregisterMemRef",
    ];
    let others: [(&CStr, *const ()); 6] = [
        (c"mgpuMemAlloc", allocate_on_device as _),
        (c"mgpuMemFree", free as _),
        (c"mgpuMemcpy", libc::memmove as _),
        (c"mgpuMemset16", fill::<u16> as _),
        (c"mgpuMemset32", fill::<u32> as _),
        (c"mgpuLaunchKernel", launch as _),
    ];
    let giving_a_handle = giving_a_handle.map(|name| (name, handle as _));
    giving_a_handle.into_iter().chain(doing_nothing.map(|name| (name, nothing as _))).chain(others)
}

extern "C" fn handle() -> *mut c_void {
    std::ptr::dangling_mut()
}

extern "C" fn nothing() {}

extern "C" fn allocate_on_device(bytes: usize) -> *mut c_void {
    allocate(DEVICE_ALIGNMENT, bytes)
}

extern "C" fn fill<T: Copy>(start: *mut T, value: T, count: usize) {
    for position in 0..count {
        // SAFETY: compiled code passes a buffer of so many elements. If it does not, that is the fault that is looked for.
        unsafe { start.add(position).write_unaligned(value) };
    }
}

fn give_up(why: &str) -> ! {
    eprintln!("a launch {why}");
    std::process::abort()
}

fn agree(expected: &Contents, actual: &[u8]) -> bool {
    expected.0.iter().zip(actual).all(|(expected, actual)| expected.is_none_or(|byte| byte == *actual))
}

extern "C" fn launch(
    _kernel: *mut c_void,
    blocks_x: usize,
    blocks_y: usize,
    blocks_z: usize,
    threads_x: usize,
    threads_y: usize,
    threads_z: usize,
    _shared_bytes: i32,
    _stream: *mut c_void,
    parameters: *const *const u8,
) {
    let sizes = [blocks_x, blocks_y, blocks_z, threads_x, threads_y, threads_z];
    if sizes.contains(&0) {
        return;
    }
    let Some(launch) = LAUNCHES.with_borrow_mut(VecDeque::pop_front) else {
        give_up("is one more than the oracle has seen")
    };
    if !launch.grid.blocks.iter().chain(&launch.grid.threads).map(|&size| size as usize).eq(sizes) {
        give_up("has another grid than in the oracle");
    }
    let mut starts = vec![std::ptr::null_mut::<u8>(); launch.buffers.len()];
    // SAFETY: compiled code passes the address of each parameter, and those are as the oracle has seen them. If they are
    // not, that is the fault that is looked for.
    unsafe {
        for (position, argument) in launch.arguments.iter().enumerate() {
            let parameter = parameters.add(position).read();
            match argument {
                Argument::Bytes(bytes) if agree(bytes, std::slice::from_raw_parts(parameter, bytes.0.len())) => {}
                Argument::Bytes(_) => give_up(&format!("has another argument {position} than in the oracle")),
                Argument::Address { buffer, offset } => {
                    starts[*buffer] = parameter.cast::<*mut u8>().read_unaligned().wrapping_sub(*offset as usize);
                }
            }
        }
        for (buffer, start) in launch.buffers.iter().zip(starts) {
            replay(buffer, start);
        }
    }
}

/// Checks that the memory at `start` is what the oracle had before the launch, and writes what it had afterwards.
///
/// # Safety
/// `start` must be the address of memory as long as the buffer.
unsafe fn replay(buffer: &Buffer, start: *mut u8) {
    // SAFETY: each offset lies within the buffer.
    unsafe {
        for (offset, (before, after)) in buffer.before.0.iter().zip(&buffer.after.0).enumerate() {
            // A byte that is unspecified afterwards is not checked, since it may have been part of a NaN before.
            let Some(after) = *after else { continue };
            if before.is_some_and(|before| before != start.add(offset).read()) {
                give_up("is given other memory than in the oracle");
            }
            // Only bytes that change are written, since the buffer may be a constant global.
            if *before != Some(after) {
                start.add(offset).write(after);
            }
        }
        for &(offset, byte) in &buffer.nans {
            if buffer.before.0[offset] != Some(byte) {
                start.add(offset).write(byte);
            }
        }
    }
}
