//! Rough distances that are cheap to compute in blocks, with a bound on how rough they are.

use super::codes::Codes;
use super::points::{Points, Row};
use crate::Result;
use crate::runtime::lanes::{F32x16, Lanes};
use crate::runtime::{Isa, Simd, Task, tabulate, vectorize};

/// Memory that one worker reuses from block to block.
pub(super) type Scratch = Vec<F32x16>;

pub(super) trait Distances: Sync {
    /// Writes the squared distances from `rows` to `columns` into `out`, row by row. The result for
    /// a pair depends neither on its order nor on the rest of the block. It may be NaN where a
    /// slack is infinite.
    fn block(&self, rows: &[u32], columns: &[u32], out: &mut [f32], scratch: &mut Scratch);

    /// The fewest rows that make an efficient block.
    fn rows_at_once(&self) -> usize;
}

pub(super) trait Sketch: Distances {
    /// A pair's rough distance is within the sum of their slacks of the true one.
    fn slack(&self) -> &[f32];

    /// What distance 1 in the sketch measures in [`Points`].
    fn unit(&self) -> f64;
}

pub(super) fn new<'a>(points: &'a Points, task: &Task) -> Result<Box<dyn Sketch + 'a>> {
    Ok(match points.sparse_width() {
        Some(_) => Box::new(Sparse::new(points, task.simd)),
        None => Box::new(Codes::new(points, task)?),
    })
}

/// The median of the positive `lengths`: a unit in which all but outliers fit in `f32`.
pub(super) fn typical(lengths: impl Iterator<Item = f64>) -> f64 {
    let mut lengths: Vec<_> = lengths.filter(|&length| length > 0.0).collect();
    let middle = lengths.len() / 2;
    if lengths.is_empty() {
        1.0
    } else {
        *lengths.select_nth_unstable_by(middle, f64::total_cmp).1
    }
}

/// The slack that covers `roundings` roundings of the squared lengths in `|a|² + |b|² - 2 a·b`.
pub(super) fn rounding_slack(length: f64, roundings: usize) -> f64 {
    if length > 1e18 {
        f64::INFINITY
    } else {
        length * (roundings as f64 * f64::from(f32::EPSILON)).sqrt() + 1e-15
    }
}

/// Sparse rows in `f32`. Sixteen rows at a time are spread out over the lanes of a dense table, so
/// that each entry of another row costs one vector operation.
struct Sparse<'a> {
    points: &'a Points<'a>,
    squares: Vec<f32>,
    slack: Vec<f32>,
    unit: f64,
    simd: Simd,
}

impl<'a> Sparse<'a> {
    fn new(points: &'a Points, simd: Simd) -> Self {
        let lengths = tabulate(points.len(), |i| {
            entries(points, i as u32, 1.0)
                .map(|(_, x)| x * x)
                .sum::<f64>()
                .sqrt()
        });
        let unit = typical(lengths.iter().copied());
        let squares = lengths
            .iter()
            .map(|length| (length / unit).powi(2) as f32)
            .collect();
        let slack = tabulate(points.len(), |i| {
            rounding_slack(lengths[i] / unit, entries(points, i as u32, 1.0).len() + 8) as f32
        });
        Self {
            points,
            squares,
            slack,
            unit,
            simd,
        }
    }
}

#[inline(always)]
fn entries<'a>(
    points: &Points<'a>,
    i: u32,
    unit: f64,
) -> impl ExactSizeIterator<Item = (usize, f64)> + 'a {
    let (Row::Sparse(columns, values), factor) = points.row(i as usize) else {
        unreachable!("the features are sparse")
    };
    let factor = factor / unit;
    columns
        .iter()
        .zip(values)
        .map(move |(&column, value)| (column as usize, value * factor))
}

impl Distances for Sparse<'_> {
    fn block(&self, rows: &[u32], columns: &[u32], out: &mut [f32], table: &mut Scratch) {
        table.resize(self.points.width(), F32x16::all(0.0));
        let entries = |i| entries(self.points, i, self.unit);
        for (rows, out) in rows.chunks(16).zip(out.chunks_mut(16 * columns.len())) {
            for (lane, &i) in rows.iter().enumerate() {
                entries(i).for_each(|(column, value)| table[column].0[lane] = value as f32);
            }
            vectorize!(self.simd, |isa| {
                for (place, &j) in columns.iter().enumerate() {
                    let mut dots = isa.all(0.0);
                    for (column, value) in entries(j) {
                        dots = dots + isa.load(table[column]).times(value);
                    }
                    for (lane, (&i, dot)) in rows.iter().zip(dots.0.0).enumerate() {
                        out[lane * columns.len() + place] =
                            self.squares[i as usize] + self.squares[j as usize] - 2.0 * dot;
                    }
                }
            });
            rows.iter()
                .flat_map(|&i| entries(i))
                .for_each(|(column, _)| table[column] = F32x16::all(0.0));
        }
    }

    fn rows_at_once(&self) -> usize {
        F32x16::N
    }
}

impl Sketch for Sparse<'_> {
    fn slack(&self) -> &[f32] {
        &self.slack
    }

    fn unit(&self) -> f64 {
        self.unit
    }
}
