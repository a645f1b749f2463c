//! Ending in good order on Ctrl-C, on a request to end, and when the terminal goes away.

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

/// Work that has begun gets this long to finish.
const GRACE: Duration = Duration::from_millis(1_500);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Gives a flag that such a signal sets. Soon after, whatever still waits for a worker or a tool is cancelled.
pub fn interruption() -> std::io::Result<&'static AtomicBool> {
    // Under `nohup` a campaign is meant to outlive its terminal.
    let hang_up = Some(SIGHUP).filter(|&signal| !plumb_sandbox::ignores(signal));
    let mut signals = Signals::new([SIGINT, SIGTERM].into_iter().chain(hang_up))?;
    std::thread::Builder::new().spawn(move || {
        signals.forever().next();
        INTERRUPTED.store(true, Relaxed);
        std::thread::sleep(GRACE);
        plumb_sandbox::cancel();
    })?;
    Ok(&INTERRUPTED)
}
