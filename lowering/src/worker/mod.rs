//! A long-lived child process that answers requests, and whose death is an answer too.
//!
//! Workers are forked, not started anew, because a fuzz target has no `main` of its own to start. A worker ends when
//! its socket closes, so none outlives its owner by more than one request's time limit.

mod death;
#[allow(unsafe_code)]
mod process;

pub use death::{Death, Fate};
pub use process::cpu_time;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, Read, Write};
use std::marker::PhantomData;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::time::Duration;

/// What one request may use.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limits {
    /// CPU time, so that a busy machine makes no hang.
    pub time: Duration,
    /// Bytes, on top of what the worker had when it started.
    pub memory: u64,
}

pub struct Worker<Request, Reply> {
    child: process::Child,
    socket: UnixStream,
    /// What the worker wrote to its standard output and error during the last request.
    output: File,
    messages: PhantomData<fn(Request) -> Reply>,
}

impl Default for Limits {
    fn default() -> Self {
        Self { time: Duration::from_secs(10), memory: 640 << 20 }
    }
}

impl<Request: Serialize + DeserializeOwned, Reply: Serialize + DeserializeOwned> Worker<Request, Reply> {
    /// Forks a worker. There, `start` makes the function that answers each request.
    pub fn spawn<Serve: FnMut(Request) -> Reply>(start: impl FnOnce() -> Serve) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        let output = process::anonymous_file()?;
        let child = process::fork(theirs, &output, |mut socket| {
            let mut serve = start();
            let baseline = process::data_size();
            while let Ok((limits, request)) = receive::<(Limits, Request)>(&mut socket) {
                process::begin_request(limits.time, baseline.saturating_add(limits.memory));
                if send(&mut socket, &serve(request)).is_err() {
                    break;
                }
            }
        })?;
        Ok(Self { child, socket, output, messages: PhantomData })
    }

    /// After a death the worker is gone, and every later call gives that death again.
    pub fn call(&mut self, request: &Request, limits: Limits) -> Result<Reply, Death> {
        // Only a worker that is blocked, and so uses no CPU time, lasts this long.
        let patience = Duration::from_secs(60) + limits.time * 30;
        let reply = (self.socket.set_read_timeout(Some(patience)))
            .and_then(|()| send(&mut self.socket, &(limits, request)))
            .and_then(|()| receive(&mut self.socket));
        reply.map_err(|error| {
            let blocked = matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut);
            let status = self.child.end();
            Death::new(status, blocked, limits, self.output())
        })
    }

    /// The end of what the worker printed during the last request.
    pub fn output(&self) -> String {
        const KEPT: u64 = 32 << 10;
        let length = self.output.metadata().map_or(0, |metadata| metadata.len());
        let mut bytes = vec![0; length.min(KEPT) as usize];
        let read = self.output.read_at(&mut bytes, length.saturating_sub(KEPT)).unwrap_or(0);
        String::from_utf8_lossy(&bytes[..read]).into_owned()
    }
}

fn send(socket: &mut UnixStream, message: &impl Serialize) -> io::Result<()> {
    let mut frame = postcard::to_extend(message, vec![0; 8]).map_err(io::Error::other)?;
    let length = frame.len() as u64 - 8;
    frame[..8].copy_from_slice(&length.to_le_bytes());
    socket.write_all(&frame)
}

fn receive<T: DeserializeOwned>(socket: &mut UnixStream) -> io::Result<T> {
    let mut length = [0; 8];
    socket.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    // Code that runs wild in the worker can send any length, so memory is taken only as bytes arrive.
    let mut frame = Vec::with_capacity(length.min(1 << 22) as usize);
    socket.take(length).read_to_end(&mut frame)?;
    postcard::from_bytes(&frame).map_err(io::Error::other)
}
