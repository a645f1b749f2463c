//! The oracle's time and memory for an f32 matmul, beside those of the same loop nest in plain Rust.

#[path = "../tests/programs/mod.rs"]
mod programs;

use plumb_ir::Module;
use plumb_oracle::{Number, Options};
use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

const ROUNDS: usize = 5;

static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);
static PEAK_BYTES: AtomicUsize = AtomicUsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[allow(unsafe_code)]
// SAFETY: Every call goes to the system's allocator as it is.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // There is one thread, and an atomic addition would show in the times.
        let live = LIVE_BYTES.load(Relaxed) + layout.size();
        LIVE_BYTES.store(live, Relaxed);
        PEAK_BYTES.store(PEAK_BYTES.load(Relaxed).max(live), Relaxed);
        // SAFETY: The caller has made the same promises to us.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE_BYTES.store(LIVE_BYTES.load(Relaxed) - layout.size(), Relaxed);
        // SAFETY: The caller has made the same promises to us.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// What `work` gives, how long it takes, and the most heap memory that it holds at once.
fn measured<T>(work: impl FnOnce() -> T) -> (T, Duration, usize) {
    let before = LIVE_BYTES.load(Relaxed);
    PEAK_BYTES.store(before, Relaxed);
    let start = Instant::now();
    let result = black_box(work());
    (result, start.elapsed(), PEAK_BYTES.load(Relaxed) - before)
}

/// The two take turns, and the best time of each counts.
fn compare(form: &str, size: usize, module: &Module) {
    let mut best_plain = Duration::MAX;
    let mut best_oracle = Duration::MAX;
    let mut bytes = 0;
    for _ in 0..ROUNDS {
        let (product, plain, _) = measured(|| programs::plain_matmul(black_box(size)));
        let options = Options { steps: u64::MAX, ..Options::default() };
        let (run, oracle, peak) = measured(|| plumb_oracle::run(module, "main", options).unwrap());
        assert!(run.printed[0].is_definite() && run.printed[0].allows(Number::Float(product[size + 1].into())));
        best_plain = best_plain.min(plain);
        best_oracle = best_oracle.min(oracle);
        bytes = peak;
    }
    println!(
        "{form:14} {size:4}  {best_plain:10.2?}  {best_oracle:10.2?}  {:6.1}  {:12.1}  {:14.2}",
        best_oracle.div_duration_f64(best_plain),
        best_oracle.as_secs_f64() * 1e9 / size.pow(3) as f64,
        bytes as f64 / (3 * size * size * size_of::<f32>()) as f64,
    );
}

fn main() {
    println!("form           size  plain Rust      oracle   ratio  ns per point  bytes per byte");
    for size in [64, 128, 256] {
        compare("linalg.matmul", size, &programs::matmul(size));
    }
    for size in [32, 64, 128] {
        compare("scf.for", size, &programs::matmul_in_loops(size));
    }
}
