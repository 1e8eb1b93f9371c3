//! What every kernel runs on: threads, cancellation, progress, random streams and SIMD.

mod clock;
pub(crate) mod compact;
mod elementary;
mod isa;
pub(crate) mod lanes;
mod parallel;
mod pool;
mod random;
pub(crate) mod simd;
mod task;

pub(crate) use clock::median_seconds;
pub(crate) use elementary::exp;
pub(crate) use isa::{Isa, Reg, prefetch};
pub use lanes::Real;
pub(crate) use parallel::{parallel, split, tabulate};
pub use pool::pool;
pub(crate) use random::{Stream, scramble, stream};
pub use simd::Simd;
pub(crate) use simd::{InstructionSet, vectorize};
pub use task::Task;
