//! The default learner's kernels.

use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use tugofwar_core::sources::{self, GaussianParams, KEPT, LikenessParams, VoteParams};

use crate::convert::{Table, Vector, slice, table};
use crate::graph::Graph;
use crate::runner::Runner;

type Singles<'py> = PyReadonlyArray2<'py, f32>;

/// The fields of [`sources::Problem`], in their order.
#[derive(FromPyObject)]
pub struct Problem<'py>(
    Bound<'py, Graph>,
    PyReadonlyArray1<'py, f64>,
    PyReadonlyArray1<'py, f64>,
    PyReadonlyArray1<'py, f64>,
    PyReadonlyArray1<'py, u32>,
    PyReadonlyArray1<'py, u32>,
    usize,
);

impl Problem<'_> {
    fn borrow(&self) -> PyResult<sources::Problem<'_>> {
        Ok(sources::Problem {
            graph: &self.0.get().0,
            sizes: slice(&self.1)?,
            degrees: slice(&self.2)?,
            rates: slice(&self.3)?,
            nodes: slice(&self.4)?,
            codes: slice(&self.5)?,
            n_classes: self.6,
        })
    }
}

#[pyfunction]
pub fn greens<'py>(
    py: Python<'py>,
    problem: Problem,
    tol: f64,
    max_iter: usize,
    runner: &Runner,
) -> PyResult<(Table<'py, f32>, bool, usize)> {
    let problem = problem.borrow()?;
    let found = runner.run(py, |task| sources::greens(problem, tol, max_iter, task))?;
    let values = table(py, found.values, problem.n_classes)?;
    Ok((values, found.converged, found.iterations))
}

#[pyfunction]
pub fn standardize<'py>(
    py: Python<'py>,
    problem: Problem,
    scores: Singles,
    runner: &Runner,
) -> PyResult<Table<'py, f32>> {
    let (problem, scores) = (problem.borrow()?, slice(&scores)?);
    let found = runner.run(py, |task| sources::standardize(problem, scores, task))?;
    table(py, found, problem.n_classes)
}

#[pyfunction]
pub fn vote<'py>(
    py: Python<'py>,
    problem: Problem,
    start: Singles,
    shares: Vec<f32>,
    params: (usize, [Vec<f64>; 2], [f32; 3], f32),
    runner: &Runner,
) -> PyResult<Table<'py, f32>> {
    let (problem, start) = (problem.borrow()?, slice(&start)?);
    let (rounds, [each, last], weights, restraint) = params;
    let params = VoteParams {
        rounds,
        series: [&each, &last],
        weights,
        restraint,
    };
    let found = runner.run(py, |task| {
        sources::vote(problem, start, &shares, params, task)
    })?;
    table(py, found, problem.n_classes)
}

#[pyfunction]
pub fn gaussians<'py>(
    py: Python<'py>,
    problem: Problem,
    points: Singles,
    guess: Singles,
    shares: Vec<f32>,
    params: (usize, [f32; 3], f64, f64, f32, Vec<f64>, usize),
    runner: &Runner,
) -> PyResult<Table<'py, f32>> {
    let (problem, guess) = (problem.borrow()?, slice(&guess)?);
    let points = (slice(&points)?, points.shape()[1]);
    let (rounds, weights, shrinkage, anchoring, restraint, series, sample) = params;
    let params = GaussianParams {
        rounds,
        weights,
        shrinkage,
        anchoring,
        restraint,
        series: &series,
        sample,
    };
    let found = runner.run(py, |task| {
        sources::gaussians(problem, points, guess, &shares, params, task)
    })?;
    table(py, found, problem.n_classes)
}

#[pyfunction]
pub fn by_likeness(
    py: Python<'_>,
    graph: &Graph,
    params: (Vec<f64>, f32, f32, u64),
    runner: &Runner,
) -> PyResult<Graph> {
    let (series, strength, floor, seed) = params;
    let params = LikenessParams {
        series: &series,
        strength,
        floor,
        seed,
    };
    runner.run(py, |task| {
        sources::by_likeness(&graph.0, params, task).map(Graph)
    })
}

#[pyfunction]
pub fn cut(
    py: Python<'_>,
    graph: &Graph,
    codes: PyReadonlyArray1<u32>,
    sample: usize,
    runner: &Runner,
) -> PyResult<f64> {
    let codes = slice(&codes)?;
    runner.run(py, |task| sources::cut(&graph.0, codes, sample, task))
}

#[pyfunction]
pub fn best_columns<'py>(
    py: Python<'py>,
    scores: Singles,
    runner: &Runner,
) -> PyResult<Vector<'py, u32>> {
    let (width, scores) = (scores.shape()[1], slice(&scores)?);
    let found = runner.run(py, |_| sources::best_columns(scores, width))?;
    Ok(PyArray1::from_vec(py, found))
}

/// The logits, the picks, and then the leads, tops and agreeing weights.
type Combination<'py> = (Table<'py, f32>, Vector<'py, u32>, [Vector<'py, f32>; 3]);

#[pyfunction]
pub fn combine<'py>(
    py: Python<'py>,
    tables: Vec<Singles>,
    weights: Vec<f32>,
    shape: (usize, usize),
    runner: &Runner,
) -> PyResult<Combination<'py>> {
    let tables = tables.iter().map(slice).collect::<PyResult<Vec<_>>>()?;
    let found = runner.run(py, |task| sources::combine(&tables, &weights, shape, task))?;
    Ok((
        table(py, found.logits, shape.1)?,
        PyArray1::from_vec(py, found.picks),
        [found.leads, found.tops, found.agreeing].map(|own| PyArray1::from_vec(py, own)),
    ))
}

#[pyfunction]
pub fn spread<'py>(
    py: Python<'py>,
    graph: &Graph,
    start: (PyReadonlyArray2<u32>, Singles),
    weights: [f32; 3],
    steps: usize,
    runner: &Runner,
) -> PyResult<(Table<'py, u32>, Table<'py, f32>)> {
    let start = (slice(&start.0)?, slice(&start.1)?);
    let found = runner.run(py, |task| {
        sources::spread(&graph.0, start, weights, steps, task)
    })?;
    Ok((
        table(py, found.classes, KEPT)?,
        table(py, found.values, KEPT)?,
    ))
}

#[pyfunction]
pub fn listed_products<'py>(
    py: Python<'py>,
    points: Singles,
    slopes: Singles,
    classes: PyReadonlyArray2<u32>,
    runner: &Runner,
) -> PyResult<Table<'py, f32>> {
    let (points, slopes) = ((slice(&points)?, points.shape()[1]), slice(&slopes)?);
    let classes = (slice(&classes)?, classes.shape()[1]);
    let found = runner.run(py, |task| {
        sources::listed_products(points, slopes, classes, task)
    })?;
    table(py, found, classes.1)
}

#[pyfunction]
pub fn triangles<'py>(
    py: Python<'py>,
    graph: &Graph,
    runner: &Runner,
) -> PyResult<Vector<'py, u64>> {
    let counts = runner.run(py, |task| sources::triangles(&graph.0, task))?;
    Ok(PyArray1::from_vec(py, counts))
}
