//! The Green's function of each class, of which Poisson learning is a linear combination.
//!
//! In each component, a class's labels share one unit of source, and all nodes share the sink by
//! their degrees. A column depends on no other class, so a refit keeps those that gained no label.

use super::labeled::{Labeled, NONE, Problem};
use crate::error::Result;
use crate::graph::columns::{Columns, with_lanes};
use crate::graph::rows::Value;
use crate::linear::System;
use crate::runtime::lanes::{F32x16, Lanes, Real};
use crate::runtime::{Task, parallel};

/// Rounding grows with the length of the walks that a solution stands for. Past this product of the
/// two, a batch is solved again in `f64`.
const MAX_ROUNDING: f64 = 1e-2;
/// No value is larger, so that sums of them stay finite in `f32`.
const LARGEST: f64 = 1e24;

#[derive(Debug, Clone)]
pub struct Greens {
    /// Each column has a mean of 0 over each component, weighted by the degrees.
    pub values: Vec<f32>,
    pub converged: bool,
    pub iterations: usize,
}

/// A column is finished once a step changes it by less than `tol` of its size.
pub fn greens(problem: Problem, tol: f64, max_iter: usize, task: &Task) -> Result<Greens> {
    let labeled = Labeled::new(problem, task)?;
    let solver = Solver::new(&labeled, tol, max_iter)?;
    let mut found = Greens {
        values: vec![0.0; labeled.code.len() * problem.n_classes],
        converged: true,
        iterations: 0,
    };
    for (index, batch) in labeled.renumbered.cut(problem.n_classes).iter().enumerate() {
        let first = index * F32x16::N;
        with_lanes!(batch.width(), V => {
            if !solver.run::<V>(batch, first, &mut found)? {
                solver.run::<<V as Lanes>::Wide>(batch, first, &mut found)?;
            }
        });
    }
    Ok(found)
}

struct Solver<'a> {
    labeled: &'a Labeled<'a>,
    system: System<'a>,
    /// At each position, its share of its part's degrees.
    sink: Vec<f64>,
    /// For each part, the mean degree in the solvers' units.
    unit: Vec<f64>,
    tol: f64,
    max_iter: usize,
}

impl<'a> Solver<'a> {
    fn new(labeled: &'a Labeled<'a>, tol: f64, max_iter: usize) -> Result<Self> {
        let (renumbered, mut sink) = (labeled.renumbered, labeled.placed(labeled.problem.degrees));
        let mut totals = vec![[0.0; 3]; labeled.n_parts];
        for (i, &part) in labeled.part.iter().enumerate() {
            let [mass, degree, count] = &mut totals[part as usize];
            sink[i] = sink[i].max(f64::MIN_POSITIVE);
            (*mass, *degree, *count) = (
                *mass + sink[i],
                *degree + renumbered.degree[i],
                *count + 1.0,
            );
        }
        for (share, &part) in sink.iter_mut().zip(&labeled.part) {
            *share /= totals[part as usize][0];
        }
        let free = labeled.part.iter().map(|&part| part > 0).collect();
        Ok(Self {
            labeled,
            system: System::new(renumbered, free, labeled.task)?,
            sink,
            unit: totals
                .iter()
                .map(|[_, degree, count]| degree / count)
                .collect(),
            tol,
            max_iter,
        })
    }

    /// Solves the batch whose first class is `first`. False if `V` is too narrow for it.
    fn run<V: Value>(&self, batch: &Columns, first: usize, found: &mut Greens) -> Result<bool> {
        let (labeled, walk) = (self.labeled, &self.labeled.renumbered.walk);
        let lane = |i: usize| {
            Some((labeled.code[i] as usize).wrapping_sub(first))
                .filter(|&lane| labeled.code[i] != NONE && lane < batch.width())
        };
        let mut counts = vec![V::Wide::all(0.0); labeled.n_parts];
        for (i, &part) in labeled.part.iter().enumerate() {
            if let Some(lane) = lane(i) {
                counts[part as usize].lanes_mut()[lane] += 1.0;
            }
        }
        let rhs = walk.field(|i| {
            let part = labeled.part[i] as usize;
            let mut source = counts[part].min(V::Wide::all(1.0)) * V::Wide::all(-self.sink[i]);
            if let Some(lane) = lane(i) {
                source.lanes_mut()[lane] += 1.0 / counts[part].get(lane);
            }
            (source * V::Wide::all(self.unit[part] / labeled.renumbered.degree[i])).cast::<V>()
        });
        let mut solved = self.system.estimate(rhs, self.tol, self.max_iter)?;
        let rounding = solved.length * V::Real::EPSILON;
        if size_of::<V::Real>() < size_of::<f64>() && (rounding.is_nan() || rounding > MAX_ROUNDING)
        {
            return Ok(false);
        }

        let mut means = vec![V::Wide::all(0.0); labeled.n_parts];
        for (i, &part) in labeled.part.iter().enumerate() {
            let mean = &mut means[part as usize];
            *mean = *mean + solved.field[i].widen() * V::Wide::all(self.sink[i]);
        }
        let means: Vec<V> = means.into_iter().map(Lanes::cast).collect();
        let blocks = walk.split(&mut solved.field).into_iter().zip(walk.blocks());
        parallel(blocks, |(values, block)| {
            for (value, &part) in values.iter_mut().zip(&labeled.part[block.clone()]) {
                let centered = *value - means[part as usize];
                *value = centered.max(V::all(-LARGEST)).min(V::all(LARGEST));
            }
        });
        batch.write(&solved.field, &mut found.values);
        found.converged &= solved.steps < self.max_iter && solved.length.is_finite();
        found.iterations = found.iterations.max(solved.steps);
        Ok(true)
    }
}
