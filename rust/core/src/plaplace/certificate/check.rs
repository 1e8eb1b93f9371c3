//! The proof that a field lies above or below the solution.
//!
//! `T` is monotone, so a field with `T U <= U` at the free nodes lies above the solution that
//! agrees with it at the held ones, and one with `T L >= L` lies below. One pass in `f64` checks
//! that, however the field was found.
//!
//! The pass computes `T U - U` from the differences `U(y) - U(x)`. With `k` entries in the row and
//! `s` the largest difference, each stored weight is within `k + 3` roundings of `w / d`, and the
//! differences, products and sums add at most `k + 10` roundings of a number below `s`. A rounding
//! is half of `f64::EPSILON`, so the margin `(2 k + 16) EPSILON s` is twice what is needed.
//!
//! In the weighted form let `s` be the largest difference times its weight. The terms of the mean
//! add up to at most `k s`, and the degree is within `k + 3` roundings too. So the same margin holds
//! with `s` times `k` for the walk's share, plus `s` times twice the players' share.

use crate::graph::pass::Direction;
use crate::graph::rows::Value;
use crate::plaplace::equations::Equations;
use crate::runtime::lanes::{Lanes, mask};
use crate::runtime::{Isa, parallel, vectorize};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::plaplace) enum Side {
    Lower,
    Upper,
}

impl Side {
    pub fn sign(self) -> f64 {
        if self == Self::Upper { 1.0 } else { -1.0 }
    }
}

/// The lanes in which `field` is proven to bound, from `side`, the solution that agrees with it at
/// the held nodes. `field` is mutable only so that the pass can refresh its ghosts.
pub(in crate::plaplace) fn verify<V: Value>(
    equations: Equations,
    field: &mut [V],
    side: Side,
) -> u16 {
    let Equations {
        rows,
        held,
        operator,
        weighted,
        degree,
        simd,
    } = equations;
    let blocks = parallel(rows.pass(field), |block| {
        vectorize!(simd, |isa| {
            let zero = isa.all::<V::Wide>(0.0);
            let mut excess = zero;
            for i in block
                .nodes(Direction::Forward)
                .filter(|&i| held[i] != u16::MAX)
            {
                let around = block.differences(isa, i);
                let spread = around.max.max(zero - around.min);
                let roundings = (2 * rows.width(i) + 16) as f64 * f64::EPSILON;
                // Underflow adds less than the smallest normal number to the error. Where the field
                // is flat every term is exactly zero, and needs no allowance.
                let underflow = spread.min(isa.all(f64::MIN_POSITIVE));
                let mut here = if weighted.is_some() {
                    let (slopes, own) = (block.wide_slopes(isa, i), operator.weighted(degree[i]));
                    let shares = own.walk * rows.width(i) as f64 + 2.0 * own.player;
                    let margin = slopes.max.max(zero - slopes.min).times(roundings * shares);
                    // A weight or a degree that underflowed is off by less than the last factor.
                    let underflow = underflow.times(4.0) + spread.times(1e-290);
                    own.apply(slopes).times(side.sign()) + margin + underflow
                } else {
                    operator.apply(around).times(side.sign()) + spread.times(roundings) + underflow
                };
                if held[i] != 0 {
                    here = here * isa.load(V::Wide::gate(held[i]));
                }
                // `max` returns its second operand on NaN, so a NaN reaches the sum and fails.
                excess = excess + zero.max(here);
            }
            excess.0
        })
    });
    mask::<V>(|lane| blocks.iter().all(|excess| excess.get(lane) == 0.0))
}
