//! The CPU time and the memory of processes, as `/proc` has them.

use std::time::Duration;

/// The unit of the times in `/proc`, on every Linux.
const TICK: Duration = Duration::from_millis(10);

/// The CPU time of this process and of all its workers, whether they have ended or not.
pub fn cpu_time() -> Duration {
    crate::process::own_and_reaped_time() + time_of_descendants(std::process::id())
}

/// The CPU time of another process and its descendants. A parent is read before its children, so a child that ends in
/// between is missed for now, and never counted twice.
pub(crate) fn cpu_time_of(process: u32) -> Duration {
    let status = std::fs::read_to_string(format!("/proc/{process}/stat")).unwrap_or_default();
    // The command's name is in parentheses and may hold spaces, so fields are counted from its end.
    let fields = status.rsplit(')').next().unwrap_or_default().split_whitespace();
    // These are `utime`, `stime`, `cutime` and `cstime`: its own times, and those of the children that it has waited for.
    let times = fields.skip(11).take(4);
    TICK * times.flat_map(str::parse::<u32>).sum::<u32>() + time_of_descendants(process)
}

fn time_of_descendants(process: u32) -> Duration {
    let threads = std::fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let children: String = threads.flat_map(|thread| std::fs::read_to_string(thread.path().join("children"))).collect();
    children.split_whitespace().flat_map(str::parse).map(cpu_time_of).sum()
}

/// A field of `/proc/PROCESS/status` that counts kilobytes.
fn bytes_of(process: &str, field: &str) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().next())?;
    Some(kilobytes.parse::<u64>().ok()? << 10)
}

/// The bytes of writable private memory that this process has mapped.
pub(crate) fn data_size() -> u64 {
    bytes_of("self", "VmData:").unwrap_or(u64::MAX)
}

/// The most bytes that a process has had resident since the last call.
pub fn take_peak_memory(process: u32) -> u64 {
    let peak = bytes_of(&process.to_string(), "VmHWM:");
    // Writing 5 to `clear_refs` resets the peak.
    let _ = std::fs::write(format!("/proc/{process}/clear_refs"), "5");
    peak.unwrap_or(0)
}
