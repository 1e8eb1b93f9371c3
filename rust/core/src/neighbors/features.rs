//! The user's features, borrowed as they are, and exact distances between them.
//!
//! Each row has a factor: its reciprocal length under the cosine metric, and otherwise one power of
//! two that keeps squares clear of overflow and underflow. Distances come from differences, so no
//! shift of the features can cancel their digits.

use crate::error::{Error, Result, require};
use crate::graph::{Csr, check_node_count};
use crate::runtime::lanes::{F64x16, Lanes, Real};
use crate::runtime::{Isa, Simd, Task, parallel, prefetch, vectorize};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Metric {
    Euclidean,
    /// The Euclidean distance between rows scaled to unit length.
    Cosine,
}

/// Row-major numbers.
#[derive(Debug, Clone, Copy)]
pub enum Storage<'a> {
    F32(&'a [f32]),
    F64(&'a [f64]),
    /// Compressed rows whose columns rise strictly.
    Sparse {
        offsets: &'a [usize],
        columns: &'a [u32],
        values: &'a [f64],
    },
}

#[derive(Debug, Clone, Copy)]
pub struct Features<'a> {
    storage: Storage<'a>,
    pub(super) rows: usize,
    width: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Row<'a> {
    F32(&'a [f32]),
    F64(&'a [f64]),
    Sparse(&'a [u32], &'a [f64]),
}

impl<'a> Features<'a> {
    pub fn new(storage: Storage<'a>, width: usize) -> Result<Self> {
        require!(
            width > 0,
            "the features have no columns. Give at least one."
        );
        let rows = match storage {
            Storage::F32(values) => values.len() / width,
            Storage::F64(values) => values.len() / width,
            Storage::Sparse {
                offsets,
                columns,
                values,
            } => {
                Csr::check(offsets, columns, values.len(), width)?;
                if !offsets
                    .windows(2)
                    .all(|row| columns[row[0]..row[1]].is_sorted_by(|a, b| a < b))
                {
                    return Err(Error::Malformed("its columns are not sorted"));
                }
                offsets.len() - 1
            }
        };
        Ok(Self {
            storage,
            rows,
            width,
        })
    }

    #[inline(always)]
    fn row(&self, i: usize) -> Row<'a> {
        match self.storage {
            Storage::F32(values) => Row::F32(&values[i * self.width..][..self.width]),
            Storage::F64(values) => Row::F64(&values[i * self.width..][..self.width]),
            Storage::Sparse {
                offsets,
                columns,
                values,
            } => {
                let range = offsets[i]..offsets[i + 1];
                Row::Sparse(&columns[range.clone()], &values[range])
            }
        }
    }

    fn is_sparse(&self) -> bool {
        matches!(self.storage, Storage::Sparse { .. })
    }

    /// Without `queries`, a table of no rows.
    fn checked_queries(self, queries: Option<Self>) -> Result<Self> {
        let queries = queries.unwrap_or(Features { rows: 0, ..self });
        require!(
            queries.width == self.width && queries.is_sparse() == self.is_sparse(),
            "the queries must be stored like the data, with {} columns.",
            self.width
        );
        check_node_count(self.rows + queries.rows).map(|()| queries)
    }

    /// The largest magnitude in each row or, under the cosine metric, its length.
    fn sizes(&self, metric: Metric, task: &Task) -> Result<Vec<f64>> {
        let mut sizes = vec![0.0; self.rows];
        let outcomes = parallel(sizes.chunks_mut(512).enumerate(), |(chunk, sizes)| {
            task.check()?;
            for (row, size) in (chunk * 512..).zip(sizes) {
                *size = match self.row(row) {
                    Row::F32(values) => row_size(values, row, |place| place, metric, task.simd),
                    Row::F64(values) => row_size(values, row, |place| place, metric, task.simd),
                    Row::Sparse(columns, values) => row_size(
                        values,
                        row,
                        |place| columns[place] as usize,
                        metric,
                        task.simd,
                    ),
                }?;
            }
            Ok(())
        });
        outcomes.into_iter().collect::<Result<()>>().map(|()| sizes)
    }
}

fn row_size<T: Real>(
    values: &[T],
    row: usize,
    column: impl Fn(usize) -> usize,
    metric: Metric,
    simd: Simd,
) -> Result<f64> {
    // Magnitudes are ordered as their bits are, with NaN on top, and integer maxima vectorise.
    let bits = |&value: &T| value.into().abs().to_bits();
    let largest = f64::from_bits(vectorize!(simd, |_isa| values
        .iter()
        .map(bits)
        .fold(0, u64::max)));
    if !largest.is_finite() {
        let place = values
            .iter()
            .position(|&value| !value.into().is_finite())
            .expect("just seen");
        return Err(Error::NonFiniteFeature {
            row,
            column: column(place),
            value: values[place].into(),
        });
    }
    require!(
        largest < 1e300,
        "row {row} of the features holds {largest:e}, past the limit of 1e300. Scale the features down."
    );
    match metric {
        Metric::Euclidean => Ok(largest),
        Metric::Cosine if largest < f64::MIN_POSITIVE => Err(Error::ZeroRow(row)),
        Metric::Cosine => Ok(largest
            * vectorize!(simd, |isa| squared(
                isa,
                (values, 1.0 / largest),
                (values, 0.0),
                values.as_ptr().cast()
            ))
            .sqrt()),
    }
}

/// The factors of a table's rows, kept so that later queries need no pass over the table.
pub(super) struct Scaling {
    metric: Metric,
    width: usize,
    is_sparse: bool,
    factors: Vec<f64>,
    unit: f64,
    noise: f64,
}

impl Scaling {
    /// None if a query is so large that its squares could overflow.
    pub fn of<'a>(
        &self,
        data: Features<'a>,
        queries: Option<Features<'a>>,
        task: &Task,
    ) -> Result<Option<ScaledFeatures<'a>>> {
        require!(
            (data.rows, data.width, data.is_sparse())
                == (self.factors.len(), self.width, self.is_sparse),
            "the index was made from another table."
        );
        let queries = data.checked_queries(queries)?;
        let (sizes, mut factors) = (queries.sizes(self.metric, task)?, self.factors.clone());
        match self.metric {
            Metric::Cosine => factors.extend(sizes.iter().map(|length| 1.0 / length)),
            Metric::Euclidean if sizes.iter().any(|size| size * self.unit > 1e140) => {
                return Ok(None);
            }
            Metric::Euclidean => factors.extend(sizes.iter().map(|_| self.unit)),
        }
        let Self {
            metric,
            unit,
            noise,
            ..
        } = *self;
        Ok(Some(ScaledFeatures {
            data,
            queries,
            metric,
            factors,
            unit,
            noise,
            simd: task.simd,
        }))
    }
}

/// The rows to search among, followed by any separate queries, each with its factor.
pub(super) struct ScaledFeatures<'a> {
    data: Features<'a>,
    queries: Features<'a>,
    metric: Metric,
    factors: Vec<f64>,
    unit: f64,
    /// Squared distances up to this are rounding noise.
    noise: f64,
    simd: Simd,
}

impl<'a> ScaledFeatures<'a> {
    pub fn new(
        data: Features<'a>,
        queries: Option<Features<'a>>,
        metric: Metric,
        task: &Task,
    ) -> Result<Self> {
        let queries = data.checked_queries(queries)?;
        let sizes = [data.sizes(metric, task)?, queries.sizes(metric, task)?].concat();
        let (factors, unit, noise) = match metric {
            Metric::Cosine => (
                sizes.iter().map(|length| 1.0 / length).collect(),
                1.0,
                1e-28,
            ),
            Metric::Euclidean => {
                let largest = sizes.iter().fold(0.0, |largest, size| size.max(largest));
                let unit = 2f64.powi((400.0 - largest.log2()).min(1000.0) as i32);
                (vec![unit; sizes.len()], unit, 0.0)
            }
        };
        Ok(Self {
            data,
            queries,
            metric,
            factors,
            unit,
            noise,
            simd: task.simd,
        })
    }

    pub fn scaling(&self) -> Scaling {
        Scaling {
            metric: self.metric,
            width: self.width(),
            is_sparse: self.data.is_sparse(),
            factors: self.factors[..self.n()].to_vec(),
            unit: self.unit,
            noise: self.noise,
        }
    }

    /// The rows to search among.
    pub fn n(&self) -> usize {
        self.data.rows
    }

    /// All rows, queries included.
    pub fn len(&self) -> usize {
        self.factors.len()
    }

    pub fn width(&self) -> usize {
        self.data.width
    }

    /// The mean number of entries in a row, if the features are sparse.
    pub fn sparse_width(&self) -> Option<usize> {
        let Storage::Sparse { values, .. } = self.data.storage else {
            return None;
        };
        Some(values.len().div_ceil(self.n().max(1)))
    }

    /// The scaled distance that corresponds to the user's distance 1.
    pub fn unit(&self) -> f64 {
        self.unit
    }

    /// A row as stored, and the factor to multiply it by.
    #[inline(always)]
    pub fn row(&self, i: usize) -> (Row<'a>, f64) {
        (
            if i < self.n() {
                self.data.row(i)
            } else {
                self.queries.row(i - self.n())
            },
            self.factors[i],
        )
    }

    /// Writes out a dense row, times its factor.
    #[inline(always)]
    pub fn read(&self, i: usize, into: &mut [f64]) {
        match self.row(i) {
            (Row::F32(row), factor) => into
                .iter_mut()
                .zip(row)
                .for_each(|(slot, &x)| *slot = f64::from(x) * factor),
            (Row::F64(row), factor) => into
                .iter_mut()
                .zip(row)
                .for_each(|(slot, x)| *slot = x * factor),
            (Row::Sparse(..), _) => unreachable!("only dense features get a tree or codes"),
        }
    }

    /// Rounds the noise between parallel rows to zero, so that they count as duplicates.
    #[inline(always)]
    pub fn denoise(&self, squared: f64) -> f64 {
        if squared > self.noise { squared } else { 0.0 }
    }

    pub fn squared_distance(&self, i: u32, j: u32) -> f64 {
        self.squared_distance_before(i, j, j)
    }

    /// Meanwhile the row `next` is brought into the cache.
    pub fn squared_distance_before(&self, i: u32, j: u32, next: u32) -> f64 {
        let ((a, f), (b, g)) = (self.row(i as usize), self.row(j as usize));
        let next = match self.row(next as usize).0 {
            Row::F32(row) => row.as_ptr().cast(),
            Row::F64(row) | Row::Sparse(_, row) => row.as_ptr().cast::<u8>(),
        };
        self.denoise(vectorize!(self.simd, |isa| match (a, b) {
            (Row::F32(a), Row::F32(b)) => squared(isa, (a, f), (b, g), next),
            (Row::F32(a), Row::F64(b)) => squared(isa, (a, f), (b, g), next),
            (Row::F64(a), Row::F32(b)) => squared(isa, (a, f), (b, g), next),
            (Row::F64(a), Row::F64(b)) => squared(isa, (a, f), (b, g), next),
            (Row::Sparse(i, a), Row::Sparse(j, b)) => sparse_squared((i, a, f), (j, b, g)),
            _ => unreachable!("`new` checked that both are dense or both sparse"),
        }))
    }
}

/// The squared length of `f a - g b`. As many bytes as `b` has are prefetched from `next`.
#[inline(always)]
fn squared<A: Real, B: Real>(
    isa: impl Isa,
    (a, f): (&[A], f64),
    (b, g): (&[B], f64),
    next: *const u8,
) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let mut sums = isa.all::<F64x16>(0.0);
    for (group, (a, b)) in a.iter().zip(b).enumerate() {
        for line in (0..size_of_val(b)).step_by(64) {
            prefetch(next.wrapping_add(group * size_of_val(b) + line));
        }
        let difference = isa.load(F64x16::from_fn(|k| a[k].into())).times(f)
            - isa.load(F64x16::from_fn(|k| b[k].into())).times(g);
        sums = sums + difference * difference;
    }
    let rest: f64 = a_rest
        .iter()
        .zip(b_rest)
        .map(|(&a, &b)| (a.into() * f - b.into() * g).powi(2))
        .sum();
    let quarter =
        |k: usize| (sums.0.get(k) + sums.0.get(k + 8)) + (sums.0.get(k + 4) + sums.0.get(k + 12));
    (quarter(0) + quarter(2)) + (quarter(1) + quarter(3)) + rest
}

type ScaledRow<'a> = (&'a [u32], &'a [f64], f64);

fn sparse_squared((left, a, f): ScaledRow, (right, b, g): ScaledRow) -> f64 {
    let (mut i, mut j, mut sum) = (0, 0, 0.0);
    while i < a.len() && j < b.len() {
        let (take_a, take_b) = (left[i] <= right[j], right[j] <= left[i]);
        sum += (if take_a { a[i] * f } else { 0.0 } - if take_b { b[j] * g } else { 0.0 }).powi(2);
        (i, j) = (i + usize::from(take_a), j + usize::from(take_b));
    }
    let rest = a[i..]
        .iter()
        .map(|a| a * f)
        .chain(b[j..].iter().map(|b| b * g));
    rest.fold(sum, |sum, value| sum + value * value)
}
