//! A long-lived child process that answers requests, and whose death is an answer too.
//!
//! The child sets itself up once, which for MLIR takes as long as ten cases, and then only forks. Each fork serves
//! requests until it dies or is retired, so a fresh worker costs about a millisecond.
//!
//! The child too is forked, not started anew, because a fuzz target has no `main` of its own to start.

#[allow(unsafe_code)]
mod turns;

use crate::cancellation::{POLL_INTERVAL, is_cancelled};
use crate::confinement::{Confinement, Writes};
use crate::death::{Death, Ending};
use crate::janitor::Watched;
use crate::limits::Limits;
use crate::process::{self, print_line};
use crate::usage;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::File;
use std::io::{self, Read, Write};
use std::marker::PhantomData;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

pub struct Worker<Request, Reply> {
    /// `None` once the child itself is lost.
    socket: Option<UnixStream>,
    child: process::Child,
    /// `None` once the child has been waited for.
    watched: Option<Watched>,
    /// What the worker wrote to its standard output and error during the last request.
    output: File,
    last_time: Duration,
    /// How long a read of the socket waits.
    read_timeout: Duration,
    messages: PhantomData<fn(Request) -> Reply>,
}

/// A request with its limits, or `None` to retire the fork that is serving.
type Order<Request> = Option<(Limits, Request)>;

/// A reply with the CPU time that it took, or the wait status of the fork that died instead of giving one.
type Answer<Reply> = Result<(Reply, Duration), i32>;

/// A fork can die before it has read all of a request, as when the last one has damaged its heap. The next fork would take
/// the rest for a request of its own. So the owner answers each death with these bytes, and all before them is dropped.
const FRESH_START: [u8; 16] = *b"\xff\xfe fresh start\xfe\xff";

/// How a fork exits when it is retired, and when the socket has closed.
const RETIRED: i32 = 71;
const ORPHANED: i32 = 72;

/// A worker has as much stack as the stock tools have, whichever thread has forked it.
const STACK_BYTES: usize = 8 << 20;

/// Each message is preceded by its length, as a little-endian `u64`.
const LENGTH_BYTES: usize = size_of::<u64>();

/// Code that runs wild in a worker can send any length. Beyond so many bytes, memory is taken only as bytes arrive.
const TRUSTED_LENGTH: u64 = 4 << 20;

impl<Request: Serialize + DeserializeOwned, Reply: Serialize + DeserializeOwned> Worker<Request, Reply> {
    /// Forks a worker. There, `start` makes the function that answers each request.
    pub fn spawn<Serve: FnMut(Request) -> Reply>(writes: Writes, start: impl FnOnce() -> Serve) -> io::Result<Self> {
        Self::fork(writes, |socket| stacker::grow(STACK_BYTES, || supervise(&socket, start())))
    }

    /// Starts a program that calls [`serve`].
    pub fn start(writes: Writes, command: &mut Command) -> io::Result<Self> {
        command.envs(crate::janitor::scratch_folder().ok().map(|folder| ("TMPDIR", folder)));
        // `exec` returns only if it has failed.
        Self::fork(writes, |_socket| print_line(&command.exec().to_string()))
    }

    fn fork(writes: Writes, serve: impl FnOnce(UnixStream)) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        let output = process::anonymous_file()?;
        let mut confinement = Confinement::new(writes)?;
        tracing::trace!(?writes, "starting a worker");
        let scratch = confinement.scratch;
        let confine = move || confinement.enter();
        let child = process::spawn(theirs, &output, confine, |socket| {
            if let Some(folder) = scratch {
                process::set_temporary_folder(folder);
            }
            serve(socket);
        })?;
        Ok(Self {
            socket: Some(socket),
            watched: Some(Watched::new(child.id())),
            child,
            output,
            last_time: Duration::ZERO,
            read_timeout: Duration::ZERO,
            messages: PhantomData,
        })
    }

    /// After a death, the next call is served by a fresh fork, unless the worker [is lost](Self::is_lost).
    pub fn call(&mut self, request: &Request, limits: Limits) -> Result<Reply, Death> {
        let (status, ending) = match self.submit(request, limits) {
            Ok(Ok((reply, time))) => {
                self.last_time = time;
                return Ok(reply);
            }
            Ok(Err(status)) => (ExitStatus::from_raw(status), Ending::ByItself),
            Err(error) => {
                let ending = match error.kind() {
                    _ if is_cancelled() => Ending::Cancelled,
                    io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut => Ending::TimedOut,
                    _ => Ending::ByItself,
                };
                self.socket = None;
                self.watched = None;
                (self.child.kill(), ending)
            }
        };
        let death = Death::of_worker(status, ending, limits, self.output());
        tracing::debug!("a worker {death}");
        Err(death)
    }

    fn submit(&mut self, request: &Request, limits: Limits) -> io::Result<Answer<Reply>> {
        // Only a worker that is blocked, and so uses no CPU time, lasts this long.
        let timeout = Duration::from_secs(60 + (limits.time * 30).as_secs());
        let socket = self.socket.as_ref().ok_or(io::ErrorKind::NotConnected)?;
        if self.read_timeout != timeout {
            self.read_timeout = timeout;
            socket.set_read_timeout(Some(timeout))?;
        }
        ask(socket, &Some((limits, request)), timeout)
    }

    /// The CPU time of the last request that was answered.
    pub fn last_time(&self) -> Duration {
        self.last_time
    }

    /// Whether it cannot serve any more: it failed to start, blocked, or was killed from outside.
    pub fn is_lost(&self) -> bool {
        self.socket.is_none()
    }

    /// Has the next call served by a fresh fork.
    pub fn refresh(&mut self) {
        if let Some(socket) = &self.socket
            && send(socket, &Order::<Request>::None).is_err()
        {
            self.socket = None;
        }
    }

    /// The end of what the worker printed during the last request.
    pub fn output(&self) -> String {
        const KEPT: u64 = 4 << 20;
        let length = self.output.metadata().map_or(0, |metadata| metadata.len());
        let mut bytes = vec![0; length.min(KEPT) as usize];
        let read = self.output.read_at(&mut bytes, length.saturating_sub(KEPT)).unwrap_or(0);
        String::from_utf8_lossy(&bytes[..read]).into_owned()
    }
}

/// Lets the worker end by itself and waits for it, so that its CPU time is counted.
impl<Request, Reply> Drop for Worker<Request, Reply> {
    fn drop(&mut self) {
        if let Some(socket) = &self.socket {
            let _ = socket.shutdown(std::net::Shutdown::Both);
        }
        self.child.wait();
    }
}

/// Makes this process the worker that [`Worker::start`] has started it as.
pub fn serve<Request: DeserializeOwned, Reply: Serialize, Serve: FnMut(Request) -> Reply>(
    start: impl FnOnce() -> Serve,
) {
    if let Some(socket) = process::inherited_socket() {
        supervise(&socket, start());
    }
}

/// Sends an order, and waits for the answer. If the fork dies before it has read the order, the order cannot be the
/// cause, so it is sent once more to the next fork.
fn ask<Reply: DeserializeOwned>(
    mut socket: &UnixStream,
    order: &impl Serialize,
    timeout: Duration,
) -> io::Result<Answer<Reply>> {
    let mut may_ask_again = true;
    loop {
        let answer: Answer<Reply> = exchange(socket, order, Some(timeout))?;
        if answer.is_ok() {
            return Ok(answer);
        }
        socket.write_all(&FRESH_START)?;
        let (was_unread, _) = receive::<bool>(socket, Some(timeout))?;
        if !was_unread || !may_ask_again {
            return Ok(answer);
        }
        may_ask_again = false;
    }
}

/// Tells the owner how a fork has died, and then whether it has left any of an order unread.
fn report_death<Reply: Serialize>(mut socket: &UnixStream, status: ExitStatus) -> io::Result<()> {
    send(socket, &Answer::<Reply>::Err(status.into_raw()))?;
    let mut latest = [0; FRESH_START.len()];
    socket.read_exact(&mut latest)?;
    let was_unread = latest != FRESH_START;
    // The rest of the order is discarded byte by byte, up to and including the marker.
    while latest != FRESH_START {
        latest.rotate_left(1);
        socket.read_exact(&mut latest[FRESH_START.len() - 1..])?;
    }
    send(socket, &was_unread)
}

/// Has one fork after another serve, and tells how each has died.
fn supervise<Request: DeserializeOwned, Reply: Serialize>(
    socket: &UnixStream,
    mut serve: impl FnMut(Request) -> Reply,
) {
    while let Ok(status) = process::in_fork(|| serve_all(socket, &mut serve)) {
        match status.code() {
            Some(ORPHANED) => break,
            Some(RETIRED) => {}
            _ => {
                if report_death::<Reply>(socket, status).is_err() {
                    break;
                }
            }
        }
    }
}

/// Answers requests, and gives the code to exit with.
fn serve_all<Request: DeserializeOwned, Reply: Serialize>(
    socket: &UnixStream,
    serve: &mut impl FnMut(Request) -> Reply,
) -> i32 {
    let baseline = usage::data_size();
    let mut next = receive::<Order<Request>>(socket, None).map(|(order, _)| order);
    while let Ok(order) = next {
        let Some((limits, request)) = order else { return RETIRED };
        let reply = process::within_limits(limits.time, baseline.saturating_add(limits.memory), || serve(request));
        next = exchange(socket, &Answer::Ok(reply), None);
    }
    ORPHANED
}

/// Sends a message, and waits for the other side's.
fn exchange<T: DeserializeOwned>(
    socket: &UnixStream,
    message: &impl Serialize,
    timeout: Option<Duration>,
) -> io::Result<T> {
    turns::wait_here(|| match send(socket, message).and_then(|()| receive(socket, timeout)) {
        Ok((message, core)) => (Ok(message), core),
        Err(error) => (Err(error), None),
    })
}

fn send(mut socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let mut frame = postcard::to_extend(&(message, turns::core()), vec![0; LENGTH_BYTES]).map_err(io::Error::other)?;
    let length = (frame.len() - LENGTH_BYTES) as u64;
    frame[..LENGTH_BYTES].copy_from_slice(&length.to_le_bytes());
    socket.write_all(&frame)
}

/// A worker waits for ever. Its owner gives up after the timeout, or when it is cancelled.
fn await_message(socket: &UnixStream, timeout: Option<Duration>) -> io::Result<()> {
    let Some(timeout) = timeout else {
        // If a signal cuts this short, the read that follows waits instead.
        process::await_input(socket, None);
        return Ok(());
    };
    let started = Instant::now();
    while !is_cancelled() && started.elapsed() < timeout {
        if process::await_input(socket, Some(POLL_INTERVAL)) {
            return Ok(());
        }
    }
    Err(io::ErrorKind::TimedOut.into())
}

/// A message, and the core that it was sent from.
fn receive<T: DeserializeOwned>(mut socket: &UnixStream, timeout: Option<Duration>) -> io::Result<(T, Option<usize>)> {
    await_message(socket, timeout)?;
    let mut length = [0; LENGTH_BYTES];
    socket.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    let mut frame = vec![0; length.min(TRUSTED_LENGTH) as usize];
    socket.read_exact(&mut frame)?;
    socket.take(length - frame.len() as u64).read_to_end(&mut frame)?;
    postcard::from_bytes(&frame).map_err(io::Error::other)
}
