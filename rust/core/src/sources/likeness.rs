//! Weakens the edges whose two ends' random walks go to different places.
//!
//! Random signs are diffused over the graph. Two nodes whose walks overlap end up with like values,
//! so the cosine of their rows estimates that overlap.

use super::table::{Table, total};
use crate::diffusion::polynomial;
use crate::error::{Result, require};
use crate::graph::Graph;
use crate::runtime::lanes::{F32x16, Lanes};
use crate::runtime::{Isa, Task, exp, parallel, scramble, vectorize};

const BATCHES: usize = 3;

#[derive(Debug, Clone, Copy)]
pub struct LikenessParams<'a> {
    /// The walks, as a Chebyshev series.
    pub series: &'a [f64],
    /// An edge is multiplied by `exp(-strength gap / mean gap) + floor`, a gap being 1 - cosine.
    pub strength: f32,
    pub floor: f32,
    pub seed: u64,
}

pub fn by_likeness(graph: &Graph, params: LikenessParams, task: &Task) -> Result<Graph> {
    require!(
        !params.series.is_empty() && params.floor > 0.0 && params.strength >= 0.0,
        "the series needs a term, and the floor and the strength must be positive."
    );
    let (renumbered, n) = (graph.renumbered(task)?, graph.n_nodes());
    let (walk, degree) = (&renumbered.walk, &renumbered.degree);
    let (rates, mut batches) = (vec![1.0; n], Vec::new());
    for batch in 0..BATCHES {
        let noise = walk.field(|i| {
            let bits =
                scramble(scramble(params.seed) ^ u64::from(renumbered.order[i])) >> (16 * batch);
            let size = degree[i].max(1e-9).sqrt().recip();
            F32x16::from_fn(|lane| size * ((bits >> lane & 1) as f64 * 2.0 - 1.0))
        });
        batches.push(polynomial(walk, &rates, params.series, &noise, task)?);
    }
    let (mut walks, volume) = (
        Table {
            renumbered,
            batches,
        },
        degree.iter().sum::<f64>(),
    );
    let means = walks.sums(task.simd, (&vec![0; n], 1), |i, value| {
        value * F32x16::all(degree[i] / volume)
    });
    walks.update(
        task.simd,
        #[inline(always)]
        |_, row| {
            row.iter_mut()
                .zip(&means)
                .for_each(|(value, &mean)| *value = *value - mean);
            let squares: [_; BATCHES] = std::array::from_fn(|b| row[b] * row[b]);
            let factor = F32x16::splat(total(&squares).max(1e-30).sqrt().recip());
            row.iter_mut().for_each(|value| *value = *value * factor);
        },
    );

    let (matrix, fields) = (graph.matrix(), &walks.batches);
    let blocks = parallel(walk.blocks(), |block| {
        let (mut gaps, mut starts) = (Vec::new(), Vec::new());
        vectorize!(task.simd, |isa| {
            for i in block.clone() {
                starts.push(gaps.len());
                let own: [_; BATCHES] = std::array::from_fn(|b| isa.load(fields[b][i]));
                let count = matrix.neighbors(renumbered.order[i] as usize).len();
                for (j, _) in walk.row(i).take(count) {
                    let product = |b: usize| own[b] * isa.load(fields[b][j]);
                    gaps.push(1.0 - (product(0) + product(1) + product(2)).0.sum());
                }
            }
        });
        let sum: f64 = gaps.iter().copied().map(f64::from).sum();
        (gaps, starts, sum)
    });
    let mean = blocks.iter().map(|block| block.2).sum::<f64>() / matrix.columns().len() as f64;
    let slope = -params.strength / (mean as f32).max(1e-4);
    let factors = parallel(blocks, |(mut gaps, starts, _)| {
        gaps.iter_mut()
            .for_each(|gap| *gap = exp(slope * *gap) + params.floor);
        (gaps, starts)
    });
    graph.scaled(task, |node| {
        let place = renumbered.position[node] as usize;
        let block = walk.blocks().partition_point(|block| block.end <= place);
        let (factors, starts) = &factors[block];
        &factors[starts[place - walk.blocks()[block].start]..]
    })
}
