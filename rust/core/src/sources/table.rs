//! A table with a column for each class, as one field for every 16 columns.

use crate::error::{Result, require};
use crate::graph::renumbered::RenumberedGraph;
use crate::runtime::lanes::{F32x16, Lanes};
use crate::runtime::{Isa, Simd, exp, parallel, vectorize};

pub(super) const CHUNK: usize = 2048;
/// The square of a smaller chance may be subnormal, and then products are very slow.
const LEAST_LOGIT: f32 = -25.0;

pub(super) struct Table<'a> {
    pub renumbered: &'a RenumberedGraph,
    /// The lanes past the last column hold zeros.
    pub batches: Vec<Vec<F32x16>>,
}

impl<'a> Table<'a> {
    pub fn zeros(renumbered: &'a RenumberedGraph, columns: usize) -> Self {
        let batches = (0..columns.div_ceil(F32x16::N)).map(|_| renumbered.walk.zeros());
        Self {
            renumbered,
            batches: batches.collect(),
        }
    }

    pub fn read(renumbered: &'a RenumberedGraph, values: &[f32], columns: usize) -> Result<Self> {
        require!(
            columns > 0 && values.len() == renumbered.order.len() * columns,
            "the table must have one row for each node, and one column for each class."
        );
        let batches = renumbered.batches(values, columns)?;
        Ok(Self {
            renumbered,
            batches: batches.iter().map(|batch| batch.read(values)).collect(),
        })
    }

    pub fn write(&self, columns: usize) -> Vec<f32> {
        let mut values = vec![0.0; self.renumbered.order.len() * columns];
        for (batch, field) in self.renumbered.cut(columns).iter().zip(&self.batches) {
            batch.write(field, &mut values);
        }
        values
    }

    /// Lets `change` rewrite each row, given its position. `change` must be `#[inline(always)]`.
    pub fn update(&mut self, simd: Simd, change: impl Fn(usize, &mut [F32x16]) + Sync) {
        let n = self.renumbered.order.len();
        let mut chunks: Vec<Vec<_>> = (0..n.div_ceil(CHUNK)).map(|_| Vec::new()).collect();
        for batch in &mut self.batches {
            for (chunk, part) in chunks.iter_mut().zip(batch[..n].chunks_mut(CHUNK)) {
                chunk.push(part);
            }
        }
        parallel(chunks.into_iter().enumerate(), |(chunk, mut parts)| {
            vectorize!(simd, |_isa| {
                if let [only] = &mut parts[..] {
                    for (i, value) in (chunk * CHUNK..).zip(only.iter_mut()) {
                        change(i, std::slice::from_mut(value));
                    }
                    return;
                }
                let mut row = vec![F32x16::all(0.0); parts.len()];
                for local in 0..parts[0].len() {
                    for (slot, part) in row.iter_mut().zip(&parts) {
                        *slot = part[local];
                    }
                    change(chunk * CHUNK + local, &mut row);
                    for (&value, part) in row.iter().zip(&mut parts) {
                        part[local] = value;
                    }
                }
            });
        });
    }

    /// For each of `count` groups of positions, the sum of `term(position, value)` in each batch.
    pub fn sums(
        &self,
        simd: Simd,
        (group, count): (&[u32], usize),
        term: impl Fn(usize, F32x16) -> F32x16 + Sync,
    ) -> Vec<F32x16> {
        let width = self.batches.len();
        let chunks = parallel(group.chunks(CHUNK).enumerate(), |(chunk, groups)| {
            let (mut found, mut first) = (Vec::new(), chunk * CHUNK);
            for run in groups.chunk_by(|a, b| a == b) {
                for (batch, field) in self.batches.iter().enumerate() {
                    let sum = vectorize!(simd, |isa| {
                        let mut sum = isa.all::<F32x16>(0.0);
                        for (i, &value) in (first..).zip(&field[first..][..run.len()]) {
                            sum = sum + isa.load(term(i, value));
                        }
                        sum.0
                    });
                    found.push((run[0] as usize * width + batch, sum));
                }
                first += run.len();
            }
            found
        });
        let mut sums = vec![F32x16::all(0.0); count * width];
        for (slot, sum) in chunks.into_iter().flatten() {
            sums[slot] = sums[slot] + sum;
        }
        sums
    }
}

/// A row of numbers in lanes.
pub(super) fn in_lanes(values: &[f32]) -> Vec<F32x16> {
    values.chunks(F32x16::N).map(F32x16::padded).collect()
}

#[inline(always)]
pub(super) fn total(row: &[F32x16]) -> f32 {
    let mut sum = row[0];
    for &value in &row[1..] {
        sum = sum + value;
    }
    sum.sum()
}

/// Scales a row to sum to 1, unless it is all zeros.
#[inline(always)]
pub(super) fn normalize(row: &mut [F32x16]) {
    let factor = F32x16::splat(1.0 / total(row).max(f32::MIN_POSITIVE));
    for value in row {
        *value = *value * factor;
    }
}

/// From logits to chances, among the classes where `allowed` is 1 and not 0.
#[inline(always)]
pub(super) fn softmax(row: &mut [F32x16], allowed: &[F32x16]) {
    let mut top = F32x16::splat(f32::MIN);
    for (value, &allowed) in row.iter().zip(allowed) {
        top = top.max(value.zip(
            allowed,
            |x, allowed| if allowed > 0.0 { x } else { f32::MIN },
        ));
    }
    let (top, least) = (F32x16::splat(top.largest()), F32x16::splat(LEAST_LOGIT));
    for (value, &allowed) in row.iter_mut().zip(allowed) {
        *value = (*value - top).max(least).map(exp) * allowed;
    }
    normalize(row);
}
