//! Puts all of the engine's memory back as the snapshot had it, so that nothing of one rule is left for the next.
//!
//! A new instance for each rule, or ten contexts in the snapshot, would be simpler; docs/speed.md has what they cost.
//!
//! Memory is laid out as the stack, a gap that `build.rs` leaves for a copy, the constants, the statics and the heap.

use std::{
    arch::wasm32::{memory_grow, memory_size, v128, v128_any_true, v128_or, v128_xor},
    ptr,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering, compiler_fence},
};

const WASM_PAGE: usize = 64 << 10;
/// Only blocks that differ are written back, since the first write to a page has the host copy it.
type Block = [v128; 32];

unsafe extern "C" {
    static __stack_high: u8;
    static __global_base: u8;
    static __heap_end: u8;
    safe fn strerror(code: i32) -> *const u8;
}

/// How much the heap has grown. It is rewound along with the allocator's own state.
static GROWTH: AtomicUsize = AtomicUsize::new(0);
static KEPT_BLOCKS: AtomicUsize = AtomicUsize::new(0);
static IS_USED: AtomicBool = AtomicBool::new(false);

fn heap_end() -> usize {
    (&raw const __heap_end).addr() + GROWTH.load(Ordering::Relaxed)
}

/// The C library's own always takes new memory, so what an earlier rule had grown would be lost.
#[unsafe(no_mangle)]
extern "C" fn sbrk(more: usize) -> usize {
    const FAILED: usize = usize::MAX;
    let start = heap_end();
    let Some(end) = start.checked_add(more) else {
        return FAILED;
    };
    let missing = end.div_ceil(WASM_PAGE).saturating_sub(memory_size::<0>());
    if missing > 0 && memory_grow::<0>(missing) == FAILED {
        return FAILED;
    }
    GROWTH.fetch_add(more, Ordering::Relaxed);
    start
}

/// Where the state lives, and where its copy does.
fn places() -> (*mut Block, *mut Block) {
    let at = |symbol: *const u8| {
        ptr::with_exposed_provenance_mut(symbol.addr() & !(size_of::<Block>() - 1))
    };
    // Any constant comes before all state, and the C library's are linked last.
    (at(strerror(0)), at(&raw const __stack_high))
}

/// Takes the copy. Nothing may change any state between this and the snapshot.
pub fn mark() {
    let (state, copy) = places();
    let blocks = (heap_end() - state.addr()) / size_of::<Block>();
    assert!(
        copy.wrapping_add(blocks).addr() <= (&raw const __global_base).addr(),
        "the gap is too small for a copy"
    );
    assert!(
        state.addr() <= (&raw const GROWTH).addr(),
        "the statics are not after the constants"
    );
    KEPT_BLOCKS.store(blocks, Ordering::Relaxed);
    compiler_fence(Ordering::SeqCst);
    // SAFETY: both ranges are in this instance's memory, and nothing else uses the gap.
    unsafe { copy.copy_from_nonoverlapping(state, blocks) };
}

/// Goes back to the mark, if a rule has run since.
///
/// # Safety
/// No caller may hold anything that lives outside the stack.
pub unsafe fn to_mark() {
    if IS_USED.load(Ordering::Relaxed) {
        let (state, copy) = places();
        for index in 0..KEPT_BLOCKS.load(Ordering::Relaxed) {
            // SAFETY: `mark` copied these blocks, and the caller holds nothing that is in them.
            unsafe {
                let (now, then) = (state.add(index), copy.add(index));
                // The statics are written through raw pointers alone, so no `&mut` ever covers them.
                if differs(&*now, &*then) {
                    now.copy_from_nonoverlapping(then, 1);
                }
            }
        }
    }
    compiler_fence(Ordering::SeqCst);
    IS_USED.store(true, Ordering::Relaxed);
}

/// Unrolled, as `==` goes byte by byte here and each round of a loop checks the fuel.
fn differs(now: &Block, then: &Block) -> bool {
    let one = |at: usize| v128_xor(now[at], then[at]);
    let four = |at: usize| {
        v128_or(
            v128_or(one(at), one(at + 1)),
            v128_or(one(at + 2), one(at + 3)),
        )
    };
    (0..now.len())
        .step_by(8)
        .any(|at| v128_any_true(v128_or(four(at), four(at + 4))))
}
