//! A smaller graph whose nodes are groups of a graph's nodes.

use super::csr::Csr;
use super::hierarchy::{Weights, members_of, summed_edges};
use super::symmetrize::Symmetrize;
use super::undirected::Graph;
use crate::error::{Result, require};
use crate::runtime::Task;

impl Graph {
    /// A group for each node, numbered from 0: those of the coarsest level of the multigrid that
    /// has at least `least` of them.
    pub fn groups(&self, least: usize, task: &Task) -> Result<Vec<u32>> {
        let renumbered = self.renumbered(task)?;
        let levels = &renumbered.hierarchy(Weights::Given, task)?.levels;
        let levels = &levels[..levels.partition_point(|level| level.rows.len() >= least)];
        let (mut groups, mut count) = (renumbered.position.clone(), self.n_nodes());
        // A group without edges is on no coarser level. These get the numbers after that level's.
        let mut alone = 0;
        for level in levels {
            let (n, mut parents) = (level.rows.len() as u32, level.parent.clone());
            parents.resize(count + alone, u32::MAX);
            alone = 0;
            for parent in parents.iter_mut().filter(|parent| **parent >= n) {
                (*parent, alone) = (n + alone as u32, alone + 1);
            }
            groups
                .iter_mut()
                .for_each(|group| *group = parents[*group as usize]);
            count = n as usize;
        }
        Ok(groups)
    }

    /// The graph of the groups. Its weights are sums, in units of this graph's largest weight.
    pub fn merged(&self, groups: &[u32], task: &Task) -> Result<Self> {
        let count = groups.iter().max().map_or(0, |&last| last as usize + 1);
        require!(
            groups.len() == self.n_nodes() && count <= groups.len(),
            "give a group for each node, numbered from 0."
        );
        let renumbered = self.renumbered(task)?;
        let parent = renumbered.placed(groups);
        let (starts, members) = members_of(&parent, count);
        let edges = |i: usize| {
            let degree = renumbered.degree[i];
            renumbered
                .walk
                .row(i)
                .map(move |(j, chance)| (j, degree * chance))
        };
        let sums: Csr = summed_edges(&parent, &starts, &members, edges, task)?;
        Self::new(sums, Symmetrize::Mean, task)
    }
}
