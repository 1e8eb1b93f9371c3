//! Gaussian classes with one covariance, refitted to their own soft labels.

use super::dense::{Cholesky, Points, dot};
use super::labeled::{Labeled, Problem};
use super::table::{Table, in_lanes, normalize, softmax};
use crate::error::{Result, require};
use crate::runtime::lanes::{F32x16, Lanes};
use crate::runtime::{Task, parallel};

#[derive(Debug, Clone, Copy)]
pub struct GaussianParams<'a> {
    pub rounds: usize,
    /// What the guess weighs at first, and what it and the Gaussians weigh in each round.
    pub weights: [f32; 3],
    /// How far the covariance moves to a multiple of the identity, and a mean to that of its labels.
    pub shrinkage: f64,
    pub anchoring: f64,
    /// The power of its excess over its expected share that a class's chances are divided by.
    pub restraint: f32,
    /// The Chebyshev series that smooths the chances after each round.
    pub series: &'a [f64],
    /// The Gaussians are fitted to at most about this many nodes.
    pub sample: usize,
}

/// Each node's chances. `points` has `width` columns, and is centred.
pub fn gaussians(
    problem: Problem,
    (points, width): (&[f32], usize),
    guess: &[f32],
    shares: &[f32],
    params: GaussianParams,
    task: &Task,
) -> Result<Vec<f32>> {
    let (n, classes, simd) = (problem.graph.n_nodes(), problem.n_classes, task.simd);
    require!(
        n * width > 0 && points.len() == n * width && shares.len() == classes,
        "give a point for each node, and a share for each class."
    );
    require!(!params.series.is_empty(), "the series needs a term.");
    let labeled = Labeled::new(problem, task)?;
    let (guess, rates) = (labeled.read(guess)?, labeled.placed(problem.rates));
    let points = Points {
        values: points,
        width,
        order: &labeled.renumbered.order,
    };
    let sample = Sample::new(&labeled, points, params);
    let (rows, sizes) = (
        problem.sizes.iter().sum::<f64>(),
        labeled.placed(problem.sizes),
    );
    let (all, one_group) = (in_lanes(&vec![1.0; classes]), vec![0; n]);
    let logs: Vec<_> = shares.iter().map(|share| share.ln()).collect();
    let (shares, offsets) = (in_lanes(shares), in_lanes(&logs));
    let [first, guess_weight, _] = params.weights.map(F32x16::splat);

    let mut chances = Table::zeros(labeled.renumbered, classes);
    chances.update(
        simd,
        #[inline(always)]
        |i, row| {
            for ((value, guess), &offset) in row.iter_mut().zip(&guess.batches).zip(&offsets) {
                *value = guess[i] * first + offset;
            }
            softmax(row, &all);
        },
    );
    for _ in 0..params.rounds {
        task.check()?;
        chances.update(simd, |i, row| labeled.clamp(i, row));
        let (slopes, intercepts) = sample.fit(&chances);
        points.times(&slopes, &mut chances.batches, simd);
        chances.update(
            simd,
            #[inline(always)]
            |i, row| {
                for (b, value) in row.iter_mut().enumerate() {
                    *value =
                        *value + guess.batches[b][i] * guess_weight + (intercepts[b] + offsets[b]);
                }
                softmax(row, &all);
            },
        );
        let mut factors = chances.sums(simd, (&one_group, 1), |i, value| {
            value * F32x16::all(sizes[i] / rows)
        });
        for (factor, &share) in factors.iter_mut().zip(&shares) {
            *factor = share.zip(*factor, |share, held| {
                (share / (held + 1e-9)).powf(params.restraint)
            });
        }
        chances.update(
            simd,
            #[inline(always)]
            |i, row| {
                for (value, &factor) in row.iter_mut().zip(&factors) {
                    *value = *value * factor;
                }
                normalize(row);
                labeled.clamp(i, row);
            },
        );
        labeled.diffuse(&mut chances, &rates, params.series)?;
    }
    let mut chances = chances.write(classes);
    chances
        .iter_mut()
        .for_each(|chance| *chance = chance.max(0.0));
    Ok(chances)
}

/// Every `step`-th position, which spreads the sample evenly over the graph.
struct Sample<'a> {
    labeled: &'a Labeled<'a>,
    points: Points<'a>,
    params: GaussianParams<'a>,
    step: usize,
    nodes: Vec<u32>,
    /// They sum to 1.
    weights: Vec<f32>,
    /// The mean of `x xᵀ`, and the mean of each class's labels.
    total: Vec<Vec<f64>>,
    anchors: Vec<Vec<f64>>,
}

impl<'a> Sample<'a> {
    fn new(labeled: &'a Labeled<'a>, points: Points<'a>, params: GaussianParams<'a>) -> Self {
        let (problem, step) = (
            labeled.problem,
            1 + points.order.len() / params.sample.max(1),
        );
        let nodes: Vec<u32> = points.order.iter().copied().step_by(step).collect();
        let sizes = nodes.iter().map(|&node| problem.sizes[node as usize]);
        let rows: f64 = sizes.clone().sum();
        let weights: Vec<_> = sizes.map(|size| (size / rows) as f32).collect();
        let own = Points {
            order: &nodes,
            ..points
        };
        let total = own.moments(
            points.width.div_ceil(F32x16::N),
            |batch, i| F32x16::padded(&own.row(i)[batch * F32x16::N..]) * F32x16::splat(weights[i]),
            labeled.task.simd,
        );
        let mut anchors = vec![vec![0.0; points.width]; problem.n_classes];
        let mut counts = vec![0.0; problem.n_classes];
        problem
            .codes
            .iter()
            .for_each(|&code| counts[code as usize] += 1.0);
        let labels = Points {
            order: problem.nodes,
            ..points
        };
        for (i, &code) in problem.codes.iter().enumerate() {
            for (sum, &x) in anchors[code as usize].iter_mut().zip(labels.row(i)) {
                *sum += f64::from(x) / counts[code as usize];
            }
        }
        Self {
            labeled,
            points,
            params,
            step,
            nodes,
            weights,
            total,
            anchors,
        }
    }

    /// The slopes and intercepts of the classes' weighted log-likelihoods.
    fn fit(&self, chances: &Table) -> (Vec<Vec<F32x16>>, Vec<F32x16>) {
        let (width, batches, params) = (self.points.width, chances.batches.len(), self.params);
        // The first fields are the chances. The others are their squares, which favour sure rows.
        let weight = |field: usize, i: usize| {
            let chance = chances.batches[field % batches][i * self.step];
            let weighted = chance * F32x16::splat(self.weights[i]);
            if field < batches {
                weighted
            } else {
                weighted * chance
            }
        };
        let own = Points {
            order: &self.nodes,
            ..self.points
        };
        let sums = own.moments(2 * batches, weight, self.labeled.task.simd);
        let masses = parallel(0..2 * batches, |field| {
            (0..self.nodes.len()).fold(F32x16::all(0.0).widen(), |sum, i| {
                sum + weight(field, i).widen()
            })
        });
        let mass = |lane: usize| masses[lane / F32x16::N].get(lane % F32x16::N);
        let means: Vec<Vec<f64>> = (batches * F32x16::N..)
            .zip(&self.anchors)
            .map(|(sure, anchor)| {
                let means = sums[sure].iter().map(|sum| sum / (mass(sure) + 1e-15));
                let pulled =
                    |(mean, anchor): (f64, &f64)| mean + params.anchoring * (anchor - mean);
                means.zip(anchor).map(pulled).collect()
            })
            .collect();

        // The covariance is the total less `m gᵀ + g mᵀ` of each class, with `g` as below.
        let by_column = |value: &dyn Fn(usize, usize) -> f64| -> Vec<Vec<f64>> {
            let column = |j| (0..means.len()).map(|k| value(k, j)).collect();
            (0..width).map(column).collect()
        };
        let m = by_column(&|k, j| means[k][j]);
        let g = by_column(&|k, j| sums[k][j] - mass(k) / 2.0 * means[k][j]);
        let entry = |i: usize, j: usize| self.total[i][j] - dot(&m[i], &g[j]) - dot(&g[i], &m[j]);
        let [spread, whole] = [
            (0..width).map(|j| entry(j, j)).sum::<f64>(),
            (0..width).map(|j| self.total[j][j]).sum(),
        ];
        // The floor keeps classes of identical rows from having no variance at all.
        let ridge = params.shrinkage * spread.max(1e-4 * whole).max(1e-20) / width as f64;
        let shrunk =
            |i, j| (1.0 - params.shrinkage) * entry(i, j) + if i == j { ridge } else { 0.0 };
        let lower = (0..width).map(|i| (0..=i).map(|j| shrunk(i, j)).collect());
        let covariance = Cholesky::new(lower.collect(), ridge);

        let mut slopes = vec![vec![F32x16::all(0.0); width]; batches];
        let (mut intercepts, likelihood) = (Vec::new(), f64::from(params.weights[2]));
        for (k, mean) in means.iter().enumerate() {
            let solved = covariance.solve(mean);
            intercepts.push((-likelihood / 2.0 * dot(mean, &solved)) as f32);
            for (slot, slope) in slopes[k / F32x16::N].iter_mut().zip(solved) {
                slot.0[k % F32x16::N] = (likelihood * slope) as f32;
            }
        }
        (slopes, in_lanes(&intercepts))
    }
}
