//! The circumstances of a call, which must not change its result.

use super::{PerOperand, Problem, Tile, named_enum};
use serde::{Deserialize, Serialize};

named_enum! {
    /// The end of each operand that lies flush against an unmapped page.
    #[derive(Default)]
    pub enum Guard("guard") {
        #[default]
        End = "end",
        Start = "start",
        /// One call at each end.
        Both = "both",
    }
}

/// The guarded end in one call.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Side {
    End,
    Start,
}

impl Guard {
    pub fn sides(self) -> &'static [Side] {
        match self {
            Self::Both => &[Side::End, Side::Start],
            Self::End => &[Side::End],
            Self::Start => &[Side::Start],
        }
    }
}

named_enum! {
    /// The caller's floating-point control state.
    #[derive(Default)]
    pub enum FloatState("floating-point state") {
        #[default]
        Default = "default",
        RoundUp = "round-up",
        RoundDown = "round-down",
        RoundToZero = "round-to-zero",
        FlushToZero = "flush-to-zero",
    }
}

named_enum! {
    /// The thread, process or stream state in which a library is called.
    #[derive(Default)]
    pub enum CallContext("calling context") {
        #[default]
        Plain = "plain",
        /// On a thread that starts for this call and then ends.
        NewThread = "new-thread",
        /// The same, and the depth of its stack is measured.
        SmallStack = "small-stack",
        Signals = "signals",
        /// On the first thread of the caller's own parallel region.
        Openmp = "openmp",
        /// The vector registers that pass no argument hold NaN.
        JunkRegisters = "junk-registers",
        /// The floating-point exception flags are clear, and must stay so.
        ClearFlags = "clear-flags",
        /// The call is made again in a child process.
        AfterFork = "after-fork",
        /// Captured into a graph while its tensors hold NaN, and replayed on the real ones.
        Graph = "graph",
        /// The kernel before it on the stream is still producing its tensors.
        LateInputs = "late-inputs",
        /// A kernel on another stream has all the SMs, and gives them up one by one.
        CompetingKernel = "competing-kernel",
    }
}

impl CallContext {
    pub fn needs_gpu(self) -> bool {
        matches!(self, Self::Graph | Self::LateInputs | Self::CompetingKernel)
    }

    pub fn needs_cpu(self) -> bool {
        self != Self::Plain && !self.needs_gpu()
    }
}

named_enum! {
    /// The argument that is made invalid on purpose.
    pub enum Invalid("invalid argument") {
        M = "m",
        N = "n",
        K = "k",
        Lda = "lda",
        Ldb = "ldb",
        Ldc = "ldc",
        Transa = "transa",
        Transb = "transb",
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Conditions {
    /// Elements from a 256-byte boundary to the operand; `None` lets the guard decide.
    pub offsets: PerOperand<Option<u16>>,
    /// Each complex operand lies half an element further on, and so is aligned only as its parts are.
    pub half_offset: bool,
    /// A library that takes no `workspace` or `sms` makes the call without them.
    pub portable: bool,
    /// Threads that the library is told to use.
    pub threads: Option<u16>,
    pub float_state: FloatState,
    pub context: CallContext,
    /// This many stored lines of the output are also computed by a call of their own, and must have the same bits.
    pub sub_batch: Option<u32>,
    /// The record keeps this many of the output's elements, for comparing with other runs.
    pub keep: Option<u16>,
    pub invalid: Option<Invalid>,
    /// The call is this tile operation, and the problem is only an equivalent product for the oracle.
    pub tile: Option<Tile>,
}

impl Conditions {
    /// Whether an extra call is made before the one that is judged. Such a point needs the device to itself.
    pub fn is_rehearsed(&self, problem: &Problem) -> bool {
        self.context.needs_gpu() || self.sub_batch.is_some() || problem.sms.is_some()
    }
}
