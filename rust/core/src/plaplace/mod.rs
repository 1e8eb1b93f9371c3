//! The game-theoretic p-Laplace equation, solved with a proof.
//!
//! From Calder and Drenska, "Consistency of semi-supervised learning, stochastic tug-of-war games,
//! and the p-Laplacian". Their `Γ` is `nodes`, `g` is `values`, and `u = T u` holds off `Γ`.
//!
//! `boundary` and `batch` state the problem. `search` looks for a subsolution and a supersolution,
//! and `certificate` checks them. A mistake in `search` can therefore make the bounds slower to
//! find or wider, but never wrong. `part` offers the same sweep and check on a part of a graph.

mod batch;
mod boundary;
mod certificate;
mod equations;
mod part;
mod problem;
mod search;
mod solve;
#[cfg(test)]
mod tests;

pub use certificate::{ProvenBounds, Tables};
pub use part::Part;
pub use problem::{Params, Problem};
pub use search::sweep_seconds;
pub use solve::{Solution, solve};
