//! Printing the stack of a worker that is dying. The printing runs in a signal handler, so it must not allocate or lock.

use std::ffi::{CStr, c_void};
use std::mem::zeroed;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicI32, AtomicPtr, Ordering::Relaxed};

/// In a worker's output, the frames of a crash follow this line.
pub(crate) const BACKTRACE: &str = "plumb-backtrace\n";

/// This line takes the place of [`BACKTRACE`] if the frames are those of an endless recursion, in no order.
pub(crate) const RECURSION: &str = "plumb-recursion\n";

const CRASHES: [i32; 6] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGABRT, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP];

/// A cache of symbolized frames, indexed by address. To symbolize a frame is to search all of a library's symbols, and a
/// dozen searches cost more than a case does. The forks of a worker have the same addresses, so they share the cache.
static NAMES: AtomicPtr<[Name; SLOTS]> = AtomicPtr::new(null_mut());
const SLOTS: usize = 4_093;

/// Unwinding takes milliseconds. But it allocates if the JIT has compiled new code, and waits for ever if the crash is in
/// `malloc`, as after a miscompiled program has damaged the heap. After so long, the worker dies with no stack.
const SECONDS_TO_UNWIND: u32 = 2;

/// The most frames that are unwound. A stack that is this deep is searched for an endless recursion.
const MAX_DEPTH: usize = 400;
/// A frame that is on such a stack more often than this is part of the recursion.
const MAX_REPEATS: usize = 4;

/// The most frames that are printed for a crash, a hang and a recursion.
const CRASH_FRAMES: usize = 12;
const HANG_FRAMES: usize = 80;
const RECURSION_FRAMES: usize = 48;

/// The handler has a stack of its own, so that it can run after a stack overflow.
const HANDLER_STACK_BYTES: usize = 128 << 10;

static FATAL_SIGNAL: AtomicI32 = AtomicI32::new(libc::SIGABRT);

#[repr(C)]
struct Name {
    frame: *mut c_void,
    length: usize,
    line: [u8; 1_008],
}

/// glibc loads the unwinder on first use, which must not happen in a signal handler. Other threads wait for it here, so
/// that none forks while the dynamic loader is busy.
pub(crate) fn load_unwinder() {
    static UNWINDER: std::sync::Once = std::sync::Once::new();
    // SAFETY: the buffer has room for the one frame that is asked for.
    UNWINDER.call_once(|| _ = unsafe { libc::backtrace(&mut null_mut(), 1) });
}

/// Has this process and its forks print their stack when they crash.
pub(crate) fn print_at_crashes() {
    let stack = Vec::leak(vec![0_u8; HANDLER_STACK_BYTES]);
    // SAFETY: every structure is initialized, and neither the handler's stack nor the names are ever freed.
    unsafe {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let sharing = libc::MAP_SHARED | libc::MAP_ANONYMOUS;
        let names = libc::mmap(null_mut(), size_of::<[Name; SLOTS]>(), access, sharing, -1, 0);
        NAMES.store(if names == libc::MAP_FAILED { null_mut() } else { names.cast() }, Relaxed);
        let stack = libc::stack_t { ss_sp: stack.as_mut_ptr().cast(), ss_flags: 0, ss_size: stack.len() };
        libc::sigaltstack(&stack, null_mut());
    }
    for signal in CRASHES {
        print_at(signal);
    }
}

/// Has this process and its forks also print their stack when they run out of time.
///
/// A JIT must not use this, since unwinding its code allocates, and `malloc` may be locked at that moment.
pub fn print_at_hangs() {
    print_at(libc::SIGPROF);
}

fn print_at(signal: i32) {
    // SAFETY: the structure is initialized, and lives through the call.
    unsafe {
        let mut action: libc::sigaction = zeroed();
        action.sa_sigaction = print_and_die as extern "C" fn(i32) as usize;
        action.sa_flags = libc::SA_ONSTACK | libc::SA_RESETHAND | libc::SA_NODEFER;
        // Time that runs out during a crash does not make it a hang.
        libc::sigaddset(&mut action.sa_mask, libc::SIGPROF);
        libc::sigaction(signal, &action, null_mut());
    }
}

extern "C" fn print_and_die(signal: i32) {
    let mut stack = [null_mut(); MAX_DEPTH];
    FATAL_SIGNAL.store(signal, Relaxed);
    // SAFETY: the buffer is as long as stated, and all that the alarm's handler does is raise a signal.
    let depth = unsafe {
        libc::signal(libc::SIGALRM, die as extern "C" fn(i32) as usize);
        libc::alarm(SECONDS_TO_UNWIND);
        let depth = libc::backtrace(stack.as_mut_ptr(), MAX_DEPTH as i32);
        libc::alarm(0);
        depth as usize
    };
    let mut cycle = [null_mut(); RECURSION_FRAMES];
    let cycle_length = if depth == MAX_DEPTH { find_recursion(&stack, &mut cycle) } else { 0 };
    let (mark, frames) = if cycle_length > 0 {
        (RECURSION, &cycle[..cycle_length])
    } else {
        let most = if signal == libc::SIGPROF { HANG_FRAMES } else { CRASH_FRAMES };
        (BACKTRACE, &stack[..depth.min(most)])
    };
    print(mark.as_bytes());
    for &frame in frames {
        print_frame(frame);
    }
    // SAFETY: the default action has been restored, so the signal ends the process, at the latest as this returns.
    unsafe { libc::raise(signal) };
}

/// Puts each frame that recurs in `stack` into `cycle` once, as far as there is room, and gives their number.
fn find_recursion(stack: &[*mut c_void], cycle: &mut [*mut c_void]) -> usize {
    let mut length = 0;
    for frame in stack {
        let repeats = stack.iter().filter(|&other| other == frame).count();
        if repeats > MAX_REPEATS && length < cycle.len() && !cycle.contains(frame) {
            cycle[length] = *frame;
            length += 1;
        }
    }
    length
}

/// Ends a worker whose unwinding is stuck, with the signal that it was dying of.
extern "C" fn die(_alarm: i32) {
    // SAFETY: the default action has been restored, so the signal ends the process.
    unsafe { libc::raise(FATAL_SIGNAL.load(Relaxed)) };
}

/// Prints `library(symbol+)`, if the frame has a symbol.
fn print_frame(frame: *mut c_void) {
    // SAFETY: zeros are a valid `Name`, and one fork lives at a time.
    let names = unsafe { NAMES.load(Relaxed).as_mut() };
    let cached = names.map(|names| &mut names[frame as usize % SLOTS]);
    if let Some(name) = &cached
        && name.frame == frame
        && let Some(line) = name.line.get(..name.length)
    {
        return print(line);
    }
    // SAFETY: zeros are a valid `Dl_info`, and the names that the call gives are C strings of a loaded library.
    let parts: &[&[u8]] = unsafe {
        let mut info: libc::Dl_info = zeroed();
        let has_symbol = libc::dladdr(frame, &mut info) != 0 && !info.dli_fname.is_null() && !info.dli_sname.is_null();
        if has_symbol {
            &[CStr::from_ptr(info.dli_fname).to_bytes(), b"(", CStr::from_ptr(info.dli_sname).to_bytes(), b"+)\n"]
        } else {
            &[]
        }
    };
    for part in parts {
        print(part);
    }
    let length: usize = parts.iter().map(|part| part.len()).sum();
    if let Some(name) = cached
        && length <= name.line.len()
    {
        for (place, &byte) in name.line.iter_mut().zip(parts.iter().copied().flatten()) {
            *place = byte;
        }
        name.frame = frame;
        name.length = length;
    }
}

fn print(bytes: &[u8]) {
    if !bytes.is_empty() {
        // SAFETY: the buffer is as long as stated.
        unsafe { libc::write(libc::STDERR_FILENO, bytes.as_ptr().cast(), bytes.len()) };
    }
}
