//! Running a tool to its end, within limits.

use crate::cancellation::is_cancelled;
use crate::confinement::{Confinement, Writes};
use crate::death::{Death, Ending};
use crate::janitor::Watched;
use crate::limits::Limits;
use crate::process::{self, Reaped};
use crate::usage::cpu_time_of;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

/// A tool that prints more than this is taken to print for ever.
const MOST_OUTPUT: u64 = 2 << 30;

pub struct Done {
    pub stdout: String,
    pub stderr: String,
    /// Whether it succeeded or gave an ordinary diagnostic, or else how it died.
    pub end: Result<bool, Box<Death>>,
    /// `None` if a signal ended it.
    pub exit_code: Option<i32>,
    pub cpu_time: Duration,
    pub peak_memory: u64,
}

impl Done {
    fn cancelled(limits: Limits) -> Self {
        Self {
            stdout: String::new(),
            stderr: String::new(),
            end: Err(Box::new(Death::of_tool(ExitStatus::default(), Ending::Cancelled, limits, ""))),
            exit_code: None,
            cpu_time: Duration::ZERO,
            peak_memory: 0,
        }
    }
}

/// Runs a tool to its end. The time limit starts anew whenever the tool prints, so a hang is found as quickly in a batch
/// of cases as in a single case.
pub fn run_tool(command: &mut Command, input: &[u8], limits: Limits, writes: Writes) -> io::Result<Done> {
    // A caller may have hundreds of runs left, and to start and kill each would take seconds.
    if is_cancelled() {
        return Ok(Done::cancelled(limits));
    }
    let mut stdin = process::anonymous_file()?;
    stdin.write_all(input)?;
    stdin.rewind()?;
    let stdout = process::anonymous_file()?;
    let stderr = process::anonymous_file()?;
    command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).process_group(0);
    let mut confinement = Confinement::new(writes)?;
    command.env("LLVM_DISABLE_SYMBOLIZATION", "1").envs(confinement.scratch.map(|folder| ("TMPDIR", folder)));
    // A child with nothing to do before `exec` is started without a copy of this process, which is much quicker.
    if writes == Writes::ScratchOnly {
        process::before_exec(command, move || confinement.enter());
    }
    tracing::trace!(?command, "running a tool");
    let mut child = command.spawn()?;
    let _watched = Watched::new(child.id());
    process::limit_child(child.id(), limits.memory, MOST_OUTPUT);
    let (Reaped { status, cpu_time, peak_memory }, ending) = wait(&mut child, &stdout, limits)?;
    let stderr = text_of(stderr)?;
    let is_diagnostic = status.code() == Some(1) && !stderr.contains("LLVM ERROR");
    let end = if status.success() || is_diagnostic {
        Ok(status.success())
    } else {
        Err(Box::new(Death::of_tool(status, ending, limits, &stderr)))
    };
    Ok(Done { stdout: text_of(stdout)?, stderr, end, exit_code: status.code(), cpu_time, peak_memory })
}

fn wait(child: &mut Child, stdout: &File, limits: Limits) -> io::Result<(Reaped, Ending)> {
    // Only a tool that is blocked, and so uses no CPU time, lasts this long.
    let wall_timeout = Duration::from_secs(5) + limits.time * 10;
    let mut cpu_time = Duration::ZERO;
    let mut printed = 0;
    let mut cpu_time_at_output = Duration::ZERO;
    let mut last_output = Instant::now();
    let mut pause = Duration::from_millis(1);
    let ending = loop {
        if let Some(reaped) = process::reap(child.id())? {
            return Ok((reaped, Ending::ByItself));
        }
        // The time of its descendants counts too, since a tool may be a script around the real one.
        cpu_time = cpu_time.max(cpu_time_of(child.id()));
        let length = stdout.metadata()?.len();
        if length != printed {
            printed = length;
            cpu_time_at_output = cpu_time;
            last_output = Instant::now();
        }
        if is_cancelled() {
            break Ending::Cancelled;
        }
        if cpu_time - cpu_time_at_output > limits.time || last_output.elapsed() > wall_timeout {
            break Ending::TimedOut;
        }
        std::thread::sleep(pause);
        pause = (pause + pause / 8).min(Duration::from_millis(20));
    };
    process::kill_group(child.id());
    Ok((Reaped { status: child.wait()?, cpu_time, peak_memory: 0 }, ending))
}

fn text_of(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Fate, cancel_at};

    /// This cancels the whole process, so a test that needs a tool or a worker belongs in `tests/`.
    #[test]
    fn no_tool_is_started_once_the_time_is_up() {
        let limits = Limits { time: Duration::from_secs(1), memory: 1 << 30 };
        let run = || run_tool(&mut Command::new("/no/such/tool"), b"", limits, Writes::Anywhere);
        assert!(run().is_err());
        cancel_at(Some(Instant::now()));
        assert!(run().unwrap().end.is_err_and(|death| death.fate == Fate::Cancelled));
    }
}
