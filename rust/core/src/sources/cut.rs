//! How often a labelling changes along the edges.

use crate::error::{Result, require};
use crate::graph::Graph;
use crate::runtime::{Task, parallel};

/// The chance that one step of a walk from a random node changes the class. On a large graph it is
/// taken from about `sample` nodes.
pub fn cut(graph: &Graph, codes: &[u32], sample: usize, task: &Task) -> Result<f64> {
    require!(
        codes.len() == graph.n_nodes(),
        "give a class for each node."
    );
    let renumbered = graph.renumbered(task)?;
    let (codes, step) = (renumbered.placed(codes), 1 + codes.len() / sample.max(1));
    let blocks = parallel(renumbered.walk.blocks(), |block| {
        let (mut sum, places) = (0.0, block.clone().step_by(step));
        for i in places.clone() {
            let changes = |(j, chance): (usize, f64)| f64::from(codes[i] != codes[j]) * chance;
            sum += renumbered.walk.row(i).map(changes).sum::<f64>();
        }
        (sum, places.len())
    });
    let count: usize = blocks.iter().map(|block| block.1).sum();
    Ok(blocks.iter().map(|block| block.0).sum::<f64>() / count.max(1) as f64)
}
