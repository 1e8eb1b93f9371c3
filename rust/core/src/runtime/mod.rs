//! What every kernel runs on: threads, cancellation, progress, random streams and SIMD.

mod clock;
mod isa;
pub(crate) mod lanes;
mod parallel;
mod pool;
mod simd;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{Error, Result};
pub(crate) use clock::median_seconds;
pub(crate) use isa::{Isa, Reg, prefetch};
pub(crate) use parallel::{parallel, split, tabulate};
pub use pool::pool;
pub use simd::Simd;
pub(crate) use simd::{Level, vectorize};

/// The link between one long call and whoever watches it from another thread.
#[derive(Debug)]
pub struct Task {
    pub simd: Simd,
    cancelled: AtomicBool,
    /// The bits of an `f64`. Non-negative floats are ordered as their bits are.
    progress: AtomicU64,
}

impl Default for Task {
    fn default() -> Self {
        Self::new(Simd::best())
    }
}

impl Task {
    pub fn new(simd: Simd) -> Self {
        Self {
            simd,
            cancelled: AtomicBool::new(false),
            progress: AtomicU64::new(0),
        }
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// The estimated share of the work that is done. It never falls.
    pub fn progress(&self) -> f64 {
        f64::from_bits(self.progress.load(Relaxed))
    }

    /// Long loops call this every few milliseconds.
    pub(crate) fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) {
            Err(Error::Cancelled)
        } else {
            Ok(())
        }
    }

    pub(crate) fn report(&self, done: f64) {
        if done > 0.0 {
            self.progress.fetch_max(done.min(1.0).to_bits(), Relaxed);
        }
    }
}

pub(crate) type Stream = Xoshiro256PlusPlus;

/// The random stream of one unit of work. Streams never belong to threads.
pub(crate) fn stream(seed: u64, unit: u64) -> Stream {
    Stream::seed_from_u64(scramble(scramble(seed) ^ unit))
}

/// A bijection whose output looks random: the SplitMix64 finaliser.
#[inline(always)]
pub(crate) fn scramble(value: u64) -> u64 {
    let z = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}
