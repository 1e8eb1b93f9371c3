//! The numerical core of `tugofwar`. It knows no Python and touches no files.
//!
//! Imports point down this list, and `tests/imports.rs` checks that:
//!
//! 1. `probe`: measures the machine.
//! 2. `plaplace`: the certified solver. `sources`: the default learner's kernels.
//! 3. `linear`, `diffusion`, `eikonal`, `assignment`, `product`, `neighbors`, `game`,
//!    `forest`, `layout` and `fingerprint`: one kernel each. None imports another.
//! 4. `graph`: the graph, and the pass over its edges. `chebyshev`: polynomials of a matrix.
//! 5. `runtime`: threads, cancellation and SIMD.
//! 6. `error`.
//!
//! Parallel work runs in the rayon pool of the caller, and no result depends on that pool's size.

pub mod assignment;
mod chebyshev;
pub mod diffusion;
pub mod eikonal;
mod error;
pub mod fingerprint;
pub mod forest;
pub mod game;
pub mod graph;
pub mod layout;
pub mod linear;
pub mod neighbors;
pub mod plaplace;
pub mod probe;
pub mod product;
pub mod runtime;
pub mod sources;

pub use error::{Error, Result};
