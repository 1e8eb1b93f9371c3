//! Timing, for the rooflines.

use std::hint::black_box;
use std::time::Instant;

pub(crate) fn median_seconds<R>(mut work: impl FnMut() -> R) -> f64 {
    let mut times = [(); 31].map(|()| {
        let start = Instant::now();
        black_box(work());
        start.elapsed()
    });
    times.sort();
    times[times.len() / 2].as_secs_f64()
}
