//! Giving up the work that is under way, when the process has been told to end or its time is up.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// How often a wait for a worker or a tool looks whether it has been cancelled.
pub(crate) const POLL_INTERVAL: Duration = Duration::from_millis(100);

static IS_CANCELLED: AtomicBool = AtomicBool::new(false);

thread_local!(static DEADLINE: Cell<Option<Instant>> = const { Cell::new(None) });

/// From now on, every request to a worker and every run of a tool ends as [`Fate::Cancelled`](crate::Fate::Cancelled).
pub fn cancel() {
    IS_CANCELLED.store(true, Relaxed);
}

/// Like [`cancel`], but for this thread alone and from the deadline on. `None` removes the deadline.
pub fn cancel_at(deadline: Option<Instant>) {
    DEADLINE.set(deadline);
}

/// Whether this thread's work is cancelled.
///
/// If so, what was concluded since the last check may rest on work that was cut short, and must not be recorded.
pub fn is_cancelled() -> bool {
    IS_CANCELLED.load(Relaxed) || DEADLINE.get().is_some_and(|deadline| Instant::now() >= deadline)
}
