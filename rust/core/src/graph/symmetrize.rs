//! From any square matrix to the weights of an undirected graph.

use std::hint::select_unpredictable;

use rayon::prelude::*;

use super::csr::{Csr, balanced_ranges};
use crate::error::{Error, Result};
use crate::runtime::{Task, parallel, scramble};

/// Two weights that differ by less than this share are equal but for rounding, even in `f32`.
const ROUNDING: f64 = 1e-5;

/// How the two directions of an edge become one weight. A missing direction weighs 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Symmetrize {
    /// They must agree up to rounding.
    Require,
    Max,
    Mean,
    /// The mean, but only where both directions are present.
    Mutual,
}

pub(super) fn symmetrize(matrix: Csr, rule: Symmetrize, task: &Task) -> Result<Csr> {
    check_weights(&matrix)?;
    if is_symmetric(&matrix, task)? {
        return Ok(matrix);
    }
    let transpose = matrix.transpose(task)?;
    Csr::from_rows(matrix.n_rows(), task, Vec::new, move |own, i, writer| {
        own.clear();
        own.extend(matrix.row(i));
        own.sort_unstable_by_key(|&(j, _)| j);
        let (mut ahead, mut back) = (own.iter().copied().peekable(), transpose.row(i).peekable());
        while let Some(j) = [ahead.peek(), back.peek()]
            .into_iter()
            .flatten()
            .map(|e| e.0)
            .min()
        {
            let (mut weight, mut reverse) = (0.0, 0.0);
            while let Some((_, w)) = ahead.next_if(|e| e.0 == j) {
                weight = w.max(weight);
            }
            while let Some((_, w)) = back.next_if(|e| e.0 == j) {
                reverse = w.max(reverse);
            }
            let (low, high) = (weight.min(reverse), weight.max(reverse));
            // Written so that it neither overflows nor rounds a tiny edge away.
            let mean = high - (high - low) / 2.0;
            let merged = match rule {
                Symmetrize::Require if high - low > ROUNDING * high => {
                    return Err(Error::Asymmetric {
                        row: i,
                        column: j as usize,
                        weight,
                        reverse,
                    });
                }
                Symmetrize::Mutual if low == 0.0 => 0.0,
                Symmetrize::Max => high,
                _ => mean,
            };
            if merged > 0.0 && j as usize != i {
                writer.push(j, merged);
            }
        }
        Ok(())
    })
}

fn check_weights(matrix: &Csr) -> Result<()> {
    let bad = |weight: &f64| !(0.0..f64::INFINITY).contains(weight);
    if !matrix
        .weights()
        .par_chunks(1 << 16)
        .any(|chunk| chunk.iter().any(bad))
    {
        return Ok(());
    }
    let entry = matrix.weights().iter().position(bad).expect("just found");
    let row = matrix.offsets().partition_point(|&offset| offset <= entry) - 1;
    let (column, weight) = (matrix.columns()[entry] as usize, matrix.weights()[entry]);
    Err(if weight.is_finite() {
        Error::NegativeWeight {
            row,
            column,
            weight,
        }
    } else {
        Error::NonFiniteWeight {
            row,
            column,
            weight,
        }
    })
}

/// Whether the matrix is a valid graph as it stands, in which case no transpose is needed.
///
/// An entry and its mirror image get the same hash, which is added above the diagonal and subtracted
/// below it. So the rows are read once and in order, and an entry without a mirror image goes
/// unnoticed with a chance of 2^-64.
fn is_symmetric(matrix: &Csr, task: &Task) -> Result<bool> {
    let ranges = balanced_ranges(matrix.offsets(), 1 + matrix.columns().len() / 100_000, 1);
    let sums = parallel(ranges, |rows| {
        task.check()?;
        let (mut sum, mut valid) = (0_u64, true);
        for i in rows {
            let mut least = 0;
            for (j, weight) in matrix.row(i) {
                let (i, j) = (i as u64, u64::from(j));
                valid &= (j >= least) & (j != i) & (weight > 0.0);
                let hash = scramble(scramble(i.min(j) << 32 | i.max(j)) ^ weight.to_bits());
                sum = sum.wrapping_add(select_unpredictable(i < j, hash, hash.wrapping_neg()));
                least = j + 1;
            }
        }
        Ok(valid.then_some(sum))
    });
    let sums = sums.into_iter().collect::<Result<Option<Vec<_>>>>()?;
    Ok(sums.is_some_and(|sums| sums.into_iter().fold(0, u64::wrapping_add) == 0))
}
