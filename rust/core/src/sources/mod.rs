//! The kernels of the default learner, in `f32` with a class in each lane.
//!
//! Each kernel does a whole loop of one source, between one reading of its tables and one writing.
//! Tables are row-major, with a row for each node and a column for each class. The constants are
//! the caller's.

mod combine;
mod cut;
mod dense;
mod gaussians;
mod greens;
mod labeled;
mod likeness;
mod shortlist;
mod table;
mod triangles;
mod vote;

pub use combine::{Combination, best_columns, combine};
pub use cut::cut;
pub use gaussians::{GaussianParams, gaussians};
pub use greens::{Greens, greens};
pub use labeled::Problem;
pub use likeness::{LikenessParams, by_likeness};
pub use shortlist::{KEPT, Shortlists, listed_products, spread};
pub use triangles::triangles;
pub use vote::{VoteParams, standardize, vote};
