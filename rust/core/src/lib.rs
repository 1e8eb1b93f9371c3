//! The numerical core of `tugofwar`. It knows no Python and touches no files.
//!
//! Modules import one way: `probe -> neighbors | solve | game -> graph -> runtime`. Parallel work
//! runs in the rayon pool of the caller, and no result depends on that pool's size.

mod error;
pub mod game;
pub mod graph;
pub mod neighbors;
pub mod probe;
pub mod runtime;
pub mod solve;

pub use error::{Error, Result};
