//! Spreads slow work, such as reading many folders, over the processor's cores.

use std::{
    panic,
    sync::atomic::{AtomicUsize, Ordering},
    thread,
};

/// With fewer items for each, a thread costs more to start than it saves.
const ITEMS_PER_THREAD: usize = 12;
const MAX_THREADS: usize = 8;

/// Applies `work` to each item. Earlier items are started first, and the results are in their order.
pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let wanted = (items.len() / ITEMS_PER_THREAD).min(MAX_THREADS);
    if wanted < 2 {
        return items.iter().map(work).collect();
    }
    let threads = wanted.min(thread::available_parallelism().map_or(1, usize::from));
    let next = AtomicUsize::new(0);
    let take_turns = || {
        let mut results = Vec::new();
        loop {
            let position = next.fetch_add(1, Ordering::Relaxed);
            match items.get(position) {
                Some(item) => results.push((position, work(item))),
                None => return results,
            }
        }
    };
    let mut results = thread::scope(|scope| {
        // A thread that cannot be started leaves its share to the others.
        let helpers: Vec<_> = (1..threads)
            .filter_map(|_| thread::Builder::new().spawn_scoped(scope, take_turns).ok())
            .collect();
        let mut results = take_turns();
        for helper in helpers {
            results.extend(
                helper
                    .join()
                    .unwrap_or_else(|cause| panic::resume_unwind(cause)),
            );
        }
        results
    });
    results.sort_by_key(|(position, _)| *position);
    results.into_iter().map(|(_, result)| result).collect()
}
