//! Threads that examine cases, and what a fault of our own does to one.

use std::any::Any;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The oracle recurses at each call and each region.
pub(crate) const STACK: usize = 16 << 20;

/// Runs a job on so many threads, and waits for all of them.
pub fn on_jobs<Error: From<io::Error> + Send>(
    count: usize,
    job: impl Fn() -> Result<(), Error> + Sync,
) -> Result<(), Error> {
    std::thread::scope(|scope| {
        let start = |_| std::thread::Builder::new().stack_size(STACK).spawn_scoped(scope, &job);
        let jobs = (0..count).map(start).collect::<Result<Vec<_>, _>>()?;
        jobs.into_iter().try_for_each(|job| job.join().unwrap_or_else(|panic| resume_unwind(panic)))
    })
}

/// A panic in another job does not spoil what the jobs share.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Gives the message of a panic, so that a fault of our own costs one case, and not the rest of the night.
pub fn contained<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    let message = |panic: Box<dyn Any + Send>| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        format!("mlir-plumb panicked: {}", text.unwrap_or("with no message"))
    };
    catch_unwind(AssertUnwindSafe(work)).map_err(message)
}
