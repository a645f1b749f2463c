//! How a worker died, as far as its exit status and its output tell.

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
        if matches!(death.fate, Fate::Signal(_) | Fate::Exit(_))
            && let Some((_, panic)) = death.output.split_once(" panicked at ")
        {
            let place_and_message: Vec<&str> = panic.lines().take(2).collect();
            return Self { fate: Fate::Panicked, complaint: Some(place_and_message.join(" ")), ..death };
        }
        death
    }

    fn new(status: ExitStatus, ending: Ending, limits: Limits, output: String) -> Self {
        let (messages, backtrace) =
            output.split_once(BACKTRACE).or(output.split_once(RECURSION)).unwrap_or((&output, ""));
        let is_complaint =
            |line: &&str| ["Assertion", "LLVM ERROR", "UNREACHABLE"].iter().any(|mark| line.contains(mark));
        let is_out_of_memory =
            ["out of memory", "bad_alloc", "memory allocation of"].iter().any(|mark| messages.contains(mark));
        let fate = match status.signal() {
            _ if ending == Ending::Cancelled => Fate::Cancelled,
            _ if is_out_of_memory => Fate::OutOfMemory(limits.memory),
            Some(signal) if ending == Ending::TimedOut || signal == libc::SIGPROF => Fate::OutOfTime(limits.time),
            Some(signal) => Fate::Signal(signal),
            None => Fate::Exit(status.code().unwrap_or(0)),
        };
        let complaint = messages.lines().rfind(is_complaint).map(str::to_owned);
        let mut frames: Vec<String> = backtrace.lines().filter_map(function_name).collect();
        let recurses = output.contains(RECURSION);
        if recurses {
            frames.sort();
        }
        Self { fate, complaint, frames, recurses, output }
    }

    pub(crate) fn of_tool(status: ExitStatus, ending: Ending, limits: Limits, stderr: &str) -> Self {
        // The tool may be a script, and a shell reports a signal as an exit code of 128 plus the signal's number.
        let status = match status.code() {
            Some(code) if code > 128 => ExitStatus::from_raw(code - 128),
            _ => status,
        };
        let functions = stderr.lines().filter_map(symbol_in_tool_frame).map(crate::memcheck::function);
        let frames = functions.filter(|name| is_informative(name) && !name.starts_with("llvm::sys::")).collect();
        Self { frames, ..Self::new(status, ending, limits, stderr.into()) }
    }

    /// Whether it ran out of time or memory, as against crashing.
    pub fn is_hang(&self) -> bool {
        matches!(self.fate, Fate::OutOfTime(_) | Fate::OutOfMemory(_))
    }
}

/// Whether a function helps to tell where a crash is. C functions and LLVM's reporting of the error do not.
fn is_informative(function: &str) -> bool {
    function.contains("::") && !function.contains("report_fatal_error")
}

/// The symbol in a frame as LLVM's tools print it, such as `3  libMLIR.so 0x7f… mlir::Block::erase() + 28`.
fn symbol_in_tool_frame(line: &str) -> Option<&str> {
    let (_, from_address) = line.split_once(" 0x")?;
    let (_address, rest) = from_address.split_once(' ')?;
    let (symbol, _offset) = rest.rsplit_once(" + ")?;
    Some(symbol)
}

/// The C++ function in a worker's frame, such as `libMLIR.so(_ZN4mlir5Block5eraseEv+)`.
fn function_name(frame: &str) -> Option<String> {
    let (library, rest) = frame.split_once('(')?;
    if !library.contains(".so") || library.contains("libstdc++") {
        return None;
    }
    let (mangled, _) = rest.split_once('+')?;
    let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
    let demangled = cpp_demangle::Symbol::new(mangled).ok()?.demangle(&options).ok()?;
    let name = demangled.split('<').next()?;
    is_informative(name).then(|| name.to_owned())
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
        if let Some(frame) = self.frames.first() {
            write!(f, " in `{frame}`")?;
        }
        if let Some(complaint) = &self.complaint {
            write!(f, ": {complaint}")?;
        }
        Ok(())
    }
}
