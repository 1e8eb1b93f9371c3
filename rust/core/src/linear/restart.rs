//! Restarted conjugate gradients, for the equations that are not a plain Laplacian.
//!
//! The residual that conjugate gradients update drifts from the true one, so each round starts from
//! a residual that is computed afresh.

use super::cg::{self, MAX_STEPS_PER_ROUND, StoppingRule};
use crate::error::Result;
use crate::graph::rows::Rows;
use crate::runtime::lanes::{Lanes, mask};

/// Makes `map` vanish on `field`, which also holds the fixed values. Conjugate gradients start
/// again from the true residual until they find nothing left to correct. Returns whether they got
/// there.
pub(super) fn restarted<W: Lanes>(
    map: &mut impl cg::LinearMap<W>,
    rows: &Rows,
    field: &mut [W],
    stop: StoppingRule<W>,
    spent: &mut usize,
) -> Result<bool> {
    const ROUNDS: usize = 8;
    let mut solver = cg::ConjugateGradients::new(rows);
    for _ in 0..ROUNDS {
        map.apply(field, &mut solver.residual);
        let steps = MAX_STEPS_PER_ROUND.min(stop.max_iter - *spent);
        let report = |left: W| (stop.report)(left.get(0).ln() / stop.residual.get(0).ln());
        // Aiming lower lets the next round confirm the result in a step or two.
        let taken = solver.solve(
            map,
            cg::Target::Residual(stop.residual * W::all(0.05)),
            steps,
            &report,
        )?;
        *spent += taken;
        let corrections = &solver.solution[..rows.len()];
        if corrections
            .iter()
            .any(|correction| (0..W::N).any(|lane| !correction.get(lane).is_finite()))
        {
            break;
        }
        field
            .iter_mut()
            .zip(corrections)
            .for_each(|(value, &correction)| *value = *value - correction);
        let (moved, left) = (
            cg::largest(corrections),
            cg::largest(&solver.residual[..rows.len()]),
        );
        let left = map.error().unwrap_or(left);
        if mask::<W>(|lane| moved.max(left).get(lane) > stop.residual.get(lane)) == 0 {
            return Ok(true);
        }
        if *spent >= stop.max_iter {
            break;
        }
    }
    Ok(false)
}
