//! How a call ended.

use super::death::Death;
use super::inspection::Inspection;
use crate::harness::protocol::Report;
use std::sync::Arc;

/// The names of the kernels that a call launched.
pub type Kernels = Arc<[Arc<str>]>;

#[derive(Clone, Debug)]
pub enum CallOutcome {
    Returned(Report),
    Died(Death),
    /// An earlier call of its series died.
    Abandoned,
}

#[derive(Clone, Debug)]
pub struct CallEnding {
    pub outcome: CallOutcome,
    pub printed: String,
    /// No other call had been made in its worker.
    pub is_first_in_worker: bool,
    /// The call had to be made in a fresh worker, and the library has run short too often for that to be chance.
    pub leak: Option<String>,
    pub kernels: Option<Kernels>,
    /// What the host found, where the device's summary was wrong.
    pub inspection: Option<Box<Inspection>>,
    pub(super) earlier_calls: EarlierCalls,
}

impl CallEnding {
    pub(super) fn new(
        outcome: CallOutcome,
        printed: String,
        is_first_in_worker: bool,
        earlier_calls: EarlierCalls,
    ) -> Self {
        Self { outcome, printed, is_first_in_worker, leak: None, kernels: None, inspection: None, earlier_calls }
    }
}

/// What a worker had completed before a call.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum EarlierCalls {
    None,
    /// The call needs more, so the buffers that the worker and the library are allowed to keep may be in its way.
    Smaller,
    AsLarge,
}
