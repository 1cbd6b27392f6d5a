//! Shared memory in which a worker keeps what the harness must know if it dies: the current call, its tensors and the fault.

use super::fault::AccessKind;
use super::{GUARD_BYTES, Limit, Reservation, sealed_file};
use crate::gemm::{Named, Point, Role};
use rustix::mm::ProtFlags;
use std::io;
use std::num::NonZeroU64;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

/// Room for the names of some 30,000 kernels. It costs no memory until it is used.
const TEXT_BYTES: usize = 8 << 20;

/// Where a text begins on the page, and its length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct TextId(NonZeroU64);

#[repr(C)]
struct Page {
    /// One more than the index of the latest call begun.
    started: AtomicU64,
    /// Counts the calls that threads have begun together, for all of which `started` moves only once.
    concurrent_calls: AtomicU64,
    /// The signal that ended the worker. A wrapper need not pass it on.
    signal: AtomicU64,
    fault_address: AtomicU64,
    fault_kind: AtomicU64,
    /// One more than the index of the limit that the worker was up against as it ended.
    limit: AtomicU64,
    /// The size of the stack that overflowed, if one did.
    overflowed_stack: AtomicU64,
    /// 1 if another process sent the signal that ended the worker.
    signalled_from_outside: AtomicU64,
    /// The base address and the extent of each caller's tensors.
    tensors: [[[AtomicU64; 2]; Role::ALL.len()]; Point::MAX_CALLERS],
    /// The names of the kernels of the latest call that has returned, or 0.
    kernels: AtomicU64,
    text_used: AtomicU64,
    text: [AtomicU8; TEXT_BYTES],
}

/// A forbidden access at or near a tensor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Access {
    pub role: Role,
    pub write: bool,
    /// Bytes from the tensor's base address.
    pub offset: i64,
    pub extent: u64,
}

pub struct CrashPage {
    file: OwnedFd,
    map: Reservation,
}

impl CrashPage {
    /// In whole pages, since qemu cannot share part of one that is larger than its host's.
    fn bytes() -> usize {
        size_of::<Page>().next_multiple_of(rustix::param::page_size())
    }

    pub fn create() -> io::Result<Self> {
        Self::open(sealed_file(Self::bytes())?)
    }

    pub(super) fn open(file: OwnedFd) -> io::Result<Self> {
        let map = Reservation::of_file(&file, Self::bytes(), ProtFlags::READ | ProtFlags::WRITE)?;
        Ok(Self { file, map })
    }

    fn page(&self) -> &Page {
        // SAFETY: the mapping is page-aligned and large enough, and `Page` is nothing but atomics.
        unsafe { &*self.map.at(0).cast() }
    }

    pub fn file(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }

    pub fn started(&self) -> usize {
        self.page().started.load(Relaxed) as usize
    }

    pub fn set_started(&self, calls: usize) {
        self.page().started.store(calls as u64, Relaxed);
    }

    pub fn count_concurrent_call(&self) {
        self.page().concurrent_calls.fetch_add(1, Relaxed);
    }

    /// It changes whenever any call begins.
    pub fn progress(&self) -> (usize, u64) {
        (self.started(), self.page().concurrent_calls.load(Relaxed))
    }

    /// A base of 0 stands for a tensor that the call does not have.
    pub fn clear_tensors(&self, caller: usize) {
        self.page().tensors[caller].iter().for_each(|[base, _]| base.store(0, Relaxed));
    }

    pub fn set_tensor(&self, caller: usize, role: Role, base: u64, extent: usize) {
        let [stored_base, stored_extent] = &self.page().tensors[caller][role as usize];
        stored_base.store(base, Relaxed);
        stored_extent.store(extent as u64, Relaxed);
    }

    /// `None` if the text is empty, or there is no room for it.
    pub fn add_text(&self, text: &str) -> Option<TextId> {
        let start = self.page().text_used.fetch_add(text.len() as u64, Relaxed);
        let room = self.page().text.get(start as usize..)?.get(..text.len()).filter(|room| !room.is_empty())?;
        room.iter().zip(text.bytes()).for_each(|(place, byte)| place.store(byte, Relaxed));
        NonZeroU64::new(start << 32 | text.len() as u64).map(TextId)
    }

    pub fn text(&self, TextId(id): TextId) -> String {
        let bytes = self.page().text.iter().skip((id.get() >> 32) as usize).take(id.get() as u32 as usize);
        String::from_utf8_lossy(&bytes.map(|byte| byte.load(Relaxed)).collect::<Vec<_>>()).into()
    }

    pub fn set_kernels(&self, names: Option<TextId>) {
        self.page().kernels.store(names.map_or(0, |TextId(id)| id.get()), Relaxed);
    }

    pub fn kernels(&self) -> Option<TextId> {
        NonZeroU64::new(self.page().kernels.load(Relaxed)).map(TextId)
    }

    pub(super) fn set_fault(&self, address: u64, kind: AccessKind) {
        self.page().fault_address.store(address, Relaxed);
        self.page().fault_kind.store(kind as u64, Relaxed);
    }

    pub(super) fn set_signal(&self, signal: i32) {
        self.page().signal.store(signal as u64, Relaxed);
    }

    pub fn signal(&self) -> Option<i32> {
        Some(self.page().signal.load(Relaxed) as i32).filter(|signal| *signal > 0)
    }

    pub(super) fn set_limit(&self, limit: Limit) {
        self.page().limit.store(limit as u64 + 1, Relaxed);
    }

    pub fn limit(&self) -> Option<Limit> {
        Limit::ALL.get((self.page().limit.load(Relaxed) as usize).checked_sub(1)?).copied()
    }

    pub(super) fn set_overflowed_stack(&self, bytes: usize) {
        self.page().overflowed_stack.store(bytes as u64, Relaxed);
    }

    pub fn overflowed_stack(&self) -> Option<u64> {
        Some(self.page().overflowed_stack.load(Relaxed)).filter(|bytes| *bytes > 0)
    }

    pub(super) fn set_signalled_from_outside(&self) {
        self.page().signalled_from_outside.store(1, Relaxed);
    }

    pub fn was_signalled_from_outside(&self) -> bool {
        self.page().signalled_from_outside.load(Relaxed) == 1
    }

    pub fn fault_address(&self) -> Option<u64> {
        (self.page().fault_kind.load(Relaxed) != 0).then(|| self.page().fault_address.load(Relaxed))
    }

    /// The tensor, if any, whose guards or read-only pages the fault struck.
    pub fn forbidden_access(&self) -> Option<Access> {
        let (address, kind) = (self.fault_address()?, self.page().fault_kind.load(Relaxed));
        if kind == AccessKind::Misaligned as u64 {
            return None;
        }
        let tensors = self.page().tensors.iter().flat_map(|caller| Role::ALL.iter().zip(caller));
        let accesses = tensors.filter_map(|(&role, [base, extent])| {
            let (base, extent) = (base.load(Relaxed), extent.load(Relaxed));
            let offset = address.wrapping_sub(base) as i64;
            let distance = offset.saturating_neg().max(offset.saturating_sub(extent as i64 - 1)).max(0);
            // Inside a tensor everything can be read.
            let write = kind == AccessKind::Write as u64 || (kind == AccessKind::Unknown as u64 && distance == 0);
            (base != 0 && distance < GUARD_BYTES as i64).then_some((distance, Access { role, write, offset, extent }))
        });
        accesses.min_by_key(|(distance, _)| *distance).map(|(_, access)| access)
    }
}
