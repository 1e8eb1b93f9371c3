//! Dense rows as small integers: a fraction of the memory traffic of `f32`, and integer products.
//! Rows are centred first, and each has its own scale.

use std::ops::Range;

use super::dots::{Chunk, TILE, dots, fine_dots};
use super::features::ScaledFeatures;
use super::sketch::{Distances, Scratch, Sketch, positive_median, rounding_slack};
use crate::error::Result;
use crate::runtime::lanes::{F64x16, Lanes};
use crate::runtime::{Isa, Simd, Task, parallel, prefetch, tabulate, vectorize};

/// The code of zero in a byte.
const ZERO: i32 = 64;
/// Longer rows are multiplied in pieces of so many chunks, which stay in the cache.
const PIECE: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Precision {
    /// Seven bits.
    Byte,
    /// As many of 16 bits as keep a product within 31. A row's slack grows with its length but the
    /// spread of its distances need not, so bytes rule out few pairs of very long rows.
    Fine,
}

#[derive(Clone, Copy)]
pub(super) struct Header {
    /// What one step of the code measures, and the squared length of the decoded row.
    pub scale: f32,
    pub square: f32,
    /// This row's share of what the offset `ZERO` adds to a product of codes.
    bias: i32,
    slack: f32,
}

impl Header {
    /// The inner product of two decoded rows, from that of their codes.
    #[inline(always)]
    pub fn product(self, other: Self, codes: i32) -> f32 {
        let exact = codes.wrapping_sub(self.bias).wrapping_sub(other.bias);
        (self.scale * other.scale) * exact as f32
    }

    #[inline(always)]
    fn squared_distance(self, other: Self, codes: i32) -> f32 {
        (self.square + other.square) - 2.0 * self.product(other, codes)
    }
}

/// How the rows of one table, and queries to it, become codes.
pub(super) struct Coder {
    precision: Precision,
    /// It has zeros up to a multiple of 64 columns.
    centre: Vec<f64>,
    /// The scaled distance that corresponds to distance 1 between codes.
    pub unit: f64,
}

impl Coder {
    /// From the medians of the columns in a sample of rows, and the typical distance from there.
    pub fn new(features: &ScaledFeatures, precision: Precision) -> Self {
        let padded = features.width().next_multiple_of(64);
        let sample: Vec<_> = (0..features.n())
            .step_by(features.n().div_ceil(127).max(1))
            .map(|i| {
                let mut row = vec![0.0; padded];
                features.read(i, &mut row);
                row
            })
            .collect();
        let centre = tabulate(padded, |column| {
            let mut values: Vec<_> = sample.iter().map(|row| row[column]).collect();
            *values
                .select_nth_unstable_by(sample.len() / 2, f64::total_cmp)
                .1
        });
        let distance = |row: &Vec<f64>| {
            let squares = row
                .iter()
                .zip(&centre)
                .map(|(x, centre)| (x - centre).powi(2));
            squares.sum::<f64>().sqrt()
        };
        Self {
            precision,
            unit: positive_median(sample.iter().map(distance)),
            centre,
        }
    }

    pub fn encode(
        &self,
        features: &ScaledFeatures,
        rows: Range<usize>,
        task: &Task,
    ) -> Result<Codes> {
        let (shape, centre) = ((rows.len(), self.centre.len()), &self.centre);
        Codes::new(
            shape,
            self.precision,
            self.unit,
            task,
            #[inline(always)]
            |i, row| {
                features.read(rows.start + i, row);
                row.iter_mut()
                    .zip(centre)
                    .for_each(|(x, centre)| *x -= centre);
            },
        )
    }
}

pub(super) struct Codes {
    chunks: Vec<Chunk>,
    /// The chunks in a row.
    stride: usize,
    pub headers: Vec<Header>,
    precision: Precision,
}

impl Codes {
    /// `read` writes a row into its second argument, in which `unit` is to measure 1. The width must
    /// be a multiple of 64, and what `read` never writes is zero.
    pub fn new(
        (n, width): (usize, usize),
        precision: Precision,
        unit: f64,
        task: &Task,
        read: impl Fn(usize, &mut [f64]) + Sync,
    ) -> Result<Self> {
        const STEP: usize = 256;
        let stride = width / 64 * if precision == Precision::Fine { 2 } else { 1 };
        let mut chunks = tabulate(n * stride, |_| Chunk([0; 64]));
        let parts = parallel(
            chunks.chunks_mut(STEP * stride).enumerate(),
            |(part, codes)| {
                task.check()?;
                let (mut row, mut headers) = (vec![0.0; width], Vec::new());
                for (i, code) in (part * STEP..).zip(codes.chunks_mut(stride)) {
                    headers.push(vectorize!(task.simd, |isa| {
                        read(i, &mut row);
                        match precision {
                            Precision::Byte => encode::<1>(isa, &row, unit, code),
                            Precision::Fine => encode::<2>(isa, &row, unit, code),
                        }
                    }));
                }
                Ok(headers)
            },
        );
        Ok(Self {
            chunks,
            stride,
            headers: parts.into_iter().collect::<Result<Vec<_>>>()?.concat(),
            precision,
        })
    }

    /// The columns, padding included, if each is a byte.
    pub fn width(&self) -> usize {
        64 * self.stride
    }

    #[inline(always)]
    pub fn row(&self, i: u32) -> &[Chunk] {
        &self.chunks[i as usize * self.stride..][..self.stride]
    }

    /// A row of bytes as signed steps.
    pub fn steps(&self, i: u32) -> impl Iterator<Item = f32> + '_ {
        let bytes = self.row(i).iter().flat_map(|chunk| chunk.0);
        bytes.map(|byte| (i32::from(byte) - ZERO) as f32)
    }

    /// The last of `indices` fills the tile.
    #[inline(always)]
    pub fn tile(&self, indices: &[u32], first: u32) -> ([&[Chunk]; TILE], [Header; TILE]) {
        let index = |k: usize| indices[k.min(indices.len() - 1)] - first;
        let (code, header) = (|k| self.row(index(k)), |k| self.headers[index(k) as usize]);
        (
            [code(0), code(1), code(2), code(3)],
            [header(0), header(1), header(2), header(3)],
        )
    }

    /// Calls `found` with each of `columns`, and its squared distance from a row of `queries`.
    #[inline(always)]
    pub fn distances_from(
        &self,
        simd: Simd,
        (queries, i): (&Self, u32),
        columns: &[u32],
        mut found: impl FnMut(u32, f32),
    ) {
        for (k, indices) in columns.chunks(TILE).enumerate() {
            for &soon in columns.iter().skip(TILE * (k + 1)).take(TILE) {
                prefetch(self.headers.as_ptr().wrapping_add(soon as usize));
                self.row(soon)
                    .iter()
                    .take(16)
                    .for_each(|chunk| prefetch(chunk));
            }
            let (right, headers) = self.tile(indices, 0);
            let [products] = dots(simd, [queries.row(i)], right);
            for ((&j, header), product) in indices.iter().zip(headers).zip(products) {
                found(
                    j,
                    queries.headers[i as usize].squared_distance(header, product),
                );
            }
        }
    }
}

/// Writes the code of a centred row, in so many `BYTES` a number.
#[inline(always)]
fn encode<const BYTES: usize>(isa: impl Isa, row: &[f64], unit: f64, code: &mut [Chunk]) -> Header {
    let zero = if BYTES == 1 { ZERO } else { 0 };
    // Adding this rounds to a whole number, which lands in the low bits.
    let round = (3u64 << 51) as f64 + f64::from(zero);
    let (groups, mut largest) = (row.as_chunks::<16>().0, isa.all::<F64x16>(0.0));
    for values in groups {
        largest = largest.max(isa.load(F64x16(*values)).abs());
    }
    let largest = largest.0.0.into_iter().fold(1e-300, f64::max);
    // A product fits in 31 bits if each row's length does in 15.5. Rounding adds up to this much.
    let (longest, rounding) = (f64::from(i32::MAX).sqrt(), 0.51 * (row.len() as f64).sqrt());
    let steps = if BYTES == 1 {
        (longest / (row.len() as f64).sqrt()).floor().min(63.0)
    } else {
        let mut square = isa.all::<F64x16>(0.0);
        for values in groups {
            let relative = isa.load(F64x16(*values)).times(1.0 / largest);
            square = square + relative * relative;
        }
        ((longest - rounding) / square.0.0.iter().sum::<f64>().sqrt()).min(32_000.0)
    };
    let step = (largest / steps).max(1e-300);
    let (mut error, mut square, mut sum) = (isa.all::<F64x16>(0.0), isa.all(0.0), isa.all(0.0));
    for (group, values) in groups.iter().enumerate() {
        let exact = isa.load(F64x16(*values)).times(1.0 / step);
        // Whole-number data often lands exactly halfway between two codes, where rescaling the
        // features could change the rounding. The small offset moves it off those ties.
        let shifted = exact + isa.all(1e-4) + isa.all(round);
        let bytes = &mut code[group * BYTES / 4].0[group * BYTES % 4 * 16..][..16 * BYTES];
        for (bytes, value) in bytes.as_chunks_mut::<BYTES>().0.iter_mut().zip(shifted.0.0) {
            bytes.copy_from_slice(&value.to_bits().to_le_bytes()[..BYTES]);
        }
        let rounded = shifted - isa.all(round);
        error = error + (exact - rounded) * (exact - rounded);
        (square, sum) = (square + rounded * rounded, sum + rounded);
    }
    let [error, square, sum] =
        [error, square, sum].map(|parts| parts.0.lanes().iter().sum::<f64>());
    let (scale, zero) = (step / unit, i64::from(zero));
    Header {
        scale: scale as f32,
        square: (scale * scale * square) as f32,
        bias: (zero * sum as i64 + zero * zero / 2 * row.len() as i64) as i32,
        slack: (scale * error.sqrt() + rounding_slack(scale * square.sqrt(), 8)) as f32,
    }
}

/// The sketch of dense features. The rows of a block are queries, and its columns data.
pub(super) struct CodeSketch<'a> {
    data: &'a Codes,
    queries: &'a Codes,
    /// The index of the first query.
    first: u32,
    slack: Vec<f32>,
    unit: f64,
    simd: Simd,
}

impl<'a> CodeSketch<'a> {
    /// Without `queries`, the data is searched for its own rows.
    pub fn new(data: &'a Codes, queries: Option<&'a Codes>, unit: f64, simd: Simd) -> Self {
        let headers = [data]
            .into_iter()
            .chain(queries)
            .flat_map(|codes| &codes.headers);
        Self {
            data,
            queries: queries.unwrap_or(data),
            first: queries.map_or(0, |_| data.headers.len() as u32),
            slack: headers.map(|header| header.slack).collect(),
            unit,
            simd,
        }
    }

    /// Adds one piece of the products to those whose bits are in `out`. The last piece leaves
    /// distances there.
    #[inline(always)]
    fn add_piece(&self, rows: &[u32], columns: &[u32], piece: Range<usize>, out: &mut [f32]) {
        let (is_first, is_last) = (piece.start == 0, piece.end == self.data.stride);
        for (first, indices) in (0..).step_by(TILE).zip(columns.chunks(TILE)) {
            let (right, b) = self.data.tile(indices, 0);
            for (rows, out) in rows.chunks(TILE).zip(out.chunks_mut(TILE * columns.len())) {
                let (left, a) = self.queries.tile(rows, self.first);
                let (left, right) = (cut(left, &piece), cut(right, &piece));
                let mut products = match self.data.precision {
                    Precision::Byte => dots(self.simd, left, right),
                    Precision::Fine => fine_dots(self.simd, left, right),
                };
                for r in 0..rows.len() {
                    let out = &mut out[r * columns.len() + first..][..indices.len()];
                    if !is_first {
                        for (product, earlier) in products[r].iter_mut().zip(&*out) {
                            *product = product.wrapping_add(earlier.to_bits() as i32);
                        }
                    }
                    let found: [f32; TILE] = std::array::from_fn(|c| match is_last {
                        true => a[r].squared_distance(b[c], products[r][c]),
                        false => f32::from_bits(products[r][c] as u32),
                    });
                    match out.first_chunk_mut() {
                        Some(whole) => *whole = found,
                        None => out.copy_from_slice(&found[..indices.len()]),
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn cut<'a>([a, b, c, d]: [&'a [Chunk]; TILE], piece: &Range<usize>) -> [&'a [Chunk]; TILE] {
    let cut = |code: &'a [Chunk]| &code[piece.clone()];
    [cut(a), cut(b), cut(c), cut(d)]
}

impl Distances for CodeSketch<'_> {
    fn block(&self, rows: &[u32], columns: &[u32], out: &mut [f32], _: &mut Scratch) {
        let stride = self.data.stride;
        let step = stride.div_ceil(stride.div_ceil(PIECE));
        for start in (0..stride).step_by(step) {
            let piece = start..stride.min(start + step);
            vectorize!(self.simd, |_isa| self.add_piece(rows, columns, piece, out));
        }
    }

    fn rows_at_once(&self) -> usize {
        TILE
    }
}

impl Sketch for CodeSketch<'_> {
    fn slack(&self) -> &[f32] {
        &self.slack
    }

    fn unit(&self) -> f64 {
        self.unit
    }
}
