//! Printing the stack of a worker that is dying. All of it runs in a signal handler, so nothing allocates.

use std::ffi::{CStr, c_void};
use std::mem::zeroed;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicI32, AtomicPtr, Ordering::Relaxed};

/// In a worker's output, the frames of a crash follow this line.
pub(crate) const BACKTRACE: &str = "plumb-backtrace\n";

/// Or this one, if they are the functions of an endless recursion, in no order.
pub(crate) const RECURSION: &str = "plumb-recursion\n";

const CRASHES: [i32; 6] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGABRT, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP];

/// Naming a frame is a search through all of a library's symbols, and a dozen cost more than a case does. The forks of
/// a worker have the same addresses, so they share the names that they have found.
static NAMES: AtomicPtr<[Name; SLOTS]> = AtomicPtr::new(null_mut());
const SLOTS: usize = 4_093;

/// Unwinding takes milliseconds. But it allocates if the JIT has compiled new code, and waits for ever if the crash is in
/// `malloc`, as after a miscompiled program has damaged the heap. After so long, the worker dies with no stack.
const SECONDS_TO_UNWIND: u32 = 2;

static FATAL_SIGNAL: AtomicI32 = AtomicI32::new(libc::SIGABRT);

#[repr(C)]
struct Name {
    frame: *mut c_void,
    length: usize,
    line: [u8; 1_008],
}

/// The unwinder is loaded on first use, which a signal handler must not be. Other threads wait for it here, so that
/// none forks while the loader is busy.
pub(crate) fn load_unwinder() {
    static UNWINDER: std::sync::Once = std::sync::Once::new();
    // SAFETY: the buffer has room for the one frame that is asked for.
    UNWINDER.call_once(|| _ = unsafe { libc::backtrace(&mut null_mut(), 1) });
}

/// Has this process and its forks print their stack when they crash.
pub(crate) fn print_at_crashes() {
    let stack = Vec::leak(vec![0_u8; 128 << 10]);
    // SAFETY: every structure is initialized, and neither the handler's stack nor the names are ever freed.
    unsafe {
        let (access, sharing) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED | libc::MAP_ANONYMOUS);
        let names = libc::mmap(null_mut(), size_of::<[Name; SLOTS]>(), access, sharing, -1, 0);
        NAMES.store(if names == libc::MAP_FAILED { null_mut() } else { names.cast() }, Relaxed);
        let stack = libc::stack_t { ss_sp: stack.as_mut_ptr().cast(), ss_flags: 0, ss_size: stack.len() };
        libc::sigaltstack(&stack, null_mut());
    }
    CRASHES.into_iter().for_each(print_at);
}

/// And when they run out of time. That is not for a JIT: unwinding its code allocates, and `malloc` may be locked.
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
    const DEEP: usize = 400;
    let (mut stack, mut cycle, mut length) = ([null_mut(); DEEP], [null_mut(); 48], 0);
    FATAL_SIGNAL.store(signal, Relaxed);
    // SAFETY: the buffer is as long as stated, and all that the alarm's handler does is raise a signal.
    let depth = unsafe {
        libc::signal(libc::SIGALRM, die as extern "C" fn(i32) as usize);
        libc::alarm(SECONDS_TO_UNWIND);
        let depth = libc::backtrace(stack.as_mut_ptr(), DEEP as i32);
        libc::alarm(0);
        depth as usize
    };
    for frame in stack.iter().filter(|&frame| depth == DEEP && stack.iter().filter(|&other| other == frame).count() > 4)
    {
        if length < cycle.len() && !cycle.contains(frame) {
            cycle[length] = *frame;
            length += 1;
        }
    }
    let (mark, frames) = match length {
        0 => (BACKTRACE, &stack[..depth.min(if signal == libc::SIGPROF { 80 } else { 12 })]),
        _ => (RECURSION, &cycle[..length]),
    };
    print(mark.as_bytes());
    frames.iter().copied().for_each(print_frame);
    // SAFETY: the default action has been restored, so the signal ends the process, at the latest as this returns.
    unsafe { libc::raise(signal) };
}

extern "C" fn die(_alarm: i32) {
    // SAFETY: the default action has been restored, so the signal ends the process.
    unsafe { libc::raise(FATAL_SIGNAL.load(Relaxed)) };
}

/// Prints `library(symbol+)`, if the frame has a symbol.
fn print_frame(frame: *mut c_void) {
    // SAFETY: zeros are a valid `Name`, and one fork lives at a time.
    let mut known = unsafe { NAMES.load(Relaxed).as_mut() }.map(|names| &mut names[frame as usize % SLOTS]);
    if let Some(line) = known.as_ref().filter(|name| name.frame == frame).and_then(|name| name.line.get(..name.length))
    {
        return print(line);
    }
    // SAFETY: zeros are a valid `Dl_info`, and the names that the call gives are C strings of a loaded library.
    let parts: &[&[u8]] = unsafe {
        let mut info: libc::Dl_info = zeroed();
        match libc::dladdr(frame, &mut info) != 0 && !info.dli_fname.is_null() && !info.dli_sname.is_null() {
            true => {
                &[CStr::from_ptr(info.dli_fname).to_bytes(), b"(", CStr::from_ptr(info.dli_sname).to_bytes(), b"+)\n"]
            }
            false => &[],
        }
    };
    parts.iter().for_each(|part| print(part));
    let length = parts.iter().map(|part| part.len()).sum();
    if let Some(name) = known.take_if(|name| length <= name.line.len()) {
        name.line.iter_mut().zip(parts.iter().copied().flatten()).for_each(|(place, &byte)| *place = byte);
        (name.frame, name.length) = (frame, length);
    }
}

fn print(bytes: &[u8]) {
    if !bytes.is_empty() {
        // SAFETY: the buffer is as long as stated.
        unsafe { libc::write(2, bytes.as_ptr().cast(), bytes.len()) };
    }
}
