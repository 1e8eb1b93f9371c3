//! The game-theoretic p-Laplace equation, solved with a proof.
//!
//! From Calder and Drenska, "Consistency of semi-supervised learning, stochastic tug-of-war games,
//! and the p-Laplacian". Their `Γ` is `nodes`, `g` is `values`, and `u = T u` holds off `Γ`.
//!
//! `bracket` (p > 2) and `harmonic` (p = 2) search for a subsolution and a supersolution by any
//! means. Only `certificate` and the outward rounding in `boundary` have to be right.
//!
//! `equations`, `diffusion`, `eikonal` and `auction` serve the paper's other learners.

mod anderson;
mod auction;
mod boundary;
mod bracket;
mod certificate;
mod diffusion;
mod eikonal;
mod equations;
mod harmonic;
mod linear;
mod relax;

use crate::Result;
use crate::error::{require, require_memory};
use crate::graph::Graph;
use crate::graph::columns::with_lanes;
use crate::graph::operator::Operator;
use crate::graph::rows::Value;
use crate::runtime::Task;
use crate::runtime::lanes::{F32x16, Lanes};
pub use auction::{Assignment, assign};
use boundary::{Batch, Boundary};
pub use diffusion::diffuse;
pub use eikonal::eikonal;
pub use equations::{Equation, Estimate, Linear, solve_linear};
use harmonic::Harmonic;

/// Several problems that share their labelled nodes. Tables are row-major, `columns` wide.
#[derive(Debug, Clone, Copy)]
pub struct Problem<'a> {
    pub nodes: &'a [u32],
    /// One row for each of `nodes`.
    pub values: &'a [f64],
    pub columns: usize,
    /// A first guess with one row for each node of the graph. NaN means no guess.
    pub start: Option<&'a [f64]>,
}

#[derive(Debug, Clone, Copy)]
pub struct Params {
    /// From 2 to infinity.
    pub p: f64,
    /// The error to prove, as a share of the range of a column's given values.
    pub tol: f64,
    /// The most sweeps, or conjugate-gradient steps at p = 2, to spend on a column.
    pub max_iter: usize,
}

/// The three tables have one row for each node, and hold NaN where it is not reachable.
#[derive(Debug, Clone)]
pub struct Solution {
    pub values: Vec<f64>,
    pub lower: Vec<f64>,
    pub upper: Vec<f64>,
    /// For each column, a proven bound on the distance from `values` to the exact solution.
    pub error_bound: Vec<f64>,
    pub converged: bool,
    /// Whether a node's component holds a label.
    pub reachable: Vec<bool>,
    /// What the slowest column spent of `max_iter`.
    pub iterations: usize,
}

pub fn solve(graph: &Graph, problem: Problem, params: Params, task: &Task) -> Result<Solution> {
    let Params { p, tol, max_iter } = params;
    require!(
        tol > 0.0 && tol.is_finite(),
        "tol is {tol}, but must be a positive number."
    );
    require!(max_iter > 0, "max_iter is 0, but must be at least 1.");
    let operator = Operator::new(p)?;
    let boundary = Boundary::new(graph, problem, task)?;
    let size = graph.n_nodes() * problem.columns;
    require_memory(
        24.0 * size as f64,
        "the solution",
        "Solve fewer columns at a time.",
    )?;
    let mut solver = Solver {
        harmonic: (p == 2.0)
            .then(|| Harmonic::new(&boundary, max_iter, task))
            .transpose()?,
        operator,
        params,
        solution: Solution {
            values: vec![0.0; size],
            lower: vec![0.0; size],
            upper: vec![0.0; size],
            error_bound: Vec::new(),
            converged: true,
            reachable: boundary.reachable(),
            iterations: 0,
        },
    };
    for first in (0..problem.columns).step_by(F32x16::N) {
        let batch = Batch::new(
            &boundary,
            first..problem.columns.min(first + F32x16::N),
            task,
        );
        with_lanes!(batch.width(), V => solver.run::<V>(&batch))?;
        batch.report(1.0);
    }
    Ok(solver.solution)
}

struct Solver<'a> {
    operator: Operator,
    harmonic: Option<Harmonic<'a>>,
    params: Params,
    solution: Solution,
}

impl Solver<'_> {
    fn run<V: Value>(&mut self, batch: &Batch) -> Result<()> {
        let (Params { tol, max_iter, .. }, solution) = (self.params, &mut self.solution);
        let mut spent = 0;
        if let Some(harmonic) = &self.harmonic {
            let bounds = harmonic.bounds::<V>(batch, tol, max_iter, &mut spent)?;
            batch.write(&bounds, tol, solution)?;
        } else {
            let search = bracket::Search {
                batch,
                operator: self.operator,
                tol,
                max_iter,
            };
            let mut narrow = bracket::Bracket::<V>::new(batch);
            search.tighten(&mut narrow, &mut spent)?;
            if size_of::<V>() == size_of::<V::Wide>() || search.is_over(&narrow, spent) {
                batch.write(&narrow.bounds, tol, solution)?;
            } else {
                let mut wide = narrow.widen(batch);
                search.tighten(&mut wide, &mut spent)?;
                batch.write(&wide.bounds, tol, solution)?;
            }
        }
        solution.iterations = solution.iterations.max(spent);
        Ok(())
    }
}
