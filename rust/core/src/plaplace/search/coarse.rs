//! A coarse correction for p > 2, on graphs where some nodes are many edges from a label.
//!
//! On a smooth field `T` acts like a random walk that is faster along the gradient, because the
//! players always take the longest steps. So the true residual is handed to the multigrid of the
//! walk with equal weights, and the answer is divided by that speed. Sweeps remove the roughness
//! that this leaves, and Anderson mixing removes the error from using one speed for all directions.

use super::sweep::ChangeSums;
use crate::error::Result;
use crate::graph::operator::Operator;
use crate::graph::pass::Direction;
use crate::graph::rows::Value;
use crate::linear::Correction;
use crate::plaplace::batch::Batch;
use crate::runtime::{Isa, parallel, vectorize};

/// How many nodes the speed is judged from.
const SAMPLE: usize = 256;

pub(super) struct CoarseCorrection<'a, V> {
    batch: &'a Batch<'a>,
    correction: Correction<'a, V>,
    strength: f64,
}

impl<'a, V: Value> CoarseCorrection<'a, V> {
    pub fn new(batch: &'a Batch, correction: Correction<'a, V>, strength: f64) -> Self {
        Self {
            batch,
            correction,
            strength,
        }
    }

    /// The factor that these levels' corrections need.
    pub fn strength(&self) -> f64 {
        self.strength
    }

    /// Roughly the longest expected random walk to a label.
    pub fn walk_length(&mut self) -> Result<f64> {
        for (slot, &held) in self.correction.defect.iter_mut().zip(self.batch.held()) {
            *slot = V::all(f64::from(held != u16::MAX));
        }
        self.correction.solve()?;
        let steps = (0..self.batch.held().len()).filter_map(|i| self.correction.at(i));
        Ok(steps.fold(1.0, |longest, steps| steps.get(0).max(longest)))
    }

    /// The mean squared change of `field` in a step of the game, over that in a step of the walk.
    fn speed(&self, field: &[V]) -> V {
        let (rows, zero) = (self.batch.rows(), V::all(0.0));
        let Operator { walk, player } = self.batch.operator();
        let (mut shares, mut counts) = (V::all(1e-3), V::all(1e-3));
        for i in (0..rows.len()).step_by(rows.len().div_ceil(SAMPLE)) {
            let (mut walked, mut flat, mut count, mut up, mut down) = (zero, zero, 0.0, zero, zero);
            for (j, weight) in rows.row(i).filter(|&(_, weight)| weight > 0.0) {
                let step = field[j] - field[i];
                walked = walked + step * step * V::all(weight);
                (flat, count) = (flat + step * step, count + 1.0);
                (up, down) = (up.max(step), down.min(step));
            }
            let game = walked * V::all(walk) + (up * up + down * down) * V::all(player);
            let plain = flat * V::all(1.0 / count);
            let seen = |lane| game.get(lane) > 0.0;
            shares = shares
                + V::from_fn(|lane| {
                    if seen(lane) {
                        (plain.get(lane) / game.get(lane)).min(1.0)
                    } else {
                        0.0
                    }
                });
            counts = counts + V::from_fn(|lane| f64::from(seen(lane)));
        }
        V::from_fn(|lane| counts.get(lane) / shares.get(lane))
    }

    /// Adds the correction, times `weight`, to `field`, and records it in `changes`.
    pub fn correct(
        &mut self,
        field: &mut [V],
        payoff: V,
        weight: V,
        changes: &mut ChangeSums<V>,
    ) -> Result<()> {
        let (rows, held, simd) = (self.batch.rows(), self.batch.held(), self.batch.task.simd);
        let (speed, equations) = (self.speed(field), self.batch.equations());
        let weight = V::from_fn(|lane| weight.get(lane) / speed.get(lane));
        let correction = &mut self.correction;
        let blocks = rows
            .pass(field)
            .into_iter()
            .zip(rows.split(&mut correction.defect));
        parallel(blocks, |(block, defect)| {
            vectorize!(simd, |isa| {
                let (equations, payoff, weight) = (equations, isa.load(payoff), isa.load(weight));
                let nodes = block.nodes(Direction::Forward).zip(defect);
                for (i, slot) in nodes.filter(|&(i, _)| held[i] != u16::MAX) {
                    let step = equations.change(&block, isa, i);
                    let mut change = (step + payoff) * weight;
                    if held[i] != 0 {
                        change = change * isa.load(V::gate(held[i]));
                    }
                    *slot = change.0;
                }
            });
        });
        correction.solve()?;
        let shift = changes.shift;
        let blocks = rows
            .split(field)
            .into_iter()
            .zip(rows.blocks())
            .zip(changes.split(rows));
        parallel(blocks, |((values, block), changes)| {
            vectorize!(simd, |isa| {
                for (local, value) in values.iter_mut().enumerate() {
                    if let Some(&change) = correction.at(block.start + local) {
                        // Values lie within 1/2 of zero, so a longer correction is no use.
                        let change = isa.load(change).min(isa.all(0.5)).max(isa.all(-0.5));
                        *value = (isa.load(*value) + change).0;
                        let bucket = &mut changes[local >> shift];
                        *bucket = (isa.load(*bucket) + change).0;
                    }
                }
            });
        });
        Ok(())
    }
}
