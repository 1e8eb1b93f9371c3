//! The kernels of the other learners.

use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use tugofwar_core::solve::{self as solver, Equation, Linear};

use crate::convert::{Table, Vector, slice, table};
use crate::graph::Graph;
use crate::runner::Runner;

/// An equation is told by its one parameter: a source, an order or a shift.
#[derive(FromPyObject)]
pub enum Parameter<'py> {
    Source(PyReadonlyArray2<'py, f64>),
    Order(u32),
    Shift(f64),
}

#[pyfunction]
pub fn solve_linear<'py>(
    py: Python<'py>,
    graph: &Graph,
    equation: Parameter,
    fixed: PyReadonlyArray1<u32>,
    start: PyReadonlyArray2<f64>,
    params: (f64, usize),
    runner: &Runner,
) -> PyResult<(Table<'py, f64>, bool, usize)> {
    let problem = Linear {
        equation: match &equation {
            Parameter::Source(source) => Equation::Poisson {
                source: slice(source)?,
            },
            &Parameter::Order(order) => Equation::Polyharmonic { order },
            &Parameter::Shift(shift) => Equation::Centered { shift },
        },
        fixed: slice(&fixed)?,
        start: slice(&start)?,
        columns: start.shape()[1],
        tol: params.0,
        max_iter: params.1,
    };
    let found = runner.run(py, |task| solver::solve_linear(&graph.0, problem, task))?;
    Ok((
        table(py, found.values, problem.columns)?,
        found.converged,
        found.iterations,
    ))
}

#[pyfunction]
pub fn diffuse<'py>(
    py: Python<'py>,
    graph: &Graph,
    rates: PyReadonlyArray1<f64>,
    coefficients: PyReadonlyArray1<f64>,
    values: PyReadonlyArray2<f64>,
    runner: &Runner,
) -> PyResult<Table<'py, f64>> {
    let (rates, coefficients, columns) = (slice(&rates)?, slice(&coefficients)?, values.shape()[1]);
    let values = slice(&values)?;
    let found = runner.run(py, |task| {
        solver::diffuse(&graph.0, rates, coefficients, values, columns, task)
    })?;
    table(py, found, columns)
}

#[pyfunction]
pub fn eikonal<'py>(
    py: Python<'py>,
    graph: &Graph,
    sources: Vec<Vec<u32>>,
    p: f64,
    runner: &Runner,
) -> PyResult<Table<'py, f64>> {
    let found = runner.run(py, |task| solver::eikonal(&graph.0, &sources, p, task))?;
    table(py, found, graph.0.n_nodes())
}

#[pyfunction]
pub fn assign<'py>(
    py: Python<'py>,
    scores: PyReadonlyArray2<f64>,
    sizes: Vec<(usize, usize)>,
    prices: PyReadonlyArray1<f64>,
    runner: &Runner,
) -> PyResult<(Vector<'py, u32>, Vector<'py, f64>, Table<'py, f64>)> {
    let (scores, prices) = (slice(&scores)?, slice(&prices)?);
    let found = runner.run(py, |task| solver::assign(scores, &sizes, prices, task))?;
    Ok((
        PyArray1::from_vec(py, found.classes),
        PyArray1::from_vec(py, found.prices),
        table(py, found.losses, sizes.len() + 1)?,
    ))
}
