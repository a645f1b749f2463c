//! How a worker died, as far as its exit status and last words tell.

use crate::backtrace::{BACKTRACE, RECURSION};
use crate::limits::Limits;
use std::fmt::{self, Display};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

#[derive(Clone, Debug)]
pub struct Death {
    pub fate: Fate,
    /// The failed assertion or fatal error that it printed.
    pub complaint: Option<String>,
    /// The functions that have a name, outside the C and C++ runtimes, from the innermost on.
    pub frames: Vec<String>,
    /// The frames are instead those of an endless recursion, in order of name.
    pub recurses: bool,
    /// All that it printed during its last request.
    pub output: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Signal(i32),
    Exit(i32),
    OutOfTime(Duration),
    OutOfMemory(u64),
    /// Our own code in the worker has panicked. The complaint is the panic's message.
    Panicked,
    /// It was killed, since this process is ending.
    Cancelled,
}

/// Whether we killed it, and why.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ending {
    ByItself,
    TimedOut,
    Cancelled,
}

impl Death {
    pub(crate) fn of_worker(status: ExitStatus, ending: Ending, limits: Limits, output: String) -> Self {
        let death = Self::new(status, ending, limits, output);
        match death.output.split_once(" panicked at ").filter(|_| matches!(death.fate, Fate::Signal(_) | Fate::Exit(_)))
        {
            Some((_, panic)) => {
                let place_and_message: Vec<&str> = panic.lines().take(2).collect();
                Self { fate: Fate::Panicked, complaint: Some(place_and_message.join(" ")), ..death }
            }
            None => death,
        }
    }

    fn new(status: ExitStatus, ending: Ending, limits: Limits, output: String) -> Self {
        let (words, backtrace) = output.split_once(BACKTRACE).or(output.split_once(RECURSION)).unwrap_or((&output, ""));
        let is_complaint =
            |line: &&str| ["Assertion", "LLVM ERROR", "UNREACHABLE"].iter().any(|mark| line.contains(mark));
        let starved = ["out of memory", "bad_alloc", "memory allocation of"].iter().any(|mark| words.contains(mark));
        let fate = match status.signal() {
            _ if ending == Ending::Cancelled => Fate::Cancelled,
            _ if starved => Fate::OutOfMemory(limits.memory),
            Some(signal) if ending == Ending::TimedOut || signal == libc::SIGPROF => Fate::OutOfTime(limits.time),
            Some(signal) => Fate::Signal(signal),
            None => Fate::Exit(status.code().unwrap_or(0)),
        };
        let complaint = words.lines().rfind(is_complaint).map(str::to_owned);
        let mut frames: Vec<String> = backtrace.lines().filter_map(function_name).collect();
        let recurses = output.contains(RECURSION);
        if recurses {
            frames.sort();
        }
        Self { fate, complaint, frames, recurses, output }
    }

    /// A tool prints its own frames, as in `3  libMLIR.so 0x7f… mlir::Block::erase() + 28`. A shell adds 128 to a signal.
    pub(crate) fn of_tool(status: ExitStatus, ending: Ending, limits: Limits, stderr: &str) -> Self {
        let status = status.code().filter(|&code| code > 128).map_or(status, |code| ExitStatus::from_raw(code - 128));
        let symbols = stderr.lines().filter_map(|line| line.split_once(" 0x")?.1.split_once(' ')?.1.rsplit_once(" + "));
        let frames = symbols.map(|(symbol, _)| crate::memcheck::function(symbol));
        let is_own = |name: &String| {
            name.contains("::") && !name.starts_with("llvm::sys::") && !name.contains("report_fatal_error")
        };
        Self { frames: frames.filter(is_own).collect(), ..Self::new(status, ending, limits, stderr.into()) }
    }

    /// Whether it ran out of time or memory, as against crashing.
    pub fn is_hang(&self) -> bool {
        matches!(self.fate, Fate::OutOfTime(_) | Fate::OutOfMemory(_))
    }
}

/// The C++ function in a frame such as `libMLIR.so(_ZN4mlir5Block5eraseEv+)`.
fn function_name(frame: &str) -> Option<String> {
    let (library, rest) = frame.split_once('(').filter(|(library, _)| !library.contains("libstdc++"))?;
    let symbol = cpp_demangle::Symbol::new(rest.split_once('+').filter(|_| library.contains(".so"))?.0).ok()?;
    let name = symbol.demangle(&cpp_demangle::DemangleOptions::new().no_params().no_return_type()).ok()?;
    Some(name.split('<').next()?.to_owned()).filter(|name| name.contains("::") && !name.contains("report_fatal_error"))
}

impl Display for Death {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.fate {
            _ if self.recurses => f.write_str("recursed without end")?,
            Fate::Signal(libc::SIGSEGV) => f.write_str("died of a segmentation fault")?,
            Fate::Signal(libc::SIGABRT) => f.write_str("aborted")?,
            Fate::Signal(libc::SIGFPE) => f.write_str("died of an arithmetic exception")?,
            Fate::Signal(signal) => write!(f, "died of signal {signal}")?,
            Fate::Exit(code) => write!(f, "exited with status {code}")?,
            Fate::Panicked => f.write_str("panicked")?,
            Fate::Cancelled => return f.write_str("was interrupted"),
            Fate::OutOfTime(time) => return write!(f, "did not finish in {:.1} s of CPU time", time.as_secs_f64()),
            Fate::OutOfMemory(bytes) => return write!(f, "needed more than {} MiB of memory", bytes >> 20),
        }
        self.frames.first().iter().try_for_each(|frame| write!(f, " in `{frame}`"))?;
        self.complaint.iter().try_for_each(|complaint| write!(f, ": {complaint}"))
    }
}
