//! The certificate against exact rational arithmetic.
//!
//! Every assertion is a theorem, so it holds for any seed. `TUGOFWAR_SEED` tries another.

mod check;
mod exact;
mod fixtures;
mod proven;
mod weighted;
