//! Coarse levels that model the game better than a plain random walk does, near few labels.
//!
//! The players step along the gradient, which near a label points at it. So the token reaches a
//! label much sooner than a random walk in the plane would. A walk whose edges are heavier near the
//! labels drifts toward them in the same way.

use crate::error::Result;
use crate::graph::hierarchy::Hierarchy;
use crate::plaplace::boundary::Boundary;
use crate::runtime::Task;

/// An aggregate that is `h` hops from a label has the factor `(h + NEAR)^-EXPONENT` on its edges.
const NEAR: f64 = 0.5;
const EXPONENT: f64 = 0.65;
/// The corrections from focused levels are shorter than the game's, by about this factor.
pub(super) const STRENGTH: f64 = 1.9;
/// With fewer neighbours, as on a path or a tree, the players can do little that a walk does not.
const MIN_MEAN_DEGREE: f64 = 3.0;

/// None where the plain levels serve as well.
pub(super) fn focused(
    plain: &Hierarchy,
    boundary: &Boundary,
    task: &Task,
) -> Result<Option<Hierarchy>> {
    let Some(first) = plain.levels.first() else {
        return Ok(None);
    };
    if plain.degree.iter().sum::<f64>() < MIN_MEAN_DEGREE * plain.degree.len() as f64 {
        return Ok(None);
    }
    let mut hops = vec![f64::INFINITY; first.rows.len()];
    let parents = boundary
        .labeled_places()
        .map(|place| first.parent[place] as usize);
    let mut queue: Vec<_> = parents.filter(|&a| a < hops.len()).collect();
    queue.iter().for_each(|&a| hops[a] = 0.0);
    let mut next = 0;
    while let Some(&a) = queue.get(next) {
        for (b, _) in first.rows.row(a) {
            if hops[b].is_infinite() {
                hops[b] = hops[a] + 1.0;
                queue.push(b);
            }
        }
        next += 1;
    }
    let factor = |&hops: &f64| {
        if hops.is_finite() {
            (hops + NEAR).powf(-EXPONENT)
        } else {
            1.0
        }
    };
    plain
        .scaled(&hops.iter().map(factor).collect::<Vec<_>>(), task)
        .map(Some)
}
