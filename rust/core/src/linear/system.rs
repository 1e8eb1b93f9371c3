//! The equation `u - P u = rhs` at the free nodes, `P` being the random walk.
//!
//! It is symmetric in the inner product weighted by the degrees. Residuals are taken in `f64`, and
//! each correction comes from multigrid-preconditioned conjugate gradients, in `f32` for as long as
//! that helps.

use super::cg::{self, MAX_STEPS_PER_ROUND, StoppingRule};
use super::levels::Levels;
use super::multigrid::Cycle;
use crate::error::Result;
use crate::graph::hierarchy::Weights;
use crate::graph::pass::Direction;
use crate::graph::renumbered::RenumberedGraph;
use crate::graph::rows::Value;
use crate::runtime::lanes::{Lanes, Real, mask};
use crate::runtime::{Isa, Task, parallel, vectorize};

pub(crate) struct System<'a> {
    levels: Levels<'a>,
    task: &'a Task,
}

pub(crate) struct Estimate<V> {
    pub field: Vec<V>,
    pub steps: usize,
    /// The steps that a walk takes to even out the field: the factor by which rounding errors grow.
    /// It is not finite if the solve broke down.
    pub length: f64,
}

impl<'a> System<'a> {
    /// On a component whose nodes are all `free`, a right-hand side must have a mean of 0, weighted
    /// by the degrees, and a solution is known up to a constant.
    pub fn new(renumbered: &'a RenumberedGraph, free: Vec<bool>, task: &'a Task) -> Result<Self> {
        Ok(Self {
            levels: Levels::new(
                &renumbered.walk,
                renumbered.hierarchy(Weights::Given, task)?,
                free,
            ),
            task,
        })
    }

    /// Improves `field` at the free nodes, and returns the largest residual that is left.
    pub fn solve<V: Value>(
        &self,
        field: &mut [V::Wide],
        rhs: impl Fn(usize) -> V::Wide + Sync + Copy,
        stop: StoppingRule<V::Wide>,
        spent: &mut usize,
    ) -> Result<V::Wide> {
        let left = self.refine::<V>(field, rhs, stop, spent)?;
        if size_of::<V>() == size_of::<V::Wide>()
            || mask::<V>(|lane| left.get(lane) > stop.residual.get(lane)) == 0
        {
            return Ok(left);
        }
        self.refine::<V::Wide>(field, rhs, stop, spent)
    }

    /// A rough solution in the precision of `V`, with no residual to vouch for it. A lane stops once
    /// a step changes it by less than `tol` of its size.
    pub fn estimate<V: Value>(
        &self,
        rhs: Vec<V>,
        tol: f64,
        max_iter: usize,
    ) -> Result<Estimate<V>> {
        let mut cycle = Cycle::<V>::new(&self.levels, self.task);
        let mut solver = cg::ConjugateGradients::<V>::new(self.levels.at(0).rows);
        solver.residual.copy_from_slice(&rhs);
        let steps = solver.solve(&mut cycle, cg::Target::Change(tol), max_iter, &|_| ())?;
        let [square, energy] = cg::dots(&cycle, &solver.solution, [&solver.solution, &rhs]);
        let [source] = cg::dots(&cycle, &rhs, [&rhs]);
        // After an overflow no step is taken, which leaves a source without any energy.
        let lengths = (0..V::N).map(|lane| match source.get(lane) < 1e-20 {
            true => 0.0,
            false => square.get(lane).max(1e-300) / energy.get(lane).max(0.0),
        });
        Ok(Estimate {
            field: solver.solution,
            steps,
            length: lengths
                .max_by(|a, b| a.abs().total_cmp(&b.abs()))
                .unwrap_or(0.0),
        })
    }

    /// Adds corrections found in the precision of `V` until they stop helping.
    fn refine<V: Value>(
        &self,
        field: &mut [V::Wide],
        rhs: impl Fn(usize) -> V::Wide + Sync + Copy,
        stop: StoppingRule<V::Wide>,
        spent: &mut usize,
    ) -> Result<V::Wide> {
        let (level, zero) = (self.levels.at(0), V::Wide::all(0.0));
        let rows = level.rows;
        let mut cycle = Cycle::<V>::new(&self.levels, self.task);
        let mut solver = cg::ConjugateGradients::<V>::new(rows);
        let (mut before, mut lanes, mut stalled_before) =
            (V::Wide::all(f64::INFINITY), u16::MAX, 0);
        loop {
            let blocks = rows
                .pass(field)
                .into_iter()
                .zip(rows.split(&mut solver.residual));
            let left = parallel(blocks, |(block, residuals)| {
                vectorize!(self.task.simd, |isa| {
                    let mut largest = isa.load(zero);
                    for (i, slot) in block.nodes(Direction::Forward).zip(residuals) {
                        let residual = if level.free[i] {
                            isa.load(rhs(i)) + block.differences(isa, i).mean
                        } else {
                            isa.load(zero)
                        };
                        *slot = residual.0.cast();
                        largest = largest.max(residual.abs());
                    }
                    largest.0
                })
            });
            let left = left.into_iter().fold(zero, Lanes::max);
            // The first correction may raise a small residual, so a lane is given up only when it
            // stalls for the second time.
            let stalled = mask::<V>(|lane| left.get(lane) > 0.5 * before.get(lane));
            lanes &= !(stalled & stalled_before)
                & mask::<V>(|lane| left.get(lane) > stop.residual.get(lane));
            stalled_before |= stalled;
            if lanes == 0 || *spent >= stop.max_iter {
                return Ok(left);
            }
            before = before.min(left);
            let attainable = V::Real::EPSILON.powf(0.7);
            let target = (stop.residual * V::Wide::all(0.9)).max(left * V::Wide::all(attainable));
            let target = V::Wide::all(f64::INFINITY).replace(lanes, target);
            let steps = MAX_STEPS_PER_ROUND.min(stop.max_iter - *spent);
            let report = |left: V| (stop.report)(left.get(0).ln() / stop.residual.get(0).ln());
            *spent += solver.solve(
                &mut cycle,
                cg::Target::Residual(target.cast()),
                steps,
                &report,
            )?;
            parallel(
                rows.split(field).into_iter().zip(rows.blocks()),
                |(values, block)| {
                    vectorize!(self.task.simd, |isa| {
                        for (value, correction) in
                            values.iter_mut().zip(&solver.solution[block.clone()])
                        {
                            // A correction that overflowed must not put NaN in the estimate.
                            let correction = isa
                                .load(correction.widen())
                                .min(isa.all(1e30))
                                .max(isa.all(-1e30));
                            *value = (isa.load(*value) + correction).0;
                        }
                    });
                },
            );
        }
    }
}
