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
mod predict;
#[cfg(test)]
mod tests;

pub use grow::{ForestParams, Targets, grow};
pub use predict::predict;

/// In `Forest::columns`, this marks a leaf.
pub const LEAF: u32 = u32::MAX;

/// The nodes of all trees, as plain arrays that a saved model can hold.
///
/// A row whose value in the node's column is at most the threshold goes to the node `firsts`, and
/// any other to the one after it. A leaf has the entries from `firsts` up to `ends` instead.
#[derive(Debug, Default, Clone, PartialEq)]
pub struct Forest {
    pub roots: Vec<u32>,
    pub columns: Vec<u32>,
    pub thresholds: Vec<f32>,
    pub firsts: Vec<u32>,
    pub ends: Vec<u32>,
    /// For each entry of a leaf, an output and the mean of the leaf's rows in it.
    pub outputs: Vec<u32>,
    pub means: Vec<f32>,
}

impl Forest {
    fn append(&mut self, tree: Self) {
        let (n_nodes, n_entries) = (self.columns.len() as u32, self.means.len() as u32);
        self.roots.push(n_nodes);
        let shifted = |(&first, &column): (&u32, &u32)| match column {
            LEAF => first + n_entries,
            _ => first + n_nodes,
        };
        self.firsts
            .extend(tree.firsts.iter().zip(&tree.columns).map(shifted));
        self.ends
            .extend(tree.ends.iter().map(|end| end + n_entries));
        self.columns.extend(tree.columns);
        self.thresholds.extend(tree.thresholds);
        self.outputs.extend(tree.outputs);
        self.means.extend(tree.means);
    }
}
