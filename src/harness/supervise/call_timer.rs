//! How long the current call has been running, for another thread to read.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// It is zero between calls. It keeps its value after a stop, and while a worker cannot be killed.
#[derive(Clone, Default)]
pub struct CallTimer(Arc<AtomicU64>);

impl CallTimer {
    pub(super) fn set(&self, waited: Duration) {
        self.0.store(waited.as_micros() as u64, Relaxed);
    }

    pub fn get(&self) -> Duration {
        Duration::from_micros(self.0.load(Relaxed))
    }
}
