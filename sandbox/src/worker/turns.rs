//! Keeping a worker and its owner on one core.
//!
//! They take turns, a dozen times for a case. Left alone, the kernel wakes each on a core that is idle, whose caches
//! are cold and which a virtual machine has to get back from its host first. So each is bound to its core while it
//! waits. While it works it is free to be moved, and the other then follows it.

use std::mem::zeroed;

/// The core that this thread runs on, if that can be told.
pub(super) fn core() -> Option<usize> {
    // SAFETY: the call has no arguments.
    usize::try_from(unsafe { libc::sched_getcpu() }).ok()
}

/// Runs `wait` on this core, and goes on from the core that it gives, if this thread may use that.
pub(super) fn wait_here<T>(wait: impl FnOnce() -> (T, Option<usize>)) -> T {
    let (Some(allowed), Some(own)) = (allowed_cores(), core()) else { return wait().0 };
    bind_to(own, &allowed);
    let (result, theirs) = wait();
    theirs.into_iter().filter(|&theirs| theirs != own).for_each(|theirs| bind_to(theirs, &allowed));
    allow(&allowed);
    result
}

fn allowed_cores() -> Option<libc::cpu_set_t> {
    // SAFETY: zeros are a valid set, and the call writes only to that.
    unsafe {
        let mut cores = zeroed();
        (libc::sched_getaffinity(0, size_of_val(&cores), &mut cores) == 0).then_some(cores)
    }
}

fn bind_to(core: usize, allowed: &libc::cpu_set_t) {
    // SAFETY: zeros are a valid set, and it has room for the core.
    unsafe {
        if core < libc::CPU_SETSIZE as usize && libc::CPU_ISSET(core, allowed) {
            let mut only = zeroed();
            libc::CPU_SET(core, &mut only);
            allow(&only);
        }
    }
}

fn allow(cores: &libc::cpu_set_t) {
    // SAFETY: the set is as large as stated.
    unsafe { libc::sched_setaffinity(0, size_of_val(cores), cores) };
}
