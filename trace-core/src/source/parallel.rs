//! Works on a source's batches in parallel, and takes the results in order.

use std::collections::{BTreeMap, VecDeque};
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{Batch, Ending, EventSource};
use crate::ReadError;

/// Runs `map` on each batch with its number, and `fold` on the results in that order until it breaks.
pub(crate) fn scan<T: Send>(
    source: &dyn EventSource,
    fields: &[String],
    map: &(dyn Fn(usize, &dyn Batch) -> T + Sync),
    fold: &mut (dyn FnMut(T) -> ControlFlow<()> + Send),
) -> Result<Ending, ReadError> {
    let waiting = Mutex::new(VecDeque::<(usize, Box<dyn Batch>)>::new());
    let folding = Mutex::new((0, BTreeMap::new(), fold));
    let stopped = AtomicBool::new(false);
    let work_on_oldest = || {
        let Some((number, batch)) = lock(&waiting).pop_front() else { return };
        if stopped.load(Relaxed) {
            return;
        }
        let result = map(number, batch.as_ref());
        let (next, finished, fold) = &mut *lock(&folding);
        finished.insert(number, result);
        while let Some(result) = finished.remove(next).filter(|_| !stopped.load(Relaxed)) {
            stopped.store(fold(result).is_break(), Relaxed);
            *next += 1;
        }
    };
    let mut numbers = 0..;
    rayon::in_place_scope(|scope| {
        source.scan(fields, &mut |batch| {
            let backlog = {
                let mut waiting = lock(&waiting);
                waiting.push_back((numbers.next().unwrap_or_default(), batch));
                waiting.len()
            };
            // Helping out bounds memory without ever blocking, however busy the pool is.
            if backlog > 2 * rayon::current_num_threads() {
                work_on_oldest();
            } else {
                scope.spawn(|_| work_on_oldest());
            }
            if stopped.load(Relaxed) { Break(()) } else { Continue(()) }
        })
    })
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
