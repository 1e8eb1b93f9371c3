//! Counts the triangles at each node.
//!
//! Each edge is taken to point to its end of higher degree. Then even a hub has few edges that point
//! away from it, and each triangle is met once, from its corner of lowest degree.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::error::Result;
use crate::graph::Graph;
use crate::runtime::{Task, parallel};

const N_BLOCKS: usize = 32;

pub fn triangles(graph: &Graph, task: &Task) -> Result<Vec<u64>> {
    let (matrix, n_nodes) = (graph.matrix(), graph.n_nodes());
    let rank = |node: usize| (matrix.neighbors(node).len(), node);
    let (mut offsets, mut ends) = (vec![0], Vec::with_capacity(graph.n_edges()));
    for node in 0..n_nodes {
        let neighbors = matrix.neighbors(node).iter().copied();
        ends.extend(neighbors.filter(|&other| rank(other as usize) > rank(node)));
        offsets.push(ends.len());
    }
    let higher =
        |node: usize| (ends[offsets[node]..offsets[node + 1]].iter()).map(|&end| end as usize);
    let counts: Vec<_> = (0..n_nodes).map(|_| AtomicU64::new(0)).collect();
    parallel(0..N_BLOCKS, |block| {
        // For each node that `low` points to: 1, plus the triangles found there so far.
        let mut marks = vec![0u32; n_nodes];
        for low in (block..n_nodes).step_by(N_BLOCKS) {
            task.check()?;
            higher(low).for_each(|other| marks[other] = 1);
            let mut total = 0;
            for middle in higher(low) {
                for high in higher(middle) {
                    if marks[high] > 0 {
                        marks[high] += 1;
                        marks[middle] += 1;
                        total += 1;
                    }
                }
            }
            counts[low].fetch_add(total, Relaxed);
            for other in higher(low) {
                counts[other].fetch_add(u64::from(std::mem::take(&mut marks[other]) - 1), Relaxed);
            }
        }
        Ok(())
    })
    .into_iter()
    .collect::<Result<()>>()?;
    Ok(counts.into_iter().map(AtomicU64::into_inner).collect())
}
