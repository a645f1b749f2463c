//! Running a tool to its end, within limits.

use crate::worker::{Death, Limits, confine, cpu_time_of, kill_group, reap};
use std::io::{self, Seek, Write};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::{Duration, Instant};

/// A tool that prints more than this is taken to print for ever.
const MOST_OUTPUT: u64 = 2 << 30;

/// The time counts anew whenever the tool prints, so one hang in a batch is found as soon as a hang alone.
#[derive(Clone, Copy, Default)]
pub(crate) struct Budget(pub Limits);

pub(crate) struct Done {
    pub stdout: String,
    pub stderr: String,
    /// Whether it succeeded, or how it died.
    pub end: Result<bool, Box<Death>>,
    pub cpu_time: Duration,
    pub peak_memory: u64,
}

pub(crate) fn run(command: &mut Command, input: &[u8], Budget(limits): Budget) -> io::Result<Done> {
    let [mut stdin, stdout, stderr] = [tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?];
    stdin.write_all(input).and_then(|()| stdin.rewind())?;
    command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).process_group(0);
    let mut child = command.env("LLVM_DISABLE_SYMBOLIZATION", "1").spawn()?;
    confine(child.id(), limits.memory, MOST_OUTPUT);
    let (mut printed, mut since, mut cpu_time, mut pause) =
        (0, (Duration::ZERO, Instant::now()), Duration::ZERO, Duration::from_millis(1));
    let ((status, cpu_time, peak_memory), is_late) = loop {
        if let Some(end) = reap(child.id())? {
            break (end, false);
        }
        // A tool may be a script around the real one.
        cpu_time = cpu_time.max(cpu_time_of(child.id()));
        if std::mem::replace(&mut printed, stdout.metadata()?.len()) != printed {
            since = (cpu_time, Instant::now());
        }
        // Only a tool that is blocked, and so uses no CPU time, lasts as long as the second.
        if cpu_time - since.0 > limits.time || since.1.elapsed() > Duration::from_secs(5) + limits.time * 10 {
            kill_group(child.id());
            break ((child.wait()?, cpu_time, 0), true);
        }
        std::thread::sleep(pause);
        pause = (pause + pause / 8).min(Duration::from_millis(20));
    };
    let [stdout, stderr] = [stdout, stderr].map(|mut file| {
        let mut bytes = Vec::new();
        file.rewind()
            .and_then(|()| io::Read::read_to_end(&mut file, &mut bytes))
            .map(|_| String::from_utf8_lossy(&bytes).into_owned())
    });
    let (stdout, stderr) = (stdout?, stderr?);
    let is_diagnostic = status.code() == Some(1) && !stderr.contains("LLVM ERROR");
    let end = if status.success() || is_diagnostic {
        Ok(status.success())
    } else {
        Err(Death::of_tool(status, is_late, limits, &stderr).into())
    };
    Ok(Done { stdout, stderr, end, cpu_time, peak_memory })
}
