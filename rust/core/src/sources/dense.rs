//! Products of a tall table of features with a few fields, and the small solve between them.

use crate::runtime::lanes::{F32x16, Lanes};
use crate::runtime::{Isa, Reg, Simd, parallel, prefetch, vectorize};

/// The sums that share each load of a field's value.
const TILE: usize = 4;
/// The rows whose features stay in the first cache while their moments are summed.
const ROWS: usize = 32;

/// Rows of features, in the order of `order`.
#[derive(Clone, Copy)]
pub(super) struct Points<'a> {
    pub values: &'a [f32],
    pub width: usize,
    pub order: &'a [u32],
}

impl<'a> Points<'a> {
    /// Past the end, the last row stands in.
    #[inline(always)]
    pub fn row(self, i: usize) -> &'a [f32] {
        let node = self.order[i.min(self.order.len() - 1)] as usize;
        &self.values[node * self.width..][..self.width]
    }

    /// Overwrites each field with the points times its `slopes`, which have a value for each column.
    pub fn times(self, slopes: &[Vec<F32x16>], fields: &mut [Vec<F32x16>], simd: Simd) {
        const STEP: usize = 512;
        let n = self.order.len();
        let mut chunks: Vec<Vec<_>> = (0..n.div_ceil(STEP)).map(|_| Vec::new()).collect();
        for field in fields {
            for (chunk, part) in chunks.iter_mut().zip(field[..n].chunks_mut(STEP)) {
                chunk.push(part);
            }
        }
        parallel(chunks.into_iter().enumerate(), |(chunk, parts)| {
            for (part, slopes) in parts.into_iter().zip(slopes) {
                vectorize!(simd, |isa| {
                    for (first, out) in (chunk * STEP..).step_by(TILE).zip(part.chunks_mut(TILE)) {
                        for soon in first + 2 * TILE..first + 3 * TILE {
                            self.row(soon)
                                .chunks(16)
                                .for_each(|line| prefetch(line.as_ptr()));
                        }
                        let row = |r: usize| &self.row(first + r)[..slopes.len()];
                        let (a, b, c, d) = (row(0), row(1), row(2), row(3));
                        let sums = tile(isa, slopes, |k| [a[k], b[k], c[k], d[k]]);
                        out.iter_mut()
                            .zip(sums)
                            .for_each(|(slot, sum)| *slot = sum.0);
                    }
                });
            }
        });
    }

    /// For each lane of `count` fields, the sum of the points weighted by it. `weights(field, i)` is
    /// a field's value at the `i`-th point.
    pub fn moments(
        self,
        count: usize,
        weights: impl Fn(usize, usize) -> F32x16 + Sync,
        simd: Simd,
    ) -> Vec<Vec<f64>> {
        let (n, padded) = (self.order.len(), self.width.next_multiple_of(TILE));
        let step = n.div_ceil(16).next_multiple_of(16 * ROWS);
        let parts = parallel((0..n).step_by(step), |start| {
            let mut sums = vec![F32x16::all(0.0); count * padded];
            let (mut block, mut own) = (vec![0.0; ROWS * padded], [F32x16::all(0.0); ROWS]);
            for first in (start..n.min(start + step)).step_by(ROWS) {
                let rows = ROWS.min(n - first);
                for (r, row) in block.chunks_mut(padded).enumerate() {
                    row[..self.width].copy_from_slice(self.row(first + r));
                }
                let quads = block.as_chunks::<TILE>().0;
                for (field, sums) in sums.chunks_mut(padded).enumerate() {
                    vectorize!(simd, |isa| {
                        (0..rows).for_each(|r| own[r] = weights(field, first + r));
                        for (quad, sums) in sums.as_chunks_mut::<TILE>().0.iter_mut().enumerate() {
                            let more =
                                tile(isa, &own[..rows], |r| quads[r * (padded / TILE) + quad]);
                            for (sum, more) in sums.iter_mut().zip(more) {
                                *sum = (isa.load(*sum) + more).0;
                            }
                        }
                    });
                }
            }
            sums
        });
        let moment = |lane: usize, column: usize| {
            let slot = lane / F32x16::N * padded + column;
            parts
                .iter()
                .map(|sums| sums[slot].get(lane % F32x16::N))
                .sum()
        };
        (0..count * F32x16::N)
            .map(|lane| (0..self.width).map(|column| moment(lane, column)).collect())
            .collect()
    }
}

/// Four sums over `values`, each with its own factors.
#[inline(always)]
fn tile<I: Isa>(
    isa: I,
    values: &[F32x16],
    factors: impl Fn(usize) -> [f32; TILE],
) -> [Reg<F32x16, I>; TILE] {
    let mut sums = [isa.all(0.0); TILE];
    for (k, &value) in values.iter().enumerate() {
        let (value, factors) = (isa.load(value), factors(k));
        for r in 0..TILE {
            sums[r] = sums[r] + value * isa.load(F32x16::splat(factors[r]));
        }
    }
    sums
}

pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (a, b) in a.iter().zip(b) {
        (0..4).for_each(|k| sums[k] += a[k] * b[k]);
    }
    let rest: f64 = a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum();
    sums.iter().sum::<f64>() + rest
}

/// The Cholesky factor of a symmetric matrix. Row `i` has `i + 1` entries.
pub(super) struct Cholesky(Vec<Vec<f64>>);

impl Cholesky {
    /// `lower` holds the rows up to the diagonal. Its eigenvalues are at least `least` but for
    /// rounding, and so are the pivots.
    pub fn new(mut lower: Vec<Vec<f64>>, least: f64) -> Self {
        for i in 0..lower.len() {
            let (done, [row, ..]) = lower.split_at_mut(i) else {
                unreachable!("i is a row")
            };
            for (j, other) in done.iter().enumerate() {
                row[j] = (row[j] - dot(&row[..j], &other[..j])) / other[j];
            }
            row[i] = (row[i] - dot(&row[..i], &row[..i])).max(least).sqrt();
        }
        Self(lower)
    }

    pub fn solve(&self, rhs: &[f64]) -> Vec<f64> {
        let mut x = rhs.to_vec();
        for (i, row) in self.0.iter().enumerate() {
            x[i] = (x[i] - dot(&row[..i], &x[..i])) / row[i];
        }
        for (i, row) in self.0.iter().enumerate().rev() {
            x[i] /= row[i];
            let known = x[i];
            x.iter_mut()
                .zip(&row[..i])
                .for_each(|(x, factor)| *x -= factor * known);
        }
        x
    }
}
