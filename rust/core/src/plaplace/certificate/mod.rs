//! The proof of the bounds.
//!
//! `check` tests one field. `scaled` holds fields together with the record of the tests that they
//! passed, and `proven` turns such fields into bounds in the user's units. The types of the last
//! two have private fields, so no other code can claim a proof, or change a field and keep one.

mod check;
mod proven;
mod scaled;

pub(super) use check::{Side, verify};
pub(super) use proven::BoundsWriter;
pub use proven::{ProvenBounds, Tables};
pub(super) use scaled::{ScaledBound, ScaledBounds};
