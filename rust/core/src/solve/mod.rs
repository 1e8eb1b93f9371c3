//! The game-theoretic p-Laplace equation, solved with a proof.
//!
//! From Calder and Drenska, "Consistency of semi-supervised learning, stochastic tug-of-war games,
//! and the p-Laplacian". Their `Γ` is `nodes`, `g` is `values`, and `u = T u` holds off `Γ`.
//!
//! `method` chooses between `bracket` and `harmonic`, which search for a subsolution and a
//! supersolution by any means. Only `certificate` and the outward rounding in `boundary` have to be
//! right.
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
mod method;
mod multilevel;
mod relax;
mod sweep;

use crate::Result;
use crate::error::{require, require_memory};
use crate::graph::Graph;
use crate::graph::columns::with_lanes;
use crate::graph::operator::Operator;
use crate::graph::rows::BLOCK_ALIGN;
use crate::runtime::lanes::{F32x16, Lanes};
use crate::runtime::{Task, median_seconds};
pub use auction::{Assignment, assign};
use boundary::{Batch, Boundary};
pub use diffusion::diffuse;
pub use eikonal::eikonal;
pub use equations::{Equation, Estimate, Linear, solve_linear};
use method::Solver;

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
    let mut solver = Solver::new(&boundary, operator, params, task)?;
    let mut solution = Solution {
        values: vec![0.0; size],
        lower: vec![0.0; size],
        upper: vec![0.0; size],
        error_bound: Vec::new(),
        converged: true,
        reachable: boundary.reachable(),
        iterations: 0,
    };
    for first in (0..problem.columns).step_by(F32x16::N) {
        let batch = Batch::new(
            &boundary,
            first..problem.columns.min(first + F32x16::N),
            task,
        );
        let spent = with_lanes!(batch.width(), V => solver.run::<V>(&batch, &mut solution))?;
        solution.iterations = solution.iterations.max(spent);
        batch.report(1.0);
    }
    Ok(solution)
}

/// The time of one plain sweep at p = 3 over the first batch of columns, for the roofline.
pub fn sweep_seconds(graph: &Graph, problem: Problem, task: &Task) -> Result<f64> {
    let (boundary, operator) = (Boundary::new(graph, problem, task)?, Operator::new(3.0)?);
    let batch = Batch::new(&boundary, 0..problem.columns.min(F32x16::N), task);
    Ok(with_lanes!(batch.width(), V => {
        let mut field = batch.first_guess::<V>();
        let mut sketch = sweep::Sketch::new(batch.rows(), BLOCK_ALIGN);
        median_seconds(|| sweep::sweep(&batch, operator, &mut field, V::all(0.0), 0, &mut sketch))
    }))
}
