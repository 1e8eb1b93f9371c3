//! The search for bounds. It may use any heuristic and any precision, because the certificate
//! checks what it finds.
//!
//! `method` chooses among `harmonic` for p = 2, `bent` with `steepest` for deep graphs at p = ∞,
//! and `bracket`. The last solves by `relax`, which speeds up `sweep` with `anderson` and `coarse`.

mod anderson;
mod bent;
mod bracket;
mod coarse;
mod depth;
mod finish;
mod focus;
mod harmonic;
mod history;
mod method;
mod relax;
mod stage;
mod steepest;
mod sweep;
mod timing;

pub(super) use method::Solver;
pub(super) use sweep::{ChangeSums, sweep};
pub use timing::sweep_seconds;
