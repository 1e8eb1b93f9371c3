//! Sharpens scores by letting each node's surroundings vote: MBO with soft labels.

use super::labeled::{Labeled, Problem};
use super::table::{Table, in_lanes, normalize, softmax, total};
use crate::error::{Result, require};
use crate::runtime::Task;
use crate::runtime::lanes::{F32x16, Lanes};

#[derive(Debug, Clone, Copy)]
pub struct VoteParams<'a> {
    pub rounds: usize,
    /// The Chebyshev series that diffuse the chances in a round, and at the end.
    pub series: [&'a [f64]; 2],
    /// What the start weighs at first, and what it and the vote weigh in each round.
    pub weights: [f32; 3],
    /// The power of its excess over its expected share that a class's votes are divided by.
    pub restraint: f32,
}

/// Scores whose rows sum to 0, and whose mean size is 1, over the classes of each component.
pub fn standardize(problem: Problem, scores: &[f32], task: &Task) -> Result<Vec<f32>> {
    let labeled = Labeled::new(problem, task)?;
    let (mut table, weights) = (labeled.read(scores)?, labeled.averaging());
    table.update(
        task.simd,
        #[inline(always)]
        |i, row| {
            let present = labeled.present(i, row.len());
            for (value, &present) in row.iter_mut().zip(present) {
                *value = *value * present;
            }
            let mean = F32x16::splat(total(row) / total(present).max(1.0));
            for (value, &present) in row.iter_mut().zip(present) {
                *value = *value - mean * present;
            }
        },
    );
    let width = table.batches.len();
    let sizes = table.sums(task.simd, labeled.parts(), |i, value| {
        value.abs() * F32x16::splat(weights[i])
    });
    let sizes: Vec<_> = sizes.chunks(width).map(total).collect();
    table.update(
        task.simd,
        #[inline(always)]
        |i, row| {
            let size = sizes[labeled.part[i] as usize].max(1e-30);
            let factor = F32x16::splat(total(labeled.present(i, row.len())) / size);
            for value in row {
                *value = *value * factor;
            }
        },
    );
    Ok(table.write(problem.n_classes))
}

/// Each node's chances, from standardised scores and the classes' expected `shares`.
pub fn vote(
    problem: Problem,
    start: &[f32],
    shares: &[f32],
    params: VoteParams,
    task: &Task,
) -> Result<Vec<f32>> {
    require!(
        shares.len() == problem.n_classes && params.series.iter().all(|own| !own.is_empty()),
        "give a share for each class, and a term for each series."
    );
    let labeled = Labeled::new(problem, task)?;
    let (start, shares) = (labeled.read(start)?, in_lanes(shares));
    let (rates, mut masses) = (labeled.placed(problem.rates), labeled.averaging());
    for (mass, &node) in masses.iter_mut().zip(&labeled.renumbered.order) {
        *mass *= (problem.degrees[node as usize] / problem.sizes[node as usize]) as f32;
    }
    let [first, start_weight, vote_weight] = params.weights.map(F32x16::splat);
    let floor = F32x16::splat(1e-9);
    let mut chances = Table::zeros(labeled.renumbered, problem.n_classes);
    chances.update(
        task.simd,
        #[inline(always)]
        |i, row| {
            for (value, start) in row.iter_mut().zip(&start.batches) {
                *value = start[i] * first;
            }
            softmax(row, labeled.present(i, row.len()));
            labeled.clamp(i, row);
        },
    );
    for _ in 0..params.rounds {
        labeled.diffuse(&mut chances, &rates, params.series[0])?;
        let mut factors = chances.sums(task.simd, labeled.parts(), |i, votes| {
            votes.max(floor) * F32x16::splat(masses[i])
        });
        for (factor, &share) in factors.iter_mut().zip(shares.iter().cycle()) {
            *factor = share.zip(*factor, |share, held| {
                (share / (held + 1e-30)).powf(params.restraint)
            });
        }
        chances.update(
            task.simd,
            #[inline(always)]
            |i, row| {
                let present = labeled.present(i, row.len());
                let factors = &factors[labeled.part[i] as usize * row.len()..];
                for ((votes, &factor), &present) in row.iter_mut().zip(factors).zip(present) {
                    *votes = votes.max(floor) * factor * present;
                }
                normalize(row);
                for (votes, start) in row.iter_mut().zip(&start.batches) {
                    *votes = *votes * vote_weight + start[i] * start_weight;
                }
                softmax(row, present);
                labeled.clamp(i, row);
            },
        );
    }
    labeled.diffuse(&mut chances, &rates, params.series[1])?;
    let mut chances = chances.write(problem.n_classes);
    chances
        .iter_mut()
        .for_each(|chance| *chance = chance.max(0.0));
    Ok(chances)
}
