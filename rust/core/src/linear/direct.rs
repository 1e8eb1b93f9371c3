//! Dense elimination for the coarsest level.
//!
//! Each pivot is the sum of its row's remaining weights and its absorption. No subtraction is
//! involved, so it stays accurate however nearly singular the system is.

use super::level::Level;
use crate::runtime::Isa;
use crate::runtime::lanes::Lanes;

#[derive(Default)]
pub(super) struct Direct {
    /// The multipliers below the diagonal, the reciprocal pivots on it, and the weights above it.
    factors: Vec<Vec<f64>>,
}

impl Direct {
    pub fn new(level: Level) -> Self {
        let n = level.rows.len();
        let mut factors = vec![vec![0.0; n]; n];
        let mut absorption: Vec<_> = (0..n)
            .map(|i| {
                if level.free[i] {
                    level.absorption(i) / level.mass[i]
                } else {
                    1.0
                }
            })
            .collect();
        for i in (0..n).filter(|&i| level.free[i]) {
            level
                .rows
                .row(i)
                .for_each(|(j, weight)| factors[i][j] += level.survival(i) * weight);
        }
        for k in 0..n {
            let (row, later) = factors[k..].split_first_mut().expect("k is below n");
            // The last node of a component that absorbs nothing has no pivot, and stays at zero.
            let pivot = absorption[k] + row[k + 1..].iter().sum::<f64>();
            row[k] = f64::from(pivot > 0.0) / pivot.max(1e-100);
            for (i, other) in (k + 1..).zip(later) {
                other[k] *= row[k];
                absorption[i] += other[k] * absorption[k];
                (k + 1..n).for_each(|j| other[j] += other[k] * row[j]);
            }
        }
        Self { factors }
    }

    #[inline(always)]
    pub fn solve<V: Lanes>(&self, isa: impl Isa, rhs: &[V], field: &mut [V]) {
        let n = self.factors.len();
        for (i, row) in self.factors.iter().enumerate() {
            let mut sum = isa.load(rhs[i]);
            for j in 0..i {
                sum = sum + isa.load(field[j]).times(row[j]);
            }
            field[i] = sum.0;
        }
        for (i, row) in self.factors.iter().enumerate().rev() {
            let mut sum = isa.load(field[i]);
            for j in i + 1..n {
                sum = sum + isa.load(field[j]).times(row[j]);
            }
            field[i] = sum.times(row[i]).0;
        }
    }
}
