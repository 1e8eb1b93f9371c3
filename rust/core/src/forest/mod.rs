//! Forests of randomised decision trees, for classes and for quantities.
//!
//! The default grows a forest for each fold of a few hundred labels, so what counts is the cost of
//! a small tree. scikit-learn spends about a millisecond on each before it looks at the data.
//!
//! A row's target is an amount in one output. For classes that is 1 in the row's class, and for a
//! quantity it is the value in the only output. A split lowers the squared error as far as it can,
//! which for classes is Gini's criterion. Leaves list only the outputs that their rows have, so
//! many classes cost little.

mod grow;
mod nodes;
mod predict;
#[cfg(test)]
mod tests;

pub use grow::{ForestParams, Targets, grow};
pub use nodes::{Forest, LEAF};
pub use predict::predict;
