//! The rows of a graph, stored for fast sweeps.
//!
//! Rows are cut into blocks that depend on the graph alone. A sweep is Gauss-Seidel inside a block
//! and Jacobi between blocks: an edge that leaves its block points at a *ghost*, a copy of its
//! target made before the pass and stored after the nodes. So blocks can run in any order, on any
//! number of threads, and give the same bits.
//!
//! Rows are padded to groups of four edges, by repeating a neighbour with weight 0. That changes
//! no mean, maximum or minimum, and leaves the inner loop without a remainder.

use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::csr::balanced_ranges;
use crate::error::Result;
use crate::runtime::compact::Compact;
use crate::runtime::lanes::Lanes;
use crate::runtime::{Task, parallel, split, tabulate};

/// Blocks start at multiples of this, the bits in a word.
pub(crate) const BLOCK_ALIGN: usize = 64;

#[derive(Debug)]
pub(crate) struct Rows {
    /// Where each row starts, counted in groups.
    offsets: Vec<usize>,
    /// Each is a node of the row's own block, or a ghost.
    targets: Vec<[u32; 4]>,
    weights: Vec<[f64; 4]>,
    narrow_weights: OnceLock<Vec<[f32; 4]>>,
    blocks: Vec<Range<usize>>,
    /// The node that each ghost copies.
    ghosts: Vec<u32>,
}

/// A precision that weights are kept in.
pub(crate) trait Weight: Compact {
    fn weights(rows: &Rows) -> &[[Self; 4]];
}

impl Weight for f64 {
    fn weights(rows: &Rows) -> &[[f64; 4]] {
        &rows.weights
    }
}

impl Weight for f32 {
    fn weights(rows: &Rows) -> &[[f32; 4]] {
        if let Some(weights) = rows.narrow_weights.get() {
            return weights;
        }
        // Subnormal numbers are a hundred times slower, and these weights only steer a search.
        let narrow = |weight: f64| if weight < 1e-20 { 0.0 } else { weight as f32 };
        let weights = tabulate(rows.weights.len(), |group| rows.weights[group].map(narrow));
        rows.narrow_weights.get_or_init(|| weights)
    }
}

/// Lanes that a pass can compute in.
pub(crate) trait Value: Lanes<Real: Weight> {}
impl<V: Lanes<Real: Weight>> Value for V {}

impl Rows {
    pub fn new<I>(n: usize, task: &Task, row: impl Fn(usize) -> I + Sync) -> Result<Self>
    where
        I: ExactSizeIterator<Item = (u32, f64)>,
    {
        let mut offsets = vec![0; n + 1];
        (0..n).for_each(|i| offsets[i + 1] = offsets[i] + row(i).len().div_ceil(4));
        let blocks = balanced_ranges(&offsets, block_count(4 * offsets[n]), BLOCK_ALIGN);
        let (mut targets, mut weights) = (vec![[0; 4]; offsets[n]], vec![[0.0; 4]; offsets[n]]);
        let sizes = || {
            blocks
                .iter()
                .map(|block| offsets[block.end] - offsets[block.start])
        };
        // A node needs a ghost if another block points at it. Each block marks all its targets and
        // then unmarks its own nodes, because a branch for each edge would often be mispredicted.
        let shared: Vec<_> = (0..n.div_ceil(64)).map(|_| AtomicU64::new(0)).collect();
        let parts = split(&mut targets, sizes())
            .into_iter()
            .zip(split(&mut weights, sizes()));
        let filled = parallel(blocks.iter().zip(parts), |(block, (targets, weights))| {
            let mut seen = vec![0_u64; shared.len()];
            for i in block.clone() {
                task.check()?;
                let groups =
                    offsets[i] - offsets[block.start]..offsets[i + 1] - offsets[block.start];
                let targets = targets[groups.clone()].as_flattened_mut();
                let (edges, weights) = (row(i), weights[groups].as_flattened_mut());
                let count = edges.len();
                for ((target, weight), edge) in targets.iter_mut().zip(weights).zip(edges) {
                    (*target, *weight) = edge;
                    seen[edge.0 as usize / 64] |= 1 << (edge.0 % 64);
                }
                if let (&mut [.., last], padding) = targets.split_at_mut(count) {
                    padding.fill(last);
                }
            }
            seen[block.start / BLOCK_ALIGN..block.end.div_ceil(BLOCK_ALIGN)].fill(0);
            for (shared, seen) in shared.iter().zip(seen).filter(|&(_, seen)| seen != 0) {
                shared.fetch_or(seen, Relaxed);
            }
            Ok(())
        });
        filled.into_iter().collect::<Result<()>>()?;
        let ghosts: Vec<u32> = (0..n as u32)
            .filter(|&i| shared[i as usize / 64].load(Relaxed) >> (i % 64) & 1 != 0)
            .collect();
        let mut ghost_of = vec![0; n];
        (n..)
            .zip(&ghosts)
            .for_each(|(ghost, &node)| ghost_of[node as usize] = ghost as u32);
        parallel(
            blocks.iter().zip(split(&mut targets, sizes())),
            |(block, targets)| {
                let (first, count) = (block.start as u32, block.len() as u32);
                for target in targets.as_flattened_mut() {
                    let inside = target.wrapping_sub(first) < count;
                    *target = select_unpredictable(inside, *target, ghost_of[*target as usize]);
                }
            },
        );
        Ok(Self {
            offsets,
            targets,
            weights,
            narrow_weights: OnceLock::new(),
            blocks,
            ghosts,
        })
    }

    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn blocks(&self) -> &[Range<usize>] {
        &self.blocks
    }

    /// The entries of all rows, padding included.
    pub fn entries(&self) -> usize {
        4 * self.targets.len()
    }

    /// The entries of a row, padding included.
    pub fn width(&self, i: usize) -> usize {
        4 * (self.offsets[i + 1] - self.offsets[i])
    }

    /// The neighbours of `i` and their weights, padding included.
    #[inline]
    pub fn row(&self, i: usize) -> impl Iterator<Item = (usize, f64)> + '_ {
        let groups = self.offsets[i]..self.offsets[i + 1];
        let node = |&target: &u32| {
            *self
                .ghosts
                .get((target as usize).wrapping_sub(self.len()))
                .unwrap_or(&target) as usize
        };
        let targets = self.targets[groups].as_flattened().iter().map(node);
        targets.zip(self.weights(i).iter().copied())
    }

    #[inline]
    pub fn weights(&self, i: usize) -> &[f64] {
        self.weights[self.offsets[i]..self.offsets[i + 1]].as_flattened()
    }

    /// A value for each node, followed by room for the ghosts.
    pub fn field<V: Lanes>(&self, value: impl Fn(usize) -> V + Sync) -> Vec<V> {
        tabulate(self.len() + self.ghosts.len(), |i| {
            if i < self.len() {
                value(i)
            } else {
                V::all(0.0)
            }
        })
    }

    pub fn zeros<V: Lanes>(&self) -> Vec<V> {
        self.field(|_| V::all(0.0))
    }

    /// Cuts a slice with one item for each node at the blocks.
    pub fn split<'a, T>(&self, items: &'a mut [T]) -> Vec<&'a mut [T]> {
        split(items, self.blocks.iter().map(Range::len))
    }

    pub(super) fn offsets(&self) -> &[usize] {
        &self.offsets
    }

    pub(super) fn targets(&self) -> &[[u32; 4]] {
        &self.targets
    }

    pub(super) fn ghosts(&self) -> &[u32] {
        &self.ghosts
    }
}

/// More blocks keep more threads busy, but edges between blocks read older values, which slows
/// convergence a little.
fn block_count(entries: usize) -> usize {
    let few = (entries / 32_768).clamp(1, 8);
    1 << few.max(entries >> 20).min(256).ilog2()
}
