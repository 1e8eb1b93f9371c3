//! A sparse matrix times a dense table, in `f32`, for the Interferometric Graph Transform.
//!
//! The table is taken 16 columns at a time, so that a row is one cache line, and a whole
//! polynomial of the matrix is applied to those columns before the next are read.

use crate::chebyshev::clenshaw;
use crate::error::{Result, require};
use crate::graph::Csr;
use crate::runtime::lanes::{F32x16, Lanes};
use crate::runtime::{Isa, Task, parallel, prefetch, tabulate, vectorize};

/// Waking another thread costs about as much as this many entries.
const GRAIN: usize = 40_000;
/// Rows are sorted by length within windows of this many, so that the processor predicts the end of
/// the inner loop.
const WINDOW: usize = 512;
/// A row of the table is prefetched this many entries before its use.
const AHEAD: usize = 32;

/// A matrix of any shape in compressed rows, which are stored in `order`.
#[derive(Debug)]
pub struct SparseMatrix {
    offsets: Vec<usize>,
    /// Columns and values, and then `AHEAD` spare ones.
    entries: Vec<(u32, f32)>,
    width: usize,
    order: Vec<usize>,
}

impl SparseMatrix {
    pub fn new(
        offsets: Vec<usize>,
        columns: Vec<u32>,
        values: Vec<f32>,
        width: usize,
    ) -> Result<Self> {
        Csr::check(&offsets, &columns, values.len(), width)?;
        let mut order: Vec<_> = (0..offsets.len() - 1).collect();
        for window in order.chunks_mut(WINDOW) {
            window.sort_by_key(|&i| offsets[i + 1] - offsets[i]);
        }
        let (mut entries, mut ends) = (Vec::with_capacity(values.len() + AHEAD), vec![0]);
        for &i in &order {
            entries.extend((offsets[i]..offsets[i + 1]).map(|k| (columns[k], values[k])));
            ends.push(entries.len());
        }
        entries.extend([(0, 0.0); AHEAD]);
        Ok(Self {
            order,
            offsets: ends,
            entries,
            width,
        })
    }

    fn height(&self) -> usize {
        self.offsets.len() - 1
    }

    /// `Σ series[k] T_k(self) table` in Chebyshev polynomials, or with no series `self table`.
    pub fn apply(
        &self,
        series: Option<&[f32]>,
        table: &[f32],
        columns: usize,
        task: &Task,
    ) -> Result<Vec<f32>> {
        require!(
            columns > 0 && table.len() == self.width * columns,
            "the table must have a row for each column of the matrix."
        );
        require!(
            series.is_none_or(|series| !series.is_empty() && self.height() == self.width),
            "a series needs a term and a square matrix."
        );
        let mut result = vec![0.0; self.height() * columns];
        let firsts: Vec<_> = (0..columns).step_by(F32x16::N).collect();
        // Batches run side by side while they fit in the cache, and else one at a time.
        for group in firsts.chunks(if self.width < 1 << 16 { 8 } else { 1 }) {
            let found = parallel(self.read(table, columns, group), |batch| match series {
                Some(series) => self.polynomial(series, &batch, task),
                None => {
                    let mut image = tabulate(self.height(), |_| F32x16::all(0.0));
                    self.step(1.0, &batch, None, &mut image, task)
                        .map(|()| image)
                }
            });
            let found = found.into_iter().collect::<Result<Vec<_>>>()?;
            let step = GRAIN / (8 * group.len());
            parallel(
                result.chunks_mut(step * columns).enumerate(),
                |(chunk, rows)| {
                    for (i, row) in (chunk * step..).zip(rows.chunks_mut(columns)) {
                        for (part, batch) in row[group[0]..].chunks_mut(F32x16::N).zip(&found) {
                            part.copy_from_slice(&batch[i].0[..part.len()]);
                        }
                    }
                },
            );
        }
        Ok(result)
    }

    /// The batches that start at the columns `firsts`.
    fn read(&self, table: &[f32], columns: usize, firsts: &[usize]) -> Vec<Vec<F32x16>> {
        // Lanes past the end of a row take what follows it, and are dropped with the result.
        let at = |i: usize, first: usize| F32x16::padded(&table[i * columns + first..]);
        if let &[first] = firsts {
            return vec![tabulate(self.width, |i| at(i, first))];
        }
        // One reading of the table fills them all, since its rows may be far apart.
        let mut batches: Vec<_> = firsts
            .iter()
            .map(|_| Vec::with_capacity(self.width))
            .collect();
        for i in 0..self.width {
            for (batch, &first) in batches.iter_mut().zip(firsts) {
                batch.push(at(i, first));
            }
        }
        batches
    }

    /// The series applied to one batch of columns.
    fn polynomial(&self, series: &[f32], x: &[F32x16], task: &Task) -> Result<Vec<F32x16>> {
        let scaled_x = |coefficient| tabulate(x.len(), |i| x[i] * F32x16::splat(coefficient));
        let zeros = tabulate(x.len(), |_| F32x16::all(0.0));
        clenshaw(
            series,
            scaled_x,
            zeros,
            |coefficient, factor, newer, older| {
                let term = (coefficient != 0.0).then_some((coefficient, x));
                self.step(factor, newer, term, older, task)
            },
        )
    }

    /// `image = factor self field + term - image`.
    fn step(
        &self,
        factor: f32,
        field: &[F32x16],
        term: Option<(f32, &[F32x16])>,
        image: &mut [F32x16],
        task: &Task,
    ) -> Result<()> {
        let rows = self
            .height()
            .div_ceil(1 + self.entries.len() / GRAIN)
            .max(1)
            .next_multiple_of(WINDOW);
        parallel(image.chunks_mut(rows).enumerate(), |(chunk, image)| {
            task.check()?;
            vectorize!(task.simd, |isa| {
                let splat = |value: f32| isa.load(F32x16::splat(value));
                for (place, &i) in (chunk * rows..).zip(&self.order[chunk * rows..][..image.len()])
                {
                    let slot = &mut image[i - chunk * rows];
                    let (start, end) = (self.offsets[place], self.offsets[place + 1]);
                    let (soon, mut sum) = (&self.entries[start + AHEAD..end + AHEAD], splat(0.0));
                    for (&(j, value), &(next, _)) in self.entries[start..end].iter().zip(soon) {
                        prefetch(field.as_ptr().wrapping_add(next as usize));
                        sum = sum + isa.load(field[j as usize]) * splat(value);
                    }
                    sum = sum * splat(factor) - isa.load(*slot);
                    if let Some((coefficient, x)) = term {
                        sum = sum + isa.load(x[i]) * splat(coefficient);
                    }
                    *slot = sum.0;
                }
            });
            Ok(())
        })
        .into_iter()
        .collect()
    }
}
