//! Stochastic block models, in time linear in the nodes and edges.
//!
//! Instead of tossing a coin for each pair, a row jumps to its next edge by a geometric number of
//! places. Blocks are runs of nodes, so above the diagonal a row has just two stretches: the rest
//! of its own block, and everything after it.

use rand::RngExt;

use super::{Csr, Graph, MAX_NODES};
use crate::error::{require, require_memory};
use crate::runtime::{Task, stream};
use crate::{Error, Result};

/// Joins each pair of nodes with probability `within` inside a block and `between` across blocks.
pub fn block_model(
    sizes: &[usize],
    within: f64,
    between: f64,
    seed: u64,
    task: &Task,
) -> Result<Graph> {
    for (name, chance) in [("within", within), ("between", between)] {
        require!(
            (0.0..=1.0).contains(&chance),
            "{name} is {chance}, but must be a probability from 0 to 1."
        );
    }
    let running_total = |total: &mut usize, &size: &usize| {
        *total = total.saturating_add(size);
        Some(*total)
    };
    let ends: Vec<usize> = sizes.iter().scan(0, running_total).collect();
    let n = ends.last().copied().unwrap_or(0);
    if n > MAX_NODES {
        return Err(Error::TooManyNodes(n));
    }
    let inside: f64 = sizes.iter().map(|&size| (size as f64).powi(2)).sum();
    let entries = within * inside + between * ((n as f64).powi(2) - inside);
    require_memory(
        36.0 * entries + 32.0 * n as f64,
        "this block model",
        "Lower the sizes, within or between.",
    )?;

    let above = Csr::from_rows(
        n,
        task,
        || (),
        |(), i, writer| {
            let mut random = stream(seed, i as u64);
            let end = ends[ends.partition_point(|&end| end <= i)];
            for (stretch, chance) in [(i + 1..end, within), (end..n, between)] {
                if chance == 0.0 {
                    continue;
                }
                let (scale, mut j) = (1.0 / (-chance).ln_1p(), stretch.start);
                loop {
                    j = j.saturating_add(((1.0 - random.random::<f64>()).ln() * scale) as usize);
                    if j >= stretch.end {
                        break;
                    }
                    writer.push(j as u32, 1.0);
                    j += 1;
                }
            }
            task.report(0.5 * i as f64 / n as f64);
            Ok(())
        },
    )?;
    let below = above.transpose(task)?;
    let matrix = Csr::from_rows(
        n,
        task,
        || (),
        |(), i, writer| {
            below
                .row(i)
                .chain(above.row(i))
                .for_each(|(j, weight)| writer.push(j, weight));
            Ok(())
        },
    )?;
    Ok(Graph::from_valid(matrix))
}
