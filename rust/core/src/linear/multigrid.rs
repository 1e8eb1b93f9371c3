//! Aggregation multigrid: sweep forward, correct from the next level, sweep backward.
//!
//! A correction that is constant on each aggregate has the right shape but the wrong size. So each
//! coarse problem gets one or two conjugate-gradient steps of its own, which find the right size (a
//! K-cycle).

use super::cg::{ConjugateGradients, LinearMap, Target};
use super::direct::Direct;
use super::level::Level;
use super::levels::Levels;
use crate::error::Result;
use crate::graph::hierarchy::Coarse;
use crate::graph::pass::Direction;
use crate::graph::rows::Value;
use crate::runtime::{Isa, Task, parallel, vectorize};

const CHUNK: usize = 1024;

/// An estimate of the smooth part of the error on one level, computed on the coarser levels.
pub(crate) struct Correction<'a, V> {
    /// The residual goes here. It must be 0 where a node is not free.
    pub defect: Vec<V>,
    fine: Level<'a>,
    coarse: &'a Coarse,
    cycle: Box<Cycle<'a, V>>,
    solver: ConjugateGradients<V>,
    steps: usize,
}

impl<'a, V: Value> Correction<'a, V> {
    /// The correction for the graph itself. A tiny graph has none.
    pub fn new(levels: &'a Levels, task: &'a Task) -> Option<Self> {
        Self::below(levels, 0, levels.at(0).rows.entries() as f64, task)
    }

    /// `budget` is how many matrix entries the level at `depth` may read in one call to `solve`.
    fn below(levels: &'a Levels, depth: usize, budget: f64, task: &'a Task) -> Option<Self> {
        let (coarse, fine, budget) = (levels.coarse.get(depth)?, levels.at(depth), 0.8 * budget);
        let twice = depth + 1 < levels.coarse.len() && 2.0 * coarse.rows.entries() as f64 <= budget;
        let steps = 1 + usize::from(twice);
        Some(Self {
            defect: fine.rows.zeros(),
            fine,
            coarse,
            cycle: Box::new(Cycle::at(levels, depth + 1, budget / steps as f64, task)),
            solver: ConjugateGradients::new(&coarse.rows),
            steps,
        })
    }

    pub fn solve(&mut self) -> Result<()> {
        let (defect, coarse) = (&self.defect[..], self.coarse);
        let (fine, Level { mass, free, .. }) = (self.fine.mass, self.cycle.level);
        parallel(
            self.solver.residual[..mass.len()]
                .chunks_mut(CHUNK)
                .enumerate(),
            |(chunk, sums)| {
                vectorize!(self.cycle.task.simd, |isa| {
                    for (aggregate, slot) in (chunk * CHUNK..).zip(sums) {
                        let (mut sum, unit) =
                            (isa.all(0.0), f64::from(free[aggregate]) / mass[aggregate]);
                        for &i in coarse.members(aggregate) {
                            sum = sum + isa.load(defect[i as usize]).times(fine[i as usize] * unit);
                        }
                        *slot = sum.0;
                    }
                });
            },
        );
        self.solver
            .solve(
                &mut *self.cycle,
                Target::Residual(V::all(0.0)),
                self.steps,
                &|_| (),
            )
            .map(drop)
    }

    /// What the last `solve` found for a node.
    #[inline(always)]
    pub fn at(&self, i: usize) -> Option<&V> {
        self.solver
            .solution
            .get(self.coarse.parent[i] as usize)
            .filter(|_| self.fine.free[i])
    }
}

/// One level's system, with everything below it as the preconditioner.
pub(super) struct Cycle<'a, V> {
    level: Level<'a>,
    /// None on the last level, which `direct` solves.
    below: Option<Correction<'a, V>>,
    direct: &'a Direct,
    task: &'a Task,
}

impl<'a, V: Value> Cycle<'a, V> {
    pub fn new(levels: &'a Levels, task: &'a Task) -> Self {
        Self::at(levels, 0, levels.at(0).rows.entries() as f64, task)
    }

    fn at(levels: &'a Levels, depth: usize, budget: f64, task: &'a Task) -> Self {
        Self {
            level: levels.at(depth),
            below: Correction::below(levels, depth, budget, task),
            direct: &levels.direct,
            task,
        }
    }
}

impl<V: Value> LinearMap<V> for Cycle<'_, V> {
    fn task(&self) -> &Task {
        self.task
    }

    fn mass(&self) -> &[f64] {
        self.level.mass
    }

    fn apply(&mut self, field: &mut [V], image: &mut [V]) {
        let level @ Level { rows, free, .. } = self.level;
        parallel(
            rows.pass(field).into_iter().zip(rows.split(image)),
            |(block, image)| {
                vectorize!(self.task.simd, |isa| {
                    for (i, slot) in block.nodes(Direction::Forward).zip(image) {
                        *slot = if free[i] {
                            isa.load(block.get(i))
                                - block.around(isa, i).mean.times(level.survival(i))
                        } else {
                            isa.all(0.0)
                        }
                        .0;
                    }
                });
            },
        );
    }

    fn precondition(&mut self, residual: &[V], field: &mut [V]) -> Result<()> {
        let (level @ Level { rows, free, .. }, simd, zero) =
            (self.level, self.task.simd, V::all(0.0));
        let Some(below) = &mut self.below else {
            vectorize!(simd, |isa| self.direct.solve(isa, residual, field));
            return Ok(());
        };
        let smooth = |field: &mut [V], direction| {
            parallel(rows.pass(field), |block| {
                vectorize!(simd, |isa| {
                    let mut block = block;
                    for i in block.nodes(direction).filter(|&i| free[i]) {
                        let mean = block.around(isa, i).mean.times(level.survival(i));
                        block.set(i, (isa.load(residual[i]) + mean).0);
                    }
                });
            });
            self.task.check()
        };
        parallel(rows.split(field), |values| values.fill(zero));
        smooth(field, Direction::Forward)?;

        parallel(
            rows.pass(field)
                .into_iter()
                .zip(rows.split(&mut below.defect)),
            |(block, defect)| {
                vectorize!(simd, |isa| {
                    for (i, slot) in block
                        .nodes(Direction::Forward)
                        .zip(defect)
                        .filter(|&(i, _)| free[i])
                    {
                        let mean = block.around(isa, i).mean.times(level.survival(i));
                        *slot = (isa.load(residual[i]) + mean - isa.load(block.get(i))).0;
                    }
                });
            },
        );
        below.solve()?;
        parallel(
            rows.split(field).into_iter().zip(rows.blocks()),
            |(values, block)| {
                vectorize!(simd, |isa| {
                    for (i, value) in block.clone().zip(values) {
                        if let Some(&correction) = below.at(i) {
                            *value = (isa.load(*value) + isa.load(correction)).0;
                        }
                    }
                });
            },
        );
        smooth(field, Direction::Backward)
    }
}
