//! The last steps toward a bound, taken only where they are needed.
//!
//! Shortly before sweeps converge, a field is a bound at all but a few nodes. Moving those outward,
//! and then the neighbours that this upsets, costs far less than more sweeps over all nodes.

use std::collections::VecDeque;

use crate::graph::pass::Direction;
use crate::graph::rows::Value;
use crate::plaplace::equations::Equations;
use crate::runtime::lanes::mask;
use crate::runtime::{Isa, parallel, vectorize};

/// A node with less than `LEAST` of the payoff to spare is pushed until it has `SPARE` of it.
const LEAST: f64 = 0.02;
const SPARE: f64 = 0.2;

/// Pushes each lane of `field` in the direction of its `payoff`, until it is a bound with some of
/// that payoff to spare. It gives up if that takes long, and leaves a field that is no worse.
pub(super) fn push_outward<V: Value>(equations: Equations, field: &mut [V], payoff: V) {
    let (rows, held) = (equations.rows, equations.held);
    let sign =
        V::from_fn(|lane| f64::from(payoff.get(lane) > 0.0) - f64::from(payoff.get(lane) < 0.0));
    let (spare, least) = (payoff.abs() * V::all(SPARE), payoff.abs() * V::all(LEAST));
    let is_short = |change: V| mask::<V>(|lane| (change * sign + least).get(lane) > 0.0) != 0;
    let short = parallel(rows.pass(field), |block| {
        vectorize!(equations.simd, |isa| {
            let mut short = Vec::new();
            for i in block.nodes(Direction::Forward).filter(|&i| held[i] == 0) {
                if is_short(equations.change(&block, isa, i).0) {
                    short.push(i);
                }
            }
            short
        })
    });
    let mut queue: VecDeque<_> = short.into_iter().flatten().collect();
    let mut waiting = vec![false; rows.len()];
    queue.iter().for_each(|&i| waiting[i] = true);
    for _ in 0..rows.len() / 2 {
        let Some(i) = queue.pop_front() else { return };
        waiting[i] = false;
        let (mut mean, mut max, mut min) = (V::all(0.0), V::all(f64::MIN), V::all(f64::MAX));
        for (j, chance) in rows.row(i) {
            mean = mean + field[j] * V::all(chance);
            (max, min) = (max.max(field[j]), min.min(field[j]));
        }
        let operator = equations.operator;
        let change =
            mean * V::all(operator.walk) + (max + min) * V::all(operator.player) - field[i];
        if is_short(change) {
            field[i] = field[i] + (change * sign + spare).max(V::all(0.0)) * sign;
            for (j, _) in rows.row(i) {
                if held[j] == 0 && !std::mem::replace(&mut waiting[j], true) {
                    queue.push_back(j);
                }
            }
        }
    }
}
