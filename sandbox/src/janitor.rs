//! A process that cleans up after this one, even after `kill -9`.
//!
//! It reads the process groups of workers and tools from a socket. When that closes, it kills those that are left, and
//! removes the scratch folder.

use crate::process::{self, Child};
use std::collections::HashSet;
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};

static SCRATCH: LazyLock<io::Result<PathBuf>> =
    LazyLock::new(|| Ok(tempfile::Builder::new().prefix("mlir-plumb-").tempdir()?.keep()));

/// `None` until something needs cleaning up.
static JANITOR: Mutex<Option<Janitor>> = Mutex::new(None);

struct Janitor {
    socket: UnixStream,
    child: Child,
}

impl Janitor {
    fn start() -> io::Result<Self> {
        let scratch = SCRATCH.as_deref().ok();
        let (socket, theirs) = UnixStream::pair()?;
        let child =
            process::spawn(theirs, &process::anonymous_file()?, || Ok(()), |socket| watch_over(socket, scratch))?;
        Ok(Self { socket, child })
    }
}

/// A message is the id of a process group that has begun, or the negated id of one that has ended.
fn watch_over(mut socket: UnixStream, scratch: Option<&Path>) {
    process::ignore_requests_to_end();
    let mut groups = HashSet::new();
    let mut message = [0; 4];
    while socket.read_exact(&mut message).is_ok() {
        match i32::from_le_bytes(message) {
            begun @ 1.. => groups.insert(begun.unsigned_abs()),
            ended => groups.remove(&ended.unsigned_abs()),
        };
    }
    for group in groups {
        process::kill_group(group);
    }
    if let Some(folder) = scratch {
        // There is nobody left to tell of a failure.
        let _ = std::fs::remove_dir_all(folder);
    }
}

/// Sends the janitor a message, and starts it first if it is not running.
fn tell(message: i32) {
    let mut janitor = JANITOR.lock().unwrap_or_else(PoisonError::into_inner);
    let mut send = || {
        let running = match janitor.take() {
            Some(running) => running,
            None => Janitor::start()?,
        };
        janitor.insert(running).socket.write_all(&message.to_le_bytes())
    };
    if let Err(error) = send() {
        tracing::warn!("nothing will clean up if this process is killed: {error}");
    }
}

/// A guard for a process group. If this process ends before the guard is dropped, the janitor kills the group.
pub(crate) struct Watched(u32);

impl Watched {
    pub fn new(group: u32) -> Self {
        tell(group.cast_signed());
        Self(group)
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        tell(-self.0.cast_signed());
    }
}

/// A folder for temporary files, which is removed when this process ends.
pub fn scratch_folder() -> io::Result<&'static Path> {
    let unusable = |error: &io::Error| {
        let place = std::env::temp_dir();
        io::Error::new(error.kind(), format!("cannot write in {}, which TMPDIR moves: {error}", place.display()))
    };
    let folder = SCRATCH.as_deref().map_err(unusable)?;
    // No group has the id 0. The message only makes sure that a janitor is there to remove the folder.
    tell(0);
    Ok(folder)
}

/// Has the janitor do its work now, and waits for it. It is the last thing that a program does.
pub fn clean_up() {
    if let Some(Janitor { socket, mut child }) = JANITOR.lock().unwrap_or_else(PoisonError::into_inner).take() {
        let _ = socket.shutdown(std::net::Shutdown::Both);
        child.wait();
    }
}
