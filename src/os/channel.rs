//! The socket between the harness and a worker. Each message may carry one file descriptor.
//! It is apart from stdout and stderr, so nothing that a library prints can get into it.

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
    recvmsg, sendmsg,
};
use serde::{Serialize, de::DeserializeOwned};
use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

/// A longer message is taken for garbage.
const LONGEST: usize = 1 << 30;

pub struct Channel {
    socket: UnixStream,
    buffer: Vec<u8>,
}

/// Postcard's own way calls `memcpy` for each number, and nearly all are one byte long.
struct Appender(Vec<u8>);

impl postcard::ser_flavors::Flavor for Appender {
    type Output = Vec<u8>;

    #[inline(always)]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    fn finalize(self) -> postcard::Result<Vec<u8>> {
        Ok(self.0)
    }
}

impl AsFd for Channel {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

impl Channel {
    pub fn new(socket: UnixStream) -> Self {
        Self { socket, buffer: Vec::new() }
    }

    pub fn send(&mut self, message: &impl Serialize, file: Option<BorrowedFd>) -> io::Result<()> {
        let mut bytes = std::mem::take(&mut self.buffer);
        bytes.clear();
        bytes.extend([0; 4]);
        bytes = postcard::serialize_with_flavor(message, Appender(bytes)).map_err(io::Error::other)?;
        let len = (bytes.len() - 4) as u32;
        bytes[..4].copy_from_slice(&len.to_le_bytes());

        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut files = SendAncillaryBuffer::new(&mut space);
        if file.is_some() {
            files.push(SendAncillaryMessage::ScmRights(file.as_slice()));
        }
        let sent = rustix::io::retry_on_intr(|| {
            sendmsg(&self.socket, &[IoSlice::new(&bytes)], &mut files, SendFlags::NOSIGNAL)
        })?;
        self.socket.write_all(&bytes[sent..])?;
        self.buffer = bytes;
        Ok(())
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> io::Result<(T, Option<OwnedFd>)> {
        let mut header = [0; 4];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut files = RecvAncillaryBuffer::new(&mut space);
        let got = rustix::io::retry_on_intr(|| {
            recvmsg(&self.socket, &mut [IoSliceMut::new(&mut header)], &mut files, RecvFlags::CMSG_CLOEXEC)
        })?;
        self.socket.read_exact(&mut header[got.bytes..])?;
        let file = files.drain().find_map(|message| match message {
            RecvAncillaryMessage::ScmRights(mut files) => files.next(),
            _ => None,
        });
        let len = u32::from_le_bytes(header) as usize;
        if len > LONGEST {
            return Err(io::ErrorKind::InvalidData.into());
        }
        self.buffer.resize(len, 0);
        self.socket.read_exact(&mut self.buffer)?;
        Ok((postcard::from_bytes(&self.buffer).map_err(io::Error::other)?, file))
    }

    /// The other side then reads the end of the stream.
    pub fn close(&self) {
        let _ = self.socket.shutdown(std::net::Shutdown::Both);
    }

    /// Whether a message, or the end of the stream, arrives in time.
    pub fn wait(&self, patience: Duration) -> bool {
        let timeout = Timespec { tv_sec: patience.as_secs() as _, tv_nsec: patience.subsec_nanos() as _ };
        poll(&mut [PollFd::new(&self.socket, PollFlags::IN)], Some(&timeout)).is_ok_and(|ready| ready > 0)
    }
}
