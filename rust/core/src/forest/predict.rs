//! Sends rows down the trees.

use super::nodes::{Forest, LEAF};
use crate::error::{Result, require, require_memory};
use crate::runtime::{Task, parallel};

/// So many rows go down one tree before the next, which keeps both in the processor's cache.
const BLOCK_ROWS: usize = 256;
/// So many rows descend in turns, so that the processor overlaps their waits for memory.
const LANES: usize = 8;

/// The mean of the trees for each row of a row-major `table`, with a column for each output.
pub fn predict(
    forest: &Forest,
    table: &[f32],
    width: usize,
    n_outputs: usize,
    task: &Task,
) -> Result<Vec<f32>> {
    require!(
        width > 0 && n_outputs > 0 && fits(forest, width, n_outputs),
        "the forest is damaged, or was grown on other columns."
    );
    let n_rows = table.len() / width;
    require_memory(
        4.0 * n_rows as f64 * n_outputs as f64,
        "the forest's predictions",
        "Predict fewer rows at a time.",
    )?;
    let steps = steps(forest);
    let (mut result, scale) = (
        vec![0.0; n_rows * n_outputs],
        1.0 / forest.roots.len() as f32,
    );
    let blocks = (table.chunks(BLOCK_ROWS * width)).zip(result.chunks_mut(BLOCK_ROWS * n_outputs));
    parallel(blocks, |(rows, sums)| {
        task.check()?;
        for &root in &forest.roots {
            for (rows, sums) in (rows.chunks(LANES * width)).zip(sums.chunks_mut(LANES * n_outputs))
            {
                let leaves = descend(&steps, root, rows, width);
                for (&leaf, sums) in leaves.iter().zip(sums.chunks_mut(n_outputs)) {
                    let leaf = leaf as usize;
                    for entry in forest.firsts[leaf] as usize..forest.ends[leaf] as usize {
                        sums[forest.outputs[entry] as usize] += forest.means[entry];
                    }
                }
            }
        }
        sums.iter_mut().for_each(|sum| *sum *= scale);
        Ok(())
    })
    .into_iter()
    .collect::<Result<()>>()?;
    Ok(result)
}

/// A node as the descent reads it. A leaf leads to itself, so that the descent needs no branch.
#[derive(Clone, Copy)]
struct Step {
    column: u32,
    threshold: f32,
    left: u32,
}

fn steps(forest: &Forest) -> Vec<Step> {
    let step = |(node, &column): (usize, &u32)| match column {
        LEAF => Step {
            column: 0,
            threshold: f32::INFINITY,
            left: node as u32,
        },
        _ => Step {
            column,
            threshold: forest.thresholds[node],
            left: forest.firsts[node],
        },
    };
    forest.columns.iter().enumerate().map(step).collect()
}

/// The leaf of each of up to `LANES` rows. Spare lanes repeat the last row.
fn descend(steps: &[Step], root: u32, rows: &[f32], width: usize) -> [u32; LANES] {
    let starts: [usize; LANES] = std::array::from_fn(|lane| (lane * width).min(rows.len() - width));
    let mut nodes = [root; LANES];
    loop {
        let mut moved = 0;
        for (node, start) in nodes.iter_mut().zip(starts) {
            let step = steps[*node as usize];
            let next = step.left + u32::from(rows[start + step.column as usize] > step.threshold);
            moved |= next ^ *node;
            *node = next;
        }
        if moved == 0 {
            return nodes;
        }
    }
}

/// Whether every descent stays within the arrays, and ends. A saved model may hold anything.
fn fits(forest: &Forest, width: usize, n_outputs: usize) -> bool {
    let n_nodes = forest.columns.len();
    let node_fits = |node: usize| {
        let (first, end) = (forest.firsts[node] as usize, forest.ends[node] as usize);
        match forest.columns[node] {
            LEAF => end <= forest.means.len(),
            column => (column as usize) < width && node < first && first + 1 < n_nodes,
        }
    };
    [
        forest.thresholds.len(),
        forest.firsts.len(),
        forest.ends.len(),
    ] == [n_nodes; 3]
        && forest.outputs.len() == forest.means.len()
        && !forest.roots.is_empty()
        && forest.roots.iter().all(|&root| (root as usize) < n_nodes)
        && (forest.outputs.iter()).all(|&output| (output as usize) < n_outputs)
        && (0..n_nodes).all(node_fits)
}
