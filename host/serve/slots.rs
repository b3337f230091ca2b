//! Bounds how many of something exist at once.

use std::{
    sync::{Condvar, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

/// A counting semaphore.
pub struct Slots {
    free: Mutex<usize>,
    released: Condvar,
}

/// One slot, which is free again when this is dropped.
pub struct Slot<'a>(&'a Slots);

impl Slots {
    pub fn new(count: usize) -> Self {
        Self {
            free: Mutex::new(count),
            released: Condvar::new(),
        }
    }

    fn free(&self) -> MutexGuard<'_, usize> {
        self.free.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for a slot.
    pub fn take(&self) -> Slot<'_> {
        let waited = self.released.wait_while(self.free(), |free| *free == 0);
        *waited.unwrap_or_else(PoisonError::into_inner) -= 1;
        Slot(self)
    }

    /// Waits that long for a slot.
    pub fn take_within(&self, wait: Duration) -> Option<Slot<'_>> {
        let waited = self
            .released
            .wait_timeout_while(self.free(), wait, |free| *free == 0);
        let (mut free, _) = waited.unwrap_or_else(PoisonError::into_inner);
        *free = free.checked_sub(1)?;
        Some(Slot(self))
    }

    pub fn are_all_taken(&self) -> bool {
        *self.free() == 0
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        *self.0.free() += 1;
        self.0.released.notify_one();
    }
}
