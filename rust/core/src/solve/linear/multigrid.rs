//! Aggregation multigrid: sweep forward, correct from the next level, sweep backward.
//!
//! Constant values on aggregates misjudge how large a correction should be. So each coarse problem
//! gets one or two conjugate-gradient steps of its own, which find the right size (a K-cycle).

use super::aggregate::{Coarse, Level};
use super::cg::{Map, Work};
use super::direct::{self, Direct};
use crate::Result;
use crate::graph::layout::Layout;
use crate::graph::pass::Direction;
use crate::graph::rows::Value;
use crate::runtime::{Isa, Task, parallel, vectorize};

const CHUNK: usize = 1024;

pub(super) struct Hierarchy<'a> {
    layout: &'a Layout,
    free: Vec<bool>,
    coarse: Vec<Coarse>,
    direct: Direct,
}

impl<'a> Hierarchy<'a> {
    pub fn new(layout: &'a Layout, free: Vec<bool>, task: &Task) -> Result<Self> {
        let mut coarse: Vec<Coarse> = Vec::new();
        loop {
            let level = coarse.last().map_or(finest(layout, &free), Coarse::level);
            if level.rows.len() <= direct::LIMIT {
                return Ok(Self {
                    direct: Direct::new(level),
                    layout,
                    free,
                    coarse,
                });
            }
            coarse.push(Coarse::new(level, task)?);
        }
    }

    pub fn finest(&self) -> Level<'_> {
        finest(self.layout, &self.free)
    }
}

fn finest<'a>(layout: &'a Layout, free: &'a [bool]) -> Level<'a> {
    Level {
        rows: &layout.walk,
        mass: &layout.degree,
        free,
        leak: &[],
    }
}

/// One level's system, with everything below it as the preconditioner.
pub(super) struct Cycle<'a, V> {
    level: Level<'a>,
    below: Below<'a, V>,
    task: &'a Task,
}

enum Below<'a, V> {
    Direct(&'a Direct),
    Coarse {
        coarse: &'a Coarse,
        cycle: Box<Cycle<'a, V>>,
        work: Work<V>,
        steps: usize,
        defect: Vec<V>,
    },
}

impl<'a, V: Value> Cycle<'a, V> {
    pub fn new(hierarchy: &'a Hierarchy, task: &'a Task) -> Self {
        let level = hierarchy.finest();
        Self::at(
            level,
            &hierarchy.coarse,
            &hierarchy.direct,
            level.rows.entries() as f64,
            task,
        )
    }

    /// `budget` is the number of entries that this level may visit for each visit to it.
    fn at(
        level: Level<'a>,
        lower: &'a [Coarse],
        direct: &'a Direct,
        budget: f64,
        task: &'a Task,
    ) -> Self {
        let Some((coarse, lower)) = lower.split_first() else {
            return Self {
                level,
                below: Below::Direct(direct),
                task,
            };
        };
        let (next, budget) = (coarse.level(), 0.8 * budget);
        let steps = if !lower.is_empty() && 2.0 * next.rows.entries() as f64 <= budget {
            2
        } else {
            1
        };
        let cycle = Box::new(Self::at(next, lower, direct, budget / steps as f64, task));
        let (work, defect) = (Work::new(next.rows), level.rows.zeros());
        Self {
            level,
            below: Below::Coarse {
                coarse,
                cycle,
                work,
                steps,
                defect,
            },
            task,
        }
    }
}

impl<V: Value> Map<V> for Cycle<'_, V> {
    fn task(&self) -> &Task {
        self.task
    }

    fn mass(&self) -> &[f64] {
        self.level.mass
    }

    fn apply(&mut self, field: &mut [V], image: &mut [V]) {
        let Level { rows, free, .. } = self.level;
        parallel(
            rows.pass(field).into_iter().zip(rows.split(image)),
            |(block, image)| {
                vectorize!(self.task.simd, |isa| {
                    for (i, slot) in block.nodes(Direction::Forward).zip(image) {
                        *slot = if free[i] {
                            isa.load(block.get(i)) - block.around(isa, i).mean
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
        let (Level { rows, free, .. }, simd, zero) = (self.level, self.task.simd, V::all(0.0));
        let (coarse, cycle, work, steps, defect) = match &mut self.below {
            Below::Coarse {
                coarse,
                cycle,
                work,
                steps,
                defect,
            } => (*coarse, cycle, work, *steps, defect),
            Below::Direct(direct) => {
                vectorize!(simd, |isa| direct.solve(isa, residual, field));
                return Ok(());
            }
        };
        let smooth = |field: &mut [V], direction| {
            parallel(rows.pass(field), |block| {
                vectorize!(simd, |isa| {
                    let mut block = block;
                    for i in block.nodes(direction).filter(|&i| free[i]) {
                        block.set(i, (isa.load(residual[i]) + block.around(isa, i).mean).0);
                    }
                });
            });
            self.task.check()
        };
        parallel(rows.split(field), |values| values.fill(zero));
        smooth(field, Direction::Forward)?;

        parallel(
            rows.pass(field).into_iter().zip(rows.split(defect)),
            |(block, defect)| {
                vectorize!(simd, |isa| {
                    for (i, slot) in block.nodes(Direction::Forward).zip(defect) {
                        *slot = (isa.load(residual[i]) + block.around(isa, i).mean
                            - isa.load(block.get(i)))
                        .0;
                    }
                });
            },
        );
        parallel(
            work.residual[..coarse.members.n_rows()]
                .chunks_mut(CHUNK)
                .enumerate(),
            |(chunk, sums)| {
                vectorize!(simd, |isa| {
                    for (aggregate, slot) in (chunk * CHUNK..).zip(sums) {
                        let mut sum = isa.load(zero);
                        for (i, share) in coarse.members.row(aggregate) {
                            sum = sum + isa.load(defect[i as usize]).times(share);
                        }
                        *slot = sum.0;
                    }
                });
            },
        );
        work.solve(&mut **cycle, zero, steps, &|_| ())?;
        parallel(
            rows.split(field).into_iter().zip(rows.blocks()),
            |(values, block)| {
                vectorize!(simd, |isa| {
                    for (value, &parent) in values.iter_mut().zip(&coarse.parent[block.clone()]) {
                        if let Some(&correction) = work.solution.get(parent as usize) {
                            *value = (isa.load(*value) + isa.load(correction)).0;
                        }
                    }
                });
            },
        );
        smooth(field, Direction::Backward)
    }
}
