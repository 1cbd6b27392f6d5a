//! Locks a mutex even if a panic has poisoned it.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A thread that panics takes the run down with it; the others need not add panics of their own.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
