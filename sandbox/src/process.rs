//! The system calls behind a worker.

use crate::backtrace;
use std::ffi::CString;
use std::fs::File;
use std::io;
use std::mem::zeroed;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::ptr::null_mut;
use std::time::Duration;

/// The descriptor at which a worker has its socket. It is the first after the standard streams.
const SOCKET: i32 = 3;

/// On a kernel without `close_range`, a worker closes the descriptors below this number one by one.
const DESCRIPTORS_TO_CLOSE: i32 = 4096;

/// What a Rust program exits with after a panic.
const PANIC_EXIT_CODE: i32 = 101;

/// Linux numbers its standard signals from 1 to this. Those above are real-time signals.
const LAST_STANDARD_SIGNAL: i32 = 31;

pub(crate) struct Child {
    pid: libc::pid_t,
    status: Option<ExitStatus>,
}

impl Child {
    pub fn id(&self) -> u32 {
        self.pid.cast_unsigned()
    }

    pub fn wait(&mut self) -> ExitStatus {
        *self.status.get_or_insert_with(|| {
            let mut status = 0;
            // SAFETY: the call only writes to `status`.
            while unsafe { libc::waitpid(self.pid, &mut status, 0) } < 0
                && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
            {}
            ExitStatus::from_raw(status)
        })
    }

    /// Kills it and its fork, and says how it ended.
    pub fn kill(&mut self) -> ExitStatus {
        if self.status.is_none() {
            // SAFETY: the child has not been waited for, so its id names no other process or group.
            unsafe {
                libc::kill(-self.pid, libc::SIGKILL);
                // It may not have made its process group yet.
                libc::kill(self.pid, libc::SIGKILL);
            }
        }
        self.wait()
    }
}

/// Runs `body` in a child, which exits with the code that it gives.
fn fork(body: impl FnOnce() -> i32) -> io::Result<Child> {
    // SAFETY: only this thread lives on in the child. The child takes no lock that another thread could have held,
    // apart from those of `malloc` and the loader, which glibc resets. It leaves by `_exit`, so nothing is dropped twice.
    unsafe {
        match libc::fork() {
            ..0 => Err(io::Error::last_os_error()),
            0 => libc::_exit(catch_unwind(AssertUnwindSafe(body)).unwrap_or(PANIC_EXIT_CODE)),
            pid => Ok(Child { pid, status: None }),
        }
    }
}

/// Runs `body` in a child, and waits for it.
pub(crate) fn in_fork(body: impl FnOnce() -> i32) -> io::Result<ExitStatus> {
    let mut child = fork(body)?;
    Ok(child.wait())
}

/// A file in memory, which every write appends to.
pub(crate) fn anonymous_file() -> io::Result<File> {
    // SAFETY: the name is a C string, and a descriptor that `memfd_create` returns has no other owner.
    unsafe {
        let fd = libc::memfd_create(c"worker-output".as_ptr(), libc::MFD_CLOEXEC);
        if fd < 0 {
            return Err(io::Error::last_os_error());
        }
        libc::fcntl(fd, libc::F_SETFL, libc::O_APPEND);
        Ok(File::from_raw_fd(fd))
    }
}

/// Runs `serve` in a child that keeps no descriptor but `socket`, and prints to `output`.
///
/// `confine` comes first, while the descriptors that it may hold are still open.
pub(crate) fn spawn(
    socket: UnixStream,
    output: &File,
    confine: impl FnOnce() -> io::Result<()>,
    serve: impl FnOnce(UnixStream),
) -> io::Result<Child> {
    backtrace::load_unwinder();
    fork(|| {
        let confined = confine();
        // SAFETY: the descriptors that are closed belong to objects that the child never uses or drops.
        let socket = unsafe {
            libc::dup2(output.as_raw_fd(), libc::STDOUT_FILENO);
            libc::dup2(output.as_raw_fd(), libc::STDERR_FILENO);
            libc::dup2(socket.as_raw_fd(), SOCKET);
            // This clears `FD_CLOEXEC`, so that a program that the child starts inherits the socket.
            libc::fcntl(SOCKET, libc::F_SETFD, 0);
            if libc::syscall(libc::SYS_close_range, SOCKET + 1, u32::MAX, 0) != 0 {
                for fd in SOCKET + 1..DESCRIPTORS_TO_CLOSE {
                    libc::close(fd);
                }
            }
            UnixStream::from_raw_fd(SOCKET)
        };
        if let Err(error) = confined {
            print_line(&format!("cannot confine a worker: {error}"));
            return 1;
        }
        detach_signals();
        keep_freed_memory();
        serve(socket);
        0
    })
}

/// Keeps `malloc` from giving memory back to the system after one case, since the next case would need it again.
fn keep_freed_memory() {
    // SAFETY: each call only sets a number.
    unsafe {
        libc::mallopt(libc::M_TRIM_THRESHOLD, 32 << 20);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
    }
}

/// The socket that [`spawn`] has left open for the program that it started, if this is one.
pub(crate) fn inherited_socket() -> Option<UnixStream> {
    // SAFETY: the descriptor is taken only if it is a socket, which nothing else in this program has opened yet.
    unsafe {
        let mut status: libc::stat = zeroed();
        let is_socket = libc::fstat(SOCKET, &mut status) == 0 && status.st_mode & libc::S_IFMT == libc::S_IFSOCK;
        is_socket.then(|| UnixStream::from_raw_fd(SOCKET))
    }
}

/// Waits until the socket can be read, and says whether it can. This uses `poll`, because a process that waits in
/// `read` is also woken needlessly when the other end reads its message.
pub(crate) fn await_input(socket: &UnixStream, timeout: Option<Duration>) -> bool {
    let mut wanted = libc::pollfd { fd: socket.as_raw_fd(), events: libc::POLLIN, revents: 0 };
    let milliseconds = timeout.map_or(-1, |time| time.as_millis().try_into().unwrap_or(i32::MAX));
    // SAFETY: the call only writes to `wanted`.
    unsafe { libc::poll(&mut wanted, 1, milliseconds) > 0 }
}

/// Writes to standard error without its lock, which another thread may have held when the worker was forked.
pub fn print_line(line: &str) {
    let line = format!("{line}\n");
    // SAFETY: the buffer is as long as stated.
    unsafe { libc::write(libc::STDERR_FILENO, line.as_ptr().cast(), line.len()) };
}

/// Limits the memory of a child and the size of what it writes, and keeps it from dumping core.
pub(crate) fn limit_child(child: u32, memory: u64, output: u64) {
    for (resource, bytes) in [(libc::RLIMIT_DATA, memory), (libc::RLIMIT_FSIZE, output), (libc::RLIMIT_CORE, 0)] {
        let limit = libc::rlimit { rlim_cur: bytes, rlim_max: bytes };
        // SAFETY: the structure lives through the call, and the child has not been waited for.
        unsafe { libc::prlimit(child as i32, resource, &limit, null_mut()) };
    }
}

/// Has a child do this between `fork` and `exec`.
pub(crate) fn before_exec(command: &mut Command, step: impl FnMut() -> io::Result<()> + Send + Sync + 'static) {
    // SAFETY: as in `fork`, the step may take no lock but those that glibc resets.
    unsafe { command.pre_exec(step) };
}

/// In a child that has only one thread: sets `TMPDIR`, without the lock that another thread may have held at the fork.
pub(crate) fn set_temporary_folder(folder: &Path) {
    if let Ok(folder) = CString::new(folder.as_os_str().as_encoded_bytes()) {
        // SAFETY: both are C strings, and no other thread can be reading the environment.
        unsafe { libc::setenv(c"TMPDIR".as_ptr(), folder.as_ptr(), 1) };
    }
}

pub(crate) fn ignore_requests_to_end() {
    for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGTERM] {
        // SAFETY: ignoring a signal installs no code.
        unsafe { libc::signal(signal, libc::SIG_IGN) };
    }
}

/// Kills a child that leads a process group and has not been waited for, with all that it has started.
pub(crate) fn kill_group(child: u32) {
    // SAFETY: its id names no other group.
    unsafe { libc::kill(-(child as i32), libc::SIGKILL) };
}

/// Drops the handlers of the parent, which may be libFuzzer's, and leaves its process group, so that Ctrl-C is no crash.
fn detach_signals() {
    // SAFETY: the structure is initialized, and lives through the call.
    unsafe {
        libc::setpgid(0, 0);
        libc::setrlimit(libc::RLIMIT_CORE, &zeroed());
        for signal in 1..=LAST_STANDARD_SIGNAL {
            libc::signal(signal, libc::SIG_DFL);
        }
    }
    backtrace::print_at_crashes();
}

/// Forgets earlier output, runs `body`, and gives its CPU time. The kernel ends this process if it exceeds either limit.
pub(crate) fn within_limits<T>(time: Duration, memory: u64, body: impl FnOnce() -> T) -> (T, Duration) {
    // SAFETY: the structure is initialized, and lives through the calls.
    unsafe {
        libc::ftruncate(libc::STDERR_FILENO, 0);
        let mut limit: libc::rlimit = zeroed();
        libc::getrlimit(libc::RLIMIT_DATA, &mut limit);
        limit.rlim_cur = memory.min(limit.rlim_max);
        libc::setrlimit(libc::RLIMIT_DATA, &limit);
    }
    set_cpu_timer(time);
    let started = thread_time();
    let result = body();
    let ended = thread_time();
    set_cpu_timer(Duration::ZERO);
    (result, ended - started)
}

/// Has the kernel send SIGPROF after so much CPU time. A time of zero stops the timer.
fn set_cpu_timer(time: Duration) {
    let it_value = libc::timeval { tv_sec: time.as_secs() as _, tv_usec: time.subsec_micros() as _ };
    // SAFETY: the structure is initialized, and lives through the call.
    unsafe { libc::setitimer(libc::ITIMER_PROF, &libc::itimerval { it_interval: zeroed(), it_value }, null_mut()) };
}

fn thread_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only writes to `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

fn time_of(usage: &libc::rusage) -> Duration {
    let duration = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    duration(usage.ru_utime) + duration(usage.ru_stime)
}

pub(crate) struct Reaped {
    pub status: ExitStatus,
    pub cpu_time: Duration,
    pub peak_memory: u64,
}

/// `None` if the child has not ended yet.
pub(crate) fn reap(child: u32) -> io::Result<Option<Reaped>> {
    // SAFETY: zeros are a valid `rusage`, and the call only writes to that and to `status`.
    unsafe {
        let mut status = 0;
        let mut usage = zeroed();
        match libc::wait4(child as i32, &mut status, libc::WNOHANG, &mut usage) {
            ..0 => Err(io::Error::last_os_error()),
            0 => Ok(None),
            _ => Ok(Some(Reaped {
                status: ExitStatus::from_raw(status),
                cpu_time: time_of(&usage),
                peak_memory: (usage.ru_maxrss as u64) << 10,
            })),
        }
    }
}

/// The CPU time of this process and of the children that it has waited for.
pub(crate) fn own_and_reaped_time() -> Duration {
    let time = |who| {
        // SAFETY: zeros are a valid `rusage`, which the call fills in.
        let usage = unsafe {
            let mut usage = zeroed();
            libc::getrusage(who, &mut usage);
            usage
        };
        time_of(&usage)
    };
    time(libc::RUSAGE_SELF) + time(libc::RUSAGE_CHILDREN)
}

/// Hands free memory back to the system. One large case would otherwise weigh on this process, and on each fork, for good.
pub fn release_memory() {
    // SAFETY: it touches only memory that is free.
    unsafe { libc::malloc_trim(0) };
}

/// Whether this process ignores a signal, as it does SIGHUP under `nohup`.
pub fn ignores(signal: i32) -> bool {
    // SAFETY: all zeroes is a valid `sigaction`, and with no new action the call only writes to `current`.
    unsafe {
        let mut current: libc::sigaction = zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current) == 0 && current.sa_sigaction == libc::SIG_IGN
    }
}
