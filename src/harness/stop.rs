//! The flag that stops a run early, and the error with which work then ends.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Set to end a run early.
#[derive(Clone, Default)]
pub struct Stop(pub Arc<AtomicBool>);

impl Stop {
    pub fn set(&self) {
        self.0.store(true, Relaxed);
    }

    pub fn is_set(&self) -> bool {
        self.0.load(Relaxed)
    }
}

/// Why a target's work cannot go on.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Halt {
    #[error("the run was stopped")]
    Stopped,
    #[error("{0}")]
    Broken(String),
}
