//! What the harness and a worker tell each other. Bulk data, and each call's report, go through
//! a slot of shared memory, so that they outlive a worker that dies later in the same request.

use crate::gemm::{
    Batching, Conditions, Configuration, Direction, EntryKind, Operand, PointerMode, Problem, Role, Selection, Side,
};
use crate::oracle::{Generator, OutputSummary};
use crate::vendor::{Algorithm, CallError, Identity, OpenError, Route};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::atomic::{Ordering, compiler_fence};
use std::time::Duration;

/// The first argument with which the program starts itself as a worker.
pub const WORKER_ARGUMENT: &str = "--serve-as-worker";

/// Once a request has taken this long, the results so far are judged and recorded before the next series begins.
pub const LONGEST_UNRECORDED: Duration = Duration::from_secs(1);

/// The first message. The worker's crash page comes with it, and the files of its captured output follow.
#[derive(Clone, Serialize, Deserialize)]
pub struct Open {
    /// As JSON.
    pub profile: String,
    pub file: Option<PathBuf>,
    pub device: usize,
    pub int_bits: u32,
    /// The harness's process.
    pub parent: u32,
    /// Open only the device, answer with a `Result<(), OpenError>`, and end.
    pub device_alone: bool,
}

/// With the profile as loading has completed it, in JSON.
pub type Opened = Result<(Identity, String), OpenError>;

#[derive(Serialize, Deserialize)]
pub enum Request<'a> {
    /// A slot's memory comes with the request if the worker does not have it yet.
    Perform {
        slot: usize,
        with_memory: bool,
        work: Work<'a>,
    },
    ListFiles,
}

#[derive(Serialize, Deserialize)]
pub struct Work<'a> {
    pub rounds: Cow<'a, [Staged]>,
    pub calls: Cow<'a, [CallRequest]>,
    /// Those of all the calls.
    pub transfers: Cow<'a, [Transfer]>,
    /// Wait for the device after each call, so that a fault is known to be that call's.
    pub serial: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    /// This many of the calls were made. A slow request is cut short, so that its results can be recorded.
    ///
    /// So is one at a call whose summary is wrong. Shared memory then comes with the reply. It holds the buffers of that
    /// call's generated tensors, in order, each on a cache line of its own.
    Done(usize),
    /// The device faulted, or the worker could not get what it needs itself. It is exiting.
    Failed(CallError),
    Files(Vec<PathBuf>),
}

/// What the calls on one round of data share.
#[derive(Clone, Serialize, Deserialize)]
pub struct Staged {
    pub problem: Problem,
    pub conditions: Conditions,
    /// If the device is to make the operands.
    pub generator: Option<Box<Generator>>,
}

/// One tensor of one call: where its contents come from, and what of it comes back.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Transfer {
    pub role: Role,
    pub direction: Direction,
    pub source: Source,
    pub result: Readback,
    /// The tensor's extent in bytes. Only the harness has it.
    #[serde(skip)]
    pub extent: usize,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Source {
    /// Whatever the memory holds.
    Uninitialised,
    /// The buffer that begins at this offset in the slot.
    Buffer(usize),
    /// The generator of the round that has this index.
    Generator(usize),
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Readback {
    Nothing,
    /// The first element that is no longer as its source has it, unless the device makes the tensor read-only.
    FirstChange,
    /// Its whole buffer, of this length. The buffers follow the call's report, in order, each on a cache line of its own.
    Buffer(usize),
    /// A summary in the call's report, which must carry this nonce.
    Summary(u64),
}

/// The nonce of a call that is checked on the device.
pub fn nonce(transfers: &[Transfer]) -> Option<u64> {
    transfers
        .iter()
        .find_map(|transfer| if let Readback::Summary(nonce) = transfer.result { Some(nonce) } else { None })
}

/// Whether the call copies no argument to the device, which a capture could not do.
pub fn is_capturable(route: Route, problem: &Problem) -> bool {
    matches!(route.kind, EntryKind::Plain | EntryKind::Strided)
        && matches!(problem.batching, Batching::Single | Batching::Strided)
        && problem.pointer_mode == PointerMode::Host
}

impl Readback {
    pub const ALIGNMENT: usize = 64;

    /// What it takes in the slot.
    pub fn bytes(self) -> usize {
        if let Self::Buffer(len) = self { len.next_multiple_of(Self::ALIGNMENT) } else { 0 }
    }
}

/// Only a call that is to be checked gives an output.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Purpose {
    Check,
    /// To be made this many times in a row, and timed.
    Time(u32),
    /// To be captured and not run, only to learn the names of its kernels.
    Capture,
    /// Not to be made. At most this many configurations that could make it are to follow its report.
    List(u32),
}

impl Purpose {
    /// What it takes in the slot, beside the report and the tensors.
    pub fn bytes(self) -> usize {
        let Self::List(most) = self else { return 0 };
        Readback::Buffer(most as usize * size_of::<Configuration>()).bytes()
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct CallRequest {
    /// The index of its round.
    pub round: usize,
    pub route: Route,
    pub algorithm: Selection,
    pub purpose: Purpose,
    pub side: Side,
    /// The operand that takes the product: C or D.
    pub output: Operand,
    /// The first of its transfers, and the one after its last.
    pub transfers: [usize; 2],
    /// Where in the slot the report goes, and where the results after it end. Both lie beyond every input.
    pub at: usize,
    pub end: usize,
    /// Adjacent calls with the same number are made concurrently, on one thread for each caller.
    pub concurrent_group: Option<usize>,
    pub caller: usize,
    /// Adjacent calls of one series belong to one result, so if the worker dies in one, the rest are not made.
    pub series: usize,
    /// Its memory is checked again a little after it returns, for work that the library left running.
    pub checks_late_writes: bool,
}

impl CallRequest {
    /// A call of the first algorithm by the only caller, on the first round. A script gives it its tensors and its place.
    pub fn new(route: Route, side: Side) -> Self {
        Self {
            round: 0,
            route,
            algorithm: Selection::Offer(0),
            purpose: Purpose::Check,
            side,
            output: Operand::C,
            transfers: [0; 2],
            at: 0,
            end: 0,
            concurrent_group: None,
            caller: 0,
            series: 0,
            checks_late_writes: false,
        }
    }

    pub fn transfer_range(&self) -> Range<usize> {
        self.transfers[0]..self.transfers[1]
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    pub error: Option<CallError>,
    pub algorithm: Option<Algorithm>,
    /// The names of the kernels that it launched, on the crash page.
    pub kernels: Option<crate::os::TextId>,
    pub summary: Option<Box<OutputSummary>>,
    /// How many configurations follow the report.
    pub listed: u32,
    /// How the call changed the caller's state.
    pub state_change: Option<String>,
    /// A bit for each register that it had to preserve, and did not.
    pub changed_registers: u32,
    /// An input that the call changed, where memory cannot be made read-only, and the first such element.
    pub changed_input: Option<(Role, i64)>,
    /// The outputs were copied back. That is so even after an error, unless the call was never made.
    pub fetched: bool,
    /// The element, counted from the output's base, at which a canary changed.
    pub stray_write: Option<i64>,
    /// The output or its canaries changed after the call had returned.
    pub late_write: bool,
    pub sub_batch: Option<Box<SubBatchDifference>>,
    /// The library was asked to emulate f64, and does not say that it did.
    pub was_not_emulated: bool,
    /// Where the call's printing begins and ends.
    pub printed: (u64, u64),
    pub nanos: u64,
    /// During a timed call.
    pub interference: Option<crate::os::Interference>,
    /// The worker cannot go on, and exits after this call.
    pub last: bool,
}

/// How the lines that were computed on their own differ from those of the whole call.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SubBatchDifference {
    pub elements: usize,
    /// Of the one that differs most: its place in the output's buffer, and its bytes when computed alone.
    pub at: usize,
    pub bytes: Vec<u8>,
}

impl Report {
    pub const BYTES: usize = 640;

    /// Whether the call did nothing but fill its output.
    pub fn is_clean(&self) -> bool {
        matches!(
            self,
            Self {
                error: None,
                state_change: None,
                changed_registers: 0,
                changed_input: None,
                stray_write: None,
                late_write: false,
                sub_batch: None,
                was_not_emulated: false,
                ..
            }
        )
    }

    pub fn clear(bytes: &mut [u8]) {
        bytes[0] = 0;
    }

    pub fn store(&self, bytes: &mut [u8]) {
        postcard::to_slice(self, &mut bytes[1..Self::BYTES]).expect("a report's texts are short");
        // A death between these two steps must leave no report.
        compiler_fence(Ordering::Release);
        bytes[0] = 1;
    }

    pub fn load(bytes: &[u8]) -> Option<Self> {
        (bytes[0] == 1).then(|| postcard::from_bytes(&bytes[1..Self::BYTES]).ok()).flatten()
    }
}
