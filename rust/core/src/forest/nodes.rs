//! The arrays that hold a forest.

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
    pub(super) fn append(&mut self, tree: Self) {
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
