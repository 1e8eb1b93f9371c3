//! Codes projected onto their leading principal axes, and rounded to bytes again.

use rand::seq::index;

use super::codes::{Codes, Precision};
use super::dots::{TILE, dots};
use crate::error::Result;
use crate::runtime::lanes::F32x16;
use crate::runtime::{Isa, Stream, Task, parallel, vectorize};

pub(super) const AXES: usize = 128;
const SAMPLE: usize = 1536;
/// What a point has beyond the axes is partly shared with its neighbours, and partly its own. This
/// share of its square is added to distances, which ranked true neighbours best on images.
const OWN_SHARE: f32 = 0.4;

#[derive(Clone, Copy)]
pub(super) struct Point {
    /// From -63 to 63, and zero past the width.
    pub steps: [i8; AXES],
    pub scale: f32,
    /// The squared length, with a share of what the axes leave out.
    pub square: f32,
}

impl Point {
    #[inline(always)]
    pub fn new(coordinates: &[f32; AXES]) -> Self {
        /// Adding this rounds to a whole number, which lands in the low bits.
        const ROUND: f32 = (3 << 22) as f32;
        let largest = coordinates
            .iter()
            .fold(0, |largest, x| x.abs().to_bits().max(largest));
        let scale = f32::from_bits(largest).max(1e-30) / 63.0;
        let (mut steps, factor) = ([0; AXES], 1.0 / scale);
        for (step, x) in steps.iter_mut().zip(coordinates) {
            // The limits only matter for a row so far out that it overflowed.
            *step = ((x * factor + ROUND).to_bits() as i8).clamp(-63, 63);
        }
        let square: i32 = steps.iter().map(|&step| i32::from(step).pow(2)).sum();
        Self {
            steps,
            scale,
            square: scale * scale * square as f32,
        }
    }
}

pub(super) struct Reduction {
    /// None for rows that are short enough as they are.
    axes: Option<Codes>,
    /// The coordinates in use: a multiple of 8.
    pub width: usize,
}

impl Reduction {
    /// The axes span the images of random rows under the sample's covariance: one step of subspace
    /// iteration, which is enough because distances need no single axis to be right.
    pub fn new(codes: &Codes, columns: usize, random: &mut Stream, task: &Task) -> Result<Self> {
        let (n, width) = (codes.headers.len(), codes.width());
        if columns <= AXES {
            return Ok(Self {
                axes: None,
                width: columns.next_multiple_of(8),
            });
        }
        let sample: Vec<_> = index::sample(random, n, SAMPLE.min(n))
            .iter()
            .map(|i| i as u32)
            .collect();
        // Without their scales the rows are about equally long, so no outlier takes an axis.
        let rows = parallel(&sample, |&i| {
            let steps: Vec<_> = codes.steps(i).collect();
            steps.chunks(16).map(F32x16::padded).collect::<Vec<_>>()
        });
        let first = orthonormal(
            rows.iter().cycle().take(AXES).cloned().collect(),
            width,
            task,
        )?;
        let weights = parallel(sample.chunks(TILE), |own| {
            vectorize!(task.simd, |_isa| project(codes, own, &first, task))
        });
        let images = parallel((0..AXES).step_by(8), |group| {
            let mut sums = vec![vec![F32x16([0.0; 16]); width / 16]; 8];
            for ((row, weights), &i) in rows.iter().zip(weights.as_flattened()).zip(&sample) {
                let scale = codes.headers[i as usize].scale;
                vectorize!(task.simd, |isa| {
                    for (sum, weight) in sums.iter_mut().zip(&weights[group..]) {
                        add(
                            isa,
                            sum,
                            row,
                            Some(weight / scale)
                                .filter(|w| w.is_finite())
                                .unwrap_or(0.0),
                        );
                    }
                });
            }
            sums
        });
        Ok(Self {
            axes: Some(orthonormal(images.concat(), width, task)?),
            width: AXES,
        })
    }

    pub fn points(&self, codes: &Codes, task: &Task) -> Result<Vec<Point>> {
        let blank = Point::new(&[0.0; AXES]);
        let mut points = crate::runtime::tabulate(codes.headers.len(), |_| blank);
        let done = parallel(points.chunks_mut(256).enumerate(), |(chunk, points)| {
            task.check()?;
            for (first, points) in (chunk as u32 * 256..)
                .step_by(TILE)
                .zip(points.chunks_mut(TILE))
            {
                let rows = &[first, first + 1, first + 2, first + 3][..points.len()];
                vectorize!(task.simd, |_isa| self.reduce(codes, rows, points, task));
            }
            Ok(())
        });
        done.into_iter().collect::<Result<()>>().map(|()| points)
    }

    #[inline(always)]
    fn reduce(&self, codes: &Codes, rows: &[u32], points: &mut [Point], task: &Task) {
        let Some(axes) = &self.axes else {
            for (point, &i) in points.iter_mut().zip(rows) {
                let header = codes.headers[i as usize];
                (point.scale, point.square) = (header.scale, header.square);
                point
                    .steps
                    .iter_mut()
                    .zip(codes.steps(i))
                    .for_each(|(step, own)| *step = own as i8);
            }
            return;
        };
        let projected = project(codes, rows, axes, task);
        for ((point, &i), coordinates) in points.iter_mut().zip(rows).zip(&projected) {
            *point = Point::new(coordinates);
            point.square += OWN_SHARE * (codes.headers[i as usize].square - point.square).max(0.0);
        }
    }
}

/// The coordinates of up to `TILE` rows.
#[inline(always)]
fn project(codes: &Codes, rows: &[u32], axes: &Codes, task: &Task) -> [[f32; AXES]; TILE] {
    let ((left, a), mut coordinates) = (codes.tile(rows, 0), [[0.0; AXES]; TILE]);
    for first in (0..AXES as u32).step_by(TILE) {
        let (right, b) = axes.tile(&[first, first + 1, first + 2, first + 3], 0);
        let products = dots(task.simd, left, right);
        for r in 0..TILE {
            for c in 0..TILE {
                coordinates[r][first as usize + c] = a[r].product(b[c], products[r][c]);
            }
        }
    }
    coordinates
}

#[inline(always)]
fn add(isa: impl Isa, sum: &mut [F32x16], row: &[F32x16], factor: f32) {
    for (sum, &value) in sum.iter_mut().zip(row) {
        *sum = (isa.load(*sum) + isa.load(value) * isa.load(F32x16([factor; 16]))).0;
    }
}

#[inline(always)]
fn dot(isa: impl Isa, a: &[F32x16], b: &[F32x16]) -> f32 {
    let mut sum = isa.all::<F32x16>(0.0);
    for (&a, &b) in a.iter().zip(b) {
        sum = sum + isa.load(a) * isa.load(b);
    }
    sum.0.sum()
}

/// Gram-Schmidt. A vector that the earlier ones span becomes zero.
fn orthonormal(mut vectors: Vec<Vec<F32x16>>, width: usize, task: &Task) -> Result<Codes> {
    for k in 0..vectors.len() {
        let (done, [vector, ..]) = vectors.split_at_mut(k) else {
            unreachable!("k is a vector")
        };
        vectorize!(task.simd, |isa| {
            let before = dot(isa, vector, vector);
            for other in &*done {
                let overlap = dot(isa, vector, other);
                add(isa, vector, other, -overlap);
            }
            let left = dot(isa, vector, vector);
            let factor = if left > 1e-9 * before {
                left.sqrt().recip()
            } else {
                0.0
            };
            vector
                .iter_mut()
                .for_each(|value| *value = *value * F32x16([factor; 16]));
        });
    }
    Codes::new(
        (vectors.len(), width),
        Precision::Byte,
        1.0,
        task,
        |k, row| {
            let values = vectors[k].iter().flat_map(|value| value.0);
            row.iter_mut()
                .zip(values)
                .for_each(|(slot, value)| *slot = value.into());
        },
    )
}
