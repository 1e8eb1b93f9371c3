//! The operator without rounding, from the user's own weights and p.

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::Float;

use crate::graph::Graph;

pub fn exact(value: f64) -> BigRational {
    BigRational::from_float(value).expect("the value is finite")
}

/// Every `f64` is a whole number of units of `2^-1075`. Sums of those need no common denominator.
fn units(value: f64) -> BigInt {
    let (mantissa, exponent, sign) = value.integer_decode();
    (BigInt::from(mantissa) * sign) << (exponent + 1075)
}

/// `(T u)(node)`, where `u` is indexed by the user's nodes.
pub fn operator(graph: &Graph, p: f64, node: usize, u: &[f64]) -> BigRational {
    let (mut sum, mut degree) = (BigInt::ZERO, BigInt::ZERO);
    let (mut min, mut max) = (f64::INFINITY, f64::NEG_INFINITY);
    for (j, weight) in graph.matrix().row(node) {
        let value = u[j as usize];
        sum += units(weight) * units(value);
        degree += units(weight);
        (min, max) = (min.min(value), max.max(value));
    }
    let mean = BigRational::new(sum, degree * units(1.0));
    let midrange = (exact(min) + exact(max)) / exact(2.0);
    if p.is_infinite() {
        return midrange;
    }
    let alpha = (exact(p) - exact(1.0)).recip();
    &alpha * mean + (exact(1.0) - &alpha) * midrange
}

/// `(T u - u)(node)` in the weighted form.
pub fn weighted_change(graph: &Graph, p: f64, node: usize, u: &[f64]) -> BigRational {
    let row = || graph.matrix().row(node);
    let slopes =
        Vec::from_iter(row().map(|(j, w)| units(w) * (units(u[j as usize]) - units(u[node]))));
    let degree: BigInt = row().map(|(_, weight)| units(weight)).sum();
    let mean = BigRational::new(slopes.iter().sum(), degree * units(1.0));
    let extremes = slopes.iter().max().unwrap() + slopes.iter().min().unwrap();
    let players = BigRational::new(extremes, units(graph.largest_weight()) * units(2.0));
    if p.is_infinite() {
        return players;
    }
    let alpha = (exact(p) - exact(1.0)).recip();
    &alpha * mean + (exact(1.0) - &alpha) * players
}
