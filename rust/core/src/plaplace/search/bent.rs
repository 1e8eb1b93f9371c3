//! The search for bounds from the exact solution at p = ∞.
//!
//! There `T` takes the mean of a maximum and a minimum, which a rising function leaves in place. So
//! a concave function of the solution is a supersolution, by a margin of the squared local slope,
//! and a convex one a subsolution. Where the slope is too small for that to outweigh rounding, the
//! bound is pushed outward node by node. All this holds for the weighted form too.

use std::collections::VecDeque;

use super::steepest;
use crate::error::Result;
use crate::graph::rows::{Rows, Value};
use crate::plaplace::batch::Batch;
use crate::plaplace::certificate::{ScaledBound, ScaledBounds, Side};
use crate::runtime::parallel;

/// The pushes that a bound may take, for each node.
const PUSHES: usize = 30;

/// None if a column's paths would read more than `budget` edges, or a bound fails its check.
pub(super) fn bounds<'a, V: Value>(
    batch: &'a Batch<'a>,
    tol: f64,
    budget: usize,
) -> Result<Option<ScaledBounds<'a, V>>> {
    let (rows, held) = (batch.rows(), batch.held());
    let equations = batch.equations();
    let degree = equations.weighted.map(|_| equations.degree);
    let initial = rows.field(|i| batch.initial::<V>(i));
    // The certificate adds what a label moves to every bound, so the bend gets under half of `tol`.
    let bend = 1.9 * tol.min(0.25);
    let columns = parallel(0..batch.width(), |lane| {
        let is_held = |i: usize| held[i] & 1 << lane != 0;
        let mut values: Vec<_> = initial[..rows.len()]
            .iter()
            .map(|own| own.get(lane))
            .collect();
        if !steepest::solve(rows, degree, &mut values, is_held, budget, batch.task)? {
            return Ok(None);
        }
        // Each is an upper bound, the first of minus the solution.
        Ok(Some(parallel([-1.0, 1.0], |sign| {
            let mut bound: Vec<_> = values
                .iter()
                .map(|u| sign * u + bend * (0.25 - u * u))
                .collect();
            push_up(rows, degree.is_some(), &mut bound, is_held);
            bound
        })))
    });
    let Some(columns) = columns.into_iter().collect::<Result<Option<Vec<_>>>>()? else {
        return Ok(None);
    };
    let [lower, upper] = [(Side::Lower, 0), (Side::Upper, 1)].map(|(side, k)| {
        let value =
            |i: usize, lane: usize| columns.get(lane).map_or(0.0, |own| side.sign() * own[k][i]);
        let mut bound = ScaledBound::new(
            batch,
            side,
            rows.field(|i| V::from_fn(|lane| value(i, lane))),
        );
        bound.check(u16::MAX);
        bound
    });
    let gap = |i: usize, own: &Vec<Vec<f64>>| own[0][i] + own[1][i];
    let tight = columns
        .iter()
        .all(|own| (0..rows.len()).all(|i| gap(i, own) <= 1.02 * bend / 2.0));
    let bounds = ScaledBounds::new(lower, upper);
    Ok((tight && batch.active() & !bounds.proven() == 0).then_some(bounds))
}

/// Raises the nodes that are not clearly above the mean of their highest and lowest neighbour.
fn push_up(rows: &Rows, weighted: bool, bound: &mut [f64], is_held: impl Fn(usize) -> bool) {
    let mut waiting: Vec<_> = (0..rows.len()).map(|i| !is_held(i)).collect();
    let mut queue: VecDeque<_> = (0..rows.len()).filter(|&i| waiting[i]).collect();
    for _ in 0..PUSHES * rows.len() {
        let Some(i) = queue.pop_front() else { return };
        waiting[i] = false;
        // The steepest step up and the steepest down, each with its weight.
        let (mut up, mut down) = ((f64::MIN, 1.0), (f64::MAX, 1.0));
        for (j, chance) in rows.row(i).filter(|&(_, chance)| chance > 0.0 || !weighted) {
            let weight = if weighted { chance } else { 1.0 };
            let step = (weight * (bound[j] - bound[i]), weight);
            (up, down) = (
                if step.0 > up.0 { step } else { up },
                if step.0 < down.0 { step } else { down },
            );
        }
        let margin = (16 * rows.width(i) + 128) as f64 * f64::EPSILON * up.0.max(-down.0);
        let excess = up.0 + down.0 + margin;
        if excess > 0.0 {
            // Among neighbours that differ by rounding alone, joining the highest makes a plateau.
            bound[i] = if up.0 / up.1 - down.0 / down.1 < 1e-13 {
                bound[i] + up.0 / up.1
            } else {
                (bound[i] + excess / (up.1 + down.1)).next_up()
            };
            // With weights, other edges may be the steepest from the new value.
            let around = rows.row(i).map(|(j, _)| j).chain(weighted.then_some(i));
            for j in around.filter(|&j| !is_held(j)) {
                if !std::mem::replace(&mut waiting[j], true) {
                    queue.push_back(j);
                }
            }
        }
    }
}
