//! A numbering that keeps neighbours close in memory, and the connected components.
//!
//! A region grows from one node, always by a node with the largest share of its neighbours already
//! inside. It therefore finishes a cluster before it leaves it. Breadth-first orders such as
//! Cuthill-McKee cut across every cluster of a high-dimensional graph at once, which costs cache
//! hits and leaves many edges between the blocks that threads sweep.

use super::csr::Csr;
use crate::error::Result;
use crate::runtime::{Task, parallel, prefetch, split};

/// Shares are rounded to this many steps, so that the priority queue is an array of queues.
const STEPS: usize = 16;
/// Rows are sorted by length within windows of this many.
const WINDOW: usize = 64;

pub(super) struct Ordering {
    /// The node at each position. Every component is one run.
    pub order: Vec<u32>,
    /// The component at each position.
    pub component: Vec<u32>,
}

/// A share of 1 is `STEPS << SHIFT`.
const SHIFT: u32 = 11;

#[derive(Clone, Copy)]
struct Visit {
    /// The share of the neighbours that are placed.
    share: u16,
    /// What one more neighbour adds to `share`. It is 0 once the node is placed.
    step: u16,
}

/// Nodes wait in the queue of their share, and stay in the lower ones until they are skipped there.
struct Queues {
    /// Each has room for every node, and one more.
    nodes: Vec<u32>,
    heads: [usize; STEPS + 1],
    ends: [usize; STEPS + 1],
    /// A bit for each queue that may hold a node.
    filled: u32,
}

impl Queues {
    fn new(n: usize) -> Self {
        let starts = std::array::from_fn(|level| level * (n + 1));
        Self {
            nodes: vec![0; (STEPS + 1) * (n + 1)],
            heads: starts,
            ends: starts,
            filled: 0,
        }
    }

    /// A branch on `wanted` would often be mispredicted.
    #[inline(always)]
    fn push_if(&mut self, wanted: bool, level: usize, node: u32) {
        self.nodes[self.ends[level]] = node;
        self.ends[level] += usize::from(wanted);
        self.filled |= u32::from(wanted) << level;
    }

    /// The first node of the highest queue that is not placed yet.
    #[inline(always)]
    fn pop(&mut self, visits: &[Visit]) -> Option<u32> {
        loop {
            let level = self.filled.checked_ilog2()? as usize;
            let waiting = &self.nodes[self.heads[level]..self.ends[level]];
            if let Some(place) = waiting
                .iter()
                .position(|&node| visits[node as usize].step > 0)
            {
                self.heads[level] += place + 1;
                return Some(waiting[place]);
            }
            // An empty queue starts again at the front, so that little memory is ever touched.
            let start = level * (visits.len() + 1);
            (self.heads[level], self.ends[level]) = (start, start);
            self.filled ^= 1 << level;
        }
    }
}

pub(super) fn locality_order(matrix: &Csr, task: &Task) -> Result<Ordering> {
    let n = matrix.n_rows();
    let step = |i: usize| ((STEPS << SHIFT) / matrix.neighbors(i).len().max(1)).max(1) as u16;
    // Starting just below a step puts a node in a queue as soon as one neighbour is placed.
    let mut visits: Vec<_> = (0..n)
        .map(|i| Visit {
            share: (1 << SHIFT) - 1,
            step: step(i),
        })
        .collect();
    let (mut order, mut component) = (Vec::with_capacity(n), Vec::with_capacity(n));
    let (mut queues, mut components) = (Queues::new(n), 0);
    for root in 0..n {
        if visits[root].step == 0 {
            continue;
        }
        queues.push_if(true, 0, root as u32);
        while let Some(node) = queues.pop(&visits) {
            task.check()?;
            visits[node as usize].step = 0;
            order.push(node);
            for &neighbor in matrix.neighbors(node as usize) {
                let visit = &mut visits[neighbor as usize];
                let level = |share: u16| usize::from(share >> SHIFT).min(STEPS);
                let before = level(visit.share);
                visit.share = visit.share.saturating_add(visit.step);
                queues.push_if(level(visit.share) > before, level(visit.share), neighbor);
                let row = matrix.offsets()[neighbor as usize];
                prefetch(matrix.columns().as_ptr().wrapping_add(row));
            }
        }
        component.resize(order.len(), components);
        components += 1;
    }
    // When consecutive rows are equally long, the processor predicts the end of the inner loop.
    let runs = split(
        &mut order,
        component.chunk_by(|a, b| a == b).map(<[_]>::len),
    );
    let mut windows: Vec<_> = runs
        .into_iter()
        .flat_map(|run| run.chunks_mut(WINDOW))
        .collect();
    parallel(windows.chunks_mut(128), |windows| {
        let mut keys = Vec::new();
        for window in windows {
            let length =
                |node: u32| matrix.neighbors(node as usize).len().div_ceil(4).min(255) as u64;
            keys.clear();
            keys.extend(
                (0..)
                    .zip(&**window)
                    .map(|(k, &node)| length(node) << 48 | k << 32 | u64::from(node)),
            );
            keys.sort_unstable();
            window
                .iter_mut()
                .zip(&keys)
                .for_each(|(node, &key)| *node = key as u32);
        }
    });
    Ok(Ordering { order, component })
}
