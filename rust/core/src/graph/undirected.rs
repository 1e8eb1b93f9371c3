//! The graph type. Its constructors validate the weights, so the solvers need not.

use std::sync::OnceLock;

use super::csr::{Csr, balanced_ranges};
use super::renumbered::RenumberedGraph;
use super::symmetrize::{Symmetrize, symmetrize};
use crate::error::Result;
use crate::runtime::{Task, parallel, split, tabulate};

/// A symmetric matrix of finite, positive weights with sorted rows and an empty diagonal.
#[derive(Debug)]
pub struct Graph {
    matrix: Csr,
    renumbered: OnceLock<RenumberedGraph>,
}

impl Graph {
    /// Checks the weights of a square matrix, drops its self-loops and zeros, and settles
    /// disagreements between the two directions of an edge by `rule`. Of an entry that is stored
    /// twice, the larger weight counts.
    pub fn new(matrix: Csr, rule: Symmetrize, task: &Task) -> Result<Self> {
        symmetrize(matrix, rule, task).map(Self::from_valid)
    }

    pub(super) fn from_valid(matrix: Csr) -> Self {
        Self {
            matrix,
            renumbered: OnceLock::new(),
        }
    }

    /// The same edges with other weights, in the order of [`Self::matrix`].
    pub fn reweighted(&self, weights: Vec<f64>, task: &Task) -> Result<Self> {
        let matrix = Csr::new(
            self.matrix.offsets().to_vec(),
            self.matrix.columns().to_vec(),
            weights,
        )?;
        let mut graph = Self::new(matrix, Symmetrize::Require, task)?;
        if graph.n_edges() == self.n_edges() {
            graph.renumbered = self
                .renumbered(task)?
                .reweighted(&graph.matrix, task)?
                .into();
        }
        Ok(graph)
    }

    /// The same edges, with the weights of each node's row multiplied by the first of its `factors`,
    /// and all divided by the largest weight. Both directions of an edge must get the same factor.
    pub(crate) fn scaled<'a>(
        &self,
        task: &Task,
        factors: impl Fn(usize) -> &'a [f32] + Sync,
    ) -> Result<Self> {
        let (own, unit) = (&self.matrix, self.largest_weight());
        let ranges = balanced_ranges(own.offsets(), 64, 1);
        let mut weights = vec![0.0; own.weights().len()];
        let lengths = ranges
            .iter()
            .map(|rows| own.offsets()[rows.end] - own.offsets()[rows.start]);
        parallel(
            ranges.iter().zip(split(&mut weights, lengths)),
            |(rows, mut rest)| {
                for i in rows.clone() {
                    let old = own.row_weights(i);
                    let new = rest.split_off_mut(..old.len()).expect("the rows fit");
                    for ((new, old), &factor) in new.iter_mut().zip(old).zip(factors(i)) {
                        *new = (old / unit * f64::from(factor)).max(1e-300);
                    }
                }
            },
        );
        let matrix = Csr::new(own.offsets().to_vec(), own.columns().to_vec(), weights)?;
        let renumbered = self.renumbered(task)?.reweighted(&matrix, task)?.into();
        Ok(Self { matrix, renumbered })
    }

    /// It is 1 in a graph without edges.
    pub fn largest_weight(&self) -> f64 {
        let chunks = parallel(self.matrix.weights().chunks(1 << 16), |chunk| {
            // Positive floats are ordered as their bits are, and integer maxima vectorise.
            chunk.iter().map(|weight| weight.to_bits()).max()
        });
        chunks
            .into_iter()
            .flatten()
            .max()
            .map_or(1.0, f64::from_bits)
    }

    /// The sum of each node's weights, in units of the largest weight.
    pub fn degrees(&self) -> Vec<f64> {
        let unit = self.largest_weight();
        tabulate(self.n_nodes(), |i| {
            let weights = self.matrix.row_weights(i).iter();
            weights.fold(0.0, |sum, weight| sum + weight / unit)
        })
    }

    pub fn n_nodes(&self) -> usize {
        self.matrix.n_rows()
    }

    pub fn n_edges(&self) -> usize {
        self.matrix.columns().len() / 2
    }

    pub fn matrix(&self) -> &Csr {
        &self.matrix
    }

    /// The connected component of each node, numbered in the order of their first nodes.
    pub fn components(&self, task: &Task) -> Result<Vec<u32>> {
        let renumbered = self.renumbered(task)?;
        Ok(renumbered
            .position
            .iter()
            .map(|&place| renumbered.component[place as usize])
            .collect())
    }

    /// The solvers' copy of the graph, made on first use.
    pub(crate) fn renumbered(&self, task: &Task) -> Result<&RenumberedGraph> {
        if let Some(renumbered) = self.renumbered.get() {
            return Ok(renumbered);
        }
        // Built outside the cell: waiting on it from a rayon worker or across a fork can hang.
        let renumbered = RenumberedGraph::new(&self.matrix, task)?;
        Ok(self.renumbered.get_or_init(|| renumbered))
    }
}
