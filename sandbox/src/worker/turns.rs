//! Keeping a worker and its owner on one core.
//!
//! Only one of them runs at a time, and they switch a dozen times in a case. Left alone, the kernel wakes each on an
//! idle core, whose caches are cold and which a virtual machine has to get back from its host first. So a process is
//! pinned to its core while it waits for a message. Each message names the core that it was sent from, and the receiver
//! moves there. While a process works it is not pinned, so the kernel can still balance the load.

use std::mem::zeroed;

/// The core that this thread runs on, if that can be told.
pub(super) fn core() -> Option<usize> {
    // SAFETY: the call has no arguments.
    usize::try_from(unsafe { libc::sched_getcpu() }).ok()
}

/// Runs `wait` pinned to the current core. Then it moves to the core that `wait` names, if this thread may use that
/// core, and restores the thread's affinity.
pub(super) fn wait_here<T>(wait: impl FnOnce() -> (T, Option<usize>)) -> T {
    let (Some(allowed), Some(own)) = (allowed_cores(), core()) else { return wait().0 };
    pin_to(own, &allowed);
    let (result, theirs) = wait();
    if let Some(theirs) = theirs
        && theirs != own
    {
        pin_to(theirs, &allowed);
    }
    set_affinity(&allowed);
    result
}

fn allowed_cores() -> Option<libc::cpu_set_t> {
    // SAFETY: zeros are a valid set, and the call writes only to that.
    unsafe {
        let mut cores = zeroed();
        (libc::sched_getaffinity(0, size_of_val(&cores), &mut cores) == 0).then_some(cores)
    }
}

fn pin_to(core: usize, allowed: &libc::cpu_set_t) {
    // SAFETY: zeros are a valid set, and it has room for the core.
    unsafe {
        if core < libc::CPU_SETSIZE as usize && libc::CPU_ISSET(core, allowed) {
            let mut only = zeroed();
            libc::CPU_SET(core, &mut only);
            set_affinity(&only);
        }
    }
}

fn set_affinity(cores: &libc::cpu_set_t) {
    // SAFETY: the set is as large as stated.
    unsafe { libc::sched_setaffinity(0, size_of_val(cores), cores) };
}
